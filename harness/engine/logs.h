// What processes say about Metal and the shim. Anything unsaid is NULL or NAN.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *device;
    double apple_family, common_family, metal_family; // 0 for none
    double simdgroup_reduction, simdgroup_matrix, bfloat, tensor;
    double threadgroup_memory, supports_family; // from the probe alone
    double offloaded_layers, layers;
    bool gpu_error, out_of_memory;
} Capabilities;

typedef struct {
    bool loaded, enabled;
    const char *tag;
    const char *stayed_stock; // the reason it gave
    const char *forbidden;    // a setting that only a broader shim has
    double family_max, threadgroup_memory;
} ShimLog;

// ggml's Metal lines, in any of their spellings since 2024. `log` may be NULL.
Capabilities metal_log_read(Arena *a, const char *log);
Capabilities probe_read(Arena *a, const char *out);
ShimLog shim_log_read(Arena *a, const char *log);
bool is_paravirtual(const char *device);
// Such as "Apple9"; "unknown" for NAN and "none" for 0.
const char *family_name(Arena *a, double family);
// Why dyld refused an inserted library, with the fix; NULL if the log shows no such thing.
const char *dyld_complaint(const char *log);

// Whether the log shows the device starting more than once, or claiming different things.
bool log_has_several_processes(const char *log);
