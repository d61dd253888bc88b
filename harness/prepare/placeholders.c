#include "prepare/placeholders.h"

#include "base/path.h"
#include "remote/files.h"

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

// A build that this machine has is asked for its flags. Of any other, only the path can be guessed.
static bool foresee_llama(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err) {
    Arena *a = setup->arena;
    const BuildChoice *choice = &delivery->choice;
    const RunMachine *machine = delivery->machine;
    const char *program = choice->spec.program, *path = or_else(choice->path, "$LLAMA");
    Files files;
    bool is_here = choice->is_ours || machine->target.local;
    if (is_here && list_and_hash(setup, &choice->spec, NULL, path, &files, err)) {
        build_locate_programs(a, &choice->spec, files, delivery->build);
        build_ask_help(a, &choice->spec, here, delivery->build, err);
    } else {
        files = (Files){0};
        PUSH(a, files,
             (File){.name = program,
                    .path = equal(base_name(path), program) ? path : path_join(a, path, program)});
    }
    if (choice->is_ours && !machine->target.local &&
        !target_stage(a, &machine->target, setup->cache, machine->store, files, &files, err))
        return false;
    build_locate_programs(a, &choice->spec, files, delivery->build);
    delivery->files = files;
    return true;
}

static bool foresee_build(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                          Error *err) {
    const BuildChoice *choice = &delivery->choice;
    const char *path;
    build_choose(setup, delivery->machine, arm, &delivery->choice, err);
    if (choice->spec.kind == BUILD_LLAMA_CPP)
        return foresee_llama(setup, machines->here, delivery, err);
    bool is_found =
        delivery->machine->target.local && build_place_executable(setup, machines->here, choice, &path, err);
    return deliver_program(setup, delivery, is_found ? path : choice->path, err);
}

const Supply placeholder_supply = {foresee_model, foresee_shim, foresee_build};
