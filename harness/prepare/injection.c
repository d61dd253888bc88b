// The shim and the probe are found relative to this program, so that an installation can be moved. They
// always run from a staged copy, so that a rebuild can't change them during a run.
#include "prepare/injection.h"

#include "base/embedded.h"
#include "base/path.h"
#include "base/system.h"
#include "remote/files.h"

static const char *library_name(Arena *a, const Os *os) {
    return format(a, "metalproof-shim.%s", os->library_suffix);
}

static const char *find_folder(Arena *a, const Os *os) {
    const char *own = parent_of(a, own_executable(a)),
               *installed = format(a, "%s/lib/metalproof", parent_of(a, own));
    const char *system = slug(a, os->name);
    Strings folders = STRINGS(path_join(a, own, system), own, path_join(a, installed, system), installed);
    EACH (folder, folders)
        if (is_file(path_join(a, *folder, library_name(a, os))))
            return *folder;
    return NULL;
}

static Files list_files(Arena *a, const char *folder, const char *given, const Os *os) {
    Files files = {0};
    const char *name = library_name(a, os), *device = path_join(a, folder, "metalproof-device.so");
    PUSH(a, files,
         (File){.name = given && is_plain_name(base_name(given)) ? base_name(given) : name,
                .path = or_else(given, path_join(a, folder, name))});
    PUSH(a, files, (File){.name = "metalproof-probe", .path = path_join(a, folder, "metalproof-probe")});
    if (is_file(device))
        PUSH(a, files, (File){.name = base_name(device), .path = device});
    return files;
}

bool shim_find(Arena *a, const Cache *cache, const char *given, const Os *os, ShimFiles *shim, Error *err) {
    const char *folder = find_folder(a, os), *own_hash;
    if (given && !is_file(given))
        return FAIL(err, STATUS_INPUT, "there is no shim at %s; check --shim", given);
    if (!folder)
        return FAIL(
            err, STATUS_SYSTEM,
            "the shim and probe for %s are not beside %s; run `make`, or `make cross` for a Mac from Linux",
            os->name, own_executable(a));
    *shim = (ShimFiles){.files = list_files(a, folder, given, os)};
    EACH (file, shim->files)
        if (!cache_hash(a, cache, file->path, &file->sha256, err))
            return false;
    if (!read_file(a, shim->files.at[0].path, 8 * MIB, &shim->library, err))
        return false;
    shim->dialect = shim_dialect(shim->library);
    if (!cache_hash(a, cache, path_join(a, folder, library_name(a, os)), &own_hash, err))
        return false;
    if (equal(own_hash, shim->files.at[0].sha256)) {
        contents_add(a, &shim->source, "runtime.h", bytes_of(embedded("shim/runtime.h")));
        contents_add(a, &shim->source, "shim.c", bytes_of(embedded("shim/shim.c")));
    }
    return true;
}

ShimFiles shim_foresee(Arena *a, const Os *os) {
    return (ShimFiles){.files = list_files(a, "$SHIM", NULL, os), .dialect = own_dialect};
}

bool shim_stage(Arena *a, const Cache *cache, const ShimFiles *shim, RunMachine *machine, StagedShim *staged,
                Error *err) {
    *staged = (StagedShim){.dialect = shim->dialect, .os = machine->os};
    if (!store_together(a, store_of(a, cache, machine), shim->files.at[0].path, shim->files, &staged->files,
                        err))
        return false;
    staged->library = staged->files.at[0].path;
    staged->probe = staged->files.at[1].path;
    return plain_path(a, machine, &staged->library, err);
}

Pairs shim_variables(Arena *a, const StagedShim *shim, const ShimProfile *profile, bool children) {
    const char *const *names = shim->dialect->variables;
    Pairs variables = {0};
    set_pair(a, &variables, shim->os->injection_variable, shim->library);
    set_pair(a, &variables, names[SETTING_FAMILY], format(a, "%d", profile->family_max));
    set_pair(a, &variables, names[SETTING_THREADGROUP], format(a, "%.0f", profile->threadgroup_memory));
    if (profile->working_set > 0)
        set_pair(a, &variables, names[SETTING_WORKING_SET], format(a, "%.0f", profile->working_set));
    if (!children)
        set_pair(a, &variables, "METALPROOF_SHIM_NO_INHERIT", "1");
    return variables;
}
