// Makes a plan from a command that was typed after "--". These are hooks of prepare/engine_io.h.
#pragma once

#include "prepare/setup.h"

const char *command_name_for_input(Arena *a, const Request *request, const char *what, Strings words);
bool command_make_plan(Setup *setup, const char *what, Strings command, Error *err);
// Adds --real-home and any redirected stdin to a command's plan, whether it was typed or read from a file.
bool command_finish_plan(Setup *setup, Strings words, Error *err);
