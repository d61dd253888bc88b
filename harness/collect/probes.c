#include "collect/probes.h"

static bool was_probed(const Record *record, const Arm *arm, const char *label) {
    EACH (process, record->untimed)
        if (process->kind == KIND_PROBE && equal(process->arm, arm->name) && equal(process->label, label) &&
            process->exit == 0)
            return true;
    return false;
}

// If `label` is set, the shim is given a malformed setting, which it must refuse.
static Process probe_command(Arena *a, Collector *c, const StagedShim *shim, const Arm *arm,
                             const char *label) {
    Process process = {.id = untimed_id(a, c->record, KIND_PROBE, arm, label),
                       .kind = KIND_PROBE,
                       .label = label,
                       .env = arm_environment(a, c->staging, arm)};
    push_all(a, &process.argv, STRINGS(shim->probe, format(a, "%d", arm->shim.family_max), "--families"));
    EACH (variable, process.env)
        if (label && starts_with(*variable, shim->dialect->variables[SETTING_FAMILY]))
            *variable = format(a, "%sx", *variable);
    return process;
}

// One crash proves nothing, so a probe gets a second try.
static bool probe(Collector *c, const Arm *arm, const char *label, Error *err) {
    Arena *a = c->staging->setup->arena;
    RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    const StagedShim *shim = machine ? &holdings_of(c->staging, machine)->shim : NULL;
    for (int tries = 0; shim && shim->probe && tries < 2 && !was_probed(c->record, arm, label); tries++) {
        Process process = probe_command(a, c, shim, arm, label);
        if (!collector_run(a, c, NULL, arm, &process, err))
            return false;
        collector_add(c, &process);
    }
    return true;
}

bool collect_probes(Collector *c, Error *err) {
    const Plan *plan = &c->record->plan;
    if (!probe(c, &plan->core[STOCK], NULL, err))
        return false;
    if (!probe(c, &plan->core[UNLOCKED], NULL, err))
        return false;
    if (!probe(c, &plan->core[UNLOCKED], MALFORMED_PROBE, err))
        return false;
    EACH (arm, plan->arms)
        if ((arm->role == HOST || (arm->role == EXTRA && arm->shimmed)) && !probe(c, arm, NULL, err))
            return false;
    return checkpoint_save(c->checkpoint, c->record, err);
}
