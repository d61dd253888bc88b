// The server engine's hooks that do I/O.
#include "engines/server/arguments.h"
#include "engines/server/io/plan.h"
#include "engines/server/io/session.h"
#include "engines/server/io/staging.h"
#include "engines/server/settings.h"
#include "prepare/engine_io.h"

static void advise_on_flags(Preflight *p, const Setup *setup) {
    const char *for_cpu = server_flag_for_cpu(server_settings(setup->plan)->flags, true);
    if (for_cpu && !setup->plan->rehearsal)
        advise(p, WARNING, "plan", "to certify, leave out that flag",
               "the server's %s leaves work on the CPU, so the run can't certify", for_cpu);
}

const EngineIo server_io = {
    .name_for_input = server_name_for_input,
    .make_plan = server_make_plan,
    .finish_plan = server_finish_plan,
    .preflight = advise_on_flags,
    .stage_beside_build = served_stage_script,
    .before_process = session_begin,
    .after_process = session_end,
};
