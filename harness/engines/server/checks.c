#include "engines/server/checks.h"

#include "engines/server/served.h"

#include <math.h>

// Compares the share of drafted tokens that were accepted in the guest with the share on the host. The model
// corrects whatever its drafter proposes, so a drafter that computes wrongly shows only in this share.
// Drafting is greedy, so the share varies only through races between requests, and the host's trials show by
// how much.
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

// Ollama's pin should cover the installed program with its kernels, and have its version. A record without a
// version has only the hash of the launcher.
void server_check_pins(const Judgement *j, CheckResult *c) {
    const Pin *build = record_any_pin(j->record, "build");
    if (build && !build->reported && is_served_by_ollama(j->plan))
        DOUBTS(c, ONLY_LAUNCHER_PINNED, .texts = {j->plan->runner});
}
