// Checks output by comparing saved logits. Each arm scores the same text in every mode (batch size, cache
// type and so on) that the plan's workloads use.
#include "base/shell.h"
#include "engine/engine.h"
#include "outputs/logits/mode.h"

#include <math.h>

// Whether outputs/context/ has checked as deep as the workload reaches, with the workload's own settings.
static bool context_covers(const Judgement *j, const Workload *workload) {
    Arena *a = j->arena;
    return workload->depth + workload->prompt + workload->generate <= j->filled_context &&
           equal(join(a, assignments(a, workload->flags), " "),
                 join(a, assignments(a, j->plan->workloads.at[0].flags), " "));
}

// Sums up all the scores in the finding that a pass reports. Returns NULL if nothing was scored.
static const Finding *scores_in_sum(const Judgement *j) {
    double from_cpu = 0, host_from_cpu = 0, from_host = 0, positions = 0, modes = 0;
    bool identical = true;
    EACH (score, j->scores) {
        if (equal(score->arm, role_names[HOST]))
            host_from_cpu = fmax(host_from_cpu, score->divergence);
        else
            from_cpu = fmax(from_cpu, score->divergence);
        if (!isnan(score->from_host)) {
            from_host = fmax(from_host, score->from_host);
            identical &= score->identical;
            positions += score->positions;
            modes++;
        }
    }
    if (modes > 0)
        return FINDING(j->arena, identical ? IDENTICAL_TO_HOST : CLOSE_TO_HOST,
                       .numbers = {positions, modes, from_host, host_from_cpu});
    return j->scores.count ? FINDING(j->arena, CLOSE_TO_CPU, .numbers = {fmax(from_cpu, host_from_cpu)})
                           : NULL;
}

// Checks the KL divergence that a scorer printed itself, in a bundle that kept no logits. That figure can
// show that the output is wrong, but is too coarse to prove that it is right.
static void check_reported_figures(Judgement *j, CheckResult *c) {
    static const Role blamed_first[] = {HOST, STOCK, UNLOCKED};
    bool has_logits = false;
    for (size_t i = 0; i < COUNT(blamed_first); i++)
        EACH (seen, j->untimed) {
            const Process *process = seen->process;
            has_logits |= process->kind == KIND_LOGITS;
            if (!process->reported || seen->arm->role != blamed_first[i])
                continue;
            double divergence = *process->reported;
            const char *mode = or_else(process->label, "");
            PUSH(j->arena, j->scores,
                 (Score){.arm = process->arm, .mode = mode, .divergence = divergence, .from_host = NAN});
            if (!(divergence <= j->plan->limits.kld))
                check_report(c, divergence < garbage ? UNKNOWN : FAILED,
                             (Finding){.reason = isnan(divergence) ? OUTPUT_NOT_FINITE : FAR_FROM_CPU,
                                       .blame = scores_blame(seen->arm->role),
                                       .texts = {process->arm, mode},
                                       .numbers = {divergence, j->plan->limits.kld}});
        }
    if (j->scores.count && !has_logits)
        DOUBTS(c, ONLY_SCORED_AGAINST_CPU);
}

static const Finding *check(Judgement *j, CheckResult *c, const Finding *results) {
    const Scorer *scorer = scorer_of(j->plan);
    ScoreModes modes = j->record->modes;
    check_reported_figures(j, c);
    if (!modes.count)
        DOUBTS(c, NOTHING_TO_JUDGE);
    EACH (mode, modes) {
        if (mode->model)
            continue;
        OutputMatch match = check_logits_of_mode(j, c, mode);
        j->match = match > j->match ? match : j->match;
        j->checked_context = (int)fmax(j->checked_context, mode->context);
    }
    const ParsedProcess *scored =
        modes.count ? find_untimed(j, KIND_LOGITS, role_names[UNLOCKED], modes.at->id) : NULL;
    const char *unscored = scorer->unscored(j->arena, j->plan, scored ? scored->process->argv : (Strings){0});
    if (unscored)
        DOUBTS(c, FLAG_NOT_SCORED, .texts = {unscored});
    EACH (workload, j->plan->workloads) {
        int tokens = workload->depth + workload->prompt + workload->generate;
        if (tokens > MAX_SCORED_CONTEXT && !context_covers(j, workload))
            DOUBTS(c, TOO_DEEP_TO_SCORE, .texts = {workload->name}, .numbers = {tokens, MAX_SCORED_CONTEXT});
    }
    const Finding *scores = scores_in_sum(j);
    return scores && results ? FINDING(j->arena, RESULTS_AND_LOGITS_AGREE, .numbers = {results->numbers[0]},
                                       .cause = scores)
                             : either(scores, results);
}

static bool applies(const Plan *plan) {
    return scorer_of(plan) && scorer_of(plan)->modes;
}

static Steps pending(Arena *a, const Record *record, Moment moment) {
    Steps steps = {0};
    EACH (mode, record->modes)
        if (!mode->model && moment == (mode->repeats ? AFTER_ROUNDS : BEFORE_ROUNDS) &&
            scores_next_step(record, mode, judge_mode_alone, false).check)
            PUSH(a, steps, (Step){.mode = mode});
    return steps;
}

// Returns the mode that a scorer ran, from the process's label, or NULL. A GPU run is labelled with the
// mode's id. A CPU run is labelled with the mode's `reference`, which several modes may share.
static const ScoreMode *mode_of(const Judgement *j, const Process *process) {
    EACH (mode, j->record->modes)
        if (equal(process->label, kind_score_path(process->kind) == ON_DEVICE ? mode->id : mode->reference))
            return mode;
    return NULL;
}

static bool expected_args(const Judgement *j, const Process *process, ExpectedArgs *expected) {
    const ScoreMode *mode = mode_of(j, process);
    const Scorer *scorer = scorer_of(j->plan);
    if (mode && scorer)
        *expected = scorer->expected_args(j->arena, j->plan, mode, kind_score_path(process->kind));
    return mode && scorer;
}

extern const struct OutputIo logits_io;

const OutputCheck output_logits = {.io = &logits_io,
                                   .applies = applies,
                                   .check = check,
                                   .pending = pending,
                                   .kinds = 1U << KIND_LOGITS | 1U << KIND_TIMED_LOGITS |
                                            1U << KIND_CPU_FLOAT | 1U << KIND_CPU_ROUNDED,
                                   .expected_args = expected_args};
