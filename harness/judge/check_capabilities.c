// `capabilities`: did the device claim exactly what was asked, and is that claim a safe one?
#include "engine/engine.h"
#include "judge/checks.h"

#include <math.h>

#define FAMILY_WITH_BFLOAT 1006
#define FAMILY_WITH_SIMDGROUP 1007

static void check_families(CheckResult *c, const Capabilities *stock, const ParsedProcess *seen,
                           double ceiling) {
    const Capabilities *unlocked = &seen->capabilities;
    double expected = fmax(stock->apple_family, ceiling);
    if (unlocked->metal_family > stock->metal_family)
        FAILS(c, METAL_FAMILY_RAISED, .blame = BLAME_SHIM, .who = seen->who,
              .numbers = {unlocked->metal_family, stock->metal_family});
    bool common_added =
        !isnan(stock->apple_family) && isnan(stock->common_family) && unlocked->common_family > 0;
    if (unlocked->common_family > stock->common_family || common_added)
        FAILS(c, COMMON_FAMILY_RAISED, .blame = BLAME_SHIM, .who = seen->who,
              .numbers = {unlocked->common_family});
    bool both_known = !isnan(stock->apple_family) && !isnan(ceiling);
    if (unlocked->apple_family < expected || (both_known && unlocked->apple_family > expected))
        FAILS(c, WRONG_FAMILY, .blame = BLAME_SHIM, .who = seen->who,
              .numbers = {unlocked->apple_family, expected});
    if (!both_known || isnan(unlocked->apple_family + unlocked->metal_family + stock->metal_family))
        DOUBTS(c, FAMILIES_NOT_ON_RECORD, .who = seen->who);
}

static void check_feature(CheckResult *c, const ParsedProcess *seen, const char *name, double reported,
                          bool expected) {
    if (expected && reported == 0)
        FAILS(c, FEATURE_MISSING, .blame = BLAME_SHIM, .who = seen->who, .texts = {name});
    if (expected && reported != 1)
        DOUBTS(c, FEATURE_UNSAID, .who = seen->who, .texts = {name});
}

static void check_features(CheckResult *c, const ParsedProcess *seen) {
    const Capabilities *logged = &seen->capabilities;
    double family = logged->apple_family;
    check_feature(c, seen, "SIMD-group reduction", logged->simdgroup_reduction,
                  family >= FAMILY_WITH_SIMDGROUP);
    check_feature(c, seen, "SIMD-group matrices", logged->simdgroup_matrix, family >= FAMILY_WITH_SIMDGROUP);
    check_feature(c, seen, "bfloat", logged->bfloat, family >= FAMILY_WITH_BFLOAT);
}

// Checks the GPU family in a process's log against what its arm should have. If the log shows several
// devices, they must all have the same family.
void prove_family(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const Capabilities *logged = &seen->capabilities;
    const ParsedProcess *probe = sound_probe(j, &j->plan->core[STOCK]);
    Capabilities stock = arm_capabilities(j, &j->plan->core[STOCK]);
    double family = logged->apple_family;
    if (logged->lowest_apple_family < family) {
        DOUBTS(c, FAMILIES_DIFFER, .who = seen->who, .numbers = {family, logged->lowest_apple_family});
        if (seen->arm->role != STOCK)
            return;
    }
    if (seen->arm->role == UNLOCKED) {
        check_families(c, &stock, seen,
                       j->record->imported ? seen->shim.family_max : seen->arm->shim.family_max);
        check_features(c, seen);
    } else if (seen->arm->role == STOCK) {
        if (fabs(family - stock.apple_family) > 0 ||
            (probe && fabs(family - probe->capabilities.apple_family) > 0))
            FAILS(c, STOCK_FAMILY_VARIES, .who = seen->who, .numbers = {family});
    } else if (family < FAMILY_WITH_SIMDGROUP) {
        DOUBTS(c, HOST_LACKS_FAMILY, .who = seen->who, .numbers = {family});
    }
    if (!isnan(family))
        PASSES(c, FACT_PROVEN);
}

// The shim is not needed if stock already has the family that the profile asks for, or the host's family if
// that is lower. Either way, stock must have SIMD-group support.
static const Finding *why_not_needed(const Judgement *j, const Capabilities *stock) {
    double asked = j->plan->core[UNLOCKED].shim.family_max,
           host = arm_capabilities(j, &j->plan->core[HOST]).apple_family;
    bool is_enough = stock->apple_family >= fmax(FAMILY_WITH_SIMDGROUP, fmin(asked, host));
    return is_enough ? FINDING(j->arena, NOT_NEEDED, .numbers = {stock->apple_family}) : NULL;
}

static void check_probes(const Judgement *j, CheckResult *c, const Capabilities *stock,
                         const ParsedProcess *before, const ParsedProcess *probe) {
    const ShimProfile *asked = &j->plan->core[UNLOCKED].shim;
    const Capabilities *got = &probe->capabilities;
    double had = before->capabilities.threadgroup_memory, expected = fmax(had, asked->threadgroup_memory);
    check_families(c, &before->capabilities, probe, asked->family_max);
    check_feature(c, probe, "the family asked for", got->supports_family, true);
    if (isnan(got->threadgroup_memory + had + got->common_family + before->capabilities.common_family))
        DOUBTS(c, PROBE_NOT_WHOLE);
    else if (got->threadgroup_memory != expected)
        FAILS(c, WRONG_THREADGROUP_MEMORY, .blame = BLAME_SHIM,
              .numbers = {got->threadgroup_memory, expected});
    if (is_unsafe_claim(got->apple_family, asked->threadgroup_memory))
        DOUBTS(c, UNSAFE_CLAIM, .numbers = {got->apple_family, asked->threadgroup_memory});
    PASSES(c, CAPABILITIES_RAISED,
           .numbers = {stock->apple_family, got->apple_family, had, got->threadgroup_memory});
}

static void run(Judgement *j, CheckResult *c) {
    const Arm *core = j->plan->core;
    Capabilities stock = arm_capabilities(j, &core[STOCK]);
    j->not_needed = why_not_needed(j, &stock);
    if (!j->plan->engine->log_lacks_capabilities || !plan_role(j->plan, UNLOCKED))
        doubt_if_unlocked_did_nothing(j, c);
    const ParsedProcess *before = sound_probe(j, &core[STOCK]), *probe = sound_probe(j, &core[UNLOCKED]);
    if (before && probe)
        check_probes(j, c, &stock, before, probe);
    else if (plan_role(j->plan, UNLOCKED))
        DOUBTS(c, NOT_PROBED,
               .numbers = {stock.apple_family, arm_capabilities(j, &core[UNLOCKED]).apple_family});
}

const Check check_capabilities = {.id = "capabilities",
                                  .remedy = "set the host preference and restart the VM",
                                  .rank = 3,
                                  .needs_gpu = true,
                                  .run = run};
