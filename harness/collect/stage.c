#include "collect/stage.h"

#include "collect/preflight.h"

void pin_files(Session *s, Site *site, Pin pin, Files files, const char *build) {
    pin.machine = site->name;
    pin.files = file_hashes(s->arena, files);
    pin.start = files_digest(s->arena, pin.files);
    PUSH(s->arena, s->record.pins, pin);
    PUSH(s->arena, s->watches, (Watch){site, pin.what, files, build});
}

static bool runs_an_arm(const Session *s, const Site *site) {
    EACH (arm, s->record.plan.arms)
        if (equal(arm->machine, site->name))
            return true;
    return false;
}

static bool place_model(Session *s, Site *site, const char *what, const Model *model, Error *err) {
    Arena *a = s->arena;
    const ModelPin *locked = model->pin;
    const char *path = model->path;
    Files files = {0};
    EACH (file, model->files)
        PUSH(a, files, *file);
    if (!site->target.local) {
        if (!target_stage(a, &site->target, &s->cache, site->store, model->files, &files, err))
            return false;
        path = locked->folder ? staged_folder(a, site->store, files) : files.at[0].path;
    }
    Pin pin = {.what = what,
               .name = locked->name,
               .locked = model_digest(a, locked),
               .version =
                   locked->repository ? format(a, "%s@%s", locked->repository, locked->revision) : NULL};
    pin_files(s, site, pin, files, NULL);
    if (!plain_path(s, site, &path, err))
        return false;
    PUSH(a, site->files, (Pair){what, path});
    return true;
}

Pairs plan_models(Arena *a, const Plan *plan) {
    Pairs models = {0};
    if (plan->model)
        PUSH(a, models, (Pair){"model", plan->model});
    EACH (file, plan->files)
        PUSH(a, models, *file);
    return models;
}

const char *model_given(const Session *s, const char *what) {
    return equal(what, "model") ? s->request.model : NULL;
}

bool obtain_models(Session *s, Error *err) {
    Pairs wanted = plan_models(s->arena, &s->record.plan);
    s->models = NEW(s->arena, Model, wanted.count);
    EACH (entry, wanted) {
        const ModelPin *pin;
        if (!lock_model(s->arena, &s->lock, entry->value, &pin, err) ||
            !model_obtain(s->arena, &s->cache, pin, model_given(s, entry->key), &s->models[entry - wanted.at],
                          err))
            return false;
    }
    return true;
}

const Tools *arm_tools(const Session *s, const Arm *arm) {
    // Arms on one machine share a build, unless one names its own.
    EACH (entry, s->equipment)
        if (equal(entry->machine, arm->machine) && equal(entry->llama, arm->llama))
            return &entry->tools;
    return NULL;
}

bool stage_all(Session *s, Error *err) {
    const Plan *plan = &s->record.plan;
    Pairs wanted = plan_models(s->arena, plan);
    EACH (site, s->sites)
        EACH (entry, wanted)
            if (runs_an_arm(s, *site) &&
                !place_model(s, *site, entry->key, &s->models[entry - wanted.at], err))
                return false;

    EACH (arm, plan->arms) {
        Site *site = session_site(s, arm->machine);
        Equipment equipment = {arm->machine, arm->llama, {0}};
        if ((arm->shimmed || arm->role != EXTRA) && !kit_stage(s, site, err))
            return false;
        if (arm_tools(s, arm))
            continue;
        if (!build_stage(s, arm, &equipment.tools, err) ||
            !inspect_program(s, site, arm->machine,
                             or_else(equipment.tools.interpreter, equipment.tools.program), err))
            return false;
        if (!arm->llama)
            inspect_tools(s, arm->machine, &equipment.tools);
        PUSH(s->arena, s->equipment, equipment);
    }

    // A flag that the build lacks is found now, and not an hour in.
    EACH (arm, plan->arms)
        for (int job = 0; job < plan->jobs; job++)
            if (!engine_of(plan)->command(s->arena, plan, arm_tools(s, arm), job, arm->samples, &(Strings){0},
                                          err))
                return false;
    return true;
}

bool pins_finish(Session *s, Error *err) {
    EACH (watch, s->watches) {
        Site *site = watch->site;
        if ((watch->build && !build_list(s, &site->target, watch->build, &watch->files, err)) ||
            !target_hash(s->arena, &site->target, &s->cache, site->store, watch->files, err))
            return false;
        Pin *pin = &s->record.pins.at[watch - s->watches.at];
        pin->end = files_digest(s->arena, file_hashes(s->arena, watch->files));
        if (!pin->end)
            return FAIL(err, STATUS_SYSTEM, "the %s is gone from the %s; put it back", watch->what,
                        site->name);
    }
    return true;
}
