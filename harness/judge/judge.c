#include "judge/judge.h"

#include "judge/answers.h"
#include "judge/checks.h"
#include "judge/figures.h"
#include "judge/identity.h"
#include "judge/process_facts.h"

#include <math.h>

#define CHECK_ADDRESS(name) &check_##name,
static const Check *const checks[] = {CHECKS(CHECK_ADDRESS)};

// The loosest limits under which a run can be certified. They are separate from a plan's defaults, so that
// changing a default can't weaken a certificate. The last three don't affect the verdict, so any value is
// allowed.
static const Limits certifiable = {
    .swap_out_mib = 16,
    .swap_in_mib = 256,
    .other_cpu_cores = 0.75,
    .gpu_percent = 25,
    .other_vms = 0,
    .kld = 0.02,
    .retries = INFINITY,
    .calm_seconds = INFINITY,
    .timeout_seconds = INFINITY,
};

static bool can_load_code(const char *variable) {
    return starts_with(variable, "DYLD_") || starts_with(variable, "LD_") ||
           among(variable, "GGML_BACKEND_PATH GGML_METAL_PATH_RESOURCES");
}

// Lists the plan's settings that rule out a certificate: raised limits, and variables that can load code.
static Findings loosenings(Arena *a, const Plan *plan) {
    Findings found = {0};
    for (const LimitKey *key = limit_keys; key->key; key++) {
        double loosest = limit_value(&certifiable, key), value = limit_value(&plan->limits, key);
        if (value > loosest)
            PUSH(a, found, FINDING(a, LIMIT_RAISED, .texts = {key->key}, .numbers = {loosest, value}));
    }
    EACH (variable, plan->core[STOCK].env)
        if (can_load_code(variable->key))
            PUSH(a, found, FINDING(a, ENVIRONMENT_LOADS_CODE, .texts = {variable->key}));
    return found;
}

static void run_check(Judgement *j, CheckResult *result) {
    facts_report(j, result);
    result->check->run(j, result);
}

static void run_checks(Judgement *j) {
    for (size_t i = 0; i < COUNT(checks); i++) {
        CheckResult result = {.check = checks[i], .arena = j->arena};
        if (checks[i]->needs_gpu && j->plan->rehearsal)
            check_report(&result, SKIPPED, (Finding){.reason = SKIPPED_IN_REHEARSAL});
        else if (checks[i]->guards_speed && !plan_has_trials(j->plan))
            check_report(&result, SKIPPED, (Finding){.reason = NO_SPEED_MEASURED});
        else
            run_check(j, &result);
        if (result.finding.status == UNJUDGED)
            DOUBTS(&result, NOTHING_TO_JUDGE);
        PUSH(j->arena, j->checks, result);
    }
}

// Decides whether the shim or the machine is to blame for a bad run. No other code decides this.
static void assign_blame(Judgement *j) {
    bool unsound = j->record->imported;
    EACH (result, j->checks) {
        const Finding *finding = &result->finding;
        unsound |= finding->status == FAILED && result->check->guards_experiment;
        j->shim_failed |= finding->status == FAILED && finding->blame == BLAME_SHIM;
        EACH (fault, result->faults)
            if ((*fault)->blame == BLAME_MACHINE)
                j->noise = either(j->noise, *fault);
    }
    j->shim_failed &= !unsound;
}

static const Finding *first_failure(const Judgement *j) {
    const CheckResult *first = NULL;
    EACH (result, j->checks)
        if (result->finding.status == FAILED && (!first || result->check->rank < first->check->rank))
            first = result;
    return first ? &first->finding : NULL;
}

// Returns why the run can't be certified although no check failed, or NULL if no check is in doubt.
static const Finding *why_unproven(const Judgement *j) {
    Arena *a = j->arena;
    const Finding *first = NULL, *adverse = NULL;
    Strings unknown = {0};
    EACH (result, j->checks)
        if (result->finding.status == UNKNOWN) {
            first = either(first, &result->finding);
            adverse = either(adverse, first_fault(result, ADVERSE));
            PUSH(a, unknown, result->check->id);
        }
    if (j->noise)
        return FINDING(a, TOO_NOISY, .cause = j->noise);
    if (stock_cannot_run(j) && figure_of(j->workloads.at, UNLOCKED) && !adverse)
        return FINDING(a, ONLY_WITH_SHIM, .cause = stock_cannot_run(j));
    first = either(adverse, first);
    if (first && j->record->imported)
        return FINDING(a, IMPORT_UNPROVEN, .numbers = {(double)unknown.count, (double)j->checks.count});
    return first ? FINDING(a, UNPROVEN, .texts = {join(a, unknown, ", ")}, .cause = first) : NULL;
}

static void decide(Judgement *j) {
    Findings loosened = loosenings(j->arena, j->plan);
    EACH (finding, loosened)
        NOTES(j, NOT_CERTIFIABLE, .cause = *finding);
    if (j->plan->rehearsal && stock_cannot_run(j))
        NOTES(j, ONLY_WITH_SHIM, .cause = stock_cannot_run(j));
    j->cause = first_failure(j);
    if (j->cause) {
        j->verdict = REJECTED;
        if (j->not_needed && j->shim_failed)
            j->cause = FINDING(j->arena, NOT_NEEDED_AND_FAILS, .blame = BLAME_SHIM,
                               .numbers = {j->not_needed->numbers[0]}, .cause = j->cause);
    } else if (j->plan->rehearsal) {
        j->verdict = REHEARSAL;
        j->cause = FINDING(j->arena, ONLY_A_REHEARSAL);
        NOTES(j, REHEARSAL_IS_NOISY);
    } else {
        j->cause = either(why_unproven(j), loosened.count ? loosened.at[0] : NULL);
        j->verdict = j->cause ? PARTIAL : CERTIFIED;
    }
    give_answers(j, loosened);
}

Judgement judge(Arena *a, const Record *record) {
    Judgement j = {
        .arena = a, .record = record, .plan = &record->plan, .match = MATCH_UNPROVEN, .verdict = REJECTED};
    EACH (trial, record->trials)
        PUSH(a, j.trials, observe(a, record, trial));
    EACH (process, record->untimed)
        PUSH(a, j.untimed, observe(a, record, process));
    EACH (trial, j.trials)
        facts_prove(&j, trial);
    EACH (seen, j.untimed)
        facts_prove(&j, seen);
    identify(&j);
    derive_figures(&j);
    run_checks(&j);
    assign_blame(&j);
    decide(&j);
    return j;
}
