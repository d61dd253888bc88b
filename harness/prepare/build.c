#include "prepare/build.h"

#include "base/path.h"
#include "engine/engine.h"
#include "prepare/inspect.h"
#include "remote/files.h"

bool executable_find(const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                     const char **path, Error *err) {
    Reply reply;
    bool is_all_local = machine->target.local && equal(or_else(setup->request->guest, "local"), "local");
    *path = NULL;
    if (!machine_step(setup->arena, &machine->target,
                      STRINGS("which", choice->path, is_all_local ? "as-typed" : ""), &reply, err))
        return false;
    *path = rest_of_line(setup->arena, reply.out);
    return **path ||
           FAIL(err, STATUS_SYSTEM,
                "there is no program %s on %s; install it there, on PATH. A command can also be given by "
                "its whole path",
                choice->path, machine->target.spec);
}

bool executable_take(const Setup *setup, Delivery *delivery, const char *path, Error *err) {
    const RunMachine *machine = delivery->machine;
    delivery->build->program = path;
    PUSH(setup->arena, delivery->files,
         (File){.name = base_name(delivery->choice.spec.program), .path = path});
    return target_hash(setup->arena, &machine->target, setup->cache, machine->store, delivery->files, err);
}

static bool deliver(const Setup *setup, Delivery *delivery, Error *err) {
    const char *path;
    return executable_find(setup, delivery->machine, &delivery->choice, &path, err) &&
           executable_take(setup, delivery, path, err);
}

bool executable_foresee(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err) {
    const char *path;
    bool is_found =
        delivery->machine->target.local && executable_find(setup, here, &delivery->choice, &path, err);
    return executable_take(setup, delivery, is_found ? path : delivery->choice.path, err);
}

bool executable_inspect(Preflight *p, const Setup *setup, const RunMachine *machine,
                        const BuildChoice *choice, const char *label, Error *err) {
    Delivery delivery = {.machine = machine, .choice = *choice, .build = &(StagedBuild){0}};
    if (!machine->open)
        return true;
    if (!choice->spec.kind->deliver(setup, &delivery, err))
        return false;
    const char *path = or_else(delivery.build->interpreter, delivery.build->program);
    if (choice->is_ours)
        return inspect_program(p, &this_machine, machine, choice->path, err);
    advise(p, FINE, label, NULL, "%s is there", path);
    return inspect_program(p, &machine->target, machine, path, err);
}

// Only `doctor` compares the guest's and the host's executables here. A real run compares their pinned hashes
// anyway, before any trial.
void executable_compare(Preflight *p, const Delivery both[MACHINE_OTHER]) {
    if (p->thorough && !equal(both[MACHINE_GUEST].files.at->sha256, both[MACHINE_HOST].files.at->sha256))
        advise(p, BLOCKER, "program",
               "install the same build on both, or remove the guest's and name the host's by its path",
               "the guest's %s is not the same file as the host's", both->choice.spec.program);
}

static const BuildKind plain_executable = {.deliver = deliver,
                                           .foresee = executable_foresee,
                                           .inspect = executable_inspect,
                                           .compare = executable_compare};

const BuildKind *build_kind(const Plan *plan) {
    const BuildKind *kind = plan->engine->build_spec(plan).kind;
    return kind ? kind : &plain_executable;
}

bool build_choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildSpec spec,
                  BuildChoice *choice, Error *err) {
    const char *name = setup->plan->build;
    spec.kind = spec.kind ? spec.kind : &plain_executable;
    *choice = (BuildChoice){.spec = spec, .path = spec.program};
    if (name && !lock_build(setup->arena, &setup->lock, name, &choice->pin, err))
        return false;
    return !spec.kind->choose || spec.kind->choose(setup, machine, arm, choice, err);
}
