#include "plan/published.h"

#include <math.h>

Published published_read(JsonReader *r, const Json *object) {
    json_keys(r, object, "source chip model build medians",
              "gpu_cores host_os guest_os guest_cores guest_memory_gib image shim_sha256 model_sha256 "
              "samples settings method_differs");
    Published published = {
        .source = json_string(r, object, "source", NULL),
        .chip = json_string(r, object, "chip", NULL),
        .host_os = json_string(r, object, "host_os", NULL),
        .guest_os = json_string(r, object, "guest_os", NULL),
        .image = json_string(r, object, "image", NULL),
        .shim_sha256 = json_sha256(r, object, "shim_sha256"),
        .model = json_string(r, object, "model", NULL),
        .model_sha256 = json_sha256(r, object, "model_sha256"),
        .build = json_string(r, object, "build", NULL),
        .gpu_cores = json_whole(r, object, "gpu_cores", 1, 1e4, NAN),
        .guest_cores = json_whole(r, object, "guest_cores", 1, 1e4, NAN),
        .guest_memory_gib = json_number(r, object, "guest_memory_gib", 1, 1e6, NAN),
        .samples = json_whole(r, object, "samples", 1, 1e3, NAN),
        .method_differs = json_string(r, object, "method_differs", NULL),
        .settings = json_pairs(r, object, "settings"),
    };
    const Json *medians = json_object(r, object, "medians"), *entry;
    cJSON_ArrayForEach (entry, medians) {
        json_keys(r, entry, "", "stock unlocked host");
        PublishedRow row = {.workload = entry->string};
        for (Role role = STOCK; role < EXTRA; role++)
            row.medians[role] = json_number(r, entry, role_names[role], 1e-9, 1e15, NAN);
        PUSH(r->arena, published.rows, row);
    }
    return published;
}
