#include "prepare/staging.h"

#include "base/embedded.h"
#include "base/sha256.h"
#include "bundle/contents.h"
#include "engine/engine.h"
#include "engine/server_requests.h"
#include "prepare/build.h"
#include "prepare/fit.h"
#include "remote/files.h"
#include "store/kernel_models.h"
#include "store/release.h"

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
    pin.start = machine->target.dry ? NULL : files_digest(a, pin.files);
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
        if (staging->machines->here)
            models[entry - wanted.at] =
                model_foresee(setup->arena, setup->cache, pin, model_given(setup, entry->key));
        else if (!model_obtain(setup->arena, setup->cache, pin, model_given(setup, entry->key),
                               &models[entry - wanted.at], err))
            return false;
    }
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
    if (!shim_find(setup->arena, setup->cache, setup->request->shim, machine->os, &shim, err)) {
        if (!machine->target.dry)
            return false;
        shim = shim_foresee(setup->arena, machine->os);
    }
    if (!staging->shim.files.count)
        staging->shim = shim;
    if (!shim_stage(setup->arena, setup->cache, &shim, machine, staged, err))
        return false;
    add_pin(staging, machine, (Pin){.what = "shim"}, only(&staged->files.at[0]), NULL);
    add_pin(staging, machine, (Pin){.what = "probe"}, only(&staged->files.at[1]), NULL);
    return true;
}

// Puts the contents on a machine, as the files of one folder. *first is the first of them.
static bool stage_contents(const Setup *setup, const RunMachine *machine, Contents contents, File *first,
                           Error *err) {
    Arena *a = setup->arena;
    const char *folder;
    Files files = {0}, there;
    if (!make_temporary_folder(a, &folder, err))
        return false;
    EACH (entry, contents.entries) {
        PUSH(a, files,
             (File){.name = entry->name,
                    .path = path_join(a, folder, entry->name),
                    .sha256 = sha256(a, entry->bytes)});
        if (!write_file(LAST(files).path, entry->bytes, err))
            return false;
    }
    if (!target_stage(a, &machine->target, setup->cache, machine->store, files, &there, err))
        return false;
    remove_tree(folder);
    *first = there.at[0];
    return true;
}

static bool stage_bytes(const Setup *setup, const RunMachine *machine, const char *name, Bytes bytes,
                        File *staged, Error *err) {
    Contents contents = {0};
    contents_add(setup->arena, &contents, name, bytes);
    return stage_contents(setup, machine, contents, staged, err);
}

bool stage_text(const Setup *setup, const RunMachine *machine, const char *name, const char *text,
                File *staged, Error *err) {
    return stage_bytes(setup, machine, name, bytes_of(text), staged, err);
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

static bool list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                          const char *path, Files *files, Error *err) {
    const Target *target = machine ? &machine->target : &this_machine;
    if (!build_list(setup->arena, spec, target, path, files, err))
        return false;
    return target_hash(setup->arena, target, setup->cache, machine ? machine->store : NULL, *files, err);
}

// *path becomes the build's place on the machine.
static bool send_build(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                       const char **path, Error *err) {
    Arena *a = setup->arena;
    Files ours, theirs;
    Error absent;
    if (!list_and_hash(setup, spec, NULL, *path, &ours, err))
        return false;
    if (!build_can_move(a, machine, ours.at[0].path, err))
        return false;
    // An installed build may depend on files around it, so an identical one in the guest is
    // better than a copy.
    bool is_there =
        contains(ours.at[0].name, "/") && list_and_hash(setup, spec, machine, *path, &theirs, &absent);
    if (is_there && equal(files_digest(a, file_hashes(a, ours)), files_digest(a, file_hashes(a, theirs))))
        return true;
    if (!target_stage(a, &machine->target, setup->cache, machine->store, ours, &theirs, err))
        return false;
    *path = theirs.at[0].path;
    return true;
}

static bool place_llama(const Setup *setup, const BuildChoice *choice, const RunMachine *machine,
                        StagedBuild *build, Files *files, Error *err) {
    const char *path = choice->path;
    if (choice->is_release && !release_obtain(setup->arena, setup->cache, choice->pin, err))
        return false;
    if (choice->is_ours && !machine->target.local && !send_build(setup, &choice->spec, machine, &path, err))
        return false;
    if (!list_and_hash(setup, &choice->spec, machine, path, files, err))
        return false;
    build_locate_programs(setup->arena, &choice->spec, *files, build);
    if (build_ask_help(setup->arena, &choice->spec, machine, build, err))
        return true;
    if (path != choice->path && !choice->is_release && err->status == STATUS_SYSTEM)
        return build_cannot_move(machine, choice->path, err->message, err);
    return false;
}

// A build that this machine has is asked for its flags. Of any other, only the path can be guessed.
static bool foresee_llama(const Staging *staging, const BuildChoice *choice, const RunMachine *machine,
                          StagedBuild *build, Files *files, Error *err) {
    const Setup *setup = staging->setup;
    Arena *a = setup->arena;
    const char *program = choice->spec.program, *path = or_else(choice->path, "$LLAMA");
    bool is_here = choice->is_ours || machine->target.local;
    if (is_here && list_and_hash(setup, &choice->spec, NULL, path, files, err)) {
        build_locate_programs(a, &choice->spec, *files, build);
        build_ask_help(a, &choice->spec, staging->machines->here, build, err);
    } else {
        *files = (Files){0};
        PUSH(a, *files,
             (File){.name = program,
                    .path = equal(base_name(path), program) ? path : path_join(a, path, program)});
    }
    if (choice->is_ours && !machine->target.local &&
        !target_stage(a, &machine->target, setup->cache, machine->store, *files, files, err))
        return false;
    build_locate_programs(a, &choice->spec, *files, build);
    return true;
}

// A driver is pinned as our script, and any other program as its executable.
static bool place_executable(const Staging *staging, const BuildChoice *choice, const RunMachine *machine,
                             StagedBuild *build, Files *files, Error *err) {
    const Setup *setup = staging->setup;
    const char *program = choice->spec.program;
    File *file = NEW(setup->arena, File, 1);
    *files = only(file);
    file->name = base_name(program);
    if (machine->target.dry) {
        if (!machine->target.local ||
            !build_place_executable(setup, staging->machines->here, choice, &file->path, err))
            file->path = choice->path;
    } else if (!build_place_executable(setup, machine, choice, &file->path, err)) {
        return false;
    }
    if (choice->spec.kind == BUILD_INSTALLED && !machine->target.dry) {
        build->program = file->path;
        return build_identify(setup, &choice->spec, machine, file->path, files, &build->version, err);
    }
    if (choice->spec.kind == BUILD_DRIVER) {
        build->interpreter = file->path;
        if (!stage_text(setup, machine, file->name, embedded(program), file, err))
            return false;
    }
    build->program = file->path;
    return target_hash(setup->arena, &machine->target, setup->cache, machine->store, *files, err);
}

static bool place_build(Staging *staging, RunMachine *machine, const Arm *arm, Error *err) {
    const Setup *setup = staging->setup;
    StagedBuild build = {.on_macos = machine->os == &os_macos,
                         .threads = common_threads(staging->machines),
                         .files = placement_on(staging, machine)->files};
    BuildChoice choice;
    Files files;
    // What this machine lacks may be there by the time of the real run.
    if (!build_choose(setup, machine, arm, &choice, err) && !machine->target.dry)
        return false;
    bool placed = choice.spec.kind != BUILD_LLAMA_CPP
                      ? place_executable(staging, &choice, machine, &build, &files, err)
                  : machine->target.dry ? foresee_llama(staging, &choice, machine, &build, &files, err)
                                        : place_llama(setup, &choice, machine, &build, &files, err);
    if (!placed)
        return false;

    if (choice.spec.script && !place_script(staging, machine, choice.spec.script, &build, err))
        return false;
    Pin pin = {.what = arm->llama ? format(setup->arena, "build:%s", arm->name) : "build",
               .reported = build.version};
    if (choice.pin) {
        pin.name = choice.pin->name;
        pin.version = choice.pin->version;
        pin.locked = choice.spec.is_in_lock ? choice.pin->executable_sha256 : NULL;
    }
    add_pin(staging, machine, pin, files,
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
    BuildChoice choice;
    Files files;
    *server = *arm_build(staging, arm);
    if (!choose_server(staging->setup, machine, arm, &choice, err) ||
        !place_llama(staging->setup, &choice, machine, server, &files, err) ||
        !place_script(staging, machine, choice.spec.script, server, err))
        return false;
    add_pin(staging, machine, (Pin){.what = "server"}, files, server->program);
    LAST(staging->pins).spec = choice.spec;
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
