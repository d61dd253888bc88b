#include "compare/summary.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/sha256.h"
#include "compare/series.h"
#include "engine/engine.h"
#include "plan/workloads.h"

#include <math.h>

static const char *const fact_names[] = {
    [FACT_HOST_OS] = "host OS",
    [FACT_GUEST_OS] = "guest OS",
    [FACT_IMAGE] = "image",
    [FACT_MANAGER] = "VM manager",
    [FACT_BUILD] = "build",
    [FACT_BUILD_FILES] = "build's files",
    [FACT_MODEL] = "model",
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
    // A job's checkout moves from night to night, and the program is known by its hash.
    EACH (word, plan->command)
        PUSH(a, words, word == plan->command.at && **word == '/' ? base_name(*word) : *word);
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
    add_trait(a, s, "shim", "shim ", j->shim_sha256 ? format(scratch, "%.8s", j->shim_sha256) : NULL);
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
    add_fact(a, s, FACT_MODEL, short_hash(scratch, j->model_sha256));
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
    // Digests can be compared only if they were made with one key.
    const char *digest = text_after(j->record->withheld, " ");
    add_named_fact(a, s, FACT_SETTINGS,
                   format(a, "withheld values (key %.6s)", or_else(j->record->withheld, "")), digest);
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

// NULL unless the arm gave one result in all of its trials.
static const char *result_digest(Arena *a, const Judgement *j, Role role) {
    const char *digest = NULL;
    EACH (trial, j->trials) {
        if (trial->arm->role != role || !is_kept_trial(trial) || trial->failure)
            continue;
        Buffer results = {.arena = j->arena};
        EACH (result, trial->output.results)
            buffer_addf(&results, "%s\n%s\n", result->name,
                        or_else(result->sha256, or_else(result->text, "")));
        const char *own = sha256(j->arena, buffer_bytes(&results));
        if (!results.size || (digest && !equal(digest, own)))
            return NULL;
        digest = own;
    }
    return text_copy(a, digest);
}

static bool is_rejected_for_kernels(const Judgement *j) {
    bool is_so = j->verdict == REJECTED && j->kernels.count;
    EACH (result, j->checks)
        EACH (fault, result->faults)
            is_so = is_so && ((*fault)->status != FAILED || (*fault)->reason == KERNELS_DIFFER);
    return is_so;
}

Pairs origin_of(Arena *a, const Judgement *j, const char *name) {
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    const Pin *build = record_any_pin(j->record, "build");
    const Pair fields[] = {
        {"bundle", name},
        {"model", j->model_label},
        {"chip", j->chip},
        {"host_os", host ? host->os_version : NULL},
        {"guest_os", guest ? guest->os_version : NULL},
        {"build", j->build_number > 1 ? format(j->arena, "b%d", j->build_number)
                  : build && j->build_pinned
                      ? build->name
                      : or_else(j->build,
                                build ? or_else(build->reported, short_hash(j->arena, build->start)) : NULL)},
        {"created", utc_time(j->arena, j->record->began)},
    };
    Pairs origin = {0};
    for (size_t i = 0; i < COUNT(fields); i++)
        PUSH(a, origin, (Pair){fields[i].key, text_copy(a, fields[i].value)});
    return origin;
}

// A run sets out with no context if the build lacks its server, and then the plan still says what was wanted.
static int context_asked(const Judgement *j) {
    bool has_both = plan_role(j->plan, UNLOCKED) && plan_role(j->plan, HOST);
    return !has_both ? 0 : j->record->context ? j->record->context : j->plan->context;
}

Summary summarize(Arena *a, const Judgement *j, const char *name) {
    const Machine *host = record_host(j->record);
    const Pin *model = record_any_pin(j->record, "model");
    Summary s = {.name = text_copy(a, name),
                 .origin = origin_of(a, j, name),
                 .model_size = model ? model->size : 0,
                 .began = j->record->began,
                 .order = night_order(j->record),
                 .baseline_lost = j->record->place.baseline_lost,
                 .strict = j->record->place.strict,
                 .asked = series_asked(a, j->record, j->plan, or_else(j->model_sha256, j->model)),
                 .format = j->record->format,
                 .proofs = proofs_of(a, j),
                 .kernels = j->kernel_counts,
                 .is_rejected_for_kernels = is_rejected_for_kernels(j),
                 .verdict = j->verdict,
                 .is_untimed = engine_of(j->plan)->is_untimed,
                 .is_servable = engine_of(j->plan)->has_gguf_model && !j->record->imported,
                 .context = j->filled_context,
                 .context_asked = context_asked(j),
                 .works = j->works,
                 .speeds = j->speeds,
                 .cause = finding_copy(a, j->cause),
                 .why_rough = finding_copy(a, j->why_rough),
                 .noisy = j->noise,
                 .is_rough_night = j->why_rough && j->why_rough->reason != TOO_FEW_ROUNDS_ASKED &&
                                   j->why_rough->reason != FEW_PROCESSES,
                 .rehearsal = j->plan->rehearsal,
                 .plan = text_copy(a, j->plan->name),
                 .engine = text_copy(a, j->plan->engine),
                 .chip = text_copy(a, j->chip),
                 .model = text_copy(a, j->model),
                 .model_label = text_copy(a, j->model_label),
                 .model_sha256 = text_copy(a, j->model_sha256),
                 .gpu_cores = host ? host->gpu_cores : NAN};
    for (Role role = STOCK; engine_of(j->plan)->folder_layout && role < CORE_ARM_COUNT; role++)
        s.results[role] = result_digest(a, j, role);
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
                          .is_shortened = figure->arm->role == STOCK && j->record->stock_rounds,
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
                          .is_shortened = j->record->stock_rounds,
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
    return !summary->damage && !summary->failure && summary->verdict != REJECTED;
}

bool can_be_accepted(const Summary *summary) {
    return is_usable(summary) || summary->is_rejected_for_kernels;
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
