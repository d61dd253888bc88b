#include "judge/finding.h"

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
