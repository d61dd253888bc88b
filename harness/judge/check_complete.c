// `complete`: was every planned trial run, and did each give what was asked?
#include "engine/engine.h"
#include "judge/checks.h"

static bool stock_works(const Judgement *j) {
    const Plan *plan = j->plan;
    bool did_all_of_it = samples_asked(plan, &plan->core[STOCK], KIND_CONTROL) <= plan->core[STOCK].samples;
    EACH (trial, j->trials)
        if (trial->arm->role == STOCK && !trial->failure && did_all_of_it)
            return true;
    const Observed *control = find_untimed(j, KIND_CONTROL, role_names[STOCK], NULL);
    return control && !control->failure;
}

static void check_failures(Judgement *j, CheckResult *c) {
    const Observed *last = repeated_shim_failure(j);
    if (last && !j->record->imported) {
        const Finding *how =
            either(dyld_refusal(j->arena, last), FINDING(j->arena, IT_FAILED, .cause = last->failure));
        if (stock_works(j))
            FAILS(c, FAILS_ONLY_UNDER_SHIM, .blame = BLAME_SHIM, .cause = how);
        FAILS(c, FAILS_UNDER_SHIM, .cause = how);
    }
    EACH (trial, j->trials) {
        if (trial->failure && is_kept_trial(trial))
            FAILS(c, TRIAL_FAILED, .who = trial->who, .cause = trial->failure);
        else if (trial->failure)
            NOTES(j, NOT_COUNTED, .who = trial->who, .cause = trial->failure);
    }
    EACH (seen, j->untimed)
        if (seen->failure && (seen->process->kind == KIND_WARM_UP || seen->process->kind == KIND_TWIN))
            NOTES(j, NOT_COUNTED, .who = seen->who, .cause = seen->failure);
}

// A scoring that fails is tried again. That forgives one accident, and not a habit of the shim's.
static void check_retried_scorings(Judgement *j, CheckResult *c) {
    int retried[CORE_ARM_COUNT] = {0};
    const Finding *last = NULL;
    EACH (seen, j->untimed) {
        const Process *process = seen->process;
        if (process->kind != KIND_LOGITS || !seen->failure || seen->arm->role == EXTRA ||
            find_untimed(j, KIND_LOGITS, process->arm, process->label)->failure)
            continue;
        if (!retried[seen->arm->role]++)
            NOTES(j, NOT_COUNTED, .who = seen->who, .cause = seen->failure);
        last = seen->arm->role == UNLOCKED ? seen->failure : last;
    }
    if (retried[UNLOCKED] > retried[HOST] + 1)
        DOUBTS(c, SCORINGS_KEEP_FAILING, .numbers = {retried[UNLOCKED], retried[HOST]}, .cause = last);
}

static int kept_trials(const Judgement *j, const Arm *arm, int round, int group) {
    int count = 0;
    EACH (trial, j->trials)
        count += trial->arm == arm && !trial->process->discarded && trial->process->round == round &&
                 trial->process->group == group;
    return count;
}

static void check_schedule(const Judgement *j, CheckResult *c) {
    const Plan *plan = j->plan;
    int planned = 0, missing = 0;
    EACH (trial, j->trials)
        if (trial->process->round < 1 || trial->process->round > plan->rounds)
            FAILS(c, OUTSIDE_THE_ROUNDS, .who = trial->who, .numbers = {plan->rounds});
    EACH (arm, plan->arms)
        for (int round = 1; arm->role != EXTRA && round <= plan->rounds; round++)
            for (int group = 0; group < plan->groups; group++) {
                int kept = kept_trials(j, arm, round, group);
                planned++;
                missing += !kept;
                if (kept > 1)
                    FAILS(c, TRIAL_REPEATED, .texts = {arm->name}, .numbers = {round, kept});
            }
    if (missing)
        DOUBTS(c, TRIALS_MISSING, .numbers = {missing, planned});
    bool is_untimed = engine_of(plan)->is_untimed;
    for (Role role = is_untimed ? UNLOCKED : STOCK; role < CORE_ARM_COUNT; role++)
        if (!plan_role(plan, role))
            DOUBTS(c, ARM_NOT_RUN, .left_out = true, .texts = {role_names[role]});
    if (!is_untimed)
        PASSES(c, ALL_TRIALS_WHOLE, .numbers = {planned});
    else if (successful_runs(j).count)
        PASSES(c, ALL_SCORINGS_KEPT, .numbers = {(double)successful_runs(j).count});
}

static void run(Judgement *j, CheckResult *c) {
    check_failures(j, c);
    check_retried_scorings(j, c);
    if (j->record->imported)
        DOUBTS(c, IMPORT_HAS_NO_EXITS);
    else
        check_schedule(j, c);
}

const Check check_complete = {.id = "complete",
                              .remedy = "read the failed trial's log in the bundle's raw/ folder",
                              .rank = 4,
                              .run = run};
