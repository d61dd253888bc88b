#include "judge/compare.h"

#include "base/sha256.h"

#include <math.h>

static void describe(Arena *a, Summary *s, const char *key, const char *value) {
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
    const Machine *guest = record_machine(j->record, "guest"), *host = record_machine(j->record, "host");
    const Pin *build = record_any_pin(j->record, "build");
    describe(a, s, "host OS", machine_system(scratch, host));
    describe(a, s, "guest OS", machine_system(scratch, guest));
    describe(a, s, "image", guest ? guest->image : NULL);
    describe(a, s, "VM manager",
             guest && guest->manager
                 ? format(scratch, "%s %s", guest->manager, or_else(guest->manager_version, ""))
                 : NULL);
    describe(a, s, "build",
             build && j->build ? format(scratch, "%s (%s)", j->build,
                                        j->build_pinned ? or_else(build->name, "pinned") : "unpinned")
                               : j->build);
    describe(a, s, "build's files", short_hash(scratch, build ? build->start : NULL));
    describe(a, s, "shim", short_hash(scratch, j->shim_sha256));
    describe(a, s, "guest size", machine_size(scratch, guest));
    describe(a, s, "host preference", host ? host->preference : NULL);
    describe(a, s, "settings", plan_settings(scratch, j->plan));
    EACH (file, j->plan->files) {
        const Pin *pin = record_any_pin(j->record, file->key);
        describe(a, s, copy(a, file->key), short_hash(scratch, pin ? pin->start : NULL));
    }
    static const char *const keys[EXTRA] = {"stock capabilities", "unlocked capabilities",
                                            "host capabilities"};
    for (Role role = STOCK; role < EXTRA; role++) {
        // Only what the probe shows too, so that a night without the stock arm looks the same.
        Capabilities c = arm_capabilities(j, &j->plan->core[role]);
        if (!isnan(c.apple_family))
            describe(a, s, keys[role],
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
    const Machine *host = record_machine(j->record, "host");
    Summary s = {.name = copy(a, name),
                 .began = j->record->began,
                 .verdict = j->verdict,
                 .cause = copy(a, j->cause),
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
                 (Figure){workload_name, copy(a, figure->arm->name), unit, figure->arm->role,
                          workload->lower_is_better, figure->median,
                          signed_copy(a, figure->logs, workload->lower_is_better)});
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (unlocked && !isnan(unlocked->over_stock.value))
            PUSH(a, s.figures,
                 (Figure){workload_name, SPEEDUP, "x", EXTRA, false, unlocked->over_stock,
                          signed_copy(a, unlocked->gains, false)});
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

const char *why_not_comparable(Arena *a, const Summary *one, const Summary *other) {
    if (one->rehearsal != other->rehearsal)
        return "only one is a rehearsal";
    if (!equal(one->chip, other->chip))
        return format(a, "the chips differ (%s, %s)", or_else(one->chip, "unknown"),
                      or_else(other->chip, "unknown"));
    if (fabs(one->gpu_cores - other->gpu_cores) > 0)
        return format(a, "the chips differ (%.0f and %.0f GPU cores)", one->gpu_cores, other->gpu_cores);
    if (!equal(one->engine, other->engine))
        return "the engines differ";
    bool hashed = one->model_sha256 && other->model_sha256;
    if (hashed ? !equal(one->model_sha256, other->model_sha256) : !equal(one->model, other->model))
        return format(a, "the models differ (%s, %s)",
                      hashed ? short_hash(a, one->model_sha256) : or_else(one->model, "unknown"),
                      hashed ? short_hash(a, other->model_sha256) : or_else(other->model, "unknown"));
    // With no model, only the plan says what the work was.
    return !hashed && !one->model && !equal(one->plan, other->plan) ? "the plans differ" : NULL;
}

bool same_series(const Summary *one, const Summary *other) {
    Arena a = {0};
    bool same = !one->damage && !other->damage && equal(one->plan, other->plan) &&
                !why_not_comparable(&a, one, other);
    arena_free(&a);
    return same;
}

Strings environment_changes(Arena *a, const Summary *before, const Summary *now) {
    Strings changes = {0};
    EACH (fact, now->environment) {
        const char *old = pair_value(before->environment, fact->key);
        if (old && !equal(old, fact->value))
            PUSH(a, changes, format(a, "%s: %s -> %s", fact->key, old, fact->value));
    }
    return changes;
}
