#include "judge/correct_logits.h"

#include "judge/process_facts.h"
#include "machine/chip.h"

#include <math.h>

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
    bool needs_no_cpu; // the hashes settle it
    bool twins_agree;  // which clears the shim of what is odd in the other arms
} Scoring;

// Stock is scored in one mode: the one with the largest batch.
static const ScoreMode *mode_for_stock(ScoreModes modes) {
    const ScoreMode *largest = modes.at;
    EACH (mode, modes)
        largest = mode->rows > largest->rows ? mode : largest;
    return largest;
}

// The arm on whose machine the CPU references are made.
static const Arm *reference_arm(const Plan *plan) {
    return &plan->core[plan_role(plan, HOST) ? HOST : STOCK];
}

static bool gave_logits(const Observed *seen, const ScoreMode *mode) {
    return seen && !seen->failure && logits_are_whole(&seen->process->logits, mode);
}

static bool is_finite(const Observed *seen) {
    return !isnan(seen->process->logits.perplexity);
}

static const char *label_for(ProcessKind kind, const ScoreMode *mode) {
    return kind_score_path(kind) == ON_DEVICE ? mode->id : mode->reference;
}

static bool is_try(const Observed *seen, ProcessKind kind, Role role, const ScoreMode *mode) {
    return seen->process->kind == kind && seen->arm->role == role &&
           equal(seen->process->label, label_for(kind, mode));
}

// One crash proves nothing, and neither does one NaN or a log that was cut short. Two are enough.
void owe_scores(Judgement *j, ProcessKind kind, Role role, const ScoreMode *mode, int wanted) {
    int good = 0, bad = 0;
    EACH (seen, j->untimed) {
        if (!is_try(seen, kind, role, mode))
            continue;
        const Finding *unproven = first_unproven(seen);
        bool is_cut = unproven && unproven->status == UNKNOWN && finding_class(unproven) == NOT_SHOWN;
        *(gave_logits(seen, mode) && is_finite(seen) && !is_cut ? &good : &bad) += 1;
    }
    if (!j->owed.is_due && good < wanted && bad < 2)
        j->owed = (Owed){.is_due = true, .kind = kind, .role = role};
}

// NAN unless both are there and were compared.
static double divergence_of(const Scoring *s, const Observed *base, const Observed *other) {
    if (!base || !other || !is_finite(base) || !is_finite(other))
        return NAN;
    const Logits *one = &base->process->logits, *two = &other->process->logits;
    if (!s->j->owed.is_due && !record_has_divergence(s->j->record, one, two))
        s->j->owed = (Owed){.is_due = true, .base = base->process, .other = other->process};
    return record_divergence(s->j->record, one, two);
}

// NULL if there is no sound one.
static const Observed *cpu_score(const Scoring *s, ProcessKind kind) {
    const Arm *arm = reference_arm(s->j->plan);
    owe_scores(s->j, kind, arm->role, s->mode, 1);
    const Observed *seen = find_untimed(s->j, kind, arm->name, s->mode->reference);
    return gave_logits(seen, s->mode) && is_finite(seen) && !first_unproven(seen) ? seen : NULL;
}

static double from_cpu(const Scoring *s, const Observed *seen) {
    return s->needs_no_cpu ? NAN : divergence_of(s, cpu_score(s, KIND_CPU_FLOAT), seen);
}

// An arm's first run that gave logits, and its last, which is the same one unless it was run again.
typedef struct {
    const Observed *first, *last;
    int not_finite; // of all of them
} Tries;

static Tries tries_of(const Scoring *s, ProcessKind kind, Role role) {
    Tries runs = {0};
    EACH (seen, s->j->untimed)
        if (is_try(seen, kind, role, s->mode) && gave_logits(seen, s->mode)) {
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

static bool same_hash(const Observed *one, const Observed *other) {
    return equal(one->process->logits.sha256, other->process->logits.sha256);
}

// Logits speak for an arm if some try that gave those very logits has proven its facts.
static void check_facts(const Scoring *s, const Observed *score) {
    EACH (seen, s->j->untimed)
        if (is_try(seen, score->process->kind, score->arm->role, s->mode) && !seen->failure &&
            same_hash(seen, score) && !first_unproven(seen))
            return;
    check_report(s->c, UNKNOWN, *first_unproven(score));
}

// Records the arm's score. False, with the reason reported, unless it has finite logits.
static bool take_score(const Scoring *s, ProcessKind kind, Role role, Tries *runs) {
    owe_scores(s->j, kind, role, s->mode, 1);
    *runs = tries_of(s, kind, role);
    if (!runs->first) {
        report_no_logits(s, kind, role);
        return false;
    }
    check_facts(s, runs->first);
    check_facts(s, runs->last);
    const char *mode =
        kind == KIND_TIMED_LOGITS ? format(s->j->arena, "%s-tensor", s->mode->id) : s->mode->id;
    bool finite = !runs->not_finite;
    double divergence = finite ? from_cpu(s, runs->first) : NAN;
    PUSH(s->j->arena, s->j->scores,
         (Score){.arm = role_names[role],
                 .mode = mode,
                 .divergence = divergence,
                 .from_host = NAN,
                 .positions = scored_positions(s->mode)});
    if (!finite)
        report_not_finite(s, role, runs, mode);
    else if (isnan(divergence) && !s->needs_no_cpu)
        DOUBTS(s->c, NO_CPU_REFERENCE, .texts = {role_names[role], mode});
    return finite;
}

static double host_from_cpu(const Scoring *s) {
    return from_cpu(s, tries_of(s, KIND_LOGITS, HOST).first);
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
    // An arm with no twin may be far from the CPU only by rounding. So the CPU's own rounding is measured
    // then.
    bool is_far = score->divergence > s->j->plan->limits.kld && !s->mode->model;
    double rounding = is_far ? rounding_factor * from_cpu(s, cpu_score(s, KIND_CPU_ROUNDED)) : NAN;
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
        DOUBTS(s->c, FAR_FROM_CPU, .texts = {score->arm, score->mode}, .numbers = {score->divergence, limit});
}

// Both have finite logits. Reports to `c` why they don't agree, if they don't.
static OutputMatch compare_twins(const Scoring *s, CheckResult *c, Tries host, Tries guest) {
    if (same_hash(host.first, guest.first) && same_hash(host.last, guest.last))
        return MATCH_IDENTICAL;
    double first = divergence_of(s, host.first, guest.first);
    // One difference proves nothing, so both are run again. A mixed model only says where to look.
    if (!s->mode->is_mixed) {
        owe_scores(s->j, KIND_LOGITS, HOST, s->mode, 2);
        owe_scores(s->j, KIND_LOGITS, UNLOCKED, s->mode, 2);
    }
    double again = divergence_of(s, host.last, guest.last);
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
    CheckResult trial = {.arena = s->j->arena};
    compare_twins(s, &trial, host, guest);
    return trial.finding.status == UNJUDGED;
}

// From the M5 on, the host's trials take a path that no guest has, so that path is scored too.
static void check_tensor_path(const Scoring *s) {
    const Machine *host = plan_role(s->j->plan, HOST) ? record_host(s->j->record) : NULL;
    if (s->mode->model || s->mode->repeats || !host)
        return;
    if (chip_has_tensor_path(host->chip))
        owe_scores(s->j, KIND_TIMED_LOGITS, HOST, s->mode, 1);
    Tries runs = tries_of(s, KIND_TIMED_LOGITS, HOST);
    bool was_timed = false;
    EACH (trial, s->j->trials)
        was_timed |= trial->arm->role == HOST && trial->capabilities.tensor > 0;
    if (was_timed || runs.first)
        check_host(s, KIND_TIMED_LOGITS, &runs);
}

static OutputMatch check_mode(const Scoring *s, bool scores_stock) {
    const Plan *plan = s->j->plan;
    Tries host, guest;
    bool has_twin = plan_role(plan, HOST) && check_host(s, KIND_LOGITS, &host);
    check_tensor_path(s);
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
    score->from_host = divergence_of(s, host.first, guest.first);
    score->identical = match == MATCH_IDENTICAL;
    return match;
}

// Whether a mode that is scored again after the rounds needs no more: the guest gave the logits that it gave
// before.
static bool is_settled_by_repeat(const Scoring *s) {
    Scoring before = {.j = s->j, .mode = mode_named(s->j->record->modes, s->mode->repeats)};
    Tries earlier = before.mode ? tries_of(&before, KIND_LOGITS, UNLOCKED) : (Tries){0};
    if (before.mode && (!earlier.first || earlier.not_finite))
        return true; // the first scoring has been doubted, or was not asked for
    owe_scores(s->j, KIND_LOGITS, UNLOCKED, s->mode, 1);
    Tries late = tries_of(s, KIND_LOGITS, UNLOCKED);
    if (late.first && s->j->trials.count &&
        !(late.first > earlier.last && late.first->process->started >= LAST(s->j->trials).process->started))
        DOUBTS(s->c, NOT_SCORED_LATE, .texts = {s->mode->repeats});
    if (!late.first && !find_untimed(s->j, KIND_LOGITS, role_names[UNLOCKED], s->mode->id)) {
        DOUBTS(s->c, NOT_SCORED_LATE, .texts = {s->mode->repeats});
        return true;
    }
    if (!late.first || !earlier.first || !same_hash(late.first, earlier.first) ||
        !same_hash(late.last, earlier.last))
        return false;
    check_facts(s, late.last);
    return true;
}

OutputMatch check_logits_of_mode(Judgement *j, CheckResult *c, const ScoreMode *mode) {
    Scoring s = {.j = j, .c = c, .mode = mode};
    if (mode->repeats && is_settled_by_repeat(&s))
        return MATCH_IDENTICAL;
    Tries host = tries_of(&s, KIND_LOGITS, HOST), guest = tries_of(&s, KIND_LOGITS, UNLOCKED);
    s.needs_no_cpu =
        mode->is_mixed || (mode->model && host.first && guest.first && same_hash(host.first, guest.first));
    if (!mode->model)
        cpu_score(&s, KIND_CPU_FLOAT);
    s.twins_agree = twins_agree(&s);
    OutputMatch match = check_mode(&s, !mode->model && mode == mode_for_stock(j->record->modes));
    // Only stock can show that a failure is the shim's, so then it is scored even if it is not measured.
    if (plan_role(j->plan, UNLOCKED) && !mode->model && (!guest.last || !is_finite(guest.last)))
        owe_scores(j, KIND_LOGITS, STOCK, mode, 1);
    return match;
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
        OutputMatch match = check_logits_of_mode(j, c, mode);
        j->match = match > j->match ? match : j->match;
        j->checked_context = (int)fmax(j->checked_context, mode->context);
    }
    const Observed *scored =
        modes.count ? find_untimed(j, KIND_LOGITS, role_names[UNLOCKED], modes.at->id) : NULL;
    const char *unscored = scorer->unscored(j->arena, j->plan, scored ? scored->process->argv : (Strings){0});
    if (unscored)
        DOUBTS(c, FLAG_NOT_SCORED, .texts = {unscored});
    EACH (workload, j->plan->workloads) {
        int tokens = workload->depth + workload->prompt + workload->generate;
        if (tokens > MAX_SCORED_CONTEXT)
            DOUBTS(c, TOO_DEEP_TO_SCORE, .texts = {workload->name}, .numbers = {tokens, MAX_SCORED_CONTEXT});
    }
}
