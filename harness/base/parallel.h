// A loop spread over a few threads.
#pragma once

#include <stddef.h>

// Calls work(context, i) once for each i below `count`, and returns when all are done.
void for_each_in_parallel(size_t count, void (*work)(void *context, size_t index), void *context);
