// Asking a server for the log-probabilities behind the replies that differ.
#include "collect/pending.h"
#include "collect/progress.h"
#include "engine/engine.h"

// A token's logprobs take about 600 bytes, and a process may print 2 MiB.
enum { MOST_TOKENS = 2000 };

static Questions first_that_fit(Arena *a, Steps steps) {
    Questions questions = {0};
    int room = MOST_TOKENS;
    EACH (step, steps) {
        if (questions.count && step->question.tokens > room)
            break;
        PUSH(a, questions,
             (Question){step->question.request, step->question.tokens < room ? step->question.tokens : room});
        room -= LAST(questions).tokens;
    }
    return questions;
}

static bool ask(Arena *a, Collector *c, const Arm *arm, Questions questions, Error *err) {
    const Plan *plan = &c->record->plan;
    Process process = {.id = untimed_id(a, c->record, KIND_LOGPROBS, arm, NULL),
                       .kind = KIND_LOGPROBS,
                       .env = program_environment(a, c->staging, arm, arm_build(c->staging, arm)),
                       .argv =
                           plan->engine->logprobs_command(a, plan, arm_build(c->staging, arm), questions)};
    if (arm->role == HOST && variable_for_reference(c->record))
        PUSH(a, process.env, variable_for_reference(c->record));
    show_step(c->record, "probabilities  %s", arm->name);
    if (!collector_run(a, c, plan->engine, arm, &process, err))
        return false;
    collector_add(c, &process);
    return checkpoint_save(c->checkpoint, c->record, err);
}

static bool take(Collector *c, Steps steps, Error *err) {
    Arena a = {0};
    bool ok = ask(&a, c, &c->record->plan.core[steps.at->role], first_that_fit(&a, steps), err);
    arena_free(&a);
    return ok;
}

const OutputIo logprobs_io = {.take = take};
