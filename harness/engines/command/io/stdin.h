// Passes metalproof's own stdin on to the command that it measures.
#pragma once

#include "prepare/setup.h"

// Pins a redirected file as the document's "stdin". Fails if a pipe has data waiting.
bool stdin_take(Setup *setup, Json *document, Error *err);
// Whether stdin is a pipe with data in it. Blank lines don't count, since over ssh they only mean that the
// user pressed Enter. To detect them, this consumes any input that is shorter than 64 bytes.
bool stdin_is_waiting(void);
