// A plan's "limits": how much disturbance a trial may have, and how long a run keeps trying.
#pragma once

#include "base/json_read.h"

typedef struct {
    double swap_out_mib, swap_in_mib, other_cpu_cores, gpu_percent, other_vms, kld;
    double retries, calm_seconds, timeout_seconds;
} Limits;

typedef struct {
    const char *key;
    size_t offset; // of its field
    double least, most;
} LimitKey;

// Ends with a NULL key.
extern const LimitKey limit_keys[];

double limit_value(const Limits *limits, const LimitKey *key);
Limits limits_read(JsonReader *r, const Json *object, const Limits *defaults);
void limits_put(Json *object, const Limits *limits);
