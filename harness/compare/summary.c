#include "compare/summary.h"

#include "base/sha256.h"
#include "engine/engine.h"
#include "judge/checks.h"

#include <math.h>

double night_order(const Record *record) {
    return fmax(record->began, record->position.follows + 0.002);
}

static Numbers signed_copy(Arena *a, Numbers logs, bool negate) {
    Numbers scores = {0};
    EACH (value, logs)
        PUSH(a, scores, negate ? -*value : *value);
    return scores;
}

// A digest of the arm's results. NULL unless all of its kept trials gave the same ones.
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
        if (!trial->output.has_nightly_results || !results.size || (digest && !equal(digest, own)))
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

// If the build has no server, the record's context is 0, but the plan still has the context that was asked
// for.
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
                 .baseline_lost = j->record->position.baseline_lost,
                 .strict = j->record->position.strict,
                 .asked = series_asked(a, j->record, j->plan, or_else(j->model_sha256, j->model)),
                 .format = j->record->format,
                 .results_key = text_copy(a, j->record->results_key),
                 .imported = j->record->imported,
                 .memory = memory_use(j),
                 .proofs = proofs_of(a, j),
                 .kernels = j->kernel_counts,
                 .is_rejected_for_kernels = is_rejected_for_kernels(j),
                 .verdict = j->verdict,
                 .is_untimed = !plan_has_trials(j->plan),
                 .is_servable = j->plan->engine->has_gguf_model && !j->record->imported,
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
                 .engine = text_copy(a, j->plan->engine->name),
                 .chip = text_copy(a, j->chip),
                 .model = text_copy(a, j->model),
                 .model_label = text_copy(a, j->model_label),
                 .model_sha256 = text_copy(a, j->model_sha256),
                 .gpu_cores = host ? host->gpu_cores : NAN};
    EACH (result, j->checks)
        if (j->shim_failed && &result->finding == j->cause)
            s.failed_check = result->check->id;
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        s.results[role] = result_digest(a, j, role);
    describe_environment(a, j, &s.environment);
    describe_reported(a, j, &s.reported);
    describe_traits(a, j, &s.traits);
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
                          .added_ms = figure->added_ms,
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
                          .added_ms = no_estimate,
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
