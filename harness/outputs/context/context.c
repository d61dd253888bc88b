// Checking output at the far end of a context: the guest's server must give the host's log-probabilities
// after a prompt that nearly fills it.
//
// If the user asked for a size of context, that size must pass. A default size is halved while memory is
// short, and is given up with a note if the host can't check it either.

#include "engines/server/logprobs.h"
#include "engines/server/served.h"
#include "engines/server/settings.h"
#include "judge/judge.h"
#include "judge/output_check.h"
#include "outputs/context/sizes.h"
#include "outputs/kernels/kernels.h"
#include "outputs/logprobs/first_difference.h"

#include <math.h>

enum { MOST_FAILURES = 2 };

extern const OutputCheck output_context;

typedef struct {
    LIST(const Logprobs *) answers;
    const Finding *failure; // the last failure, or NULL
    int failures;
    bool did_not_fit;
} Attempts;

static const Finding *why_no_answer(const Judgement *j, const ParsedProcess *seen, int context) {
    const Logprobs *logprobs = seen->output.logprobs.at;
    if (seen->failure)
        return seen->failure;
    if (!(logprobs->prompt_tokens + (int)DEEP_REPLY_TOKENS >= LEAST_FILLED * context))
        return FINDING(j->arena, CONTEXT_NOT_FILLED, .numbers = {logprobs->prompt_tokens});
    return !logprobs->tokens.count && is_blank(logprobs->text) ? FINDING(j->arena, REPLY_IS_EMPTY) : NULL;
}

static Attempts attempts_of(const Judgement *j, Role role, int context) {
    Attempts found = {0};
    EACH (seen, j->untimed) {
        if (seen->process->kind != KIND_CONTEXT || seen->arm->role != role ||
            leading_number(seen->process->label) != context)
            continue;
        const Finding *failure = why_no_answer(j, seen, context);
        found.did_not_fit |= context_did_not_fit(j, seen);
        found.failures += failure != NULL;
        found.failure = either(failure, found.failure);
        if (!failure)
            PUSH(j->arena, found.answers, seen->output.logprobs.at);
    }
    return found;
}

// Adds a pending step if the arm has given fewer than `wanted` answers and has not failed too often. Returns
// whether it added one.
static bool ask_until(Judgement *j, Role role, int context, const Attempts *attempts, size_t wanted) {
    bool is_due = attempts->answers.count < wanted && attempts->failures < MOST_FAILURES;
    if (is_due)
        PUSH(j->arena, j->pending,
             (Step){.check = &output_context, .kind = KIND_CONTEXT, .role = role, .context = context});
    return is_due;
}

// Returns why the guest's reply is unlike the host's, or NULL if rounding explains any difference.
static const Finding *why_unlike(Arena *a, const Logprobs *host, const Logprobs *guest, double most_drift) {
    const Finding *why = host->prompt_tokens != guest->prompt_tokens
                             ? FINDING(a, PROMPTS_DIFFER, .numbers = {guest->prompt_tokens})
                         : equal(host->text, guest->text)
                             ? why_logprobs_differ(a, host, guest, most_drift)
                             : why_not_rounding(a, host, guest, host->text, guest->text, most_drift);
    if (!why)
        return NULL;
    Finding whole = *why;
    whole.cause = FINDING(a, DEEP_REPLY_DIFFERS, .numbers = {host->prompt_tokens});
    return finding_new(a, whole);
}

static bool is_far(const Finding *why) {
    return why && (why->reason == TOKEN_IS_UNLIKELY || why->reason == NO_NEAR_TIE);
}

static bool has_kernel_tests(const Judgement *j, int context) {
    EACH (cell, j->record->grid)
        if (tests_context(cell, context))
            return true;
    return false;
}

// Judges a context at which the replies are close but not identical. Once two replies differ at a near tie,
// their later tokens can't be compared. So the context counts as checked only if the model's attention passes
// its kernel tests at that depth.
static void settle_close(Judgement *j, CheckResult *c, int context) {
    Finding untested = {.reason = CONTEXT_ONLY_CLOSE, .numbers = {context}};
    j->match = j->match > MATCH_CLOSE ? j->match : MATCH_CLOSE;
    if (has_kernel_tests(j, context)) {
        CheckResult tested = {.arena = j->arena};
        PUSH(j->arena, j->pending, (Step){.check = &output_context, .kind = KIND_LOGITS, .context = context});
        grid_check_context(j, &tested, context);
        EACH (fault, tested.faults)
            check_report(c, (*fault)->status, **fault);
        j->filled_context = tested.faults.count ? 0 : context;
    } else if (!j->plan->context_may_shrink && j->plan->context) {
        check_report(c, UNKNOWN, untested);
    } else {
        NOTES(j, CONTEXT_NOT_COUNTED, .numbers = {context}, .cause = finding_new(j->arena, untested));
    }
}

static void compare(Judgement *j, CheckResult *c, int context, const Attempts *host, const Attempts *guest) {
    double most_drift = has_kernel_tests(j, context) ? MOST_DRIFT_WITH_KERNEL_TESTS : MOST_DRIFT;
    const Finding *why = NULL;
    size_t far = 0;
    EACH (answer, guest->answers) {
        const Finding *own = why_unlike(j->arena, host->answers.at[0], *answer, most_drift);
        why = either(why, own);
        far += is_far(own);
    }
    if (!why) {
        bool is_identical = equal(host->answers.at[0]->text, guest->answers.at[0]->text) &&
                            !(logprobs_drift(host->answers.at[0], guest->answers.at[0]) > 0);
        if (is_identical)
            j->filled_context = context;
        else
            settle_close(j, c, context);
        return;
    }
    // A single difference may be a fluke, so both servers are asked again.
    ask_until(j, UNLOCKED, context, guest, 2);
    ask_until(j, HOST, context, host, 2);
    if (far > 1 && host->answers.count > 1 && equal(host->answers.at[0]->text, host->answers.at[1]->text))
        FAILS(c, OUTPUT_DIFFERS, .blame = BLAME_SHIM, .cause = why);
    DOUBTS(c, OUTPUT_DIFFERS, .cause = why);
}

// Judges one size of context. Returns false if it did not fit in memory, so that a smaller one must be tried.
static bool settle(Judgement *j, CheckResult *c, int context) {
    Attempts guest = attempts_of(j, UNLOCKED, context), host = attempts_of(j, HOST, context);
    if (guest.did_not_fit || host.did_not_fit)
        return false;
    // The guest goes first, since it has less memory.
    if (ask_until(j, UNLOCKED, context, &guest, 1) || ask_until(j, HOST, context, &host, 1))
        DOUBTS(c, CONTEXT_NOT_TRIED, .numbers = {context});
    else if (guest.answers.count && host.answers.count)
        compare(j, c, context, &host, &guest);
    else if (!host.answers.count && !context_required(j))
        NOTES(j, CONTEXT_LEFT_UNCHECKED, .numbers = {context}, .cause = host.failure);
    else
        DOUBTS(c, CONTEXT_FAILED, .texts = {role_names[host.answers.count ? UNLOCKED : HOST]},
               .numbers = {context}, .cause = host.answers.count ? guest.failure : host.failure);
    return true;
}

static const Finding *check(Judgement *j, CheckResult *c, const Finding *passed) {
    if (!j->record->context && j->plan->context && !j->plan->context_may_shrink)
        DOUBTS(c, CONTEXT_NOT_CHECKABLE, .numbers = {j->plan->context});
    else if (!j->record->context && served_own_context(j->arena, j->plan))
        NOTES(j, CONTEXT_NEEDS_SERVERS);
    for (int context = j->record->context; context && !settle(j, c, context);
         context = context_next_lower(j, context))
        NOTES(j, CONTEXT_TOO_LARGE, .numbers = {context});
    j->checked_context = (int)fmax(j->checked_context, j->filled_context);
    return passed;
}

static bool applies(const Plan *plan) {
    return plan->engine->has_gguf_model;
}

// The servers are sent their long prompts after the rounds. Any kernel tests of attention at that context
// size run at the end.
static Steps pending(Arena *a, const Record *record, Moment moment) {
    Steps steps = {0};
    if (!record->context || (moment != AFTER_ROUNDS && moment != AT_THE_END))
        return steps;
    Judgement j = judge(a, record);
    Steps asked = steps_of(&j, &output_context);
    EACH (step, asked) {
        if (step->kind == KIND_CONTEXT && moment == AFTER_ROUNDS && !j.shim_failed)
            PUSH(a, steps, *step);
        EACH (cell, record->grid)
            if (step->kind == KIND_LOGITS && moment == AT_THE_END && tests_context(cell, step->context))
                PUSH(a, steps, (Step){.cell = cell});
    }
    return steps;
}

static void read_reply(Arena *a, const Plan *plan, const RawOutput *printed, Output *output) {
    (void)plan;
    server_read_logprobs(a, printed, output);
}

static bool expected_args(const Judgement *j, const Process *process, ExpectedArgs *expected) {
    (void)process;
    *expected = served_expected_args(j->arena, j->plan);
    return true;
}

static const char *extra_pin(const Record *record, const Arm *arm) {
    return record->context && arm->role != STOCK && !measures_server(&record->plan) ? "server" : NULL;
}

extern const struct OutputIo context_io;

const OutputCheck output_context = {.io = &context_io,
                                    .applies = applies,
                                    .check = check,
                                    .is_judged_first = true,
                                    .pending = pending,
                                    .kinds = 1U << KIND_CONTEXT,
                                    .read = read_reply,
                                    .expected_args = expected_args,
                                    .extra_pin = extra_pin,
                                    .was_only_a_try = context_did_not_fit};
