// A model's server as it runs for real work: under `serve`, and when a context is checked. The plan may be
// any that has a GGUF model. Results belong to the arena.
#pragma once

#include "engine/engine.h"

// What serves a plan that measures no server.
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
// 0 leaves the choice to the server.
int served_threads(const Plan *plan, const StagedBuild *build);
// The context that the user's own arguments or variables give one request: 0 if they say nothing, and
// MAX_CONTEXT for all that the model has.
int served_own_context(Arena *a, const Plan *plan);
// Where the task and the context stand among those words.
enum { SCRIPT_TASK_AT = 5, SCRIPT_CONTEXT_AT };
// The start of every command line of server.sh's, up to the server's own arguments.
Strings served_script_words(Arena *a, const Plan *plan, const StagedBuild *build, const char *task,
                            int context);

typedef struct {
    bool only_checks; // it answers one prompt that nearly fills the context, and ends
    int context;
    bool without_flash_attention;
} ServedWork;

Strings served_command(Arena *a, const Plan *plan, const StagedBuild *build, ServedWork work);
ExpectedArgs served_expected_args(Arena *a, const Plan *plan);
// Whether every trial ran without flash attention. Some builds of llama-bench leave
// it off, while their server turns it on.
bool was_timed_without_flash_attention(const Judgement *j);
// The rest of llama-server's log, from the number of tokens that it gives one request; or NULL.
const char *served_logged_context(const char *log);
