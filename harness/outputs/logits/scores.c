#include "outputs/logits/scores.h"

#include "judge/process_facts.h"

#include <math.h>

// The arm on whose machine the CPU references are made.
static const Arm *reference_arm(const Plan *plan) {
    return &plan->core[plan_role(plan, HOST) ? HOST : STOCK];
}

static bool gave_logits(const ParsedProcess *seen, const ScoreMode *mode) {
    return seen && !seen->failure && logits_are_whole(&seen->process->logits, mode);
}

static bool is_finite(const ParsedProcess *seen) {
    return !isnan(seen->process->logits.perplexity);
}

static const char *label_for(ProcessKind kind, const ScoreMode *mode) {
    return kind_score_path(kind) == ON_DEVICE ? mode->id : mode->reference;
}

static bool is_try(const ParsedProcess *seen, ProcessKind kind, Role role, const ScoreMode *mode) {
    return seen->process->kind == kind && seen->arm->role == role &&
           equal(seen->process->label, label_for(kind, mode));
}

// Whether a step for logits is pending already. Only one is asked for at a time, since the next depends on
// what it shows.
static bool has_asked(const Judgement *j) {
    EACH (step, j->pending)
        if (step->check == &output_logits)
            return true;
    return false;
}

// Whether to stop scoring the unlocked arm because it has hung twice. Each further mode would wait out the
// time limit twice more. A plan that only tests kernels goes on, since each kernel is different work.
static bool keeps_hanging(const Judgement *j) {
    int hangs = 0;
    EACH (process, j->record->untimed)
        hangs += equal(process->arm, role_names[UNLOCKED]) && kind_saves_logits(process->kind) &&
                 process->stopped == STOPPED_FOR_TIME;
    return hangs >= 2 && plan_has_trials(j->plan);
}

// A scorer is given up after two bad tries, since one crash, NaN or truncated log proves nothing. For a
// generated model, one try in each arm is enough if the host and the guest fail with the same exit status, as
// they do when the build lacks that type of weight.
void scores_ask_for(Judgement *j, ProcessKind kind, Role role, const ScoreMode *mode, int wanted) {
    int good = 0, bad = 0;
    const ParsedProcess *host = find_untimed(j, KIND_LOGITS, role_names[HOST], mode->id),
                        *guest = find_untimed(j, KIND_LOGITS, role_names[UNLOCKED], mode->id);
    if (mode->model && kind == KIND_LOGITS && host && host->failure) {
        bad += guest && guest->failure && guest->process->exit == host->process->exit;
        role = guest ? role : UNLOCKED;
    }
    EACH (seen, j->untimed) {
        if (!is_try(seen, kind, role, mode) || seen->process->stopped == CONNECTION_LOST)
            continue;
        const Finding *unproven = first_unproven(seen);
        bool is_cut = unproven && unproven->status == UNKNOWN && finding_class(unproven) == NOT_SHOWN;
        *(gave_logits(seen, mode) && is_finite(seen) && !is_cut ? &good : &bad) += 1;
    }
    if (!has_asked(j) && good < wanted && bad < 2 && !(role == UNLOCKED && keeps_hanging(j)))
        PUSH(j->arena, j->pending, (Step){.check = &output_logits, .kind = kind, .role = role});
}

Distance scores_distance(const Scoring *s, const ParsedProcess *base, const ParsedProcess *other) {
    if (!base || !other || !is_finite(base) || !is_finite(other))
        return (Distance){NAN, NAN};
    const Distance *known = record_distance(s->j->record, &base->process->logits, &other->process->logits);
    if (!known && !has_asked(s->j))
        PUSH(s->j->arena, s->j->pending,
             (Step){.check = &output_logits, .base = base->process, .other = other->process});
    return known ? *known : (Distance){NAN, NAN};
}

const ParsedProcess *scores_of_cpu(const Scoring *s, ProcessKind kind) {
    const Arm *arm = reference_arm(s->j->plan);
    scores_ask_for(s->j, kind, arm->role, s->mode, 1);
    const ParsedProcess *seen = find_untimed(s->j, kind, arm->name, s->mode->reference);
    return gave_logits(seen, s->mode) && is_finite(seen) && !first_unproven(seen) ? seen : NULL;
}

Tries scores_tries(const Scoring *s, ProcessKind kind, Role role) {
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
    const ParsedProcess *tried = find_untimed(s->j, kind, arm, mode);
    if (!tried)
        DOUBTS(s->c, NOT_SCORED, .texts = {arm, mode});
    else if (is_telling_failure(tried) && role == UNLOCKED && scores_tries(s, KIND_LOGITS, STOCK).first)
        FAILS(s->c, SCORING_FAILS_UNDER_SHIM, .blame = BLAME_SHIM, .texts = {mode}, .cause = tried->failure);
    else
        DOUBTS(s->c, SCORING_FAILED, .texts = {arm, mode},
               .cause = either(tried->failure, FINDING(s->j->arena, PROCESS_NO_LOGITS)));
}

Blame scores_blame(Role role) {
    return role == UNLOCKED ? BLAME_SHIM : BLAME_EXPERIMENT;
}

// Under load, a graph that is split between GPU and CPU can give NaN even without the shim. So the check
// fails only if that happens twice.
static void report_not_finite(const Scoring *s, Role role, const Tries *runs, const char *mode) {
    Finding finding = {
        .reason = OUTPUT_NOT_FINITE, .blame = scores_blame(role), .texts = {role_names[role], mode}};
    bool host_is_unsound = role == UNLOCKED && scores_tries(s, KIND_LOGITS, HOST).not_finite;
    if (role == STOCK && s->guest_matches_host)
        s->j->stock_fault = finding_new(s->j->arena, finding);
    else if (runs->not_finite > 1 && !host_is_unsound)
        check_report(s->c, FAILED, finding);
    else
        DOUBTS(s->c, runs->not_finite > 1 ? OUTPUT_NOT_FINITE : NOT_FINITE_ONCE,
               .texts = {role_names[role], mode});
}

bool scores_are_same(const ParsedProcess *one, const ParsedProcess *other) {
    return equal(one->process->logits.sha256, other->process->logits.sha256);
}

void scores_check_facts(const Scoring *s, const ParsedProcess *score) {
    EACH (seen, s->j->untimed)
        if (is_try(seen, score->process->kind, score->arm->role, s->mode) && !seen->failure &&
            scores_are_same(seen, score) && !first_unproven(seen))
            return;
    check_report(s->c, UNKNOWN, *first_unproven(score));
}

bool scores_take(const Scoring *s, ProcessKind kind, Role role, Tries *tries) {
    scores_ask_for(s->j, kind, role, s->mode, 1);
    *tries = scores_tries(s, kind, role);
    if (!tries->first) {
        report_no_logits(s, kind, role);
        return false;
    }
    scores_check_facts(s, tries->first);
    scores_check_facts(s, tries->last);
    if (tries->not_finite)
        report_not_finite(s, role, tries, s->mode->id);
    return !tries->not_finite;
}

void scores_fail(const Scoring *s, CheckResult *c, Finding finding) {
    bool is_sound = true;
    EACH (seen, s->j->untimed)
        if (equal(seen->process->label, label_for(seen->process->kind, s->mode)) && !seen->failure &&
            kind_saves_logits(seen->process->kind) && first_unproven(seen))
            is_sound &= finding_class(first_unproven(seen)) != ADVERSE;
    check_report(c, is_sound ? FAILED : UNKNOWN, finding);
}

Judgement scores_observe(Arena *a, const Record *record, const ScoreMode *modes, size_t count,
                         bool tests_host) {
    Judgement j = {.arena = a, .record = record, .plan = &record->plan};
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT; shape++)
        j.shapes_off_cpu[shape] = tests_host;
    EACH (process, record->untimed) {
        bool is_needed = process->kind == KIND_PROBE;
        for (const ScoreMode *mode = modes; mode < modes + count; mode++)
            is_needed |= equal(process->label, mode->id) || equal(process->label, mode->reference) ||
                         (mode->repeats && equal(process->label, mode->repeats));
        if (is_needed)
            PUSH(a, j.untimed, observe(a, record, process));
    }
    EACH (seen, j.untimed)
        facts_prove(&j, seen);
    return j;
}

Step scores_next_step(const Record *record, const ScoreMode *mode, ModeJudge *judge_mode, bool tests_host) {
    Arena a = {0};
    Judgement j = scores_observe(&a, record, mode, 1, tests_host);
    judge_mode(&j, mode);
    Step step = j.pending.count ? j.pending.at[0] : (Step){0};
    arena_free(&a);
    return step;
}
