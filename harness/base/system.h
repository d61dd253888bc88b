// What this process finds around itself: its variables, its PATH and its own program. Results belong to the
// arena.
#pragma once

#include "base/text.h"

// With a leading ~ replaced by $HOME.
const char *in_home(Arena *a, const char *path);
// Searches PATH; NULL if absent.
const char *find_program(Arena *a, const char *name);
const char *own_executable(Arena *a);
// Where PATH finds this very program, perhaps through a link; or NULL.
const char *own_link_in_path(Arena *a);
const char *own_host_name(Arena *a);
// NULL when unset or empty.
const char *environment(const char *name);
