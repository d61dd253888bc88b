#include "report/next_step.h"

#include "base/shell.h"
#include "judge/checks.h"
#include "judge/ranking.h"
#include "report/run.h"
#include "report/settings.h"

// Remedies for particular reasons. These override the check's general remedy, which would not fit them.
static const struct {
    Reason reasons[4]; // up to four; the unused ones are zero
    const char *remedy;
} remedies[] = {
    {{MACHINE_SLEPT, HARNESS_SLEPT}, "keep the Mac on its charger with the lid open"},
    {{MACHINE_FROZE}, "see that nothing pauses or suspends the VM"},
    {{THROTTLED}, "let the Mac cool"},
    {{LOW_POWER}, "turn Low Power Mode off"},
    {{OTHER_VMS}, "stop the other VMs, and Docker's too"},
    {{CPU_BUSY}, "quit the programs that use the CPU"},
    {{GPU_BUSY}, "quit the programs that use the GPU, such as a browser or a video"},
    {{LAUNCHD_THROTTLED}, "print the job again with `metalproof schedule`"},
    {{HOST_RUNS_NO_VM, HOST_VM_IDLE, HOST_OUT_OF_SIGHT, HOST_IS_VIRTUAL},
     "run metalproof on the Mac that runs the guest, or name that Mac with --host"},
    {{GUEST_NOT_VIRTUAL}, "name a macOS VM with --guest"},
    {{NOT_READ, NOT_READ_AROUND}, "see what `metalproof doctor` says of the readings"},
    {{SHIM_WHERE_NONE_BELONGS}, "remove the shim from the guest's image and start-up files"},
    {{SHIM_FAILS_AUDIT, SHIM_IS_SILENT, SHIM_TOO_BROAD, MALFORMED_NOT_REFUSED}, "leave out --shim"},
    {{NOT_SCORED, KERNEL_NOT_SCORED},
     "use a complete release of the build, which includes the program that checks the output"},
    {{FASTER_THAN_HOST}, "look for what slows the host"},
    {{SHORT_OF_MEMORY_UNDER_SHIM}, "give it that much memory if this Mac has it, or use a smaller model"},
    {{PROCESS_HUNG}, "raise --timeout if the work needs longer"},
    {{CONTEXT_FAILED}, "ask for a smaller --context, or give the VM more memory"},
    {{STOCK_CANNOT_RUN}, "use the shim for this work. To try the stock VM once more, keep the same settings"},
    {{OUTPUT_NEVER_REPEATS, RESULT_IS_BLANK},
     "make the program give the same result each time, and not a blank one"},
    {{TRIALS_MISSING}, "ask for fewer rounds, or make the benchmark print less"},
    {{CHANGED_DURING_RUN}, "leave the files alone during the run"},
};

// Returns the check that the user should fix first, and sets *finding to its fault. Returns NULL if no check
// has a fault to fix.
static const CheckResult *worst_check(const Judgement *j, const Finding **finding) {
    static const FindingClass worst_first[] = {ADVERSE, NOT_SHOWN};
    EACH (result, j->checks)
        EACH (fault, result->faults)
            if (j->verdict == REJECTED ? &result->finding == j->cause : *fault == j->noise) {
                *finding = j->verdict == REJECTED ? j->cause : *fault;
                return result;
            }
    for (size_t i = 0; i < COUNT(worst_first); i++)
        EACH (result, j->checks)
            if ((*finding = first_fault(result, worst_first[i])))
                return result;
    return NULL;
}

const char *remedy_of(const Judgement *j) {
    const Finding *finding;
    const CheckResult *worst = worst_check(j, &finding);
    for (; worst && finding; finding = finding->cause)
        for (size_t i = 0; i < COUNT(remedies); i++)
            for (size_t k = 0; k < COUNT(remedies[i].reasons) && remedies[i].reasons[k]; k++)
                if (remedies[i].reasons[k] == finding->reason)
                    return remedies[i].remedy;
    return worst ? worst->check->remedy : NULL;
}

const char *next_step(const Judgement *j, const char *path, bool can_serve) {
    Arena *a = j->arena;
    const char *bundle = shell_quoted(a, path), *remedy = remedy_of(j);
    if (command_for_winner(j, path))
        return format(a, "certify the fastest setting: %s", command_for_winner(j, path));
    if (rank_settings(j).count && !plan_role(j->plan, STOCK) && j->works == WORKS_YES &&
        j->speeds == SPEEDS_CLEAN)
        return "keep the plain settings, or test guesses of your own with --try";
    if (j->not_needed && (j->verdict == CERTIFIED || j->shim_failed))
        return format(a, "run your work without the shim. To tell others: metalproof submit %s", bundle);
    if (j->verdict == CERTIFIED && can_serve && !is_new_result(against_published(j)))
        return format(a, "serve it: metalproof serve %s", bundle);
    if (j->verdict == CERTIFIED || (j->shim_failed && !j->plan->rehearsal))
        return format(a, "share this %s: metalproof submit %s",
                      j->shim_failed ? "failure of the shim" : "result", bundle);
    if (j->works == WORKS_YES && remedy)
        return format(a, "%sfor a certificate, %s, then: metalproof run %s",
                      can_serve ? "`metalproof serve` accepts this bundle as it is; " : "", remedy, bundle);
    // The typed arguments may be the cause, and `metalproof run BUNDLE` would use them again.
    if (remedy && !j->noise && plan_has_arguments(j->plan))
        return format(a, "%s; change any argument that the check names, then run your command again", remedy);
    if (remedy)
        return format(a, "%s, then: metalproof run %s", remedy, bundle);
    bool is_timed = plan_has_trials(j->plan);
    bool is_short = !plan_role(j->plan, UNLOCKED) || !plan_role(j->plan, HOST) ||
                    (is_timed && (j->plan->rounds < MIN_PROCESSES || !plan_role(j->plan, STOCK)));
    if (is_short)
        return format(a, "measure all that a certificate needs: metalproof run %s --arms %s", bundle,
                      is_timed ? "stock,unlocked,host --rounds 3" : "unlocked,host");
    return "change the setting that the first line names, and measure again";
}
