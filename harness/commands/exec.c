// `exec`: the user's own workload under the shim.
#include "exec/exec.h"
#include "base/stop.h"
#include "commands/options.h"

int command_exec(Arena *a, const Options *options, Error *err) {
    const Request *request = &options->request;
    Cache cache = {0};
    Machines machines = {.arena = a, .request = request, .cache = &cache};
    if (!cache_find(a, &cache, err))
        return COMMAND_FAILED;
    if (!machines_add(&machines, machine_role_names[MACHINE_GUEST], or_else(request->guest, "local"), err))
        return COMMAND_FAILED;
    catch_stop_signals();
    ExecRequest workload = {.argv = options->command,
                            .folder = options->cwd,
                            .native = equal(request->overrides.profile, "native"),
                            .require = options->require,
                            .quiet = options->quiet};
    int status = 0;
    bool ran = exec_run(&machines, &workload, &status, err);
    machines_close(&machines);
    return ran ? status : COMMAND_FAILED;
}
