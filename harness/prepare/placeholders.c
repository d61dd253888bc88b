#include "prepare/placeholders.h"

#include "engine/engine.h"

bool machines_pretend(Machines *machines, const Plan *plan, Error *err) {
    if (!machines->here) {
        machines->here = NEW(machines->arena, RunMachine, 1);
        *machines->here =
            (RunMachine){.name = "here", .role = MACHINE_HOST, .description = machine_unknown("here")};
        if (!target_parse(machines->arena, "local", &machines->here->target, err) ||
            !machine_open(machines, machines->here, err))
            return false;
    }
    EACH (entry, machines->all) {
        RunMachine *machine = *entry;
        bool local = machine->target.local;
        machine->os = local || plan->rehearsal ? machines->here->os : &os_macos;
        machine->store = local ? machines->cache->folder : "$CACHE";
        machine->scratch = "$SCRATCH";
        machine->target.dry = true;
        machine->description = local ? machines->here->description : machine->description;
    }
    return true;
}

static bool foresee_model(const Setup *setup, const ModelPin *pin, const char *given, Model *model,
                          Error *err) {
    (void)err;
    *model = model_foresee(setup->arena, setup->cache, pin, given);
    return true;
}

static bool foresee_shim(const Setup *setup, const Os *os, ShimFiles *shim, Error *err) {
    if (!real_supply.shim(setup, os, shim, err))
        *shim = shim_foresee(setup->arena, os);
    return true;
}

static bool foresee_build(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                          Error *err) {
    BuildSpec spec = setup->plan->engine->build_spec(setup->plan);
    build_choose(setup, delivery->machine, arm, spec, &delivery->choice, err);
    return delivery->choice.spec.kind->foresee(setup, machines->here, delivery, err);
}

const Supply placeholder_supply = {foresee_model, foresee_shim, foresee_build};
