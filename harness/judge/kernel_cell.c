#include "judge/kernel_cell.h"

#include "judge/correct_logits.h"
#include "judge/process_facts.h"
#include "judge/scores.h"

#include <math.h>

// Of a probe's error. docs/internals/measurements.md has the margins on either side.
static const double passing_error = 0.02, failing_error = 0.1;
// The last bit of a key can move it by a whole step of a coarse cache.
static const double coarse_passing_error = 0.1, coarse_failing_error = 0.2;

// Why that arm's last try at the mode did not test the kernel, or NULL.
static const Finding *why_not_run(Judgement *j, Role role, const ScoreMode *mode) {
    Arena *a = j->arena;
    scores_ask_for(j, KIND_LOGITS, role, mode, 1);
    const ParsedProcess *seen = find_untimed(j, KIND_LOGITS, role_names[role], mode->id);
    if (!seen)
        return FINDING(a, KERNEL_NOT_SCORED, .texts = {role_names[role]});
    if (seen->failure || !logits_are_whole(&seen->process->logits, mode))
        return FINDING(a, KERNEL_REFUSED, .texts = {role_names[role]},
                       .cause = either(seen->failure, FINDING(a, PROCESS_NO_LOGITS)));
    double splits = seen->capabilities.graph_splits;
    bool is_whole = splits <= (int)WHOLE_GRAPH_SPLITS && !seen->capabilities.weights_on_cpu;
    if (is_whole || (j->plan->rehearsal && !seen->capabilities.loaded_on_device))
        return first_unproven(seen);
    if (isnan(splits))
        scores_ask_for(j, KIND_LOGITS, role, mode, 2); // its log may have been cut short
    return FINDING(a, isnan(splits) ? KERNEL_SPLITS_UNKNOWN : KERNEL_SPLIT, .texts = {role_names[role]});
}

static const Finding *with_status(Arena *a, const Finding *finding, CheckStatus status) {
    Finding copied = *finding;
    copied.status = status;
    return finding_new(a, copied);
}

// Silence shows nothing of what an arm can run, and neither does a process that was stopped for time.
static bool shows_inability(const Finding *why) {
    return why && (why->reason == KERNEL_SPLIT ||
                   (why->reason == KERNEL_REFUSED && why->cause->reason != PROCESS_HUNG));
}

// What neither arm can run is outside the certificate. With no host, the build must say that it lacks
// the kernel, or the CPU must refuse the model too.
static bool is_outside(Judgement *j, const ScoreMode *mode, const Finding *host, const Finding *guest) {
    // A mixed model that fails in both arms leaves the question to its single types.
    if (mode->is_mixed && host && guest && host->reason == KERNEL_REFUSED && guest->reason == KERNEL_REFUSED)
        return true;
    if (!shows_inability(guest) || (plan_role(j->plan, HOST) && !shows_inability(host)))
        return false;
    if (guest->reason == KERNEL_SPLIT)
        return true;
    if (host)
        return host->cause && host->cause->reason == guest->cause->reason;
    if (guest->cause->reason == PROCESS_LACKS_KERNEL)
        return true;
    scores_ask_for(j, KIND_CPU_FLOAT, STOCK, mode, 1);
    const ParsedProcess *cpu = find_untimed(j, KIND_CPU_FLOAT, role_names[STOCK], mode->reference);
    return cpu && cpu->failure && cpu->failure->reason == guest->cause->reason;
}

static CellResult not_run(Judgement *j, const ScoreMode *mode, const Finding *host, const Finding *guest) {
    CheckStatus status = is_outside(j, mode, host, guest) ? UNJUDGED : UNKNOWN;
    return (CellResult){.status = KERNEL_NOT_RUN,
                        .distance = {NAN, NAN},
                        .reason = with_status(j->arena, either(guest, host), status)};
}

static bool has_coarse_cache(const ScoreMode *mode) {
    return starts_with(mode->key_type, "q4") || starts_with(mode->key_type, "q5") ||
           starts_with(mode->key_type, "iq4") || starts_with(mode->value_type, "q4") ||
           starts_with(mode->value_type, "q5");
}

static void compare_host_with_cpu(const Scoring *s, const ParsedProcess *host) {
    double passing = has_coarse_cache(s->mode) ? coarse_passing_error : passing_error;
    double error = scores_distance(s, scores_of_cpu(s, KIND_CPU_FLOAT), host).error;
    if (error > passing)
        DOUBTS(s->c, HOSTS_PROBE_DIFFERS, .numbers = {error, passing});
    else if (isnan(error))
        DOUBTS(s->c, PROBE_NOT_COMPARED, .texts = {"CPU"});
}

static Distance compare_probes(const Scoring *s, Tries base, Tries guest) {
    const char *whose = plan_role(s->j->plan, HOST) ? "host" : "CPU";
    double passing = has_coarse_cache(s->mode) ? coarse_passing_error : passing_error,
           failing = has_coarse_cache(s->mode) ? coarse_failing_error : failing_error;
    Distance first = scores_distance(s, base.first, guest.first);
    if (first.error > passing && plan_role(s->j->plan, HOST))
        scores_ask_for(s->j, KIND_LOGITS, HOST, s->mode, 2);
    if (first.error > passing)
        scores_ask_for(s->j, KIND_LOGITS, UNLOCKED, s->mode, 2);
    double again = scores_distance(s, base.last, guest.last).error;
    if (guest.last != guest.first && first.error >= failing && again >= failing)
        scores_fail(s, s->c,
                    (Finding){.reason = PROBE_IS_WRONG,
                              .blame = BLAME_SHIM,
                              .texts = {whose},
                              .numbers = {first.error, failing}});
    else if (fmax(first.error, again) > passing)
        DOUBTS(s->c, PROBE_DIFFERS, .texts = {whose},
               .numbers = {fmax(first.error, again), passing, failing});
    else if (isnan(first.error + again))
        DOUBTS(s->c, PROBE_NOT_COMPARED, .texts = {whose});
    return first;
}

// Whether the CPU was asked, and gave nothing that can be trusted.
static bool has_spoilt_reference(const Scoring *s) {
    bool is_spoilt = find_untimed(s->j, KIND_CPU_FLOAT, role_names[HOST], s->mode->reference) &&
                     !scores_of_cpu(s, KIND_CPU_FLOAT);
    s->j->shapes_off_cpu[batch_shape(s->mode->rows)] |= is_spoilt;
    return is_spoilt;
}

// Both arms gave logits.
static CellResult compare_arms(const Scoring *s) {
    CellResult result = {.status = KERNEL_CLOSE, .distance = {NAN, NAN}};
    Tries base = {0}, guest;
    bool has_host = plan_role(s->j->plan, HOST);
    if ((has_host && !scores_take(s, KIND_LOGITS, HOST, &base)) ||
        !scores_take(s, KIND_LOGITS, UNLOCKED, &guest))
        return result;
    // Equal hashes of a mixed model would hide a fault that both arms have.
    if (has_host && s->mode->is_mixed && (mark_if_off_cpu(s, base.first) || has_spoilt_reference(s)))
        return result;
    if (has_host && s->mode->is_probe && s->j->shapes_off_cpu[batch_shape(s->mode->rows)])
        compare_host_with_cpu(s, base.first);
    if (has_host && scores_are_same(base.first, guest.first) && scores_are_same(base.last, guest.last))
        return (CellResult){.status = KERNEL_IDENTICAL};
    if (s->mode->is_probe) {
        if (!has_host)
            base.first = base.last = scores_of_cpu(s, KIND_CPU_FLOAT);
        result.distance = compare_probes(s, base, guest);
    } else if (!s->mode->is_mixed) {
        // Any other model can show damage, but can't show that there is none.
        size_t scores = s->j->scores.count;
        check_logits_of_mode(s->j, s->c, s->mode);
        s->j->scores.count = scores;
        DOUBTS(s->c, NO_PROBES);
    }
    return result;
}

CellResult kernel_cell_judge_mode(Judgement *j, const ScoreMode *mode) {
    const Finding *host = plan_role(j->plan, HOST) ? why_not_run(j, HOST, mode) : NULL,
                  *guest = why_not_run(j, UNLOCKED, mode);
    if (host || guest)
        return not_run(j, mode, host, guest);
    CheckResult found = {.arena = j->arena};
    CellResult result = compare_arms(&(Scoring){.j = j, .c = &found, .mode = mode});
    if (found.finding.status != UNJUDGED) {
        result.status = finding_class(&found.finding) == ADVERSE ? KERNEL_DIFFERS : KERNEL_NOT_RUN;
        result.reason = finding_new(j->arena, found.finding);
    }
    return result;
}

SettledCell kernel_cell_settle(Judgement *j, const GridCell *cell) {
    SettledCell settled = {0};
    EACH (mode, cell->modes) {
        settled.result = kernel_cell_judge_mode(j, mode);
        bool was_scored = find_untimed(j, KIND_LOGITS, role_names[UNLOCKED], mode->id);
        settled.next = settled.next || was_scored ? settled.next : mode;
        const Finding *reason = settled.result.reason;
        if (mode->is_mixed && was_scored && reason &&
            (reason->status != UNJUDGED || reason->reason == KERNEL_REFUSED)) {
            settled.broken = mode;
            settled.of_broken = settled.result;
        }
        if (settled.result.status == KERNEL_IDENTICAL)
            break;
    }
    settled.result.cell = cell;
    return settled;
}
