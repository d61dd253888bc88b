#include "collect/resume.h"

#include <math.h>

static bool refuse_to_resume(const Run *run, const char *what, const char *machine, const char *was,
                             const char *is, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the %s on the %s has changed since the run began (%.40s, now %.40s). Put it back, or delete "
                "%s and start again",
                what, machine, or_else(was, "unknown"), or_else(is, "unknown"), run->checkpoint.folder);
}

// Checks that one machine has not changed. It also keeps the lower of the machine's old and new scheduling
// priorities, since rounds that ran at a throttled priority stay in the record.
static bool resume_machine(const Run *run, const Machine *was, Error *err) {
    Arena *a = run->setup.arena;
    RunMachine *machine = machine_named(run->staging.machines, was->name);
    if (!machine)
        return refuse_to_resume(run, "OS", was->name, machine_system(a, was), NULL, err);
    Machine *is = &machine->description;
    const struct {
        const char *what, *before, *now;
    } facts[] = {
        {"OS", machine_system(a, was), machine_system(a, is)},
        {"chip", was->chip, is->chip},
        {"size", machine_size(a, was), machine_size(a, is)},
        {"preference", was->preference, is->preference},
    };
    for (size_t i = 0; i < COUNT(facts); i++)
        if (!equal(facts[i].before, facts[i].now))
            return refuse_to_resume(run, facts[i].what, was->name, facts[i].before, facts[i].now, err);
    is->priority = fmin(is->priority, was->priority);
    return true;
}

bool resume_check_unchanged(const Run *run, Error *err) {
    EACH (was, run->record.machines)
        if (!resume_machine(run, was, err))
            return false;
    EACH (was, run->record.pins) {
        Pin now = {0};
        EACH (staged, run->staging.pins)
            if (equal(staged->pin.what, was->what) && equal(staged->pin.machine, was->machine))
                now = staged->pin;
        if (equal(was->start, now.start))
            continue;
        const char *file = or_else(first_changed_file(was->files, now.files), "?");
        return refuse_to_resume(run, format(run->setup.arena, "file %s of the %s", file, was->what),
                                was->machine, was->start, now.start, err);
    }
    return true;
}
