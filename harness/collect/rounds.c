// The schedule. What to do with a round is always decided from the record, never from memory, so a
// run that was killed at any point picks up by the same steps as one that was not.
#include "collect/collect.h"

#include "collect/stage.h"
#include "collect/work.h"
#include "judge/judge.h"

#include <math.h>

bool trial_command(Arena *a, const Session *s, const Arm *arm, int job, Process *process, Error *err) {
    const Plan *plan = &s->record.plan;
    process->job = job;
    process->env = arm_environment(a, s, session_site(s, arm->machine), arm);
    return engine_of(plan)->command(a, plan, arm_tools(s, arm), job, arm->samples, &process->argv, err);
}

static bool proven_broken(const Judgement *j) {
    return j->shim_failed && (j->checks[SHIM].status == FAILED || j->checks[CAPABILITIES].status == FAILED);
}

bool shim_is_broken(const Session *s) {
    Arena a = {0};
    Judgement j = judge(&a, &s->record);
    bool broken = proven_broken(&j);
    arena_free(&a);
    return broken;
}

// As long as it last took; or else as the published figures say; or else as the last of any arm.
static double expected_seconds(const Record *record, const Arm *arm, int job) {
    for (size_t i = record->trials.count; i-- > 0;)
        if (equal(record->trials.at[i].arm, arm->name) && record->trials.at[i].job == job)
            return record->trials.at[i].seconds;
    double seconds = 0;
    EACH (workload, record->plan.workloads)
        EACH (row, record->plan.published.rows)
            if (workload->job == job && equal(row->workload, workload->name))
                seconds += (arm->samples + 1) * (workload->prompt + workload->generate) /
                           row->medians[arm->role == STOCK ? STOCK : UNLOCKED];
    return seconds > 0 ? seconds : record->trials.count ? LAST(record->trials).seconds : NAN;
}

static void show_progress(Arena *a, const Record *record, int round, size_t step) {
    const Plan *plan = &record->plan;
    size_t jobs = (size_t)plan->jobs, steps = plan->arms.count * jobs;
    double left = 0;
    for (size_t i = 0; i < steps; i++) {
        const Arm *arm = &plan->arms.at[balanced_arm(plan->arms.count, round - 1, i / jobs)];
        left += expected_seconds(record, arm, (int)(i % jobs)) * (plan->rounds - round + (i >= step));
    }
    inform("round %d/%d  %-9s%s%s", round, plan->rounds,
           plan->arms.at[balanced_arm(plan->arms.count, round - 1, step / jobs)].name,
           jobs > 1 ? format(a, " %zu/%zu", step % jobs + 1, jobs) : "",
           isnan(left) ? "" : format(a, "  about %s left", human_duration(a, left)));
}

static const char *trouble_in(const Observed *trial) {
    return or_else(trial->conditions.memory_trouble, trial->conditions.quiet_trouble);
}

// Stops at a trial that spoils the round, since the rest would be thrown away with it.
static bool run_round(Session *s, int round, int attempt, bool may_discard, Error *err) {
    const Plan *plan = &s->record.plan;
    size_t jobs = (size_t)plan->jobs;
    bool ok = true, spoilt = false;
    for (size_t step = 0; ok && !spoilt && step < plan->arms.count * jobs; step++) {
        Arena a = {0};
        const Arm *arm = &plan->arms.at[balanced_arm(plan->arms.count, round - 1, step / jobs)];
        Process process = {.kind = "trial", .round = round, .attempt = attempt};
        process.id = format(&a, "round%02d%s-%s%s", round, attempt > 1 ? format(&a, "-try%d", attempt) : "",
                            arm->name, jobs > 1 ? format(&a, ".%zu", step % jobs + 1) : "");
        show_progress(&a, &s->record, round, step);
        ok =
            trial_command(&a, s, arm, (int)(step % jobs), &process, err) && run_process(s, arm, process, err);
        if (ok) {
            Observed seen = observe(&a, &s->record, &LAST(s->record.trials));
            spoilt = (seen.failure && arm->role != EXTRA) || (may_discard && trouble_in(&seen));
            if (seen.failure && (arm->role == EXTRA || arm->role == UNLOCKED))
                inform("warning: the %s trial %s%s", arm->name, seen.failure,
                       last_words(&a, seen.process->err));
        }
        arena_free(&a);
    }
    return ok;
}

typedef struct {
    size_t kept;
    int attempts, disturbed_attempts;
    const Observed *failed, *disturbed; // among the kept trials
} RoundState;

static RoundState round_state(const Judgement *j, int round) {
    RoundState state = {0};
    int counted = 0;
    EACH (trial, j->trials) {
        const Process *process = trial->process;
        if (process->round != round)
            continue;
        state.attempts = process->attempt;
        if (process->discarded && trouble_in(trial) && counted != process->attempt) {
            counted = process->attempt;
            state.disturbed_attempts++;
        }
        if (process->discarded)
            continue;
        state.kept++;
        state.failed = trial->failure && trial->arm->role != EXTRA ? trial : state.failed;
        state.disturbed = trouble_in(trial) ? trial : state.disturbed;
    }
    return state;
}

static bool discard(Session *s, int round, const char *reason, Error *err) {
    reason = copy(s->arena, reason);
    EACH (trial, s->record.trials)
        if (trial->round == round && !trial->discarded)
            trial->discarded = reason;
    inform("round %d is discarded: %s", round, reason);
    return work_save(s, err);
}

static bool benchmark_failed(Arena *a, const Observed *seen, Error *err) {
    const Process *process = seen->process;
    return FAIL(
        err, STATUS_SYSTEM, "the %s benchmark %s%s. Its last words:%s", seen->arm->name, seen->failure,
        seen->conditions.memory_trouble ? format(a, ", while %s", seen->conditions.memory_trouble) : "",
        last_words(a, *or_else(process->err, "") ? process->err
                      : *process->out            ? process->out
                                                 : "(none)"));
}

// One step for `*round`, which is moved on when it is done, and past the end when the run is.
static bool advance(Arena *a, Session *s, int *round, bool *ran, Error *err) {
    const Plan *plan = &s->record.plan;
    Judgement j = judge(a, &s->record);
    RoundState state = round_state(&j, *round);
    bool may_discard = state.disturbed_attempts < plan->limits.retries,
         whole = state.kept == plan->arms.count * (size_t)plan->jobs;
    const Observed *repeated = repeated_shim_failure(&j);

    if (state.failed) {
        const Observed *failed = state.failed;
        bool again = failed->conditions.memory_trouble ? may_discard : failed->arm->role == UNLOCKED;
        return discard(s, *round, format(a, "the %s trial %s", failed->arm->name, failed->failure), err) &&
               (again || !*ran || benchmark_failed(a, failed, err));
    }
    if (repeated) {
        *round = plan->rounds + 1;
        if (!collect_control(s, repeated->process->job, err))
            return false;
        Observed control = observe(a, &s->record, &LAST(s->record.proofs));
        return !control.failure || benchmark_failed(a, &control, err);
    }
    if (state.disturbed && may_discard)
        return discard(s, *round, trouble_in(state.disturbed), err);
    if (state.kept && !whole)
        return discard(s, *round, "it was cut short", err);
    if (!whole) {
        *ran = true;
        return run_round(s, *round, state.attempts + 1, may_discard, err);
    }
    if (state.disturbed && *ran)
        inform("warning: round %d is kept, as its tries have run out: %s", *round,
               trouble_in(state.disturbed));
    *round = proven_broken(&j) ? plan->rounds + 1 : *round + 1;
    return true;
}

bool collect_rounds(Session *s, Error *err) {
    bool ok = true, ran = false;
    for (int round = 1; ok && round <= s->record.plan.rounds;) {
        Arena a = {0};
        ok = advance(&a, s, &round, &ran, err);
        arena_free(&a);
    }
    return ok;
}
