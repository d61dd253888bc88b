// What a command would have read from our own stdin.
#pragma once

#include "prepare/setup.h"

// Pins a redirected file as the document's "stdin". Fails if a pipe has data waiting.
bool stdin_take(Setup *setup, Json *document, Error *err);
// Whether stdin is a pipe with data in it. Blank lines are no data, since over ssh they are a press of Enter.
// To tell, this reads a short input away.
bool stdin_is_waiting(void);
