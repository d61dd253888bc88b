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

// Reads a folder or an archive. What a bundle may not hold fails with STATUS_EVIDENCE.
bool contents_load(Arena *a, const char *path, Contents *contents, Error *err);
void contents_add(Arena *a, Contents *contents, const char *name, Bytes bytes);
void contents_sort(Contents *contents);
// The contents must be sorted. NULL when absent.
const Bytes *contents_find(const Contents *contents, const char *name);
// Writes a new folder aside, flushes it and renames it to `path`, so that it is whole or absent.
bool contents_save(const Contents *contents, const char *path, Error *err);
// Fails if `path` holds anything: a bundle is never overwritten.
bool check_vacant(const char *path, Error *err);

// For the readers: Finder's litter, and whether one more file may be taken.
bool is_litter(const char *name);
bool contents_admit(const Contents *contents, const char *name, size_t size, Error *err);

bool archive_read(Arena *a, const char *path, Contents *contents, Error *err);
// A gzipped tar of sorted contents under one folder, with nothing in it that varies.
bool archive_write(Arena *a, const Contents *contents, const char *folder, Bytes *archive, Error *err);
