#include "verify/difference.h"

#include "base/csv.h"

#include <math.h>

// Every release writes these fields and columns, so if one is missing, someone removed it.
static const char *const first_fields =
    "format rules verdict noisy created plan engine chip host_os guest_os model model_sha256 build "
    "build_sha256 build_pinned shim_sha256 checks id status workloads name unit better arms median n "
    "processes min max low high speedup of_host ratio divergences arm mode kld";
static const char *const first_columns =
    "workload unit better arm median low high min max n processes speedup speedup_low speedup_high of_host "
    "of_host_low of_host_high round attempt kept sample value machine phase seconds free_bytes free_percent "
    "swap_used_bytes swapped_in_bytes swapped_out_bytes compressor_bytes pressure cpu_cores other_cpu_cores "
    "vms gpu_percent gpu_memory_bytes throttled on_battery low_power";

// Allows for the last digit, which another maths library may round the other way.
static bool same_number(double one, double other) {
    return fabs(one - other) <= 1e-9 * fabs(one);
}

static const char *object_difference(Arena *a, const Json *ours, const Json *sealed, const char *skipped,
                                     const char *path) {
    // The keys of "arms" are the arms' names. They are data, so none may be skipped, missing or extra.
    bool names = equal(ours->string, "arms");
    if (names && cJSON_GetArraySize(ours) != cJSON_GetArraySize(sealed))
        return path;
    for (const Json *item = ours->child; item; item = item->next) {
        const char *where = format(a, "%s.%s", path, item->string), *found = NULL;
        if (!names && among(item->string, skipped))
            continue;
        // If the sealed file has a key twice, both values must match, since JSON readers differ in which they
        // take.
        bool present = false;
        for (const Json *theirs = sealed->child; theirs && !found; theirs = theirs->next)
            if (equal(theirs->string, item->string)) {
                present = true;
                found = json_difference(a, item, theirs, skipped, where);
            }
        if (found || (!present && (names || among(item->string, first_fields))))
            return or_else(found, where);
    }
    return NULL;
}

const char *json_difference(Arena *a, const Json *ours, const Json *sealed, const char *skipped,
                            const char *path) {
    if (!sealed || (ours->type & 0xFF) != (sealed->type & 0xFF))
        return path;
    if (cJSON_IsNumber(ours))
        return same_number(ours->valuedouble, sealed->valuedouble) ? NULL : path;
    if (cJSON_IsString(ours))
        return equal(ours->valuestring, sealed->valuestring) ? NULL : path;
    if (cJSON_IsObject(ours))
        return object_difference(a, ours, sealed, skipped, path);
    const Json *theirs = sealed->child;
    int index = 0;
    for (const Json *item = ours->child; item; item = item->next, theirs = theirs->next) {
        const char *found = json_difference(a, item, theirs, skipped, format(a, "%s[%d]", path, index++));
        if (found)
            return found;
    }
    return theirs ? path : NULL;
}

static const char *row_difference(Strings columns, Strings ours, Strings their_columns, Strings theirs) {
    if (theirs.count != their_columns.count)
        return "its length";
    for (size_t i = 0; i < theirs.count; i++) {
        int own = name_index(their_columns.at[i], columns.at, (int)ours.count);
        if (own >= 0 && !equal(ours.at[own], theirs.at[i]) &&
            !same_number(whole_number(ours.at[own]), whole_number(theirs.at[i])))
            return columns.at[own];
    }
    return NULL;
}

const char *csv_difference(Arena *a, const char *ours, const char *sealed) {
    Strings columns = csv_next_row(a, &ours), their_columns = csv_next_row(a, &sealed);
    EACH (column, columns)
        if (among(*column, first_columns) && !has_string(their_columns, *column))
            return format(a, "the column %s", *column);
    for (int row = 1; *ours || *sealed; row++) {
        Arena scratch = {0};
        const char *column = "its end";
        if (*ours && *sealed) {
            Strings own = csv_next_row(&scratch, &ours), theirs = csv_next_row(&scratch, &sealed);
            column = row_difference(columns, own, their_columns, theirs);
        }
        arena_free(&scratch);
        if (column)
            return format(a, "row %d, %s", row, column);
    }
    return NULL;
}
