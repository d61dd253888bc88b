#include "prepare/setup.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "engine/engine.h"
#include "judge/identity.h"
#include "store/private.h"
#include "store/release.h"

bool request_lacks_host(const Request *request) {
    return equal(request->guest, "local") && !request->host;
}

bool setup_pin_release(Setup *setup, Error *err) {
    Arena *a = setup->arena;
    Plan *plan = setup->plan;
    const BuildPin *known;
    BuildPin pin;
    if (!setup->request->overrides.build || !plan->build ||
        lock_build(a, &setup->lock, plan->build, &known, err))
        return true;
    if (!release_pin(a, setup->cache, plan->build, plan->rehearsal && !setup->request->guest, &pin, err))
        return false;
    if (!lock_build(a, &setup->lock, pin.name, &known, err))
        PUSH(a, setup->lock.builds, pin);
    return plan_override(a, plan, &(Overrides){.build = pin.name}, err);
}

const char *name_for_file(Arena *a, const char *path) {
    const char *name =
        format(a, "%.*s", LONGEST_FILE_NAME, slug(a, without_suffix(a, base_name(path), ".gguf")));
    return is_plain_name(name) ? name : "unnamed";
}

// Drops an unused pin of this name that came from ./models.lock. Otherwise the name of the user's file would
// depend on the working folder, and pinning a model there would rename a nightly run.
static void drop_unused_local_pin(Setup *setup, const char *name) {
    Pairs used = plan_models(setup->arena, setup->plan);
    EACH (entry, used)
        if (equal(entry->value, name))
            return;
    EACH (pin, setup->lock.models)
        if (pin->is_local_only && equal(pin->name, name))
            *pin = setup->lock.models.at[--setup->lock.models.count];
}

// A name stands for one hash, so another file with the same name gets a suffix.
const char *setup_add_new_pin(Setup *setup, ModelPin *pin, const char *path, bool is_model) {
    Arena *a = setup->arena;
    const char *digest = model_digest(a, pin);
    pin->name = name_for_file(a, path);
    if (borrowed_model_name(a, &(Plan){.name = pin->name, .title = pin->name}, digest, NULL))
        pin->name = format(a, "own-%s", pin->name);
    const char *stem = pin->name;
    drop_unused_local_pin(setup, stem);
    for (int tries = 0; lock_has_model(&setup->lock, pin->name); tries++)
        pin->name = tries || !is_model ? format(a, "%s-%d", stem, tries + 1 + !is_model)
                                       : format(a, "%s-%.6s", stem, digest);
    PUSH(a, setup->lock.models, *pin);
    return pin->name;
}

bool setup_override(Setup *setup, Error *err) {
    const Request *request = setup->request;
    Overrides overrides = setup->overrides;
    overrides.without_host = request_lacks_host(request);
    // Several plans may share one command line, and --build applies to those that can use it.
    bool has_releases = setup->plan->engine->build_spec(setup->plan).has_releases;
    overrides.build = has_releases ? overrides.build : NULL;
    if (overrides.context && !setup->plan->engine->has_gguf_model) {
        inform("warning: %s has no model to serve, so --context does not apply to it", setup->plan->name);
        overrides.context = 0;
    }
    if (!plan_has_trials(setup->plan) && (overrides.workloads || overrides.rounds || overrides.samples)) {
        inform("warning: %s measures no speed, so --workloads, --rounds and --samples do not apply to it",
               setup->plan->name);
        overrides.workloads = NULL;
    }
    if (!plan_override(setup->arena, setup->plan, &overrides, err))
        return false;
    if (!plan_has_trials(setup->plan) && !plan_role(setup->plan, UNLOCKED))
        return FAIL(err, STATUS_INPUT,
                    "%s checks the output of the unlocked VM, so this run would check nothing. Add "
                    "--arms unlocked,host",
                    setup->plan->name);
    if (overrides.tries.count && !(plan_has_trials(setup->plan) && plan_role(setup->plan, UNLOCKED)))
        return FAIL(err, STATUS_INPUT,
                    "--try compares a setting's speed with the unlocked guest's, and this run does not time "
                    "that guest. Leave out --try, or add unlocked to --arms");
    if (request->model && !setup->plan->model)
        return FAIL(err, STATUS_INPUT, "the plan has no \"model\" for --model to replace; leave out --model");
    return !has_releases || setup_pin_release(setup, err);
}

void setup_put_pins(const Setup *setup, Json *into) {
    Arena *a = setup->arena;
    Json *pins = put_object(into, "pins");
    Pairs models = plan_models(a, setup->plan);
    const ModelPin *model;
    const BuildPin *build;
    Error absent; // ignored, since the preflight reports what the lock lacks
    EACH (entry, models)
        if (lock_model(a, &setup->lock, entry->value, &model, &absent))
            lock_put_model(put_object(object_at(pins, "models"), model->name), model);
    if (setup->plan->build && lock_build(a, &setup->lock, setup->plan->build, &build, &absent))
        lock_put_build(put_object(object_at(pins, "builds"), build->name), build);
}

Json *setup_receipt(const Setup *setup) {
    Arena *a = setup->arena;
    Json *receipt = new_object(a);
    setup_put_pins(setup, receipt);
    put_copy(receipt, "options", setup->request->saved);
    if (setup->request->overrides.build)
        // Keep the actual build, since `latest` will mean another one later.
        put_text(member(receipt, "options"), "--build", setup->plan->build);
    Json *asked = plan_resolved(a, setup->plan);
    cJSON_DeleteItemFromObjectCaseSensitive(asked, "stock_is_unable");
    put_copy(receipt, "plan", asked);
    put_pairs(receipt, "given", setup->given);
    put_text(receipt, "key", setup_key_path(setup));
    EACH (entry, setup->for_receipt)
        put_text(receipt, entry->key, entry->value);
    return receipt;
}

bool setup_recall(Setup *setup, Error *err) {
    Arena *a = setup->arena;
    const Json *receipt = setup->request->recalled, *file;
    const char *name = "the cache's receipt of this bundle";
    cJSON_ArrayForEach (file, member(receipt, "given"))
        if (cJSON_IsString(file) && path_exists(file->valuestring))
            set_pair(a, &setup->given, file->string, file->valuestring);
    return lock_parse(a, name, json_print(a, member(receipt, "pins")), &setup->lock, err) &&
           plan_amend(a, setup->plan, member(receipt, "plan"), name, err);
}

const char *model_given(const Setup *setup, const char *what) {
    return or_else(equal(what, "model") ? setup->request->model : NULL, pair_value(setup->given, what));
}

// A history keeps its own hashing key, since a job may get a new cache every night.
const char *setup_key_path(const Setup *setup) {
    const Request *request = setup->request;
    if (request->history)
        return path_join(setup->arena, absolute(setup->arena, request->history), HISTORY_KEY);
    const char *earlier = member_text(request->recalled, "key");
    return earlier && is_file(earlier) ? earlier : private_key_in_cache(setup->arena, setup->cache);
}
