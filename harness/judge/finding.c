#include "judge/finding.h"

static const struct {
    const char *name;
    FindingClass class;
} reasons[] = {
#define REASON(name, class, sentence) {#name, class},
#include "judge/reasons.def"
#undef REASON
};

// The finding itself, or the cause that gives it its class.
static const Finding *finding_core(const Finding *finding) {
    while (reasons[finding->reason].class == AS_CAUSE && finding->cause)
        finding = finding->cause;
    return finding;
}

FindingClass finding_class(const Finding *finding) {
    FindingClass class = reasons[finding_core(finding)->reason].class;
    bool is_fault = finding->status == UNKNOWN || finding->status == FAILED;
    // A doubt or failure whose reason has no class is treated as adverse, so that it can't be mistaken for a
    // harmless one.
    return is_fault && (class == NO_CLASS || class == AS_CAUSE) ? ADVERSE : class;
}

int finding_kind(const Finding *finding) {
    const Finding *core = finding_core(finding);
    return (int)core->reason * (REASON_COUNT + 1) + (int)(core->cause ? core->cause->reason : REASON_COUNT);
}

double finding_size(const Finding *finding) {
    for (; finding; finding = finding->cause)
        switch (finding->reason) {
        case FAR_FROM_CPU:
        case HOST_FAR_FROM_CPU:
        case FAR_FROM_HOST:
        case UNLIKE_THE_HOST:
        case PROBE_IS_WRONG:
        case PROBE_DIFFERS:
        case HOSTS_PROBE_DIFFERS:
        case NO_NEAR_TIE:
        case PROBABILITIES_DRIFT:
        case FASTER_THAN_HOST:
        case GRAPH_IS_SPLIT:
        case TRIALS_MISSING:
        case MOST_KERNELS_NOT_RUN:
            return finding->numbers[0];
        case DRAFTS_REFUSED:
            return finding->numbers[1] - finding->numbers[0];
        default:
            break;
        }
    return 0;
}

bool finding_is_failure(const Finding *finding) {
    Reason reason = finding_core(finding)->reason;
    return reason == FAILED_ONCE_UNDER_SHIM || reason == SHORT_OF_MEMORY_UNDER_SHIM ||
           reason == NOT_FINITE_ONCE || (reason == OUTPUT_DIFFERS && finding_size(finding) == 0);
}

const char *finding_name(Arena *a, const Finding *finding) {
    return slug(a, reasons[finding_core(finding)->reason].name);
}

const Finding *finding_new(Arena *a, Finding finding) {
    Finding *kept = NEW(a, Finding, 1);
    *kept = finding;
    return kept;
}

const Finding *finding_copy(Arena *a, const Finding *finding) {
    if (!finding)
        return NULL;
    Finding own = *finding;
    own.who.arm = text_copy(a, own.who.arm);
    own.other.arm = text_copy(a, own.other.arm);
    for (size_t i = 0; i < COUNT(own.texts); i++)
        own.texts[i] = text_copy(a, own.texts[i]);
    own.cause = finding_copy(a, own.cause);
    return finding_new(a, own);
}

const Finding *either(const Finding *one, const Finding *other) {
    return one ? one : other;
}
