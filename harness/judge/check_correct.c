// `correct`: does the unlocked guest compute what the host computes?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/judgement.h"
#include "judge/output_check.h"

static bool can_be_checked(const Plan *plan) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if ((*check)->applies(plan))
            return true;
    return false;
}

// Runs each output check that applies. Returns the finding to report if `correct` passes, or NULL.
static const Finding *run_output_checks(Judgement *j, CheckResult *c) {
    const Finding *passed = NULL;
    j->match = MATCH_IDENTICAL;
    for (int first = 1; first >= 0; first--)
        for (const OutputCheck *const *check = output_checks; *check; check++)
            if ((*check)->check && (*check)->is_judged_first == first && (*check)->applies(j->plan))
                passed = (*check)->check(j, c, passed);
    if (j->plan->engine->check_output)
        j->plan->engine->check_output(j, c);
    return passed;
}

static void run(Judgement *j, CheckResult *c) {
    const Finding *passed = NULL;
    if (!can_be_checked(j->plan))
        DOUBTS(c, ENGINE_CANNOT_CHECK);
    else if (j->record->imported)
        DOUBTS(c, IMPORT_LACKS, .texts = {"outputs, only speeds"});
    else
        passed = run_output_checks(j, c);
    if (unscored_variable(j->plan))
        DOUBTS(c, VARIABLE_NOT_SCORED, .texts = {unscored_variable(j->plan)});
    if (passed)
        check_report(c, PASSED, *passed);
    if (c->finding.status != PASSED) {
        j->match = MATCH_UNPROVEN;
        j->checked_context = 0;
    }
    j->mends = j->stock_fault && j->match <= MATCH_CLOSE;
    if (j->stock_fault)
        NOTES(j, j->mends ? SHIM_MENDS_STOCK : STOCK_OUTPUT_DIFFERS, .cause = j->stock_fault);
}

const Check check_correct = {.id = "correct",
                             .remedy =
                                 "fix what the check's line names, or try another build or quantisation",
                             .rank = 7,
                             .run = run};
