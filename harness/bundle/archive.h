// Reads and writes a bundle as a .tar.gz, and packs the many files of a large input into one tar. Returned
// values belong to the arena.
#pragma once

#include "base/tree.h"
#include "bundle/contents.h"

bool archive_read(Arena *a, const char *path, Contents *contents, Error *err);
// Makes a gzipped tar with every file under `folder`. The contents must be sorted. Times and owners are
// fixed, so the same contents always give the same bytes.
bool archive_write(Arena *a, const Contents *contents, const char *folder, Bytes *archive, Error *err);
// Writes regular files to an uncompressed tar at `path`. Its bytes depend only on their names and contents.
bool archive_pack_files(TreeFiles files, const char *path, Error *err);
// Returns `name` without .tar.gz, .tgz or .tar. If it has no such ending, returns the same pointer.
const char *unpacked_name(Arena *a, const char *name);
