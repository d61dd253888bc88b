// `shim`: was it at work where it should be, nowhere else, and doing nothing more?
#include "judge/checks.h"

#include "base/macho.h"

#include <math.h>
#include <string.h>

// To override a method or rebind a function, a library must hold its name.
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

const char *audit_shim(Arena *a, Bytes library) {
    MachSlices slices = macho_read(a, library);
    if (!slices.count)
        return "is not a Mach-O file";
    if (!macho_has(slices, "arm64"))
        return format(a, "is built for %s, not arm64", macho_architectures(a, slices));
    EACH (slice, slices) {
        if (!slice->library)
            return "is not a dynamic library";
        if (!slice->is_signed && starts_with(slice->architecture, "arm64"))
            return "has no code signature";
        if (slice->interposes)
            return "has an interposing section";
        EACH (path, slice->dependencies)
            if (!(starts_with(*path, "/usr/lib/") || starts_with(*path, "/System/Library/")) ||
                contains(*path, ".."))
                return format(a, "loads %s, which is not part of macOS", *path);
    }
    for (size_t i = 0; i < COUNT(forbidden); i++) {
        Strings names = split(a, forbidden[i].names, ' ');
        EACH (name, names)
            if (memmem(library.data, library.size, *name, strlen(*name)))
                return format(a, "has %s (it names %s)", forbidden[i].what, *name);
    }
    return NULL;
}

static void check_absent(Judgement *j, const Observed *seen, const char *who) {
    if (seen->shim.loaded)
        report(j, SHIM, FAILED, "%s has a shim in it (%s): it is not stock, or the arms are swapped", who,
               or_else(seen->shim.tag, "MetalproofShim"));
}

static void check_present(Judgement *j, const Observed *seen, const char *who) {
    const ShimLog *log = &seen->shim;
    const ShimProfile *asked = &seen->arm->shim;
    if (j->plan->rehearsal ? log->loaded : log->enabled) {
        if (log->forbidden)
            report(j, SHIM, FAILED, "the shim in %s sets %s, which voids a benchmark", who, log->forbidden);
        else if (log->enabled && !j->record->imported &&
                 (log->family_max != asked->family_max ||
                  log->threadgroup_memory != asked->threadgroup_memory))
            report(j, SHIM, FAILED, "the status line in %s shows other settings than the plan's", who);
        return;
    }
    j->shim_failed = true;
    const char *why =
        log->loaded ? "it loaded, but no Metal device reached its hook" : "there is no status line";
    report(j, SHIM, FAILED, "the shim did not work in %s: %s", who,
           or_else(dyld_complaint(seen->process->err), or_else(log->stayed_stock, why)));
}

static bool same_answers(const Capabilities *one, const Capabilities *other) {
    return one->apple_family == other->apple_family && one->common_family == other->common_family &&
           one->metal_family == other->metal_family && one->supports_family == other->supports_family &&
           one->threadgroup_memory == other->threadgroup_memory;
}

static void check_probes(Judgement *j) {
    const Observed *stock = find_proof(j, "probe", "stock", NULL),
                   *unlocked = find_proof(j, "probe", "unlocked", NULL);
    const Observed *malformed = find_proof(j, "probe", "unlocked", "malformed"),
                   *host = find_proof(j, "probe", "host", NULL);
    if (stock)
        check_absent(j, stock, "the stock probe");
    if (host)
        check_absent(j, host, "the host probe");
    if (!stock || stock->failure || !unlocked || !unlocked->process->err) {
        report(j, SHIM, UNKNOWN, "the probe was not recorded with and without the shim");
        return;
    }
    if (unlocked->failure) {
        j->shim_failed = true;
        report(j, SHIM, FAILED, "the shim did not work: %s",
               or_else(dyld_complaint(unlocked->process->err),
                       format(j->arena, "with it the probe %s", unlocked->failure)));
    }
    check_present(j, unlocked, "the probe");
    if (!malformed) {
        report(j, SHIM, UNKNOWN, "the probe was not recorded with a malformed setting");
    } else if (malformed->failure || malformed->shim.enabled ||
               !same_answers(&malformed->capabilities, &stock->capabilities)) {
        j->shim_failed = true;
        report(j, SHIM, FAILED, "with a malformed setting the probe did not stay stock");
    }
}

void check_shim(Judgement *j) {
    size_t unlocked = 0;
    EACH (trial, j->trials) {
        if (!bears_witness(trial))
            continue;
        unlocked += counts(trial) && trial->arm->role == UNLOCKED;
        if (!trial->process->err)
            report(j, SHIM, UNKNOWN, "%s has no stderr to show a status line", trial_name(j, trial));
        else
            (trial->arm->role == UNLOCKED ? check_present : check_absent)(j, trial, trial_name(j, trial));
    }
    if (!unlocked)
        report(j, SHIM, UNKNOWN, "no unlocked trial gave a result");
    if (j->plan->rehearsal) {
        report(j, SHIM, PASSED, "it loaded in every unlocked trial and in no other");
        return;
    }
    if (j->record->imported)
        report(j, SHIM, UNKNOWN,
               "its status line is where it should be, but an import has no library to audit");
    check_probes(j);
    const char *fault = j->record->shim_name ? audit_shim(j->arena, j->record->shim) : NULL;
    if (fault)
        report(j, SHIM, FAILED, "the shim fails the audit: it %s", fault);
    if (!j->record->shim_name)
        report(j, SHIM, UNKNOWN, "the bundle holds no library to audit");
    report(j, SHIM, PASSED,
           "at work in every unlocked trial and no other; audited; a malformed setting stays stock");
}
