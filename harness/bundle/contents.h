// A bundle's files, held in memory. They may come from a stranger: only regular files with names
// that stay inside are taken, within fixed limits. Everything belongs to the arena.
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
// Adds the file to sorted contents, in place of any of that name.
void contents_set(Arena *a, Contents *contents, const char *name, Bytes bytes);
void contents_sort(Contents *contents);
// The contents must be sorted. NULL when absent.
const Bytes *contents_find(const Contents *contents, const char *name);
// Whether Finder, Explorer or an editor left the file. Readers pass over these.
bool is_litter(const char *name);
// Fails if the contents may not take one more file of this name and size.
bool contents_admit(const Contents *contents, const char *name, size_t size, Error *err);
