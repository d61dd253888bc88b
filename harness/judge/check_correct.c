// `correct`: does the unlocked guest compute what bare metal computes?
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/correct_grid.h"
#include "judge/correct_logits.h"
#include "judge/correct_results.h"
#include "judge/judgement.h"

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

// Rules 1 held each arm's divergence from a CPU reference against one limit. Reports all but a
// pass, and fills in the judgement's scores.
static void check_format_1_scores(Judgement *j, CheckResult *c, const Format1Scorer *scorer) {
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

// NULL if nothing was scored.
static const Finding *scores_in_sum(const Judgement *j) {
    double from_cpu = 0, from_host = 0, positions = 0, modes = 0;
    bool identical = true;
    EACH (score, j->scores) {
        from_cpu = fmax(from_cpu, score->divergence);
        if (!isnan(score->from_host)) {
            from_host = fmax(from_host, score->from_host);
            identical &= score->identical;
            positions += score->positions;
            modes++;
        }
    }
    if (modes > 0)
        return FINDING(j->arena, identical ? IDENTICAL_TO_HOST : CLOSE_TO_HOST,
                       .numbers = {positions, modes, from_host});
    return j->scores.count ? FINDING(j->arena, CLOSE_TO_CPU, .numbers = {from_cpu}) : NULL;
}

// `results` is what comparing the arms' results came to, or NULL.
static void conclude(Judgement *j, CheckResult *c, const Finding *results) {
    const Finding *scores = scores_in_sum(j);
    if (scores && results)
        PASSES(c, RESULTS_AND_LOGITS_AGREE, .numbers = {results->numbers[0]}, .cause = scores);
    else if (scores || results)
        check_report(c, PASSED, *either(scores, results));
    if (c->finding.status != PASSED) {
        j->match = MATCH_UNPROVEN;
        j->checked_context = 0;
    }
    j->mends = j->stock_fault && j->match <= MATCH_CLOSE;
    if (j->stock_fault)
        NOTES(j, j->mends ? SHIM_MENDS_STOCK : STOCK_OUTPUT_DIFFERS, .cause = j->stock_fault);
}

// The model corrects whatever its drafter proposes, so a drafter that computes wrongly shows only here.
static void check_drafter(const Judgement *j, CheckResult *c) {
    static const double least_telling_share = 0.1;
    EACH (workload, j->workloads) {
        const ArmFigure *host = figure_of(workload, HOST), *guest = figure_of(workload, UNLOCKED);
        if (equal(workload->unit, SHARE_UNIT) && host && guest && host->median.value >= least_telling_share &&
            guest->median.value < host->median.value / 2)
            DOUBTS(c, OUTPUT_DIFFERS,
                   .cause = FINDING(j->arena, DRAFTS_REFUSED,
                                    .numbers = {100 * guest->median.value, 100 * host->median.value}));
    }
}

static bool has_kind(const Judgement *j, ProcessKind kind) {
    EACH (seen, j->untimed)
        if (seen->process->kind == kind)
            return true;
    return false;
}

static void run(Judgement *j, CheckResult *c) {
    if (j->plan->compare_output && j->rules < RULES_3) {
        outputs_check_old(j, c);
        return;
    }
    const Scorer *scorer = scorer_of(j->plan);
    const Finding *results = NULL;
    if (j->plan->compare_output) {
        j->match = MATCH_IDENTICAL;
        results = outputs_check(j, c);
        if (scorer)
            check_logits(j, c, scorer);
        if (engine_of(j->plan)->serves)
            check_drafter(j, c);
    } else if (!scorer) {
        DOUBTS(c, ENGINE_CANNOT_CHECK, .left_out = true);
    } else if (scorer->grid) {
        grid_check(j, c, scorer);
    } else if (j->record->imported) {
        DOUBTS(c, IMPORT_LACKS, .texts = {"outputs, only speeds"});
    } else if (j->rules == RULES_1) {
        check_format_1_scores(j, c, scorer->format_1);
    } else if (has_kind(j, KIND_SCORE) && !has_kind(j, KIND_LOGITS)) {
        // Such scores can still show damage, but let too much through to prove its absence.
        check_format_1_scores(j, c, scorer->format_1);
        DOUBTS(c, ONLY_SCORED_AGAINST_CPU);
    } else {
        j->match = MATCH_IDENTICAL;
        check_logits(j, c, scorer);
    }
    if (j->rules >= RULES_3 && unscored_variable(j->plan))
        DOUBTS(c, VARIABLE_NOT_SCORED, .left_out = true, .texts = {unscored_variable(j->plan)});
    conclude(j, c, results);
}

const Check check_correct = {.id = "correct",
                             .remedy =
                                 "mend what the check's line names, or try another build or quantisation",
                             .since = RULES_1,
                             .rank = 7,
                             .run = run};
