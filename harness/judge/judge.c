// Reads every process once, derives the figures, runs the checks and sums them up. A check passes
// only by saying so, after it has found nothing missing and nothing wrong.
#include "judge/checks.h"

#include "base/sha256.h"

#include <math.h>
#include <string.h>

const char *const check_names[CHECKS] = {"complete",     "pins",    "same-work", "gpu",   "shim",
                                         "capabilities", "correct", "memory",    "quiet", "rounds"};
const char *const status_names[] = {"unknown", "pass", "unknown", "fail", "skipped"};
const char *const verdict_names[] = {"certified", "partial", "rehearsal", "rejected"};

void report(Judgement *j, CheckId id, CheckStatus status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (status > j->checks[id].status)
        j->checks[id] = (Check){status, vformat(j->arena, format, args)};
    va_end(args);
}

void add_note(Judgement *j, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *note = vformat(j->arena, format, args);
    va_end(args);
    if (!has_string(j->notes, note))
        PUSH(j->arena, j->notes, note);
}

bool counts(const Observed *trial) {
    return !trial->process->discarded && trial->arm->role != EXTRA;
}

bool bears_witness(const Observed *trial) {
    return !trial->failure && trial->arm->role != EXTRA;
}

const char *trial_name(const Judgement *j, const Observed *trial) {
    return format(j->arena, j->record->imported ? "%s file %d" : "the %s trial of round %d", trial->arm->name,
                  trial->process->round);
}

const Observed *find_proof(const Judgement *j, const char *kind, const char *arm, const char *label) {
    const Observed *found = NULL;
    EACH (proof, j->proofs)
        if (equal(proof->process->kind, kind) && equal(proof->arm->name, arm) &&
            equal(proof->process->label, label))
            found = proof;
    return found;
}

bool stock_works(const Judgement *j) {
    EACH (trial, j->trials)
        if (trial->arm->role == STOCK && !trial->failure)
            return true;
    const Observed *control = find_proof(j, "control", "stock", NULL);
    return control && !control->failure;
}

bool same_build(const char *one, const char *other) {
    if (!one || !other || !made_of(one, "") || strlen(one) < 7 || strlen(other) < 7)
        return one && equal(one, other);
    return starts_with(one, other) || starts_with(other, one);
}

static const char *exit_failure(Arena *a, const Record *record, const Process *process) {
    if (process->stopped)
        return equal(process->stopped, "timeout")
                   ? format(a, "hung, and was stopped after %g s", record->plan.limits.timeout_seconds)
                   : "printed more than the limit of 2 MiB, and was stopped";
    if (process->exit > 128)
        return format(a, "crashed with signal %d", process->exit - 128);
    if (process->exit > 0)
        return format(a, "exited with status %d", process->exit);
    return process->exit < 0 && !record->imported ? "has no exit status" : NULL;
}

Observed observe(Arena *a, const Record *record, const Process *process) {
    Observed seen = {.process = process,
                     .arm = plan_arm(&record->plan, process->arm),
                     .failure = exit_failure(a, record, process),
                     .shim = shim_log_read(a, process->err)};
    bool probe = equal(process->kind, "probe");
    seen.capabilities = probe ? probe_read(a, process->out) : metal_log_read(a, process->err);
    if (!seen.failure && probe && !seen.capabilities.device)
        seen.failure = "named no device";
    if (!seen.failure && seen.capabilities.gpu_error)
        seen.failure = "logged a GPU error";
    if (!among(process->kind, "trial control"))
        return seen;

    Printed printed = {process->out, process->err, process->seconds, process->job,
                       record->imported ? 0 : seen.arm->samples};
    seen.output = engine_read(a, &record->plan, &printed);
    if (!seen.failure && seen.output.problem)
        seen.failure = format(a, "gave no whole result: %s", seen.output.problem);
    seen.readings = readings_parse(a, process->readings, seen.arm->machine, process->cpu_seconds);
    seen.conditions = assess_conditions(a, record, &seen);
    return seen;
}

static void identify(Judgement *j) {
    const Record *record = j->record;
    EACH (trial, j->trials) {
        if (trial->failure || trial->arm->role == EXTRA)
            continue;
        j->chip = or_else(j->chip, bare_chip(j->arena, trial->output.chip));
        j->model = or_else(j->model, trial->output.model);
        j->model_label = or_else(j->model_label, trial->output.model_label);
        j->build = or_else(j->build, trial->output.build);
    }
    EACH (machine, record->machines)
        if (among(machine->name, "guest host"))
            j->chip = or_else(j->chip, bare_chip(j->arena, machine->chip));

    const Pin *model = record_any_pin(record, "model"), *build = record_any_pin(record, "build");
    if (model) {
        j->model = or_else(j->model, model->version);
        j->model_sha256 = model->start;
    }
    j->model_label = or_else(j->plan->model, j->model_label);
    j->shim_sha256 = record->shim_name ? sha256(j->arena, record->shim) : NULL;
    if (build) {
        bool executable = false;
        EACH (file, build->files)
            executable |= equal(file->value, build->locked);
        bool version =
            j->build && build->version ? same_build(j->build, build->version) : build->locked != NULL;
        j->build_pinned = version && (executable || !build->locked);
    }
}

static const char *why_partial(const Judgement *j, Strings unknown) {
    Arena *a = j->arena;
    if (j->noise)
        return format(a, "too noisy; %s", j->noise);
    if (j->record->imported)
        return format(a, "nothing failed, but imported files leave %zu of the %d checks unknown",
                      unknown.count, CHECKS);
    for (CheckId id = COMPLETE; id < CHECKS; id++)
        if (j->checks[id].status == UNKNOWN)
            return format(a, "nothing failed, but %s (unknown: %s)", j->checks[id].detail,
                          join(a, unknown, ", "));
    return j->plan->loosened.at[0];
}

static void decide(Judgement *j) {
    // The cause that explains the others comes first.
    static const CheckId usual[] = {GPU,       SHIM,    CAPABILITIES, COMPLETE, PINS,
                                    SAME_WORK, CORRECT, MEMORY,       QUIET,    ROUNDS};
    Strings unknown = {0};
    for (CheckId id = COMPLETE; id < CHECKS; id++) {
        report(j, id, j->checks[id].status == UNJUDGED ? UNKNOWN : UNJUDGED,
               "there is nothing to judge it by");
        if (j->checks[id].status == UNKNOWN)
            PUSH(j->arena, unknown, check_names[id]);
        if (!j->cause && j->checks[usual[id]].status == FAILED)
            j->cause = j->checks[usual[id]].detail;
    }
    EACH (reason, j->plan->loosened)
        add_note(j, "Not certifiable: %s.", *reason);

    if (j->cause) {
        j->verdict = REJECTED;
    } else if (j->plan->rehearsal) {
        j->verdict = REHEARSAL;
        add_note(j, "A rehearsal does not wait for calm, so differences between its arms may be noise.");
        j->cause = "it shows that the parts work, and certifies nothing";
    } else if (unknown.count || j->plan->loosened.count) {
        j->verdict = PARTIAL;
        j->cause = why_partial(j, unknown);
    } else {
        j->verdict = CERTIFIED;
    }
}

Judgement judge(Arena *a, const Record *record) {
    Judgement j = {.arena = a, .record = record, .plan = &record->plan, .verdict = REJECTED};
    EACH (trial, record->trials)
        PUSH(a, j.trials, observe(a, record, trial));
    EACH (proof, record->proofs)
        PUSH(a, j.proofs, observe(a, record, proof));
    identify(&j);
    derive_figures(&j);

    check_complete(&j);
    check_pins(&j);
    check_same_work(&j);
    check_shim(&j);
    check_correct(&j);
    check_rounds(&j);
    if (j.plan->rehearsal) {
        static const CheckId skipped[] = {GPU, CAPABILITIES, MEMORY, QUIET};
        for (size_t i = 0; i < COUNT(skipped); i++)
            report(&j, skipped[i], SKIPPED, "not judged in a rehearsal");
    } else {
        check_gpu(&j);
        check_capabilities(&j);
        check_conditions(&j);
    }
    // A failure is only the shim's if the experiment itself was sound.
    j.shim_failed &= !record->imported && j.checks[PINS].status != FAILED &&
                     j.checks[SAME_WORK].status != FAILED && j.checks[GPU].status != FAILED;
    decide(&j);
    return j;
}
