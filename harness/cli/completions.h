// Completions for bash 3.2, zsh and fish.
#pragma once

#include "base/error.h"

bool print_completions(Arena *a, const char *shell, Error *err);
