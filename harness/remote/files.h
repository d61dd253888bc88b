// Files on a target: hashing them, and copying them there once.
#pragma once

#include "remote/target.h"
#include "store/models.h"

// Sets each file's sha256, to NULL where the file is missing. `store` is the target's cache folder.
bool target_hash(Arena *a, const Target *target, const Cache *cache, const char *store, Files files,
                 Error *err);
// The folder in which a target keeps our copies, each under its hash. A copy is removed when a newer version
// replaces it, or after 30 days without use. Everything is borrowed.
typedef struct {
    const Target *target;
    const Cache *cache; // this machine's
    const char *folder;
    // What is stored now stays for as long as this path exists on the target, whatever replaces it. It is the
    // scratch folder of a run or a server, and private files go into it.
    const char *guard;
} Store;

// Both copy those of the hashed local files that the store lacks, and check them there. *staged gets their
// paths and hashes on the target. `source` says where the files come from, so that the next version from
// there replaces them.

// Puts the files into one folder, as a program needs its libraries.
bool store_together(Arena *a, const Store *store, const char *source, Files files, Files *staged, Error *err);
// Puts each file into a folder of its own, so that a change in one sends only that one.
bool store_apart(Arena *a, const Store *store, const char *source, Files files, Files *staged, Error *err);

// Says that `source` now needs these folders of the store's staged/, and no others. With a NULL `source`,
// only the guard keeps them.
bool store_claim(Arena *a, const Store *store, const char *source, Strings names, Error *err);
// Removes the copies that nothing needs.
void store_sweep(const Store *store);

// Makes symbolic links. Each pair is a link's path, and what it leads to.
bool target_link(Arena *a, const Target *target, Pairs links, Error *err);
// Moves a file from the target to `here`, where its bytes start at *offset. One that is missing
// leaves nothing there.
bool target_take(Arena *a, const Target *target, const char *there, const char *here, long *offset,
                 Error *err);
// Fails if the disk of that folder has under `needed` bytes free. `purpose` is what needs them.
bool target_check_room(Arena *a, const Target *target, const char *folder, double needed, const char *purpose,
                       Error *err);
