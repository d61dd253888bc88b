// The next step of a round is always decided from the record, not from state kept in variables. So a run that
// was killed at any point resumes by the same steps as one that was not.
#include "collect/rounds.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "collect/pending.h"
#include "collect/progress.h"
#include "engine/plan_reading.h"
#include "judge/checks.h"
#include "judge/judge.h"
#include "plan/order.h"
#include "plan/plan.h"
#include "prepare/engine_io.h"

#include <math.h>

static const Arm *arm_at(const Plan *plan, int round, size_t step) {
    return &plan->arms.at[balanced_arm(plan->arms.count, round - 1, step / (size_t)plan->groups)];
}

typedef struct {
    Collector *collector;
    bool apart; // these are the rounds of a host that runs apart
    int round, last_round;
    // When this schedule began, on the clock of Process.started. Earlier trials are from before the run was
    // resumed.
    double began;
    bool has_run;    // this schedule has run a trial, as opposed to only finding trials in the record
    bool has_warned; // the user has been told that the speeds will be rough
} Schedule;

typedef struct {
    size_t kept;
    int attempts, disturbed_attempts;
    const ParsedProcess *failed, *disturbed; // a failed and a disturbed trial among those kept, or NULL
} RoundState;

bool shim_is_broken(const Judgement *j) {
    return j->shim_failed && (finding_of(j, &check_shim)->status == FAILED ||
                              finding_of(j, &check_capabilities)->status == FAILED);
}

static bool is_scheduled(const Schedule *s, const Process *trial) {
    const Record *record = s->collector->record;
    return runs_apart(record, plan_arm(&record->plan, trial->arm)) == s->apart;
}

// Judges only the trials of the current round and those that were discarded. Finished rounds have no bearing
// on what to do next.
static Judgement judge_round(Arena *a, const Schedule *s) {
    const Record *record = s->collector->record;
    Record *part = NEW(a, Record, 1);
    *part = *record;
    part->trials = (Processes){0};
    EACH (trial, record->trials)
        if ((trial->round == s->round || trial->discarded) && is_scheduled(s, trial))
            PUSH(a, part->trials, *trial);
    return judge(a, part);
}

// Whether a failed trial is retried, which means repeating its whole round. An extra arm does not affect the
// verdict, so it is retried only once in a run.
static bool is_tried_again(const Record *record, const Process *failed) {
    if (plan_arm(&record->plan, failed->arm)->role != EXTRA)
        return true;
    Arena a = {0};
    bool is_first = true;
    EACH (trial, record->trials)
        is_first = is_first && !(trial->discarded && equal(trial->arm, failed->arm) &&
                                 observe(&a, record, trial).failure);
    arena_free(&a);
    return is_first;
}

static RoundState round_state(const Judgement *j, int round) {
    RoundState state = {0};
    int counted = 0;
    EACH (trial, j->trials) {
        const Process *process = trial->process;
        bool disturbed = conditions_trouble(&trial->conditions);
        if (process->round != round)
            continue;
        state.attempts = process->attempt;
        if (process->discarded && disturbed && counted != process->attempt) {
            counted = process->attempt;
            state.disturbed_attempts++;
        }
        if (process->discarded)
            continue;
        state.kept++;
        state.failed = trial->failure && is_tried_again(j->record, process) ? trial : state.failed;
        state.disturbed = disturbed ? trial : state.disturbed;
    }
    return state;
}

// Sets *abort_round if the round will be discarded because of this trial, so that its other trials need not
// run.
static bool run_trial(Arena *a, Schedule *s, int attempt, size_t step, bool may_discard, bool *abort_round,
                      Error *err) {
    Collector *c = s->collector;
    const Plan *plan = &c->record->plan;
    const Arm *arm = arm_at(plan, s->round, step);
    int group = (int)step % plan->groups;
    Process process = {.kind = KIND_TRIAL, .round = s->round, .attempt = attempt};
    process.id = format(a, "round%02d%s-%s%s", s->round, attempt > 1 ? format(a, "-try%d", attempt) : "",
                        arm->name, plan->groups > 1 ? format(a, ".%d", group + 1) : "");
    show_step(c->record, "round %d/%d  %s%s", s->round, plan->rounds, arm->name,
              plan->groups > 1 ? format(a, " %d/%d", group + 1, plan->groups) : "");
    if (!trial_command(a, c->staging, arm, group, &process, err))
        return false;
    if (!collector_run(a, c, plan->engine, arm, &process, err))
        return false;
    collector_add(c, &process);

    ParsedProcess seen = observe(a, c->record, &process);
    bool disturbed = conditions_trouble(&seen.conditions);
    *abort_round = c->is_full || (seen.failure && is_tried_again(c->record, &process)) ||
                   (may_discard && disturbed && !c->cannot_certify);
    c->was_disturbed |= disturbed;
    c->cannot_certify |= disturbed && !*abort_round;
    if (disturbed && *abort_round && seen.conditions.quiet_trouble) {
        TrialWatch watch = collector_watch(a, c, NULL);
        inform("  not idle: %s", watch_name_culprit(a, &watch, seen.conditions.quiet_trouble, c->describe));
    }
    if (seen.failure && (arm->role == EXTRA || arm->role == UNLOCKED))
        inform("warning: the %s trial %s%s", arm->name, c->describe(a, seen.failure),
               log_tail(a, process.err));
    return checkpoint_save_soon(c->checkpoint, c->record, err);
}

static bool run_round(Schedule *s, int attempt, bool may_discard, Error *err) {
    const Plan *plan = &s->collector->record->plan;
    bool ok = true, abort_round = false;
    s->has_run = true;
    for (size_t step = 0; ok && !abort_round && step < plan->arms.count * (size_t)plan->groups; step++) {
        Arena a = {0};
        const Arm *arm = arm_at(plan, s->round, step);
        ok = !record_has_turn(s->collector->record, arm, s->round) ||
             runs_apart(s->collector->record, arm) != s->apart ||
             run_trial(&a, s, attempt, step, may_discard, &abort_round, err);
        arena_free(&a);
    }
    return ok;
}

static bool discard(const Schedule *s, const char *reason, Error *err) {
    Collector *c = s->collector;
    reason = text_copy(c->staging->setup->arena, reason);
    EACH (trial, c->record->trials)
        if (trial->round == s->round && !trial->discarded && is_scheduled(s, trial))
            trial->discarded = reason;
    inform("round %d is discarded: %s", s->round, reason);
    return checkpoint_save(c->checkpoint, c->record, err);
}

static bool benchmark_failed(Arena *a, const Collector *c, const ParsedProcess *seen, Error *err) {
    const Process *process = seen->process;
    const Finding *memory = seen->conditions.memory_trouble;
    const char *said = *or_else(process->err, "") ? process->err : process->out;
    const char *hint = c->record->plan.engine->failure_hint;
    return FAIL(err, STATUS_SYSTEM, "the %s benchmark %s%s. Its last lines:%s%s%s", seen->arm->name,
                c->describe(a, either(memory_shortage(a, c->record, seen), seen->failure)),
                memory ? format(a, ", while %s", c->describe(a, memory)) : "",
                log_tail(a, *said ? said : "(none)"), hint ? "\n" : "", or_else(hint, ""));
}

// Finds out why the GPU failed in a trial. The benchmark says so only when it is verbose, which would disturb
// the timing, so the work is run once more, verbose and untimed. *cause is set to that process if it failed
// too, and otherwise to the original trial.
static bool ask_for_cause(Arena *a, Collector *c, const ParsedProcess *failed, ParsedProcess *cause,
                          Error *err) {
    const char *verbose = c->record->plan.engine->verbose_flag;
    *cause = *failed;
    if (!verbose || !failed->capabilities.gpu_error || failed->capabilities.out_of_memory)
        return true;
    Process *process = NEW(a, Process, 1);
    *process = (Process){.id = untimed_id(a, c->record, KIND_CONTROL, failed->arm, NULL),
                         .kind = KIND_CONTROL,
                         .group = failed->process->group};
    if (!run_outside_rounds(a, c, failed->arm, verbose, process, err))
        return false;
    ParsedProcess again = observe(a, c->record, process);
    *cause = again.failure ? again : *failed;
    if (again.failure && failed->arm->role == UNLOCKED)
        collector_add(c, process);
    return true;
}

// Whether the plan allows the stock arm to fail, and no stock trial has succeeded yet.
static bool stock_may_be_unable(Arena *a, const Record *record) {
    if (!record->plan.stock_may_fail || !plan_role(&record->plan, UNLOCKED))
        return false;
    EACH (trial, record->trials)
        if (equal(trial->arm, role_names[STOCK]) && !observe(a, record, trial).failure)
            return false;
    return true;
}

// Drops the stock arm from the plan. If the unlocked arm can't do the work either, this fails instead, since
// the work itself is then broken.
static bool go_on_without_stock(Collector *c, Error *err) {
    Arena *a = c->staging->setup->arena;
    Plan *plan = &c->record->plan;
    Process process = {.kind = KIND_CONTROL};
    if (!run_outside_rounds(a, c, &plan->core[UNLOCKED], NULL, &process, err))
        return false;
    ParsedProcess unlocked = observe(a, c->record, &process);
    if (unlocked.failure)
        return benchmark_failed(a, c, &unlocked, err);
    Json *document = plan_resolved(a, plan);
    put_bool(document, "stock_is_unable", true);
    inform("The stock VM failed twice, so the run goes on without it");
    return plan_amend(a, plan, document, "without stock", err);
}

// How often the arm has failed in this round, not counting failures from before the run was resumed.
static int fresh_failures(const Schedule *s, const Judgement *j, const Arm *arm) {
    int failures = 0;
    EACH (trial, j->trials)
        failures += trial->failure && trial->arm == arm && trial->process->round == s->round &&
                    trial->process->started >= s->began;
    return failures;
}

// A failed trial is tried once more, in any arm. A second failure in an arm other than unlocked means that
// the set-up is wrong, which is an error. In the unlocked arm it is evidence about the shim, so the run is
// sealed for the judge.
static bool after_failure(Arena *a, const Schedule *s, const Judgement *j, const ParsedProcess *failed,
                          Error *err) {
    Collector *c = s->collector;
    ParsedProcess cause;
    if (!discard(s, format(a, "the %s trial %s", failed->arm->name, c->describe(a, failed->failure)), err))
        return false;
    if (fresh_failures(s, j, failed->arm) < 2)
        return true;
    if (failed->arm->role == STOCK && stock_may_be_unable(a, c->record) && stock_cannot_run(j))
        return true;
    if (failed->arm->role != UNLOCKED)
        return ask_for_cause(a, c, failed, &cause, err) && benchmark_failed(a, c, &cause, err);
    c->rounds_are_over = !repeated_shim_failure(j);
    return true;
}

// Runs the same work in the stock arm, outside the rounds, to tell a broken shim from a broken set-up.
static bool run_control(Arena *a, Collector *c, int group, Error *err) {
    const Arm *stock = &c->record->plan.core[STOCK];
    Process process = {
        .id = untimed_id(a, c->record, KIND_CONTROL, stock, NULL), .kind = KIND_CONTROL, .group = group};
    inform("The unlocked VM failed twice; trying the same work without the shim");
    if (!run_outside_rounds(a, c, stock, NULL, &process, err))
        return false;
    collector_add(c, &process);
    ParsedProcess control = observe(a, c->record, &process);
    return !control.failure || benchmark_failed(a, c, &control, err);
}

// Whether the geometric mean of the speed-ups is over `slow`. A few rounds of stock are enough to prove so
// large a gain.
static bool is_stock_slow(const Judgement *j) {
    static const double slow = 3;
    Numbers gains = {0};
    EACH (workload, j->workloads) {
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (unlocked && !equal(workload->unit, SHARE_UNIT))
            PUSH(j->arena, gains, log(unlocked->over_stock.value));
    }
    return gains.count && mean(gains) > log(slow);
}

static void finish_round(Arena *a, Schedule *s, const Judgement *j, const RoundState *state) {
    Collector *c = s->collector;
    int rounds = c->record->plan.rounds;
    // A slow stock arm runs only in the first few rounds. That is fair, since the first two already run stock
    // and unlocked in both orders.
    if (s->round == 1 && rounds > MIN_PROCESSES && !c->record->plan.full_stock && is_stock_slow(j))
        c->record->stock_rounds = MIN_PROCESSES;
    if (state->disturbed && s->has_run && !s->has_warned)
        inform("warning: round %d is kept, though %s. The speeds will be rough (only approximate). So "
               "metalproof will no longer wait for the machine to be idle, or repeat a disturbed round",
               s->round, c->describe(a, conditions_trouble(&state->disturbed->conditions)));
    s->has_warned |= state->disturbed && s->has_run;
    c->cannot_certify |= state->disturbed != NULL;
    double share = record_size_share(&c->size);
    if (s->round == 1 && s->has_run && share * rounds > 1 && share > 0.1)
        inform("warning: only about %.0f of these %d rounds will fit in a bundle's size limit; the run will "
               "stop there and save its results",
               floor(1 / share), rounds);
    s->round++;
}

// Takes the next step for the current round: runs it, discards it, handles a failure, or moves on.
static bool advance(Arena *a, Schedule *s, Error *err) {
    Collector *c = s->collector;
    const Plan *plan = &c->record->plan;
    Judgement j = judge_round(a, s);
    RoundState state = round_state(&j, s->round);
    bool may_discard = !c->cannot_certify && state.disturbed_attempts < plan->limits.retries;
    bool whole = state.kept == record_trials_in_round(c->record, s->round, s->apart);
    const ParsedProcess *repeated = repeated_shim_failure(&j);

    if (state.failed)
        return after_failure(a, s, &j, state.failed, err);
    if (s->has_run && plan_role(plan, STOCK) && stock_may_be_unable(a, c->record) && stock_cannot_run(&j))
        return go_on_without_stock(c, err);
    if (repeated) {
        ParsedProcess cause;
        c->rounds_are_over = true;
        return ask_for_cause(a, c, repeated, &cause, err) &&
               (lacked_memory(&cause) || run_control(a, c, repeated->process->group, err));
    }
    if (state.disturbed && may_discard)
        return discard(s, c->describe(a, conditions_trouble(&state.disturbed->conditions)), err);
    if (state.kept && !whole)
        return discard(s, "the round was cut short", err);
    if (!whole && !c->is_full)
        return run_round(s, state.attempts + 1, may_discard, err);
    if (!whole)
        inform("warning: the bundle has reached its size limit, so the run stops here and saves the finished "
               "rounds. Make the benchmark print less, or ask for fewer rounds");
    if (!whole || shim_is_broken(&j))
        c->rounds_are_over = true;
    else
        finish_round(a, s, &j, &state);
    return true;
}

bool collect_rounds(Collector *c, RoundsPart part, Error *err) {
    const Plan *plan = &c->record->plan;
    if (!plan_has_trials(plan) || (part != GUESTS_ROUNDS && !c->record->host_apart))
        return true;
    // The warm-up is repeated when a run is resumed, since its caches may be cold again.
    const EngineIo *io = io_of(plan->engine);
    EACH (arm, plan->arms)
        if (part != HOSTS_LATE_ROUNDS && runs_apart(c->record, arm) == (part == HOSTS_EARLY_ROUNDS) &&
            io->warm_up && !io->warm_up(c, arm, KIND_TRIAL, err))
            return false;
    if (part == (c->record->host_apart ? HOSTS_EARLY_ROUNDS : GUESTS_ROUNDS) &&
        !collect_pending(c, BEFORE_HOST_TRIALS, err))
        return false;
    const Machine *host = record_host(c->record);
    c->cannot_certify |= host && host->priority <= THROTTLED_PRIORITY;
    int half = (plan->rounds + 1) / 2;
    Schedule schedule = {.collector = c,
                         .began = clock_wall() - c->record->began,
                         .apart = part != GUESTS_ROUNDS,
                         .round = part == HOSTS_LATE_ROUNDS ? half + 1 : 1,
                         .last_round = part == HOSTS_EARLY_ROUNDS ? half : plan->rounds};
    bool ok = true;
    while (ok && !c->rounds_are_over && schedule.round <= schedule.last_round) {
        Arena a = {0};
        ok = advance(&a, &schedule, err);
        arena_free(&a);
    }
    return ok;
}
