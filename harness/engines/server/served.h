// A model's server as it runs for real work: under `serve`, and when a context is checked. The plan may be
// any that has a GGUF model. Returned values belong to the arena.
#pragma once

#include "engine/engine.h"
#include "judge/judgement.h"

// The server that is used for a plan that does not measure one, such as a llama-bench plan.
#define USUAL_SERVER "llama-server"

enum { LEAST_SERVED_CONTEXT = 4096 };

extern const Engine engine_server;

// False for a plan that measures llama-bench, whose model can be served all the same.
bool measures_server(const Plan *plan);
const char *served_program(const Plan *plan);
bool is_served_by_ollama(const Plan *plan);
// What clients call the model.
const char *served_name(Arena *a, const Plan *plan);
BuildSpec served_build_spec(const Plan *plan);
// The number of threads to give the server, or 0 to let it choose.
int served_threads(const Plan *plan, const StagedBuild *build);
// The context for one request that the user's own arguments or variables ask for. It is 0 if they set none,
// and MAX_CONTEXT if they ask for the model's whole context.
int served_own_context(Arena *a, const Plan *plan);
// The indexes of the task and the context among the words that served_script_words returns.
enum { SCRIPT_TASK_AT = 5, SCRIPT_CONTEXT_AT };
// Returns the command line that runs server.sh, up to where the server's own arguments begin.
Strings served_script_words(Arena *a, const Plan *plan, const StagedBuild *build, const char *task,
                            int context);

typedef struct {
    bool only_checks; // answer one prompt that nearly fills the context and then exit, instead of serving
    int context;
    bool without_flash_attention;
} ServedWork;

Strings served_command(Arena *a, const Plan *plan, const StagedBuild *build, ServedWork work);
ExpectedArgs served_expected_args(Arena *a, const Plan *plan);
// Whether every trial ran without flash attention. Some builds of llama-bench leave
// it off, while their server turns it on.
bool was_timed_without_flash_attention(const Judgement *j);
// Finds the context size of one slot in llama-server's log. Returns a pointer to that number within `log`, or
// NULL if it is not logged.
const char *served_logged_context(const char *log);
