// This process's environment variables, PATH, host name and executable. Returned strings belong to the arena.
#pragma once

#include "base/text.h"

// Replaces a leading ~ in the path with $HOME.
const char *in_home(Arena *a, const char *path);
// Searches PATH; NULL if absent.
const char *find_program(Arena *a, const char *name);
const char *own_executable(Arena *a);
// The path at which PATH finds "metalproof", if that is this same executable or a link to it. Otherwise NULL.
const char *own_link_in_path(Arena *a);
const char *own_host_name(Arena *a);
// The value of an environment variable, or NULL if it is unset or empty.
const char *environment(const char *name);
