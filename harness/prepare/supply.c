#include "prepare/supply.h"

#include "base/embedded.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "remote/files.h"
#include "store/release.h"

bool stage_contents(const Setup *setup, const RunMachine *machine, Contents contents, File *first,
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

bool stage_bytes(const Setup *setup, const RunMachine *machine, const char *name, Bytes bytes, File *staged,
                 Error *err) {
    Contents contents = {0};
    contents_add(setup->arena, &contents, name, bytes);
    return stage_contents(setup, machine, contents, staged, err);
}

bool list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine, const char *path,
                   Files *files, Error *err) {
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

bool deliver_llama(const Setup *setup, Delivery *delivery, Error *err) {
    const BuildChoice *choice = &delivery->choice;
    const RunMachine *machine = delivery->machine;
    const char *path = choice->path;
    if (choice->is_release && !release_obtain(setup->arena, setup->cache, choice->pin, err))
        return false;
    if (choice->is_ours && !machine->target.local && !send_build(setup, &choice->spec, machine, &path, err))
        return false;
    if (!list_and_hash(setup, &choice->spec, machine, path, &delivery->files, err))
        return false;
    build_locate_programs(setup->arena, &choice->spec, delivery->files, delivery->build);
    if (build_ask_help(setup->arena, &choice->spec, machine, delivery->build, err))
        return true;
    if (path != choice->path && !choice->is_release && err->status == STATUS_SYSTEM)
        return build_cannot_move(machine, choice->path, err->message, err);
    return false;
}

bool deliver_program(const Setup *setup, Delivery *delivery, const char *path, Error *err) {
    const BuildSpec *spec = &delivery->choice.spec;
    const RunMachine *machine = delivery->machine;
    File file = {.name = base_name(spec->program), .path = path};
    if (spec->kind == BUILD_DRIVER) {
        delivery->build->interpreter = path;
        if (!stage_bytes(setup, machine, file.name, bytes_of(embedded(spec->program)), &file, err))
            return false;
    }
    delivery->build->program = file.path;
    PUSH(setup->arena, delivery->files, file);
    return target_hash(setup->arena, &machine->target, setup->cache, machine->store, delivery->files, err);
}

static bool obtain_model(const Setup *setup, const ModelPin *pin, const char *given, Model *model,
                         Error *err) {
    return model_obtain(setup->arena, setup->cache, pin, given, model, err);
}

static bool find_shim(const Setup *setup, const Os *os, ShimFiles *shim, Error *err) {
    return shim_find(setup->arena, setup->cache, setup->request->shim, os, shim, err);
}

static bool deliver_build(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                          Error *err) {
    (void)machines;
    const BuildSpec *spec = &delivery->choice.spec;
    const char *path;
    if (!build_choose(setup, delivery->machine, arm, &delivery->choice, err))
        return false;
    if (spec->kind == BUILD_LLAMA_CPP)
        return deliver_llama(setup, delivery, err);
    if (!build_place_executable(setup, delivery->machine, &delivery->choice, &path, err))
        return false;
    if (spec->kind != BUILD_INSTALLED)
        return deliver_program(setup, delivery, path, err);
    delivery->build->program = path;
    return build_identify(setup, spec, delivery->machine, path, &delivery->files, &delivery->build->version,
                          err);
}

const Supply real_supply = {obtain_model, find_shim, deliver_build};
