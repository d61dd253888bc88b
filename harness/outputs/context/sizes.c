#include "outputs/context/sizes.h"

#include "engines/server/served.h"

#include <math.h>

static int tokens_of(const Workload *workload) {
    return workload->depth + workload->prompt + workload->generate;
}

int context_for_workloads(const Plan *plan) {
    enum { STEP = 256 };
    double most = 0;
    EACH (workload, plan->workloads)
        most = fmax(most, tokens_of(workload));
    return most > (double)MAX_SCORED_CONTEXT
               ? (int)fmin(MAX_CONTEXT, (int)STEP * ceil(most / LEAST_FILLED / (int)STEP))
               : 0;
}

int context_required(const Judgement *j) {
    bool is_default = j->plan->context_may_shrink && !served_own_context(j->arena, j->plan);
    return is_default ? (int)fmin(j->record->context, context_for_workloads(j->plan)) : j->record->context;
}

int context_next_lower(const Judgement *j, int context) {
    int least = (int)fmax(context_required(j), LEAST_SERVED_CONTEXT);
    return context > least ? (int)fmax(least, floor(context / 2.0)) : 0;
}

bool context_did_not_fit(const Judgement *j, const ParsedProcess *seen) {
    double context = leading_number(seen->process->label);
    if (seen->process->kind != KIND_CONTEXT ||
        !(context > context_required(j) && context <= (double)MAX_CONTEXT))
        return false;
    // A server may move layers to the CPU where memory is short.
    return ran_out_of_memory(seen) || seen->output.gpu.use == GPU_PARTLY ||
           (seen->conditions.memory_trouble && context_next_lower(j, (int)context));
}
