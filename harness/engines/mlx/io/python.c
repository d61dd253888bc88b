// MLX's build: our driver script, and a Python that has MLX installed. The script is what gets pinned.
#include "base/embedded.h"
#include "base/path.h"
#include "prepare/build.h"
#include "prepare/supply.h"

// The virtual environment in which each machine's Python is looked for by default.
#define DRIVER_ENVIRONMENT "~/.metalproof-python"

static const char *chosen_python(const Request *request, const RunMachine *machine) {
    const char *python = request->python;
    if (machine->role == MACHINE_GUEST)
        python = or_else(request->guest_python, machine->target.local ? request->python : NULL);
    return or_else(python, DRIVER_ENVIRONMENT "/bin/python");
}

static const char *install_commands(const Setup *setup) {
    const BuildPin *pin = NULL;
    Error unknown;
    bool pinned =
        setup->plan->build && lock_build(setup->arena, &setup->lock, setup->plan->build, &pin, &unknown);
    return format(setup->arena,
                  "python3 -m venv " DRIVER_ENVIRONMENT "\n" DRIVER_ENVIRONMENT "/bin/pip install %s",
                  pinned && pin->version ? pin->version : "the plan's packages");
}

static bool choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                   Error *err) {
    (void)arm;
    (void)err;
    choice->path = chosen_python(setup->request, machine);
    return true;
}

static bool stage_driver(const Setup *setup, Delivery *delivery, const char *python, Error *err) {
    const char *driver = delivery->choice.spec.program;
    File staged;
    delivery->build->interpreter = python;
    return stage_bytes(setup, delivery->machine, base_name(driver), bytes_of(embedded(driver)), &staged,
                       err) &&
           executable_take(setup, delivery, staged.path, err);
}

static bool deliver(const Setup *setup, Delivery *delivery, Error *err) {
    const RunMachine *machine = delivery->machine;
    const char *python;
    if (executable_find(setup, machine, &delivery->choice, &python, err))
        return stage_driver(setup, delivery, python, err);
    return python &&
           FAIL(err, STATUS_SYSTEM,
                "there is no Python at %s on %s. Name one with %s, or install it with the commands that "
                "`metalproof doctor %s` prints",
                delivery->choice.path, machine->target.spec,
                machine->role == MACHINE_GUEST ? "--guest-python" : "--python", setup->plan->name);
}

static bool foresee(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err) {
    const char *python;
    bool is_found =
        delivery->machine->target.local && executable_find(setup, here, &delivery->choice, &python, err);
    return stage_driver(setup, delivery, is_found ? python : delivery->choice.path, err);
}

const BuildKind python_driver = {.choose = choose,
                                 .deliver = deliver,
                                 .foresee = foresee,
                                 .inspect = executable_inspect,
                                 .install_commands = install_commands};
