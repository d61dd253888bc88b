// The shim and the probe. They are found relative to this program, so that a prefix can be moved,
// and always run from a staged copy, so that a rebuild can't change them under a run.
#include "collect/stage.h"

#include "base/embedded.h"
#include "base/sha256.h"

#include <string.h>

static const char *kit_folder(Arena *a, const Os *os) {
    const char *own = parent_of(a, own_executable(a)),
               *installed = format(a, "%s/lib/metalproof", parent_of(a, own));
    const char *system = slug(a, os->name);
    Strings folders = STRINGS(path_join(a, own, system), own, path_join(a, installed, system), installed);
    EACH (folder, folders)
        if (is_file(format(a, "%s/metalproof-shim.%s", *folder, os->library_suffix)))
            return *folder;
    return NULL;
}

bool kit_find(Session *s, const Os *os, Files *kit, Error *err) {
    Arena *a = s->arena;
    const char *folder = kit_folder(a, os), *name = format(a, "metalproof-shim.%s", os->library_suffix),
               *given = s->request.shim;
    if (given && !is_file(given))
        return FAIL(err, STATUS_INPUT, "there is no shim at %s; check --shim", given);
    if (!folder)
        return FAIL(
            err, STATUS_SYSTEM,
            "the shim and probe for %s are not beside %s; run `make`, or `make cross` for a Mac from Linux",
            os->name, own_executable(a));
    *kit = (Files){0};
    PUSH(a, *kit,
         (File){.name = given && is_plain_name(base_name(given)) ? base_name(given) : name,
                .path = or_else(given, path_join(a, folder, name))});
    PUSH(a, *kit, (File){.name = "metalproof-probe", .path = path_join(a, folder, "metalproof-probe")});
    const char *device = path_join(a, folder, "metalproof-device.so");
    if (is_file(device))
        PUSH(a, *kit, (File){.name = base_name(device), .path = device});
    EACH (file, *kit)
        if (!cache_hash(a, &s->cache, file->path, &file->sha256, err))
            return false;

    Record *record = &s->record;
    if (record->shim_name)
        return true;
    if (!read_file(a, kit->at[0].path, 8 * MIB, &record->shim, err))
        return false;
    record->shim_name = kit->at[0].name;
    s->shim_prefix = memmem(record->shim.data, record->shim.size, "TART_METAL_", strlen("TART_METAL_"))
                         ? "TART_METAL_"
                         : "LUME_METAL_";
    const char *ours = kit->at[0].sha256;
    if (given && !cache_hash(a, &s->cache, path_join(a, folder, name), &ours, err))
        return false;
    Strings sources = STRINGS("runtime.h", "shim.c");
    EACH (source, sources)
        if (equal(ours, kit->at[0].sha256))
            contents_add(a, &record->shim_source, *source, bytes_of(embedded(format(a, "shim/%s", *source))));
    return true;
}

bool kit_stage(Session *s, Site *site, Error *err) {
    Files kit, staged;
    if (site->shim)
        return true;
    if (!kit_find(s, site->os, &kit, err) ||
        !target_stage(s->arena, &site->target, &s->cache, site->store, kit, &staged, err))
        return false;
    pin_files(s, site, (Pin){.what = "shim"}, (Files){&staged.at[0], 1, 1}, NULL);
    pin_files(s, site, (Pin){.what = "probe"}, (Files){&staged.at[1], 1, 1}, NULL);
    site->shim = staged.at[0].path;
    site->probe = staged.at[1].path;
    return plain_path(s, site, &site->shim, err);
}

Strings arm_environment(Arena *a, const Session *s, const Site *site, const Arm *arm) {
    Strings env = {0};
    EACH (variable, arm->env)
        PUSH(a, env, format(a, "%s=%s", variable->key, variable->value));
    if (!arm->shimmed)
        return env;
    const char *prefix = or_else(s->shim_prefix, "LUME_METAL_");
    PUSH(a, env, format(a, "%s=%s", site->os->injection_variable, site->shim));
    PUSH(a, env, format(a, "%sAPPLE_FAMILY_MAX=%d", prefix, arm->shim.family_max));
    PUSH(a, env, format(a, "%sMAX_THREADGROUP_MEMORY=%.0f", prefix, arm->shim.threadgroup_memory));
    if (arm->shim.working_set > 0)
        PUSH(a, env, format(a, "%sRECOMMENDED_WORKING_SET_SIZE=%.0f", prefix, arm->shim.working_set));
    if (!s->record.plan.inject_children)
        PUSH(a, env, "METALPROOF_SHIM_NO_INHERIT=1");
    return env;
}
