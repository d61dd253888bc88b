#include "judge/scored.h"

#include <math.h>

void check_scored_as_timed(const Judgement *j, CheckResult *c, const Observed *score) {
    const Capabilities *logged = &score->capabilities;
    const Arm *arm = score->arm;
    bool at_work = j->plan->rehearsal ? score->shim.loaded : score->shim.enabled;
    if (!score->process->err || (arm->shimmed ? !at_work : score->shim.loaded))
        DOUBTS(c, arm->shimmed ? SCORED_WITHOUT_SHIM : SCORED_WITH_SHIM, .subject = score->subject);
    if (j->plan->rehearsal)
        return;
    bool wrong_device =
        logged->device && *logged->device && is_paravirtual(logged->device) == (arm->role == HOST);
    // A scorer may not log the family, and then the shim's own line must show the arm's ceiling.
    bool wrong_family =
        (!isnan(logged->apple_family) && logged->apple_family != arm_capabilities(j, arm).apple_family) ||
        (arm->shimmed && score->shim.family_max != arm->shim.family_max);
    if (!logged->device || wrong_device || wrong_family || logged->offloaded_layers == 0)
        DOUBTS(c, SCORED_ELSEWHERE, .subject = score->subject);
}

bool ran_on_cpu(const Observed *reference) {
    return reference && !reference->failure && reference->process->err && !reference->shim.loaded &&
           !(reference->capabilities.offloaded_layers > 0);
}
