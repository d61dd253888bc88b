#include "prepare/fit.h"

#include "base/json_write.h"
#include "engine/engine.h"
#include "engine/metal_log.h"
#include "machine/chip.h"

#include <math.h>

bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err) {
    SupervisedSpec spec = {.scratch = machine->scratch,
                           .env = env,
                           .argv = STRINGS(shim->probe, format(a, "%d", family), "--families"),
                           .timeout = 120};
    return supervised_run(a, &machine->target, &spec, probe, err);
}

// The GPU family that the probe reports on the host, or 0 if it reports none.
static int probed_family(Arena *a, const Cache *cache, RunMachine *host) {
    ShimFiles files;
    StagedShim staged;
    Supervised probe;
    Error ignored;
    if (!shim_find(a, cache, NULL, host->os, &files, &ignored))
        return 0;
    if (!shim_stage(a, cache, &files, host, &staged, &ignored))
        return 0;
    if (!run_probe(a, host, &staged, (Strings){0}, NEWEST_FAMILY, &probe, &ignored))
        return 0;
    Capabilities found = probe_read(a, probe.out);
    return !is_paravirtual(found.device) && found.apple_family >= FIRST_FAMILY &&
                   found.apple_family <= LAST_FAMILY
               ? (int)found.apple_family
               : 0;
}

int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip) {
    chip = bare_chip(a, chip);
    bool can_probe =
        host && host->open && host->os == &os_macos && equal(bare_chip(a, host->description.chip), chip);
    int family = can_probe ? probed_family(a, cache, host) : 0;
    if (family)
        return family;
    bool newer;
    family = chip_family(chip, &newer);
    if (newer)
        inform("note: %s is newer than this release, so the shim claims the newest family known, %s", chip,
               family_name(a, family));
    return family ? family : NEWEST_FAMILY;
}

// The smaller of the guest's and the host's core counts, or 0 if neither is known.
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

static bool fit_engine(const Setup *setup, const Machines *machines, Error *err) {
    Plan *plan = setup->plan;
    Json *document = json_copy(setup->arena, plan->source);
    if (!plan->engine->fit || !plan->engine->fit(plan, fewest_cores(machines), document))
        return true;
    return plan_amend(setup->arena, plan, document, "for these machines", err);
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
                             machines->here && host && host->target.local ? machines->here : host, chip));
    return plan_amend(a, setup->plan, document, "with the native profile", err);
}

// A plan with as many samples as its published table is meant to reproduce that table, which is only possible
// on the same chip. On that chip, stock runs in every round. On any other, fewer samples are taken, unless
// the user chose the number.
static bool fit_samples(const Setup *setup, const Machines *machines, Error *err) {
    Plan *plan = setup->plan;
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    const char *chip = guest ? bare_chip(setup->arena, guest->description.chip) : NULL;
    if (!chip || plan->core[STOCK].samples != plan->published.samples)
        return true;
    Json *document = json_copy(setup->arena, plan->source);
    if (equal(chip, plan->published.chip))
        put_bool(document, "full_stock", true);
    else if (!setup->request->overrides.samples)
        put_lean_samples(document);
    return plan_amend(setup->arena, plan, document, "for this chip", err);
}

bool fit_plan(const Setup *setup, const Machines *machines, Error *err) {
    return fit_samples(setup, machines, err) && fit_engine(setup, machines, err) &&
           fit_profile(setup, machines, err);
}
