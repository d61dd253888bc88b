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
