// `complete` and `rounds`: were the planned trials run, whole, and in a fair order?
#include "judge/checks.h"

#include <math.h>

static size_t kept_trials(const Judgement *j, const Arm *arm, int round, int job) {
    size_t count = 0;
    EACH (trial, j->trials)
        count += trial->arm == arm && !trial->process->discarded && trial->process->round == round &&
                 (job < 0 || trial->process->job == job);
    return count;
}

const Observed *repeated_shim_failure(const Judgement *j) {
    // Failures from when stock was failing too, or memory was short, say nothing about the shim.
    double since = -INFINITY;
    EACH (proof, j->proofs)
        if (proof->failure && equal(proof->process->kind, "control"))
            since = proof->process->started;
    size_t failures = 0;
    EACH (trial, j->trials)
        if (trial->failure && trial->arm->role == UNLOCKED && !(trial->process->started < since) &&
            !trial->conditions.memory_trouble && ++failures == 2)
            return trial;
    return NULL;
}

static void check_failures(Judgement *j) {
    const Observed *last = repeated_shim_failure(j);
    if (last && !j->record->imported) {
        j->shim_failed |= stock_works(j);
        report(j, COMPLETE, FAILED, "the workload failed twice under the shim%s: it %s",
               stock_works(j) ? ", and works without it" : "",
               or_else(dyld_complaint(last->process->err), last->failure));
    }
    EACH (trial, j->trials) {
        if (trial->failure && counts(trial))
            report(j, COMPLETE, FAILED, "%s %s", trial_name(j, trial), trial->failure);
        else if (trial->failure)
            add_note(j, "Not counted: %s %s.", trial_name(j, trial), trial->failure);
    }
}

static void check_schedule(Judgement *j) {
    size_t planned = 0, missing = 0;
    EACH (trial, j->trials)
        if (trial->process->round < 1 || trial->process->round > j->plan->rounds)
            report(j, COMPLETE, FAILED, "%s is outside the plan's %d rounds", trial_name(j, trial),
                   j->plan->rounds);
    EACH (arm, j->plan->arms)
        for (int round = 1; arm->role != EXTRA && round <= j->plan->rounds; round++)
            for (int job = 0; job < j->plan->jobs; job++) {
                size_t kept = kept_trials(j, arm, round, job);
                planned++;
                missing += !kept;
                if (kept > 1)
                    report(j, COMPLETE, FAILED, "round %d has %zu kept %s trials of the same work", round,
                           kept, arm->name);
            }
    if (missing)
        report(j, COMPLETE, UNKNOWN, "%zu of %zu planned trials are missing", missing, planned);
    for (Role role = STOCK; role < EXTRA; role++)
        if (!plan_role(j->plan, role))
            report(j, COMPLETE, UNKNOWN, "the %s arm was not run", role_names[role]);
    report(j, COMPLETE, PASSED, "all %zu trials exited 0 with the rows and samples asked for", planned);
}

void check_complete(Judgement *j) {
    check_failures(j);
    if (j->record->imported)
        report(j, COMPLETE, UNKNOWN,
               "the rows are sound, but imported files don't show how their processes ended");
    else
        check_schedule(j);
}

// A round may be thrown away for its readings, a failure or being cut short; never for its speed.
static void check_discard(Judgement *j, const Observed *first) {
    size_t trials = 0;
    bool grounds = false;
    EACH (trial, j->trials) {
        if (trial->process->round != first->process->round ||
            trial->process->attempt != first->process->attempt)
            continue;
        if (trial < first && trial->process->discarded)
            return;
        if (!trial->process->discarded)
            report(j, ROUNDS, FAILED, "only part of round %d was discarded", first->process->round);
        grounds |= trial->failure || trial->conditions.memory_trouble || trial->conditions.quiet_trouble;
        trials++;
    }
    if (!grounds && trials >= j->plan->arms.count * (size_t)j->plan->jobs)
        report(j, ROUNDS, FAILED, "round %d was discarded, but its readings show no reason",
               first->process->round);
    add_note(j, "Round %d was discarded: %s.", first->process->round, first->process->discarded);
}

void check_rounds(Judgement *j) {
    int paired = 0, stock_first = 0, round = 0, attempt = 0;
    unsigned seen = 0;
    Role first = STOCK;
    EACH (trial, j->trials) {
        if (trial->process->discarded)
            check_discard(j, trial);
        if (!counts(trial) || trial->arm->role == HOST || j->record->imported)
            continue;
        if (trial->process->round < round ||
            (trial->process->round == round && trial->process->attempt != attempt))
            report(j, ROUNDS, FAILED, "the trials were not run round by round");
        if (trial->process->round != round) {
            round = trial->process->round;
            attempt = trial->process->attempt;
            first = trial->arm->role;
            seen = 0;
        }
        unsigned both = 1U << STOCK | 1U << UNLOCKED, before = seen;
        seen |= 1U << trial->arm->role;
        paired += seen == both && before != both;
        stock_first += seen == both && before != both && first == STOCK;
    }
    if (j->record->imported)
        report(j, ROUNDS, UNKNOWN, "imported files were not made in interleaved rounds");
    if (!plan_role(j->plan, STOCK) || !plan_role(j->plan, UNLOCKED))
        report(j, ROUNDS, UNKNOWN, "stock and unlocked were not both run");
    if (paired < MIN_PROCESSES)
        report(j, ROUNDS, UNKNOWN, "stock and unlocked share %d round%s; %d more are needed for an interval",
               paired, plural((size_t)paired), MIN_PROCESSES - paired);
    if (stock_first == 0 || stock_first == paired)
        report(j, ROUNDS, UNKNOWN, "the same arm went first in every round");
    report(j, ROUNDS, PASSED, "%d interleaved rounds, stock before unlocked in %d", paired, stock_first);
}
