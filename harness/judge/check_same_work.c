// `same-work`: did every arm do the same work in the same way, on one Mac?
#include "judge/checks.h"
#include "judge/identity.h"
#include "machine/os.h"

#include <math.h>

static void agree(CheckResult *c, const char *what, const ParsedProcess *one, const char *value,
                  const ParsedProcess *other, const char *others) {
    if (value && others && !equal(value, others))
        FAILS(c, TRIALS_DIFFER, .who = one->who, .other = other->who, .texts = {what, value, others});
}

static void compare_rows(CheckResult *c, const ParsedProcess *one, const Row *row, const ParsedProcess *other,
                         const Row *counterpart) {
    // Fields come in the same order, so looking by name is only needed when they differ.
    for (size_t i = 0; i < row->settings.count; i++) {
        const Pair *setting = &row->settings.at[i];
        bool aligned =
            i < counterpart->settings.count && equal(counterpart->settings.at[i].key, setting->key);
        const char *value = or_else(aligned ? counterpart->settings.at[i].value
                                            : pair_value(counterpart->settings, setting->key),
                                    "absent");
        if (!equal(setting->value, value))
            FAILS(c, SETTING_DIFFERS, .who = one->who, .other = other->who,
                  .texts = {setting->key, setting->value, value, row->workload});
    }
    if (row->settings.count != counterpart->settings.count)
        FAILS(c, SETS_OF_SETTINGS_DIFFER, .who = one->who, .other = other->who);
}

static void compare_settings(const Judgement *j, CheckResult *c, const char *workload) {
    const ParsedProcess *first = NULL;
    const Row *first_row = NULL;
    EACH (trial, j->trials)
        EACH (row, trial->output.rows) {
            if (!is_kept_trial(trial) || trial->failure || !equal(row->workload, workload))
                continue;
            if (first) {
                compare_rows(c, first, first_row, trial, row);
            } else {
                first = trial;
                first_row = row;
            }
        }
}

static void compare_identities(Arena *a, CheckResult *c, const ParsedProcess *first,
                               const ParsedProcess *trial) {
    const Output *one = &first->output, *other = &trial->output;
    agree(c, "model", first, one->model, trial, other->model);
    if (!same_build(one->build, other->build))
        agree(c, "build", first, one->build, trial, other->build);
    agree(c, "chip", first, bare_chip(a, one->chip), trial, bare_chip(a, other->chip));
    if (!one->model != !other->model || !one->build != !other->build || !one->chip != !other->chip)
        DOUBTS(c, IDENTITY_NOT_IN_BOTH, .who = first->who, .other = trial->who);
}

static void compare_machines(const Judgement *j, CheckResult *c, const ParsedProcess *first) {
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    if (!guest)
        return;
    const char *chip = bare_chip(j->arena, guest->chip),
               *hosts = host ? bare_chip(j->arena, host->chip) : NULL;
    const char *trials =
        first && equal(guest->os, os_macos.name) ? bare_chip(j->arena, first->output.chip) : NULL;
    if (chip && hosts && !equal(chip, hosts))
        FAILS(c, CHIPS_DIFFER, .texts = {chip, hosts});
    if (chip && trials && !equal(chip, trials))
        FAILS(c, CHIP_NOT_THE_GUESTS, .who = first->who, .texts = {chip, trials});
    if (host && !j->plan->rehearsal &&
        (guest->memory_bytes > host->memory_bytes || guest->cores > host->cores))
        FAILS(c, GUEST_LARGER_THAN_HOST,
              .texts = {machine_size(j->arena, guest), machine_size(j->arena, host)});
}

// With more threads than cores, ggml's threads spin against each other. That slows stock, which is
// mostly CPU work, and so inflates the speed-up.
static void check_threads(Judgement *j, CheckResult *c, const ParsedProcess *trial) {
    const Machine *machine = record_machine(j->record, trial->arm->machine);
    if (!machine || !trial->output.threads)
        return;
    if (isnan(machine->cores))
        DOUBTS(c, NOT_READ, .texts = {machine->name, "number of cores"});
    if (trial->output.threads > machine->cores)
        DOUBTS(c, OVER_LIMIT, .who = trial->who, .texts = {"the number of threads", "its machine's cores"},
               .numbers = {trial->output.threads, machine->cores});
}

// The logarithm of the speed of the arm's fastest process.
static double fastest(const ArmFigure *figure) {
    double best = -INFINITY;
    EACH (score, figure->logs)
        best = fmax(best, *score);
    return best;
}

// Returns the ratio of a speed, given as its logarithm, to the speed of the host's fastest process. Returns 0
// if the host has fewer than `least` processes, or if lower figures are better.
static double lead_over_host(const WorkloadFigures *workload, double log_speed, size_t least) {
    const ArmFigure *host = figure_of(workload, HOST);
    return host->logs.count < least || workload->lower_is_better ? 0 : exp(log_speed - fastest(host));
}

// The output of timed work is not checked, but an impossible speed shows that work was skipped: a guest uses
// the host's GPU, so it can't do the same work much faster. Noisy rounds can widen the interval enough to
// hide that, so the guest's fastest and median processes are also compared with the host's fastest.
static void check_speed(Judgement *j, CheckResult *c, const WorkloadFigures *workload) {
    static const double most_of_host = 1.25, most_of_its_best = 1.5, most_in_one_round = 3;
    const ArmFigure *guest = figure_of(workload, UNLOCKED);
    if (!guest || !figure_of(workload, HOST) || j->plan->rehearsal)
        return;
    double share = guest->over_host.value, once = lead_over_host(workload, fastest(guest), MIN_PROCESSES);
    // On a busy Mac, chance alone can put two of three processes well ahead.
    enum { LEAST_FOR_MEDIAN = 5 };
    double usually = lead_over_host(workload, median(j->arena, guest->logs), LEAST_FOR_MEDIAN);
    bool is_token_rate = among(workload->unit, "tokens/s tok/s t/s");
    if (is_token_rate &&
        (guest->over_host.low > most_of_host || once > most_in_one_round || usually > most_of_its_best))
        DOUBTS(c, FASTER_THAN_HOST, .texts = {workload->name}, .numbers = {100 * fmax(share, once)});
    else if (share > most_of_host && (is_token_rate || !(guest->over_host.low <= most_of_host)))
        NOTES(j, BETTER_THAN_HOST, .texts = {workload->name}, .numbers = {100 * share});
}

static void run(Judgement *j, CheckResult *c) {
    const ParsedProcess *first = NULL;
    bool several_arms = false;
    EACH (trial, j->trials) {
        if (!is_kept_trial(trial) || trial->failure)
            continue;
        first = first ? first : trial;
        several_arms |= trial->arm != first->arm;
        compare_identities(j->arena, c, first, trial);
        check_threads(j, c, trial);
        if (trial->process->base_environment != first->process->base_environment)
            DOUBTS(c, ENVIRONMENTS_DIFFER, .who = first->who, .other = trial->who);
        if (trial->output.context_unknown)
            DOUBTS(c, CONTEXT_NOT_LOGGED, .who = trial->who);
        if (trial->output.has_real_home)
            DOUBTS(c, HOME_IS_SHARED);
        if (trial->output.unpinned)
            DOUBTS(c, INPUT_NOT_PINNED, .texts = {trial->output.unpinned});
    }
    EACH (workload, j->workloads) {
        compare_settings(j, c, workload->name);
        check_speed(j, c, workload);
        EACH (arm, j->plan->arms)
            if (arm->role != EXTRA && !figure_of(workload, arm->role))
                DOUBTS(c, ARM_HAS_NO_FIGURE, .texts = {arm->name, workload->name});
    }
    compare_machines(j, c, first);
    if (first && first->output.threads && first->output.threads < first->output.most_threads)
        NOTES(j, THREADS_LOWERED, .numbers = {first->output.threads, first->output.most_threads});
    if (!several_arms &&
        !(!plan_has_trials(j->plan) && plan_role(j->plan, UNLOCKED) && plan_role(j->plan, HOST)))
        DOUBTS(c, FEWER_THAN_TWO_ARMS);
    if (!j->chip && !j->plan->rehearsal)
        DOUBTS(c, CHIP_UNNAMED);
    if (j->record->imported && (!j->build || !j->model))
        DOUBTS(c, IMPORT_LACKS, .texts = {"name of their build and model"});
    if (j->record->unread_input)
        DOUBTS(c, INPUT_CAME_LATE);
    PASSES(c, ARMS_AGREE);
}

const Check check_same_work = {.id = "same-work",
                               .remedy =
                                   "give guest and host the same inputs, and fixed settings that fit both",
                               .rank = 6,
                               .guards_experiment = true,
                               .run = run};
