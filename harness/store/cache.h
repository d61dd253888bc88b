// The cache folder: where it is, who is using it, and the hashes it remembers.
#pragma once

#include "base/error.h"

// The variables that move the cache, or another program's store of models.
#define STORE_VARIABLES "METALPROOF_CACHE", "HF_HOME", "HF_HUB_CACHE", "OLLAMA_MODELS"

typedef struct {
    const char *folder;
    const char *lasting; // a folder for the few files that can't be made again, since macOS purges caches
    const char *shared;  // a folder that all of this user's caches share, for the leases on VMs
    bool read_only;      // nothing is written or downloaded
    bool is_claimed;     // this process holds the lock, from cache_claim
    bool rehash;         // remembered hashes are ignored
} Cache;

// $METALPROOF_CACHE, or the platform's cache folder. It is not created yet.
bool cache_find(Arena *a, Cache *cache, Error *err);
// A path in the cache, with its parent folder created.
bool cache_path(Arena *a, const Cache *cache, const char *relative, const char **path, Error *err);
// Locks the cache until the arena is freed or the process ends. Fails if another process holds the lock, and
// the error then quotes that process's `purpose`.
bool cache_claim(Arena *a, Cache *cache, const char *purpose, Error *err);
// A file's SHA-256. It is remembered for as long as the device, inode, size, mtime and ctime are unchanged.
bool cache_hash(Arena *a, const Cache *cache, const char *path, const char **hash, Error *err);
// Trust on first use: records `digest` for `name`, and fails if another is on record.
bool cache_first_use(Arena *a, const Cache *cache, const char *name, const char *digest, Error *err);
