// What a command would have read from our own stdin.
#pragma once

#include "prepare/setup.h"

#define STDIN_KEY "stdin"

// Pins a redirected file as the document's "stdin". Fails if a pipe has data waiting.
bool input_take(Setup *setup, Json *document, Error *err);
// Only the second, for a pipe that was slow to start.
bool input_refuse_pipe(Error *err);
