// A plan's "published": someone else's table for the same work. Strings point into the document.
#pragma once

#include "base/json_read.h"
#include "plan/roles.h"

typedef struct {
    const char *workload;
    double medians[EXTRA]; // NAN where none was published
} PublishedRow;

// Absent when `source` is NULL.
typedef struct {
    const char *source, *chip, *host_os, *guest_os, *image, *shim_sha256;
    const char *model, *model_sha256, *build; // model and build as the engine reports them
    double gpu_cores, guest_cores, guest_memory_gib, samples;
    Pairs settings;
    const char *method_differs; // how its method is not ours, or NULL
    LIST(PublishedRow) rows;
} Published;

Published published_read(JsonReader *r, const Json *object);
