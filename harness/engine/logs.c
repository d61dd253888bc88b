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
    const char *value = after(log, label);
    if (!value)
        return NAN;
    value += strcspn(value, "=\n");
    value += strspn(value, "= ");
    return starts_with(value, "true") ? 1 : starts_with(value, "false") ? 0 : NAN;
}

Capabilities metal_log_read(Arena *a, const char *log) {
    Capabilities found = unsaid;
    const char *name = rest_of_line(a, after(log, "GPU name:"));
    if (starts_with(name, "MTL") && is_digit(name[3])) {
        // Some builds print only the index, and the name on another line or not at all.
        const char *inner = after(name, "(");
        name = ends_with(inner, ")") ? copy_n(a, inner, strlen(inner) - 1)
                                     : or_else(rest_of_line(a, after(log, "picking default device:")), "");
    }
    // Tools that filter their log lose the device's own lines, and name it when they load a model.
    const char *used =
        after(or_else(after(log, ": using device MTL"), after(log, ": using device Metal")), "(");
    found.device = used && !(name && *name) ? copy_n(a, used, strcspn(used, ")\n")) : name;
    for (const char *line = log; (line = after(line, "GPU family: MTLGPUFamily"));) {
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
    found.offloaded_layers = leading_number(after(log, ": offloaded "));
    found.layers = leading_number(after(rest_of_line(a, after(log, ": offloaded ")), "/"));
    found.out_of_memory = contains(log, "ErrorOutOfMemory") || contains(log, "Insufficient Memory");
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
    for (const char *rest = after(log, matrices); contains(rest, matrices); rest = after(rest, matrices))
        if (flag(rest, matrices) != flag(log, matrices))
            return true;
    return contains(after(log, start), start);
}

// What Cua's or Tart's shim said, other than its status line; or NULL.
static const char *other_shims_complaint(Arena *a, const char *log) {
    for (const char *rest = log; (rest = after(rest, "MetalCapabilities] "));)
        if (!starts_with(rest, "Enabled for "))
            return format(a, "the shim said \"%.200s\"", rest_of_line(a, rest));
    return NULL;
}

ShimLog shim_log_read(Arena *a, const char *log) {
    ShimLog found = {.family_max = NAN, .threadgroup_memory = NAN};
    found.stayed_stock = rest_of_line(a, after(after(log, "[MetalproofShim] Staying stock in "), ": "));
    found.stayed_stock = or_else(found.stayed_stock, other_shims_complaint(a, log));
    for (const char *rest = log; (rest = after(rest, "] Enabled for "));) {
        const char *line = rest_of_line(a, rest), *end = rest - strlen("] Enabled for "), *start = end;
        rest += strcspn(rest, "\n");
        if (!contains(line, "amilyMax="))
            continue;
        while (start > log && is_alnum(start[-1]))
            start--;
        found.enabled = true;
        found.tag = copy_n(a, start, (size_t)(end - start));
        found.family_max = leading_number(after(line, "appleFamilyMax="));
        found.threadgroup_memory = leading_number(after(line, "maxThreadgroupMemory="));
        if (contains(line, "featureProfile=") || contains(line, "(familyMax="))
            found.forbidden =
                contains(line, "featureProfile=") ? "a feature profile" : "a ceiling over every family";
    }
    found.loaded = found.enabled || contains(log, "[MetalproofShim] ");
    if (found.loaded && !found.tag)
        found.tag = "MetalproofShim";
    return found;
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
    const char *why = after(log, "terminating because inserted dylib");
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
