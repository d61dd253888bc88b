// A dry run looks only at this machine. Another machine's cache is written as $CACHE, and what is
// not downloaded yet is shown where it will be.
#include "collect/collect.h"

#include "collect/stage.h"

static const char *there(Arena *a, const Site *site, const char *store, Files files) {
    return path_join(a,
                     files.at[0].sha256 ? staged_folder(a, site->target.local ? store : "$CACHE", files)
                                        : "$CACHE/staged/HASH",
                     files.at[0].name);
}

static bool preview_models(Session *s, Site *site, Error *err) {
    Arena *a = s->arena;
    Pairs wanted = plan_models(a, &s->record.plan);
    EACH (entry, wanted) {
        const ModelPin *pin;
        if (!lock_model(a, &s->lock, entry->value, &pin, err))
            return false;
        const char *path = or_else(model_given(s, entry->key), or_else(model_find(a, &s->cache, pin),
                                                                       model_destination(a, &s->cache, pin)));
        if (!site->target.local)
            path = format(a, "$CACHE/staged/%.16s/%s", or_else(model_digest(a, pin), "HASH"),
                          pin->folder ? "" : base_name(pin->files.at[0].name));
        PUSH(a, site->files, (Pair){entry->key, path});
    }
    return true;
}

static Tools preview_build(Session *s, const Site *here, const Arm *arm) {
    Arena *a = s->arena;
    const Site *site = session_site(s, arm->machine);
    Needs needs = engine_of(&s->record.plan)->needs(&s->record.plan);
    const char *python =
        equal(site->name, "guest") ? or_else(s->request.guest_python, s->request.python) : s->request.python;
    Tools tools = {.files = site->files,
                   .on_macos = site->os == &os_macos,
                   .interpreter = or_else(python, DRIVER_ENVIRONMENT "/bin/python"),
                   .program = needs.kind == BUILD_PROGRAM
                                  ? needs.program
                                  : format(a, "$CACHE/staged/HASH/%s", base_name(needs.program))};
    const char *named = build_named_for(s, arm), *path = named;
    Files files;
    Error absent;
    if (needs.kind != BUILD_LLAMA_CPP || (!path && !build_source(s, site->os, &path, &absent)))
        return tools;
    if (named || site->target.local)
        tools.program = equal(base_name(path), needs.program) ? path : path_join(a, path, needs.program);
    if (build_list(s, NULL, path, &files, &absent) &&
        target_hash(a, &here->target, &s->cache, NULL, files, &absent)) {
        build_tools(s, files, &tools);
        if (!build_ask_help(s, here, &tools, &absent))
            tools.help = NULL;
        if (!named && !site->target.local)
            tools.program = there(a, site, s->cache.folder, files);
    }
    tools.folder = parent_of(a, tools.program);
    return tools;
}

bool preview(Session *s, Error *err) {
    Arena *a = s->arena;
    const Site *here = open_this_machine(s, err);
    if (!here)
        return false;
    EACH (entry, s->sites) {
        Site *site = *entry;
        Files kit;
        Error absent;
        site->os = site->target.local || s->record.plan.rehearsal ? here->os : &os_macos;
        site->shim = kit_find(s, site->os, &kit, &absent)
                         ? there(a, site, s->cache.folder, kit)
                         : format(a, "$CACHE/staged/HASH/metalproof-shim.%s", site->os->library_suffix);
        if (!preview_models(s, site, err))
            return false;
    }
    EACH (arm, s->record.plan.arms)
        if (!arm_tools(s, arm))
            PUSH(a, s->equipment, (Equipment){arm->machine, arm->llama, preview_build(s, here, arm)});
    return true;
}
