// Text on the way in (as editors save it) and on the way out (safe for a terminal or a page).
// A result belongs to the arena, or is the argument itself where that needed no change.
#pragma once

#include "base/text.h"

// UTF-8 with no BOM, LF line ends and no NUL. UTF-16 must start with its BOM.
const char *normalized(Arena *a, Bytes bytes);
// Valid UTF-8 with no control character but newline and tab.
const char *printable(Arena *a, const char *text);
// The terminal columns that printable text takes.
size_t display_width(const char *text);
