#include "judge/figures.h"

#include "machine/chip.h"

#include <math.h>

// A spread (the range over the median) or a drift above these fractions gets a note in the report. For
// comparison, the samples of Cua's steady figures span a few percent, and those of their one noisy figure
// span about a third.
static const double wide_spread = 0.15, notable_drift = 0.03;
// A process that slows by more than this fraction between its first samples and its last gets a note, since
// the chip may be throttling.
static const double notable_fall = 0.1;

// Fills j->workloads from the plan, or for an import, from the rows of its files.
static void list_workloads(Judgement *j) {
    EACH (workload, j->plan->workloads)
        PUSH(j->arena, j->workloads,
             (WorkloadFigures){.name = workload->name,
                               .unit = workload->unit,
                               .lower_is_better = workload->lower_is_better});
    EACH (trial, j->trials)
        EACH (row, trial->output.rows) {
            bool wanted =
                j->record->imported && !trial->failure && j->workloads.count < (size_t)8 * MAX_WORKLOADS;
            EACH (workload, j->workloads)
                wanted &= !equal(workload->name, row->workload);
            if (wanted)
                PUSH(j->arena, j->workloads, (WorkloadFigures){.name = row->workload, .unit = row->unit});
        }
}

static ArmFigure gather(const Judgement *j, const Arm *arm, const char *workload) {
    Arena *a = j->arena;
    ArmFigure figure = {
        .arm = arm, .min = NAN, .max = NAN, .over_stock = no_estimate, .over_host = no_estimate};
    Numbers all = {0};
    EACH (trial, j->trials) {
        ProcessSamples process = {.round = trial->process->round};
        if (trial->arm != arm || trial->failure || trial->process->discarded)
            continue;
        EACH (row, trial->output.rows)
            if (equal(row->workload, workload))
                EACH (sample, row->samples) {
                    PUSH(a, process.samples, *sample);
                    PUSH(a, all, *sample);
                    figure.min = fmin(figure.min, *sample);
                    figure.max = fmax(figure.max, *sample);
                }
        if (process.samples.count) {
            PUSH(a, figure.processes, process);
            PUSH(a, figure.logs, log(median(a, process.samples)));
        }
    }
    figure.n = all.count;
    figure.median = estimate_one(median(a, all), figure.logs);
    return figure;
}

// The arm's median, for a ratio with `other`. If `other` is a stock arm that ran in only the first rounds,
// just those rounds count, since the machine's speed may have changed later.
static double median_beside(const Judgement *j, const ArmFigure *arm, const ArmFigure *other) {
    if (other->arm->role != STOCK || !j->record->stock_rounds)
        return arm->median.value;
    Numbers samples = {0};
    EACH (process, arm->processes)
        EACH (sample, process->samples)
            if (record_has_turn(j->record, other->arm, process->round))
                PUSH(j->arena, samples, *sample);
    return median(j->arena, samples);
}

// The ratio of `arm` to `base`, where above 1 is better. Processes are paired by round, and each pair's log
// ratio is added to *differences. An import has no rounds, and a host that ran apart shares none with the
// guest, so those get an unpaired interval.
static Estimate ratio(const Judgement *j, const WorkloadFigures *workload, const ArmFigure *arm,
                      const ArmFigure *base, Numbers *differences) {
    if (!base || base == arm)
        return no_estimate;
    const ArmFigure *over = workload->lower_is_better ? base : arm,
                    *under = workload->lower_is_better ? arm : base;
    double value = median_beside(j, over, under) / median_beside(j, under, over);
    if (j->record->imported || runs_apart(j->record, arm->arm) != runs_apart(j->record, base->arm))
        return estimate_welch(value, over->logs, under->logs);
    for (size_t i = 0; i < over->processes.count; i++)
        for (size_t k = 0; k < under->processes.count; k++)
            if (over->processes.at[i].round == under->processes.at[k].round) {
                PUSH(j->arena, *differences, over->logs.at[i] - under->logs.at[k]);
                break;
            }
    return estimate_one(value, *differences);
}

// Returns how much a process slowed down: the fraction by which the fastest of its late samples is slower
// than the slowest of its early ones. Comparing those extremes keeps a single slow sample from counting as a
// slowdown.
static double fall_within(Numbers samples, bool lower_is_better) {
    size_t count = samples.count, part = (count + 1) / 2;
    if (count < 3)
        return NAN;
    double early = INFINITY, late = 0;
    for (size_t i = 0; i < count; i++) {
        double speed = lower_is_better ? 1 / samples.at[i] : samples.at[i];
        if (i < (count + 1) / 3)
            early = fmin(early, speed);
        else if (i >= count - part)
            late = fmax(late, speed);
    }
    return 1 - late / early;
}

static void note_scatter(Judgement *j, const WorkloadFigures *figures, const ArmFigure *figure) {
    const char *workload = figures->name;
    double spread = (figure->max - figure->min) / figure->median.value,
           drift = expm1(significant_drift(figure->logs));
    // A rehearsal's samples last milliseconds, and always scatter.
    if (j->plan->rehearsal)
        return;
    if (spread > wide_spread)
        NOTES(j, WIDE_SPREAD, .texts = {figure->arm->name, workload},
              .numbers = {figure->min, figure->max, 100 * spread});
    if (fabs(drift) > notable_drift)
        NOTES(j, DRIFT, .texts = {figure->arm->name, workload}, .numbers = {100 * drift});
    double fall = NAN;
    EACH (process, figure->processes)
        fall = fmax(fall, fall_within(process->samples, figures->lower_is_better));
    if (fall > notable_fall)
        NOTES(j, FALL_WITHIN_PROCESS, .texts = {figure->arm->name, workload}, .numbers = {100 * fall});
}

// From the M5 on, a host has faster kernels for prompts, which no guest can have.
static void note_tensor_path(Judgement *j) {
    Capabilities host = arm_capabilities(j, &j->plan->core[HOST]);
    if (host.tensor > 0 && !(arm_capabilities(j, &j->plan->core[UNLOCKED]).tensor > 0))
        NOTES(j, ONLY_HOST_HAS_TENSOR_PATH);
    else if (host.tensor == 0 && chip_has_tensor_path(j->chip))
        NOTES(j, HOST_LOST_TENSOR_PATH);
}

// A gain or a loss counts only if it exceeds the margin and its interval excludes 1.
static Effect effect_of(const WorkloadFigures *workload) {
    const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
    Estimate speedup = unlocked ? unlocked->over_stock : no_estimate;
    if (speedup.value > 1 + DEFAULT_MARGIN && speedup.low > 1)
        return EFFECT_FASTER;
    if (speedup.value < 1 - DEFAULT_MARGIN && speedup.high < 1)
        return EFFECT_SLOWER;
    return speedup.low >= 1 - DEFAULT_MARGIN && speedup.high <= 1 + DEFAULT_MARGIN ? EFFECT_FLAT
                                                                                   : EFFECT_UNCLEAR;
}

// Whether the workload generates tokens one at a time, and does nothing else. An import has only its name to
// go by.
static bool only_generates(const Judgement *j, const WorkloadFigures *figures) {
    EACH (workload, j->plan->workloads)
        if (equal(workload->name, figures->name))
            return workload->generate && !workload->prompt && !contains(workload->name, " x");
    return starts_with(figures->name, "tg");
}

// Returns how many milliseconds the arm adds to each generated token, compared with the host. A VM adds about
// the same time whatever the model, so this says more than a percentage of the host's speed does. The
// interval is converted from that of `over_host`.
static Estimate added_time(const Judgement *j, const WorkloadFigures *workload, const ArmFigure *figure) {
    Estimate share = figure->over_host;
    if (isnan(share.value) || !equal(workload->unit, "tokens/s") || !only_generates(j, workload))
        return no_estimate;
    double host_ms = 1000 / figure_of(workload, HOST)->median.value;
    return (Estimate){host_ms * (1 / share.value - 1), host_ms * (1 / share.high - 1),
                      host_ms * (1 / share.low - 1)};
}

void derive_figures(Judgement *j) {
    list_workloads(j);
    note_tensor_path(j);
    EACH (workload, j->workloads) {
        EACH (arm, j->plan->arms) {
            ArmFigure figure = gather(j, arm, workload->name);
            if (figure.n)
                PUSH(j->arena, workload->arms, figure);
        }
        EACH (figure, workload->arms) {
            figure->over_stock = ratio(j, workload, figure, figure_of(workload, STOCK), &figure->gains);
            figure->over_host = ratio(j, workload, figure, figure_of(workload, HOST), &(Numbers){0});
            figure->over_unlocked =
                ratio(j, workload, figure, figure_of(workload, UNLOCKED), &figure->gains_on_unlocked);
            figure->added_ms = added_time(j, workload, figure);
            note_scatter(j, workload, figure);
        }
        workload->effect = effect_of(workload);
    }
}
