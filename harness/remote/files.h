// Files on a target: hashing them, and copying them there once.
#pragma once

#include "remote/target.h"
#include "store/models.h"

// Sets each file's sha256, to NULL where the file is missing. `store` is the target's cache folder.
bool target_hash(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                 Error *err);
// Where target_stage puts these hashed files.
const char *staged_folder(Arena *a, const char *store, Files files);
// Copies the hashed local files that the target lacks, checks them there and renames them into
// place. *staged gets their paths and hashes on the target.
bool target_stage(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                  Files *staged, Error *err);
// Moves a file from the target to `here`, where its bytes start at *offset. One that is missing
// leaves nothing there.
bool target_take(Arena *a, const Target *target, const char *there, const char *here, long *offset,
                 Error *err);
// Fails if the disk of that folder has under `needed` bytes free. `purpose` is what needs them.
bool target_check_room(Arena *a, const Target *target, const char *folder, double needed, const char *purpose,
                       Error *err);
