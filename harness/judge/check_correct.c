// `correct`: does the unlocked guest compute what bare metal computes?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/correct_context.h"
#include "judge/correct_grid.h"
#include "judge/correct_logits.h"
#include "judge/correct_results.h"
#include "judge/judgement.h"

#include <math.h>

// NULL if nothing was scored.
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

// `results` is what comparing the arms' results came to, or NULL.
static void conclude(Judgement *j, CheckResult *c, const Finding *results) {
    const Finding *scores = scores_in_sum(j);
    if (scores && results)
        PASSES(c, RESULTS_AND_LOGITS_AGREE, .numbers = {results->numbers[0]}, .cause = scores);
    else if (scores || results)
        check_report(c, PASSED, *either(scores, results));
    if (c->finding.status != PASSED) {
        j->match = MATCH_UNPROVEN;
        j->checked_context = 0;
    }
    j->mends = j->stock_fault && j->match <= MATCH_CLOSE;
    if (j->stock_fault)
        NOTES(j, j->mends ? SHIM_MENDS_STOCK : STOCK_OUTPUT_DIFFERS, .cause = j->stock_fault);
}

// The model corrects whatever its drafter proposes, so a drafter that computes wrongly shows only here. The
// drafts are greedy, so the share varies only as much as requests race, which the host's own trials show.
static void check_drafter(const Judgement *j, CheckResult *c, const WorkloadFigures *workload) {
    static const double least_telling_share = 0.1, least_fall = 0.1, host_ranges = 2;
    const ArmFigure *host = figure_of(workload, HOST), *guest = figure_of(workload, UNLOCKED);
    if (!equal(workload->unit, SHARE_UNIT) || !host || !guest)
        return;
    double lowest = INFINITY, highest = 0;
    EACH (trial, host->processes) {
        lowest = fmin(lowest, mean(trial->samples));
        highest = fmax(highest, mean(trial->samples));
    }
    double allowed = fmin(lowest / 2, fmax(least_fall, host_ranges * (highest - lowest)));
    EACH (trial, guest->processes)
        if (lowest >= least_telling_share && mean(trial->samples) < lowest - allowed)
            DOUBTS(c, OUTPUT_DIFFERS,
                   .cause = FINDING(j->arena, DRAFTS_REFUSED,
                                    .who = {.arm = guest->arm->name, .round = trial->round},
                                    .numbers = {100 * mean(trial->samples), 100 * lowest, 100 * highest}));
}

static void check_model(Judgement *j, CheckResult *c, const Scorer *scorer) {
    check_logits(j, c, scorer);
    grid_check_types(j, c);
}

static void run(Judgement *j, CheckResult *c) {
    const Scorer *scorer = scorer_of(j->plan);
    const Finding *results = NULL;
    if (j->plan->compare_output) {
        j->match = MATCH_IDENTICAL;
        results = outputs_check(j, c);
        if (engine_of(j->plan)->serves)
            context_check(j, c);
        if (scorer)
            check_model(j, c, scorer);
        EACH (workload, j->workloads)
            if (engine_of(j->plan)->serves)
                check_drafter(j, c, workload);
    } else if (!scorer) {
        DOUBTS(c, ENGINE_CANNOT_CHECK);
    } else if (scorer->scores_every_kernel) {
        grid_check(j, c);
    } else if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"outputs, only speeds"});
    } else {
        j->match = MATCH_IDENTICAL;
        context_check(j, c);
        check_model(j, c, scorer);
    }
    if (unscored_variable(j->plan))
        DOUBTS(c, VARIABLE_NOT_SCORED, .texts = {unscored_variable(j->plan)});
    conclude(j, c, results);
}

const Check check_correct = {.id = "correct",
                             .remedy =
                                 "mend what the check's line names, or try another build or quantisation",
                             .rank = 7,
                             .run = run};
