#include "judge/correct_logits.h"

#include <math.h>

// A good score only speaks for an arm if that process ran the way the arm's trials do.
static void check_scored_as_timed(const Judgement *j, CheckResult *c, const Observed *score) {
    const Capabilities *logged = &score->capabilities;
    const Arm *arm = score->arm;
    bool at_work = j->plan->rehearsal ? score->shim.loaded : score->shim.enabled;
    if (!score->process->err || (arm->shimmed ? !at_work : score->shim.loaded))
        DOUBTS(c, arm->shimmed ? SCORED_WITHOUT_SHIM : SCORED_WITH_SHIM, .who = score->who);
    if (j->plan->rehearsal)
        return;
    bool wrong_device =
        logged->device && *logged->device && is_paravirtual(logged->device) == (arm->role == HOST);
    // A scorer may not log the family, and then the shim's own line must show the arm's ceiling.
    bool wrong_family =
        (!isnan(logged->apple_family) && logged->apple_family != arm_capabilities(j, arm).apple_family) ||
        (arm->shimmed && score->shim.family_max != arm->shim.family_max);
    if (!logged->device || wrong_device || wrong_family || logged->offloaded_layers == 0)
        DOUBTS(c, SCORED_ELSEWHERE, .who = score->who);
}

static bool ran_on_cpu(const Observed *reference) {
    return reference && !reference->failure && reference->process->err && !reference->shim.loaded &&
           !(reference->capabilities.offloaded_layers > 0);
}

// No difference between sound kernels comes near this divergence.
static const double garbage = 1;
// Twins may differ by four times the host's own distance from the CPU, and always by this much,
// which is a hundred times what sound float kernels were seen to differ by.
static const double least_allowance = 0.0001, host_factor = 4;
// Between the allowance and ten times it, damage can't be told from sound kernels.
static const double failing_factor = 10;
// Stock computes on the CPU with rounded activations, so it gets twice the cost of that rounding.
static const double rounding_factor = 2;

// One mode under judgement.
typedef struct {
    Judgement *j;
    CheckResult *c;
    const ScoreMode *mode;
    const Logits *reference; // NULL if there is no sound one
    bool twins_agree;        // which clears the shim of what is odd in the other arms
} Scoring;

const ScoreMode *mode_for_stock(ScoreModes modes) {
    const ScoreMode *largest = modes.at;
    EACH (mode, modes)
        largest = mode->rows > largest->rows ? mode : largest;
    return largest;
}

const Arm *reference_arm(const Plan *plan) {
    return &plan->core[plan_role(plan, HOST) ? HOST : STOCK];
}

static bool gave_logits(const Observed *seen, const ScoreMode *mode) {
    return seen && !seen->failure && logits_are_whole(&seen->process->logits, mode);
}

static bool is_finite(const Observed *seen) {
    return !isnan(seen->process->logits.perplexity);
}

static const Logits *cpu_logits(const Judgement *j, ProcessKind kind, const ScoreMode *mode) {
    const Observed *seen = find_untimed(j, kind, reference_arm(j->plan)->name, mode->reference);
    bool sound = gave_logits(seen, mode) && is_finite(seen) && ran_on_cpu(seen) &&
                 !seen->capabilities.loaded_on_device;
    return sound ? &seen->process->logits : NULL;
}

static double from_cpu(const Scoring *s, const Logits *logits) {
    return s->reference && logits ? record_divergence(s->j->record, s->reference, logits) : NAN;
}

// An arm's first run that gave logits, and its last, which is the same one unless it was run again.
typedef struct {
    const Observed *first, *last;
    int not_finite; // of all of them
} Tries;

static Tries tries_of(const Scoring *s, ProcessKind kind, Role role) {
    Tries runs = {0};
    EACH (seen, s->j->untimed)
        if (seen->process->kind == kind && seen->arm->role == role &&
            equal(seen->process->label, s->mode->id) && gave_logits(seen, s->mode)) {
            runs.first = runs.first ? runs.first : seen;
            runs.last = seen;
            runs.not_finite += !is_finite(seen);
        }
    return runs;
}

static void report_no_logits(const Scoring *s, ProcessKind kind, Role role) {
    const char *arm = role_names[role], *mode = s->mode->id;
    const Observed *tried = find_untimed(s->j, kind, arm, mode);
    if (!tried)
        DOUBTS(s->c, NOT_SCORED, .texts = {arm, mode});
    else if (tried->failure && role == UNLOCKED && tries_of(s, KIND_LOGITS, STOCK).first)
        FAILS(s->c, SCORING_FAILS_UNDER_SHIM, .blame = BLAME_SHIM, .texts = {mode}, .cause = tried->failure);
    else
        DOUBTS(s->c, SCORING_FAILED, .texts = {arm, mode},
               .cause = either(tried->failure, FINDING(s->j->arena, PROCESS_NO_LOGITS)));
}

// A wrong output is the shim's fault only if it is the unlocked arm's. Host and stock are judged
// first, so a fault of theirs is the one that the check keeps.
static Blame blame_for(Role role) {
    return role == UNLOCKED ? BLAME_SHIM : BLAME_EXPERIMENT;
}

// Under load, a graph that is split between GPU and CPU can give NaN with no shim at all. So it takes two.
static void report_not_finite(const Scoring *s, Role role, const Tries *runs, const char *mode) {
    Finding finding = {
        .reason = OUTPUT_NOT_FINITE, .blame = blame_for(role), .texts = {role_names[role], mode}};
    bool host_is_unsound = role == UNLOCKED && tries_of(s, KIND_LOGITS, HOST).not_finite;
    if (role == STOCK && s->twins_agree)
        s->j->stock_fault = finding_new(s->j->arena, finding);
    else if (runs->not_finite > 1 && !host_is_unsound)
        check_report(s->c, FAILED, finding);
    else
        DOUBTS(s->c, runs->not_finite > 1 ? OUTPUT_NOT_FINITE : NOT_FINITE_ONCE,
               .texts = {role_names[role], mode});
}

static bool has_one_hash(const Scoring *s) {
    Tries host = tries_of(s, KIND_LOGITS, HOST), guest = tries_of(s, KIND_LOGITS, UNLOCKED);
    return host.first && guest.first &&
           equal(host.first->process->logits.sha256, guest.first->process->logits.sha256);
}

// Records the arm's score. False, with the reason reported, unless it has finite logits.
static bool take_score(const Scoring *s, ProcessKind kind, Role role, Tries *runs) {
    *runs = tries_of(s, kind, role);
    if (!runs->first) {
        report_no_logits(s, kind, role);
        return false;
    }
    check_scored_as_timed(s->j, s->c, runs->first);
    check_scored_as_timed(s->j, s->c, runs->last);
    const char *mode =
        kind == KIND_TIMED_LOGITS ? format(s->j->arena, "%s-tensor", s->mode->id) : s->mode->id;
    bool finite = !runs->not_finite;
    double divergence = finite ? from_cpu(s, &runs->first->process->logits) : NAN;
    PUSH(s->j->arena, s->j->scores,
         (Score){.arm = role_names[role],
                 .mode = mode,
                 .divergence = divergence,
                 .from_host = NAN,
                 .positions = scored_positions(s->mode)});
    if (!finite)
        report_not_finite(s, role, runs, mode);
    else if (isnan(divergence) && !(s->mode->model && has_one_hash(s)))
        DOUBTS(s->c, NO_CPU_REFERENCE, .texts = {role_names[role], mode});
    return finite;
}

static double host_from_cpu(const Scoring *s) {
    Tries host = tries_of(s, KIND_LOGITS, HOST);
    return host.first ? from_cpu(s, &host.first->process->logits) : NAN;
}

// False if the host has no finite logits.
static bool check_host(const Scoring *s, ProcessKind kind, Tries *runs) {
    if (!take_score(s, kind, HOST, runs))
        return false;
    const Score *score = &LAST(s->j->scores);
    if (score->divergence >= garbage && s->twins_agree && host_from_cpu(s) >= garbage)
        DOUBTS(s->c, HOST_FAR_FROM_CPU, .texts = {score->mode}, .numbers = {score->divergence});
    else if (score->divergence >= garbage)
        FAILS(s->c, FAR_FROM_CPU, .texts = {score->arm, score->mode},
              .numbers = {score->divergence, garbage});
    return true;
}

// For an arm that has no twin. Only garbage fails, since sound kernels can be far from the CPU's.
static void check_against_cpu(const Scoring *s, Role role) {
    Tries runs;
    if (!take_score(s, KIND_LOGITS, role, &runs))
        return;
    const Score *score = &LAST(s->j->scores);
    double rounding = rounding_factor * from_cpu(s, cpu_logits(s->j, KIND_CPU_ROUNDED, s->mode));
    double limit = role == STOCK ? fmax(s->j->plan->limits.kld, rounding) : s->j->plan->limits.kld;
    if (role == STOCK && s->twins_agree) {
        if (score->divergence > fmax(limit, rounding_factor * host_from_cpu(s)))
            s->j->stock_fault = FINDING(s->j->arena, FAR_FROM_CPU, .texts = {score->arm, score->mode},
                                        .numbers = {score->divergence, limit});
        return;
    }
    if (score->divergence >= garbage && score->divergence > rounding)
        FAILS(s->c, FAR_FROM_CPU, .blame = blame_for(role), .texts = {score->arm, score->mode},
              .numbers = {score->divergence, limit});
    if (score->divergence > limit)
        DOUBTS(s->c, FAR_FROM_CPU, .left_out = !plan_role(s->j->plan, HOST),
               .texts = {score->arm, score->mode}, .numbers = {score->divergence, limit});
}

static bool same_hash(const Observed *one, const Observed *other) {
    return equal(one->process->logits.sha256, other->process->logits.sha256);
}

// Both have finite logits. Reports to `c` why they don't agree, if they don't.
static OutputMatch compare_twins(const Scoring *s, CheckResult *c, Tries host, Tries guest) {
    if (same_hash(host.first, guest.first) && same_hash(host.last, guest.last))
        return MATCH_IDENTICAL;
    const Record *record = s->j->record;
    double first = record_divergence(record, &host.first->process->logits, &guest.first->process->logits);
    double again = record_divergence(record, &host.last->process->logits, &guest.last->process->logits);
    double hosts = host_from_cpu(s), allowance = fmax(least_allowance, host_factor * hosts);
    double failing = isnan(hosts) ? garbage : fmin(failing_factor * allowance, garbage);
    double limit = fmin(allowance, s->j->plan->limits.kld);
    bool rerun = host.last != host.first && guest.last != guest.first;
    if (rerun && first > failing && again > failing)
        FAILS(c, FAR_FROM_HOST, .blame = BLAME_SHIM, .texts = {s->mode->id}, .numbers = {first, failing});
    else if (!rerun || isnan(first + again))
        DOUBTS(c, NOT_RUN_AGAIN, .texts = {s->mode->id});
    else if (same_hash(host.first, host.last) && !same_hash(guest.first, guest.last))
        DOUBTS(c, GUEST_DOES_NOT_REPEAT, .texts = {s->mode->id});
    else if (fmax(first, again) > limit)
        DOUBTS(c, UNLIKE_THE_HOST, .texts = {s->mode->id}, .numbers = {fmax(first, again), limit, failing});
    return MATCH_CLOSE;
}

static bool twins_agree(const Scoring *s) {
    Tries host = tries_of(s, KIND_LOGITS, HOST), guest = tries_of(s, KIND_LOGITS, UNLOCKED);
    if (!host.first || !guest.first || host.not_finite || guest.not_finite)
        return false;
    CheckResult trial = {0};
    compare_twins(s, &trial, host, guest);
    return trial.finding.status == UNJUDGED;
}

static bool host_has_tensor_path(const Judgement *j) {
    EACH (trial, j->trials)
        if (trial->arm->role == HOST && trial->capabilities.tensor > 0)
            return true;
    return false;
}

static OutputMatch check_mode(const Scoring *s, bool scores_stock) {
    const Plan *plan = s->j->plan;
    Tries host, timed, guest;
    bool has_twin = plan_role(plan, HOST) && check_host(s, KIND_LOGITS, &host);
    if (host_has_tensor_path(s->j))
        check_host(s, KIND_TIMED_LOGITS, &timed);
    if ((scores_stock && plan_role(plan, STOCK)) || tries_of(s, KIND_LOGITS, STOCK).first)
        check_against_cpu(s, STOCK);
    if (!plan_role(plan, UNLOCKED))
        return MATCH_CPU;
    if (!has_twin) {
        check_against_cpu(s, UNLOCKED);
        return MATCH_CPU;
    }
    if (!take_score(s, KIND_LOGITS, UNLOCKED, &guest))
        return MATCH_UNPROVEN;
    OutputMatch match = compare_twins(s, s->c, host, guest);
    Score *score = &LAST(s->j->scores);
    score->from_host =
        record_divergence(s->j->record, &host.first->process->logits, &guest.first->process->logits);
    score->identical = match == MATCH_IDENTICAL;
    return match;
}

OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode, bool scores_stock) {
    Scoring scoring = {.j = j, .c = c, .mode = mode, .reference = cpu_logits(j, KIND_CPU_FLOAT, mode)};
    scoring.twins_agree = twins_agree(&scoring);
    return check_mode(&scoring, scores_stock);
}

// A scorer's own figure can show damage, but lets too much through to prove that there is none.
static void check_reported_figures(Judgement *j, CheckResult *c) {
    static const Role blamed_first[] = {HOST, STOCK, UNLOCKED};
    bool has_logits = false;
    for (size_t i = 0; i < COUNT(blamed_first); i++)
        EACH (seen, j->untimed) {
            const Process *process = seen->process;
            has_logits |= process->kind == KIND_LOGITS;
            if (!process->reported || seen->arm->role != blamed_first[i])
                continue;
            double divergence = *process->reported;
            const char *mode = or_else(process->label, "");
            PUSH(j->arena, j->scores,
                 (Score){.arm = process->arm, .mode = mode, .divergence = divergence, .from_host = NAN});
            if (!(divergence <= j->plan->limits.kld))
                check_report(c, divergence < garbage ? UNKNOWN : FAILED,
                             (Finding){.reason = isnan(divergence) ? OUTPUT_NOT_FINITE : FAR_FROM_CPU,
                                       .blame = blame_for(seen->arm->role),
                                       .texts = {process->arm, mode},
                                       .numbers = {divergence, j->plan->limits.kld}});
        }
    if (j->scores.count && !has_logits)
        DOUBTS(c, ONLY_SCORED_AGAINST_CPU);
}

void check_logits(Judgement *j, CheckResult *c, const Scorer *scorer) {
    ScoreModes modes = j->record->modes;
    check_reported_figures(j, c);
    if (!modes.count)
        DOUBTS(c, NOTHING_TO_JUDGE);
    EACH (mode, modes) {
        OutputMatch match = check_logits_of_mode(j, c, mode, mode == mode_for_stock(modes));
        j->match = match > j->match ? match : j->match;
        j->checked_context = (int)fmax(j->checked_context, mode->context);
    }
    if (scorer->unscored(j->plan))
        DOUBTS(c, FLAG_NOT_SCORED, .left_out = true, .texts = {scorer->unscored(j->plan)});
    EACH (workload, j->plan->workloads) {
        int tokens = workload->depth + workload->prompt + workload->generate;
        if (tokens > MAX_SCORED_CONTEXT)
            DOUBTS(c, TOO_DEEP_TO_SCORE, .left_out = true, .texts = {workload->name},
                   .numbers = {tokens, MAX_SCORED_CONTEXT});
    }
}
