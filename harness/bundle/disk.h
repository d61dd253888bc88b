// Loads a bundle's files from disk, and saves them. Returned values belong to the arena.
#pragma once

#include "bundle/contents.h"

// Reads a folder or an archive. Anything that a bundle may not hold, such as a link or too many files, fails
// with STATUS_EVIDENCE.
bool contents_load(Arena *a, const char *path, Contents *contents, Error *err);
// Whether the folder has a bundle's sums or manifest.
bool is_bundle_folder(Arena *a, const char *path);
// Writes the files into `folder`, and flushes them.
bool contents_write(Arena *a, const Contents *contents, const char *folder, Error *err);
// Writes the files to a temporary folder, flushes it and renames it to `path`. So a crash leaves either the
// whole bundle or none of it.
bool contents_save(const Contents *contents, const char *path, Error *err);
// Fails if writing to `path` would change a sealed bundle.
bool check_outside_bundles(Arena *a, const char *path, Error *err);
// Fails if `path` holds anything: a bundle is never overwritten.
bool check_vacant(const char *path, Error *err);
