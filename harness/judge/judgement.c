#include "judge/judgement.h"

#include <math.h>

void check_report(CheckResult *result, CheckStatus status, Finding finding) {
    finding.status = status;
    if (status > result->finding.status)
        result->finding = finding;
    if (status == UNKNOWN && !finding.left_out && result->doubt.status == UNJUDGED)
        result->doubt = finding;
}

const Finding *finding_of(const Judgement *j, const Check *check) {
    const CheckResult *result = j->checks.at;
    while (result->check != check)
        result++;
    return &result->finding;
}

const Observed *find_untimed(const Judgement *j, ProcessKind kind, const char *arm, const char *label) {
    const Observed *found = NULL;
    EACH (seen, j->untimed)
        if (seen->process->kind == kind && equal(seen->arm->name, arm) && equal(seen->process->label, label))
            found = seen;
    return found;
}

const Observed *find_probe(const Judgement *j, Role role) {
    return find_untimed(j, KIND_PROBE, role_names[role], NULL);
}

const Observed *sound_probe(const Judgement *j, const Arm *arm) {
    const Observed *probe = find_untimed(j, KIND_PROBE, arm->name, NULL);
    return probe && !probe->failure ? probe : NULL;
}

Capabilities arm_capabilities(const Judgement *j, const Arm *arm) {
    const Observed *probe = sound_probe(j, arm);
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

Runs successful_runs(const Judgement *j) {
    Runs runs = {0};
    EACH (trial, j->trials)
        if (is_successful_trial(trial))
            PUSH(j->arena, runs, trial);
    EACH (seen, j->untimed)
        if (is_successful_trial(seen) && (seen->process->kind == KIND_WARM_UP ||
                                          seen->process->kind == KIND_TWIN || is_the_work(j->plan, seen)))
            PUSH(j->arena, runs, seen);
    return runs;
}

const Observed *repeated_shim_failure(const Judgement *j) {
    // Failures from when stock was failing too, or memory was short, say nothing about the shim.
    double since = -INFINITY;
    EACH (seen, j->untimed)
        if (seen->failure && seen->process->kind == KIND_CONTROL)
            since = seen->process->started;
    size_t failures = 0;
    EACH (trial, j->trials)
        if (trial->failure && trial->arm->role == UNLOCKED && !(trial->process->started < since) &&
            !trial->conditions.memory_trouble && ++failures == 2)
            return trial;
    return NULL;
}

const Finding *stock_cannot_run(const Judgement *j) {
    const Finding *failure = NULL;
    int failures = 0;
    EACH (trial, j->trials) {
        if (trial->arm->role != STOCK || trial->conditions.memory_trouble)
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
