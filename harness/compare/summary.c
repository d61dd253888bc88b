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
             build && j->build ? format(scratch, "%s (%s)", j->build,
                                        j->build_pinned ? or_else(build->name, "pinned") : "unpinned")
                               : j->build);
    add_fact(a, s, "build's files", short_hash(scratch, build ? build->start : NULL));
    add_fact(a, s, "shim", short_hash(scratch, j->shim_sha256));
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
                          .scores = signed_copy(a, figure->logs, workload->lower_is_better)});
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (unlocked && !isnan(unlocked->over_stock.value))
            PUSH(a, s.figures,
                 (Figure){.workload = workload_name,
                          .arm = SPEEDUP,
                          .unit = "x",
                          .role = EXTRA,
                          .median = unlocked->over_stock,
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
    return !summary->damage && summary->verdict != REJECTED && !summary->noisy;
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
                !why_not_comparable(&a, one, other);
    arena_free(&a);
    return same;
}

Differences environment_changes(Arena *a, const Summary *before, const Summary *now) {
    Differences changes = {0};
    EACH (fact, now->environment) {
        const char *old = pair_value(before->environment, fact->key);
        if (old && !equal(old, fact->value))
            PUSH(a, changes, (Difference){.what = fact->key, .before = old, .now = fact->value});
    }
    return changes;
}
