#include "prepare/supply.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "engine/engine.h"
#include "prepare/snapshot.h"
#include "remote/files.h"

bool stage_contents(const Setup *setup, const RunMachine *machine, Contents contents, File *first,
                    Error *err) {
    Arena *a = setup->arena;
    const char *folder;
    // The label includes the plan's name, so that one plan's version of these files does not replace
    // another's.
    const char *source = format(a, "%s %s", setup->plan->name, contents.entries.at[0].name);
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
    if (!store_together(a, store_of(a, setup->cache, machine), source, files, &there, err))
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

static bool obtain_model(const Setup *setup, const ModelPin *pin, const char *given, Model *model,
                         Error *err) {
    if (snapshot_holds(setup, pin))
        return snapshot_open(setup, pin, given, model, err);
    if (!model_obtain(setup->arena, setup->cache, pin, given, model, err))
        return false;
    EACH (file, model->files)
        file->is_private = !pin->repository && !pin->generated && is_private_file(file->path);
    return true;
}

static bool find_shim(const Setup *setup, const Os *os, ShimFiles *shim, Error *err) {
    return shim_find(setup->arena, setup->cache, setup->request->shim, os, shim, err);
}

static bool deliver_build(const Setup *setup, const Machines *machines, const Arm *arm, Delivery *delivery,
                          Error *err) {
    (void)machines;
    BuildSpec spec = setup->plan->engine->build_spec(setup->plan);
    return build_choose(setup, delivery->machine, arm, spec, &delivery->choice, err) &&
           delivery->choice.spec.kind->deliver(setup, delivery, err);
}

const Supply real_supply = {obtain_model, find_shim, deliver_build};
