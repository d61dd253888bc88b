#include "judge/observe.h"

#include "engine/engine.h"
#include "judge/output_check.h"
#include "machine/readings.h"

#include <math.h>
#include <signal.h>

// Returns a finding that quotes the log line that explains why the process failed, or NULL if there is none.
static const Finding *logged_cause(Arena *a, const Process *process) {
    const char *line = log_cause(a, process->err);
    return line ? FINDING(a, LOGGED_CAUSE, .texts = {line}) : NULL;
}

static const Finding *exit_failure(Arena *a, const Record *record, const Process *process) {
    // Report the time that the process was really given. The plan's timeout may have been raised later, when
    // the run was resumed.
    if (process->stopped == STOPPED_FOR_TIME)
        return FINDING(a, PROCESS_HUNG,
                       .numbers = {fmin(record->plan.limits.timeout_seconds, ceil(process->seconds))});
    if (process->stopped == CONNECTION_LOST)
        return FINDING(a, PROCESS_CUT_OFF);
    if (process->stopped == STOPPED_FOR_OUTPUT)
        return FINDING(a, PROCESS_FLOODED, .numbers = {OUTPUT_LIMIT});
    // Only an exit status of 128 plus a signal number is a crash. A higher one, such as 255, is the program's
    // own.
    if (process->exit > STATUS_SIGNAL && process->exit <= STATUS_SIGNAL + 64)
        return FINDING(a, PROCESS_CRASHED, .numbers = {process->exit - STATUS_SIGNAL},
                       .cause = logged_cause(a, process));
    if (process->exit > 0)
        return FINDING(a, PROCESS_EXITED, .numbers = {process->exit}, .cause = logged_cause(a, process));
    return process->exit < 0 && !record->imported ? FINDING(a, PROCESS_NO_EXIT) : NULL;
}

static const Finding *logged_failure(Arena *a, const ParsedProcess *seen) {
    if (seen->process->kind == KIND_PROBE && !seen->capabilities.device)
        return FINDING(a, PROCESS_NO_DEVICE);
    if (seen->capabilities.gpu_error)
        return FINDING(a, PROCESS_GPU_ERROR, .cause = logged_cause(a, seen->process));
    return NULL;
}

// Makes a finding that suggests how much memory the machine needs. Metal lets one process have about two
// thirds of a small Mac's memory, and the work needs about 1 GiB beyond its files. The suggestion is at least
// a quarter more than the machine has, since what it has was not enough.
static const Finding *with_memory_needed(Arena *a, const Record *record, const char *name, Reason reason,
                                         const Finding *cause) {
    static const double gib = 0x1p30;
    const Machine *machine = record_machine(record, name);
    double has = machine ? machine->memory_bytes : NAN, files = 0;
    EACH (pin, record->pins)
        files += equal(pin->machine, name) ? pin->size : 0;
    double needs = gib * ceil(fmax(1.5 * (files + gib), 1.25 * has) / gib);
    double of_host = machine == record_guest(record) ? gib * LEAST_HOST_GIB : 0;
    return FINDING(a, reason, .texts = {name}, .numbers = {has, needs, needs + of_host}, .cause = cause);
}

ParsedProcess observe(Arena *a, const Record *record, const Process *process) {
    ParsedProcess seen = {
        .process = process,
        .arm = plan_arm(&record->plan, process->arm),
        .who = {.arm = process->arm,
                .kind = process->kind,
                .round = process->round,
                .imported = record->imported},
        .shim = shim_log_read(a, process->err),
        .capabilities =
            process->kind == KIND_PROBE ? probe_read(a, process->out) : metal_log_read(a, process->err),
    };
    if (record->plan.engine->correct_log)
        record->plan.engine->correct_log(&seen.capabilities);
    seen.failure = either(exit_failure(a, record, process), logged_failure(a, &seen));
    if (seen.failure && seen.capabilities.out_of_memory)
        seen.failure = with_memory_needed(a, record, seen.arm->machine, PROCESS_OUT_OF_MEMORY, NULL);
    if (seen.failure && seen.capabilities.missing_kernel)
        seen.failure = FINDING(a, PROCESS_LACKS_KERNEL, .texts = {seen.capabilities.missing_kernel});
    GpuClaim logged = seen.output.gpu = seen.capabilities.claim;
    if (!kind_runs_program(process->kind))
        return seen;

    RawOutput printed = {.out = process->out,
                         .err = process->err,
                         .written = process->written,
                         .seconds = process->seconds,
                         .group = process->group,
                         .samples =
                             record->imported ? 0 : samples_asked(&record->plan, seen.arm, process->kind),
                         .counts_first_token = record->counts_first_token};
    const OutputCheck *check = output_check_for(process->kind);
    if (check && check->read)
        check->read(a, &record->plan, &printed, &seen.output);
    else
        seen.output = engine_read(a, plan_for_arm(a, &record->plan, seen.arm), &printed);
    for (size_t i = 0; i < process->digests.count && i < seen.output.results.count; i++)
        seen.output.results.at[i].sha256 = process->digests.at[i];
    gpu_claim_add(&seen.output.gpu, logged.use, logged.reason);
    seen.output.gpu.device = or_else(seen.output.gpu.device, logged.device);
    if (!seen.failure && seen.output.problem)
        seen.failure = FINDING(a, PROCESS_NO_RESULT, .texts = {seen.output.problem});
    seen.readings = readings_parse(a, process->readings, seen.arm->machine, process->cpu_seconds);
    if (process->kind == KIND_TRIAL || process->kind == KIND_CONTEXT)
        seen.conditions = conditions_assess(a, record, process, seen.readings);
    return seen;
}

bool ran_out_of_memory(const ParsedProcess *seen) {
    // macOS and Linux both kill a process that takes too much.
    bool was_killed = seen->process->exit == STATUS_SIGNAL + SIGKILL ||
                      (seen->process->exit > 0 && contains(seen->process->err, "signal: killed"));
    return seen->failure && (was_killed || seen->failure->reason == PROCESS_OUT_OF_MEMORY);
}

bool lacked_memory(const ParsedProcess *seen) {
    return ran_out_of_memory(seen) || (seen->failure && seen->conditions.memory_trouble);
}

const Finding *memory_shortage(Arena *a, const Record *record, const ParsedProcess *seen) {
    if (!lacked_memory(seen))
        return NULL;
    if (seen->failure->reason == PROCESS_OUT_OF_MEMORY)
        return seen->failure;
    const char *machine =
        ran_out_of_memory(seen) ? seen->arm->machine : seen->conditions.memory_trouble->texts[0];
    return with_memory_needed(a, record, machine, SEEMS_SHORT_OF_MEMORY, seen->failure);
}

bool is_telling_failure(const ParsedProcess *seen) {
    return seen->failure && !lacked_memory(seen) && seen->process->stopped != CONNECTION_LOST &&
           !process_slept(seen->process, &seen->conditions);
}

bool is_kept_trial(const ParsedProcess *trial) {
    return !trial->process->discarded && trial->arm->role != EXTRA;
}

bool is_the_work(const Plan *plan, const ParsedProcess *seen) {
    return seen->process->kind == (!plan_has_trials(plan) ? KIND_LOGITS : KIND_TRIAL);
}

bool is_successful_trial(const ParsedProcess *trial) {
    return !trial->failure && trial->arm->role != EXTRA;
}

const Finding *dyld_refusal(Arena *a, const ParsedProcess *seen) {
    const char *complaint = dyld_complaint(seen->process->err);
    return complaint ? FINDING(a, QUOTED, .texts = {complaint}) : NULL;
}
