#include "prepare/native.h"

#include "engine/logs.h"
#include "machine/chip.h"

bool run_probe(Arena *a, const RunMachine *machine, const StagedShim *shim, Strings env, int family,
               Supervised *probe, Error *err) {
    SupervisedSpec spec = {.scratch = machine->scratch,
                           .env = env,
                           .argv = STRINGS(shim->probe, format(a, "%d", family), "--families"),
                           .timeout = 120};
    return supervised_run(a, &machine->target, &spec, probe, err);
}

// 0 if the probe gives none.
static int probed_family(Arena *a, const Cache *cache, RunMachine *host) {
    ShimFiles files;
    StagedShim staged;
    Supervised probe;
    Error ignored;
    if (!shim_find(a, cache, NULL, host->os, &files, &ignored))
        return 0;
    if (!shim_stage(a, cache, &files, host, &staged, &ignored))
        return 0;
    if (!run_probe(a, host, &staged, (Strings){0}, NEWEST_FAMILY, &probe, &ignored))
        return 0;
    Capabilities found = probe_read(a, probe.out);
    return !is_paravirtual(found.device) && found.apple_family >= FIRST_FAMILY &&
                   found.apple_family <= LAST_FAMILY
               ? (int)found.apple_family
               : 0;
}

int native_family(Arena *a, const Cache *cache, RunMachine *host, const char *chip) {
    chip = bare_chip(a, chip);
    bool can_probe =
        host && host->open && host->os == &os_macos && equal(bare_chip(a, host->description.chip), chip);
    int family = can_probe ? probed_family(a, cache, host) : 0;
    if (family)
        return family;
    bool newer;
    family = chip_family(chip, &newer);
    if (newer)
        inform("note: %s is newer than this release, so it gets the newest family known, %s", chip,
               family_name(a, family));
    return family ? family : NEWEST_FAMILY;
}
