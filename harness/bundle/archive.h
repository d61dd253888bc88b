// A bundle as one .tar.gz. Results belong to the arena.
#pragma once

#include "bundle/contents.h"

bool archive_read(Arena *a, const char *path, Contents *contents, Error *err);
// A gzipped tar of sorted contents under one folder, with nothing in it that varies.
bool archive_write(Arena *a, const Contents *contents, const char *folder, Bytes *archive, Error *err);
// Without the ending of an archive; `name` itself if it has none.
const char *unpacked_name(Arena *a, const char *name);
