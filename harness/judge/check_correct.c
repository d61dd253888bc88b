// `correct`: does the unlocked guest compute what bare metal computes?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/correct_format_1.h"
#include "judge/outputs.h"
#include "judge/twin.h"

#include <math.h>

static void report_pass(const Judgement *j, CheckResult *c) {
    double from_cpu = 0, from_host = 0, positions = 0, modes = 0;
    EACH (score, j->scores) {
        from_cpu = fmax(from_cpu, score->divergence);
        from_host = fmax(from_host, score->from_host);
        if (!isnan(score->from_host)) {
            positions += score->positions;
            modes++;
        }
    }
    if (j->match == MATCH_IDENTICAL)
        PASSES(c, IDENTICAL_TO_HOST, .numbers = {positions, modes});
    else if (j->match == MATCH_CLOSE)
        PASSES(c, CLOSE_TO_HOST, .numbers = {positions, modes, from_host});
    else if (j->scores.count)
        PASSES(c, CLOSE_TO_CPU, .numbers = {from_cpu});
}

static bool has_kind(const Judgement *j, ProcessKind kind) {
    EACH (seen, j->untimed)
        if (seen->process->kind == kind)
            return true;
    return false;
}

static void run(Judgement *j, CheckResult *c) {
    const Scorer *scorer = engine_of(j->plan)->scorer;
    if (j->plan->compare_output) {
        check_outputs(j, c);
    } else if (!scorer) {
        DOUBTS(c, ENGINE_CANNOT_CHECK);
    } else if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"outputs, only speeds"});
    } else if (j->rules == RULES_1) {
        check_format_1_scores(j, c, scorer->format_1);
    } else if (has_kind(j, KIND_SCORE) && !has_kind(j, KIND_LOGITS)) {
        // Such scores can still show damage, but let too much through to prove its absence.
        check_format_1_scores(j, c, scorer->format_1);
        DOUBTS(c, ONLY_SCORED_AGAINST_CPU);
    } else {
        check_logits(j, c, scorer);
    }
    report_pass(j, c);
}

const Check check_correct = {.id = "correct", .since = RULES_1, .rank = 7, .run = run};
