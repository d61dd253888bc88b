// A server's replies with their probabilities. Results belong to the arena.
#pragma once

#include "base/json.h"
#include "engine/output.h"

// In any of the three forms that the servers have. A chat's has its reasoning first.
const char *server_reply_text(Arena *a, const Json *reply);
void server_read_logprobs(Arena *a, const RawOutput *printed, Output *output);
