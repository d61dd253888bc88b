#include "engine/logs.h"

#include "base/text.h"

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
                                    .layers = NAN};

// The boolean after the '=' on the line that has `label`.
static double flag(const char *log, const char *label) {
    const char *value = text_after(log, label);
    if (!value)
        return NAN;
    value += strcspn(value, "=\n");
    value += strspn(value, "= ");
    return starts_with(value, "true") ? 1 : starts_with(value, "false") ? 0 : NAN;
}

// A model's line is "graph splits = 58 (with bs=512), 2 (with bs=1)", or from b11312 "graph: nodes = N,
// splits = 2" or "graph (pp bs=512, tg bs=4): nodes = A / B, splits = 58 / 2". A projector's is "graph splits
// = 1, nodes = N".
static double most_graph_splits(const char *log) {
    Arena a = {0};
    double most = NAN;
    Strings lines = split(&a, contains(log, "splits = ") ? log : NULL, '\n');
    EACH (line, lines) {
        const char *older = text_after(*line, "graph splits = ");
        bool is_newer = contains(*line, "graph: nodes = ") || contains(*line, "graph (pp bs=");
        const char *count = is_newer                        ? text_after(*line, ", splits = ")
                            : contains(older, ", nodes = ") ? NULL
                                                            : older;
        const char *second = text_after(is_newer && count ? copy_n(&a, count, strcspn(count, ",")) : count,
                                        is_newer ? " / " : "), ");
        most = fmax(most, fmax(leading_number(count), leading_number(second)));
    }
    arena_free(&a);
    return most;
}

Capabilities metal_log_read(Arena *a, const char *log) {
    Capabilities found = unsaid;
    const char *name = rest_of_line(a, text_after(log, "GPU name:"));
    if (starts_with(name, "MTL") && is_digit(name[3])) {
        // Some builds print only the index, and the name on another line or not at all.
        const char *inner = text_after(name, "(");
        name = ends_with(inner, ")")
                   ? copy_n(a, inner, strlen(inner) - 1)
                   : or_else(rest_of_line(a, text_after(log, "picking default device:")), "");
    }
    // Tools that filter their log lose the device's own lines, and name it when they load a model.
    const char *used = text_after(
        or_else(text_after(log, ": using device MTL"), text_after(log, ": using device Metal")), "(");
    found.device = used && !(name && *name) ? copy_n(a, used, strcspn(used, ")\n")) : name;
    for (const char *line = log; (line = text_after(line, "GPU family: MTLGPUFamily"));) {
        double *series = starts_with(line, "Apple")    ? &found.apple_family
                         : starts_with(line, "Common") ? &found.common_family
                         : starts_with(line, "Metal")  ? &found.metal_family
                                                       : NULL;
        const char *number = line + strcspn(line, "(\n");
        if (series && *number == '(')
            *series = fmax(*series, leading_number(number + 1));
    }
    // A build that prints the Apple family prints the Metal one too, if there is one.
    if (!isnan(found.apple_family) && isnan(found.metal_family))
        found.metal_family = 0;
    found.simdgroup_reduction = flag(log, ": simdgroup reduction");
    found.simdgroup_matrix = flag(log, ": simdgroup matrix mul.");
    found.bfloat = flag(log, ": has bfloat");
    found.tensor = flag(log, ": has tensor");
    found.graph_splits = most_graph_splits(log);
    found.settings_file = rest_of_line(a, text_after(log, "using config file: "));
    found.loaded_on_device = contains(log, ": using device ");
    found.offloaded_layers = leading_number(text_after(log, ": offloaded "));
    found.layers = leading_number(text_after(rest_of_line(a, text_after(log, ": offloaded ")), "/"));
    found.out_of_memory = contains(log, "ErrorOutOfMemory") || contains(log, "Insufficient Memory");
    found.command_buffer_failed =
        contains(rest_of_line(a, text_after(log, ": command buffer ")), "failed with status");
    found.gpu_error = contains(log, "failed with status") || contains(log, "failed to decode");
    return found;
}

Capabilities probe_read(Arena *a, const char *out) {
    Capabilities found = unsaid;
    found.device = rest_of_line(a, after_label(out, "device="));
    found.supports_family = flag(out, "supports_family");
    found.threadgroup_memory = leading_number(after_label(out, "max_threadgroup_memory="));
    found.apple_family = leading_number(after_label(out, "apple_family="));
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

// What Cua's or Tart's shim said, other than its status line; or NULL.
static const char *other_shims_complaint(Arena *a, const char *log) {
    for (const char *rest = log; (rest = text_after(rest, "MetalCapabilities] "));)
        if (!starts_with(rest, "Enabled for "))
            return format(a, "the shim said \"%.200s\"", rest_of_line(a, rest));
    return NULL;
}

// A status line is "[TAG] VERB NAME (FAMILY-KEY=N MEMORY-KEY=N)".
typedef struct {
    const char *verb, *sign; // the sign is in every such line, those of superseded shims too
    const char *family_key, *memory_key;
} StatusLine;

static const StatusLine status_lines[] = {
    {"] Enabled for ", "amilyMax=", "appleFamilyMax=", "maxThreadgroupMemory="},
    {"] active in ", "appleFamilyCeiling=", "appleFamilyCeiling=", "threadgroupMemoryMin="}, // Veertu's
};

static void read_status_lines(Arena *a, const char *log, const StatusLine *form, ShimLog *found) {
    for (const char *rest = log; (rest = text_after(rest, form->verb));) {
        const char *line = rest_of_line(a, rest), *end = rest - strlen(form->verb), *start = end;
        rest += strcspn(rest, "\n");
        if (!contains(line, form->sign))
            continue;
        while (start > log && is_alnum(start[-1]))
            start--;
        double family = leading_number(text_after(line, form->family_key)),
               memory = leading_number(text_after(line, form->memory_key));
        found->settings_vary |=
            fabs(family - found->family_max) > 0 || fabs(memory - found->threadgroup_memory) > 0;
        found->enabled = true;
        found->tag = copy_n(a, start, (size_t)(end - start));
        found->family_max = family;
        found->threadgroup_memory = memory;
        if (contains(line, "featureProfile=") || contains(line, "(familyMax="))
            found->forbidden =
                contains(line, "featureProfile=") ? "a feature profile" : "a ceiling over every family";
    }
}

ShimLog shim_log_read(Arena *a, const char *log) {
    ShimLog found = {.family_max = NAN, .threadgroup_memory = NAN};
    found.stayed_stock =
        rest_of_line(a, text_after(text_after(log, "[MetalproofShim] Staying stock in "), ": "));
    found.stayed_stock = or_else(found.stayed_stock, other_shims_complaint(a, log));
    for (size_t i = 0; i < COUNT(status_lines); i++)
        read_status_lines(a, log, &status_lines[i], &found);
    found.loaded = found.enabled || contains(log, "[MetalproofShim] ");
    if (found.loaded && !found.tag)
        found.tag = "MetalproofShim";
    return found;
}

void gpu_claim_add(GpuClaim *claim, GpuUse use, const char *reason) {
    if (use > claim->use) {
        claim->use = use;
        claim->reason = reason;
    }
}

// What the lines of one log add up to. A program may load several models, such as a drafter.
typedef struct {
    bool chose_metal;
    double offloaded, layers;
    double gpu_mib, cpu_mib; // of weights
} Offload;

static bool is_metal_device(const char *name) {
    return starts_with(name, "MTL") || starts_with(name, "Metal") || starts_with(name, "metal");
}

static const char *first_word(Arena *a, const char *text) {
    return copy_n(a, text, strcspn(text, " "));
}

static void choose_device(Arena *a, const char *name, Offload *offload, GpuClaim *claim) {
    offload->chose_metal |= is_metal_device(name);
    if (!is_metal_device(name))
        gpu_claim_add(claim, GPU_OTHER, format(a, "its device is %.40s", first_word(a, name)));
}

static void read_llama_line(Arena *a, const char *line, Offload *offload, GpuClaim *claim) {
    const char *device = text_after(line, ": using device "), *count = text_after(line, "offloaded ");
    if (device && contains(device, "MiB free")) {
        choose_device(a, device, offload, claim);
        const char *name = text_after(device, "(");
        claim->device = name ? copy_n(a, name, strcspn(name, "()")) : NULL;
    }
    double mib = leading_number(rest_of_line(a, text_after(line, " model buffer size = ")));
    if (mib > 0)
        *(contains(line, " CPU") || contains(line, "_Host ") ? &offload->cpu_mib : &offload->gpu_mib) += mib;
    if (contains(line, "CLIP using CPU backend") || contains(line, "mtmd_backends: using CPU backend"))
        gpu_claim_add(claim, GPU_PARTLY, "its log has the projector on the CPU");
    if (contains(line, "buffer type overridden to CPU") || contains(line, "tensor overrides to CPU"))
        gpu_claim_add(claim, GPU_PARTLY, "its log has weights that were moved to the CPU");
    double offloaded = leading_number(count), layers = leading_number(text_after(count, "/"));
    if (contains(count, " layers to GPU") && offloaded >= 0 && layers > 0) {
        offload->offloaded += offloaded;
        offload->layers += layers;
    }
}

static void read_ollama_line(Arena *a, const char *line, Offload *offload, GpuClaim *claim) {
    const char *library = contains(line, "msg=\"inference compute\"") ? text_after(line, " library=") : NULL;
    if (starts_with(library, "cpu"))
        gpu_claim_add(claim, GPU_NONE, "its log says \"library=cpu\"");
    else if (library)
        choose_device(a, library, offload, claim);
    // The requests that only fit a model, or unload one, have no layers on a GPU either.
    if (contains(line, "Operation:commit") && contains(line, "GPULayers:[]"))
        gpu_claim_add(claim, GPU_NONE, "its log says \"GPULayers:[]\"");
}

static void read_whisper_line(const char *line, GpuClaim *claim) {
    const char *backend = text_after(text_after(line, "whisper_backend_init"), ": using ");
    if (is_metal_device(backend))
        gpu_claim_add(claim, GPU_METAL, NULL);
}

GpuClaim gpu_log_read(Arena *a, const char *log) {
    Strings cpu_words =
        STRINGS("no usable GPU found", "no GPU found", "use gpu    = 0", "falling back to CPU",
                "failed to initialize Metal backend", "failed to initialize MTL");
    GpuClaim claim = {0};
    Offload offload = {0};
    Arena scratch = {0};
    Strings lines = split(&scratch, log, '\n');
    EACH (line, lines) {
        read_llama_line(a, *line, &offload, &claim);
        read_ollama_line(a, *line, &offload, &claim);
        read_whisper_line(*line, &claim);
    }
    arena_free(&scratch);
    // whisper.cpp's voice detector is set up after its model, and always runs on the CPU.
    const char *detector = text_after(log, "whisper_vad_");
    EACH (words, cpu_words)
        if (contains(log, *words) && !(detector && strstr(log, *words) > detector))
            gpu_claim_add(&claim, GPU_NONE, format(a, "its log says \"%s\"", *words));
    if (offload.layers > 0 && offload.offloaded == 0)
        gpu_claim_add(&claim, GPU_NONE, "no layer was offloaded");
    else if (offload.offloaded < offload.layers)
        gpu_claim_add(
            &claim, GPU_PARTLY,
            format(a, "its log has only %.0f of %.0f layers on the GPU", offload.offloaded, offload.layers));
    else if (offload.layers > 0 && offload.chose_metal) // the count alone only echoes -ngl
        gpu_claim_add(&claim, GPU_METAL, NULL);
    claim.weights_on_cpu = offload.layers > 0 && offload.cpu_mib > 0 && offload.gpu_mib == 0;
    return claim;
}

bool is_software_renderer(const char *device) {
    return contains(device, "llvmpipe") || contains(device, "lavapipe") || contains(device, "SwiftShader");
}

// How surely a line of a failed program names the cause: 0 for not at all.
static int cause_weight(const char *line) {
    Strings sure = STRINGS("unsupported op", "GGML_ASSERT", "Assertion", "assertion", "uncaught exception",
                           "  what():  ", "panic:", "panicked at");
    Strings likely = STRINGS("error", "Error", "ERROR", "Exception", "fatal", "Fatal", "failed", "Failed");
    // A frame of a backtrace may name a function such as report_error.
    const char *start = line + strspn(line, " \t#");
    if ((is_digit(*start) && contains(start, " 0x")) || contains(line, ")[0x") ||
        starts_with(start, "File \""))
        return 0;
    EACH (words, sure)
        if (contains(line, *words))
            return 2;
    EACH (words, likely)
        if (contains(line, *words))
            return 1;
    return 0;
}

const char *log_cause(Arena *a, const char *log) {
    Arena scratch = {0};
    Strings lines = split(&scratch, log, '\n');
    const char *cause = NULL;
    int most = 0;
    EACH (line, lines) {
        // What follows a sure cause is its consequence. Of mere errors, the last is the one that was fatal.
        int weight = cause_weight(*line);
        if (weight > most || (weight == 1 && most == 1)) {
            cause = *line;
            most = weight;
        }
    }
    cause = cause ? format(a, "%.200s", rest_of_line(&scratch, cause)) : NULL;
    arena_free(&scratch);
    return cause;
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

// Every one of these messages also says "no such file", about a fallback path.
const char *dyld_complaint(const char *log) {
    const char *why = text_after(log, "terminating because inserted dylib");
    if (!why)
        return NULL;
    if (contains(why, "need 'arm64e'"))
        return "dyld refused the shim in an arm64e program of Apple's; inject it into the workload itself, "
               "not a wrapper";
    if (contains(why, "incompatible architecture"))
        return "dyld refused the shim, which is built for another architecture; build it for arm64";
    if (contains(why, "code signature") || contains(why, "system policy"))
        return "dyld refused the shim's signature; remove its quarantine (xattr -d com.apple.quarantine) and "
               "sign it (codesign -s -)";
    return contains(why, "no such file") ? "dyld did not find the shim" : "dyld refused the shim";
}

bool loader_skipped_library(const char *log) {
    return contains(log, "could not load inserted library") ||
           contains(log, "from LD_PRELOAD cannot be preloaded");
}
