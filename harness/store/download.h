// One file over HTTP, through curl.
#pragma once

#include "store/cache.h"

// Strings are borrowed.
typedef struct {
    const char *url, *path;
    const char *sha256; // NULL when not known
    double size;        // NAN when not known
    // The URL is on the Hugging Face hub, so HF_TOKEN is sent and errors are explained in the hub's terms.
    bool from_hub;
} Download;

// The file appears at `path` only once it is complete and has the right hash. A download that fails part-way
// is resumed by the next call.
bool download(Arena *a, const Cache *cache, const Download *request, Error *err);
// Downloads a small document, such as a listing, into the arena.
bool download_text(Arena *a, const Cache *cache, const char *url, bool from_hub, const char **text,
                   Error *err);
// Where the URL's first redirect leads. It belongs to the arena.
bool redirect_target(Arena *a, const char *url, const char **target, Error *err);
// Where the hub's own tools keep their token and cache. It belongs to the arena.
const char *hub_home(Arena *a);
