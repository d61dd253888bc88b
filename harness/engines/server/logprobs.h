// A server's replies with their probabilities. Returned values belong to the arena.
#pragma once

#include "base/json.h"
#include "engine/output.h"

// The text of a reply from llama-server's completion or chat endpoint, or from Ollama. In a chat reply, any
// reasoning comes first.
const char *server_reply_text(Arena *a, const Json *reply);
void server_read_logprobs(Arena *a, const RawOutput *printed, Output *output);
