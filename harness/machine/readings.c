// A trial's readings are one log. Each starts with a line "== MACHINE OS PHASE SECONDS".
#include "machine/machine.h"

#include <math.h>
#include <string.h>

// Linux counts in hundredths of a second, so a shorter window is mostly rounding.
static const double shortest_window = 0.2;

Reading reading_unknown(void) {
    return (Reading){NULL, NULL, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
                     NAN,  NAN,  NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

void readings_add(Buffer *log, const char *machine, const Os *os, const char *phase, double seconds,
                  const char *condensed) {
    addf(log, "== %s %s %s %.3f\n%s%s", machine, os->name, phase, seconds, condensed,
         ends_with(condensed, "\n") ? "" : "\n");
}

static double busy_cores(const Reading *from, const Reading *to, double discount) {
    double window = from ? to->seconds - from->seconds : 0;
    if (!from || !(window >= shortest_window))
        return NAN;
    double cores = (to->busy_seconds - from->busy_seconds - discount) / window;
    return cores < 0 ? 0 : cores;
}

// Where load is a counter, other load can be told from ours in two windows: the calm before a
// trial, and the whole trial on the machine whose share of the counter we know.
static void derive_load(Readings readings, const char *own_machine, double own_cpu_seconds) {
    EACH (reading, readings) {
        const Reading *previous = NULL, *before = NULL;
        for (const Reading *earlier = reading; earlier > readings.at && !isnan(reading->busy_seconds);) {
            if (!equal((--earlier)->machine, reading->machine))
                continue;
            previous = previous ? previous : earlier;
            before = equal(earlier->phase, "before") ? earlier : NULL;
            if (before || !equal(reading->phase, "after"))
                break;
        }
        if (!previous)
            continue;
        reading->cpu_cores = busy_cores(previous, reading, 0);
        if (equal(reading->phase, "before"))
            reading->other_cpu_cores = reading->cpu_cores;
        else if (equal(reading->phase, "after") && equal(reading->machine, own_machine))
            reading->other_cpu_cores = busy_cores(before, reading, own_cpu_seconds);
    }
}

Readings readings_parse(Arena *a, const char *log, const char *own_machine, double own_cpu_seconds) {
    enum { MAX_READINGS = 8000, MAX_MACHINES_AFTER = 8 };
    Readings readings = {0};
    size_t afters = 0;
    for (const char *at = starts_with(log, "== ") ? log : NULL, *next; at && readings.count < MAX_READINGS;
         at = next) {
        next = strstr(at, "\n== ");
        next = next ? next + 1 : NULL;
        Strings words = split(a, rest_of_line(a, at + 3), ' ');
        const Os *os = words.count == 4 ? os_named(words.at[1]) : NULL;
        if (!os || !among(words.at[2], "calm before during after") ||
            (afters += equal(words.at[2], "after")) > MAX_MACHINES_AFTER)
            continue;
        Reading reading = reading_unknown();
        reading.machine = words.at[0];
        reading.phase = words.at[2];
        reading.seconds = leading_number(words.at[3]);
        os->read(copy_n(a, at, next ? (size_t)(next - at) : strlen(at)), &reading);
        PUSH(a, readings, reading);
    }
    derive_load(readings, own_machine, own_cpu_seconds);
    return readings;
}
