#include "prepare/staging.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/shell.h"
#include "bundle/contents.h"
#include "engine/engine.h"
#include "engine/server_requests.h"
#include "prepare/fit.h"
#include "remote/files.h"
#include "store/kernel_models.h"

#include <math.h>
#include <sys/stat.h>

Placement *placement_on(Staging *staging, RunMachine *machine) {
    EACH (placement, staging->placements)
        if ((*placement)->machine == machine)
            return *placement;
    Placement *placement = NEW(staging->setup->arena, Placement, 1);
    placement->machine = machine;
    PUSH(staging->setup->arena, staging->placements, placement);
    return placement;
}

const StagedBuild *arm_build(const Staging *staging, const Arm *arm) {
    EACH (entry, staging->builds)
        if (equal(entry->machine, arm->machine) && equal(entry->llama, arm->llama))
            return &entry->build;
    return NULL;
}

const StagedBuild *arm_server(Staging *staging, const Arm *arm) {
    return engine_of(staging->setup->plan)->serves
               ? arm_build(staging, arm)
               : &placement_on(staging, machine_named(staging->machines, arm->machine))->server;
}

Strings arm_environment(Arena *a, Staging *staging, const Arm *arm) {
    Strings env = assignments(a, arm->env);
    const Placement *placement = placement_on(staging, machine_named(staging->machines, arm->machine));
    if (arm->shimmed)
        push_all(a, &env,
                 assignments(a, shim_variables(a, &placement->shim, &arm->shim,
                                               staging->setup->plan->inject_children)));
    return env;
}

Strings program_environment(Arena *a, Staging *staging, const Arm *arm, const StagedBuild *build) {
    Strings env = arm_environment(a, staging, arm);
    const char *injection =
        format(a, "%s=", machine_named(staging->machines, arm->machine)->os->injection_variable);
    EACH (variable, env)
        if (arm->shimmed && build->script && starts_with(*variable, injection))
            *variable = format(a, INJECTION_FOR_CHILD "=%s", *variable);
    return env;
}

bool trial_command(Arena *a, Staging *staging, const Arm *arm, int group, Process *process, Error *err) {
    const Plan *plan = staging->setup->plan;
    process->group = group;
    process->env = program_environment(a, staging, arm, arm_build(staging, arm));
    if (process->kind == KIND_TWIN)
        PUSH(a, process->env, engine_of(plan)->without_tensor_path);
    return engine_of(plan)->command(a, plan, arm_build(staging, arm), group,
                                    samples_asked(plan, arm, process->kind), &process->argv, err);
}

static void add_pin(Staging *staging, const RunMachine *machine, Pin pin, Files files, const char *build) {
    Arena *a = staging->setup->arena;
    pin.machine = machine->name;
    pin.files = file_hashes(a, files);
    pin.start = files_digest(a, pin.files);
    PUSH(a, staging->pins, (StagedPin){.pin = pin, .machine = machine, .files = files, .build = build});
}

static Files only(File *file) {
    return (Files){.at = file, .count = 1, .capacity = 1};
}

bool staging_obtain_models(Staging *staging, Error *err) {
    const Setup *setup = staging->setup;
    if (staging->models)
        return true;
    Pairs wanted = plan_models(setup->arena, setup->plan);
    Model *models = NEW(setup->arena, Model, wanted.count);
    EACH (entry, wanted) {
        const ModelPin *pin;
        if (!lock_model(setup->arena, &setup->lock, entry->value, &pin, err))
            return false;
        if (!staging->supply->model(setup, pin, model_given(setup, entry->key), &models[entry - wanted.at],
                                    err))
            return false;
    }
    if (engine_of(setup->plan)->has_gguf_model && wanted.count &&
        !gguf_check_generates(setup->arena, models->path, err))
        return false;
    staging->models = models;
    return true;
}

// Lists each trial's copies of one of the plan's files. Returns the path that the command is given.
static const char *place_in_folder(Arena *a, Placement *placement, const FolderLayout *layout,
                                   const char *what, const Model *model, Files files) {
    const char *place = pair_value(layout->places, what);
    if (!place) {
        // llama.cpp splits a path at commas and colons.
        const char *name = base_name(model->path);
        bool is_plain = layout->relative || made_of(name, "._-+@") || files.count > 1;
        place = format(a, "../%s/%s", what, is_plain ? name : what);
    }
    EACH (file, files) {
        const char *copy = has_string(layout->packed, what) ? format(a, "%s/", place)
                           : model->pin->folder             ? path_join(a, place, file->name)
                                                : split_gguf_part(a, place, (int)(file - files.at));
        PUSH(a, placement->inputs, (Pair){copy, file->path});
    }
    return layout->relative ? place : format(a, "%s/work/%s", trial_root(a, placement->machine), place);
}

// Such a file may be a key, and must not stay in the guest after the run.
static bool is_small_and_private(const Model *model) {
    struct stat info;
    return stat(model->path, &info) == 0 && S_ISREG(info.st_mode) && !(info.st_mode & (S_IRGRP | S_IROTH)) &&
           (size_t)info.st_size < MIB;
}

static bool place_model(Staging *staging, Placement *placement, const char *what, const Model *model,
                        Error *err) {
    Arena *a = staging->setup->arena;
    RunMachine *machine = placement->machine;
    const ModelPin *locked = model->pin;
    const char *path = model->path;
    Files files = {0};
    EACH (file, model->files)
        PUSH(a, files, *file);
    if (!machine->target.local) {
        const char *store = is_small_and_private(model) ? machine->scratch : machine->store;
        if (!target_stage(a, &machine->target, staging->setup->cache, store, model->files, &files, err))
            return false;
        path = locked->folder ? staged_folder(a, store, files) : files.at[0].path;
    }
    Pin pin = {.what = what,
               .name = locked->name,
               .locked = model_digest(a, locked),
               .version = model_version(a, locked),
               .size = fmax(0, model_size(locked))};
    add_pin(staging, machine, pin, files, NULL);
    const Plan *plan = staging->setup->plan;
    if (engine_of(plan)->folder_layout)
        path = place_in_folder(a, placement, engine_of(plan)->folder_layout(plan), what, model, files);
    else if (!plain_path(a, machine, &path, err))
        return false;
    PUSH(a, placement->files, (Pair){what, path});
    return true;
}

static bool place_models(Staging *staging, RunMachine *machine, Error *err) {
    Placement *placement = placement_on(staging, machine);
    Pairs wanted = plan_models(staging->setup->arena, staging->setup->plan);
    for (size_t i = placement->files.count; i < wanted.count; i++)
        if (!place_model(staging, placement, wanted.at[i].key, &staging->models[i], err))
            return false;
    return true;
}

bool staging_place_shim(Staging *staging, RunMachine *machine, Error *err) {
    const Setup *setup = staging->setup;
    StagedShim *staged = &placement_on(staging, machine)->shim;
    ShimFiles shim;
    if (staged->library)
        return true;
    if (!staging->supply->shim(setup, machine->os, &shim, err))
        return false;
    if (!staging->shim.files.count)
        staging->shim = shim;
    if (!shim_stage(setup->arena, setup->cache, &shim, machine, staged, err))
        return false;
    add_pin(staging, machine, (Pin){.what = "shim"}, only(&staged->files.at[0]), NULL);
    add_pin(staging, machine, (Pin){.what = "probe"}, only(&staged->files.at[1]), NULL);
    return true;
}

bool staging_place_probe(Staging *staging, RunMachine *machine, const char *name, Pairs *files, Error *err) {
    Arena *a = staging->setup->arena;
    Pairs *probes = &placement_on(staging, machine)->probes;
    if (!pair_value(*probes, name)) {
        Arena scratch = {0};
        File staged;
        bool is_staged =
            stage_bytes(staging->setup, machine, name, kernel_model_generate(&scratch, name), &staged, err);
        arena_free(&scratch);
        if (!is_staged)
            return false;
        PUSH(a, *probes, (Pair){name, parent_of(a, staged.path)});
    }
    *files = (Pairs){0};
    PUSH(a, *files, (Pair){"model", pair_value(*probes, name)});
    return true;
}

static bool place_script(const Staging *staging, const RunMachine *machine, const char *script,
                         StagedBuild *build, Error *err) {
    const Setup *setup = staging->setup;
    Pairs wanted = plan_models(setup->arena, setup->plan), here = {0}, beside;
    Contents texts = {0};
    // A dry run may lack a file that the real one would fetch.
    for (size_t i = 0; i < wanted.count; i++)
        if (is_file(staging->models[i].path))
            PUSH(setup->arena, here, (Pair){wanted.at[i].key, staging->models[i].path});
    if (!server_requests(setup->arena, setup->plan, build, here, &beside, err))
        return false;
    contents_add(setup->arena, &texts, base_name(script), bytes_of(embedded(script)));
    EACH (text, beside)
        contents_add(setup->arena, &texts, text->key, bytes_of(text->value));
    File staged;
    if (!stage_contents(setup, machine, texts, &staged, err))
        return false;
    build->script = staged.path;
    return true;
}

static bool place_build(Staging *staging, RunMachine *machine, const Arm *arm, Error *err) {
    const Setup *setup = staging->setup;
    StagedBuild build = {.on_macos = machine->os == &os_macos,
                         .threads = common_threads(staging->machines),
                         .files = placement_on(staging, machine)->files};
    Delivery delivery = {.machine = machine, .build = &build};
    if (!staging->supply->build(setup, staging->machines, arm, &delivery, err))
        return false;

    BuildChoice choice = delivery.choice;
    if (choice.spec.script && !place_script(staging, machine, choice.spec.script, &build, err))
        return false;
    Pin pin = {.what = arm->llama ? format(setup->arena, "build:%s", arm->name) : "build",
               .reported = build.version};
    if (choice.pin) {
        pin.name = choice.pin->name;
        pin.version = choice.pin->version;
        pin.locked = choice.spec.is_in_lock ? choice.pin->executable_sha256 : NULL;
    }
    add_pin(staging, machine, pin, delivery.files,
            choice.spec.kind == BUILD_LLAMA_CPP || choice.spec.kind == BUILD_INSTALLED ? build.program
                                                                                       : NULL);
    LAST(staging->pins).spec = choice.spec;
    PUSH(setup->arena, staging->builds,
         (ArmBuild){.machine = arm->machine, .llama = arm->llama, .build = build});
    return true;
}

static bool place_arm(Staging *staging, const Arm *arm, Error *err) {
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    if (!place_models(staging, machine, err))
        return false;
    if ((arm->shimmed || arm->role != EXTRA) && !staging_place_shim(staging, machine, err))
        return false;
    if (!arm_build(staging, arm) && !place_build(staging, machine, arm, err))
        return false;
    // A flag that the build lacks is found now, and not an hour in.
    for (int group = 0; group < staging->setup->plan->groups; group++)
        if (!trial_command(staging->setup->arena, staging, arm, group, &(Process){0}, err))
            return false;
    return true;
}

bool staging_place_all(Staging *staging, Error *err) {
    if (!staging_obtain_models(staging, err))
        return false;
    EACH (arm, staging->setup->plan->arms)
        if (!place_arm(staging, arm, err))
            return false;
    return true;
}

static bool choose_server(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                          Error *err) {
    if (!build_choose(setup, machine, arm, choice, err))
        return false;
    choice->spec = served_build_spec(setup->plan);
    return true;
}

bool staging_place_server(Staging *staging, const Arm *arm, Error *err) {
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    StagedBuild *server = &placement_on(staging, machine)->server;
    Delivery delivery = {.machine = machine, .build = server};
    *server = *arm_build(staging, arm);
    if (!choose_server(staging->setup, machine, arm, &delivery.choice, err) ||
        !deliver_llama(staging->setup, &delivery, err) ||
        !place_script(staging, machine, delivery.choice.spec.script, server, err))
        return false;
    add_pin(staging, machine, (Pin){.what = "server"}, delivery.files, server->program);
    LAST(staging->pins).spec = delivery.choice.spec;
    return true;
}

int staging_model_context(const Staging *staging) {
    GgufContents contents = {0};
    gguf_read(staging->setup->arena, staging->models[0].path, &contents);
    return contents.context > 0 && contents.context < MAX_CONTEXT ? contents.context : MAX_CONTEXT;
}

const char *staging_server_digest(const Staging *staging) {
    const Setup *setup = staging->setup;
    const RunMachine *guest = machine_in_role(staging->machines, MACHINE_GUEST);
    BuildChoice choice;
    Files files;
    Error absent;
    if (!guest || !choose_server(setup, guest, &setup->plan->core[UNLOCKED], &choice, &absent))
        return NULL;
    return list_and_hash(setup, &choice.spec, choice.is_ours ? NULL : guest, choice.path, &files, &absent)
               ? files_digest(setup->arena, file_hashes(setup->arena, files))
               : NULL;
}

bool staging_hash_again(Staging *staging, Error *err) {
    const Setup *setup = staging->setup;
    Arena *a = setup->arena;
    EACH (staged, staging->pins) {
        const RunMachine *machine = staged->machine;
        if (staged->build &&
            !build_list(a, &staged->spec, &machine->target, staged->build, &staged->files, err))
            return false;
        if (!target_hash(a, &machine->target, setup->cache, machine->store, staged->files, err))
            return false;
        staged->pin.end = files_digest(a, file_hashes(a, staged->files));
        if (!staged->pin.end)
            return FAIL(err, STATUS_SYSTEM, "the %s is gone from the %s; put it back", staged->pin.what,
                        machine->name);
    }
    return true;
}
