#include "machine/reading.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

const char *const phase_names[PHASE_COUNT] = {"calm", "before", "during", "after"};

Reading reading_unknown(const char *machine) {
    Reading reading = {.machine = machine, .role = machine_role(machine)};
    const double unknown = NAN;
    for (size_t at = offsetof(Reading, seconds); at < sizeof reading; at += sizeof unknown)
        memcpy((char *)&reading + at, &unknown, sizeof unknown);
    return reading;
}
