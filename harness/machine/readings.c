#include "machine/readings.h"

#include "machine/os.h"

#include "base/text.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

const char *const phase_names[PHASE_COUNT] = {"calm", "before", "during", "after"};

const Os *os_named(const char *name) {
    static const Os *const all[] = {&os_macos, &os_linux};
    for (size_t i = 0; i < COUNT(all); i++)
        if (equal(name, all[i]->name) || equal(name, all[i]->uname))
            return all[i];
    return NULL;
}

Reading reading_unknown(const char *machine) {
    Reading reading = {.machine = machine, .role = machine_role(machine)};
    const double unknown = NAN;
    for (size_t at = offsetof(Reading, seconds); at < sizeof reading; at += sizeof unknown)
        memcpy((char *)&reading + at, &unknown, sizeof unknown);
    return reading;
}

bool reading_is_whole(const Reading *r) {
    double of_host = r->role == MACHINE_HOST ? r->gpu_percent + r->heat + r->low_power + r->vms : 0;
    return !isnan(r->swapped_in_bytes + r->swapped_out_bytes + r->pressure + r->busy_seconds + of_host);
}

const char *section(Arena *a, const char *text, const char *name) {
    const char *heading = format(a, "\n-- %s\n", name);
    const char *start =
        starts_with(text, heading + 1) ? text + strlen(heading + 1) : text_after(text, heading);
    if (!start)
        return NULL;
    const char *end = strstr(start - 1, "\n-- ");
    return copy_n(a, start, end ? (size_t)(end + 1 - start) : strlen(start));
}

enum { MAX_READINGS = 8000, MAX_MACHINES = 8 };
// CPU time is counted in hundredths of a second, so a shorter window is mostly rounding.
static const double shortest_window = 0.2;

void readings_add(Buffer *log, const char *machine, const char *os_name, Phase phase, double seconds,
                  const char *condensed) {
    buffer_addf(log, "== %s %s %s %.3f\n%s%s", machine, os_name, phase_names[phase], seconds, condensed,
                ends_with(condensed, "\n") ? "" : "\n");
}

static double cores_between(const Reading *from, const Reading *to, double cpu_seconds) {
    double window = to->seconds - from->seconds, cores = cpu_seconds / window;
    if (!(window >= shortest_window))
        return NAN;
    return cores < 0 ? 0 : cores;
}

// A lower bound on the load. Unlike cores_between it accepts a very short window, which can still show a load
// that is far too high.
static double cores_at_least(const Reading *from, const Reading *to, double cpu_seconds) {
    return cpu_seconds < 0 ? 0 : cpu_seconds / fmax(shortest_window, to->seconds - from->seconds);
}

// The same machine's last reading before this one; with `whole_trial`, the one that began the trial.
static const Reading *earlier_reading(Readings readings, const Reading *reading, bool whole_trial) {
    for (const Reading *earlier = reading; earlier-- > readings.at;)
        if (equal(earlier->machine, reading->machine) && (!whole_trial || earlier->phase == PHASE_BEFORE))
            return earlier;
    return NULL;
}

// Sets the reading's CPU load, in cores, from how much the CPU time counters have grown. For the reading
// after a trial, the load of other programs is averaged over the whole trial. Linux has only one counter for
// all processes, so on Linux that load is known in just two cases: before a trial, when all load is other
// programs', and on the machine that ran the trial, where we can subtract the trial's own CPU time.
static void derive_load(Readings readings, Reading *now, const char *own_machine, double own_cpu_seconds) {
    const Reading *previous = earlier_reading(readings, now, false);
    if (!previous)
        return;
    now->cpu_cores = cores_between(previous, now, now->busy_seconds - previous->busy_seconds);
    const Reading *from = now->phase == PHASE_AFTER ? earlier_reading(readings, now, true) : previous;
    if (!from)
        return;
    if (!isnan(now->other_cpu_seconds))
        now->other_cpu_cores = cores_at_least(from, now, now->other_cpu_seconds - from->other_cpu_seconds);
    else if (now->phase == PHASE_BEFORE)
        now->other_cpu_cores = now->cpu_cores;
    else if (now->phase == PHASE_AFTER && equal(now->machine, own_machine))
        now->other_cpu_cores =
            cores_between(from, now, now->busy_seconds - from->busy_seconds - own_cpu_seconds);
}

// Parses one reading. Returns false if its heading is malformed, or names an unknown system or phase.
static bool read_one(Arena *a, const char *text, Reading *reading) {
    Strings words = split(a, rest_of_line(a, text + strlen("== ")), ' ');
    if (words.count != 4)
        return false;
    const Os *os = os_named(words.at[1]);
    int phase = name_index(words.at[2], phase_names, PHASE_COUNT);
    if (!os || phase < 0)
        return false;
    *reading = reading_unknown(words.at[0]);
    reading->phase = (Phase)phase;
    reading->seconds = leading_number(words.at[3]);
    os->read(text, reading);
    return true;
}

Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds) {
    Readings readings = {0};
    size_t afters = 0;
    for (const char *at = starts_with(log, "== ") ? log : NULL, *next; at && readings.count < MAX_READINGS;
         at = next) {
        next = strstr(at, "\n== ");
        next = next ? next + 1 : NULL;
        Reading reading;
        Arena scratch = {0};
        bool ours =
            read_one(&scratch, copy_n(&scratch, at, next ? (size_t)(next - at) : strlen(at)), &reading);
        if (ours)
            reading.machine = text_copy(a, reading.machine);
        arena_free(&scratch);
        if (!ours)
            continue;
        afters += reading.phase == PHASE_AFTER;
        if (afters <= MAX_MACHINES)
            PUSH(a, readings, reading);
    }
    EACH (reading, readings)
        if (!isnan(reading->busy_seconds))
            derive_load(readings, reading, own_machine, own_cpu_seconds);
    return readings;
}
