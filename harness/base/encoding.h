// Cleans up text: input in whatever encoding an editor saved it, and output so that it is safe for a terminal
// or a web page. A returned string belongs to the arena, or is the argument itself if that needed no change.
#pragma once

#include "base/text.h"

// Converts a file's bytes to UTF-8 with LF line ends, no BOM and no NUL. UTF-16 is recognised only by its
// BOM.
const char *normalized(Arena *a, Bytes bytes);
// Replaces invalid UTF-8, and control characters other than newline and tab, with '?'.
const char *printable(Arena *a, const char *text);
// The terminal columns that printable text takes.
size_t display_width(const char *text);
