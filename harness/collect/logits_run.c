#include "collect/logits_run.h"

#include "base/embedded.h"
#include "collect/references.h"
#include "engine/engine.h"
#include "remote/files.h"

#include <math.h>

static bool disk_is_full(Arena *a, const char *folder, const char *machine, double needed, double free,
                         Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the disk of %s on %s has %s free, and checking the output needs %s; make room there", folder,
                machine, human_size(a, free), human_size(a, needed));
}

// Until the vocabulary is known, any file needs a megabyte.
static bool check_room(const LogitsJob *job, const RunMachine *machine, Error *err) {
    double needed = fmax(MIB, logits_size(job->mode, *job->vocabulary));
    Reply reply;
    if (!machine_step(job->arena, &machine->target, STRINGS("room", machine->scratch), &reply, err))
        return false;
    double there = 1024 * leading_number(reply.out), here = free_space(job->folder);
    if (there < needed)
        return disk_is_full(job->arena, machine->scratch, machine->target.spec, needed, there, err);
    if (!machine->target.local && here < needed)
        return disk_is_full(job->arena, job->folder, "this machine", needed, here, err);
    return true;
}

// The scorer refuses a text that is shorter than two contexts, though it reads only the first.
static const char *scoring_text(Arena *a, const Scorer *scorer) {
    const char *text = embedded(scorer->text);
    return join(a, STRINGS(text, text, text), "\n");
}

static ScorePath path_of(ProcessKind kind) {
    if (kind == KIND_CPU_FLOAT)
        return ON_CPU_FLOAT;
    return kind == KIND_CPU_ROUNDED ? ON_CPU_ROUNDED : ON_DEVICE;
}

static bool run_and_fetch(const LogitsJob *job, const Arm *arm, Process *process, const char *there,
                          Saved *saved, Error *err) {
    Arena *a = job->arena;
    const RunMachine *machine = machine_named(job->collector->staging->machines, arm->machine);
    if (!check_room(job, machine, err))
        return false;
    if (!collector_run(a, job->collector, arm, process, err))
        return false;
    saved->file.path = path_join(a, job->folder, process->id);
    if (!target_take(a, &machine->target, there, saved->file.path, &saved->file.offset, err))
        return false;
    if (!logits_read(a, saved->file, job->mode, &process->logits, err))
        return false;
    if (!isnan(process->logits.vocabulary))
        *job->vocabulary = process->logits.vocabulary;
    // The scorer exits 0 even when its disk fills.
    return logits_are_whole(&process->logits, job->mode) || check_room(job, machine, err);
}

static bool try_once(const LogitsJob *job, const Arm *arm, ProcessKind kind, const char *variable,
                     Saved *saved, Error *err) {
    Arena *a = job->arena;
    Collector *c = job->collector;
    const Setup *setup = c->staging->setup;
    const Scorer *scorer = scorer_of(setup->plan);
    RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    Placement *placement = placement_on(c->staging, machine);
    const char *text = scoring_text(a, scorer), *there = path_join(a, machine->scratch, "logits");
    if (!placement->scoring_text.path &&
        !stage_text(setup, machine, base_name(scorer->text), text, &placement->scoring_text, err))
        return false;

    ScorePath path = path_of(kind);
    const char *label = path == ON_DEVICE ? job->mode->id : job->mode->reference;
    Process process = {.id = untimed_id(a, c->record, kind, arm, label),
                       .kind = kind,
                       .arm = arm->name,
                       .label = label,
                       .env = arm_environment(a, c->staging, arm),
                       .argv = scorer->command(a, setup->plan, arm_build(c->staging, arm), job->mode, path,
                                               placement->scoring_text.path, there)};
    if (variable)
        PUSH(a, process.env, variable);
    *saved = (Saved){0};
    const char *key = path == ON_DEVICE || job->mode->model
                          ? NULL
                          : reference_key(a, c->record, &machine->description, &process, text);
    bool recalled = key && reference_recall(a, setup->cache, key, job->mode, &process, &saved->file);
    if (!recalled && !run_and_fetch(job, arm, &process, there, saved, err))
        return false;
    saved->logits = process.logits;
    saved->whole = process.exit == 0 && logits_are_whole(&process.logits, job->mode);
    saved->usable = saved->whole && !isnan(process.logits.perplexity);
    if (key && !recalled && saved->usable)
        reference_keep(a, setup->cache, key, &process, saved->file);
    collector_add(c, &process);
    return true;
}

bool save_logits(const LogitsJob *job, const Arm *arm, ProcessKind kind, const char *variable, Saved *saved,
                 Error *err) {
    if (!try_once(job, arm, kind, variable, saved, err))
        return false;
    // One crash proves nothing, and neither does one NaN.
    bool crashed = !saved->whole && LAST(job->collector->record->untimed).exit != 0;
    bool not_finite = saved->whole && !saved->usable;
    return !(crashed || not_finite) || try_once(job, arm, kind, variable, saved, err);
}
