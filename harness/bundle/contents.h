// A bundle's files, held in memory. They may come from a stranger, so readers accept only regular files whose
// names stay inside the bundle, within fixed limits. Everything belongs to the arena.
#pragma once

#include "base/file.h"

#define BUNDLE_MAX_BYTES (32 * MIB)
enum { BUNDLE_MAX_FILES = 10000, BUNDLE_MAX_NAME = 200, BUNDLE_MAX_DEPTH = 8 };

typedef struct {
    const char *name;
    Bytes bytes;
} Entry;

typedef struct {
    LIST(Entry) entries; // in name order after contents_sort
    size_t total;
} Contents;

void contents_add(Arena *a, Contents *contents, const char *name, Bytes bytes);
// Adds the file, or replaces the one of that name. The contents must be sorted, and stay sorted.
void contents_set(Arena *a, Contents *contents, const char *name, Bytes bytes);
void contents_sort(Contents *contents);
// The contents must be sorted. NULL when absent.
const Bytes *contents_find(const Contents *contents, const char *name);
// Whether the file is a stray one from Finder, Explorer or an editor, such as .DS_Store. Readers skip these.
bool is_litter(const char *name);
// Fails if the name is unsafe, or if one more file of this size would exceed the bundle's limits.
bool contents_admit(const Contents *contents, const char *name, size_t size, Error *err);
