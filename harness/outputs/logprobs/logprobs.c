#include "outputs/logprobs/logprobs.h"

#include "engine/engine.h"
#include "judge/judge.h"

enum { MOST_FAILURES = 2 };

const Logprobs *logprobs_of(Judgement *j, Role role, const char *request, int tokens) {
    EACH (seen, j->untimed)
        EACH (logprobs, seen->output.logprobs)
            if (seen->arm->role == role && !seen->failure && equal(logprobs->request, request))
                return logprobs;
    EACH (step, j->pending)
        if (step->role == role && equal(step->question.request, request)) {
            step->question.tokens = tokens > step->question.tokens ? tokens : step->question.tokens;
            return NULL;
        }
    PUSH(j->arena, j->pending,
         (Step){.check = &output_logprobs, .role = role, .question = {request, tokens}});
    return NULL;
}

// Counts the arm's processes that answered no new question. A lost connection is not the server's failure,
// and is not counted.
static int failures_of(const Judgement *j, Role role) {
    Strings answered = {0};
    int failures = 0;
    EACH (seen, j->untimed) {
        if (seen->process->kind != KIND_LOGPROBS || seen->arm->role != role ||
            seen->process->stopped == CONNECTION_LOST)
            continue;
        size_t before = answered.count;
        EACH (logprobs, seen->output.logprobs)
            if (!seen->failure && !has_string(answered, logprobs->request))
                PUSH(j->arena, answered, logprobs->request);
        failures += answered.count == before && seen->process->started >= j->record->resumed_at;
    }
    return failures;
}

// Returns the pending questions of one arm only, since one server process can answer them all.
static Steps pending(Arena *a, const Record *record, Moment moment) {
    Steps steps = {0};
    if (moment != AT_THE_END)
        return steps;
    Judgement j = judge(a, record);
    Steps all = steps_of(&j, &output_logprobs);
    EACH (arm, record->plan.arms) {
        if (steps.count || failures_of(&j, arm->role) >= MOST_FAILURES)
            continue;
        EACH (step, all)
            if (step->role == arm->role)
                PUSH(a, steps, *step);
    }
    return steps;
}

static bool applies(const Plan *plan) {
    return plan->engine->logprobs_command;
}

static void read_replies(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    plan->engine->read_logprobs(a, printed, output);
}

extern const struct OutputIo logprobs_io;

// This output check has no `check` hook. outputs/results/ calls logprobs_of for each reply that differs.
const OutputCheck output_logprobs = {.io = &logprobs_io,
                                     .applies = applies,
                                     .pending = pending,
                                     .kinds = 1U << KIND_LOGPROBS,
                                     .read = read_replies};
