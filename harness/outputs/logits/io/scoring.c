// The judge names the next process that a mode needs, and this file runs it. The files of logits are deleted
// once the judge needs nothing more for the mode, so a mode's processes are recorded all together or not at
// all.
#include "outputs/logits/io/scoring.h"

#include "base/embedded.h"
#include "base/folder.h"
#include "base/path.h"
#include "collect/progress.h"
#include "engine/engine.h"
#include "outputs/logits/io/references.h"
#include "outputs/logits/mode.h"
#include "remote/files.h"
#include "store/kernel_models.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *sha256;
    LogitsFile file;
} Saved;

// The state of one session of scoring. The pointers are borrowed, and the list of saved files belongs to the
// arena.
typedef struct {
    Arena *arena;
    Collector *collector;
    const char *folder; // a temporary folder on this machine, to which logits are fetched
    const ScoreMode *mode;
    Scorings *scorings;
    LIST(Saved) saved;
} LogitsJob;

// Checks that there is disk space for one file of logits. Until the vocabulary's size is known, it asks for 1
// MiB.
static bool check_room(const LogitsJob *job, const RunMachine *machine, Error *err) {
    const char *purpose = "checking the output";
    double needed = fmax(MIB, logits_size(job->mode, job->scorings->vocabulary));
    return target_check_room(job->arena, &machine->target, machine->scratch, needed, purpose, err) &&
           (machine->target.local ||
            target_check_room(job->arena, &this_machine, job->folder, needed, purpose, err));
}

// Repeats the text, because the scorer refuses one that is shorter than two contexts, even if it scores only
// one. The length is counted in bytes, since a generated model makes a token of each byte.
static const char *scoring_text(Arena *a, const Scorer *scorer, const ScoreMode *mode) {
    const char *text = embedded(scorer->text);
    Strings copies = {0};
    while (copies.count < 3 || copies.count * strlen(text) < (size_t)2 * (size_t)mode->context)
        PUSH(a, copies, text);
    return join(a, copies, "\n");
}

static bool run_and_fetch(const LogitsJob *job, const Arm *arm, Process *process, const char *there,
                          LogitsFile *file, Error *err) {
    Arena *a = job->arena;
    const RunMachine *machine = machine_named(job->collector->staging->machines, arm->machine);
    if (!check_room(job, machine, err))
        return false;
    if (!collector_run(a, job->collector, NULL, arm, process, err))
        return false;
    file->path = path_join(a, job->folder, process->id);
    if (!target_take(a, &machine->target, there, file->path, &file->offset, err))
        return false;
    if (!logits_read(a, *file, job->mode, &process->logits, err))
        return false;
    if (!isnan(process->logits.vocabulary))
        job->scorings->vocabulary = process->logits.vocabulary;
    // The scorer exits 0 even when its disk fills.
    return logits_are_whole(&process->logits, job->mode) || check_room(job, machine, err);
}

// Puts a file on the machine, and remembers its path under `key`.
static bool stage_extra(const Setup *setup, Holdings *held, const char *key, const char *name, Bytes bytes,
                        Error *err) {
    File staged;
    if (!stage_bytes(setup, held->machine, name, bytes, &staged, err))
        return false;
    PUSH(setup->arena, held->extras, (Pair){text_copy(setup->arena, key), staged.path});
    return true;
}

static bool save_logits(LogitsJob *job, const Arm *arm, ProcessKind kind, Error *err) {
    Arena *a = job->arena;
    Collector *c = job->collector;
    const Setup *setup = c->staging->setup;
    const Scorer *scorer = scorer_of(setup->plan);
    RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    Holdings *held = holdings_of(c->staging, machine);
    // A generated model is small, so the host can score it without stopping the VM.
    if (!collector_turn_to(c, job->mode->model ? &setup->plan->core[UNLOCKED] : arm, err))
        return false;
    const char *text = scoring_text(a, scorer, job->mode), *there = path_join(a, machine->scratch, "logits");
    const char *text_name = format(a, "text of %zu bytes", strlen(text));
    if (!pair_value(held->extras, text_name) &&
        !stage_extra(setup, held, text_name, base_name(scorer->text), bytes_of(text), err))
        return false;

    StagedBuild build = *arm_build(c->staging, arm);
    // A plan that tests every kernel has already staged all the generated models. Other plans stage them
    // here.
    const char *generated = scorer->grid ? NULL : job->mode->model;
    if (generated && !pair_value(held->extras, generated) &&
        !stage_extra(setup, held, generated, generated, kernel_model_generate(a, generated), err))
        return false;
    if (generated) {
        build.files = (Pairs){0};
        PUSH(a, build.files, (Pair){"model", parent_of(a, pair_value(held->extras, generated))});
    }

    ScorePath path = kind_score_path(kind);
    const char *label = path == ON_DEVICE ? job->mode->id : job->mode->reference;
    Process process = {.id = untimed_id(a, c->record, kind, arm, label),
                       .kind = kind,
                       .arm = arm->name,
                       .label = label,
                       .env = arm_environment(a, c->staging, arm),
                       .argv = scorer->command(a, setup->plan, &build, job->mode, path,
                                               pair_value(held->extras, text_name), there)};
    if (arm->role == HOST && kind == KIND_LOGITS && variable_for_reference(c->record))
        PUSH(a, process.env, variable_for_reference(c->record));
    LogitsFile file = {0};
    const char *key = path == ON_DEVICE || job->mode->model
                          ? NULL
                          : reference_key(a, c->record, &machine->description, &process, text);
    bool recalled = key && reference_recall(a, setup->cache, key, job->mode, &process, &file);
    if (!recalled && !run_and_fetch(job, arm, &process, there, &file, err))
        return false;
    bool is_usable = process.exit == 0 && logits_are_whole(&process.logits, job->mode) &&
                     !isnan(process.logits.perplexity);
    if (key && !recalled && is_usable)
        reference_keep(a, setup->cache, key, &process, file);
    PUSH(a, job->saved, (Saved){process.logits.sha256, file});
    collector_add(c, &process);
    return true;
}

static const Saved *saved_by(const LogitsJob *job, const Process *process) {
    EACH (saved, job->saved)
        if (equal(saved->sha256, process->logits.sha256))
            return saved;
    return NULL;
}

static bool take_step(LogitsJob *job, Step pending, Error *err) {
    Record *record = job->collector->record;
    if (!pending.base || !pending.other)
        return save_logits(job, &record->plan.core[pending.role], pending.kind, err);
    const Saved *base = saved_by(job, pending.base), *other = saved_by(job, pending.other);
    // If an earlier mode made the CPU reference, its file has been deleted, so it must be made again.
    const Process *lost = !base ? pending.base : !other ? pending.other : NULL;
    if (lost && kind_score_path(lost->kind) != ON_DEVICE)
        return save_logits(job, plan_arm(&record->plan, lost->arm), lost->kind, err);
    PUSH(job->collector->staging->setup->arena, record->divergences,
         (Divergence){.base = pending.base->logits.sha256,
                      .other = pending.other->logits.sha256,
                      .distance =
                          base && other ? logits_distance(base->file, other->file) : (Distance){NAN, NAN}});
    return true;
}

bool has_scorers(const Collector *c) {
    bool any = false;
    EACH (arm, c->record->plan.arms) {
        if (arm->role != EXTRA && !arm_build(c->staging, arm)->scorer)
            return false;
        any |= arm->role != EXTRA;
    }
    return any;
}

// Whether that step would stop or start the VM.
static bool needs_a_turn(const Collector *c, Step pending) {
    const RunMachine *guest = machine_in_role(c->staging->machines, MACHINE_GUEST);
    return !pending.base && guest &&
           guest->is_resting != runs_apart(c->record, &c->record->plan.core[pending.role]);
}

// Returns the next pending step among `modes`, and sets job->mode to its mode. A step that needs no stop or
// start of the VM is preferred. The step's `check` is NULL if nothing is pending.
static Step next_pending(LogitsJob *job, Steps modes) {
    Step first = {0};
    EACH (each, modes) {
        Step pending =
            scores_next_step(job->collector->record, each->mode, job->scorings->judge_mode, each->tests_host);
        bool is_at_hand = pending.check && !needs_a_turn(job->collector, pending);
        if (is_at_hand || (pending.check && !first.check)) {
            job->mode = each->mode;
            first = pending;
        }
        if (is_at_hand)
            break;
    }
    return first;
}

bool scoring_settle(Scorings *scorings, Steps modes, Error *err) {
    Collector *c = scorings->collector;
    Arena a = {0};
    LogitsJob job = {.arena = &a, .collector = c, .scorings = scorings};
    size_t before = c->record->untimed.count;
    bool ok = make_temporary_folder(&a, &job.folder, err);
    const ScoreMode *shown = NULL;
    for (Step pending; ok && !c->is_full && (pending = next_pending(&job, modes)).check;) {
        if (!job.mode->model && job.mode != shown)
            show_step(c->record, "checking output  %s", job.mode->id);
        shown = job.mode;
        ok = take_step(&job, pending, err);
    }
    arena_free(&a);
    if (!ok)
        c->record->untimed.count = before;
    return ok && checkpoint_save_soon(c->checkpoint, c->record, err);
}

static bool list_modes(Record *record, Staging *staging, Error *err) {
    (void)err;
    record->modes = scorer_of(&record->plan)->modes(staging->setup->arena, &record->plan);
    return true;
}

static bool take(Collector *c, Steps steps, Error *err) {
    Scorings scorings = {.collector = c, .judge_mode = judge_mode_alone, .vocabulary = NAN};
    // Modes are normally scored one at a time, so that only one mode's logits are on disk at once. But on a
    // Mac with too little memory, the VM is stopped whenever the host runs the model (`host_apart`). There
    // all modes are scored as one group, so that the VM is restarted as few times as possible.
    size_t together = c->record->host_apart ? steps.count : 1;
    for (size_t i = 0; i < steps.count && has_scorers(c); i += together)
        if (!scoring_settle(&scorings, (Steps){.at = steps.at + i, .count = together}, err))
            return false;
    return true;
}

// Computes and caches the CPU's logits for every mode, while the guest is being given its files. They are the
// slowest logits to compute, and need only the host.
static void make_references(Collector *c) {
    Arena a = {0};
    const Plan *plan = &c->record->plan;
    Scorings scorings = {.collector = c, .vocabulary = NAN};
    LogitsJob job = {.arena = &a, .collector = c, .scorings = &scorings};
    Error ignored; // whatever fails here is done again by the run, which reports it
    ScoreModes modes = scorer_of(plan)->modes(&a, plan);
    Strings made = {0};
    bool ok =
        arm_build(c->staging, &plan->core[HOST])->scorer && make_temporary_folder(&a, &job.folder, &ignored);
    EACH (mode, modes) {
        job.mode = mode;
        ok = ok && (has_string(made, mode->reference) ||
                    save_logits(&job, &plan->core[HOST], KIND_CPU_FLOAT, &ignored));
        PUSH(&a, made, mode->reference);
    }
    arena_free(&a);
}

const OutputIo logits_io = {.prepare = list_modes, .work_ahead = make_references, .take = take};
