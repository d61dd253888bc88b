// What llama.cpp, Ollama, whisper.cpp and our probe say about the GPU. A field that the log does not mention
// is NULL or NAN. Returned values belong to the arena.
#pragma once

#include "base/text.h"

// Which device a program's log says did the work, from best to worst. Merely opening a device does not count.
typedef enum { GPU_UNSAID, GPU_METAL, GPU_PARTLY, GPU_OTHER, GPU_NONE } GpuUse;

typedef struct {
    GpuUse use;
    const char *reason; // why the use is not GPU_METAL
    const char *device;
} GpuClaim;

// What one log says. It may cover several processes, and each of them may load several models.
typedef struct {
    const char *device;                               // the first of `devices`
    Strings devices;                                  // each Metal device that the log names
    double apple_family, common_family, metal_family; // the highest family of each kind; 0 for none
    double lowest_apple_family;
    double simdgroup_reduction, simdgroup_matrix, bfloat, tensor; // 0 if any device lacks it
    double threadgroup_memory, supports_family;                   // from the probe alone
    GpuClaim claim;
    double offloaded_layers, layers; // summed over all the models in the log
    double graph_splits;             // the most that any model's graph had
    bool splits_every_layer;         // some model's graph has as many splits as layers
    // Some model has all its weights in the CPU's memory, whatever the log says about offloaded layers.
    bool weights_on_cpu;
    const char *settings_file; // a config.ini that llama.cpp read, or NULL
    // A model was loaded onto a device. `device` does not show this, because some builds name the device even
    // when they are told to use none.
    bool loaded_on_device;
    bool command_buffer_failed; // Metal's own error, in any ggml program
    bool gpu_error;             // a command buffer failed, or llama.cpp failed to decode a batch
    bool out_of_memory;
    const char *missing_kernel; // a kernel that the build's own Metal library lacks, or NULL
} Capabilities;

// ggml splits a graph wherever work moves between devices. A fully offloaded model still has two splits: the
// CPU looks up the token embeddings, and the GPU does the rest.
enum { WHOLE_GRAPH_SPLITS = 2 };

// Reads ggml's log lines, in any of the forms that they have had since 2024. `log` may be NULL.
Capabilities metal_log_read(Arena *a, const char *log);
Capabilities probe_read(Arena *a, const char *out);
// The size of the caches and compute buffers of all the models in a log, a draft model's included.
double logged_buffer_bytes(const char *log);
// Whether the log shows the device starting more than once, or claiming different things.
bool log_has_several_processes(const char *log);

// Replaces *claim with `use` and `reason` if `use` is worse.
void gpu_claim_add(GpuClaim *claim, GpuUse use, const char *reason);
bool is_software_renderer(const char *device);
bool is_paravirtual(const char *device);
// Such as "Apple9"; "unknown" for NAN and "none" for 0.
const char *family_name(Arena *a, double family);
