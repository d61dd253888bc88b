// The command engine's hooks that do I/O.
#include "collect/collector.h"
#include "engines/command/io/plan.h"
#include "engines/command/io/stdin.h"
#include "engines/command/io/trial_folder.h"
#include "prepare/engine_io.h"

// Runs the command once, untimed, so that it compiles its shaders and fills its caches. The run is recorded
// as evidence only when it is the warm-up for an arm's trials.
static bool warm_up(Collector *c, const Arm *arm, ProcessKind kind, Error *err) {
    if (kind == KIND_TRIAL)
        return collect_untimed(c, KIND_WARM_UP, arm, err);
    Arena a = {0};
    bool ok = run_outside_rounds(&a, c, arm, NULL, &(Process){.kind = kind}, err);
    arena_free(&a);
    return ok;
}

static void look_for_late_input(Record *record) {
    record->unread_input |= stdin_is_waiting();
}

const EngineIo command_io = {
    .name_for_input = command_name_for_input,
    .make_plan = command_make_plan,
    .finish_plan = command_finish_plan,
    .stage_file = trial_folder_add,
    .warm_up = warm_up,
    .before_process = trial_folder_enter,
    .after_process = trial_folder_leave,
    .after_run = look_for_late_input,
};
