// The requests that server.sh posts. They belong to the arena.
#pragma once

#include "engine/served.h"

enum { REQUESTS_AT_ONCE = 4, DEEP_REPLY_TOKENS = 32 };

// Makes the files that lie beside the script, for any plan that has a GGUF model. `files` has the plan's own,
// on this machine. In each request, @SAMPLE@ stands for the sample's number, "@TOKENS@" for the length of the
// reply, and @WORDS@ for a long text.
bool server_requests(Arena *a, const Plan *plan, const StagedBuild *build, Pairs files, Pairs *texts,
                     Error *err);
// Whether the trials also send a picture.
bool server_is_shown_picture(const Plan *plan);
// A short request as any client would make it: the path, and the JSON.
Pair server_greeting(Arena *a, const Plan *plan);
