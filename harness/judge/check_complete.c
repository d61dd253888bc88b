// `complete`: was every planned trial run, and did each give what was asked?
#include "engine/logs.h"
#include "judge/checks.h"
#include "judge/output_check.h"

#include <string.h>

// Whether a process's failure has an outside cause that metalproof itself observed. There are two: the host
// slept, or this was the first time that the arm lost its connection. Ctrl-C is not among them, because an
// interrupted process is never recorded.
static bool is_excused(const Judgement *j, const ParsedProcess *seen) {
    if (process_slept(seen->process, &seen->conditions))
        return true;
    bool is_first = seen->failure->reason == PROCESS_CUT_OFF;
    Runs all = all_processes(j);
    EACH (other, all)
        is_first = is_first && !((*other)->process->stopped == CONNECTION_LOST && *other != seen &&
                                 equal((*other)->arm->name, seen->arm->name) &&
                                 !process_slept((*other)->process, &(*other)->conditions) &&
                                 !((*other)->process->started > seen->process->started));
    return is_first;
}

// Returns the log line that names the cause of a failure, in a form that can be compared with another
// failure's. Words with digits, such as addresses, are removed. Only a line that is certain to be the cause
// is used, since a program often exits before its ordinary error lines are logged.
static const char *gist_of_failure(Arena *a, const Process *process) {
    Strings words = split(a, or_else(log_sure_cause(a, process->err), ""), ' '), plain = {0};
    EACH (word, words)
        if (!strpbrk(*word, "0123456789"))
            PUSH(a, plain, *word);
    return join(a, plain, " ");
}

// Whether two processes failed in the same way. Two hangs match only if `other` was given at least as long as
// `seen`, since it might have finished with more time.
static bool is_same_ending(const ParsedProcess *other, const ParsedProcess *seen) {
    const Finding *theirs = other->failure, *own = seen->failure;
    return theirs->reason == own->reason && other->process->exit == seen->process->exit &&
           (own->reason != PROCESS_HUNG || theirs->numbers[0] >= own->numbers[0]);
}

// Whether the same work also failed in the same way without the shim. A stock arm that can't do the work at
// all does not count.
static bool failed_elsewhere_too(const Judgement *j, const ParsedProcess *seen) {
    const Process *own = seen->process;
    Runs all = all_processes(j);
    EACH (each, all) {
        const ParsedProcess *other = *each;
        const Process *process = other->process;
        bool is_same_work = kind_gives_logprobs(own->kind)
                                ? process->kind == own->kind && equal(process->label, own->label)
                            : kind_does_work(own->kind)
                                ? kind_does_work(process->kind) && process->group == own->group
                                : (own->kind == KIND_PROBE) == (process->kind == KIND_PROBE) &&
                                      !kind_runs_program(process->kind) && equal(process->label, own->label);
        if (is_same_work && other->failure && !other->arm->shimmed && other->arm->role != EXTRA &&
            !is_excused(j, other) && is_same_ending(other, seen) &&
            equal(gist_of_failure(j->arena, process), gist_of_failure(j->arena, own)) &&
            !(other->arm->role == STOCK && j->plan->stock_is_unable))
            return true;
    }
    return false;
}

static bool is_the_shims_alone(const Judgement *j, const ParsedProcess *seen) {
    return seen->failure && seen->arm->role == UNLOCKED && !is_excused(j, seen) && !was_only_a_try(j, seen) &&
           !failed_elsewhere_too(j, seen);
}

// If a failed process of the unlocked arm was short of memory, returns a finding that says so. Otherwise
// returns NULL. A trial may log a GPU error without its cause. In that case this looks at the arm's control
// run, which repeats the work with a more verbose log.
static const Finding *shortage_behind(const Judgement *j, const ParsedProcess *seen) {
    const ParsedProcess *control = find_untimed(j, KIND_CONTROL, seen->arm->name, NULL);
    if (!lacked_memory(seen) && seen->capabilities.gpu_error && control)
        seen = control;
    return memory_shortage(j->arena, j->record, seen);
}

// Checks how a process ended. A failed process is normally discarded and run again, which is acceptable
// unless the shim may be to blame; then it is a doubt. A failed trial that was not discarded fails the check.
void prove_ending(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    if (seen->failure && seen->process->kind == KIND_TRIAL && is_kept_trial(seen)) {
        FAILS(c, TRIAL_FAILED, .who = seen->who, .cause = seen->failure);
    } else if (is_the_shims_alone(j, seen)) {
        const Finding *shortage = shortage_behind(j, seen);
        DOUBTS(c, shortage ? SHORT_OF_MEMORY_UNDER_SHIM : FAILED_ONCE_UNDER_SHIM, .who = seen->who,
               .cause = either(shortage, seen->failure));
    }
    PASSES(c, FACT_PROVEN);
}

static bool stock_works(const Judgement *j) {
    const Plan *plan = j->plan;
    bool did_all_of_it = samples_asked(plan, &plan->core[STOCK], KIND_CONTROL) <= plan->core[STOCK].samples;
    EACH (trial, j->trials)
        if (trial->arm->role == STOCK && !trial->failure && did_all_of_it)
            return true;
    const ParsedProcess *control = find_untimed(j, KIND_CONTROL, role_names[STOCK], NULL);
    return control && !control->failure;
}

static void check_failures(Judgement *j, CheckResult *c) {
    const ParsedProcess *last = repeated_shim_failure(j);
    if (last && !j->record->imported) {
        const Finding *how =
            either(dyld_refusal(j->arena, last), FINDING(j->arena, IT_FAILED, .cause = last->failure));
        if (stock_works(j))
            FAILS(c, FAILS_ONLY_UNDER_SHIM, .blame = BLAME_SHIM, .cause = how);
        FAILS(c, FAILS_UNDER_SHIM, .cause = how);
    }
    Runs all = all_processes(j);
    EACH (each, all) {
        const ParsedProcess *seen = *each;
        const Finding *ending = seen->facts[SHOWS_ENDING];
        bool was_forgiven =
            seen->failure && seen->process->kind != KIND_CONTROL && (!ending || ending->status == PASSED);
        if (was_forgiven && plan_has_trials(j->plan))
            NOTES(j, NOT_COUNTED, .who = seen->who, .cause = seen->failure);
    }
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
        if (trial->process->round < 1 || trial->process->round > plan->rounds ||
            !record_has_turn(j->record, trial->arm, trial->process->round))
            FAILS(c, OUTSIDE_THE_ROUNDS, .who = trial->who, .numbers = {plan->rounds});
    EACH (arm, plan->arms)
        for (int round = 1; arm->role != EXTRA && round <= plan->rounds; round++)
            for (int group = 0; group < plan->groups && record_has_turn(j->record, arm, round); group++) {
                int kept = kept_trials(j, arm, round, group);
                planned++;
                missing += !kept;
                if (kept > 1)
                    FAILS(c, TRIAL_REPEATED, .texts = {arm->name}, .numbers = {round, kept});
            }
    if (missing)
        DOUBTS(c, TRIALS_MISSING, .numbers = {missing, planned});
    bool is_untimed = !plan_has_trials(plan);
    for (Role role = is_untimed ? UNLOCKED : STOCK; role < CORE_ARM_COUNT; role++)
        if (!plan_role(plan, role))
            doubt_missing_arm(j, c, role);
    if (!is_untimed)
        PASSES(c, ALL_TRIALS_WHOLE, .numbers = {planned});
    else if (successful_work(j).count)
        PASSES(c, ALL_SCORINGS_KEPT, .numbers = {(double)successful_work(j).count});
}

static void run(Judgement *j, CheckResult *c) {
    check_failures(j, c);
    if (j->record->imported)
        DOUBTS(c, IMPORT_HAS_NO_EXITS);
    else
        check_schedule(j, c);
}

const Check check_complete = {.id = "complete",
                              .remedy = "read the failed trial's log in the bundle's raw/ folder",
                              .rank = 4,
                              .run = run};
