// A bundle as one .tar.gz, and a large input as one tar. Results belong to the arena.
#pragma once

#include "base/tree.h"
#include "bundle/contents.h"

bool archive_read(Arena *a, const char *path, Contents *contents, Error *err);
// A gzipped tar of sorted contents under one folder, with nothing in it that varies.
bool archive_write(Arena *a, const Contents *contents, const char *folder, Bytes *archive, Error *err);
// A plain tar of regular files, with nothing in it that varies but their names and bytes.
bool archive_pack_files(TreeFiles files, const char *path, Error *err);
// Without the ending of an archive; `name` itself if it has none.
const char *unpacked_name(Arena *a, const char *name);
