// What processes say about Metal and the shim. Anything unsaid is NULL or NAN.
#pragma once

#include "base/arena.h"

// What a program says of where it computed, from best to worst.
typedef enum { GPU_UNSAID, GPU_METAL, GPU_PARTLY, GPU_OTHER, GPU_NONE } GpuUse;

typedef struct {
    GpuUse use;
    const char *reason; // why the use is not GPU_METAL
    const char *device;
    bool weights_on_cpu; // whatever it says of its layers. Metal declines a stock guest's matrices
} GpuClaim;

typedef struct {
    const char *device;
    double apple_family, common_family, metal_family; // 0 for none
    double simdgroup_reduction, simdgroup_matrix, bfloat, tensor;
    double threadgroup_memory, supports_family; // from the probe alone
    double offloaded_layers, layers;
    double graph_splits;        // the most that it logged
    const char *settings_file;  // that llama.cpp read beside its arguments
    bool loaded_on_device;      // some builds name the device even when they are told to use none
    bool command_buffer_failed; // Metal's own error, in any ggml program
    bool gpu_error;             // that, or llama.cpp's word for a batch that it could not compute
    bool out_of_memory;
} Capabilities;

typedef struct {
    bool loaded, enabled;
    const char *tag;
    const char *stayed_stock; // the reason it gave
    const char *forbidden;    // a setting that only a broader shim has
    double family_max, threadgroup_memory;
    bool settings_vary; // between the status lines of several processes
} ShimLog;

// ggml's Metal lines, in any of their spellings since 2024. `log` may be NULL.
Capabilities metal_log_read(Arena *a, const char *log);
Capabilities probe_read(Arena *a, const char *out);
ShimLog shim_log_read(Arena *a, const char *log);
// Where the log of llama.cpp, Ollama or whisper.cpp says that the work ran. Opening a device
// is no such claim.
GpuClaim gpu_log_read(Arena *a, const char *log);
// Keeps the worse of the claim and this one.
void gpu_claim_add(GpuClaim *claim, GpuUse use, const char *reason);
bool is_software_renderer(const char *device);
// The line that most likely says why the program failed, or NULL.
const char *log_cause(Arena *a, const char *log);
bool is_paravirtual(const char *device);
// Such as "Apple9"; "unknown" for NAN and "none" for 0.
const char *family_name(Arena *a, double family);
// Why dyld refused an inserted library, with the fix; NULL if the log shows no such thing.
const char *dyld_complaint(const char *log);
// Whether a loader passed over an inserted library and ran the program without it.
bool loader_skipped_library(const char *log);

// Whether the log shows the device starting more than once, or claiming different things.
bool log_has_several_processes(const char *log);
