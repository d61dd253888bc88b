// One file over HTTP, through curl.
#pragma once

#include "store/cache.h"

// Strings are borrowed.
typedef struct {
    const char *url, *path;
    const char *sha256; // NULL when not known
    double size;        // NAN when not known
    bool from_hub;      // HF_TOKEN is sent, and errors are the hub's
} Download;

// `path` appears only when the file is whole and right. What a failure leaves is resumed next time.
bool download(Arena *a, const Cache *cache, const Download *request, Error *err);
// A small document, such as a listing. It belongs to the arena.
bool download_text(Arena *a, const Cache *cache, const char *url, bool from_hub, const char **text,
                   Error *err);
// Where the URL's first redirect leads. It belongs to the arena.
bool redirect_target(Arena *a, const char *url, const char **target, Error *err);
// Where the hub's own tools keep their token and cache. It belongs to the arena.
const char *hub_home(Arena *a);
