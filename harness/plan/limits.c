#include "plan/limits.h"

#include "base/json_write.h"

#include <stddef.h>

#define LIMIT(field, least, most)                                                                            \
    { #field, offsetof(Limits, field), least, most }

const LimitKey limit_keys[] = {
    LIMIT(swap_out_mib, 0, 1e7),
    LIMIT(swap_in_mib, 0, 1e7),
    LIMIT(other_cpu_cores, 0, 1e4),
    LIMIT(gpu_percent, 0, 100),
    LIMIT(other_vms, 0, 100),
    LIMIT(kld, 0, 1e3),
    LIMIT(retries, 0, 10),
    LIMIT(calm_seconds, 0, 86400),
    LIMIT(timeout_seconds, 1, 604800),
    {0},
};

static double *field(const Limits *limits, const LimitKey *key) {
    return (double *)(void *)((char *)limits + key->offset);
}

double limit_value(const Limits *limits, const LimitKey *key) {
    return *field(limits, key);
}

Limits limits_read(JsonReader *r, const Json *object, const Limits *defaults) {
    Limits limits = *defaults;
    Strings names = {0};
    for (const LimitKey *key = limit_keys; key->key; key++) {
        PUSH(r->arena, names, key->key);
        *field(&limits, key) =
            json_number(r, object, key->key, key->least, key->most, limit_value(defaults, key));
    }
    json_keys(r, object, "", join(r->arena, names, " "));
    return limits;
}

void limits_put(Json *object, const Limits *limits) {
    for (const LimitKey *key = limit_keys; key->key; key++)
        put_number(object, key->key, limit_value(limits, key));
}
