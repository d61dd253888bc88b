// The judge names the next process that a mode needs, and this runs it. A mode's logits are deleted once it
// is settled, so a mode is saved whole or not at all.
#include "collect/scoring.h"

#include "base/embedded.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "collect/progress.h"
#include "collect/references.h"
#include "engine/engine.h"
#include "engine/kernel_grid.h"
#include "judge/context_sizes.h"
#include "judge/correct_grid.h"
#include "judge/judge.h"
#include "judge/pending.h"
#include "remote/files.h"

#include <math.h>
#include <string.h>

typedef struct {
    const char *sha256;
    LogitsFile file;
} Saved;

// Its fields are borrowed. Files and text belong to the arena.
typedef struct {
    Arena *arena;
    Collector *collector;
    const char *folder; // on this machine, for logits from others
    const ScoreMode *mode;
    ProbeNeed need;
    double *vocabulary; // NAN until a file has shown it
    LIST(Saved) saved;
} LogitsJob;

// Until the vocabulary is known, any file needs a megabyte.
static bool check_room(const LogitsJob *job, const RunMachine *machine, Error *err) {
    const char *purpose = "checking the output";
    double needed = fmax(MIB, logits_size(job->mode, *job->vocabulary));
    return target_check_room(job->arena, &machine->target, machine->scratch, needed, purpose, err) &&
           (machine->target.local ||
            target_check_room(job->arena, &this_machine, job->folder, needed, purpose, err));
}

// The scorer refuses a text that is shorter than two contexts, though it reads only the first. A generated
// model takes a token for each byte.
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
    if (!collector_run(a, job->collector, arm, process, err))
        return false;
    file->path = path_join(a, job->folder, process->id);
    if (!target_take(a, &machine->target, there, file->path, &file->offset, err))
        return false;
    if (!logits_read(a, *file, job->mode, &process->logits, err))
        return false;
    if (!isnan(process->logits.vocabulary))
        *job->vocabulary = process->logits.vocabulary;
    // The scorer exits 0 even when its disk fills.
    return logits_are_whole(&process->logits, job->mode) || check_room(job, machine, err);
}

static bool save_logits(LogitsJob *job, const Arm *arm, ProcessKind kind, Error *err) {
    Arena *a = job->arena;
    Collector *c = job->collector;
    const Setup *setup = c->staging->setup;
    const Scorer *scorer = scorer_of(setup->plan);
    RunMachine *machine = machine_named(c->staging->machines, arm->machine);
    Placement *placement = placement_on(c->staging, machine);
    // A generated model is small, so the host can score it beside the VM.
    if (!collector_turn_to(c, job->mode->model ? &setup->plan->core[UNLOCKED] : arm, err))
        return false;
    const char *text = scoring_text(a, scorer, job->mode), *there = path_join(a, machine->scratch, "logits");
    if (!equal(placement->scoring_text.sha256, sha256(a, bytes_of(text))) &&
        !stage_bytes(setup, machine, base_name(scorer->text), bytes_of(text), &placement->scoring_text, err))
        return false;

    StagedBuild build = *arm_build(c->staging, arm);
    if (job->mode->model && !scorer->scores_every_kernel &&
        !staging_place_probe(c->staging, machine, job->mode->model, &build.files, err))
        return false;

    ScorePath path = kind_score_path(kind);
    const char *label = path == ON_DEVICE ? job->mode->id : job->mode->reference;
    Process process = {.id = untimed_id(a, c->record, kind, arm, label),
                       .kind = kind,
                       .arm = arm->name,
                       .label = label,
                       .env = arm_environment(a, c->staging, arm),
                       .argv = scorer->command(a, setup->plan, &build, job->mode, path,
                                               placement->scoring_text.path, there)};
    if (arm->role == HOST && kind == KIND_LOGITS && collector_twin_variable(c))
        PUSH(a, process.env, collector_twin_variable(c));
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

static bool take_step(LogitsJob *job, Pending pending, Error *err) {
    Record *record = job->collector->record;
    if (!pending.base || !pending.other)
        return save_logits(job, &record->plan.core[pending.role], pending.kind, err);
    const Saved *base = saved_by(job, pending.base), *other = saved_by(job, pending.other);
    // An earlier mode made this reference, and its file is gone.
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

static bool has_scorers(const Collector *c) {
    bool any = false;
    EACH (arm, c->record->plan.arms) {
        if (arm->role != EXTRA && !arm_build(c->staging, arm)->scorer)
            return false;
        any |= arm->role != EXTRA;
    }
    return any;
}

// These point into the record, since the judge knows a mode by its address.
typedef LIST(const ScoreMode *) Modes;

// Whether that step would stop or start the VM.
static bool needs_a_turn(const Collector *c, Pending pending) {
    const RunMachine *guest = machine_in_role(c->staging->machines, MACHINE_GUEST);
    return !pending.base && guest &&
           guest->is_resting != runs_apart(c->record, &c->record->plan.core[pending.role]);
}

// Sets the job's mode to the first with a pending step. One that needs no restart of the VM goes first.
static Pending next_pending(LogitsJob *job, Modes modes) {
    Pending first = {0};
    EACH (mode, modes) {
        Pending pending = pending_for_mode(job->collector->record, *mode, job->need);
        bool is_at_hand = pending.is_due && !needs_a_turn(job->collector, pending);
        if (is_at_hand || (pending.is_due && !first.is_due)) {
            job->mode = *mode;
            first = pending;
        }
        if (is_at_hand)
            break;
    }
    return first;
}

// Settles those modes together. *vocabulary is NAN until some file has shown it.
static bool collect_modes(Collector *c, Modes modes, ProbeNeed need, double *vocabulary, Error *err) {
    Arena a = {0};
    LogitsJob job = {.arena = &a, .collector = c, .need = need, .vocabulary = vocabulary};
    size_t before = c->record->untimed.count;
    bool ok = make_temporary_folder(&a, &job.folder, err);
    const ScoreMode *shown = NULL;
    for (Pending pending; ok && !c->is_full && (pending = next_pending(&job, modes)).is_due;) {
        if (!job.mode->model && job.mode != shown)
            show_step(c->record, "output  %s", job.mode->id);
        shown = job.mode;
        ok = take_step(&job, pending, err);
    }
    arena_free(&a);
    if (!ok)
        c->record->untimed.count = before;
    return ok && checkpoint_save_soon(c->checkpoint, c->record, err);
}

static bool collect_mode(Collector *c, const ScoreMode *mode, ProbeNeed need, double *vocabulary,
                         Error *err) {
    return collect_modes(c, (Modes){.at = &mode, .count = 1}, need, vocabulary, err);
}

static bool collect_cell(Collector *c, const GridCell *cell, ProbeNeed need, bool *differs,
                         double *vocabulary, Error *err) {
    const Record *record = c->record;
    for (const ScoreMode *mode; !c->is_full && (mode = pending_mode(record, cell, need, differs));) {
        show_step(record, "kernels %zu/%zu  %s", (size_t)(cell - record->grid.at) + 1, record->grid.count,
                  mode->id);
        if (!collect_mode(c, mode, need, vocabulary, err))
            return false;
    }
    return true;
}

// Every kernel is settled. Of a model's probes only those shapes that need it are, up to the first that
// differs.
static bool collect_grid(Collector *c, Error *err) {
    const Record *record = c->record;
    bool is_whole = scorer_of(&record->plan)->scores_every_kernel, differs = false;
    ProbeNeed needs[BATCH_SHAPE_COUNT] = {0};
    for (BatchShape shape = 0; shape < BATCH_SHAPE_COUNT && plan_role(&record->plan, UNLOCKED); shape++)
        needs[shape] = is_whole ? PROBE_THE_HOST_TOO : pending_probes(record, shape);
    double vocabulary = NAN;
    EACH (cell, record->grid) {
        ProbeNeed need = needs[batch_shape(LAST(cell->modes).rows)];
        if (need != NO_PROBES_DUE && !equal(cell->table, CONTEXT_TABLE) && (is_whole || !differs) &&
            !collect_cell(c, cell, need, &differs, &vocabulary, err))
            return false;
    }
    return true;
}

bool collect_context_probes(Collector *c, Error *err) {
    if (!scorer_of(&c->record->plan) || !has_scorers(c))
        return true;
    Arena a = {0};
    int context = c->record->context ? judge(&a, c->record).context_to_probe : 0;
    arena_free(&a);
    double vocabulary = NAN;
    EACH (cell, c->record->grid)
        if (probes_context(cell, context) &&
            !collect_cell(c, cell, PROBE_THE_GUEST, &(bool){false}, &vocabulary, err))
            return false;
    return true;
}

// At each context that may be checked: with the kernel that generates, and with the one that reads a prompt.
// They take the plan's caches, which all its modes of a few rows have.
static void list_context_probes(Arena *a, Record *record, const GgufContents *model) {
    static const int rows[] = {4, 512};
    const ScoreMode *usual = record->modes.at;
    EACH (mode, record->modes)
        usual = mode->repeats ? mode : usual;
    Judgement j = {.arena = a, .record = record, .plan = &record->plan};
    for (int context = record->context; usual && context; context = context_next_lower(&j, context))
        for (size_t i = 0; i < COUNT(rows); i++) {
            ScoreMode deep = *usual;
            deep.id = format(a, "context %d, %d rows", context, rows[i]);
            deep.repeats = NULL;
            deep.context = context;
            deep.chunks = 1;
            deep.rows = rows[i] < context ? rows[i] : context;
            grid_add_attention(a, &record->grid, model, deep, CONTEXT_TABLE);
        }
}

void collect_list_modes(Collector *c) {
    Arena *a = c->staging->setup->arena;
    Record *record = c->record;
    const Scorer *scorer = scorer_of(&record->plan);
    if (!scorer)
        return;
    if (scorer->scores_every_kernel) {
        record->grid = grid_of_every_kernel(a);
        record->modes = grid_modes(a, record->grid);
        return;
    }
    GgufContents contents = {0};
    bool is_read = true;
    EACH (file, c->staging->models[0].files)
        is_read = is_read && gguf_read(a, file->path, &contents);
    record->grid = grid_of_types(a, is_read ? &contents : NULL);
    record->unprobed = contents.other_type;
    record->modes = scorer->modes(a, &record->plan);
    EACH (mode, record->modes)
        if (!mode->repeats)
            grid_add_attention(a, &record->grid, &contents, *mode, ATTENTION_TABLE);
    list_context_probes(a, record, &contents);
    EACH (cell, record->grid)
        modes_add(a, &record->modes, LAST(cell->modes));
}

bool collect_scores(Collector *c, ScoringTime time, Error *err) {
    if (!scorer_of(&c->record->plan) || !has_scorers(c))
        return true;
    Modes due = {0};
    double vocabulary = NAN;
    EACH (mode, c->record->modes)
        if (!mode->model && (mode->repeats != NULL) == (time == AFTER_ROUNDS))
            PUSH(c->staging->setup->arena, due, mode);
    // One at a time takes the least disk. Together, they take the fewest restarts of the VM.
    if (c->record->host_apart && !collect_modes(c, due, NO_PROBES_DUE, &vocabulary, err))
        return false;
    EACH (mode, due)
        if (pending_for_mode(c->record, *mode, NO_PROBES_DUE).is_due &&
            !collect_mode(c, *mode, NO_PROBES_DUE, &vocabulary, err))
            return false;
    return time == BEFORE_ROUNDS || collect_grid(c, err);
}
