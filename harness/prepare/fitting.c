#include "prepare/fitting.h"

#include "base/json_write.h"
#include "engine/engine.h"
#include "prepare/native.h"

#include <math.h>

// 0 when no machine's are known.
static int fewest_cores(const Machines *machines) {
    double cores = NAN;
    EACH (machine, machines->all)
        if ((*machine)->role != MACHINE_OTHER)
            cores = fmin(cores, (*machine)->description.cores);
    return cores >= 1 && cores < 1e4 ? (int)cores : 0;
}

int common_threads(const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST),
                     *host = machine_in_role(machines, MACHINE_HOST);
    return guest && host && !(guest->target.local && host->target.local) ? fewest_cores(machines) : 0;
}

static bool fit_threads(const Setup *setup, const Machines *machines, Error *err) {
    Plan *plan = setup->plan;
    int cores = fewest_cores(machines);
    const Engine *engine = engine_of(plan);
    Json *document = json_copy(setup->arena, plan->source);
    if (!cores || !engine->fit_cores || !engine->fit_cores(plan, cores, document))
        return true;
    return plan_amend(setup->arena, plan, document, "with fewer threads", err);
}

static bool fit_profile(const Setup *setup, const Machines *machines, Error *err) {
    Arena *a = setup->arena;
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    RunMachine *host = machine_in_role(machines, MACHINE_HOST);
    if (setup->plan->core[UNLOCKED].shim.family_max)
        return true;
    const char *chip = or_else(guest ? guest->description.chip : NULL, host ? host->description.chip : NULL);
    Json *document = json_copy(a, setup->plan->source);
    put_number(object_at(document, "shim"), "family_max",
               native_family(a, setup->cache,
                             host && host->target.dry && host->target.local ? machines->here : host, chip));
    return plan_amend(a, setup->plan, document, "with the native profile", err);
}

bool fit_plan(const Setup *setup, const Machines *machines, Error *err) {
    if (!fit_threads(setup, machines, err))
        return false;
    return fit_profile(setup, machines, err);
}
