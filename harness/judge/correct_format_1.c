#include "judge/correct_format_1.h"

#include "judge/scored.h"

#include <math.h>

// No difference between sound kernels comes near this divergence.
static const double garbage = 1;

static bool has_reference(const Judgement *j, const Format1Scorer *scorer, const Arm *arm) {
    const Observed *reference =
        find_untimed(j, KIND_REFERENCE, role_names[arm->role == HOST ? HOST : STOCK], NULL);
    return ran_on_cpu(reference) &&
           scorer->reference_is_sound(reference->process->out, reference->process->err);
}

static void collect_score(Judgement *j, CheckResult *c, const Format1Scorer *scorer, const Arm *arm,
                          const char *mode) {
    const Observed *score = find_untimed(j, KIND_SCORE, arm->name, mode),
                   *stock = find_untimed(j, KIND_SCORE, role_names[STOCK], mode);
    double divergence;
    if (!score || !has_reference(j, scorer, arm)) {
        DOUBTS(c, NOT_SCORED, .texts = {arm->name, mode});
    } else if (score->failure && arm->role == UNLOCKED && stock && !stock->failure) {
        FAILS(c, SCORING_FAILS_UNDER_SHIM, .blame = BLAME_SHIM, .texts = {mode}, .cause = score->failure);
    } else if (score->failure || !scorer->score(score->process->out, score->process->err, &divergence)) {
        DOUBTS(c, SCORING_FAILED, .texts = {arm->name, mode},
               .cause = either(score->failure, FINDING(j->arena, PROCESS_NO_FIGURE)));
    } else {
        check_scored_as_timed(j, c, score);
        PUSH(j->arena, j->scores,
             (Score){.arm = arm->name, .mode = mode, .divergence = divergence, .from_host = NAN});
    }
}

static Role role_of(const Judgement *j, const Score *score) {
    return plan_arm(j->plan, score->arm)->role;
}

// If the host strays as far as a guest does, the limit may be too tight for this model on Metal.
static bool mirrored(const Judgement *j, const Score *score) {
    EACH (other, j->scores) {
        bool across = (role_of(j, other) == HOST) != (role_of(j, score) == HOST);
        if (across && equal(other->mode, score->mode) &&
            fabs(other->divergence - score->divergence) <= score->divergence / 3)
            return true;
    }
    return false;
}

void check_format_1_scores(Judgement *j, CheckResult *c, const Format1Scorer *scorer) {
    Strings modes = scorer->modes(j->arena, j->plan);
    EACH (arm, j->plan->arms)
        EACH (mode, modes)
            if (arm->role != EXTRA)
                collect_score(j, c, scorer, arm, *mode);
    if (scorer->unscored(j->plan))
        DOUBTS(c, FLAG_NOT_SCORED, .texts = {scorer->unscored(j->plan)});

    double limit = j->plan->limits.kld;
    EACH (score, j->scores) {
        if (score->divergence <= limit)
            continue;
        bool shared = mirrored(j, score), excused = shared && score->divergence < fmax(garbage, 10 * limit);
        Finding finding = {.reason = isnan(score->divergence) ? OUTPUT_NOT_FINITE : FAR_FROM_CPU,
                           .blame = !shared && role_of(j, score) == UNLOCKED ? BLAME_SHIM : BLAME_EXPERIMENT,
                           .texts = {score->arm, score->mode},
                           .numbers = {score->divergence, limit}};
        check_report(c, excused ? UNKNOWN : FAILED, finding);
    }
}
