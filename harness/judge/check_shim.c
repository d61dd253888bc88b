// `shim`: was the shim active in the unlocked arm and nowhere else, and does it do nothing more?
#include "engine/engine.h"
#include "judge/audit.h"
#include "judge/checks.h"

static void check_absent(CheckResult *c, const ParsedProcess *seen) {
    if (seen && seen->shim.loaded)
        FAILS(c, SHIM_WHERE_NONE_BELONGS, .who = seen->who, .texts = {seen->shim.tag});
}

static const Finding *why_not_at_work(const Judgement *j, const ParsedProcess *seen) {
    Arena *a = j->arena;
    const Finding *refusal = dyld_refusal(a, seen);
    if (refusal)
        return refusal;
    if (seen->shim.stayed_stock)
        return FINDING(a, QUOTED, .texts = {seen->shim.stayed_stock});
    const Engine *engine = j->plan->engine;
    return either(engine->why_shim_was_dropped ? engine->why_shim_was_dropped(j, seen) : NULL,
                  FINDING(a, seen->shim.loaded ? HOOK_NOT_REACHED : NO_STATUS_LINE));
}

// Whether this shim never prints a status line. A line in the probe's log shows that it does print one.
static bool is_silent(const Judgement *j) {
    const ParsedProcess *probe = find_probe(j, UNLOCKED);
    return j->record->shim_name && shim_dialect(j->record->shim)->may_be_silent &&
           (!probe || !probe->shim.enabled);
}

// Checks that the shim was active, with the same settings, in every process that the program started. It
// could be active in a launcher, and yet missing from the worker that computes.
static void check_every_process(const Judgement *j, CheckResult *c, const ParsedProcess *seen) {
    const Finding *exception = dyld_refusal(j->arena, seen);
    if (seen->shim.stayed_stock)
        exception = FINDING(j->arena, QUOTED, .texts = {seen->shim.stayed_stock});
    else if (loader_skipped_library(seen->process->err))
        exception = FINDING(j->arena, LOADER_SKIPPED_SHIM);
    if (exception)
        DOUBTS(c, SHIM_NOT_THROUGHOUT, .who = seen->who, .cause = exception);
    if (seen->shim.settings_vary)
        FAILS(c, SHIM_SETTINGS_DIFFER, .who = seen->who);
}

static void check_present(const Judgement *j, CheckResult *c, const ParsedProcess *seen) {
    const ShimLog *log = &seen->shim;
    const ShimProfile *asked = &seen->arm->shim;
    bool other_settings =
        log->family_max != asked->family_max || log->threadgroup_memory != asked->threadgroup_memory;
    const Finding *why = why_not_at_work(j, seen);
    // If the way that the program was started kept the shim out, the shim itself has not failed. The set-up
    // is blamed, so that the run is not published as a failure of the shim.
    bool is_mistake = why->reason == DROPPED_BY_SYSTEM || why->reason == STAYED_IN_LAUNCHER;
    if (is_silent(j) && !log->loaded && !dyld_complaint(seen->process->err))
        DOUBTS(c, SHIM_IS_SILENT, .who = seen->who);
    else if (!(j->plan->rehearsal ? log->loaded : log->enabled))
        FAILS(c, SHIM_NOT_AT_WORK, .blame = is_mistake ? BLAME_EXPERIMENT : BLAME_SHIM, .who = seen->who,
              .cause = why);
    else if (log->forbidden)
        FAILS(c, SHIM_TOO_BROAD, .who = seen->who, .texts = {log->forbidden});
    else if (log->enabled && !j->record->imported && other_settings)
        FAILS(c, SHIM_SETTINGS_DIFFER, .who = seen->who);
    check_every_process(j, c, seen);
}

static bool same_answers(const Capabilities *one, const Capabilities *other) {
    return one->apple_family == other->apple_family && one->common_family == other->common_family &&
           one->metal_family == other->metal_family && one->supports_family == other->supports_family &&
           one->threadgroup_memory == other->threadgroup_memory;
}

static void check_probes(const Judgement *j, CheckResult *c) {
    Arena *a = j->arena;
    const ParsedProcess *stock = find_probe(j, STOCK), *unlocked = find_probe(j, UNLOCKED);
    const ParsedProcess *malformed = find_untimed(j, KIND_PROBE, role_names[UNLOCKED], MALFORMED_PROBE);
    check_absent(c, stock);
    check_absent(c, find_probe(j, HOST));
    if (!stock || stock->failure || !unlocked || !unlocked->process->err) {
        if (plan_role(j->plan, UNLOCKED))
            DOUBTS(c, PROBES_MISSING);
        return;
    }
    if (unlocked->failure)
        FAILS(c, SHIM_BREAKS_PROBE, .blame = BLAME_SHIM,
              .cause = either(dyld_refusal(a, unlocked),
                              FINDING(a, PROBE_FAILED_WITH_IT, .cause = unlocked->failure)));
    check_present(j, c, unlocked);
    if (!malformed)
        DOUBTS(c, MALFORMED_NOT_TRIED);
    else if (malformed->failure || malformed->shim.enabled ||
             !same_answers(&malformed->capabilities, &stock->capabilities))
        FAILS(c, MALFORMED_NOT_REFUSED, .blame = BLAME_SHIM);
}

void prove_shim(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    if (!seen->process->err)
        DOUBTS(c, NO_STDERR, .who = seen->who);
    else if (seen->arm->role == UNLOCKED)
        check_present(j, c, seen);
    else
        check_absent(c, seen);
    PASSES(c, FACT_PROVEN);
}

static void run(Judgement *j, CheckResult *c) {
    doubt_if_unlocked_did_nothing(j, c);
    if (j->plan->rehearsal) {
        PASSES(c, SHIM_LOADED);
        return;
    }
    if (j->record->imported)
        DOUBTS(c, IMPORT_HAS_NO_LIBRARY);
    check_probes(j, c);
    const Finding *fault = j->record->shim_name ? audit_shim(j->arena, j->record->shim) : NULL;
    if (fault)
        FAILS(c, SHIM_FAILS_AUDIT, .cause = fault);
    if (!j->record->shim_name && plan_role(j->plan, UNLOCKED))
        DOUBTS(c, NO_LIBRARY);
    PASSES(c, SHIM_AT_WORK);
}

const Check check_shim = {
    .id = "shim",
    .remedy =
        "read the unlocked VM's logs in the bundle's raw/ folder, and run your jobs without the shim for now",
    .rank = 2,
    .run = run};
