#include "compare/comparison.h"

#include <math.h>

int rounds_to_settle(Estimate ratio, double boundary, size_t rounds) {
    if (isnan(ratio.low))
        return rounds < MIN_PROCESSES ? (int)(MIN_PROCESSES - rounds) : MIN_PROCESSES;
    rounds = rounds < MIN_PROCESSES ? MIN_PROCESSES : rounds;
    double gap = fabs(log(ratio.value / boundary));
    double half_width = boundary < ratio.value ? log(ratio.value / ratio.low) : log(ratio.high / ratio.value);
    double deviation = half_width * sqrt((double)rounds) / t_critical(rounds - 1);
    for (size_t more = rounds + 1; more <= MAX_ROUNDS; more++)
        if (t_critical(more - 1) * deviation / sqrt((double)more) < gap)
            return (int)(more - rounds);
    return -1;
}

bool has_outcome(const Comparison *c, Outcome outcome) {
    EACH (change, c->changes)
        if (change->decides && change->outcome == outcome)
            return true;
    return false;
}

static void conclude_by_figures(Arena *a, Comparison *c) {
    static const Outcome worst_first[] = {REGRESSED, DIFFERENT, INCONCLUSIVE, DIPPED,
                                          IMPROVED,  UNCHANGED, REPRODUCED};
    for (size_t i = 0; i < COUNT(worst_first); i++)
        if (has_outcome(c, worst_first[i])) {
            c->outcome = worst_first[i];
            return;
        }
    c->outcome = NOT_COMPARABLE;
    c->reason = FINDING(a, NOTHING_IN_COMMON);
}

static void overrule_figures(Comparison *c, Outcome outcome) {
    EACH (change, c->changes) {
        change->outcome = change->outcome == NOT_COMPARABLE ? NOT_COMPARABLE : outcome;
        change->more_rounds = 0;
    }
}

static const int statuses[] = {[REGRESSED] = STATUS_REGRESSED,       [DIFFERENT] = STATUS_REGRESSED,
                               [INCONCLUSIVE] = STATUS_INCONCLUSIVE, [NOT_COMPARABLE] = STATUS_INCONCLUSIVE,
                               [NOT_JUDGED] = STATUS_EVIDENCE,       [NOT_RUN] = STATUS_SYSTEM,
                               [UNCERTIFIED] = STATUS_EVIDENCE};

void conclude(Arena *a, Comparison *c, const Summary *now) {
    if (!c->reason)
        conclude_by_figures(a, c);
    else if (c->outcome == NOT_COMPARABLE)
        overrule_figures(c, NOT_COMPARABLE);

    // Figures from a run that is itself unsound decide nothing.
    if (now->failure) {
        c->outcome = NOT_RUN;
        c->reason = FINDING(a, NIGHT_FAILED, .texts = {now->failure});
    } else if (!is_usable(now) || (now->noisy && c->kind != AGAINST_HISTORY)) {
        c->outcome = now->damage || now->verdict == REJECTED ? NOT_JUDGED : INCONCLUSIVE;
        c->reason = now->damage ? FINDING(a, QUOTED, .texts = {now->damage}) : now->cause;
        overrule_figures(c, INCONCLUSIVE);
    }
    c->status = statuses[c->outcome];
}

void set_figures_aside(Comparison *c, const Finding *reason) {
    c->outcome = INCONCLUSIVE;
    c->status = statuses[INCONCLUSIVE];
    c->reason = reason;
    overrule_figures(c, INCONCLUSIVE);
}

void settle_status(Arena *a, Comparison *c, const Summary *now, const Finding *doubt) {
    c->can_be_accepted =
        can_be_accepted(now) && (doubt || c->outcome == REGRESSED || has_outcome(c, REGRESSED));
    if (c->outcome == NOT_JUDGED && now->is_rejected_for_kernels) {
        c->outcome = doubt ? NOT_JUDGED : UNCHANGED;
        c->reason = either(doubt, FINDING(a, ONLY_ACCEPTED_FAULTS));
    }
    bool is_judged = c->outcome != NOT_RUN && c->outcome != NOT_JUDGED;
    if (is_judged && now->strict && now->verdict != CERTIFIED) {
        c->outcome = UNCERTIFIED;
        c->reason = FINDING(a, NOT_CERTIFIED, .cause = now->cause);
    } else if (doubt && is_judged && has_outcome(c, REGRESSED)) {
        PUSH(a, c->notes, FINDING(a, ALSO_IN_DOUBT, .cause = doubt));
    } else if (doubt && statuses[c->outcome] == STATUS_OK) {
        c->outcome = INCONCLUSIVE;
        c->reason = doubt;
    }
    c->status = statuses[c->outcome];
}

Comparison status_alone(Arena *a, const Summary *run) {
    Comparison c = {.kind = AGAINST_HISTORY, .outcome = NO_BASELINE, .reason = FINDING(a, FIRST_NIGHT)};
    conclude(a, &c, run);
    settle_status(
        a, &c, run,
        either(run->noisy ? run->cause : NULL, proofs_alarm(a, run->proofs, (Proofs){0}, (Proofs){0})));
    return c;
}

static Change compare_figures(const Figure *now, const Figure *before, double margin) {
    double ratio = now->lower_is_better ? before->median.value / now->median.value
                                        : now->median.value / before->median.value;
    Change change = {
        .workload = now->workload,
        .arm = now->arm,
        .unit = now->unit,
        .before = before->median.value,
        .now = now->median.value,
        .ratio = estimate_welch(ratio, now->scores, before->scores),
        .outcome = INCONCLUSIVE,
        .decides = now->role != EXTRA || equal(now->arm, SPEEDUP),
    };
    size_t rounds = now->scores.count < before->scores.count ? now->scores.count : before->scores.count;
    if (change.ratio.high < 1 && ratio < 1 - margin)
        change.outcome = REGRESSED;
    else if (change.ratio.low > 1 - margin)
        change.outcome = change.ratio.low > 1 && ratio > 1 + margin ? IMPROVED : UNCHANGED;
    else
        change.more_rounds = rounds_to_settle(change.ratio, ratio < 1 - margin ? 1 : 1 - margin, rounds);
    // An import's speed-up has no per-round scores to test, so the outcome is left to its two arms' own
    // figures.
    change.decides &= now->scores.count && before->scores.count;
    // A shortened stock arm has only three rounds. That can show a regression, but not that nothing changed.
    change.decides &= !(now->is_shortened || before->is_shortened) || change.outcome == REGRESSED;
    return change;
}

Comparison compare_runs(Arena *a, const Summary *now, const Summary *before, double margin) {
    Comparison c = {.kind = AGAINST_RUN,
                    .against = before->name,
                    .changed = environment_changes(a, before->environment, now->environment),
                    .reason = why_not_comparable(a, before, now)};
    Differences reported = environment_changes(a, before->reported, now->reported);
    EACH (difference, reported)
        if (now->imported || before->imported)
            PUSH(a, c.changed, *difference);
    if (!c.reason && (!is_usable(before) || before->noisy))
        c.reason = FINDING(a, before->verdict == REJECTED ? BASELINE_REJECTED : BASELINE_NOISY,
                           .cause = before->cause);
    if (c.reason) {
        c.outcome = NOT_COMPARABLE;
    } else if (now->is_untimed) {
        Proofs shown = {0};
        proofs_learn(a, &shown, before->proofs);
        const Finding *doubt = proofs_alarm(a, now->proofs, shown, (Proofs){0});
        c.outcome = doubt ? INCONCLUSIVE : UNCHANGED;
        c.reason = either(doubt, FINDING(a, NO_KERNEL_LOST));
    }
    EACH (figure, now->figures) {
        const Figure *old = summary_figure(before, figure->workload, figure->arm);
        if (old && equal(old->unit, figure->unit) && old->lower_is_better == figure->lower_is_better)
            PUSH(a, c.changes, compare_figures(figure, old, margin));
    }
    conclude(a, &c, now);
    return c;
}
