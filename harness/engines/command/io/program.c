// Finds the program of a typed command on each machine. If the user named it by a path, and a machine has
// nothing at that path, the program is copied there.
#include "base/macho.h"
#include "base/path.h"
#include "prepare/build.h"
#include "remote/files.h"

static const char *const script = "harness/engines/command/io/libraries.sh";

// Where dyld would look for one of a program's libraries. `folder` is the program's.
static Strings library_paths(Arena *a, const MachSlice *slice, const char *library, const char *folder) {
    Strings candidates = {0};
    if (!starts_with(library, "@rpath/"))
        PUSH(a, candidates, library);
    EACH (path, slice->search_paths)
        if (starts_with(library, "@rpath/"))
            PUSH(a, candidates, path_join(a, *path, text_after(library, "/")));
    EACH (candidate, candidates)
        *candidate =
            replace_all(a, replace_all(a, *candidate, "@executable_path", folder), "@loader_path", folder);
    return candidates;
}

// Sets *missing to a shared library that the program needs and the machine lacks, or to NULL. `ours` is the
// program's path on this machine, and `there` is its path on `machine`.
static bool find_missing_library(Arena *a, const RunMachine *machine, const char *ours, const char *there,
                                 const char **missing, Error *err) {
    Reply reply;
    if (!target_run(a, &machine->target, script, STRINGS("missing-libraries", there), NULL, &reply, err))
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
            push_all(a, &step, library_paths(a, slice, *library, parent_of(a, there)));
            if (!target_run(a, &machine->target, script, step, NULL, &reply, err))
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
    if (!store_together(setup->arena, store_of(setup->arena, setup->cache, machine), ours,
                        (Files){.at = &file, .count = 1}, &there, err))
        return false;
    *path = there.at[0].path;
    return true;
}

static bool choose(const Setup *setup, const RunMachine *machine, const Arm *arm, BuildChoice *choice,
                   Error *err) {
    (void)setup;
    (void)arm;
    (void)err;
    choice->is_ours = !machine->target.local && *choice->path == '/' && is_file(choice->path);
    return true;
}

static bool deliver(const Setup *setup, Delivery *delivery, Error *err) {
    Arena *a = setup->arena;
    const BuildChoice *choice = &delivery->choice;
    const RunMachine *machine = delivery->machine;
    const char *path, *missing;
    bool found = executable_find(setup, machine, choice, &path, err);
    if (!choice->is_ours)
        return found && executable_take(setup, delivery, path, err);
    if (!found && !send_executable(setup, machine, choice->path, &path, err))
        return false;
    const char *real = found ? or_else(resolved(a, choice->path), path) : path;
    if (!find_missing_library(a, machine, choice->path, real, &missing, err))
        return false;
    if (missing)
        return FAIL(err, STATUS_SYSTEM,
                    "%s loads the library %s, which %s lacks, and only the program itself is copied. Link it "
                    "statically, or install it with its libraries on both machines",
                    choice->path, missing, machine->target.spec);
    return executable_take(setup, delivery, path, err);
}

const BuildKind users_program = {.choose = choose,
                                 .deliver = deliver,
                                 .foresee = executable_foresee,
                                 .inspect = executable_inspect,
                                 .compare = executable_compare};
