// Inspects the machines, then the programs that the arms would run, the plan and its models,
// and last the probes.
#include "prepare/preflight.h"

#include "base/folder.h"
#include "base/macho.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "engine/engine.h"
#include "engine/server_arguments.h"
#include "judge/audit.h"
#include "judge/checks.h"
#include "judge/identity.h"
#include "machine/readings.h"
#include "prepare/build.h"
#include "prepare/machines.h"
#include "prepare/setup.h"
#include "prepare/sizing.h"
#include "remote/files.h"
#include "remote/vm.h"
#include "store/models.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *restart_command(Arena *a, const RunMachine *guest) {
    const Vm *vm = guest ? &guest->target.vm : NULL;
    if (!vm || !vm->manager)
        return "shut the VM down and start it again";
    return format(a, "%s stop %s && %s", vm->manager->name, shell_quoted(a, vm->name),
                  vm_start_command(a, vm));
}

static void inspect_host(Preflight *p, const Machine *host, const RunMachine *guest) {
    if (equal(host->preference, "set"))
        advise(p, FINE, "host preference", NULL,
               "set. A VM that was started before the preference was set needs a restart");
    else
        advise(p, WARNING, "host preference",
               format(p->arena,
                      "defaults write com.apple.gpusw.ParavirtualizedGraphics "
                      "ForceUnrestrictedDeviceFeatureLevel -bool true\nthen restart the VM: %s",
                      restart_command(p->arena, guest)),
               "ForceUnrestrictedDeviceFeatureLevel is %s. Cua's guide sets it; others work without it. Set "
               "it if the run finds the shim inactive",
               or_else(host->preference, "unreadable"));
    if (host->priority <= THROTTLED_PRIORITY)
        advise(p, WARNING, "host priority",
               "set ProcessType to Interactive in the launchd job, as `metalproof schedule` does",
               "this job is throttled (priority %.0f)", host->priority);
}

static void inspect_guest(Preflight *p, const Machine *guest) {
    if (guest->is_vm == 0)
        advise(p, WARNING, "guest", "name a macOS VM with --guest",
               "the guest is not a virtual machine, so a real plan will be rejected");
    if (equal(guest->console, "login window"))
        advise(p, WARNING, "guest console", "turn on automatic login in the guest",
               "nobody is logged in, and Metal may then have no device");
}

static void inspect_machine(Preflight *p, const Plan *plan, const RunMachine *machine,
                            const RunMachine *guest) {
    Arena *a = p->arena;
    const Machine *description = &machine->description;
    PUSH(a, p->raw, (Pair){format(a, "description of the %s", machine->name), machine->raw_description});
    advise(p, FINE, machine->name, NULL, "%s; %s; %s",
           or_else(machine_system(a, description), description->os),
           or_else(description->chip, "unknown chip"), or_else(machine_size(a, description), "unknown size"));
    if (machine->inherited && *machine->inherited)
        advise(p, WARNING, format(a, "%s login", machine->name),
               format(a, "remove %s from its shell's start-up files", machine->os->injection_variable),
               "the login shell already injects %s. metalproof removes the injection from its own runs, but "
               "every other program there has it",
               machine->inherited);
    if (plan->rehearsal || machine->role == MACHINE_OTHER)
        return;
    if (machine->os != &os_macos)
        advise(p, WARNING, machine->name, "use the rehearsal plan here, or name a Mac",
               "the machine runs %s, which has no Metal, so this plan can't be certified", description->os);
    else if (machine->role == MACHINE_HOST)
        inspect_host(p, description, guest);
    else
        inspect_guest(p, description);
}

// Skips a machine that is not open.
static void inspect_machines(Preflight *p, const Setup *setup, const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    EACH (machine, machines->all)
        if ((*machine)->open)
            inspect_machine(p, setup->plan, *machine, guest);
    if (!setup->plan->rehearsal)
        sizing_inspect(p, setup, machines);
}

// The flags of a code signature that keep dyld from inserting a library.
enum { CODE_RESTRICTED = 0x800, CODE_LIBRARY_VALIDATION = 0x2000, CODE_HARDENED = 0x10000 };

// The command that fetches a model or build of the lock. It belongs to the setup's arena.
static const char *fetch_command(const Setup *setup, const char *name) {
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
    const char *digits = text_after(section(a, inspected, "codesign"), "flags=0x"),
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
    bool only_scores = engine_of(setup->plan)->is_untimed;
    if (choice->spec.scorer && !build.scorer && machine->role != MACHINE_OTHER)
        advise(p, only_scores ? BLOCKER : WARNING, subject, "use a whole release",
               "the build has no llama-perplexity to check the output with, so the run %s",
               only_scores ? "would check nothing" : "will be partial");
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
                  "python3 -m venv " DRIVER_ENVIRONMENT "\n" DRIVER_ENVIRONMENT "/bin/pip install %s",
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

// A machine that is not open is not contacted.
static void inspect_builds(Preflight *p, const Setup *setup, const Machines *machines) {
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
            advise(p, PENDING, subject, install,
                   "not examined; the %s needs these commands, once, with Python 3.10 or later",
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

static void inspect_room(Preflight *p, Severity if_short, const char *subject, double needed, double free,
                         const char *fix) {
    if (needed > free)
        advise(p, if_short, subject, fix, "the model needs %s, and %s is free", human_size(p->arena, needed),
               human_size(p->arena, free));
    else if (!isnan(needed + free))
        advise(p, FINE, subject, NULL, "%s free, for a model of %s", human_size(p->arena, free),
               human_size(p->arena, needed));
}

static void inspect_absent_model(Preflight *p, const Setup *setup, const char *what, const ModelPin *pin) {
    if (pin->generated) {
        advise(p, FINE, what, NULL, "%s is generated when needed", pin->name);
    } else if (!pin->repository) {
        advise(p, BLOCKER, what,
               "put it back or pass it with --model. If it has changed, give the model to `run` by its name",
               "%s is not here, and the lock names no repository for it", pin->name);
    } else {
        advise(p, PENDING, what, fetch_command(setup, pin->name), "%s is not here yet; `run` downloads it",
               pin->name);
        const char *disk = setup->cache->folder;
        while (!is_folder(disk))
            disk = parent_of(p->arena, disk);
        // A download that was cut off needs less, and checks for itself.
        inspect_room(p, p->thorough ? BLOCKER : PENDING, "disk", model_size(pin), free_space(disk),
                     "make room, or point METALPROOF_CACHE at a larger disk");
    }
}

static bool inspect_model(Preflight *p, const Setup *setup, const RunMachine *guest, const Pair *wanted,
                          Error *err) {
    Arena *a = p->arena;
    const ModelPin *pin;
    Model model;
    if (!lock_model(a, &setup->lock, wanted->value, &pin, err))
        return false;
    const char *path = or_else(model_given(setup, wanted->key), model_find(a, setup->cache, pin));
    if (path && p->thorough && !model_check(a, setup->cache, pin, path, &model, err))
        return false;
    if (path)
        advise(p, FINE, wanted->key, NULL, "%s is here, and matches the lock", pin->name);
    else
        inspect_absent_model(p, setup, wanted->key, pin);

    // The guest may hold its copy already, and the copying checks for itself.
    if (guest && guest->open && !guest->target.local)
        inspect_room(p, PENDING, "guest disk", model_size(pin), guest->free_bytes,
                     "make room in the guest or enlarge its disk, unless it has its copy already");
    return true;
}

static void inspect_plan(Preflight *p, const Setup *setup) {
    Arena *a = p->arena;
    const Plan *plan = setup->plan;
    EACH (arm, plan->arms)
        if (arm->shimmed && is_unsafe_claim(arm->shim.family_max, arm->shim.threadgroup_memory))
            advise(p, WARNING, format(a, "%s shim", arm->name),
                   "set the shim's \"threadgroup_memory\" to 32768",
                   "claiming %s with over 32 KiB of threadgroup memory bypasses a safety check in newer "
                   "llama.cpp, so the run is never certified",
                   family_name(a, arm->shim.family_max));
    const Scorer *scorer = scorer_of(plan);
    if (scorer && scorer->unscored && scorer->unscored(p->arena, plan, (Strings){0}))
        advise(p, WARNING, "plan", "to certify, change that setting",
               "the output check can't repeat %s, so the run will be partial",
               scorer->unscored(p->arena, plan, (Strings){0}));
    const char *for_cpu =
        engine_of(plan)->serves ? server_flag_for_cpu(server_flags(a, plan->command), true) : NULL;
    if (for_cpu && !plan->rehearsal)
        advise(p, WARNING, "plan", "to certify, leave out that flag",
               "the server's %s leaves work on the CPU, so the run can't certify", for_cpu);
    if (unscored_variable(plan))
        advise(p, WARNING, "plan", "leave out the variable; a server takes that setting as a flag, after --",
               "the output check can't follow the variable %s, so the run will be partial",
               unscored_variable(plan));
    const ModelPin *pin;
    Error unknown;
    if (!plan->model || !lock_model(a, &setup->lock, plan->model, &pin, &unknown))
        return;
    const char *borrowed = borrowed_model_name(a, plan, model_digest(a, pin), model_version(a, pin));
    if (borrowed)
        advise(
            p, WARNING, "plan", "pin the model under a name of your own, and give the plan its own title",
            "the plan gives the name or title of the built-in %s to another file, so the run will be partial",
            borrowed);
}

void preflight(Preflight *p, const Setup *setup, const Machines *machines) {
    inspect_machines(p, setup, machines);
    inspect_plan(p, setup);
    Pairs wanted = plan_models(p->arena, setup->plan);
    Error err;
    EACH (entry, wanted)
        if (!inspect_model(p, setup, machine_in_role(machines, MACHINE_GUEST), entry, &err))
            advise_of_error(p, entry->key, &err);
    inspect_builds(p, setup, machines);
    const char *shim = setup->request->shim;
    if (shim && !is_file(shim)) {
        error_set(&err, STATUS_INPUT, "there is no shim at %s; check --shim", shim);
        advise_of_error(p, "shim", &err);
    }
}

static void inspect_library(Preflight *p, const Record *record, Describe *describe) {
    const Machine *guest = record_guest(record);
    if (!record->shim_name ||
        (guest ? !equal(guest->os, os_macos.name) : !ends_with(record->shim_name, ".dylib")))
        return;
    const Finding *fault = audit_shim(p->arena, record->shim);
    if (fault)
        advise(p, SHIM_FAULT, "shim", "leave out --shim, or build it again with `make`", "%s %s",
               record->shim_name, describe(p->arena, fault));
    else if (p->thorough && !macho_has(macho_read(p->arena, record->shim), "arm64e"))
        advise(p, WARNING, "shim", "build the shim again with `make` on a Mac, and leave out --shim",
               "%s has no arm64e slice. Where SIP is off, every system program that inherits the shim will "
               "abort",
               record->shim_name);
    else
        advise(p, FINE, "shim", NULL, "%s is a signed library for %s and passes the audit", record->shim_name,
               macho_architectures(p->arena, macho_read(p->arena, record->shim)));
}

static void inspect_stock_probe(Preflight *p, const Plan *plan, const ParsedProcess *stock,
                                Describe *describe) {
    Arena *a = p->arena;
    const Capabilities *found = &stock->capabilities;
    if (stock->failure)
        advise(p, plan->rehearsal ? WARNING : BLOCKER, "stock probe",
               "log in at the guest's console, and check that the VM has a display device", "the probe %s%s",
               describe(a, stock->failure), log_tail(a, stock->process->err));
    else if (stock->shim.loaded)
        advise(p, BLOCKER, "stock probe",
               "remove the shim from the guest's image or launchd environment; Tart's is off with "
               "TART_METAL_APPLE_FAMILY_MAX=0",
               "the stock guest is already shimmed (%s)", stock->shim.tag);
    else
        advise(p, FINE, "stock probe", NULL, "%s: %s, %s of threadgroup memory", found->device,
               family_name(a, found->apple_family), human_size(a, found->threadgroup_memory));
}

static void inspect_unlocked_probe(Preflight *p, const Judgement *j, const ParsedProcess *unlocked,
                                   Describe *describe) {
    Arena *a = p->arena;
    const Finding *finding = finding_of(j, &check_shim);
    if (finding->status != FAILED || finding->reason == SHIM_FAILS_AUDIT) // the audit has advice of its own
        finding = finding_of(j, &check_capabilities);
    if (finding->status != FAILED && !unlocked->failure &&
        (unlocked->shim.enabled || unlocked->capabilities.supports_family == 1)) {
        advise(p, FINE, "unlocked probe", NULL, "%s, %s of threadgroup memory",
               family_name(a, unlocked->capabilities.apple_family),
               human_size(a, unlocked->capabilities.threadgroup_memory));
        return;
    }
    const char *fix =
        unlocked->shim.enabled ? "restart the VM with the host preference set" : "leave out any --shim";
    advise(
        p, SHIM_FAULT, "unlocked probe",
        format(a, "%s; if that changes nothing, report it with `metalproof doctor --save FILE`", fix), "%s",
        finding->status == FAILED ? describe(a, finding)
                                  : or_else(unlocked->shim.stayed_stock, "the shim did not become active"));
}

void preflight_probes(Preflight *p, const Judgement *j, Describe *describe) {
    inspect_library(p, j->record, describe);
    // These would reject the run whatever its trials showed.
    const Finding *pins = finding_of(j, &check_pins), *work = finding_of(j, &check_same_work);
    if (pins->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "pins",
               "give guest and host the same build; without --guest-llama, the host's is copied", "%s",
               describe(p->arena, pins));
    if (work->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "machines", "name the Mac that runs the guest with --host", "%s",
               describe(p->arena, work));
    const ParsedProcess *stock = find_probe(j, STOCK), *unlocked = find_probe(j, UNLOCKED);
    if (stock)
        inspect_stock_probe(p, j->plan, stock, describe);
    if (stock && !stock->failure && unlocked)
        inspect_unlocked_probe(p, j, unlocked, describe);
}
