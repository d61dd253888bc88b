#include "engines/llama/io/warm_up.h"

#include "collect/progress.h"
#include "engine/engine.h"

#include <math.h>
#include <string.h>

// Runs the arm's first command once, with a few tokens, so that no timed trial has to compile the GPU's
// shaders. A prompt of 64 tokens uses the same kernels as one of 512. The warm-up is recorded only if it
// fails, since a failure under the shim is evidence.
bool llama_warm_up(Collector *c, const Arm *arm, ProcessKind kind, Error *err) {
    enum { PROMPT = 64, GENERATE = 2 };
    (void)kind;
    if (c->record->plan.rehearsal)
        return true;
    Arena a = {0};
    const Plan *whole = plan_for_arm(&a, &c->record->plan, arm);
    Plan brief = *whole;
    memset(&brief.workloads, 0, sizeof brief.workloads);
    EACH (workload, whole->workloads) {
        PUSH(&a, brief.workloads, *workload);
        LAST(brief.workloads).prompt = (int)fmin(workload->prompt, PROMPT);
        LAST(brief.workloads).generate = (int)fmin(workload->generate, GENERATE);
        LAST(brief.workloads).depth = 0;
    }
    const StagedBuild *build = arm_build(c->staging, arm);
    Process process = {.id = untimed_id(&a, c->record, KIND_WARM_UP, arm, NULL),
                       .kind = KIND_WARM_UP,
                       .env = program_environment(&a, c->staging, arm, build)};
    show_step(c->record, "warm-up  %s", arm->name);
    bool ok = whole->engine->command(&a, &brief, build, 0, 1, &process.argv, err) &&
              collector_run(&a, c, whole->engine, arm, &process, err);
    if (ok && (process.exit != 0 || process.stopped || metal_log_read(&a, process.err).gpu_error))
        collector_add(c, &process);
    arena_free(&a);
    return ok;
}
