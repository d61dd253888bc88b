// Running the plan's work on the host without its tensor path, as the reference for the results.
#include "collect/pending.h"
#include "prepare/engine_io.h"

static bool take(Collector *c, Steps steps, Error *err) {
    const Plan *plan = &c->record->plan;
    const EngineIo *io = io_of(plan->engine);
    const Arm *arm = &plan->core[steps.at->role];
    if (io->warm_up && !io->warm_up(c, arm, steps.at->kind, err))
        return false;
    EACH (step, steps)
        if (!collect_untimed(c, step->kind, arm, err))
            return false;
    return true;
}

const OutputIo results_io = {.take = take};
