// Which answer a doubt affects: whether the shim works, whether the speeds can be trusted, or neither. The
// default in bearing_of is the first, so that a new kind of doubt can't be overlooked and leave the answer
// "yes".
#include "judge/answers.h"

#include "judge/checks.h"

typedef enum { ON_WORKING, ON_SPEEDS, ON_NEITHER } Bearing;

static Bearing bearing_of(const Check *check, const Finding *doubt) {
    switch (doubt->reason) {
    // Neither answer needs the stock arm or the host. why_unsure deals with a missing unlocked arm.
    case ARM_NOT_RUN:
    case STOCK_CANNOT_RUN:
    case FEWER_THAN_TWO_ARMS:
    case GUEST_ARMS_NOT_BOTH_RUN:
        return ON_NEITHER;
    // These distort the speed-up, but say nothing about whether the work ran correctly under the shim.
    case STOCK_FELL_BACK:
    case OVER_LIMIT:
    case NOT_READ:
        return ON_SPEEDS;
    case LIMIT_RAISED:
        return equal(doubt->texts[0], "kld") ? ON_WORKING : ON_SPEEDS;
    default:
        return check && check->guards_speed ? ON_SPEEDS : ON_WORKING;
    }
}

// Returns the first adverse doubt with that bearing, or else the first of any class, or NULL.
static const Finding *doubt_on(const Judgement *j, Findings loosened, Bearing bearing) {
    const Finding *first = NULL, *adverse = NULL;
    EACH (result, j->checks)
        EACH (doubt, result->faults)
            if (bearing_of(result->check, *doubt) == bearing) {
                first = either(first, *doubt);
                adverse = either(adverse, finding_class(*doubt) == ADVERSE ? *doubt : NULL);
            }
    EACH (finding, loosened)
        first = either(first, bearing_of(NULL, *finding) == bearing ? *finding : NULL);
    return either(adverse, first);
}

// Returns the finding of the first check that never reported a pass, or NULL. To say that the shim works,
// each check must have positive evidence, and not just an absence of doubts. Checks that concern only speed
// are skipped.
static const Finding *check_without_evidence(const Judgement *j) {
    EACH (result, j->checks)
        if (!result->check->guards_speed && !result->has_passed)
            return &result->finding;
    return NULL;
}

static const Finding *why_unsure(const Judgement *j, Findings loosened) {
    if (j->plan->rehearsal || j->record->imported)
        return j->cause;
    if (!plan_role(j->plan, UNLOCKED))
        return FINDING(j->arena, ARM_NOT_RUN, .texts = {role_names[UNLOCKED]});
    return either(doubt_on(j, loosened, ON_WORKING), check_without_evidence(j));
}

// The fewest processes behind any figure of the three arms; 0 if there is no figure.
static size_t fewest_processes(const Judgement *j) {
    size_t fewest = 0;
    EACH (workload, j->workloads)
        EACH (figure, workload->arms)
            if (figure->arm->role != EXTRA && (!fewest || figure->processes.count < fewest))
                fewest = figure->processes.count;
    return fewest;
}

void give_answers(Judgement *j, Findings loosened) {
    if (j->verdict == REJECTED) {
        j->works = WORKS_NO;
        return;
    }
    j->why_unsure = why_unsure(j, loosened);
    j->works = j->why_unsure ? WORKS_UNKNOWN : WORKS_YES;

    // A rehearsal or an import has no checked readings of the machine, so its speeds get no answer.
    size_t rounds = fewest_processes(j);
    if (!rounds || j->plan->rehearsal || j->record->imported)
        return;
    j->why_rough = doubt_on(j, loosened, ON_SPEEDS);
    if (!j->why_rough && rounds < MIN_PROCESSES)
        j->why_rough = FINDING(j->arena, FEW_PROCESSES, .numbers = {(double)rounds, MIN_PROCESSES});
    j->speeds = j->why_rough ? SPEEDS_ROUGH : SPEEDS_CLEAN;
}
