// What a command would have read from our own stdin.
#pragma once

#include "prepare/setup.h"

#define STDIN_KEY "stdin"

// Pins a redirected file as the document's "stdin". Fails if a pipe has data waiting.
bool input_take(Setup *setup, Json *document, Error *err);
// Fails if data has come down a pipe during the run, since the trials then lacked it. Blank lines are no
// data: over ssh they are a press of Enter. This reads from the pipe.
bool input_refuse_late_data(Error *err);
