#include "compare/summary.h"

#include "plan/workloads.h"

#include <math.h>

static void add_fact(Arena *a, Summary *s, const char *key, const char *value) {
    if (value)
        PUSH(a, s->environment, (Pair){key, copy(a, value)});
}

static const char *short_hash(Arena *a, const char *hash) {
    return hash ? format(a, "%.12s", hash) : NULL;
}

// What the plan asks of the engine, as far as it bears on speed.
static const char *plan_settings(Arena *a, const Plan *plan) {
    Strings words = {0};
    EACH (workload, plan->workloads)
        EACH (flag, workload->flags) {
            const char *word = format(a, "%s %s", flag->key, flag->value);
            if (!has_string(words, word))
                PUSH(a, words, word);
        }
    EACH (variable, plan->core[STOCK].env)
        PUSH(a, words, format(a, "%s=%s", variable->key, variable->value));
    push_all(a, &words, plan->command);
    return words.count ? join(a, words, " ") : NULL;
}

const char *build_label(const Judgement *j) {
    const Pin *build = record_any_pin(j->record, "build");
    if (build && j->build_pinned)
        return or_else(build->name, "pinned");
    // A build from a shallow clone calls itself number 0 or 1.
    const char *number = j->build_number > 1 ? format(j->arena, "b%d", j->build_number) : NULL;
    if (build && !number && !j->build && !build->version && !build->locked)
        number = build->name;
    if (!build)
        return number;
    return number ? format(j->arena, "%s, unpinned", number) : "unpinned";
}

static void add_trait(Arena *a, Summary *s, const char *key, const char *before, const char *value) {
    if (value)
        PUSH(a, s->traits, (Pair){key, format(a, "%s%s", before, value)});
}

static void describe_traits(Arena *a, const Judgement *j, Summary *s) {
    Arena *scratch = j->arena;
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    const char *build = build_label(j);
    add_trait(a, s, "chip", "", starts_with(j->chip, "Apple ") ? after(j->chip, " ") : j->chip);
    add_trait(a, s, "gpu_cores", "",
              isnan(s->gpu_cores) ? NULL : format(scratch, "%.0f-core GPU", s->gpu_cores));
    add_trait(a, s, "guest_size", "",
              guest && !isnan(guest->cores)
                  ? format(scratch, "%.0f-core %s VM", guest->cores, human_size(scratch, guest->memory_bytes))
                  : NULL);
    add_trait(a, s, "model", "", or_else(j->model_label, j->plan->name));
    add_trait(a, s, "engine", "", j->plan->runner);
    add_trait(a, s, "build", "",
              equal(build, "unpinned") && j->build ? format(scratch, "%s, unpinned", j->build)
                                                   : or_else(build, j->build));
    add_trait(a, s, "host_os", "host ", host ? host->os_version : NULL);
    add_trait(a, s, "guest_os", "guest ", guest ? guest->os_version : NULL);
    add_trait(a, s, "profile", "",
              j->record->imported
                  ? NULL
                  : format(scratch, "%s profile", profile_name(&j->plan->core[UNLOCKED].shim)));
}

double night_order(const Record *record) {
    return fmax(record->began, record->place.follows + 0.002);
}

static void describe_environment(Arena *a, const Judgement *j, Summary *s) {
    Arena *scratch = j->arena;
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    const Pin *build = record_any_pin(j->record, "build");
    add_fact(a, s, "host OS", machine_system(scratch, host));
    add_fact(a, s, "guest OS", machine_system(scratch, guest));
    add_fact(a, s, "image", guest ? guest->image : NULL);
    add_fact(a, s, "VM manager",
             guest && guest->manager
                 ? format(scratch, "%s %s", guest->manager, or_else(guest->manager_version, ""))
                 : NULL);
    add_fact(a, s, "build",
             build && j->build ? format(scratch, "%s (%s)", j->build, build_label(j)) : j->build);
    add_fact(a, s, "build's files", short_hash(scratch, build ? build->start : NULL));
    add_fact(a, s, "shim", short_hash(scratch, j->shim_sha256));
    add_fact(a, s, "profile", j->record->imported ? NULL : profile_name(&j->plan->core[UNLOCKED].shim));
    add_fact(a, s, "guest size", machine_size(scratch, guest));
    add_fact(a, s, "host preference", host ? host->preference : NULL);
    add_fact(a, s, "settings", plan_settings(scratch, j->plan));
    EACH (file, j->plan->files) {
        const Pin *pin = record_any_pin(j->record, file->key);
        add_fact(a, s, copy(a, file->key), short_hash(scratch, pin ? pin->start : NULL));
    }
    static const char *const keys[EXTRA] = {"stock capabilities", "unlocked capabilities",
                                            "host capabilities"};
    for (Role role = STOCK; role < EXTRA; role++) {
        // Only what the probe shows too, so that a night without the stock arm looks the same.
        Capabilities c = arm_capabilities(j, &j->plan->core[role]);
        if (!isnan(c.apple_family))
            add_fact(a, s, keys[role],
                     format(scratch, "%s, Metal family %s%s%s", family_name(scratch, c.apple_family),
                            family_name(scratch, c.metal_family),
                            isnan(c.threadgroup_memory) ? ""
                                                        : format(scratch, ", %s threadgroup",
                                                                 human_size(scratch, c.threadgroup_memory)),
                            role != STOCK && c.tensor > 0 ? ", tensor" : ""));
    }
}

static Numbers signed_copy(Arena *a, Numbers logs, bool negate) {
    Numbers scores = {0};
    EACH (value, logs)
        PUSH(a, scores, negate ? -*value : *value);
    return scores;
}

Summary summarize(Arena *a, const Judgement *j, const char *name) {
    const Machine *host = record_host(j->record);
    Summary s = {.name = copy(a, name),
                 .began = j->record->began,
                 .order = night_order(j->record),
                 .baseline_lost = j->record->place.baseline_lost,
                 .verdict = j->verdict,
                 .cause = finding_copy(a, j->cause),
                 .noisy = j->noise,
                 .rehearsal = j->plan->rehearsal,
                 .plan = copy(a, j->plan->name),
                 .engine = copy(a, j->plan->engine),
                 .chip = copy(a, j->chip),
                 .model = copy(a, j->model),
                 .model_label = copy(a, j->model_label),
                 .model_sha256 = copy(a, j->model_sha256),
                 .gpu_cores = host ? host->gpu_cores : NAN};
    describe_environment(a, j, &s);
    describe_traits(a, j, &s);
    EACH (workload, j->workloads) {
        const char *workload_name = copy(a, workload->name), *unit = copy(a, workload->unit);
        EACH (figure, workload->arms)
            PUSH(a, s.figures,
                 (Figure){.workload = workload_name,
                          .arm = copy(a, figure->arm->name),
                          .unit = unit,
                          .role = figure->arm->role,
                          .lower_is_better = workload->lower_is_better,
                          .median = figure->median,
                          .over_host = figure->over_host,
                          .scores = signed_copy(a, figure->logs, workload->lower_is_better)});
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (unlocked && !isnan(unlocked->over_stock.value))
            PUSH(a, s.figures,
                 (Figure){.workload = workload_name,
                          .arm = SPEEDUP,
                          .unit = "x",
                          .role = EXTRA,
                          .median = unlocked->over_stock,
                          .over_host = no_estimate,
                          .scores = signed_copy(a, unlocked->gains, false)});
    }
    return s;
}

const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm) {
    EACH (figure, summary->figures)
        if (equal(figure->workload, workload) && equal(figure->arm, arm))
            return figure;
    return NULL;
}

bool is_usable(const Summary *summary) {
    return !summary->damage && !summary->failure && summary->verdict != REJECTED && !summary->noisy;
}

const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other) {
    if (one->rehearsal != other->rehearsal)
        return FINDING(a, ONE_IS_A_REHEARSAL);
    if (!equal(one->chip, other->chip))
        return FINDING(a, SUBJECTS_DIFFER, .texts = {"chips", one->chip, other->chip});
    if (fabs(one->gpu_cores - other->gpu_cores) > 0)
        return FINDING(a, GPU_CORES_DIFFER, .numbers = {one->gpu_cores, other->gpu_cores});
    if (!equal(one->engine, other->engine))
        return FINDING(a, SUBJECTS_DIFFER, .texts = {"engines", one->engine, other->engine});
    if (one->model_sha256 && other->model_sha256)
        return equal(one->model_sha256, other->model_sha256)
                   ? NULL
                   : FINDING(a, MODELS_DIFFER, .texts = {one->model_sha256, other->model_sha256});
    if (!equal(one->model, other->model))
        return FINDING(a, SUBJECTS_DIFFER, .texts = {"models", one->model, other->model});
    // With no model, only the plan says what the work was.
    if (!one->model && !equal(one->plan, other->plan))
        return FINDING(a, SUBJECTS_DIFFER, .texts = {"plans", one->plan, other->plan});
    return NULL;
}

bool same_series(const Summary *one, const Summary *other) {
    Arena a = {0};
    bool same = !one->damage && !other->damage && equal(one->plan, other->plan) &&
                (one->failure || other->failure || !why_not_comparable(&a, one, other));
    arena_free(&a);
    return same;
}

Differences environment_changes(Arena *a, Pairs before, Pairs now) {
    Differences changes = {0};
    EACH (fact, now) {
        const char *old = pair_value(before, fact->key);
        if (old && !equal(old, fact->value))
            PUSH(a, changes, (Difference){.what = fact->key, .before = old, .now = fact->value});
    }
    return changes;
}
