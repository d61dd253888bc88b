#include "prepare/inspect_builds.h"

#include "remote/files.h"

#include "engine/engine.h"
#include "machine/section.h"
#include "prepare/build.h"

#include <stdlib.h>
#include <string.h>

// The flags of a code signature that keep dyld from inserting a library.
enum { CODE_RESTRICTED = 0x800, CODE_LIBRARY_VALIDATION = 0x2000, CODE_HARDENED = 0x10000 };

const char *fetch_command(const Setup *setup, const char *name) {
    Strings words = STRINGS("metalproof", "models", "fetch", name, "--lock", setup->request->lock);
    words.count -= setup->request->lock ? 0 : 2;
    return shell_line(setup->arena, words);
}

static bool is_intel(Arena *a, const char *inspected) {
    const char *header = join(a, split(a, rest_of_line(a, section(a, inspected, "header")), ' '), "");
    return equal(header, "cffaedfe07000001");
}

static bool is_quarantined(Arena *a, const char *inspected) {
    const char *value = rest_of_line(a, section(a, inspected, "quarantine"));
    return value && strspn(value, "0123456789abcdef") == 4 && value[4] == ';';
}

static bool refuses_injection(Arena *a, const char *inspected) {
    const char *digits = after(section(a, inspected, "codesign"), "flags=0x"),
               *entitlements = section(a, inspected, "entitlements");
    unsigned long flags = digits ? strtoul(digits, NULL, 16) : 0;
    bool entitled = contains(entitlements, "allow-dyld-environment-variables") &&
                    contains(entitlements, "disable-library-validation");
    return (flags & (CODE_RESTRICTED | CODE_LIBRARY_VALIDATION)) || ((flags & CODE_HARDENED) && !entitled);
}

// Looks for what would keep a program from running on `machine` or from taking the shim there.
// `holder` is where the file is now.
static bool inspect_program(Preflight *p, const Target *holder, const RunMachine *machine, const char *path,
                            Error *err) {
    Arena *a = p->arena;
    Reply reply;
    if (machine->os != &os_macos)
        return true;
    if (!machine_step(a, holder, STRINGS("inspect", path), &reply, err))
        return false;
    PUSH(a, p->raw, (Pair){format(a, "program for the %s", machine->name), reply.out});
    const char *subject = format(a, "%s %s", machine->name, base_name(path));
    bool guest = machine->role == MACHINE_GUEST;
    if (is_intel(a, reply.out))
        advise(p, BLOCKER, subject, "use an arm64 build; without --llama the pinned one is fetched",
               "%s is an Intel build, which finds no GPU on Apple silicon", path);
    else if (is_quarantined(a, reply.out))
        advise(p, BLOCKER, subject,
               format(a, "xattr -dr com.apple.quarantine %s", shell_quoted(a, parent_of(a, path))),
               "%s is quarantined", path);
    else if (guest && refuses_injection(a, reply.out))
        advise(p, SHIM_FAULT, subject,
               format(a, "use Homebrew's build or your own, or sign it again: codesign --force --sign - %s",
                      shell_quoted(a, path)),
               "%s is hardened, so dyld will not load the shim into it", path);
    else
        advise(p, FINE, subject, NULL, "not an Intel build, not quarantined%s",
               guest ? ", not hardened" : "");
    return true;
}

static bool inspect_llama(Preflight *p, const Setup *setup, const RunMachine *machine,
                          const BuildChoice *choice, const char *subject, Error *err) {
    Arena *a = p->arena;
    bool copied = choice->is_ours && !machine->target.local;
    const Target *holder = choice->is_ours ? &this_machine : &machine->target;
    if (choice->is_release && !path_exists(choice->path)) {
        advise(p, PENDING, subject, fetch_command(setup, choice->pin->name),
               "%s is not here yet; `run` downloads it", choice->pin->name);
        return true;
    }
    if (!holder->local && !machine->open)
        return true;
    Files files;
    StagedBuild build = {0};
    if (!build_list(a, &choice->spec, holder, choice->path, &files, err))
        return false;
    build_locate_programs(a, &choice->spec, files, &build);
    if (copied && !build_can_move(a, machine, build.program, err))
        return false;
    if (choice->spec.scorer && !build.scorer && machine->role != MACHINE_OTHER)
        advise(p, WARNING, subject, "use a whole release",
               "it has no program to check correctness with, so the run will be partial");
    if (!inspect_program(p, holder, machine, build.program, err))
        return false;
    if (copied || !p->thorough || LAST(p->advice).severity == BLOCKER)
        return true;
    if (!build_ask_help(a, &choice->spec, machine, &build, err))
        return false;
    advise(p, FINE, subject, NULL, "%s starts", build.program);
    return true;
}

static const char *install_commands(const Setup *setup) {
    const BuildPin *pin = NULL;
    Error unknown;
    bool pinned =
        setup->plan->build && lock_build(setup->arena, &setup->lock, setup->plan->build, &pin, &unknown);
    return format(setup->arena,
                  "python3 -m venv " DRIVER_ENVIRONMENT
                  "    # Python 3.10 or later, from Homebrew or uv\n" DRIVER_ENVIRONMENT
                  "/bin/pip install %s",
                  pinned && pin->version ? pin->version : "the plan's packages");
}

static bool inspect_build(Preflight *p, const Setup *setup, const RunMachine *machine, const Arm *arm,
                          const char *subject, Error *err) {
    BuildChoice choice;
    const char *path;
    if (!build_choose(setup, machine, arm, &choice, err))
        return false;
    if (choice.spec.kind == BUILD_LLAMA_CPP)
        return inspect_llama(p, setup, machine, &choice, subject, err);
    if (!machine->open)
        return true;
    if (!build_place_executable(setup, machine, &choice, &path, err))
        return false;
    if (choice.is_ours)
        return inspect_program(p, &this_machine, machine, choice.path, err);
    advise(p, FINE, subject, NULL, "%s is there", path);
    return inspect_program(p, &machine->target, machine, path, err);
}

// Homebrew has a bottle for each macOS, so one version often has other bytes in the guest than on the host.
static bool compare_installed(Preflight *p, const Setup *setup, const Machines *machines, Error *err) {
    Arena *a = p->arena;
    const char *versions[MACHINE_OTHER] = {0}, *digests[MACHINE_OTHER], *path;
    BuildChoice choice;
    for (MachineRole role = MACHINE_GUEST; role < MACHINE_OTHER; role++) {
        const RunMachine *machine = machine_in_role(machines, role);
        const Arm *arm = &setup->plan->core[role == MACHINE_HOST ? HOST : UNLOCKED];
        Files files = {0};
        Error reported; // by inspect_build
        if (!machine || !machine->open || !build_choose(setup, machine, arm, &choice, &reported) ||
            !build_place_executable(setup, machine, &choice, &path, &reported))
            return true;
        if (choice.spec.kind == BUILD_PROGRAM) {
            PUSH(a, files, (File){.name = "program", .path = path});
            if (!target_hash(a, &machine->target, setup->cache, machine->store, files, err))
                return false;
        } else if (!build_identify(setup, &choice.spec, machine, path, &files, &versions[role], err)) {
            return false;
        }
        digests[role] = files_digest(a, file_hashes(a, files));
    }
    const char *name = choice.spec.program, *guests = or_else(versions[MACHINE_GUEST], "unknown"),
               *hosts = or_else(versions[MACHINE_HOST], "unknown");
    const char *fix = format(
        a, "copy the host's %s, with the lib/%s beside it, into the guest, and put it first in PATH there",
        name, name);
    bool same = equal(digests[MACHINE_GUEST], digests[MACHINE_HOST]);
    if (choice.spec.kind == BUILD_PROGRAM && !same)
        advise(p, BLOCKER, "program",
               "install the same build on both, or remove the guest's and name the host's by its path",
               "the guest's %s is not the same file as the host's", name);
    else if (choice.spec.kind == BUILD_PROGRAM)
        return true;
    else if (same)
        advise(p, FINE, name, NULL, "version %s, with the same files in the guest and on the host", hosts);
    else if (versions[MACHINE_HOST] && equal(guests, hosts))
        advise(p, WARNING, name, fix,
               "both machines have version %s, but their files differ, so the run will be partial", hosts);
    else
        advise(p, BLOCKER, name, fix, "the guest has version %s, and the host has version %s", guests, hosts);
    return true;
}

void inspect_builds(Preflight *p, const Setup *setup, const Machines *machines) {
    const Plan *plan = setup->plan;
    const char *install =
        engine_of(plan)->build_spec(plan).kind == BUILD_DRIVER ? install_commands(setup) : NULL;
    Strings seen = {0};
    Error err;
    EACH (arm, plan->arms) {
        const RunMachine *machine = machine_named(machines, arm->machine);
        const char *subject = format(p->arena, "%s build", arm->llama ? arm->name : arm->machine);
        if (has_string(seen, subject))
            continue;
        PUSH(p->arena, seen, subject);
        if (install && !(machine && machine->open))
            advise(p, PENDING, subject, install, "not examined; the %s needs these commands, once",
                   arm->machine);
        if (machine && machine->os && !inspect_build(p, setup, machine, arm, subject, &err)) {
            advise_of_error(p, subject, &err);
            LAST(p->advice).fix = install;
        }
    }
    BuildSpec spec = engine_of(plan)->build_spec(plan);
    if ((spec.kind == BUILD_INSTALLED || (spec.kind == BUILD_PROGRAM && p->thorough)) &&
        plan_role(plan, HOST) && !compare_installed(p, setup, machines, &err))
        advise_of_error(p, "build", &err);
}
