// Finds and pins the Ollama that is installed on each machine. Its kernels are in separate files, so those
// are hashed too.
#include "engines/llama/io/build.h"
#include "remote/files.h"

static bool list(Arena *a, const BuildSpec *spec, const Target *target, const char *path, Files *files,
                 Error *err) {
    return llama_list_files(a, "installed", spec, target, path, files, err);
}

static bool deliver(const Setup *setup, Delivery *delivery, Error *err) {
    Arena *a = setup->arena;
    const RunMachine *machine = delivery->machine;
    StagedBuild *build = delivery->build;
    if (!executable_find(setup, machine, &delivery->choice, &build->program, err) ||
        !list(a, &delivery->choice.spec, &machine->target, build->program, &delivery->files, err) ||
        !target_hash(a, &machine->target, setup->cache, machine->store, delivery->files, err))
        return false;
    // `ollama --version` reports the version of any server that is running. No server can be on port 0, so
    // there it reports the program's own.
    SupervisedSpec ask = {.scratch = machine->scratch,
                          .env = STRINGS("OLLAMA_HOST=127.0.0.1:0"),
                          .argv = STRINGS(build->program, "--version"),
                          .timeout = 120};
    Supervised process;
    if (!supervised_run(a, &machine->target, &ask, &process, err))
        return false;
    build->version = rest_of_line(a, text_after(format(a, "%s%s", process.out, process.err), "version is "));
    return true;
}

// Checks that the guest and the host have the same Ollama. Homebrew builds a separate package for each macOS
// version, so the files often differ even when Ollama's version is the same.
static void compare(Preflight *p, const Delivery both[MACHINE_OTHER]) {
    Arena *a = p->arena;
    const Delivery *guest = &both[MACHINE_GUEST], *host = &both[MACHINE_HOST];
    const char *name = host->choice.spec.program, *guests = or_else(guest->build->version, "unknown"),
               *hosts = or_else(host->build->version, "unknown");
    const char *fix = format(
        a, "copy the host's %s, with the lib/%s beside it, into the guest, and put it first in PATH there",
        name, name);
    if (equal(files_digest(a, file_hashes(a, guest->files)), files_digest(a, file_hashes(a, host->files))))
        advise(p, FINE, name, NULL, "version %s, with the same files in the guest and on the host", hosts);
    else if (host->build->version && equal(guests, hosts))
        advise(p, WARNING, name, fix,
               "both machines have version %s, but their files differ, so the run will be partial", hosts);
    else
        advise(p, BLOCKER, name, fix, "the guest has version %s, and the host has version %s", guests, hosts);
}

const BuildKind installed_ollama = {.deliver = deliver,
                                    .foresee = executable_foresee,
                                    .inspect = executable_inspect,
                                    .compare = compare,
                                    .list = list};
