// Making a plan of a command that was typed after "--". These are hooks of prepare/engine_io.h.
#pragma once

#include "prepare/setup.h"

const char *command_name_for_input(Arena *a, const Request *request, const char *what, Strings words);
bool command_make_plan(Setup *setup, const char *what, Strings command, Error *err);
// Gives any command's plan its home and its stdin.
bool command_finish_plan(Setup *setup, Strings words, Error *err);
