// The requests that server.sh posts. They belong to the arena.
#pragma once

#include "engines/server/served.h"

// The suffix on the name of a request that also asks for log-probabilities.
#define WITH_LOGPROBS "-logprobs"

// Sets *texts to the name and contents of each request file that goes beside server.sh. The plan may be any
// that has a GGUF model. `files` has the paths of the plan's own files on this machine. In each request,
// @SAMPLE@ stands for the sample's number, and "@TOKENS@" for the length of the reply.
bool server_requests(Arena *a, const Plan *plan, const StagedBuild *build, Pairs files, Pairs *texts,
                     Error *err);
// A short request such as any client might make, as a pair of the URL's path and the JSON body.
Pair server_greeting(Arena *a, const Plan *plan);
