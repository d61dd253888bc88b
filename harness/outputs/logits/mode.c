#include "outputs/logits/mode.h"

#include "machine/chip.h"
#include "outputs/logits/scores.h"

#include <math.h>

// The guest's KL divergence from the host may be `allowance_factor` times the cost of rounding, which is the
// divergence between the CPU's float and 8-bit paths. `least_allowance` is always allowed. It is a hundred
// times the difference that was measured between sound float kernels.
static const double least_allowance = 0.0001, allowance_factor = 4;
// A divergence fails only from this many times what rounding explains. Below that, a faulty kernel can't be
// told from a sound one.
static const double failing_factor = 10;
// Stock computes partly on the CPU, with activations rounded to 8 bits. So its divergence may be this many
// times the cost of that rounding.
static const double rounding_factor = 2;

// Stock is scored in one mode: the one with the largest batch.
static const ScoreMode *mode_for_stock(ScoreModes modes) {
    const ScoreMode *largest = modes.at;
    EACH (mode, modes)
        largest = !mode->model && mode->rows > largest->rows ? mode : largest;
    return largest;
}

static double divergence_of(const Scoring *s, const ParsedProcess *base, const ParsedProcess *other) {
    return scores_distance(s, base, other).kld;
}

static double from_cpu(const Scoring *s, const ParsedProcess *seen) {
    return divergence_of(s, scores_of_cpu(s, KIND_CPU_FLOAT), seen);
}

// Returns the KL divergence between the CPU's logits with 8-bit activations and with float ones.
static double cost_of_rounding(const Scoring *s) {
    return from_cpu(s, scores_of_cpu(s, KIND_CPU_ROUNDED));
}

// The largest divergence that rounding explains. Measuring the cost of rounding takes another CPU run, so it
// is asked for only if `divergence` is over `least_allowance`.
static double allowance_for(const Scoring *s, CheckResult *c, double divergence) {
    double most = s->j->plan->limits.kld;
    if (!(divergence > least_allowance))
        return fmin(least_allowance, most);
    double rounding = cost_of_rounding(s);
    if (!isnan(rounding))
        return fmin(fmax(least_allowance, allowance_factor * rounding), most);
    DOUBTS(c, ROUNDING_NOT_MEASURED, .texts = {s->mode->id});
    return most;
}

// Fills in *runs, and adds the arm's divergence from the CPU to the judgement's scores. If the arm has no
// finite logits, reports why and returns false.
static bool take_score(const Scoring *s, ProcessKind kind, Role role, Tries *runs) {
    bool finite = scores_take(s, kind, role, runs);
    if (!runs->first)
        return false;
    const char *mode =
        kind == KIND_TIMED_LOGITS ? format(s->j->arena, "%s-tensor", s->mode->id) : s->mode->id;
    double divergence = finite ? from_cpu(s, runs->first) : NAN;
    PUSH(s->j->arena, s->j->scores,
         (Score){.arm = role_names[role],
                 .mode = mode,
                 .divergence = divergence,
                 .from_host = NAN,
                 .positions = scored_positions(s->mode)});
    if (finite && isnan(divergence))
        DOUBTS(s->c, NO_CPU_REFERENCE, .texts = {role_names[role], mode});
    return finite;
}

static double host_from_cpu(const Scoring *s) {
    return from_cpu(s, scores_tries(s, KIND_LOGITS, HOST).first);
}

// A sound GPU rounds no more coarsely than the CPU's 8-bit path. The slack is small, because exceeding it
// fails nothing and only causes the kernel tests to be run.
bool mark_if_off_cpu(const Scoring *s, const ParsedProcess *host) {
    static const double slack = 1.25;
    double divergence = from_cpu(s, host);
    bool is_off = divergence > fmin(least_allowance, s->j->plan->limits.kld) &&
                  divergence > fmin(slack * cost_of_rounding(s), s->j->plan->limits.kld);
    s->j->shapes_off_cpu[batch_shape(s->mode->rows)] |= is_off;
    return is_off;
}

// Checks the host's logits against the CPU's. Returns false if the host has no finite logits.
static bool check_host(const Scoring *s, ProcessKind kind, Tries *runs) {
    if (!take_score(s, kind, HOST, runs))
        return false;
    const Score *score = &LAST(s->j->scores);
    if (kind == KIND_LOGITS)
        mark_if_off_cpu(s, runs->first);
    if (score->divergence >= garbage && s->guest_matches_host && host_from_cpu(s) >= garbage)
        DOUBTS(s->c, HOST_FAR_FROM_CPU, .texts = {score->mode}, .numbers = {score->divergence});
    else if (score->divergence >= garbage)
        scores_fail(s, s->c,
                    (Finding){.reason = FAR_FROM_CPU,
                              .texts = {score->arm, score->mode},
                              .numbers = {score->divergence, garbage}});
    return true;
}

// Checks an arm that can't be compared with the host: stock, or unlocked when the host gave no logits. Only a
// divergence of `garbage` or more fails, since sound kernels can be far from the CPU's.
static void check_against_cpu(const Scoring *s, Role role) {
    Tries runs;
    if (!take_score(s, KIND_LOGITS, role, &runs))
        return;
    const Score *score = &LAST(s->j->scores);
    // Only rounding can excuse a divergence over the plan's limit, so in that case the cost of rounding is
    // measured.
    double most = s->j->plan->limits.kld,
           rounding = score->divergence > most ? rounding_factor * cost_of_rounding(s) : NAN;
    double limit = role == STOCK ? fmax(most, rounding) : allowance_for(s, s->c, score->divergence);
    if (role == STOCK && s->guest_matches_host) {
        if (score->divergence > fmax(limit, rounding_factor * host_from_cpu(s)))
            s->j->stock_fault = FINDING(s->j->arena, FAR_FROM_CPU, .texts = {score->arm, score->mode},
                                        .numbers = {score->divergence, limit});
        return;
    }
    if (score->divergence >= garbage && score->divergence > rounding)
        scores_fail(s, s->c,
                    (Finding){.reason = FAR_FROM_CPU,
                              .blame = scores_blame(role),
                              .texts = {score->arm, score->mode},
                              .numbers = {score->divergence, limit}});
    if (score->divergence > limit)
        DOUBTS(s->c, FAR_FROM_CPU, .texts = {score->arm, score->mode}, .numbers = {score->divergence, limit});
}

// Compares the guest's logits with the host's, and reports to `c` if they don't agree. Both must be finite.
static OutputMatch compare_with_host(const Scoring *s, CheckResult *c, Tries host, Tries guest) {
    if (scores_are_same(host.first, guest.first) && scores_are_same(host.last, guest.last))
        return MATCH_IDENTICAL;
    double first = divergence_of(s, host.first, guest.first);
    // A single difference may be a fluke, so both arms are run again.
    scores_ask_for(s->j, KIND_LOGITS, HOST, s->mode, 2);
    scores_ask_for(s->j, KIND_LOGITS, UNLOCKED, s->mode, 2);
    double again = divergence_of(s, host.last, guest.last), limit = allowance_for(s, c, fmax(first, again));
    double rounding = first > limit ? cost_of_rounding(s) : NAN;
    double sound = fmax(fmax(least_allowance, rounding), allowance_factor * host_from_cpu(s));
    double failing = isnan(rounding) ? garbage : fmin(failing_factor * sound, garbage);
    bool rerun = host.last != host.first && guest.last != guest.first;
    if (rerun && first >= failing && again >= failing)
        scores_fail(s, c,
                    (Finding){.reason = FAR_FROM_HOST,
                              .blame = BLAME_SHIM,
                              .texts = {s->mode->id},
                              .numbers = {first, failing}});
    else if (!rerun || isnan(first + again))
        DOUBTS(c, NOT_RUN_AGAIN, .texts = {s->mode->id});
    else if (scores_are_same(host.first, host.last) && !scores_are_same(guest.first, guest.last))
        DOUBTS(c, GUEST_DOES_NOT_REPEAT, .texts = {s->mode->id});
    else if (fmax(first, again) > limit)
        DOUBTS(c, UNLIKE_THE_HOST, .texts = {s->mode->id}, .numbers = {fmax(first, again), limit, failing});
    return MATCH_CLOSE;
}

static bool guest_matches_host(const Scoring *s) {
    Tries host = scores_tries(s, KIND_LOGITS, HOST), guest = scores_tries(s, KIND_LOGITS, UNLOCKED);
    if (!host.first || !guest.first || host.not_finite || guest.not_finite)
        return false;
    CheckResult trial = {.arena = s->j->arena};
    compare_with_host(s, &trial, host, guest);
    return trial.finding.status == UNJUDGED;
}

// From the M5 on, the host's trials take a path that no guest has, so that path is scored too.
static void check_tensor_path(const Scoring *s) {
    const Machine *host = plan_role(s->j->plan, HOST) ? record_host(s->j->record) : NULL;
    if (s->mode->model || s->mode->repeats || !host)
        return;
    if (chip_has_tensor_path(host->chip))
        scores_ask_for(s->j, KIND_TIMED_LOGITS, HOST, s->mode, 1);
    Tries runs = scores_tries(s, KIND_TIMED_LOGITS, HOST);
    bool was_timed = false;
    EACH (trial, s->j->trials)
        was_timed |= trial->arm->role == HOST && trial->capabilities.tensor > 0;
    if (was_timed || runs.first)
        check_host(s, KIND_TIMED_LOGITS, &runs);
}

static OutputMatch check_mode(const Scoring *s, bool scores_stock) {
    const Plan *plan = s->j->plan;
    Tries host, guest;
    bool has_host = plan_role(plan, HOST) && check_host(s, KIND_LOGITS, &host);
    check_tensor_path(s);
    if ((scores_stock && plan_role(plan, STOCK)) || scores_tries(s, KIND_LOGITS, STOCK).first)
        check_against_cpu(s, STOCK);
    if (!plan_role(plan, UNLOCKED))
        return MATCH_CPU;
    if (!has_host) {
        check_against_cpu(s, UNLOCKED);
        return MATCH_CPU;
    }
    if (!take_score(s, KIND_LOGITS, UNLOCKED, &guest))
        return MATCH_UNPROVEN;
    OutputMatch match = compare_with_host(s, s->c, host, guest);
    Score *score = &LAST(s->j->scores);
    score->from_host = divergence_of(s, host.first, guest.first);
    score->identical = match == MATCH_IDENTICAL;
    return match;
}

// Handles a mode that is scored again after the rounds. Returns true if there is no need to compare it with
// the host, as when the guest gave the same logits as before the rounds.
static bool is_settled_by_repeat(const Scoring *s) {
    Scoring before = {.j = s->j, .mode = mode_named(s->j->record->modes, s->mode->repeats)};
    Tries earlier = before.mode ? scores_tries(&before, KIND_LOGITS, UNLOCKED) : (Tries){0};
    if (before.mode && (!earlier.first || earlier.not_finite))
        return true; // the first scoring has been doubted, or was not asked for
    scores_ask_for(s->j, KIND_LOGITS, UNLOCKED, s->mode, 1);
    Tries late = scores_tries(s, KIND_LOGITS, UNLOCKED);
    const Process *last_trial = NULL;
    EACH (trial, s->j->trials)
        last_trial = runs_apart(s->j->record, trial->arm) ? last_trial : trial->process;
    if (late.first && last_trial &&
        !(late.first > earlier.last && late.first->process->started >= last_trial->started))
        DOUBTS(s->c, NOT_SCORED_LATE, .texts = {s->mode->repeats});
    if (!late.first && !find_untimed(s->j, KIND_LOGITS, role_names[UNLOCKED], s->mode->id)) {
        DOUBTS(s->c, NOT_SCORED_LATE, .texts = {s->mode->repeats});
        return true;
    }
    if (!late.first || !earlier.first || !scores_are_same(late.first, earlier.first) ||
        !scores_are_same(late.last, earlier.last))
        return false;
    scores_check_facts(s, late.last);
    return true;
}

OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode) {
    Scoring s = {.j = j, .c = c, .mode = mode};
    if (mode->repeats && is_settled_by_repeat(&s))
        return MATCH_IDENTICAL;
    Tries guest = scores_tries(&s, KIND_LOGITS, UNLOCKED);
    scores_of_cpu(&s, KIND_CPU_FLOAT);
    s.guest_matches_host = guest_matches_host(&s);
    OutputMatch match = check_mode(&s, !mode->model && mode == mode_for_stock(j->record->modes));
    // If the unlocked arm gave no finite logits, score stock too, even if the plan does not time stock. Only
    // stock can show whether the shim caused the failure.
    if (plan_role(j->plan, UNLOCKED) && !mode->model &&
        (!guest.last || isnan(guest.last->process->logits.perplexity)))
        scores_ask_for(j, KIND_LOGITS, STOCK, mode, 1);
    if (match != MATCH_IDENTICAL && guest.first && !guest.not_finite)
        j->shapes_to_test[batch_shape(mode->rows)] = true;
    return match;
}

void judge_mode_alone(Judgement *j, const ScoreMode *mode) {
    check_logits_of_mode(j, &(CheckResult){.arena = j->arena}, mode);
}
