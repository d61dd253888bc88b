#include "engines/server/checks.h"

#include "engines/server/served.h"

#include <math.h>

// Compares the draft model's acceptance rate in the guest with that on the host. The main model corrects any
// wrong draft, so a draft model that computes wrongly shows only as a lower rate. Drafting is greedy, so the
// rate varies only through races between requests. The range of the host's trials shows how much it may vary.
static void check_drafter(const Judgement *j, CheckResult *c, const WorkloadFigures *workload) {
    static const double least_telling_share = 0.1, least_fall = 0.1, host_ranges = 2;
    const ArmFigure *host = figure_of(workload, HOST), *guest = figure_of(workload, UNLOCKED);
    if (!equal(workload->unit, SHARE_UNIT) || !host || !guest)
        return;
    double lowest = INFINITY, highest = 0;
    EACH (trial, host->processes) {
        lowest = fmin(lowest, mean(trial->samples));
        highest = fmax(highest, mean(trial->samples));
    }
    double allowed = fmin(lowest / 2, fmax(least_fall, host_ranges * (highest - lowest)));
    EACH (trial, guest->processes)
        if (lowest >= least_telling_share && mean(trial->samples) < lowest - allowed)
            DOUBTS(c, OUTPUT_DIFFERS,
                   .cause = FINDING(j->arena, DRAFTS_REFUSED,
                                    .who = {.arm = guest->arm->name, .round = trial->round},
                                    .numbers = {100 * mean(trial->samples), 100 * lowest, 100 * highest}));
}

void server_check_output(const Judgement *j, CheckResult *c) {
    EACH (workload, j->workloads)
        check_drafter(j, c, workload);
}

// Reports a doubt if Ollama's pin has no version. Such a pin comes from an earlier release, which hashed only
// Ollama's launcher and not its kernels.
void server_check_pins(const Judgement *j, CheckResult *c) {
    const Pin *build = record_any_pin(j->record, "build");
    if (build && !build->reported && is_served_by_ollama(j->plan))
        DOUBTS(c, ONLY_LAUNCHER_PINNED, .texts = {j->plan->runner});
}
