#include "judge/correct_grid.h"

#include "engine/logits.h"
#include "judge/correct_logits.h"
#include "judge/process_facts.h"

#include <math.h>

enum { MOST_NAMED = 6 };

// Why that arm's last try at the mode did not test the kernel, or NULL.
static const Finding *why_not_run(Judgement *j, Role role, const ScoreMode *mode) {
    Arena *a = j->arena;
    owe_scores(j, KIND_LOGITS, role, mode, 1);
    const Observed *seen = find_untimed(j, KIND_LOGITS, role_names[role], mode->id);
    if (!seen)
        return FINDING(a, KERNEL_NOT_SCORED, .texts = {role_names[role]});
    if (seen->failure || !logits_are_whole(&seen->process->logits, mode))
        return FINDING(a, KERNEL_REFUSED, .texts = {role_names[role]},
                       .cause = either(seen->failure, FINDING(a, PROCESS_NO_LOGITS)));
    double splits = seen->capabilities.graph_splits;
    bool is_whole = splits <= (int)WHOLE_GRAPH_SPLITS && !seen->capabilities.weights_on_cpu;
    if (is_whole || (j->plan->rehearsal && !seen->capabilities.loaded_on_device))
        return first_unproven(seen);
    if (isnan(splits))
        owe_scores(j, KIND_LOGITS, role, mode, 2); // its log may have been cut short
    return FINDING(a, isnan(splits) ? KERNEL_SPLITS_UNKNOWN : KERNEL_SPLIT, .texts = {role_names[role]});
}

static const Finding *with_status(Arena *a, const Finding *finding, CheckStatus status) {
    Finding copied = *finding;
    copied.status = status;
    return finding_new(a, copied);
}

// Silence shows nothing of what an arm can run, and neither does a process that was stopped for time.
static bool shows_inability(const Finding *why) {
    return why && (why->reason == KERNEL_SPLIT ||
                   (why->reason == KERNEL_REFUSED && why->cause->reason != PROCESS_HUNG));
}

// What neither arm can run is outside the certificate. With no host, the CPU must refuse the model too.
static bool is_outside(Judgement *j, const ScoreMode *mode, const Finding *host, const Finding *guest) {
    // A mixed model that fails in both arms leaves the question to its single types.
    if (mode->is_mixed && host && guest && host->reason == KERNEL_REFUSED && guest->reason == KERNEL_REFUSED)
        return true;
    if (!shows_inability(guest) || (plan_role(j->plan, HOST) && !shows_inability(host)))
        return false;
    if (guest->reason == KERNEL_SPLIT)
        return true;
    if (host)
        return host->cause && host->cause->reason == guest->cause->reason;
    owe_scores(j, KIND_CPU_FLOAT, STOCK, mode, 1);
    const Observed *cpu = find_untimed(j, KIND_CPU_FLOAT, role_names[STOCK], mode->reference);
    return cpu && cpu->failure && cpu->failure->reason == guest->cause->reason;
}

static CellResult not_run(Judgement *j, const ScoreMode *mode, const Finding *host, const Finding *guest) {
    CheckStatus status = is_outside(j, mode, host, guest) ? UNJUDGED : UNKNOWN;
    return (CellResult){.status = KERNEL_NOT_RUN,
                        .divergence = NAN,
                        .reason = with_status(j->arena, either(guest, host), status)};
}

static CellResult judge_mode(Judgement *j, const ScoreMode *mode) {
    const Finding *host = plan_role(j->plan, HOST) ? why_not_run(j, HOST, mode) : NULL,
                  *guest = why_not_run(j, UNLOCKED, mode);
    if (host || guest)
        return not_run(j, mode, host, guest);
    CheckResult found = {.arena = j->arena};
    size_t scores = j->scores.count;
    OutputMatch match = check_logits_of_mode(j, &found, mode);
    const Score *score = &LAST(j->scores);
    CellResult result = {.status = match == MATCH_IDENTICAL ? KERNEL_IDENTICAL : KERNEL_CLOSE,
                         .divergence = match == MATCH_CPU ? score->divergence : score->from_host};
    j->scores.count = scores; // the grid shows them
    if (found.finding.status != UNJUDGED) {
        result.status = finding_class(&found.finding) == ADVERSE ? KERNEL_DIFFERS : KERNEL_NOT_RUN;
        result.reason = finding_new(j->arena, found.finding);
    } else if (mode->is_mixed && match != MATCH_IDENTICAL) {
        result.status = KERNEL_DIFFERS; // a divergence hides a fault in one type among many
    }
    return result;
}

typedef struct {
    CellResult result;
    const ScoreMode *next;  // that the record lacks, or NULL
    const Finding *spared;  // how the model with the first carrier differed, where the second did not
    const ScoreMode *mixed; // if its hash was not the host's, or only one arm could run it
    CellResult of_mixed;
} Settled;

static Settled settle_cell(Judgement *j, const GridCell *cell) {
    Settled s = {0};
    EACH (mode, cell->modes) {
        if (mode->is_mixed && !plan_role(j->plan, HOST))
            continue;
        CellResult result = judge_mode(j, mode);
        s.next = find_untimed(j, KIND_LOGITS, role_names[UNLOCKED], mode->id) ? NULL : mode;
        if (mode->is_mixed && (result.status == KERNEL_DIFFERS || (result.reason && result.reason->status))) {
            s.mixed = mode;
            s.of_mixed = result;
        }
        if (mode->is_mixed && result.status != KERNEL_IDENTICAL && !s.next)
            continue;
        if (s.result.status == KERNEL_DIFFERS && result.status >= KERNEL_NOT_RUN)
            break;
        s.spared = s.result.reason;
        s.result = result;
        if (result.status != KERNEL_DIFFERS)
            break;
    }
    s.result.cell = cell;
    return s;
}

const ScoreMode *grid_next_mode(Judgement *j, const GridCell *cell) {
    return settle_cell(j, cell).next;
}

void grid_judge_mode(Judgement *j, const ScoreMode *mode) {
    judge_mode(j, mode);
}

// By the kernel's status, then by the check's, and then by the class of the doubt.
static bool is_graver(const CellResult *one, const CellResult *other) {
    if (one->status != other->status || !one->reason || !other->reason)
        return one->status > other->status;
    if (one->reason->status != other->reason->status)
        return one->reason->status > other->reason->status;
    return finding_class(one->reason) > finding_class(other->reason);
}

static void add_result(Judgement *j, CellResult result) {
    if (!j->kernels.count || !equal(LAST(j->kernels).name, result.cell->kernel))
        PUSH(j->arena, j->kernels, (KernelResult){.name = result.cell->kernel, .worst = result});
    KernelResult *kernel = &LAST(j->kernels);
    PUSH(j->arena, kernel->cells, result);
    if (is_graver(&result, &kernel->worst))
        kernel->worst = result;
}

// Reports the kernels with that status as one finding, with the status of the worst.
static void report_kernels(const Judgement *j, CheckResult *c, KernelStatus status, Reason reason) {
    Strings names = {0};
    const CellResult *worst = NULL;
    EACH (kernel, j->kernels) {
        if (kernel->worst.status != status || kernel->worst.reason->status == UNJUDGED)
            continue;
        PUSH(j->arena, names, kernel->name);
        worst = !worst || is_graver(&kernel->worst, worst) ? &kernel->worst : worst;
    }
    if (!worst)
        return;
    size_t more = names.count > MOST_NAMED ? names.count - MOST_NAMED : 0;
    names.count -= more;
    const char *named = format(j->arena, more ? "%s and %zu more" : "%s", join(j->arena, names, ", "), more);
    check_report(c, worst->reason->status,
                 (Finding){.reason = reason,
                           .blame = worst->reason->blame,
                           .texts = {named, worst->cell->kernel, worst->cell->shape},
                           .cause = worst->reason});
}

// Whether a single type accounts for what was wrong with the mixed model that holds it.
static bool explains_mixed(const Judgement *j, const Settled *s) {
    // Small differences add up over the mixed model's layers, but not without end.
    static const double growth = 100, least = 0.0001;
    if (s->result.status >= KERNEL_NOT_RUN)
        return s->result.reason->status != UNJUDGED;
    return s->result.status == KERNEL_CLOSE &&
           s->of_mixed.divergence <= fmin(j->plan->limits.kld, least + growth * s->result.divergence);
}

void grid_check(Judgement *j, CheckResult *c) {
    Grid grid = j->record->grid;
    Strings differing = {0}, explained = {0}; // mixed modes
    const Finding *spared = NULL;
    EACH (cell, grid) {
        Settled s = settle_cell(j, cell);
        add_result(j, s.result);
        spared = either(spared, s.result.status < KERNEL_NOT_RUN ? s.spared : NULL);
        if (s.mixed)
            PUSH(j->arena, *(explains_mixed(j, &s) ? &explained : &differing), s.mixed->id);
    }
    report_kernels(j, c, KERNEL_DIFFERS, KERNELS_DIFFER);
    // A difference that no kernel accounts for is still a difference.
    if (spared)
        DOUBTS(c, OUTPUT_DIFFERS, .cause = spared);
    EACH (id, differing)
        if (!has_string(explained, *id))
            DOUBTS(c, OUTPUT_DIFFERS, .cause = FINDING(j->arena, ONLY_MIXED_DIFFERS, .texts = {*id}));
    report_kernels(j, c, KERNEL_NOT_RUN, KERNELS_NOT_RUN);

    size_t *counts = j->kernel_counts.with;
    EACH (kernel, j->kernels)
        counts[kernel->worst.status]++;
    j->match = !plan_role(j->plan, HOST)  ? MATCH_CPU
               : counts[KERNEL_CLOSE] > 0 ? MATCH_CLOSE
                                          : MATCH_IDENTICAL;
    if (2 * counts[KERNEL_NOT_RUN] > j->kernels.count)
        DOUBTS(c, MOST_KERNELS_NOT_RUN,
               .numbers = {(double)counts[KERNEL_NOT_RUN], (double)j->kernels.count});
    else if (j->kernels.count)
        PASSES(c, plan_role(j->plan, HOST) ? KERNELS_AGREE : KERNELS_NEAR_CPU,
               .numbers = {(double)counts[KERNEL_IDENTICAL], (double)counts[KERNEL_CLOSE],
                           (double)counts[KERNEL_NOT_RUN]});
}
