// One run against another, and the summing-up that every kind of comparison shares.
#include "judge/compare.h"

#include <math.h>

const char *const outcome_names[] = {"unchanged",      "improved",    "regressed",
                                     "inconclusive",   "reproduced",  "different",
                                     "not-comparable", "no-baseline", "rejected"};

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

static const char *describe_change(Arena *a, const Change *change) {
    return format(a, "%s %s %+.1f%%", change->arm, change->workload, 100 * (change->ratio.value - 1));
}

static const char *settling(Arena *a, const Comparison *c) {
    int most = 0;
    EACH (change, c->changes)
        if (change->decides && change->outcome == INCONCLUSIVE && most >= 0)
            most = change->more_rounds < 0 || change->more_rounds > most ? change->more_rounds : most;
    return most < 0 ? "; a figure is too near the line for more rounds to settle it"
           : most   ? format(a, "; about %d more round%s would settle it", most, plural((size_t)most))
                    : "";
}

void conclude(Arena *a, Comparison *c, const Summary *now) {
    static const struct {
        Outcome outcome;
        int status;
    } by_rank[] = {
        {REGRESSED, STATUS_REGRESSED}, {DIFFERENT, STATUS_REGRESSED}, {INCONCLUSIVE, STATUS_INCONCLUSIVE},
        {IMPROVED, STATUS_OK},         {UNCHANGED, STATUS_OK},        {REPRODUCED, STATUS_OK}};
    for (size_t rank = 0; !c->headline && rank < COUNT(by_rank); rank++) {
        Strings named = {0};
        EACH (change, c->changes)
            if (change->decides && change->outcome == by_rank[rank].outcome)
                PUSH(a, named,
                     isnan(change->now) ? format(a, "%s %s not run", change->arm, change->workload)
                                        : describe_change(a, change));
        if (!named.count)
            continue;
        c->outcome = by_rank[rank].outcome;
        c->status = by_rank[rank].status;
        size_t all = named.count;
        named.count = all > 3 ? 3 : all;
        c->headline = c->outcome == UNCHANGED    ? "no figure fell"
                      : c->outcome == REPRODUCED ? "every figure is within 10% of the published one"
                                                 : format(a, "%s%s%s", join(a, named, ", "),
                                                          all > 3 ? format(a, " and %zu more", all - 3) : "",
                                                          c->outcome == INCONCLUSIVE ? settling(a, c) : "");
    }
    if (!c->headline) {
        c->outcome = NOT_COMPARABLE;
        c->headline = "they have no figure in common";
    }
    if (c->outcome == NOT_COMPARABLE)
        c->status = STATUS_INCONCLUSIVE;

    // Figures from a run that is itself unsound decide nothing.
    bool rejected = now->damage || now->verdict == REJECTED;
    if (!rejected && !now->noisy)
        return;
    c->outcome = rejected ? NOT_JUDGED : INCONCLUSIVE;
    c->status = rejected ? STATUS_EVIDENCE : STATUS_INCONCLUSIVE;
    c->headline = or_else(now->damage, now->cause);
    EACH (change, c->changes) {
        change->outcome = change->outcome == NOT_COMPARABLE ? NOT_COMPARABLE : INCONCLUSIVE;
        change->more_rounds = 0;
    }
}

static Change compare_figures(const Figure *now, const Figure *before, double margin) {
    double ratio = now->lower_is_better ? before->median.value / now->median.value
                                        : now->median.value / before->median.value;
    Change change = {now->workload,
                     now->arm,
                     now->unit,
                     before->median.value,
                     now->median.value,
                     estimate_welch(ratio, now->scores, before->scores),
                     INCONCLUSIVE,
                     now->role != EXTRA || equal(now->arm, SPEEDUP),
                     0};
    size_t rounds = now->scores.count < before->scores.count ? now->scores.count : before->scores.count;
    if (change.ratio.high < 1 && ratio < 1 - margin)
        change.outcome = REGRESSED;
    else if (change.ratio.low > 1 - margin)
        change.outcome = change.ratio.low > 1 && ratio > 1 + margin ? IMPROVED : UNCHANGED;
    else
        change.more_rounds = rounds_to_settle(change.ratio, ratio < 1 - margin ? 1 : 1 - margin, rounds);
    // An import's speed-up has no rounds of its own; its two arms speak for it.
    change.decides &= now->scores.count && before->scores.count;
    return change;
}

Comparison compare_runs(Arena *a, const Summary *now, const Summary *before, double margin) {
    Comparison c = {.against = before->name,
                    .changed = environment_changes(a, before, now),
                    .headline = why_not_comparable(a, before, now)};
    if (!c.headline && !is_usable(before))
        c.headline = format(a, "the baseline is %s: %s", before->verdict == REJECTED ? "rejected" : "noisy",
                            before->cause);
    if (c.headline)
        c.outcome = NOT_COMPARABLE;
    EACH (figure, now->figures) {
        const Figure *old = summary_figure(before, figure->workload, figure->arm);
        if (!old || !equal(old->unit, figure->unit) || old->lower_is_better != figure->lower_is_better)
            continue;
        Change change = compare_figures(figure, old, margin);
        if (c.headline) {
            change.outcome = NOT_COMPARABLE;
            change.more_rounds = 0;
        }
        PUSH(a, c.changes, change);
    }
    conclude(a, &c, now);
    return c;
}
