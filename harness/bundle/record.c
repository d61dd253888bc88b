#include "bundle/record.h"

#include "base/clock.h"
#include "engine/engine.h"
#include "machine/chip.h"

const char *const kind_names[KIND_COUNT] = {"trial",     "probe",       "control",   "logits", "timed-logits",
                                            "cpu-float", "cpu-rounded", "reference", "score",  "warm-up",
                                            "twin",      "odds",        "context"};

bool kind_does_work(ProcessKind kind) {
    return kind == KIND_TRIAL || kind == KIND_CONTROL || kind == KIND_WARM_UP || kind == KIND_NO_TENSOR_PATH;
}

bool kind_gives_logprobs(ProcessKind kind) {
    return kind == KIND_LOGPROBS || kind == KIND_CONTEXT;
}

bool kind_runs_program(ProcessKind kind) {
    return kind_does_work(kind) || kind_gives_logprobs(kind);
}

bool kind_suits_plan(ProcessKind kind, const Plan *plan) {
    const Engine *engine = plan->engine;
    if (kind_does_work(kind))
        return engine->read;
    if (kind_gives_logprobs(kind))
        return engine->logprobs_command || (kind == KIND_CONTEXT && engine->has_gguf_model);
    return kind == KIND_PROBE || engine->scorer;
}

ScorePath kind_score_path(ProcessKind kind) {
    return kind == KIND_CPU_FLOAT ? ON_CPU_FLOAT : kind == KIND_CPU_ROUNDED ? ON_CPU_ROUNDED : ON_DEVICE;
}

bool kind_saves_logits(ProcessKind kind) {
    return kind == KIND_LOGITS || kind == KIND_TIMED_LOGITS || kind_score_path(kind) != ON_DEVICE;
}

int samples_asked(const Plan *plan, const Arm *arm, ProcessKind kind) {
    return kind == KIND_CONTROL && plan->engine->control_samples ? plan->engine->control_samples(plan)
                                                                 : arm->samples;
}

bool record_has_turn(const Record *record, const Arm *arm, int round) {
    return arm->role != STOCK || !record->stock_rounds || round <= record->stock_rounds;
}

bool runs_apart(const Record *record, const Arm *arm) {
    return record->host_apart && arm->runs_on == MACHINE_HOST;
}

size_t record_trials_in_round(const Record *record, int round, bool apart) {
    size_t trials = 0;
    EACH (arm, record->plan.arms)
        if (record_has_turn(record, arm, round) && runs_apart(record, arm) == apart)
            trials += (size_t)record->plan.groups;
    return trials;
}

const Machine *record_machine(const Record *record, const char *name) {
    EACH (machine, record->machines)
        if (equal(machine->name, name))
            return machine;
    return NULL;
}

const Machine *record_guest(const Record *record) {
    return record_machine(record, machine_role_names[MACHINE_GUEST]);
}

const Machine *record_host(const Record *record) {
    return record_machine(record, machine_role_names[MACHINE_HOST]);
}

const Pin *record_pin(const Record *record, const char *what, const char *machine) {
    EACH (pin, record->pins)
        if (equal(pin->what, what) && equal(pin->machine, machine))
            return pin;
    return NULL;
}

const Pin *record_any_pin(const Record *record, const char *what) {
    const Pin *pin = record_pin(record, what, "guest");
    return pin ? pin : record_pin(record, what, "host");
}

const Distance *record_distance(const Record *record, const Logits *base, const Logits *other) {
    static const Distance none = {0};
    if (base->sha256 && equal(base->sha256, other->sha256))
        return &none;
    EACH (divergence, record->divergences)
        if (base->sha256 && equal(divergence->base, base->sha256) && equal(divergence->other, other->sha256))
            return &divergence->distance;
    return NULL;
}

const char *dated_name(Arena *a, const Record *record) {
    return format(a, "%s-%s", replace_all(a, utc_time(a, record->began), ":", ""), record->plan.name);
}

const char *variable_for_reference(const Record *record) {
    const Machine *host = plan_role(&record->plan, HOST) ? record_host(record) : NULL;
    return host && chip_has_tensor_path(host->chip) ? record->plan.engine->without_tensor_path : NULL;
}
