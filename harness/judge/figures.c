// Medians over all kept samples, and intervals over processes.
#include "judge/checks.h"

#include <math.h>

static const double wide_spread = 0.15, notable_drift = 0.03;

const ArmFigure *figure_of(const WorkloadFigures *workload, Role role) {
    EACH (figure, workload->arms)
        if (figure->arm->role == role)
            return figure;
    return NULL;
}

// The plan's workloads, or for an import, those that its files have.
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

// Paired by round, except in an import, whose files were not made in rounds.
static Estimate ratio(const Judgement *j, const WorkloadFigures *workload, const ArmFigure *arm,
                      const ArmFigure *base, Numbers *differences) {
    if (!base || base == arm)
        return no_estimate;
    const ArmFigure *over = workload->lower_is_better ? base : arm,
                    *under = workload->lower_is_better ? arm : base;
    double value = over->median.value / under->median.value;
    if (j->record->imported)
        return estimate_welch(value, over->logs, under->logs);
    for (size_t i = 0; i < over->processes.count; i++)
        for (size_t k = 0; k < under->processes.count; k++)
            if (over->processes.at[i].round == under->processes.at[k].round) {
                PUSH(j->arena, *differences, over->logs.at[i] - under->logs.at[k]);
                break;
            }
    return estimate_one(value, *differences);
}

static void note_scatter(Judgement *j, const char *workload, const ArmFigure *figure) {
    double spread = (figure->max - figure->min) / figure->median.value,
           drift = expm1(significant_drift(figure->logs));
    // A rehearsal's samples last milliseconds, and always scatter.
    if (j->plan->rehearsal)
        return;
    if (spread > wide_spread)
        add_note(j, "Wide spread: %s %s runs from %.4g to %.4g, %.0f%% of its median.", figure->arm->name,
                 workload, figure->min, figure->max, 100 * spread);
    if (fabs(drift) > notable_drift)
        add_note(j, "Drift: %s %s moved %+.1f%% from the first round to the last.", figure->arm->name,
                 workload, 100 * drift);
}

void derive_figures(Judgement *j) {
    list_workloads(j);
    EACH (workload, j->workloads) {
        EACH (arm, j->plan->arms) {
            ArmFigure figure = gather(j, arm, workload->name);
            if (figure.n)
                PUSH(j->arena, workload->arms, figure);
        }
        EACH (figure, workload->arms) {
            figure->over_stock = ratio(j, workload, figure, figure_of(workload, STOCK), &figure->gains);
            figure->over_host = ratio(j, workload, figure, figure_of(workload, HOST), &(Numbers){0});
            note_scatter(j, workload->name, figure);
        }
    }
}
