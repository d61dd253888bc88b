// `correct`: does the unlocked guest compute what bare metal computes?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/correct_format_1.h"
#include "judge/grid.h"
#include "judge/outputs.h"
#include "judge/twin.h"

#include <math.h>

// NULL if nothing was scored.
static const Finding *scores_in_sum(const Judgement *j) {
    double from_cpu = 0, from_host = 0, positions = 0, modes = 0;
    bool identical = true;
    EACH (score, j->scores) {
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
                       .numbers = {positions, modes, from_host});
    return j->scores.count ? FINDING(j->arena, CLOSE_TO_CPU, .numbers = {from_cpu}) : NULL;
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

static bool has_kind(const Judgement *j, ProcessKind kind) {
    EACH (seen, j->untimed)
        if (seen->process->kind == kind)
            return true;
    return false;
}

static void run(Judgement *j, CheckResult *c) {
    if (j->plan->compare_output && j->rules < RULES_3) {
        outputs_check_old(j, c);
        return;
    }
    const Scorer *scorer = scorer_of(j->plan);
    const Finding *results = NULL;
    if (j->plan->compare_output) {
        j->match = MATCH_IDENTICAL;
        results = outputs_check(j, c);
        if (scorer)
            check_logits(j, c, scorer);
    } else if (!scorer) {
        DOUBTS(c, ENGINE_CANNOT_CHECK, .left_out = true);
    } else if (scorer->grid) {
        grid_check(j, c, scorer);
    } else if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"outputs, only speeds"});
    } else if (j->rules == RULES_1) {
        check_format_1_scores(j, c, scorer->format_1);
    } else if (has_kind(j, KIND_SCORE) && !has_kind(j, KIND_LOGITS)) {
        // Such scores can still show damage, but let too much through to prove its absence.
        check_format_1_scores(j, c, scorer->format_1);
        DOUBTS(c, ONLY_SCORED_AGAINST_CPU);
    } else {
        j->match = MATCH_IDENTICAL;
        check_logits(j, c, scorer);
    }
    conclude(j, c, results);
}

const Check check_correct = {.id = "correct",
                             .remedy = "read the check's sentence, and try another build or quantisation",
                             .since = RULES_1,
                             .rank = 7,
                             .run = run};
