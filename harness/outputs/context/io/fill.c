// Starting the model's server, and sending it a prompt that nearly fills its context.
#include "collect/pending.h"
#include "collect/progress.h"
#include "engines/server/io/staging.h"
#include "engines/server/served.h"
#include "judge/judge.h"
#include "outputs/context/sizes.h"
#include "outputs/kernels/grid.h"
#include "outputs/kernels/io/testing.h"

#include <math.h>

static bool choose_context(Arena *a, const Plan *plan, int limit, int *context, Error *err) {
    int own = served_own_context(a, plan);
    if (!plan->context_may_shrink && plan->context > limit)
        return FAIL(err, STATUS_INPUT,
                    "the model's context is %d tokens, and %d were asked for. Give --context %d or less",
                    limit, plan->context, limit);
    double asked = own ? own : fmax(plan->context, context_for_workloads(plan));
    *context = own == MAX_CONTEXT && limit == MAX_CONTEXT ? USUAL_CONTEXT : (int)fmin(asked, limit);
    // A context this short needs no server, since the saved logits already cover it.
    *context = *context < LEAST_CONTEXT ? 0 : *context;
    return true;
}

static bool stage_servers(Record *record, Staging *staging, Error *err) {
    const Plan *plan = &record->plan;
    if (!plan_role(plan, UNLOCKED) || !plan_role(plan, HOST))
        return true;
    if (!choose_context(staging->setup->arena, plan, served_model_context(staging), &record->context, err))
        return false;
    if (!record->context || measures_server(plan))
        return true;
    if (!served_digest(staging)) {
        if (!plan->context_may_shrink)
            inform("warning: a context of %d tokens can't be checked, since the build has no " USUAL_SERVER,
                   record->context);
        record->context = 0;
        return true;
    }
    size_t pins = staging->pins.count;
    Error unstaged;
    if (served_stage_beside(staging, &plan->core[UNLOCKED], &unstaged) &&
        served_stage_beside(staging, &plan->core[HOST], &unstaged))
        return true;
    inform("warning: a context of %d tokens can't be checked: %s", record->context, unstaged.message);
    staging->pins.count = pins;
    record->context = 0;
    return true;
}

// Lists the kernel tests of attention at each context that may be checked. Metal has one kernel for under 20
// rows, as in generation, and another for prompts. The tests take their KV cache types and flash attention
// setting from one of the plan's own modes.
static void list_kernel_tests(Arena *a, Record *record, const GgufContents *model) {
    static const int rows[] = {4, 512};
    const ScoreMode *usual = record->modes.at;
    EACH (mode, record->modes)
        usual = mode->repeats ? mode : usual;
    Judgement j = {.arena = a, .record = record, .plan = &record->plan};
    for (int context = record->context; usual && context; context = context_next_lower(&j, context))
        for (size_t i = 0; i < COUNT(rows); i++) {
            ScoreMode deep = *usual;
            deep.id = format(a, "context %d, %d rows", context, rows[i]);
            deep.repeats = NULL;
            deep.context = context;
            deep.chunks = 1;
            deep.rows = rows[i] < context ? rows[i] : context;
            grid_add_attention(a, &record->grid, model, deep, CONTEXT_TABLE);
        }
}

static bool prepare(Record *record, Staging *staging, Error *err) {
    Arena *a = staging->setup->arena;
    if (!stage_servers(record, staging, err))
        return false;
    if (!record->context || !scorer_of(&record->plan))
        return true;
    GgufContents contents;
    kernels_read_model(staging, &contents);
    list_kernel_tests(a, record, &contents);
    EACH (cell, record->grid)
        modes_add(a, &record->modes, LAST(cell->modes));
    return true;
}

static bool fill(Arena *a, Collector *c, const Arm *arm, ServedWork work, Error *err) {
    const StagedBuild *server = served_build(c->staging, arm);
    const char *label = format(a, "%d", work.context);
    Process process = {.id = untimed_id(a, c->record, KIND_CONTEXT, arm, label),
                       .kind = KIND_CONTEXT,
                       .label = label,
                       .env = program_environment(a, c->staging, arm, server),
                       .argv = served_command(a, &c->record->plan, server, work)};
    if (arm->role == HOST && variable_for_reference(c->record))
        PUSH(a, process.env, variable_for_reference(c->record));
    show_step(c->record, "context of %s  %s", label, arm->name);
    if (!collector_run(a, c, &engine_server, arm, &process, err))
        return false;
    collector_add(c, &process);
    return checkpoint_save(c->checkpoint, c->record, err);
}

static bool take(Collector *c, Steps steps, Error *err) {
    if (steps.at->cell)
        return kernels_take(c, steps, err);
    Arena a = {0};
    Judgement j = judge(&a, c->record);
    ServedWork work = {.only_checks = true,
                       .context = steps.at->context,
                       .without_flash_attention = was_timed_without_flash_attention(&j)};
    bool ok = fill(&a, c, &c->record->plan.core[steps.at->role], work, err);
    arena_free(&a);
    return ok;
}

static bool check_request(const Setup *setup, Error *err) {
    return !setup->request->overrides.context || !served_own_context(setup->arena, setup->plan) ||
           FAIL(err, STATUS_INPUT,
                "the server's own arguments or variables set its context already. Leave out either those or "
                "--context");
}

// Saves the server's hash for the run's receipt, even if this run never started the server. `serve` uses it
// later to tell whether the server has changed.
static void note_server(Setup *setup, const Staging *staging) {
    const char *digest = measures_server(setup->plan) ? NULL : served_digest(staging);
    setup->can_serve = digest || measures_server(setup->plan);
    PUSH(setup->arena, setup->for_receipt, (Pair){"server_digest", digest});
}

const OutputIo context_io = {
    .check_request = check_request, .prepare = prepare, .take = take, .finish = note_server};
