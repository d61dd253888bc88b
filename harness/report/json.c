// results.json. Its field names are a contract: add to them, and never rename one.
#include "report/json.h"

#include "base/clock.h"
#include "base/csv.h"
#include "base/json_write.h"
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/stamp.h"
#include "report/estimate.h"
#include "report/kernels.h"
#include "report/settings.h"
#include "report/wording.h"

#include <math.h>
#include <stdlib.h>

// Rounds to ten significant digits. That keeps every digit that a benchmark prints, and drops floating-point
// noise.
static void put_figure(Arena *a, Json *parent, const char *key, double value) {
    put_number(parent, key, isnan(value) ? NAN : strtod(csv_number(a, value), NULL));
}

void put_checks(Json *parent, const Judgement *j) {
    static const char *const class_names[AS_CAUSE + 1] = {
        [NOT_ASKED] = "not-asked", [NOT_SHOWN] = "not-shown", [ADVERSE] = "adverse"};
    Json *checks = put_array(parent, "checks");
    EACH (result, j->checks) {
        Json *check = put_object(checks, NULL);
        put_text(check, "id", result->check->id);
        put_text(check, "status", status_names[result->finding.status]);
        bool is_fault = result->finding.status == UNKNOWN || result->finding.status == FAILED;
        put_text(check, "reason", finding_name(j->arena, &result->finding));
        put_text(check, "class", is_fault ? class_names[finding_class(&result->finding)] : NULL);
        put_text(check, "detail", describe(j->arena, &result->finding));
    }
}

void put_workloads(Json *parent, const Judgement *j) {
    Json *workloads = put_array(parent, "workloads");
    EACH (workload, j->workloads) {
        Json *object = put_object(workloads, NULL);
        put_text(object, "name", workload->name);
        put_text(object, "unit", workload->unit);
        put_text(object, "better", workload->lower_is_better ? "lower" : "higher");
        Json *arms = put_object(object, "arms");
        EACH (figure, workload->arms) {
            Json *arm = put_object(arms, figure->arm->name);
            put_figure(j->arena, arm, "median", figure->median.value);
            put_number(arm, "n", (double)figure->n);
            put_number(arm, "processes", (double)figure->processes.count);
            put_figure(j->arena, arm, "min", figure->min);
            put_figure(j->arena, arm, "max", figure->max);
            put_rounded(arm, "low", figure->median.low, 6);
            put_rounded(arm, "high", figure->median.high, 6);
            if (figure->arm->role == EXTRA) {
                put_estimate(arm, "speedup", "ratio", figure->over_stock);
                put_estimate(arm, "of_host", "ratio", figure->over_host);
                put_estimate(arm, "of_unlocked", "ratio", figure->over_unlocked);
            }
        }
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        put_estimate(object, "speedup", "ratio", unlocked ? unlocked->over_stock : no_estimate);
        put_estimate(object, "of_host", "ratio", unlocked ? unlocked->over_host : no_estimate);
        put_estimate(object, "added_ms_per_token", "ms", unlocked ? unlocked->added_ms : no_estimate);
        put_text(object, "effect", effect_names[workload->effect]);
    }
}

void put_answers(Json *object, Works works, Speeds speeds) {
    if (works == WORKS_UNKNOWN)
        put_text(object, "works", NULL);
    else
        put_bool(object, "works", works == WORKS_YES);
    put_text(object, "speeds", speeds == SPEEDS_CLEAN ? "clean" : speeds == SPEEDS_ROUGH ? "rough" : NULL);
}

void put_identity(Json *object, const Judgement *j) {
    const Pin *build = record_any_pin(j->record, "build");
    put_text(object, "created", utc_time(j->arena, j->record->began));
    put_text(object, "plan", j->plan->name);
    put_text(object, "engine", j->plan->engine->name);
    put_text(object, "chip", j->chip);
    put_text(object, "host_os", machine_system(j->arena, record_host(j->record)));
    put_text(object, "guest_os", machine_system(j->arena, record_guest(j->record)));
    put_text(object, "model", j->model_label);
    put_text(object, "model_sha256", j->model_sha256);
    put_text(object, "build", j->build);
    put_text(object, "build_sha256", build ? build->start : NULL);
    put_bool(object, "build_pinned", j->build_pinned);
    put_text(object, "shim_sha256", j->shim_sha256);
    put_text(object, "profile", j->record->imported ? NULL : profile_name(&j->plan->core[UNLOCKED].shim));
}

static void put_extra_arms(Json *root, const Judgement *j) {
    static const char *const kinds[] = {
        [DEVICE_UNSAID] = NULL, [DEVICE_GPU] = "gpu", [DEVICE_SOFTWARE] = "software", [DEVICE_CPU] = "cpu"};
    Json *list = put_array(root, "extra_arms");
    EACH (extra, j->extra_arms) {
        Json *object = put_object(list, NULL);
        put_text(object, "name", extra->arm);
        put_text(object, "device", extra->device);
        put_text(object, "device_kind", kinds[extra->kind]);
        put_text(object, "build", extra->build);
    }
}

static void put_memory(Json *root, const Judgement *j) {
    MemoryUse use = memory_use(j);
    Json *object = put_object(root, "memory");
    put_number(object, "guest_bytes", use.guest);
    put_rounded(object, "most_used_bytes", use.most_used, 0);
    put_rounded(object, "swapped_out_bytes", use.swapped_out, 0);
    put_rounded(object, "needed_bytes", use.needed, 0);
    put_number(object, "needed_at_context", use.context ? (double)use.context : NAN);
    put_number(object, "smallest_vm_bytes", use.smallest_vm);
}

Json *results_json(const Judgement *j) {
    Json *root = new_object(j->arena);
    put_number(root, "format", j->record->format);
    put_number(root, "rules", RULES_VERSION);
    put_text(root, "stamp", judge_stamp);
    put_text(root, "verdict", verdict_names[j->verdict]);
    put_text(root, "cause", describe(j->arena, j->cause));
    put_bool(root, "noisy", j->noise);
    put_answers(root, j->works, j->speeds);
    put_identity(root, j);
    put_checks(root, j);
    put_workloads(root, j);
    static const char *const matches[] = {[MATCH_IDENTICAL] = "identical",
                                          [MATCH_CLOSE] = "close",
                                          [MATCH_CPU] = "cpu",
                                          [MATCH_STOCK] = "stock",
                                          [MATCH_UNPROVEN] = NULL};
    put_text(root, "output", matches[j->match]);
    put_number(root, "checked_context", j->checked_context ? (double)j->checked_context : NAN);
    put_memory(root, j);
    put_extra_arms(root, j);
    put_ranking(root, j);
    kernels_put(root, j);
    Json *scores = put_array(root, "divergences");
    EACH (score, j->scores) {
        Json *object = put_object(scores, NULL);
        put_text(object, "arm", score->arm);
        put_text(object, "mode", score->mode);
        put_number(object, "kld", score->divergence);
        put_number(object, "from_host", score->from_host);
        put_bool(object, "identical", score->identical);
        put_number(object, "positions", score->positions ? (double)score->positions : NAN);
    }
    put_strings(root, "notes", describe_all(j->arena, j->notes));
    return root;
}
