// A build of llama.cpp: programs beside their llama and ggml libraries. The host's build is copied into the
// guest, so that both run the same bytes.
#include "engines/llama/io/build.h"

#include "base/path.h"
#include "base/phrase.h"
#include "base/system.h"
#include "engines/llama/bench.h"
#include "prepare/inspect.h"
#include "remote/files.h"
#include "store/release.h"

static const char *const script = "harness/engines/llama/io/build.sh";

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

    // A rehearsal uses the installed llama.cpp. It takes the pinned release instead if --build asks for one,
    // or if a guest needs a copy and the installed build is Homebrew's, which can't be copied.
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

bool llama_list_files(Arena *a, const char *step, const BuildSpec *spec, const Target *target,
                      const char *path, Files *files, Error *err) {
    Reply reply;
    if (!target_run(a, target, script, STRINGS(step, path, spec->program, or_else(spec->scorer, "")), NULL,
                    &reply, err))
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

static bool build_list(Arena *a, const BuildSpec *spec, const Target *target, const char *path, Files *files,
                       Error *err) {
    return llama_list_files(a, "build", spec, target, path, files, err);
}

static void build_locate_programs(Arena *a, const BuildSpec *spec, Files files, StagedBuild *build) {
    build->program = files.at[0].path;
    build->folder = parent_of(a, build->program);
    EACH (file, files)
        if (equal(base_name(file->name), spec->scorer))
            build->scorer = file->path;
}

static bool build_cannot_move(const RunMachine *machine, const char *path, const char *why, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the build at %s can't be copied to %s: %s\nInstall the same build there and name it with "
                "--guest-llama, or use an official release",
                path, machine->target.spec, why);
}

static bool build_can_move(Arena *a, const RunMachine *machine, const char *program, Error *err) {
    return !is_from_homebrew(a, program) ||
           build_cannot_move(machine, program, "Homebrew's builds load their libraries from fixed paths",
                             err);
}

static bool ask_help(Arena *a, const RunMachine *machine, const char *program, Supervised *process,
                     Error *err) {
    SupervisedSpec spec = {.scratch = machine->scratch, .argv = STRINGS(program, "-h"), .timeout = 120};
    return supervised_run(a, &machine->target, &spec, process, err);
}

static bool build_ask_help(Arena *a, const BuildSpec *spec, const RunMachine *machine, StagedBuild *build,
                           Error *err) {
    Supervised process;
    if (!spec->has_help)
        return true;
    if (!ask_help(a, machine, build->program, &process, err))
        return false;
    if (process.exit != 0) {
        // Some releases, such as b10167, start only on macOS 26 or later.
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

bool llama_list_and_hash(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                         const char *path, Files *files, Error *err) {
    const Target *target = machine ? &machine->target : &this_machine;
    if (!build_list(setup->arena, spec, target, path, files, err))
        return false;
    return target_hash(setup->arena, target, setup->cache, machine ? machine->store : NULL, *files, err);
}

// Copies the build to the machine if necessary, and sets *path to where it is on that machine.
static bool send_build(const Setup *setup, const BuildSpec *spec, const RunMachine *machine,
                       const char **path, Error *err) {
    Arena *a = setup->arena;
    Files ours, theirs;
    Error absent;
    if (!llama_list_and_hash(setup, spec, NULL, *path, &ours, err))
        return false;
    if (!build_can_move(a, machine, ours.at[0].path, err))
        return false;
    // An installed build may depend on files around it, so an identical one in the guest is
    // better than a copy.
    bool is_there =
        contains(ours.at[0].name, "/") && llama_list_and_hash(setup, spec, machine, *path, &theirs, &absent);
    if (is_there && equal(files_digest(a, file_hashes(a, ours)), files_digest(a, file_hashes(a, theirs))))
        return true;
    if (!store_together(a, store_of(a, setup->cache, machine), ours.at[0].path, ours, &theirs, err))
        return false;
    *path = theirs.at[0].path;
    return true;
}

static bool deliver_llama(const Setup *setup, Delivery *delivery, Error *err) {
    const BuildChoice *choice = &delivery->choice;
    const RunMachine *machine = delivery->machine;
    const char *path = choice->path;
    if (choice->is_release && !release_obtain(setup->arena, setup->cache, choice->pin, err))
        return false;
    if (choice->is_ours && !machine->target.local && !send_build(setup, &choice->spec, machine, &path, err))
        return false;
    if (!llama_list_and_hash(setup, &choice->spec, machine, path, &delivery->files, err))
        return false;
    build_locate_programs(setup->arena, &choice->spec, delivery->files, delivery->build);
    if (build_ask_help(setup->arena, &choice->spec, machine, delivery->build, err))
        return true;
    if (path != choice->path && !choice->is_release && err->status == STATUS_SYSTEM)
        return build_cannot_move(machine, choice->path, err->message, err);
    return false;
}

// Predicts the staged build without touching another machine. If this machine has the build, it is asked for
// its flags with -h. For any other build, only the path can be guessed.
static bool foresee_llama(const Setup *setup, const RunMachine *here, Delivery *delivery, Error *err) {
    Arena *a = setup->arena;
    const BuildChoice *choice = &delivery->choice;
    const RunMachine *machine = delivery->machine;
    const char *program = choice->spec.program, *path = or_else(choice->path, "$LLAMA");
    Files files;
    bool is_here = choice->is_ours || machine->target.local;
    if (is_here && llama_list_and_hash(setup, &choice->spec, NULL, path, &files, err)) {
        build_locate_programs(a, &choice->spec, files, delivery->build);
        build_ask_help(a, &choice->spec, here, delivery->build, err);
    } else {
        files = (Files){0};
        PUSH(a, files,
             (File){.name = program,
                    .path = equal(base_name(path), program) ? path : path_join(a, path, program)});
    }
    if (choice->is_ours && !machine->target.local &&
        !store_together(a, store_of(a, setup->cache, machine), path, files, &files, err))
        return false;
    build_locate_programs(a, &choice->spec, files, delivery->build);
    delivery->files = files;
    return true;
}

static bool inspect_llama(Preflight *p, const Setup *setup, const RunMachine *machine,
                          const BuildChoice *choice, const char *label, Error *err) {
    Arena *a = p->arena;
    bool copied = choice->is_ours && !machine->target.local;
    const Target *holder = choice->is_ours ? &this_machine : &machine->target;
    if (choice->is_release && !path_exists(choice->path)) {
        advise(p, PENDING, label, fetch_command(setup, choice->pin->name),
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
    bool only_scores = !plan_has_trials(setup->plan);
    if (choice->spec.scorer && !build.scorer && machine->role != MACHINE_OTHER)
        advise(p, only_scores ? BLOCKER : WARNING, label, "use a whole release",
               "the build has no llama-perplexity to check the output with, so the run %s",
               only_scores ? "would check nothing" : "will be partial");
    if (!inspect_program(p, holder, machine, build.program, err))
        return false;
    if (copied || !p->thorough || LAST(p->advice).severity == BLOCKER)
        return true;
    if (!build_ask_help(a, &choice->spec, machine, &build, err))
        return false;
    advise(p, FINE, label, NULL, "%s starts", build.program);
    return true;
}

const BuildKind llama_build = {.choose = choose_llama,
                               .deliver = deliver_llama,
                               .foresee = foresee_llama,
                               .inspect = inspect_llama,
                               .list = build_list};
