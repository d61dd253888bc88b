// A context that was asked for must be shown. A default is halved while memory is short, and is given up with
// a note if the host can't check it either.
#include "judge/correct_context.h"

#include "engine/server_requests.h"
#include "judge/context_sizes.h"
#include "judge/correct_grid.h"
#include "judge/first_difference.h"

#include <math.h>

enum { MOST_FAILURES = 2 };

typedef struct {
    LIST(const Logprobs *) answers;
    const Finding *failure; // the last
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

// Whether the arm has yet to give that many answers, and may still be asked.
static bool owes(Judgement *j, Role role, int context, const Attempts *attempts, size_t wanted) {
    if (attempts->answers.count < wanted && attempts->failures < MOST_FAILURES)
        j->pending_contexts[role] = context;
    return j->pending_contexts[role];
}

// NULL if rounding explains whatever differs.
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

static bool has_probes(const Judgement *j, int context) {
    EACH (cell, j->record->grid)
        if (probes_context(cell, context))
            return true;
    return false;
}

// Two replies that part at a near tie say nothing of the tokens after it. So a context whose bits differ
// counts as checked only if the model's attention passes its probes at that depth.
static void settle_close(Judgement *j, CheckResult *c, int context) {
    Finding unprobed = {.reason = CONTEXT_ONLY_CLOSE, .numbers = {context}};
    j->match = j->match > MATCH_CLOSE ? j->match : MATCH_CLOSE;
    if (has_probes(j, context)) {
        CheckResult probed = {.arena = j->arena};
        j->context_to_probe = context;
        grid_check_context(j, &probed, context);
        EACH (fault, probed.faults)
            check_report(c, (*fault)->status, **fault);
        j->filled_context = probed.faults.count ? 0 : context;
    } else if (!j->plan->context_may_shrink && j->plan->context) {
        check_report(c, UNKNOWN, unprobed);
    } else {
        NOTES(j, CONTEXT_NOT_COUNTED, .numbers = {context}, .cause = finding_new(j->arena, unprobed));
    }
}

static void compare(Judgement *j, CheckResult *c, int context, const Attempts *host, const Attempts *guest) {
    double most_drift = has_probes(j, context) ? MOST_DRIFT_BESIDE_PROBES : MOST_DRIFT;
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
    // One difference proves nothing, so both are asked again.
    owes(j, UNLOCKED, context, guest, 2);
    owes(j, HOST, context, host, 2);
    if (far > 1 && host->answers.count > 1 && equal(host->answers.at[0]->text, host->answers.at[1]->text))
        FAILS(c, OUTPUT_DIFFERS, .blame = BLAME_SHIM, .cause = why);
    DOUBTS(c, OUTPUT_DIFFERS, .cause = why);
}

// False if a smaller context must be tried.
static bool settle(Judgement *j, CheckResult *c, int context) {
    Attempts guest = attempts_of(j, UNLOCKED, context), host = attempts_of(j, HOST, context);
    if (guest.did_not_fit || host.did_not_fit)
        return false;
    // The guest goes first, since it has less memory.
    if (owes(j, UNLOCKED, context, &guest, 1) || owes(j, HOST, context, &host, 1))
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

void context_check(Judgement *j, CheckResult *c) {
    if (!j->record->context && j->plan->context && !j->plan->context_may_shrink)
        DOUBTS(c, CONTEXT_NOT_CHECKABLE, .numbers = {j->plan->context});
    else if (!j->record->context && served_own_context(j->arena, j->plan))
        NOTES(j, CONTEXT_NEEDS_SERVERS);
    for (int context = j->record->context; context && !settle(j, c, context);
         context = context_next_lower(j, context))
        NOTES(j, CONTEXT_TOO_LARGE, .numbers = {context});
    j->checked_context = (int)fmax(j->checked_context, j->filled_context);
}
