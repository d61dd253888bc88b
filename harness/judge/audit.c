#include "judge/audit.h"

#include "base/macho.h"

#include <string.h>

// Names that a shim may not contain. To override a method or rebind a function, a library must hold its name,
// so searching the bytes finds such hooks.
static const struct {
    const char *names, *what;
} forbidden[] = {
    {"mach_absolute_time mach_continuous_time clock_gettime gettimeofday GPUStartTime GPUEndTime "
     "sampleTimestamps",
     "a clock or timing override"},
    {"dyld_dynamic_interpose rebind_symbols", "interposition at run time"},
    {"eatureProfile supportsFeatureSet", "a feature-profile hook"},
    {"supportsMesh MeshShader MeshRender aytracing ayTracing", "a mesh or ray-tracing override"},
    {"newComputePipelineState newRenderPipelineState argumentBuffersSupport newArgumentEncoder",
     "a pipeline or argument fallback"},
};

const Finding *audit_shim(Arena *a, Bytes library) {
    MachSlices slices = macho_read(a, library);
    if (!slices.count)
        return FINDING(a, AUDIT_NOT_MACH_O);
    if (!macho_has(slices, "arm64"))
        return FINDING(a, AUDIT_ARCHITECTURE, .texts = {macho_architectures(a, slices)});
    EACH (slice, slices) {
        if (!slice->library)
            return FINDING(a, AUDIT_NOT_LIBRARY);
        if (!slice->is_signed && starts_with(slice->architecture, "arm64"))
            return FINDING(a, AUDIT_UNSIGNED, .texts = {slice->architecture});
        if (slice->interposes)
            return FINDING(a, AUDIT_INTERPOSES);
        EACH (path, slice->dependencies)
            if (!(starts_with(*path, "/usr/lib/") || starts_with(*path, "/System/Library/")) ||
                contains(*path, ".."))
                return FINDING(a, AUDIT_DEPENDENCY, .texts = {*path});
    }
    for (size_t i = 0; i < COUNT(forbidden); i++) {
        Strings names = split(a, forbidden[i].names, ' ');
        EACH (name, names)
            if (memmem(library.data, library.size, *name, strlen(*name)))
                return FINDING(a, AUDIT_FORBIDDEN_NAME, .texts = {forbidden[i].what, *name});
    }
    return NULL;
}
