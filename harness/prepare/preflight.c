#include "prepare/preflight.h"

#include "base/macho.h"
#include "judge/audit.h"
#include "judge/checks.h"
#include "judge/identity.h"
#include "prepare/inspect_builds.h"
#include "prepare/inspect_machines.h"
#include "store/models.h"

#include <math.h>

static void inspect_room(Preflight *p, Severity if_short, const char *subject, double needed, double free,
                         const char *fix) {
    if (needed > free)
        advise(p, if_short, subject, fix, "the model needs %s, and %s is free", human_size(p->arena, needed),
               human_size(p->arena, free));
    else if (!isnan(needed + free))
        advise(p, FINE, subject, NULL, "%s free, for a model of %s", human_size(p->arena, free),
               human_size(p->arena, needed));
}

static void inspect_absent_model(Preflight *p, const Setup *setup, const char *what, const ModelPin *pin) {
    if (pin->generated) {
        advise(p, FINE, what, NULL, "%s is generated when needed", pin->name);
    } else if (!pin->repository) {
        advise(p, BLOCKER, what, "pass it with --model, or pin it again",
               "%s is not here, and the lock names no repository for it", pin->name);
    } else {
        advise(p, PENDING, what, fetch_command(setup, pin->name), "%s is not here yet; `run` downloads it",
               pin->name);
        const char *disk = setup->cache->folder;
        while (!is_folder(disk))
            disk = parent_of(p->arena, disk);
        // A download that was cut off needs less, and checks for itself.
        inspect_room(p, p->thorough ? BLOCKER : PENDING, "disk", model_size(pin), free_space(disk),
                     "make room, or point METALPROOF_CACHE at a larger disk");
    }
}

static bool inspect_model(Preflight *p, const Setup *setup, const RunMachine *guest, const Pair *wanted,
                          Error *err) {
    Arena *a = p->arena;
    const ModelPin *pin;
    Model model;
    if (!lock_model(a, &setup->lock, wanted->value, &pin, err))
        return false;
    const char *path = or_else(model_given(setup, wanted->key), model_find(a, setup->cache, pin));
    if (path && p->thorough && !model_check(a, setup->cache, pin, path, &model, err))
        return false;
    if (path)
        advise(p, FINE, wanted->key, NULL, "%s is here, and matches the lock", pin->name);
    else
        inspect_absent_model(p, setup, wanted->key, pin);

    // The guest may hold its copy already, and the copying checks for itself.
    if (guest && guest->open && !guest->target.local)
        inspect_room(p, PENDING, "guest disk", model_size(pin), guest->free_bytes,
                     "make room in the guest or enlarge its disk, unless it has its copy already");
    return true;
}

static void inspect_plan(Preflight *p, const Setup *setup) {
    Arena *a = p->arena;
    const Plan *plan = setup->plan;
    EACH (arm, plan->arms)
        if (arm->shimmed && is_unsafe_claim(arm->shim.family_max, arm->shim.threadgroup_memory))
            advise(p, WARNING, format(a, "%s shim", arm->name),
                   "set the shim's \"threadgroup_memory\" to 32768",
                   "%s with over 32 KiB gets past a guard in newer llama.cpp, and is never certified",
                   family_name(a, arm->shim.family_max));
    const ModelPin *pin;
    Error unknown;
    if (!plan->model || !lock_model(a, &setup->lock, plan->model, &pin, &unknown))
        return;
    const char *borrowed = borrowed_model_name(a, plan, model_digest(a, pin), model_version(a, pin));
    if (borrowed)
        advise(p, WARNING, "plan", "pin it under a name of your own, and give the plan its own title",
               "it gives the name or title of the built-in %s to another file, so the run will be partial",
               borrowed);
}

void preflight(Preflight *p, const Setup *setup, const Machines *machines) {
    inspect_machines(p, setup, machines);
    inspect_plan(p, setup);
    Pairs wanted = plan_models(p->arena, setup->plan);
    Error err;
    EACH (entry, wanted)
        if (!inspect_model(p, setup, machine_in_role(machines, MACHINE_GUEST), entry, &err))
            advise_of_error(p, entry->key, &err);
    inspect_builds(p, setup, machines);
    const char *shim = setup->request->shim;
    if (shim && !is_file(shim)) {
        error_set(&err, STATUS_INPUT, "there is no shim at %s; check --shim", shim);
        advise_of_error(p, "shim", &err);
    }
}

static void inspect_library(Preflight *p, const Record *record, Describe *describe) {
    const Machine *guest = record_guest(record);
    if (!record->shim_name ||
        (guest ? !equal(guest->os, os_macos.name) : !ends_with(record->shim_name, ".dylib")))
        return;
    const Finding *fault = audit_shim(p->arena, record->shim);
    if (fault)
        advise(p, SHIM_FAULT, "shim", "leave out --shim, or build it again with `make`", "%s %s",
               record->shim_name, describe(p->arena, fault));
    else if (p->thorough && !macho_has(macho_read(p->arena, record->shim), "arm64e"))
        advise(p, WARNING, "shim", "build the shim again with `make` on a Mac, and leave out --shim",
               "%s has no arm64e slice. Where SIP is off, every system program that inherits the shim will "
               "abort",
               record->shim_name);
    else
        advise(p, FINE, "shim", NULL, "%s is a signed library for %s and passes the audit", record->shim_name,
               macho_architectures(p->arena, macho_read(p->arena, record->shim)));
}

static void inspect_stock_probe(Preflight *p, const Plan *plan, const Observed *stock, Describe *describe) {
    Arena *a = p->arena;
    const Capabilities *found = &stock->capabilities;
    if (stock->failure)
        advise(p, plan->rehearsal ? WARNING : BLOCKER, "stock probe",
               "log in at the guest's console, and check that the VM has a display device", "it %s%s",
               describe(a, stock->failure), log_tail(a, stock->process->err));
    else if (stock->shim.loaded)
        advise(p, BLOCKER, "stock probe",
               "remove the shim from the guest's image or launchd environment; Tart's is off with "
               "TART_METAL_APPLE_FAMILY_MAX=0",
               "the stock guest is already shimmed (%s)", stock->shim.tag);
    else
        advise(p, FINE, "stock probe", NULL, "%s: %s, %s of threadgroup memory", found->device,
               family_name(a, found->apple_family), human_size(a, found->threadgroup_memory));
}

static void inspect_unlocked_probe(Preflight *p, const Judgement *j, const Observed *unlocked,
                                   Describe *describe) {
    Arena *a = p->arena;
    const Finding *finding = finding_of(j, &check_shim);
    if (finding->status != FAILED || finding->reason == SHIM_FAILS_AUDIT) // the audit has advice of its own
        finding = finding_of(j, &check_capabilities);
    if (finding->status != FAILED && !unlocked->failure &&
        (unlocked->shim.enabled || unlocked->capabilities.supports_family == 1)) {
        advise(p, FINE, "unlocked probe", NULL, "%s, %s of threadgroup memory",
               family_name(a, unlocked->capabilities.apple_family),
               human_size(a, unlocked->capabilities.threadgroup_memory));
        return;
    }
    const char *fix =
        unlocked->shim.enabled ? "restart the VM with the host preference set" : "leave out any --shim";
    advise(p, SHIM_FAULT, "unlocked probe",
           format(a, "%s; if that changes nothing, report it with `metalproof doctor --save FILE`", fix),
           "%s",
           finding->status == FAILED ? describe(a, finding)
                                     : or_else(unlocked->shim.stayed_stock, "the shim did not take"));
}

void preflight_probes(Preflight *p, const Judgement *j, Describe *describe) {
    inspect_library(p, j->record, describe);
    // These would reject the run whatever its trials showed.
    const Finding *pins = finding_of(j, &check_pins), *work = finding_of(j, &check_same_work);
    if (pins->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "pins",
               "give guest and host the same build; without --guest-llama, the host's is copied", "%s",
               describe(p->arena, pins));
    if (work->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "machines", "name the Mac that runs the guest with --host", "%s",
               describe(p->arena, work));
    const Observed *stock = find_probe(j, STOCK), *unlocked = find_probe(j, UNLOCKED);
    if (stock)
        inspect_stock_probe(p, j->plan, stock, describe);
    if (stock && !stock->failure && unlocked)
        inspect_unlocked_probe(p, j, unlocked, describe);
}
