#include "outputs/kernels/cell.h"

#include "judge/process_facts.h"
#include "outputs/logits/mode.h"
#include "outputs/logits/scores.h"

#include <math.h>

// A kernel test passes with an error of up to `passing`, fails from `failing` on, and is in doubt between
// them. docs/internals/measurements.md shows how far measured errors lie from these limits.
typedef struct {
    double passing, failing;
} ErrorLimits;
static const ErrorLimits usual_limits = {0.02, 0.1};
// A 4-bit or 5-bit KV cache gets looser limits, since a change in a key's last bit can move it by a whole
// quantisation step.
static const ErrorLimits coarse_limits = {0.1, 0.2};

// Returns why the arm's last run of this mode did not test the kernel, or NULL if it did. Adds a pending step
// if the mode has yet to be run.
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

// Whether the finding shows that an arm can't run the kernel on its GPU. A missing log line or a timeout does
// not show that.
static bool shows_inability(const Finding *why) {
    return why && (why->reason == KERNEL_SPLIT ||
                   (why->reason == KERNEL_REFUSED && why->cause->reason != PROCESS_HUNG));
}

// Whether the certificate leaves this kernel out, because neither arm can run it. With no host arm, it is
// enough that the guest ran it partly on the CPU, that the build says it lacks the kernel, or that the CPU
// fails on the model in the same way.
static bool is_outside(Judgement *j, const ScoreMode *mode, const Finding *host, const Finding *guest) {
    // If a mixed model fails in both arms, the kernel tests of its single types decide instead.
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

static ErrorLimits limits_for(const ScoreMode *mode) {
    // The wider limits were not measured for iq4_nl values, so those keep the usual ones.
    bool is_coarse = starts_with(mode->key_type, "iq4");
    Strings types = STRINGS(mode->key_type, mode->value_type);
    EACH (type, types)
        is_coarse |= starts_with(*type, "q4") || starts_with(*type, "q5");
    return is_coarse ? coarse_limits : usual_limits;
}

static void compare_host_with_cpu(const Scoring *s, const ParsedProcess *host) {
    double passing = limits_for(s->mode).passing;
    double error = scores_distance(s, scores_of_cpu(s, KIND_CPU_FLOAT), host).error;
    if (error > passing)
        DOUBTS(s->c, HOSTS_PROBE_DIFFERS, .numbers = {error, passing});
    else if (isnan(error))
        DOUBTS(s->c, PROBE_NOT_COMPARED, .texts = {"CPU"});
}

static Distance compare_kernel_tests(const Scoring *s, Tries base, Tries guest) {
    const char *whose = plan_role(s->j->plan, HOST) ? "host" : "CPU";
    double passing = limits_for(s->mode).passing, failing = limits_for(s->mode).failing;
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

// Returns whether the host's own logits are in doubt, and if so marks the mode's batch shape. They are in
// doubt if they are far from the CPU's, or if the CPU was run and gave no usable logits to compare them with.
static bool mark_host_if_in_doubt(const Scoring *s, const ParsedProcess *host) {
    if (mark_if_off_cpu(s, host))
        return true;
    bool is_spoilt = find_untimed(s->j, KIND_CPU_FLOAT, role_names[HOST], s->mode->reference) &&
                     !scores_of_cpu(s, KIND_CPU_FLOAT);
    s->j->shapes_off_cpu[batch_shape(s->mode->rows)] |= is_spoilt;
    return is_spoilt;
}

// Compares the arms' logits for one mode. The caller has checked that each arm ran it.
static CellResult compare_arms(const Scoring *s) {
    CellResult result = {.status = KERNEL_CLOSE, .distance = {NAN, NAN}};
    Tries base = {0}, guest;
    bool has_host = plan_role(s->j->plan, HOST);
    if ((has_host && !scores_take(s, KIND_LOGITS, HOST, &base)) ||
        !scores_take(s, KIND_LOGITS, UNLOCKED, &guest))
        return result;
    // If the host itself is in doubt, equal hashes of a mixed model could hide a fault that both arms have.
    // So the kernel tests must decide.
    if (has_host && s->mode->is_mixed && mark_host_if_in_doubt(s, base.first))
        return result;
    if (has_host && s->mode->is_kernel_test && s->j->shapes_off_cpu[batch_shape(s->mode->rows)])
        compare_host_with_cpu(s, base.first);
    if (has_host && scores_are_same(base.first, guest.first) && scores_are_same(base.last, guest.last))
        return (CellResult){.status = KERNEL_IDENTICAL};
    if (s->mode->is_kernel_test) {
        if (!has_host)
            base.first = base.last = scores_of_cpu(s, KIND_CPU_FLOAT);
        result.distance = compare_kernel_tests(s, base, guest);
    } else if (!s->mode->is_mixed) {
        // A model that is neither a kernel test nor mixed can show that a kernel is wrong, but not that it is
        // right.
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
