#include "prepare/staging.h"

#include "base/path.h"
#include "base/shell.h"
#include "prepare/engine_io.h"
#include "prepare/fit.h"
#include "prepare/snapshot.h"
#include "remote/files.h"
#include "store/gguf.h"
#include "store/private.h"

#include <math.h>
#include <sys/stat.h>

Holdings *holdings_of(Staging *staging, RunMachine *machine) {
    EACH (held, staging->holdings)
        if ((*held)->machine == machine)
            return *held;
    Holdings *held = NEW(staging->setup->arena, Holdings, 1);
    held->machine = machine;
    PUSH(staging->setup->arena, staging->holdings, held);
    return held;
}

const StagedBuild *staged_build(const Staging *staging, const Arm *arm, const char *what) {
    EACH (entry, staging->builds)
        if (equal(entry->what, what) && equal(entry->machine, arm->machine) &&
            equal(entry->llama, arm->llama))
            return &entry->build;
    return NULL;
}

const StagedBuild *arm_build(const Staging *staging, const Arm *arm) {
    return staged_build(staging, arm, "build");
}

Strings arm_environment(Arena *a, Staging *staging, const Arm *arm) {
    Strings env = assignments(a, arm->env);
    const Holdings *held = holdings_of(staging, machine_named(staging->machines, arm->machine));
    if (arm->shimmed)
        push_all(a, &env,
                 assignments(
                     a, shim_variables(a, &held->shim, &arm->shim, staging->setup->plan->inject_children)));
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
    const Plan *plan = plan_for_arm(a, staging->setup->plan, arm);
    process->group = group;
    process->env = program_environment(a, staging, arm, arm_build(staging, arm));
    if (process->kind == KIND_NO_TENSOR_PATH)
        PUSH(a, process->env, plan->engine->without_tensor_path);
    return plan->engine->command(a, plan, arm_build(staging, arm), group,
                                 samples_asked(plan, arm, process->kind), &process->argv, err);
}

// Returns each file's name and hash. A private file gets a keyed hash, since a dictionary attack could
// recover a small file from its plain hash.
static Pairs pinned_hashes(const Setup *setup, Files files) {
    Pairs hashes = file_hashes(setup->arena, files);
    for (size_t i = 0; i < files.count; i++)
        if (files.at[i].is_private && files.at[i].sha256)
            hashes.at[i].value = private_hash(setup->arena, setup_key_path(setup), !setup->cache->read_only,
                                              files.at[i].sha256);
    return hashes;
}

static void add_pin(Staging *staging, const RunMachine *machine, Pin pin, Files files) {
    Arena *a = staging->setup->arena;
    pin.machine = machine->name;
    pin.files = pinned_hashes(staging->setup, files);
    pin.start = files_digest(a, pin.files);
    PUSH(a, staging->pins, (StagedPin){.pin = pin, .machine = machine, .files = files});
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
    if (setup->plan->engine->has_gguf_model && wanted.count &&
        !gguf_check_generates(setup->arena, models->path, err))
        return false;
    staging->models = models;
    return true;
}

static Pin pin_for(const Setup *setup, const char *what, const Model *model) {
    Arena *a = setup->arena;
    Pin pin = {.what = what,
               .name = model->pin->name,
               .locked = model_digest(a, model->pin),
               .version = model_version(a, model->pin),
               .size = fmax(0, model_size(model->pin))};
    EACH (file, model->files)
        if (file->is_private || (is_pack(file->name) && !pin.scheme))
            pin.scheme = file->is_private ? "private" : "packed";
    // The expected digest must be keyed too. The plain hashes were already checked against the lock, when the
    // files were obtained.
    if (equal(pin.scheme, "private"))
        pin.locked = files_digest(a, pinned_hashes(setup, model->files));
    return pin;
}

// Files that were stored apart get a folder of links, so that a program finds them side by side. Sets *path
// to the model in that folder.
static bool link_together(Arena *a, const RunMachine *machine, const char *what, const Model *model,
                          Files files, const char **path, Error *err) {
    const char *folder = format(a, "%s/files/%s", machine->scratch, what);
    Pairs links = {0};
    EACH (file, files)
        PUSH(a, links, (Pair){path_join(a, folder, file->name), file->path});
    *path = model->pin->folder ? folder : links.at[0].key;
    return target_link(a, &machine->target, links, err);
}

static bool stage_model(Staging *staging, Holdings *held, const char *what, const Model *model, Error *err) {
    const Setup *setup = staging->setup;
    Arena *a = setup->arena;
    RunMachine *machine = held->machine;
    const EngineIo *io = io_of(setup->plan->engine);
    Files files = {0};
    EACH (file, model->files)
        PUSH(a, files, *file);
    bool is_copied = !machine->target.local;
    if (is_copied && !store_apart(a, store_of(a, setup->cache, machine),
                                  snapshot_source(a, what, model->path), model->files, &files, err))
        return false;
    add_pin(staging, machine, pin_for(setup, what, model), files);

    const char *path = is_copied ? files.at[0].path : model->path;
    if (io->stage_file)
        path = io->stage_file(a, setup->plan, held, what, model, files);
    else if ((is_copied && (model->pin->folder || files.count > 1) &&
              !link_together(a, machine, what, model, files, &path, err)) ||
             !plain_path(a, machine, &path, err))
        return false;
    PUSH(a, held->files, (Pair){what, path});
    return true;
}

static bool stage_models(Staging *staging, RunMachine *machine, Error *err) {
    Holdings *held = holdings_of(staging, machine);
    Pairs wanted = plan_models(staging->setup->arena, staging->setup->plan);
    for (size_t i = held->files.count; i < wanted.count; i++)
        if (!stage_model(staging, held, wanted.at[i].key, &staging->models[i], err))
            return false;
    return true;
}

bool stage_shim(Staging *staging, RunMachine *machine, Error *err) {
    const Setup *setup = staging->setup;
    StagedShim *staged = &holdings_of(staging, machine)->shim;
    ShimFiles shim;
    if (staged->library)
        return true;
    if (!staging->supply->shim(setup, machine->os, &shim, err))
        return false;
    if (!staging->shim.files.count || machine->role == MACHINE_GUEST)
        staging->shim = shim;
    if (!shim_stage(setup->arena, setup->cache, &shim, machine, staged, err))
        return false;
    add_pin(staging, machine, (Pin){.what = "shim"}, only(&staged->files.at[0]));
    add_pin(staging, machine, (Pin){.what = "probe"}, only(&staged->files.at[1]));
    return true;
}

void staging_add_build(Staging *staging, const Arm *arm, const char *what, Pin pin,
                       const Delivery *delivery) {
    Arena *a = staging->setup->arena;
    pin.what = arm->llama ? format(a, "%s:%s", what, arm->name) : what;
    add_pin(staging, delivery->machine, pin, delivery->files);
    LAST(staging->pins).spec = delivery->choice.spec;
    LAST(staging->pins).program = delivery->build->program;
    PUSH(a, staging->builds,
         (ArmBuild){.what = what, .machine = arm->machine, .llama = arm->llama, .build = *delivery->build});
}

static bool stage_build(Staging *staging, RunMachine *machine, const Arm *arm, Error *err) {
    const Setup *setup = staging->setup;
    const EngineIo *io = io_of(setup->plan->engine);
    StagedBuild build = {.on_macos = machine->os == &os_macos,
                         .threads = common_threads(staging->machines),
                         .files = holdings_of(staging, machine)->files};
    Delivery delivery = {.machine = machine, .build = &build};
    if (!staging->supply->build(setup, staging->machines, arm, &delivery, err))
        return false;
    if (io->stage_beside_build && !io->stage_beside_build(staging, machine, &build, err))
        return false;
    const BuildPin *locked = delivery.choice.pin;
    Pin pin = {.reported = build.version};
    if (locked) {
        pin.name = locked->name;
        pin.version = locked->version;
        pin.locked = delivery.choice.spec.is_in_lock ? locked->executable_sha256 : NULL;
    }
    staging_add_build(staging, arm, "build", pin, &delivery);
    return true;
}

bool stage_arm(Staging *staging, const Arm *arm, Error *err) {
    RunMachine *machine = machine_named(staging->machines, arm->machine);
    if (!stage_models(staging, machine, err))
        return false;
    if ((arm->shimmed || arm->role != EXTRA) && !stage_shim(staging, machine, err))
        return false;
    if (!arm_build(staging, arm) && !stage_build(staging, machine, arm, err))
        return false;
    // Build each command line once now, so that a flag that the build lacks fails at once, not an hour into
    // the run.
    for (int group = 0; group < staging->setup->plan->groups; group++)
        if (!trial_command(staging->setup->arena, staging, arm, group, &(Process){0}, err))
            return false;
    return true;
}

bool stage_all(Staging *staging, Error *err) {
    if (!staging_obtain_models(staging, err))
        return false;
    EACH (arm, staging->setup->plan->arms)
        if (!stage_arm(staging, arm, err))
            return false;
    return true;
}

bool staging_hash_again(Staging *staging, Error *err) {
    const Setup *setup = staging->setup;
    Arena *a = setup->arena;
    EACH (staged, staging->pins) {
        const RunMachine *machine = staged->machine;
        if (staged->program && staged->spec.kind->list &&
            !staged->spec.kind->list(a, &staged->spec, &machine->target, staged->program, &staged->files,
                                     err))
            return false;
        if (!target_hash(a, &machine->target, setup->cache, machine->store, staged->files, err))
            return false;
        Pairs hashes = pinned_hashes(setup, staged->files);
        staged->pin.end = files_digest(a, hashes);
        staged->pin.changed = first_changed_file(staged->pin.files, hashes);
        if (!staged->pin.end)
            return FAIL(err, STATUS_SYSTEM, "%s, of the %s, is gone from the %s; put it back",
                        or_else(staged->pin.changed, "a file"), staged->pin.what, machine->name);
    }
    return true;
}
