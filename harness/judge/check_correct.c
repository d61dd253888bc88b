// `correct`: does each arm compute what the CPU computes?
#include "judge/checks.h"

#include <math.h>

// No difference between sound kernels comes near this divergence.
static const double garbage = 1;

static bool has_reference(const Judgement *j, const Scorer *scorer, const Arm *arm) {
    const Observed *reference = find_proof(j, "reference", arm->role == HOST ? "host" : "stock", NULL);
    return reference && !reference->failure && reference->process->err && !reference->shim.loaded &&
           !(reference->capabilities.offloaded_layers > 0) &&
           scorer->reference_is_sound(reference->process->out, reference->process->err);
}

// A good score only speaks for the arm if that process ran the way the arm's trials do.
static void check_setting(Judgement *j, const Observed *score) {
    const Capabilities *logged = &score->capabilities;
    const Arm *arm = score->arm;
    bool shim_right =
        arm->shimmed ? (j->plan->rehearsal ? score->shim.loaded : score->shim.enabled) : !score->shim.loaded;
    if (!shim_right || !score->process->err)
        report(j, CORRECT, UNKNOWN, "the %s score's own log does not show the shim %s", arm->name,
               arm->shimmed ? "at work" : "absent");
    if (j->plan->rehearsal)
        return;
    bool wrong_device =
        logged->device && *logged->device && is_paravirtual(logged->device) == (arm->role == HOST);
    double family = arm_capabilities(j, arm).apple_family;
    // A scorer may not log the family, and then the shim's own line must show the arm's ceiling.
    bool wrong_family = (!isnan(logged->apple_family) && logged->apple_family != family) ||
                        (arm->shimmed && score->shim.family_max != arm->shim.family_max);
    if (!logged->device || wrong_device || wrong_family || logged->offloaded_layers == 0)
        report(j, CORRECT, UNKNOWN,
               "the %s score's own log does not show the model on that arm's Metal device", arm->name);
}

static void collect_score(Judgement *j, const Scorer *scorer, const Arm *arm, const char *mode) {
    const Observed *score = find_proof(j, "score", arm->name, mode),
                   *stock = find_proof(j, "score", "stock", mode);
    double divergence;
    if (!score || !has_reference(j, scorer, arm)) {
        report(j, CORRECT, UNKNOWN, "the %s arm was not scored against a sound CPU reference", arm->name);
    } else if (score->failure && arm->role == UNLOCKED && stock && !stock->failure) {
        j->shim_failed = true;
        report(j, CORRECT, FAILED, "scoring (%s) works without the shim, but with it %s", mode,
               score->failure);
    } else if (score->failure || !scorer->score(score->process->out, score->process->err, &divergence)) {
        report(j, CORRECT, UNKNOWN, "scoring the %s arm (%s) %s", arm->name, mode,
               or_else(score->failure, "gave no figure"));
    } else {
        check_setting(j, score);
        PUSH(j->arena, j->scores, (Score){arm->name, mode, divergence});
    }
}

// If the host strays as far as a guest does, the limit may be too tight for this model on Metal.
static bool mirrored(const Judgement *j, const Score *score) {
    EACH (other, j->scores) {
        bool across = equal(other->arm, "host") != equal(score->arm, "host");
        if (across && equal(other->mode, score->mode) &&
            fabs(other->divergence - score->divergence) <= score->divergence / 3)
            return true;
    }
    return false;
}

void check_correct(Judgement *j) {
    const Scorer *scorer = engine_of(j->plan)->scorer;
    if (j->record->imported || !scorer) {
        report(j, CORRECT, UNKNOWN, "%s",
               scorer ? "imported files hold speeds, not outputs"
                      : "this engine has no way to check its output");
        return;
    }
    Strings modes = scorer->modes(j->arena, j->plan);
    EACH (arm, j->plan->arms)
        EACH (mode, modes)
            if (arm->role != EXTRA)
                collect_score(j, scorer, arm, *mode);

    if (scorer->unscored(j->plan))
        report(j, CORRECT, UNKNOWN, "the output is not scored with the plan's %s", scorer->unscored(j->plan));
    double limit = j->plan->limits.kld, worst = NAN;
    EACH (score, j->scores) {
        worst = fmax(worst, score->divergence);
        if (score->divergence <= limit)
            continue;
        bool shared = mirrored(j, score), excused = shared && score->divergence < fmax(garbage, 10 * limit);
        j->shim_failed |= !shared && equal(score->arm, "unlocked");
        if (isnan(score->divergence))
            report(j, CORRECT, FAILED, "the %s arm's output is not finite (%s)", score->arm, score->mode);
        else
            report(
                j, CORRECT, excused ? UNKNOWN : FAILED,
                "the %s arm's output differs from the CPU's: KL divergence %.4f (%s), over the limit of %g%s",
                score->arm, score->divergence, score->mode, limit,
                shared ? ", but guest and host are alike in that" : "");
    }
    if (j->scores.count)
        report(j, CORRECT, PASSED,
               "every arm matches the CPU, batched and token by token: KL divergence at most %.6f (limit %g)",
               worst, limit);
}
