#include "report/estimate.h"

#include "base/json_write.h"

#include <math.h>

void put_estimate(Json *parent, const char *key, const char *field, Estimate estimate) {
    if (isnan(estimate.value)) {
        put_text(parent, key, NULL);
        return;
    }
    Json *object = put_object(parent, key);
    put_rounded(object, field, estimate.value, 6);
    put_rounded(object, "low", estimate.low, 6);
    put_rounded(object, "high", estimate.high, 6);
}

const char *short_interval(Arena *a, Estimate estimate, double scale) {
    int decimals = scale * estimate.high < 10 ? 2 : 1;
    return isnan(estimate.low)
               ? NULL
               : format(a, "%.*f-%.*f", decimals, scale * estimate.low, decimals, scale * estimate.high);
}

const char *milliseconds_text(Arena *a, Estimate estimate) {
    if (isnan(estimate.value))
        return NULL;
    return isnan(estimate.low)
               ? format(a, "%.2f ms", estimate.value)
               : format(a, "%.2f ms (%.2f to %.2f)", estimate.value, estimate.low, estimate.high);
}
