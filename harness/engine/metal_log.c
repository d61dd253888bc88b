// A log is read in one pass. Each line goes to every read_ function, and each of those knows a few kinds of
// line.
#include "engine/metal_log.h"

#include <math.h>
#include <string.h>

static const Capabilities unsaid = {.apple_family = NAN,
                                    .common_family = NAN,
                                    .metal_family = NAN,
                                    .simdgroup_reduction = NAN,
                                    .simdgroup_matrix = NAN,
                                    .bfloat = NAN,
                                    .tensor = NAN,
                                    .threadgroup_memory = NAN,
                                    .supports_family = NAN,
                                    .offloaded_layers = NAN,
                                    .layers = NAN,
                                    .lowest_apple_family = NAN,
                                    .graph_splits = NAN};

// The boolean after the '=' on the line that has `label`.
static double flag(const char *log, const char *label) {
    const char *value = text_after(log, label);
    if (!value)
        return NAN;
    value += strcspn(value, "=\n");
    value += strspn(value, "= ");
    return starts_with(value, "true") ? 1 : starts_with(value, "false") ? 0 : NAN;
}

void gpu_claim_add(GpuClaim *claim, GpuUse use, const char *reason) {
    if (use > claim->use) {
        claim->use = use;
        claim->reason = reason;
    }
}

typedef struct {
    Arena *arena;
    Capabilities found;
    bool chose_metal;
    // The log has reached whisper.cpp's voice detector. That is set up after the model and always runs on the
    // CPU, so later mentions of the CPU say nothing about the model.
    bool is_past_detector;
    // The layer count and buffer sizes of the model that is being loaded.
    double layers, gpu_mib, cpu_mib;
} LogReader;

static void name_device(LogReader *r, const char *name, size_t size) {
    enum { MOST_DEVICES = 8 };
    name = trimmed(r->arena, name, size);
    if (*name && r->found.devices.count < MOST_DEVICES && !has_string(r->found.devices, name))
        PUSH(r->arena, r->found.devices, name);
}

static void read_device_name(LogReader *r, const char *line) {
    const char *name = text_after(line, "GPU name:"), *picked = text_after(line, "picking default device:");
    if (picked)
        name_device(r, picked, strlen(picked));
    if (!name)
        return;
    r->found.device = "";
    name += strspn(name, " ");
    // Newer builds print an index, and some print the name on another line or not at all.
    if (!starts_with(name, "MTL") || !is_digit(name[3]))
        name_device(r, name, strlen(name));
    else if (contains(name, "(") && strrchr(name, ')') > strchr(name, '('))
        name_device(r, strchr(name, '(') + 1, (size_t)(strrchr(name, ')') - strchr(name, '(')) - 1);
}

static void read_capability(Capabilities *found, const char *line) {
    const char *family = text_after(line, "GPU family: MTLGPUFamily");
    double number = leading_number(text_after(family, "("));
    if (starts_with(family, "Apple")) {
        found->apple_family = fmax(found->apple_family, number);
        found->lowest_apple_family = fmin(found->lowest_apple_family, number);
    } else if (starts_with(family, "Common")) {
        found->common_family = fmax(found->common_family, number);
    } else if (starts_with(family, "Metal")) {
        found->metal_family = fmax(found->metal_family, number);
    }
    found->simdgroup_reduction = fmin(found->simdgroup_reduction, flag(line, ": simdgroup reduction"));
    found->simdgroup_matrix = fmin(found->simdgroup_matrix, flag(line, ": simdgroup matrix mul."));
    found->bfloat = fmin(found->bfloat, flag(line, ": has bfloat"));
    found->tensor = fmin(found->tensor, flag(line, ": has tensor"));
}

static bool is_metal_device(const char *name) {
    return starts_with(name, "MTL") || starts_with(name, "Metal") || starts_with(name, "metal");
}

static void choose_device(LogReader *r, const char *name) {
    r->chose_metal |= is_metal_device(name);
    if (!is_metal_device(name))
        gpu_claim_add(
            &r->found.claim, GPU_OTHER,
            format(r->arena, "its device is %.*s", (int)fmin(40, (double)strcspn(name, " ")), name));
}

// Tools that filter their log drop the lines from the device's start-up, but still name the device when they
// load a model.
static void read_used_device(LogReader *r, const char *line) {
    const char *device = text_after(line, ": using device "), *name = text_after(device, "(");
    r->found.loaded_on_device |= device != NULL;
    if (name && is_metal_device(device))
        name_device(r, name, strcspn(name, ")"));
    if (!device || !contains(device, "MiB free"))
        return;
    choose_device(r, device);
    r->found.claim.device = name ? copy_n(r->arena, name, strcspn(name, "()")) : NULL;
}

static void finish_model(LogReader *r) {
    r->found.weights_on_cpu |= r->layers > 0 && r->cpu_mib > 0 && r->gpu_mib == 0;
    if (r->layers > 0)
        r->gpu_mib = r->cpu_mib = 0;
}

static void read_model(LogReader *r, const char *line) {
    Capabilities *found = &r->found;
    const char *count = text_after(line, "offloaded "), *size = text_after(line, " model buffer size = ");
    double offloaded = leading_number(count), layers = leading_number(text_after(count, "/"));
    if (contains(count, " layers to GPU") && offloaded >= 0 && layers > 0) {
        finish_model(r);
        r->layers = layers;
        found->offloaded_layers = fmax(0, found->offloaded_layers) + offloaded;
        found->layers = fmax(0, found->layers) + layers;
    }
    if (size)
        *(contains(line, " CPU") || contains(line, "_Host ") ? &r->cpu_mib : &r->gpu_mib) +=
            fmax(0, leading_number(size + strspn(size, " ")));
    if (contains(line, "CLIP using CPU backend") || contains(line, "mtmd_backends: using CPU backend"))
        gpu_claim_add(&found->claim, GPU_PARTLY, "its log has the projector on the CPU");
    if (contains(line, "buffer type overridden to CPU") || contains(line, "tensor overrides to CPU"))
        gpu_claim_add(&found->claim, GPU_PARTLY, "its log has weights that were moved to the CPU");
}

// Reads the number of graph splits. If a line has two counts, the larger is used. A model logs one of these
// forms, of which the last two are from b11312 on:
//     graph splits = 58 (with bs=512), 2 (with bs=1)
//     graph: nodes = N, splits = 2
//     graph (pp bs=512, tg bs=4): nodes = A / B, splits = 58 / 2
// A multimodal projector logs this form, which is ignored:
//     graph splits = 1, nodes = N
static void read_splits(LogReader *r, const char *line) {
    const char *count = text_after(line, "graph splits = "), *second = text_after(count, "), ");
    if (contains(line, "graph: nodes = ") || contains(line, "graph (pp bs=")) {
        count = or_else(text_after(line, ", splits = "), "");
        second = count + strspn(count, "0123456789");
        second = starts_with(second, " / ") ? second + strlen(" / ") : NULL;
    } else if (!count || contains(count, ", nodes = ")) {
        return;
    }
    double splits = fmax(leading_number(count), leading_number(second));
    r->found.graph_splits = fmax(r->found.graph_splits, splits);
    // llama.cpp counts the output layer among the layers, so one is subtracted.
    r->found.splits_every_layer |= splits > (int)WHOLE_GRAPH_SPLITS && splits >= r->layers - 1;
}

static void read_ollama(LogReader *r, const char *line) {
    const char *library = contains(line, "msg=\"inference compute\"") ? text_after(line, " library=") : NULL;
    if (starts_with(library, "cpu"))
        gpu_claim_add(&r->found.claim, GPU_NONE, "its log says \"library=cpu\"");
    else if (library)
        choose_device(r, library);
    // Only a "commit" request counts. Ollama also logs an empty GPULayers when it merely sizes or unloads a
    // model.
    if (contains(line, "Operation:commit") && contains(line, "GPULayers:[]"))
        gpu_claim_add(&r->found.claim, GPU_NONE, "its log says \"GPULayers:[]\"");
}

static void read_backend(LogReader *r, const char *line) {
    Strings cpu_words =
        STRINGS("no usable GPU found", "no GPU found", "use gpu    = 0", "falling back to CPU",
                "failed to initialize Metal backend", "failed to initialize MTL");
    r->is_past_detector |= contains(line, "whisper_vad_");
    if (is_metal_device(text_after(text_after(line, "whisper_backend_init"), ": using ")))
        gpu_claim_add(&r->found.claim, GPU_METAL, NULL);
    EACH (words, cpu_words)
        if (!r->is_past_detector && contains(line, *words))
            gpu_claim_add(&r->found.claim, GPU_NONE, format(r->arena, "its log says \"%s\"", *words));
}

static void sum_up(LogReader *r) {
    Capabilities *found = &r->found;
    finish_model(r);
    found->device = found->devices.count ? found->devices.at[0] : found->device;
    // A build that prints the Apple family prints the Metal one too, if there is one.
    if (!isnan(found->apple_family) && isnan(found->metal_family))
        found->metal_family = 0;
    if (found->offloaded_layers == 0)
        gpu_claim_add(&found->claim, GPU_NONE, "no layer was offloaded");
    else if (found->offloaded_layers < found->layers)
        gpu_claim_add(&found->claim, GPU_PARTLY,
                      format(r->arena, "its log has only %.0f of %.0f layers on the GPU",
                             found->offloaded_layers, found->layers));
    else if (found->layers > 0 && r->chose_metal) // the layer count alone only echoes -ngl
        gpu_claim_add(&found->claim, GPU_METAL, NULL);
}

// A build of llama.cpp may claim to support an operation whose kernel only arrives in a later release. Metal
// then says "Function NAME was not found in the library".
static const char *missing_kernel(Arena *a, const char *log) {
    for (const char *name = log; (name = text_after(name, "Function "));) {
        size_t size = word_size(name, "_");
        if (starts_with(name, "kernel_") && starts_with(name + size, " was not found in the library"))
            return copy_n(a, name, size);
    }
    return NULL;
}

Capabilities metal_log_read(Arena *a, const char *log) {
    LogReader r = {.arena = a, .found = unsaid, .layers = NAN};
    Arena scratch = {0};
    Strings lines = split(&scratch, log, '\n');
    EACH (line, lines) {
        read_device_name(&r, *line);
        read_capability(&r.found, *line);
        read_used_device(&r, *line);
        read_model(&r, *line);
        read_splits(&r, *line);
        read_ollama(&r, *line);
        read_backend(&r, *line);
        r.found.command_buffer_failed |= contains(text_after(*line, "command buffer "), "failed with status");
    }
    arena_free(&scratch);
    sum_up(&r);
    // Only llama.cpp's own config.ini counts. Other programs print the same words about their ordinary
    // inputs.
    for (const char *at = log; !r.found.settings_file && (at = text_after(at, "using config file: "));)
        r.found.settings_file =
            ends_with(rest_of_line(a, at), "llama.cpp/config.ini") ? rest_of_line(a, at) : NULL;
    r.found.out_of_memory = contains(log, "ErrorOutOfMemory") || contains(log, "Insufficient Memory") ||
                            contains(log, "failed to allocate buffer") ||
                            contains(log, "requires more system memory");
    r.found.missing_kernel = missing_kernel(a, log);
    r.found.gpu_error = contains(log, "failed with status") || contains(log, "failed to decode");
    return r.found;
}

Capabilities probe_read(Arena *a, const char *out) {
    Capabilities found = unsaid;
    found.device = rest_of_line(a, after_label(out, "device="));
    found.supports_family = flag(out, "supports_family");
    found.threadgroup_memory = leading_number(after_label(out, "max_threadgroup_memory="));
    found.apple_family = leading_number(after_label(out, "apple_family="));
    found.lowest_apple_family = found.apple_family;
    if (found.device)
        PUSH(a, found.devices, found.device);
    found.common_family = leading_number(after_label(out, "common_family="));
    found.metal_family = leading_number(after_label(out, "metal_family="));
    return found;
}

bool log_has_several_processes(const char *log) {
    const char *start = "ggml_metal_device_init: GPU name:", *matrices = ": simdgroup matrix mul.";
    for (const char *rest = text_after(log, matrices); contains(rest, matrices);
         rest = text_after(rest, matrices))
        if (flag(rest, matrices) != flag(log, matrices))
            return true;
    return contains(text_after(log, start), start);
}

bool is_software_renderer(const char *device) {
    return contains(device, "llvmpipe") || contains(device, "lavapipe") || contains(device, "SwiftShader");
}

bool is_paravirtual(const char *device) {
    return contains(device, "Paravirtual");
}

const char *family_name(Arena *a, double family) {
    if (!(family > 0))
        return family == 0 ? "none" : "unknown";
    return family > 5000   ? format(a, "Metal%.0f", family - 4998)
           : family > 3000 ? format(a, "Common%.0f", family - 3000)
                           : format(a, "Apple%.0f", family - 1000);
}

// The lines look like "MTL0 KV buffer size = 176.00 MiB". A model can have several caches, and they add up.
// The compute buffers are logged anew each time that they are reserved, so only the largest of the GPU's and
// of the CPU's count. Returns 0 for a context with no cache, which llama.cpp creates only to test what fits
// in memory.
static double buffers_of_context(const char *start, const char *end) {
    double caches = 0, on_gpu = 0, on_cpu = 0;
    for (const char *at = start; (at = strstr(at, " buffer size =")) && at < end; at++) {
        double bytes = 0x1p20 * leading_number(text_after(at, "="));
        if (starts_with(at - 2, "KV") || starts_with(at - 2, "RS"))
            caches += bytes;
        else if (starts_with(at - 11, "CPU compute"))
            on_cpu = fmax(on_cpu, bytes);
        else if (starts_with(at - 7, "compute"))
            on_gpu = fmax(on_gpu, bytes);
    }
    return caches > 0 ? caches + on_gpu + on_cpu : 0;
}

double logged_buffer_bytes(const char *log) {
    static const char heading[] = "constructing llama_context";
    double bytes = 0;
    for (const char *start = text_after(log, heading), *next; start; start = next) {
        next = text_after(start, heading);
        bytes += buffers_of_context(start, next ? next : start + strlen(start));
    }
    return bytes;
}
