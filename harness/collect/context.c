#include "collect/context.h"

#include "collect/progress.h"
#include "engine/served.h"
#include "judge/context_sizes.h"
#include "judge/judge.h"

#include <math.h>

static bool choose_context(Arena *a, const Plan *plan, int limit, int *context, Error *err) {
    int own = served_own_context(a, plan);
    if (!plan->context_may_shrink && plan->context > limit)
        return FAIL(err, STATUS_INPUT,
                    "the model's context is %d tokens, and %d were asked for. Give --context %d or less",
                    limit, plan->context, limit);
    double asked = own ? own : fmax(plan->context, context_for_workloads(plan));
    *context = own == MAX_CONTEXT && limit == MAX_CONTEXT ? USUAL_CONTEXT : (int)fmin(asked, limit);
    // The logits reach that far.
    *context = *context < LEAST_CONTEXT ? 0 : *context;
    return true;
}

bool context_prepare(Record *record, Staging *staging, Error *err) {
    const Plan *plan = &record->plan;
    if (!engine_of(plan)->has_gguf_model || !plan_role(plan, UNLOCKED) || !plan_role(plan, HOST))
        return true;
    if (!choose_context(staging->setup->arena, plan, staging_model_context(staging), &record->context, err))
        return false;
    if (!record->context || engine_of(plan)->serves)
        return true;
    if (!staging_server_digest(staging)) {
        if (!plan->context_may_shrink)
            inform("warning: a context of %d tokens can't be checked, since the build has no " USUAL_SERVER,
                   record->context);
        record->context = 0;
        return true;
    }
    size_t pins = staging->pins.count;
    Error unplaced;
    if (staging_place_server(staging, &plan->core[UNLOCKED], &unplaced) &&
        staging_place_server(staging, &plan->core[HOST], &unplaced))
        return true;
    inform("warning: a context of %d tokens can't be checked: %s", record->context, unplaced.message);
    staging->pins.count = pins;
    record->context = 0;
    return true;
}

static bool fill(Arena *a, Collector *c, const Arm *arm, ServedWork work, Error *err) {
    const StagedBuild *server = arm_server(c->staging, arm);
    const char *label = format(a, "%d", work.context);
    Process process = {.id = untimed_id(a, c->record, KIND_CONTEXT, arm, label),
                       .kind = KIND_CONTEXT,
                       .label = label,
                       .env = program_environment(a, c->staging, arm, server),
                       .argv = served_command(a, &c->record->plan, server, work)};
    if (arm->role == HOST && collector_twin_variable(c))
        PUSH(a, process.env, collector_twin_variable(c));
    show_step(c->record, "context of %s  %s", label, arm->name);
    if (!collector_run(a, c, arm, &process, err))
        return false;
    collector_add(c, &process);
    return checkpoint_save(c->checkpoint, c->record, err);
}

bool collect_context(Collector *c, Error *err) {
    bool ok = true, is_due = c->record->context;
    while (ok && is_due) {
        Arena a = {0};
        Judgement j = judge(&a, c->record);
        Role role = j.pending_contexts[UNLOCKED] ? UNLOCKED : HOST;
        ServedWork work = {.only_checks = true,
                           .context = j.pending_contexts[role],
                           .without_flash_attention = was_timed_without_flash_attention(&j)};
        is_due = work.context && !c->is_full && !j.shim_failed;
        ok = !is_due || fill(&a, c, &c->record->plan.core[role], work, err);
        arena_free(&a);
    }
    return ok;
}
