#include "plan/plan.h"

#include "base/embedded.h"
#include "base/file.h"
#include "plan/lock.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

const char *const role_names[EXTRA] = {"stock", "unlocked", "host"};

// A Williams design: one zigzag order, shifted each round, and mirrored when the count is odd.
int balanced_rounds(size_t arms) {
    return (int)(arms % 2 && arms > 1 ? 2 * arms : arms);
}

size_t balanced_arm(size_t arms, int round, size_t place) {
    size_t row = (size_t)(round % balanced_rounds(arms));
    if (row >= arms)
        place = arms - 1 - place;
    size_t zigzag = place % 2 ? (place + 1) / 2 : arms - place / 2;
    return (zigzag + row) % arms;
}

const Arm *plan_arm(const Plan *plan, const char *name) {
    EACH (arm, plan->arms)
        if (equal(arm->name, name))
            return arm;
    for (Role role = STOCK; role < EXTRA; role++)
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
    json_keys(r, shim, "", "family_max threadgroup_memory working_set");
    return (ShimProfile){json_int(r, shim, "family_max", 1001, 1020, base.family_max),
                         json_whole(r, shim, "threadgroup_memory", 1, 1 << 20, base.threadgroup_memory),
                         json_whole(r, shim, "working_set", 1, 0x1p42, base.working_set)};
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
    json_keys(r, entry, "name", "target llama shim env");
    Arm arm = {.name = or_else(read_name(r, entry, "name"), ""), .role = EXTRA};
    if (among(arm.name, "stock unlocked host guest speedup") || !equal(arm.name, slug(r->arena, arm.name)))
        json_fail(r, entry, "an extra arm needs a lower-case name of its own, such as \"apple7\"");
    const char *target = json_string(r, entry, "target", "guest");
    arm.target = among(target, "guest host") ? NULL : target;
    arm.machine = arm.target ? arm.name : target;
    arm.llama = json_string(r, entry, "llama", NULL);
    arm.shimmed = member(entry, "shim");
    arm.shim = read_shim(r, entry, plan->core[UNLOCKED].shim);
    arm.env = read_env(r, entry, plan->core[STOCK].env);
    return arm;
}

static int read_samples(JsonReader *r, const Plan *plan, const char *arm) {
    const Json *samples = member(plan->source, "samples");
    // A command that is never told a count gives one sample.
    bool countable = !plan->command.count || contains(join(r->arena, plan->command, " "), "{samples}");
    int fallback = countable ? 3 : 1;
    int count = cJSON_IsObject(samples) ? json_int(r, samples, arm, 1, MAX_SAMPLES, fallback)
                                        : json_int(r, plan->source, "samples", 1, MAX_SAMPLES, fallback);
    if (!countable && count != 1)
        json_fail(r, samples,
                  "the command has no {samples}, so a process gives one sample; raise the rounds instead");
    return count;
}

static void read_arms(JsonReader *r, Plan *plan) {
    const Json *source = plan->source, *extras = json_array(r, source, "extra_arms", MAX_EXTRA_ARMS), *entry;
    LIST(Arm) all = {0};
    for (Role role = STOCK; role < EXTRA; role++) {
        plan->core[role] = (Arm){.name = role_names[role],
                                 .role = role,
                                 .machine = role == HOST ? "host" : "guest",
                                 .shimmed = role == UNLOCKED,
                                 .shim = read_shim(r, source, (ShimProfile){1009, 65536, 0}),
                                 .env = read_env(r, source, (Pairs){0}),
                                 .samples = read_samples(r, plan, role_names[role])};
        PUSH(r->arena, all, plan->core[role]);
    }
    const char *names = "stock unlocked host";
    cJSON_ArrayForEach (entry, extras) {
        Arm arm = read_extra_arm(r, entry, plan);
        if (among(arm.name, names))
            json_fail(r, entry, "there are two arms named \"%s\"; rename one", arm.name);
        arm.samples = read_samples(r, plan, arm.name);
        names = format(r->arena, "%s %s", names, arm.name);
        PUSH(r->arena, all, arm);
    }
    if (cJSON_IsObject(member(source, "samples")))
        json_keys(r, member(source, "samples"), "", names);

    Strings chosen = json_strings(r, source, "arms");
    EACH (name, chosen)
        if (!among(*name, names))
            json_fail(r, member(source, "arms"), "there is no arm \"%.48s\"; the arms are: %s", *name, names);
    EACH (arm, all)
        if (!member(source, "arms") || has_string(chosen, arm->name))
            PUSH(r->arena, plan->arms, *arm);
    if (!plan->arms.count)
        json_fail(r, member(source, "arms"), "no arm is left to measure; the arms are: %s", names);
}

static void read_limits(JsonReader *r, Plan *plan) {
    Limits *limits = &plan->limits;
    const struct {
        const char *key;
        double *value, fallback, least, most;
        bool guards_verdict;
    } table[] = {
        {"swap_out_mib", &limits->swap_out_mib, 16, 0, 1e7, true},
        {"other_cpu_cores", &limits->other_cpu_cores, 0.75, 0, 1e4, true},
        {"gpu_percent", &limits->gpu_percent, 25, 0, 100, true},
        {"other_vms", &limits->other_vms, 0, 0, 100, true},
        {"kld", &limits->kld, 0.02, 0, 1e3, true},
        {"retries", &limits->retries, 2, 0, 10, false},
        {"calm_seconds", &limits->calm_seconds, 120, 0, 86400, false},
        {"timeout_seconds", &limits->timeout_seconds, 1800, 1, 604800, false},
    };
    const Json *object = json_object(r, plan->source, "limits");
    Strings keys = {0};
    for (size_t i = 0; i < COUNT(table); i++) {
        PUSH(r->arena, keys, table[i].key);
        *table[i].value =
            json_number(r, object, table[i].key, table[i].least, table[i].most, table[i].fallback);
        if (table[i].guards_verdict && *table[i].value > table[i].fallback)
            PUSH(r->arena, plan->loosened,
                 format(r->arena, "the plan raises the limit %s from %g to %g", table[i].key,
                        table[i].fallback, *table[i].value));
    }
    json_keys(r, object, "", join(r->arena, keys, " "));

    EACH (variable, plan->core[STOCK].env)
        if (starts_with(variable->key, "DYLD_") || starts_with(variable->key, "LD_") ||
            among(variable->key, "GGML_BACKEND_PATH GGML_METAL_PATH_RESOURCES"))
            PUSH(r->arena, plan->loosened,
                 format(r->arena, "the plan sets %s, which can load code that no pin covers", variable->key));
}

static Published read_published(JsonReader *r, const Json *object) {
    json_keys(r, object, "source chip model build medians",
              "gpu_cores host_os guest_os guest_cores guest_memory_gib image shim_sha256 model_sha256 "
              "samples settings");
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
        .samples = json_whole(r, object, "samples", 1, MAX_SAMPLES, NAN),
        .settings = json_pairs(r, object, "settings"),
    };
    const Json *medians = json_object(r, object, "medians"), *entry;
    cJSON_ArrayForEach (entry, medians) {
        json_keys(r, entry, "", "stock unlocked host");
        PublishedRow row = {.workload = entry->string};
        for (Role role = STOCK; role < EXTRA; role++)
            row.medians[role] = json_number(r, entry, role_names[role], 1e-9, 1e15, NAN);
        PUSH(r->arena, published.rows, row);
    }
    return published;
}

// A bundle keeps the plan as printed, so printing it must change nothing.
static void refuse_unprintable(JsonReader *r, const Json *value) {
    const char *texts[] = {or_else(value->string, ""), or_else(value->valuestring, "")};
    for (size_t i = 0; i < COUNT(texts); i++)
        if (printable(r->arena, texts[i]) != texts[i])
            json_fail(r, value, "\"%.48s\" has a control character or is not UTF-8; save the file as UTF-8",
                      texts[i]);
    if (!isfinite(value->valuedouble))
        json_fail(r, value, "this number is too large");
    for (const Json *item = value->child; item; item = item->next)
        refuse_unprintable(r, item);
}

void plan_read(JsonReader *r, const Json *source, bool imported, Plan *plan) {
    *plan = (Plan){.source = source};
    refuse_unprintable(r, source);
    json_keys(r, source, "name",
              "title engine rehearsal model build rounds samples arms extra_arms shim env limits published "
              "workloads flags separate_processes seed command files figures inject_children");
    plan->name = or_else(read_name(r, source, "name"), "");
    plan->title = json_string(r, source, "title", plan->name);
    plan->engine = json_choice(r, source, "engine", "llama-bench mlx command", "llama-bench");
    plan->rehearsal = json_bool(r, source, "rehearsal", false);
    plan->model = read_name(r, source, "model");
    plan->build = read_name(r, source, "build");
    if (!imported)
        read_workloads(r, plan);
    read_arms(r, plan);
    read_limits(r, plan);
    plan->published = read_published(r, json_object(r, source, "published"));

    int cycle = plan->arms.count ? balanced_rounds(plan->arms.count) : 1;
    plan->rounds = json_int(r, source, "rounds", 1, MAX_ROUNDS, (6 + cycle - 1) / cycle * cycle);
    size_t samples = 0, trials = (size_t)(plan->rounds * plan->jobs) * plan->arms.count;
    EACH (arm, plan->arms)
        samples += (size_t)(arm->samples * plan->rounds) * plan->workloads.count;
    if (samples > MAX_TOTAL_SAMPLES || trials > 1000)
        json_fail(r, source,
                  "%zu samples in %zu trials are over the limit of %d in 1000; lower the rounds or samples",
                  samples, trials, MAX_TOTAL_SAMPLES);
}

void plan_set_timeout(Plan *plan, int seconds) {
    Json *limits = member(plan->source, "limits");
    put_number(limits ? limits : put_object((Json *)plan->source, "limits"), "timeout_seconds", seconds);
    plan->limits.timeout_seconds = seconds;
}

static void apply_overrides(Arena *a, const Overrides *overrides, Plan *plan, Json *source) {
    if (overrides->rounds)
        put_number(source, "rounds", overrides->rounds);
    if (overrides->samples)
        put_number(source, "samples", overrides->samples);
    if (overrides->timeout)
        plan_set_timeout(plan, overrides->timeout);
    if (overrides->arms) {
        put_strings(source, "arms", split(a, replace_all(a, overrides->arms, " ", ","), ','));
    } else if (overrides->without_host) {
        Json *arms = put_array(source, "arms");
        EACH (arm, plan->arms)
            if (!equal(arm->machine, "host"))
                put_text(arms, NULL, arm->name);
    }
}

bool plan_load(Arena *a, const char *name, const Overrides *overrides, Plan *plan, Error *err) {
    const char *text = among(name, BUILTIN_PLANS) ? embedded(format(a, "plans/%s.json", name)) : NULL;
    if (!text && !path_exists(name) && !strpbrk(name, "/."))
        return FAIL(err, STATUS_INPUT,
                    "there is no plan \"%s\"; did you mean \"%s\"? A plan is a JSON file or one of: %s", name,
                    is_file(format(a, "%s.json", name)) ? format(a, "%s.json", name)
                                                        : nearest(a, name, BUILTIN_PLANS),
                    BUILTIN_PLANS);
    JsonReader r;
    if ((!text && !read_text(a, name, MIB / 4, &text, err)) || !json_open(&r, a, name, text, err))
        return false;
    plan_read(&r, r.root, false, plan);
    if (r.failed)
        return false;

    // Overrides go into the document, so that a bundle's plan is the one that ran.
    apply_overrides(a, overrides, plan, r.root);
    plan_read(&r, r.root, false, plan);
    return !r.failed ||
           FAIL(err, STATUS_INPUT, "with these options, %s", after(err->message + strlen(name), ": "));
}
