// The manual page, from the same tables as the help.
#pragma once

#include "base/arena.h"

void print_manual(Arena *a);
