#include "compare/summary.h"

#include "bundle/redact.h"
#include "engine/engine.h"
#include "judge/checks.h"
#include "plan/lock.h"
#include "plan/workloads.h"

#include <math.h>
#include <string.h>

static const char *const fact_names[] = {
    [FACT_HOST_OS] = "host OS",
    [FACT_GUEST_OS] = "guest OS",
    [FACT_IMAGE] = "image",
    [FACT_MANAGER] = "VM manager",
    [FACT_BUILD] = "build",
    [FACT_BUILD_FILES] = "build's files",
    [FACT_SHIM] = "shim",
    [FACT_PROFILE] = "profile",
    [FACT_GUEST_SIZE] = "guest size",
    [FACT_PREFERENCE] = "host preference",
    [FACT_SETTINGS] = "settings",
};

static void add_named_fact(Arena *a, Summary *s, FactKind kind, const char *name, const char *value) {
    if (value)
        PUSH(a, s->environment, (Fact){kind, name, text_copy(a, value)});
}

static void add_fact(Arena *a, Summary *s, FactKind kind, const char *value) {
    add_named_fact(a, s, kind, fact_names[kind], value);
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
            // A server's flags come from its arguments, which follow.
            if (!plan->command.count && !has_string(words, word))
                PUSH(a, words, word);
        }
    EACH (variable, plan->core[STOCK].env)
        PUSH(a, words, format(a, "%s=%s", variable->key, variable->value));
    push_all(a, &words, plan->command);
    return words.count ? join(a, words, " ") : NULL;
}

// `unnumbered` stands in for the number of an unpinned build that has none, and may be NULL.
static const char *label_build(const Judgement *j, const char *unnumbered) {
    const Pin *build = record_any_pin(j->record, "build");
    if (build && j->build_pinned)
        return or_else(build->name, "pinned");
    // A build from a shallow clone calls itself number 0 or 1.
    const char *number = j->build_number > 1 ? format(j->arena, "b%d", j->build_number) : NULL;
    if (build && !number && !j->build && !build->version && !build->locked)
        number = build->name;
    number = or_else(number, unnumbered);
    if (!build)
        return number;
    return number ? format(j->arena, "%s, unpinned", number) : "unpinned";
}

const char *build_label(const Judgement *j) {
    return label_build(j, NULL);
}

static void add_trait(Arena *a, Summary *s, const char *key, const char *before, const char *value) {
    if (value)
        PUSH(a, s->traits, (Pair){key, format(a, "%s%s", before, value)});
}

static void describe_traits(Arena *a, const Judgement *j, Summary *s) {
    Arena *scratch = j->arena;
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    add_trait(a, s, "chip", "", starts_with(j->chip, "Apple ") ? text_after(j->chip, " ") : j->chip);
    add_trait(a, s, "gpu_cores", "",
              isnan(s->gpu_cores) ? NULL : format(scratch, "%.0f-core GPU", s->gpu_cores));
    add_trait(a, s, "guest_size", "",
              guest && !isnan(guest->cores)
                  ? format(scratch, "%.0f-core %s VM", guest->cores, human_size(scratch, guest->memory_bytes))
                  : NULL);
    add_trait(a, s, "model", "", or_else(j->model_label, j->plan->name));
    add_trait(a, s, "engine", "", j->plan->runner);
    if (engine_of(j->plan)->serves && j->plan->command.count)
        add_trait(a, s, "arguments", "",
                  with_files(scratch, join(scratch, j->plan->command, " "), j->plan->files));
    add_trait(a, s, "build", "", label_build(j, j->build));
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
    add_fact(a, s, FACT_HOST_OS, machine_system(scratch, host));
    add_fact(a, s, FACT_GUEST_OS, machine_system(scratch, guest));
    add_fact(a, s, FACT_IMAGE, guest ? guest->image : NULL);
    add_fact(a, s, FACT_MANAGER,
             guest && guest->manager
                 ? format(scratch, "%s %s", guest->manager, or_else(guest->manager_version, ""))
                 : NULL);
    const char *version = or_else(j->build, build ? build->reported : NULL);
    add_fact(a, s, FACT_BUILD,
             build && version ? format(scratch, "%s (%s)", version, build_label(j)) : version);
    add_fact(a, s, FACT_BUILD_FILES, short_hash(scratch, build ? build->start : NULL));
    add_fact(a, s, FACT_SHIM, short_hash(scratch, j->shim_sha256));
    add_fact(a, s, FACT_PROFILE, j->record->imported ? NULL : profile_name(&j->plan->core[UNLOCKED].shim));
    add_fact(a, s, FACT_GUEST_SIZE, machine_size(scratch, guest));
    add_fact(a, s, FACT_PREFERENCE, host ? host->preference : NULL);
    add_fact(a, s, FACT_SETTINGS, plan_settings(scratch, j->plan));
    EACH (file, j->plan->files) {
        const Pin *pin = record_any_pin(j->record, file->key);
        bool taken = name_index(file->key, fact_names, (int)COUNT(fact_names)) >= 0;
        add_named_fact(a, s, FACT_FILE, format(a, taken ? "the file %s" : "%s", file->key),
                       short_hash(scratch, pin ? pin->start : NULL));
    }
    static const char *const keys[CORE_ARM_COUNT] = {"stock capabilities", "unlocked capabilities",
                                                     "host capabilities"};
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        // Only what the probe shows too, so that a night without the stock arm looks the same.
        Capabilities c = arm_capabilities(j, &j->plan->core[role]);
        if (!isnan(c.apple_family))
            add_named_fact(
                a, s, FACT_CAPABILITIES, keys[role],
                format(scratch, "%s, Metal family %s%s%s", family_name(scratch, c.apple_family),
                       family_name(scratch, c.metal_family),
                       isnan(c.threadgroup_memory)
                           ? ""
                           : format(scratch, ", %s threadgroup", human_size(scratch, c.threadgroup_memory)),
                       role != STOCK && c.tensor > 0 ? ", tensor" : ""));
    }
}

static Numbers signed_copy(Arena *a, Numbers logs, bool negate) {
    Numbers scores = {0};
    EACH (value, logs)
        PUSH(a, scores, negate ? -*value : *value);
    return scores;
}

static void describe_checks(Arena *a, const Judgement *j, Summary *s) {
    s->unsettled = j->noise ? s->cause : NULL;
    EACH (result, j->checks) {
        if (result->finding.status == PASSED)
            PUSH(a, s->passed, result->check->id);
        bool needs_unlocked = result->check == &check_shim || result->check == &check_capabilities;
        if (result->finding.status != UNKNOWN || result->doubt.status != UNKNOWN ||
            (needs_unlocked && !plan_role(j->plan, UNLOCKED)))
            continue;
        const Finding *doubt = finding_copy(a, &result->doubt);
        PUSH(a, s->doubts, FINDING(a, CHECK_LOST, .texts = {result->check->id}, .cause = doubt));
        bool kernels_failed = doubt->reason == MOST_KERNELS_NOT_RUN ||
                              (doubt->reason == KERNELS_NOT_RUN && doubt->cause->reason == KERNEL_REFUSED);
        if (doubt->reason == TRIALS_MISSING || doubt->reason == OUTPUT_DIFFERS ||
            doubt->reason == KERNELS_DIFFER || kernels_failed)
            s->unsettled = either(s->unsettled, doubt);
    }
}

// A kernel that stops running may leave the verdict as it was, so each shape's loss is looked for.
static void describe_kernels(Arena *a, const Judgement *j, Summary *s) {
    s->kernels = j->kernel_counts;
    EACH (kernel, j->kernels)
        EACH (result, kernel->cells) {
            const char *name = format(a, "%s (%s)", kernel->name, result->cell->shape);
            if (result->status < KERNEL_NOT_RUN)
                PUSH(a, s->passed, name);
            else if (result->status == KERNEL_NOT_RUN)
                PUSH(a, s->doubts,
                     FINDING(a, KERNEL_LOST, .texts = {name}, .cause = finding_copy(a, result->reason)));
        }
}

const Finding *first_lost(Strings proven, const Summary *now) {
    EACH (doubt, now->doubts)
        if (has_string(proven, (*doubt)->texts[0]))
            return *doubt;
    return NULL;
}

static bool is_typed_command(const char *plan_name) {
    return starts_with(plan_name, "command-");
}

bool has_typed_words(const Plan *plan) {
    return is_typed_command(plan->name) || (engine_of(plan)->serves && plan->command.count);
}

const char *work_words(Arena *a, const Plan *plan, const char *model_file) {
    if (!is_typed_command(plan->name))
        return plan->model && starts_with(plan->name, format(a, "%.*s", LONGEST_SERVED_NAME, plan->model))
                   ? text_copy(a, model_file)
                   : NULL;
    // Releases differ in which paths they pin and how they spell them, so only a path's last part counts.
    Strings words = without_secrets(a, plan->command);
    EACH (word, words) {
        EACH (file, plan->files)
            *word = replace_all(a, *word, format(a, "{%s}", file->key), format(a, "/%s", file->value));
        const char *value = **word == '-' ? or_else(text_after(*word, "="), *word) : *word;
        *word = format(a, "%.*s%.*s", (int)(value - *word), *word, LONGEST_FILE_NAME,
                       slug(a, without_suffix(a, base_name(without_suffix(a, value, "/")), ".gguf")));
    }
    return join(a, words, " ");
}

Summary summarize(Arena *a, const Judgement *j, const char *name) {
    const Machine *host = record_host(j->record);
    const Pin *model = record_any_pin(j->record, "model");
    Summary s = {.name = text_copy(a, name),
                 .began = j->record->began,
                 .order = night_order(j->record),
                 .baseline_lost = j->record->place.baseline_lost,
                 .strict = j->record->place.strict,
                 .request = text_copy(a, j->record->request),
                 .work =
                     text_copy(a, work_words(j->arena, j->plan,
                                             model && model->files.count ? model->files.at[0].key : NULL)),
                 .has_words = has_typed_words(j->plan),
                 .verdict = j->verdict,
                 .is_untimed = engine_of(j->plan)->is_untimed,
                 .cause = finding_copy(a, j->cause),
                 .noisy = j->noise,
                 .rehearsal = j->plan->rehearsal,
                 .plan = text_copy(a, j->plan->name),
                 .engine = text_copy(a, j->plan->engine),
                 .chip = text_copy(a, j->chip),
                 .model = text_copy(a, j->model),
                 .model_label = text_copy(a, j->model_label),
                 .model_sha256 = text_copy(a, j->model_sha256),
                 .gpu_cores = host ? host->gpu_cores : NAN};
    describe_checks(a, j, &s);
    describe_kernels(a, j, &s);
    describe_environment(a, j, &s);
    describe_traits(a, j, &s);
    EACH (workload, j->workloads) {
        const char *workload_name = text_copy(a, workload->name), *unit = text_copy(a, workload->unit);
        EACH (figure, workload->arms)
            PUSH(a, s.figures,
                 (Figure){.workload = workload_name,
                          .arm = text_copy(a, figure->arm->name),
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

bool same_plain_name(const Summary *one, const Summary *other) {
    size_t shared = 0;
    while (one->plan[shared] && one->plan[shared] == other->plan[shared])
        shared++;
    const Summary *both[] = {one, other};
    for (size_t i = 0; i < COUNT(both); i++) {
        size_t size = strlen(both[i]->plan);
        bool is_marked = both[i]->request && size > REQUEST_MARK &&
                         !strncmp(both[i]->plan + size - REQUEST_MARK, both[i]->request, REQUEST_MARK);
        if (shared < (is_marked ? size - REQUEST_MARK - 1 : size))
            return false;
    }
    return true;
}

bool same_request(const Summary *one, const Summary *other) {
    if (one->request && other->request)
        return equal(one->request, other->request);
    return equal(one->plan, other->plan) && (!one->work || !other->work || equal(one->work, other->work));
}

// A server with no arguments and one with some are two requests, though an old night's manifest shows no id.
static bool same_words(const Summary *one, const Summary *other) {
    return one->has_words == other->has_words && same_request(one, other);
}

// A model is known by its hash, so its series goes on when the file is moved. A command has only its words.
bool same_series(const Summary *one, const Summary *other) {
    Arena a = {0};
    bool same = equal(one->plan, other->plan) &&
                (!(one->has_words || other->has_words) || same_words(one, other)) &&
                !why_not_comparable(&a, one, other);
    arena_free(&a);
    return same;
}

Fact *fact_named(Facts facts, const char *name) {
    EACH (fact, facts)
        if (equal(fact->name, name))
            return fact;
    return NULL;
}

Differences environment_changes(Arena *a, Facts before, Facts now) {
    Differences changes = {0};
    EACH (fact, now) {
        const Fact *old = fact_named(before, fact->name);
        if (old && !equal(old->value, fact->value))
            PUSH(a, changes,
                 (Difference){
                     .what = fact->name, .before = old->value, .now = fact->value, .kind = fact->kind});
    }
    return changes;
}
