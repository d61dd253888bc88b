#include "engine/plan_reading.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "engine/engine.h"
#include "plan/setting.h"
#include "plan/workloads.h"

#include <string.h>

static const Engine *read_engine(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    Strings names = {0}, keys = {0};
    PUSH(r->arena, keys, PLAN_KEYS);
    const Engine *const *row = engines;
    do {
        PUSH(r->arena, names, (*row)->name);
        PUSH(r->arena, keys, (*row)->plan_keys);
    } while (*++row);
    json_keys(r, plan->source, "name", join(r->arena, keys, " "));
    const char *name = json_choice(r, plan->source, "engine", join(r->arena, names, " "), defaults->engine);
    const Engine *engine = engines[0];
    for (const Engine *const *each = engines + 1; *each; each++)
        engine = equal((*each)->name, name) ? *each : engine;
    plan->runner = engine->name;
    const Json *item;
    cJSON_ArrayForEach (item, plan->source)
        if (!among(item->string, "name " PLAN_KEYS) && !among(item->string, engine->plan_keys))
            json_fail(r, item, "\"%s\" means nothing to the %s engine; remove it", item->string,
                      engine->name);
    return engine;
}

void plan_read(JsonReader *r, const Json *source, const PlanDefaults *defaults, bool imported, Plan *plan) {
    *plan = (Plan){.source = source, .imported = imported};
    plan->engine = read_engine(r, defaults, plan);
    plan_read_names(r, plan);
    if (!imported)
        plan->engine->read_plan(r, defaults, plan);
    plan_read_schedule(r, defaults, plan);
    EACH (arm, plan->arms)
        if (arm->flags.count && !among("flags", plan->engine->plan_keys))
            json_fail(
                r, member(source, "extra_arms"),
                "the %s engine can't give an extra arm flags of its own. Try a variable, as NAME=VALUE, or "
                "make one run for each setting",
                plan->engine->name);
}

static bool no_such_plan(Arena *a, const char *name, Error *err) {
    const char *file = format(a, "%s.json", name);
    return FAIL(err, STATUS_INPUT,
                "there is no plan \"%s\"; did you mean \"%s\"? A plan is a JSON file or one of: %s", name,
                is_file(file) ? file : nearest(a, name, BUILTIN_PLANS), BUILTIN_PLANS);
}

bool plan_load(Arena *a, const char *name, Plan *plan, Error *err) {
    const char *text = among(name, BUILTIN_PLANS) ? embedded(format(a, "plans/%s.json", name)) : NULL;
    if (!text && !path_exists(name) && !strpbrk(name, "/."))
        return no_such_plan(a, name, err);
    if (!text && !read_text(a, name, MIB / 4, &text, err))
        return false;
    JsonReader r;
    if (!json_open(&r, a, name, text, err))
        return false;
    plan_read(&r, r.root, &plan_defaults, false, plan);
    return !r.failed;
}

bool plan_amend(Arena *a, Plan *plan, const Json *document, const char *cause, Error *err) {
    JsonReader r = {.arena = a, .name = cause, .err = err};
    plan_read(&r, document, &plan_defaults, false, plan);
    return !r.failed;
}

void put_lean_samples(Json *document) {
    Json *samples = put_object(document, "samples");
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        put_number(samples, role_names[role], role == STOCK ? 1 : 3);
}

static void put_quick(const Plan *plan, Json *document) {
    put_number(document, "rounds", 3);
    if (plan->core[UNLOCKED].samples > 1)
        put_lean_samples(document);
}

bool plan_override(Arena *a, Plan *plan, const Overrides *overrides, Error *err) {
    Json *document = json_copy(a, plan->source);
    if (overrides->quick)
        put_quick(plan, document);
    if (overrides->rehearsal)
        put_bool(document, "rehearsal", true);
    if (overrides->workloads && !workloads_put(a, document, overrides->workloads, err))
        return false;
    if (overrides->rounds) {
        put_number(document, "rounds", overrides->rounds);
        put_bool(document, "full_stock", true);
    }
    if (overrides->samples)
        put_number(document, "samples", overrides->samples);
    if (overrides->context) {
        put_number(document, "context", overrides->context);
        put_bool(document, "context_may_shrink", false);
    }
    if (overrides->timeout)
        put_number(object_at(document, "limits"), "timeout_seconds", overrides->timeout);
    if (overrides->profile)
        put_text(put_object(document, "shim"), "profile", overrides->profile);
    if (overrides->build)
        put_text(document, "build", overrides->build);
    EACH (variable, overrides->env) {
        if (!check_typed_variable(*variable, err))
            return false;
        put_text(object_at(document, "env"), copy_n(a, *variable, strcspn(*variable, "=")),
                 text_after(*variable, "="));
    }
    if (overrides->arms) {
        put_strings(document, "arms", split(a, replace_all(a, overrides->arms, " ", ","), ','));
    } else if (overrides->without_host) {
        Json *arms = put_array(document, "arms");
        EACH (arm, plan->arms)
            if (arm->runs_on != MACHINE_HOST)
                put_text(arms, NULL, arm->name);
    }
    EACH (setting, overrides->tries)
        if (!setting_put(a, document, *setting, err))
            return false;
    return plan_amend(a, plan, document, "with these options", err);
}

void plan_rename(Arena *a, Plan *plan, const char *name) {
    Json *document = json_copy(a, plan->source);
    put_text(document, "name", name);
    plan->source = document;
    plan->name = name;
}

Json *plan_resolved(Arena *a, const Plan *plan) {
    Json *document = json_copy(a, plan->source);
    put_text(document, "engine", plan->engine->name);
    plan_put_defaults(plan, document);
    if (plan->workloads.count && plan->engine->put_defaults)
        plan->engine->put_defaults(plan, document);
    return document;
}
