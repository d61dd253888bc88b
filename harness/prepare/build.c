#include "prepare/build.h"

#include "base/macho.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/system.h"
#include "engine/engine.h"
#include "remote/files.h"
#include "store/release.h"

static const char *chosen_python(const Request *request, const RunMachine *machine) {
    const char *python = request->python;
    if (machine->role == MACHINE_GUEST)
        python = or_else(request->guest_python, machine->target.local ? request->python : NULL);
    return or_else(python, DRIVER_ENVIRONMENT "/bin/python");
}

// Homebrew's builds load their libraries from fixed paths.
static bool is_from_homebrew(Arena *a, const char *program) {
    return contains(resolved(a, program), "/Cellar/");
}

// The llama.cpp on PATH, or else the one that scripts/setup.sh installed; or NULL.
static const char *installed_program(const Setup *setup, const char *program) {
    const char *set_up = format(setup->arena, "%s/tools/llama/bin/%s", setup->cache->folder, program);
    return or_else(find_program(setup->arena, program), is_file(set_up) ? set_up : NULL);
}

static bool choose_llama(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                         Error *err) {
    const Request *request = setup->request;
    const BuildPin *pin = choice->pin;
    choice->path = or_else(arm->llama, machine->role == MACHINE_GUEST ? request->guest_llama : NULL);
    if (choice->path)
        return true;
    choice->is_ours = true;
    choice->path = request->llama;
    if (choice->path)
        return true;

    // A rehearsal makes do with what is installed, unless a guest needs a copy and it can't be copied.
    bool release_fits = pin && (machine->os == &os_macos || !contains(pin->url, "macos"));
    const char *installed =
        setup->plan->rehearsal || !pin ? installed_program(setup, choice->spec.program) : NULL;
    bool must_be_copied = !request->guest_llama && !equal(or_else(request->guest, "local"), "local");
    if (installed && !(release_fits && request->overrides.build) &&
        !(release_fits && must_be_copied && is_from_homebrew(setup->arena, installed))) {
        choice->path = installed;
        return true;
    }
    if (!release_fits && pin && !setup->plan->rehearsal)
        return FAIL(err, STATUS_SYSTEM,
                    "the plan's llama.cpp, %s, is for macOS, and the %s runs %s. Name a build with --llama, "
                    "or add --rehearsal to use the one on PATH",
                    pin->name, machine->name, machine->os->name);
    if (!release_fits)
        return FAIL(err, STATUS_SYSTEM,
                    "there is no %s for %s here; put llama.cpp on PATH, name it with --llama, or run "
                    "scripts/setup.sh",
                    choice->spec.program, machine->os->name);
    choice->is_release = true;
    choice->path = release_folder(setup->arena, setup->cache, pin);
    return true;
}

bool build_choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                  Error *err) {
    const Plan *plan = setup->plan;
    *choice = (BuildChoice){.spec = engine_of(plan)->build_spec(plan)};
    if (plan->build && !lock_build(setup->arena, &setup->lock, plan->build, &choice->pin, err))
        return false;
    if (choice->spec.kind == BUILD_LLAMA_CPP)
        return choose_llama(setup, machine, arm, choice, err);
    choice->path =
        choice->spec.kind == BUILD_DRIVER ? chosen_python(setup->request, machine) : choice->spec.program;
    choice->is_ours =
        choice->spec.travels && !machine->target.local && *choice->path == '/' && is_file(choice->path);
    return true;
}

bool build_list(Arena *a, const BuildSpec *spec, const Target *target, const char *path, Files *files,
                Error *err) {
    Reply reply;
    const char *step = spec->kind == BUILD_INSTALLED ? "installed" : "build";
    if (!machine_step(a, target, STRINGS(step, path, spec->program, or_else(spec->scorer, "")), &reply, err))
        return false;
    *files = (Files){0};
    Strings lines = split(a, reply.out, '\n');
    EACH (line, lines) {
        Strings parts = split(a, *line, '\t');
        if (parts.count < 2 || parts.count > 3 || !stays_inside(parts.at[0]))
            return FAIL(err, STATUS_INPUT,
                        "a path in the build at %s has a tab or a line break; move the build", path);
        PUSH(a, *files,
             (File){.name = parts.at[0], .path = parts.at[1], .link = parts.count == 3 ? parts.at[2] : NULL});
    }
    return files->count ||
           FAIL(err, STATUS_SYSTEM, "there is no executable %s at %s on %s; check --llama and --guest-llama",
                spec->program, path, target->spec);
}

void build_locate_programs(Arena *a, const BuildSpec *spec, Files files, StagedBuild *build) {
    build->program = files.at[0].path;
    build->folder = parent_of(a, build->program);
    EACH (file, files)
        if (equal(base_name(file->name), spec->scorer))
            build->scorer = file->path;
}

bool build_cannot_move(const RunMachine *machine, const char *path, const char *why, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the build at %s can't be copied to %s: %s\nInstall the same build there and name it with "
                "--guest-llama, or use an official release",
                path, machine->target.spec, why);
}

bool build_can_move(Arena *a, const RunMachine *machine, const char *program, Error *err) {
    return !is_from_homebrew(a, program) ||
           build_cannot_move(machine, program, "Homebrew's builds load their libraries from fixed paths",
                             err);
}

static bool ask_help(Arena *a, const RunMachine *machine, const char *program, Supervised *process,
                     Error *err) {
    SupervisedSpec spec = {.scratch = machine->scratch, .argv = STRINGS(program, "-h"), .timeout = 120};
    return supervised_run(a, &machine->target, &spec, process, err);
}

bool build_ask_help(Arena *a, const BuildSpec *spec, const RunMachine *machine, StagedBuild *build,
                    Error *err) {
    Supervised process;
    if (!spec->has_help)
        return true;
    if (!ask_help(a, machine, build->program, &process, err))
        return false;
    if (process.exit != 0) {
        // b10167 is among the releases that were built for macOS 26 alone.
        const char *fix =
            ": it needs a newer macOS. Update, or add --build b10359, which should start on older ones";
        bool too_new =
            contains(process.err, "newer than running OS") || contains(process.err, "built for macOS");
        return FAIL(err, STATUS_SYSTEM, "%s does not start on %s%s%s", build->program, machine->target.spec,
                    too_new ? fix : "", log_tail(a, process.err));
    }
    build->help = format(a, "%s%s", process.out, process.err);
    if (!build->scorer)
        return true;
    if (!ask_help(a, machine, build->scorer, &process, err))
        return false;
    build->scorer_help = process.out;
    return true;
}

static bool find_executable(const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                            const char **path, Error *err) {
    Reply reply;
    bool is_all_local = machine->target.local && equal(or_else(setup->request->guest, "local"), "local");
    if (!machine_step(setup->arena, &machine->target,
                      STRINGS("which", choice->path, is_all_local ? "as-typed" : ""), &reply, err))
        return false;
    *path = rest_of_line(setup->arena, reply.out);
    if (**path)
        return true;
    if (choice->spec.kind != BUILD_DRIVER)
        return FAIL(err, STATUS_SYSTEM,
                    "there is no program %s on %s; install it there, on PATH. A command can also be given by "
                    "its whole path",
                    choice->path, machine->target.spec);
    return FAIL(err, STATUS_SYSTEM,
                "there is no Python at %s on %s. Name one with %s, or install it with the commands that "
                "`metalproof doctor %s` prints",
                choice->path, machine->target.spec,
                machine->role == MACHINE_GUEST ? "--guest-python" : "--python", setup->plan->name);
}

// Where dyld would look for one of a program's libraries. `folder` is the program's.
static Strings library_places(Arena *a, const MachSlice *slice, const char *library, const char *folder) {
    Strings places = {0};
    if (!starts_with(library, "@rpath/"))
        PUSH(a, places, library);
    EACH (path, slice->search_paths)
        if (starts_with(library, "@rpath/"))
            PUSH(a, places, path_join(a, *path, text_after(library, "/")));
    EACH (place, places)
        *place = replace_all(a, replace_all(a, *place, "@executable_path", folder), "@loader_path", folder);
    return places;
}

// *missing stays NULL if the machine has every library that the program at `there`, a copy of `ours`, names.
static bool find_missing_library(Arena *a, const RunMachine *machine, const char *ours, const char *there,
                                 const char **missing, Error *err) {
    Reply reply;
    if (!machine_step(a, &machine->target, STRINGS("missing-libraries", there), &reply, err))
        return false;
    *missing = *reply.out ? rest_of_line(a, reply.out) : NULL;
    MachSlices slices = macho_read_file(a, ours);
    EACH (slice, slices)
        EACH (library, slice->dependencies) {
            // macOS's own libraries are in dyld's cache, and not on disk.
            if (starts_with(*library, "/usr/lib/") || starts_with(*library, "/System/") ||
                starts_with(*library, "@rpath/libswift") || has_string(slice->optional, *library))
                continue;
            Strings step = {0};
            PUSH(a, step, "existing");
            push_all(a, &step, library_places(a, slice, *library, parent_of(a, there)));
            if (!machine_step(a, &machine->target, step, &reply, err))
                return false;
            *missing = or_else(*missing, *reply.out ? NULL : *library);
        }
    return true;
}

static bool send_executable(const Setup *setup, const RunMachine *machine, const char *ours,
                            const char **path, Error *err) {
    File file = {.name = base_name(ours), .path = ours};
    Files there;
    if (!cache_hash(setup->arena, setup->cache, ours, &file.sha256, err))
        return false;
    if (!target_stage(setup->arena, &machine->target, setup->cache, machine->store,
                      (Files){.at = &file, .count = 1}, &there, err))
        return false;
    *path = there.at[0].path;
    return true;
}

bool build_place_executable(const Setup *setup, const RunMachine *machine, const BuildChoice *choice,
                            const char **path, Error *err) {
    Arena *a = setup->arena;
    bool found = find_executable(setup, machine, choice, path, err);
    if (!choice->is_ours)
        return found;
    if (!found && !send_executable(setup, machine, choice->path, path, err))
        return false;
    const char *missing, *real = found ? or_else(resolved(a, choice->path), *path) : *path;
    if (!find_missing_library(a, machine, choice->path, real, &missing, err))
        return false;
    return !missing ||
           FAIL(err, STATUS_SYSTEM,
                "%s loads the library %s, which %s lacks, and only the program itself is copied. Link it "
                "statically, or install it with its libraries on both machines",
                choice->path, missing, machine->target.spec);
}

bool build_identify(const Setup *setup, const BuildSpec *spec, const RunMachine *machine, const char *path,
                    Files *files, const char **version, Error *err) {
    Arena *a = setup->arena;
    if (!build_list(a, spec, &machine->target, path, files, err))
        return false;
    if (!target_hash(a, &machine->target, setup->cache, machine->store, *files, err))
        return false;
    SupervisedSpec ask = {.scratch = machine->scratch,
                          .env = STRINGS(spec->version_variable),
                          .argv = STRINGS(path, "--version"),
                          .timeout = 120};
    Supervised process;
    if (!supervised_run(a, &machine->target, &ask, &process, err))
        return false;
    *version = rest_of_line(a, text_after(format(a, "%s%s", process.out, process.err), "version is "));
    return true;
}
