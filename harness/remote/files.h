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
    // A path on the target, normally the scratch folder of a run or a server. While it exists, the files
    // stored through this Store are safe from garbage collection, even if newer versions arrive. Private
    // files are stored inside it.
    const char *guard;
} Store;

// The next two functions take local files whose hashes are set, copy any that the store lacks, and verify the
// copies. *staged gets the paths and hashes on the target. `source` labels the files' origin, so that a later
// version with the same label replaces them.

// Puts all the files into one folder, so that a program finds its libraries beside it.
bool store_together(Arena *a, const Store *store, const char *source, Files files, Files *staged, Error *err);
// Puts each file into a folder of its own, so that only the files that have changed are sent again.
bool store_apart(Arena *a, const Store *store, const char *source, Files files, Files *staged, Error *err);

// Records that `source` now uses the folders `names` in the store's staged/, which keeps them from garbage
// collection and releases those that it used before. If `source` is NULL, they are kept only while the
// store's guard exists.
bool store_claim(Arena *a, const Store *store, const char *source, Strings names, Error *err);
// Garbage-collects the store: removes unclaimed copies that are private, replaced or over 30 days old.
void store_sweep(const Store *store);

// Makes symbolic links. Each pair is a link's path, and what it leads to.
bool target_link(Arena *a, const Target *target, Pairs links, Error *err);
// Moves the file `there` on the target to `here` on this machine. The copy may start with a login banner, so
// *offset gets the position of the file's first byte. If `there` is missing, this succeeds and makes no file.
bool target_take(Arena *a, const Target *target, const char *there, const char *here, long *offset,
                 Error *err);
// Fails if the disk of that folder has under `needed` bytes free. `purpose` names what needs the space, for
// the error message.
bool target_check_room(Arena *a, const Target *target, const char *folder, double needed, const char *purpose,
                       Error *err);
