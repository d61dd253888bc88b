// `pins` and `same-work`: did every arm run the same bytes in the same way?
#include "judge/checks.h"

#include "plan/lock.h"

#include <string.h>

static void check_pin(Judgement *j, const char *what, const char *machine, bool must_be_locked) {
    const Pin *pin = record_pin(j->record, what, machine), *first = record_any_pin(j->record, what);
    if (!pin || !pin->start) {
        report(j, PINS, UNKNOWN, "the %s was not hashed on the %s", what, machine);
        return;
    }
    if (!equal(pin->start, files_digest(j->arena, pin->files)))
        report(j, PINS, FAILED, "the %s's digest on the %s is not that of its files", what, machine);
    if (must_be_locked && pin->locked && !equal(pin->start, pin->locked))
        report(j, PINS, FAILED, "the %s on the %s is %.12s, but the lock pins %.12s", what, machine,
               pin->start, pin->locked);
    if (pin->end && !equal(pin->start, pin->end))
        report(j, PINS, FAILED, "the %s on the %s changed during the run", what, machine);
    if (first->start && !equal(pin->start, first->start))
        report(j, PINS, FAILED, "the %s differs between guest (%.12s) and host (%.12s)", what, first->start,
               pin->start);
    if (must_be_locked && !pin->locked)
        report(j, PINS, UNKNOWN, "the lock has no hash for the %s; add one with `metalproof models pin`",
               what);
    if (!pin->end)
        report(j, PINS, UNKNOWN, "the %s was not hashed again on the %s at the end", what, machine);
}

void check_pins(Judgement *j) {
    const Plan *plan = j->plan;
    if (j->record->imported) {
        report(j, PINS, UNKNOWN, "imported files carry no hashes");
        return;
    }
    EACH (arm, plan->arms) {
        if (arm->role == EXTRA)
            continue;
        if (plan->model)
            check_pin(j, "model", arm->machine, true);
        EACH (file, plan->files)
            check_pin(j, file->key, arm->machine, true);
        check_pin(j, "build", arm->machine, false);
        if (arm->role != UNLOCKED)
            continue;
        check_pin(j, "shim", arm->machine, false);
        check_pin(j, "probe", arm->machine, false);
        const Pin *shim = record_pin(j->record, "shim", arm->machine);
        if (!j->shim_sha256)
            report(j, PINS, UNKNOWN, "the bundle does not hold the shim");
        else if (shim && shim->start && !equal(shim->start, j->shim_sha256))
            report(j, PINS, FAILED, "the shim in the bundle is not the one that was injected");
    }
    const Pin *build = record_any_pin(j->record, "build");
    if (build)
        report(j, PINS, PASSED, "%sthe build (%s) and the shim were the same throughout",
               plan->model ? "the model matches the lock; it, " : "",
               j->build_pinned ? or_else(build->name, "pinned") : "unpinned");
}

static void agree(Judgement *j, const char *field, const char *one, const char *where, const char *other,
                  const char *elsewhere) {
    if (one && other && !equal(one, other))
        report(j, SAME_WORK, FAILED, "the %s differs: %s in %s, %s in %s", field, one, where, other,
               elsewhere);
}

static void compare_rows(Judgement *j, const Observed *one, const Row *row, const Observed *other,
                         const Row *twin) {
    // Fields come in the same order, so looking by name is only needed when they differ.
    for (size_t i = 0; i < row->settings.count; i++) {
        const Pair *setting = &row->settings.at[i];
        bool aligned = i < twin->settings.count && equal(twin->settings.at[i].key, setting->key);
        const char *value = aligned ? twin->settings.at[i].value : pair_value(twin->settings, setting->key);
        if (!equal(setting->value, value))
            agree(j, format(j->arena, "setting %s of %s", setting->key, row->workload), setting->value,
                  trial_name(j, one), or_else(value, "absent"), trial_name(j, other));
    }
    if (row->settings.count != twin->settings.count)
        report(j, SAME_WORK, FAILED, "%s and %s report different sets of settings", trial_name(j, one),
               trial_name(j, other));
}

static void compare_settings(Judgement *j, const char *workload) {
    const Observed *first = NULL;
    const Row *first_row = NULL;
    EACH (trial, j->trials)
        EACH (row, trial->output.rows) {
            if (!counts(trial) || trial->failure || !equal(row->workload, workload))
                continue;
            if (first) {
                compare_rows(j, first, first_row, trial, row);
            } else {
                first = trial;
                first_row = row;
            }
        }
}

static bool is_shim_variable(const char *name) {
    return starts_with(name, "LUME_METAL_") || starts_with(name, "TART_METAL_") ||
           among(name, "DYLD_INSERT_LIBRARIES LD_PRELOAD METALPROOF_SHIM_NO_INHERIT");
}

static void check_environment(Judgement *j, const Observed *trial) {
    Pairs actual = {0};
    EACH (entry, trial->process->env)
        PUSH(j->arena, actual, (Pair){copy_n(j->arena, *entry, strcspn(*entry, "=")), after(*entry, "=")});
    EACH (variable, actual)
        if (!equal(pair_value(trial->arm->env, variable->key), variable->value) &&
            !(trial->arm->shimmed && is_shim_variable(variable->key)))
            report(j, SAME_WORK, FAILED, "%s had %s set otherwise than the plan says", trial_name(j, trial),
                   variable->key);
    EACH (variable, trial->arm->env)
        if (!pair_value(actual, variable->key))
            report(j, SAME_WORK, FAILED, "%s lacked the plan's %s", trial_name(j, trial), variable->key);
}

void check_same_work(Judgement *j) {
    Arena *a = j->arena;
    const Observed *first = NULL;
    bool several_arms = false;
    EACH (trial, j->trials) {
        if (!counts(trial) || trial->failure)
            continue;
        first = first ? first : trial;
        several_arms |= trial->arm != first->arm;
        const char *where = trial_name(j, first), *elsewhere = trial_name(j, trial);
        const Output *one = &first->output, *other = &trial->output;
        agree(j, "model", one->model, where, other->model, elsewhere);
        if (!same_build(one->build, other->build))
            agree(j, "build", one->build, where, other->build, elsewhere);
        agree(j, "chip", bare_chip(a, one->chip), where, bare_chip(a, other->chip), elsewhere);
        if (!one->model != !other->model || !one->build != !other->build || !one->chip != !other->chip)
            report(j, SAME_WORK, UNKNOWN, "%s and %s don't both name their model, build and chip", where,
                   elsewhere);
        if (!j->record->imported)
            check_environment(j, trial);
    }
    EACH (workload, j->workloads) {
        compare_settings(j, workload->name);
        EACH (arm, j->plan->arms)
            if (arm->role != EXTRA && !figure_of(workload, arm->role))
                report(j, SAME_WORK, UNKNOWN, "the %s arm has no figure for %s", arm->name, workload->name);
    }

    const Machine *guest = record_machine(j->record, "guest"), *host = record_machine(j->record, "host");
    if (guest && host)
        agree(j, "chip", bare_chip(a, guest->chip), "the guest", bare_chip(a, host->chip), "the host");
    if (guest && first && equal(guest->os, os_macos.name))
        agree(j, "chip", bare_chip(a, guest->chip), "the guest", bare_chip(a, first->output.chip),
              trial_name(j, first));
    if (!several_arms)
        report(j, SAME_WORK, UNKNOWN, "fewer than two arms gave a result");
    if (!j->chip && !j->plan->rehearsal)
        report(j, SAME_WORK, UNKNOWN, "nothing names the chip");
    if (j->record->imported && (!j->build || !j->model))
        report(j, SAME_WORK, UNKNOWN, "the files don't name their build and model");
    report(j, SAME_WORK, PASSED, "the arms agree on chip, model, build and settings");
}
