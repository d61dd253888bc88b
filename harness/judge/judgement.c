#include "judge/judgement.h"

#include <math.h>

static void add_fault(CheckResult *result, const Finding *finding) {
    EACH (fault, result->faults)
        if ((*fault)->status == finding->status && finding_kind(*fault) == finding_kind(finding)) {
            Finding first = **fault;
            first.extent =
                finding_is_failure(finding) ? first.extent + 1 : fmax(first.extent, finding_size(finding));
            *fault = finding_new(result->arena, first);
            return;
        }
    Finding first = *finding;
    first.extent = finding_is_failure(finding) ? 1 : finding_size(finding);
    PUSH(result->arena, result->faults, finding_new(result->arena, first));
}

void check_report(CheckResult *result, CheckStatus status, Finding finding) {
    finding.status = status;
    bool is_first_adverse = status == UNKNOWN && result->finding.status == UNKNOWN &&
                            finding_class(&finding) == ADVERSE && finding_class(&result->finding) != ADVERSE;
    if (status > result->finding.status || is_first_adverse)
        result->finding = finding;
    result->has_passed |= status == PASSED;
    if (status == UNKNOWN || status == FAILED)
        add_fault(result, &finding);
}

const Finding *first_fault(const CheckResult *result, FindingClass class) {
    EACH (fault, result->faults)
        if (finding_class(*fault) == class)
            return *fault;
    return NULL;
}

void doubt_missing_arm(const Judgement *j, CheckResult *result, Role role) {
    const Finding *how = stock_cannot_run(j);
    if (role == STOCK && j->plan->stock_is_unable)
        DOUBTS(result, STOCK_CANNOT_RUN, .cause = how ? FINDING(j->arena, BECAUSE_IT, .cause = how) : NULL);
    else
        DOUBTS(result, ARM_NOT_RUN, .texts = {role_names[role]});
}

void doubt_if_unlocked_did_nothing(const Judgement *j, CheckResult *result) {
    Runs work = successful_work(j);
    EACH (seen, work)
        if ((*seen)->arm->role == UNLOCKED && is_kept_trial(*seen))
            return;
    if (plan_role(j->plan, UNLOCKED))
        DOUBTS(result, NO_UNLOCKED_RESULT);
    else
        doubt_missing_arm(j, result, UNLOCKED);
}

const Finding *finding_of(const Judgement *j, const Check *check) {
    const CheckResult *result = j->checks.at;
    while (result->check != check)
        result++;
    return &result->finding;
}

const ParsedProcess *find_untimed(const Judgement *j, ProcessKind kind, const char *arm, const char *label) {
    const ParsedProcess *found = NULL;
    EACH (seen, j->untimed)
        if (seen->process->kind == kind && equal(seen->arm->name, arm) && equal(seen->process->label, label))
            found = seen;
    return found;
}

const ParsedProcess *find_probe(const Judgement *j, Role role) {
    return find_untimed(j, KIND_PROBE, role_names[role], NULL);
}

const ParsedProcess *sound_probe(const Judgement *j, const Arm *arm) {
    const ParsedProcess *probe = find_untimed(j, KIND_PROBE, arm->name, NULL);
    return probe && !probe->failure ? probe : NULL;
}

Capabilities arm_capabilities(const Judgement *j, const Arm *arm) {
    const ParsedProcess *probe = sound_probe(j, arm);
    Capabilities probed = probe ? probe->capabilities : probe_read(j->arena, NULL);
    EACH (trial, j->trials) {
        if (!equal(trial->arm->name, arm->name) || trial->process->discarded ||
            isnan(trial->capabilities.simdgroup_matrix))
            continue;
        Capabilities logged = trial->capabilities;
        logged.device = logged.device && *logged.device ? logged.device
                                                        : or_else(trial->output.gpu.device, probed.device);
        logged.apple_family = isnan(logged.apple_family) ? probed.apple_family : logged.apple_family;
        logged.common_family = isnan(logged.common_family) ? probed.common_family : logged.common_family;
        logged.metal_family = isnan(logged.metal_family) ? probed.metal_family : logged.metal_family;
        logged.threadgroup_memory = probed.threadgroup_memory;
        return logged;
    }
    return probed;
}

Runs all_processes(const Judgement *j) {
    Runs all = {0};
    EACH (trial, j->trials)
        PUSH(j->arena, all, trial);
    EACH (seen, j->untimed)
        PUSH(j->arena, all, seen);
    return all;
}

Runs successful_work(const Judgement *j) {
    Runs all = all_processes(j), work = {0};
    EACH (seen, all)
        if (is_successful_trial(*seen) && is_the_work(j->plan, *seen))
            PUSH(j->arena, work, *seen);
    return work;
}

const ParsedProcess *repeated_shim_failure(const Judgement *j) {
    // Failures from when stock was failing too say nothing about the shim.
    double since = -INFINITY;
    EACH (seen, j->untimed) {
        if (!seen->failure || seen->process->kind != KIND_CONTROL)
            continue;
        // The unlocked arm's control repeats its work with a fuller log. If that shows a lack of memory, the
        // shim is not at fault.
        if (seen->arm->role == UNLOCKED && lacked_memory(seen))
            return NULL;
        since = seen->arm->role == UNLOCKED ? since : seen->process->started;
    }
    size_t failures = 0;
    EACH (trial, j->trials)
        if (is_telling_failure(trial) && trial->arm->role == UNLOCKED && !(trial->process->started < since) &&
            ++failures == 2)
            return trial;
    return NULL;
}

const Finding *stock_cannot_run(const Judgement *j) {
    const Finding *failure = NULL;
    int failures = 0;
    EACH (trial, j->trials) {
        if (trial->arm->role != STOCK || trial->conditions.memory_trouble ||
            trial->process->stopped == CONNECTION_LOST)
            continue;
        if (!trial->failure)
            return NULL;
        failure = trial->failure;
        failures++;
    }
    return j->plan->stock_may_fail && failures >= 2 ? failure : NULL;
}

const ArmFigure *figure_of(const WorkloadFigures *workload, Role role) {
    EACH (figure, workload->arms)
        if (figure->arm->role == role)
            return figure;
    return NULL;
}
