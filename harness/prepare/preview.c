#include "prepare/preview.h"

#include "prepare/build.h"
#include "remote/files.h"

static const char *staged_path(const Setup *setup, const RunMachine *machine, Files files) {
    const char *store = machine->target.local ? setup->cache->folder : "$CACHE";
    return path_join(setup->arena, staged_folder(setup->arena, store, files), files.at[0].name);
}

static const char *unknown_path(Arena *a, const char *name) {
    return format(a, "$CACHE/staged/HASH/%s", base_name(name));
}

static bool preview_models(const Setup *setup, Placement *placement, Error *err) {
    Arena *a = setup->arena;
    Pairs wanted = plan_models(a, setup->plan);
    EACH (entry, wanted) {
        const ModelPin *pin;
        if (!lock_model(a, &setup->lock, entry->value, &pin, err))
            return false;
        const char *path = or_else(model_find(a, setup->cache, pin), model_destination(a, setup->cache, pin));
        path = or_else(model_given(setup, entry->key), path);
        if (!placement->machine->target.local)
            path = format(a, "$CACHE/staged/%.16s/%s", or_else(model_digest(a, pin), "HASH"),
                          pin->folder ? "" : base_name(pin->files.at[0].name));
        PUSH(a, placement->files, (Pair){entry->key, path});
    }
    return true;
}

static StagedShim preview_shim(const Setup *setup, const RunMachine *machine) {
    Arena *a = setup->arena;
    ShimFiles shim;
    Error absent;
    if (shim_find(a, setup->cache, setup->request->shim, machine->os, &shim, &absent))
        return (StagedShim){
            .library = staged_path(setup, machine, shim.files), .dialect = shim.dialect, .os = machine->os};
    const char *name = format(a, "metalproof-shim.%s", machine->os->library_suffix);
    return (StagedShim){.library = unknown_path(a, name), .dialect = own_dialect, .os = machine->os};
}

// A build that this machine has is asked for its flags, as the run would ask it.
static void preview_llama(const Setup *setup, const BuildChoice *choice, const RunMachine *here,
                          const RunMachine *machine, StagedBuild *build) {
    Arena *a = setup->arena;
    const char *path = choice->path, *program = choice->spec.program;
    bool copied = choice->is_ours && !machine->target.local;
    if (!copied)
        build->program = equal(base_name(path), program) ? path : path_join(a, path, program);
    Files files;
    Error absent;
    if (!choice->is_ours && !machine->target.local)
        return;
    if (!build_list(a, &choice->spec, &this_machine, path, &files, &absent))
        return;
    build_locate_programs(a, &choice->spec, files, build);
    build_ask_help(a, &choice->spec, here, build, &absent);
    if (copied && target_hash(a, &this_machine, setup->cache, NULL, files, &absent))
        build->program = staged_path(setup, machine, files);
}

static StagedBuild preview_build(Staging *staging, const RunMachine *here, const Arm *arm) {
    const Setup *setup = staging->setup;
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    BuildChoice choice;
    Error absent; // the preflight has said so
    bool chosen = build_choose(setup, machine, arm, &choice, &absent);
    StagedBuild build = {.files = placement_on(staging, machine)->files,
                         .on_macos = machine->os == &os_macos,
                         .program = unknown_path(setup->arena, choice.spec.program)};
    if (choice.spec.kind == BUILD_DRIVER)
        build.interpreter = choice.path;
    else if (choice.spec.kind != BUILD_LLAMA_CPP)
        build.program = choice.path;
    else if (chosen)
        preview_llama(setup, &choice, here, machine, &build);
    build.script = choice.spec.script ? unknown_path(setup->arena, choice.spec.script) : NULL;
    build.folder = parent_of(setup->arena, build.program);
    return build;
}

bool staging_preview(Staging *staging, const RunMachine *here, Error *err) {
    const Setup *setup = staging->setup;
    EACH (machine, staging->machines->all) {
        Placement *placement = placement_on(staging, *machine);
        placement->shim = preview_shim(setup, *machine);
        if (!preview_models(setup, placement, err))
            return false;
    }
    EACH (arm, setup->plan->arms)
        if (!arm_build(staging, arm))
            PUSH(setup->arena, staging->builds,
                 (ArmBuild){.machine = arm->machine,
                            .llama = arm->llama,
                            .build = preview_build(staging, here, arm)});
    return true;
}
