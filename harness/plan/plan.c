// Reads the keys that every plan has. The plan keeps its JSON document, and its strings point into that.
#include "plan/plan.h"

#include "base/encoding.h"
#include "base/json_write.h"
#include "base/text.h"
#include "plan/lock.h"
#include "plan/order.h"
#include "plan/setting.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

const char *const role_names[CORE_ARM_COUNT] = {"stock", "unlocked", "host"};
const char *const machine_role_names[MACHINE_OTHER] = {"guest", "host"};

MachineRole machine_role(const char *name) {
    int index = name_index(name, machine_role_names, MACHINE_OTHER);
    return index < 0 ? MACHINE_OTHER : (MachineRole)index;
}

#define LIMIT(field, least, most)                                                                            \
    { #field, offsetof(Limits, field), least, most }

const LimitKey limit_keys[] = {
    LIMIT(swap_out_mib, 0, 1e7),
    LIMIT(swap_in_mib, 0, 1e7),
    LIMIT(other_cpu_cores, 0, 1e4),
    LIMIT(gpu_percent, 0, 100),
    LIMIT(other_vms, 0, 100),
    LIMIT(kld, 0, 1e3),
    LIMIT(retries, 0, 10),
    LIMIT(calm_seconds, 0, 86400),
    LIMIT(timeout_seconds, 1, 604800),
    {0},
};

static double *field(const Limits *limits, const LimitKey *key) {
    return (double *)(void *)((char *)limits + key->offset);
}

double limit_value(const Limits *limits, const LimitKey *key) {
    return *field(limits, key);
}

static Limits limits_read(JsonReader *r, const Json *object, const Limits *defaults) {
    Limits limits = *defaults;
    Strings names = {0};
    for (const LimitKey *key = limit_keys; key->key; key++) {
        PUSH(r->arena, names, key->key);
        *field(&limits, key) =
            json_number(r, object, key->key, key->least, key->most, limit_value(defaults, key));
    }
    json_keys(r, object, "", join(r->arena, names, " "));
    return limits;
}

static void limits_put(Json *object, const Limits *limits) {
    for (const LimitKey *key = limit_keys; key->key; key++)
        put_number(object, key->key, limit_value(limits, key));
}

static Published published_read(JsonReader *r, const Json *object) {
    json_keys(r, object, "source chip model build medians",
              "gpu_cores host_os guest_os guest_cores guest_memory_gib image shim_sha256 model_sha256 "
              "samples settings method_differs");
    Published published = {
        .source = json_string(r, object, "source", NULL),
        .chip = json_string(r, object, "chip", NULL),
        .host_os = json_string(r, object, "host_os", NULL),
        .guest_os = json_string(r, object, "guest_os", NULL),
        .image = json_string(r, object, "image", NULL),
        .shim_sha256 = json_sha256(r, object, "shim_sha256"),
        .model = json_string(r, object, "model", NULL),
        .model_sha256 = json_sha256(r, object, "model_sha256"),
        .build = json_string(r, object, "build", NULL),
        .gpu_cores = json_whole(r, object, "gpu_cores", 1, 1e4, NAN),
        .guest_cores = json_whole(r, object, "guest_cores", 1, 1e4, NAN),
        .guest_memory_gib = json_number(r, object, "guest_memory_gib", 1, 1e6, NAN),
        .samples = json_whole(r, object, "samples", 1, 1e3, NAN),
        .method_differs = json_string(r, object, "method_differs", NULL),
        .settings = json_pairs(r, object, "settings"),
    };
    const Json *medians = json_object(r, object, "medians"), *entry;
    cJSON_ArrayForEach (entry, medians) {
        json_keys(r, entry, "", "stock unlocked host");
        PublishedRow row = {.workload = entry->string};
        for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
            row.medians[role] = json_number(r, entry, role_names[role], 1e-9, 1e15, NAN);
        PUSH(r->arena, published.rows, row);
    }
    return published;
}

// docs/reference.md explains each default. Changing one does not affect existing bundles, which keep their
// own values.
const PlanDefaults plan_defaults = {
    .engine = "llama-bench",
    .rounds = 6,
    .samples = 3,
    .seed = 42,
    .shim = {.family_max = 1009, .threadgroup_memory = 65536},
    .limits = {.swap_out_mib = 16,
               .swap_in_mib = 256,
               .other_cpu_cores = 0.75,
               .gpu_percent = 25,
               .other_vms = 0,
               .kld = 0.02,
               .retries = 2,
               .calm_seconds = 120,
               .timeout_seconds = 1800},
};

Pairs plan_models(Arena *a, const Plan *plan) {
    Pairs models = {0};
    if (plan->model)
        PUSH(a, models, (Pair){"model", plan->model});
    EACH (file, plan->files)
        PUSH(a, models, *file);
    return models;
}

bool plan_has_trials(const Plan *plan) {
    return plan->workloads.count || plan->imported;
}

bool plan_has_arguments(const Plan *plan) {
    return plan->words_name_the_work && plan->model;
}

const Plan *plan_for_arm(Arena *a, const Plan *plan, const Arm *arm) {
    if (!arm->flags.count)
        return plan;
    Plan *own = NEW(a, Plan, 1);
    *own = *plan;
    memset(&own->workloads, 0, sizeof own->workloads);
    EACH (workload, plan->workloads) {
        PUSH(a, own->workloads, *workload);
        LAST(own->workloads).flags = flags_overridden(a, workload->flags, arm->flags);
    }
    return own;
}

const Arm *plan_arm(const Plan *plan, const char *name) {
    EACH (arm, plan->arms)
        if (equal(arm->name, name))
            return arm;
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        if (equal(role_names[role], name))
            return &plan->core[role];
    return NULL;
}

const Arm *plan_role(const Plan *plan, Role role) {
    EACH (arm, plan->arms)
        if (arm->role == role)
            return arm;
    return NULL;
}

static const char *read_name(JsonReader *r, const Json *object, const char *key) {
    const char *name = json_string(r, object, key, NULL);
    if (name && !is_plain_name(name))
        json_fail(r, member(object, key),
                  "\"%s\" must be a name of at most 48 letters, digits, dots and hyphens", key);
    return name;
}

static ShimProfile read_shim(JsonReader *r, const Json *parent, ShimProfile base) {
    const Json *shim = json_object(r, parent, "shim");
    json_keys(r, shim, "", "profile family_max threadgroup_memory working_set");
    const char *profile = json_choice(r, shim, "profile", "published native", NULL);
    if (profile)
        base = equal(profile, "native") ? (ShimProfile){.native = true} : published_profile;
    return (ShimProfile){
        .native = base.native,
        .family_max = json_int(r, shim, "family_max", FIRST_FAMILY, LAST_FAMILY, base.family_max),
        .threadgroup_memory = json_whole(r, shim, "threadgroup_memory", 0, 1 << 20, base.threadgroup_memory),
        .working_set = json_whole(r, shim, "working_set", 0, 0x1p42, base.working_set)};
}

static Pairs read_env(JsonReader *r, const Json *parent, Pairs base) {
    Pairs env = {0}, own = json_pairs(r, parent, "env");
    EACH (variable, base)
        PUSH(r->arena, env, *variable);
    EACH (variable, own) {
        if (!made_of(variable->key, "_") || is_digit(*variable->key))
            json_fail(r, member(member(parent, "env"), variable->key), "\"%s\" is not a variable's name",
                      variable->key);
        set_pair(r->arena, &env, variable->key, variable->value);
    }
    return env;
}

static Arm read_extra_arm(JsonReader *r, const Json *entry, const Plan *plan) {
    json_keys(r, entry, "name", "target llama shim env flags");
    Arm arm = {.name = or_else(read_name(r, entry, "name"), ""), .role = EXTRA};
    if (among(arm.name, "stock unlocked host guest speedup") || !equal(arm.name, slug(r->arena, arm.name)))
        json_fail(r, entry, "an extra arm needs a lower-case name of its own, such as \"apple7\"");
    const char *target = json_string(r, entry, "target", "guest");
    arm.runs_on = machine_role(target);
    arm.target = arm.runs_on == MACHINE_OTHER ? target : NULL;
    arm.machine = arm.target ? arm.name : target;
    arm.llama = json_string(r, entry, "llama", NULL);
    arm.shimmed = member(entry, "shim");
    arm.shim = read_shim(r, entry, plan->core[UNLOCKED].shim);
    if (member(member(entry, "shim"), "profile") && !arm.shim.family_max)
        json_fail(r, entry, "an extra arm's shim needs its \"family_max\" spelt out");
    arm.env = read_env(r, entry, plan->core[STOCK].env);
    arm.flags = json_pairs(r, entry, "flags");
    return arm;
}

static int read_samples(JsonReader *r, const PlanDefaults *defaults, const Plan *plan, const char *arm) {
    const Json *samples = member(plan->source, "samples");
    int fallback = plan->one_sample ? 1 : defaults->samples;
    int count = cJSON_IsObject(samples) ? json_int(r, samples, arm, 1, MAX_SAMPLES, fallback)
                                        : json_int(r, plan->source, "samples", 1, MAX_SAMPLES, fallback);
    if (plan->one_sample && count != 1)
        json_fail(r, samples,
                  "the command has no {samples}, so a process gives one sample; raise the rounds instead");
    return count;
}

static void read_arms(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    const Json *source = plan->source, *extras = json_array(r, source, "extra_arms", MAX_EXTRA_ARMS), *entry;
    LIST(Arm) all = {0};
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        MachineRole machine = role == HOST ? MACHINE_HOST : MACHINE_GUEST;
        plan->core[role] = (Arm){.name = role_names[role],
                                 .role = role,
                                 .runs_on = machine,
                                 .machine = machine_role_names[machine],
                                 .shimmed = role == UNLOCKED,
                                 .shim = read_shim(r, source, defaults->shim),
                                 .env = read_env(r, source, (Pairs){0}),
                                 .samples = read_samples(r, defaults, plan, role_names[role])};
        PUSH(r->arena, all, plan->core[role]);
    }
    const char *names = "stock unlocked host";
    cJSON_ArrayForEach (entry, extras) {
        Arm arm = read_extra_arm(r, entry, plan);
        if (among(arm.name, names))
            json_fail(r, entry, "there are two arms named \"%s\"; rename one", arm.name);
        arm.samples = read_samples(r, defaults, plan, arm.name);
        names = format(r->arena, "%s %s", names, arm.name);
        PUSH(r->arena, all, arm);
    }
    if (cJSON_IsObject(member(source, "samples")))
        json_keys(r, member(source, "samples"), "", names);

    Strings chosen = json_strings(r, source, "arms");
    EACH (name, chosen)
        if (!among(*name, names))
            json_fail(r, member(source, "arms"), "there is no arm \"%.48s\"; the arms are: %s", *name, names);
    plan->stock_is_unable = json_bool(r, source, "stock_is_unable", false);
    EACH (arm, all)
        if ((!member(source, "arms") || has_string(chosen, arm->name)) &&
            !(arm->role == STOCK && plan->stock_is_unable))
            PUSH(r->arena, plan->arms, *arm);
    if (!plan->arms.count)
        json_fail(r, member(source, "arms"), "no arm is left to measure; the arms are: %s", names);
}

// A bundle keeps the plan as json_print writes it, so any value that printing would alter is refused.
static void refuse_unprintable(JsonReader *r, const Json *value) {
    const char *texts[] = {or_else(value->string, ""), or_else(value->valuestring, "")};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (printable(r->arena, texts[i]) != texts[i])
            json_fail(r, value, "\"%.48s\" has a control character or is not UTF-8; save the file as UTF-8",
                      texts[i]);
    if (!isfinite(value->valuedouble))
        json_fail(r, value, "this number is too large; write a smaller one");
    for (const Json *item = value->child; item; item = item->next)
        refuse_unprintable(r, item);
}

void plan_read_names(JsonReader *r, Plan *plan) {
    const Json *source = plan->source;
    refuse_unprintable(r, source);
    plan->name = or_else(read_name(r, source, "name"), "");
    plan->title = json_string(r, source, "title", plan->name);
    plan->rehearsal = json_bool(r, source, "rehearsal", false);
    plan->model = read_name(r, source, "model");
    plan->build = read_name(r, source, "build");
}

void plan_read_schedule(JsonReader *r, const PlanDefaults *defaults, Plan *plan) {
    const Json *source = plan->source;
    read_arms(r, defaults, plan);
    plan->limits = limits_read(r, json_object(r, source, "limits"), &defaults->limits);
    plan->published = published_read(r, json_object(r, source, "published"));

    plan->full_stock = json_bool(r, source, "full_stock", defaults->full_stock);
    plan->context = json_int(r, source, "context", LEAST_CONTEXT, MAX_CONTEXT, 0);
    plan->context_may_shrink = json_bool(r, source, "context_may_shrink", false);
    int cycle = plan->arms.count ? balanced_rounds(plan->arms.count) : 1;
    plan->rounds =
        json_int(r, source, "rounds", 1, MAX_ROUNDS, (defaults->rounds + cycle - 1) / cycle * cycle);
    size_t samples = 0, trials = (size_t)(plan->rounds * plan->groups) * plan->arms.count;
    EACH (arm, plan->arms)
        samples += (size_t)(arm->samples * plan->rounds) * plan->workloads.count;
    if (samples > MAX_TOTAL_SAMPLES || trials > MAX_TRIALS)
        json_fail(r, source,
                  "%zu samples in %zu trials are over the limit of %d in %d; lower the rounds or samples",
                  samples, trials, MAX_TOTAL_SAMPLES, MAX_TRIALS);
}

void plan_put_defaults(const Plan *plan, Json *document) {
    put_text(document, "title", plan->title);
    put_bool(document, "rehearsal", plan->rehearsal);
    put_number(document, "rounds", plan->rounds);
    put_bool(document, "full_stock", plan->full_stock);
    Json *arms = put_array(document, "arms"), *samples = put_object(document, "samples");
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        put_number(samples, role_names[role], plan->core[role].samples);
    if (plan->stock_is_unable) {
        put_bool(document, "stock_is_unable", true);
        put_text(arms, NULL, role_names[STOCK]);
    }
    EACH (arm, plan->arms) {
        put_text(arms, NULL, arm->name);
        put_number(samples, arm->name, arm->samples);
    }
    const ShimProfile *profile = &plan->core[UNLOCKED].shim;
    Json *shim = object_at(document, "shim");
    put_number(shim, "family_max", profile->family_max ? (double)profile->family_max : NAN);
    put_number(shim, "threadgroup_memory", profile->threadgroup_memory);
    put_number(shim, "working_set", profile->working_set);
    limits_put(object_at(document, "limits"), &plan->limits);
}
