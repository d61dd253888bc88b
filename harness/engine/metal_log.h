// What llama.cpp, Ollama, whisper.cpp and our probe say about the GPU. Anything unsaid is NULL or NAN, and
// the rest belongs to the arena.
#pragma once

#include "base/text.h"

// What a program says of where it computed, from best to worst. Opening a device is no such claim.
typedef enum { GPU_UNSAID, GPU_METAL, GPU_PARTLY, GPU_OTHER, GPU_NONE } GpuUse;

typedef struct {
    GpuUse use;
    const char *reason; // why the use is not GPU_METAL
    const char *device;
} GpuClaim;

// A log may be of several processes, and each may load several models.
typedef struct {
    const char *device;                               // the first
    Strings devices;                                  // each Metal device that it names
    double apple_family, common_family, metal_family; // the highest; 0 for none
    double lowest_apple_family;
    double simdgroup_reduction, simdgroup_matrix, bfloat, tensor; // 0 if any device lacks it
    double threadgroup_memory, supports_family;                   // from the probe alone
    GpuClaim claim;
    double offloaded_layers, layers; // of all its models
    double graph_splits;             // the most that any model's graph had
    bool splits_every_layer;         // some model's graph has as many splits as layers
    bool weights_on_cpu;             // all of some model's, whatever is said of its layers
    const char *settings_file;       // that llama.cpp read beside its arguments
    bool loaded_on_device;           // some builds name the device even when they are told to use none
    bool command_buffer_failed;      // Metal's own error, in any ggml program
    bool gpu_error;                  // that, or llama.cpp's word for a batch that it could not compute
    bool out_of_memory;
    const char *missing_kernel; // that the build asked its own Metal library for in vain
} Capabilities;

// The CPU always looks up the tokens, which makes one split. The GPU's work is the other.
enum { WHOLE_GRAPH_SPLITS = 2 };

// ggml's lines, in any of their spellings since 2024. `log` may be NULL.
Capabilities metal_log_read(Arena *a, const char *log);
Capabilities probe_read(Arena *a, const char *out);
// Whether the log shows the device starting more than once, or claiming different things.
bool log_has_several_processes(const char *log);

// Keeps the worse of the claim and this one.
void gpu_claim_add(GpuClaim *claim, GpuUse use, const char *reason);
bool is_software_renderer(const char *device);
bool is_paravirtual(const char *device);
// Such as "Apple9"; "unknown" for NAN and "none" for 0.
const char *family_name(Arena *a, double family);
