#include "engine/logs.h"

#include "base/text.h"
#include "base/withheld.h"

#include <math.h>
#include <string.h>

// What Cua's or Tart's shim said, other than its status line; or NULL.
static const char *other_shims_complaint(Arena *a, const char *log) {
    for (const char *rest = log; (rest = text_after(rest, "MetalCapabilities] "));)
        if (!starts_with(rest, "Enabled for "))
            return format(a, "the shim said \"%.200s\"", rest_of_line(a, rest));
    return NULL;
}

// A status line is "[TAG] VERB NAME (FAMILY-KEY=N MEMORY-KEY=N)".
typedef struct {
    const char *verb, *sign; // `sign` is text found in every status line, even an older shim's
    const char *family_key, *memory_key;
} StatusLine;

static const StatusLine status_lines[] = {
    {"] Enabled for ", "amilyMax=", "appleFamilyMax=", "maxThreadgroupMemory="},
    {"] active in ", "appleFamilyCeiling=", "appleFamilyCeiling=", "threadgroupMemoryMin="}, // Veertu's shim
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

// How surely a line in a failed program's log names the cause of the failure.
typedef enum { NO_CAUSE, EFFECT, LIKELY, SURE } CauseWeight;

static CauseWeight cause_weight(const char *line) {
    Strings sure = STRINGS("unsupported op", "GGML_ASSERT", "Assertion", "assertion", "uncaught exception",
                           "  what():  ", "panic:", "panicked at", "failed to initialize the Metal library",
                           "failed with status", "Insufficient Memory");
    Strings likely = STRINGS("error", "Error", "ERROR", "Exception", "fatal", "Fatal", "failed", "Failed");
    // A frame of a backtrace may name a function such as report_error.
    const char *start = line + strspn(line, " \t#");
    if ((is_digit(*start) && contains(start, " 0x")) || contains(line, ")[0x") ||
        starts_with(start, "File \""))
        return NO_CAUSE;
    // Our own wrapper script can only report that the program failed, and not why.
    if (starts_with(line, "metalproof: "))
        return EFFECT;
    EACH (words, sure)
        if (contains(line, *words))
            return SURE;
    EACH (words, likely)
        if (contains(line, *words))
            return LIKELY;
    return NO_CAUSE;
}

const char *log_cause(Arena *a, const char *log) {
    Arena scratch = {0};
    Strings lines = split(&scratch, log, '\n');
    const char *cause = NULL;
    CauseWeight most = NO_CAUSE;
    EACH (line, lines) {
        // Keep the first SURE line, since later ones are its consequences. Among LIKELY lines keep the last,
        // since that error was the fatal one.
        CauseWeight weight = cause_weight(*line);
        if (weight > most || (weight == LIKELY && most == LIKELY)) {
            cause = *line;
            most = weight;
        }
    }
    cause = cause ? format(a, "%.200s", without_withheld(&scratch, rest_of_line(&scratch, cause))) : NULL;
    arena_free(&scratch);
    return cause;
}

const char *log_sure_cause(Arena *a, const char *log) {
    const char *cause = log_cause(a, log);
    return cause && cause_weight(cause) == SURE ? cause : NULL;
}

// "no such file" is tested last, because dyld also says it about a fallback path in each of the other cases.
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
