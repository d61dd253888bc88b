// Runs exactly the processes that judge/correct_logits.c can ask for. A mode's logits are
// deleted once they are compared, so a mode is saved whole or not at all. The CPU's logits are
// cached, since they repeat exactly and cost more than all other scoring.
#include "collect/scoring.h"

#include "base/embedded.h"
#include "base/json_write.h"
#include "base/sha256.h"
#include "bundle/record.h"
#include "collect/collector.h"
#include "engine/engine.h"
#include "judge/correct_grid.h"
#include "judge/correct_logits.h"
#include "remote/files.h"
#include "store/cache.h"

#include <math.h>
#include <sys/stat.h>
#include <sys/time.h>

// Enough for every built-in plan on one build. The largest are about 130 MB each.
enum { MAX_REFERENCES = 12 };

// A name for everything that decides what `process` would save on that machine. It belongs to `a`.
static const char *reference_key(Arena *a, const Record *record, const Machine *machine,
                                 const Process *process, const char *text) {
    Buffer facts = {.arena = a};
    EACH (pin, record->pins)
        if (equal(pin->machine, machine->name) && !among(pin->what, "shim probe"))
            buffer_addf(&facts, "%s\n", pin->start);
    buffer_addf(&facts, "%s\n%s\n%s\n", or_else(machine->chip, ""), or_else(machine_system(a, machine), ""),
                join(a, process->env, "\n"));
    // Paths change from run to run, and what they lead to is counted by its hash.
    EACH (word, process->argv)
        if (**word != '/')
            buffer_addf(&facts, "%s\n", *word);
    // A word such as FILE:SCALE is more than its path. The plan has such words without the paths.
    EACH (word, record->plan.command)
        buffer_addf(&facts, "%s\n", *word);
    buffer_add(&facts, text);
    return sha256(a, buffer_bytes(&facts));
}

static const char *entry_path(Arena *a, const Cache *cache, const char *key, const char *name) {
    return format(a, "%s/references/%.32s/%s", cache->folder, key, name);
}

// Fills in the process and the place of its logits from the cache. False if they are not there.
static bool reference_recall(Arena *a, const Cache *cache, const char *key, const ScoreMode *mode,
                             Process *process, LogitsFile *file) {
    const char *note = entry_path(a, cache, key, "process.json"), *text = read_text_or(a, note, 8 * MIB, "");
    const Json *kept = json_next(a, &text);
    double offset = member_number(kept, "offset");
    if (cache->rehash || !(offset >= 0 && offset < 1e9) || !member_text(kept, "out") ||
        !member_text(kept, "err") || metal_log_read(a, member_text(kept, "err")).settings_file)
        return false;
    *file = (LogitsFile){.path = entry_path(a, cache, key, "logits"), .offset = (long)offset};
    Error ignored;
    if (!logits_read(a, *file, mode, &process->logits, &ignored) || !process->logits.sha256 ||
        !equal(process->logits.sha256, member_text(kept, "sha256")))
        return false;
    utimes(note, NULL);
    process->cached = true;
    process->out = member_text(kept, "out");
    process->err = member_text(kept, "err");
    process->started = process->cpu_seconds = process->slept_seconds = NAN;
    return true;
}

static void evict_oldest(Arena *a, const Cache *cache) {
    const char *folder = path_join(a, cache->folder, "references"), *oldest = NULL;
    Strings names = names_in(a, folder);
    time_t least = 0;
    EACH (name, names) {
        struct stat info = {0};
        stat(entry_path(a, cache, *name, "process.json"), &info);
        if (!oldest || info.st_mtime < least) {
            oldest = *name;
            least = info.st_mtime;
        }
    }
    if (oldest && names.count >= MAX_REFERENCES)
        remove_tree(path_join(a, folder, oldest));
}

// Copies the logits into the cache, if it has room, and lets the oldest go.
static void reference_keep(Arena *a, const Cache *cache, const char *key, const Process *process,
                           LogitsFile file) {
    const char *logits = entry_path(a, cache, key, "logits"), *folder = parent_of(a, logits);
    Error ignored; // the cache is only a short cut
    Child cp;
    evict_oldest(a, cache);
    if (!make_folders(folder, &ignored))
        return;
    if (!child_run(a, &(Command){.argv = STRINGS("/bin/cp", file.path, logits)}, NULL, &cp, &ignored) ||
        cp.exit != 0) {
        remove_tree(folder);
        return;
    }
    Json *kept = new_object(a);
    put_text(kept, "sha256", process->logits.sha256);
    put_number(kept, "offset", (double)file.offset);
    put_text(kept, "out", process->out);
    put_text(kept, "err", process->err);
    write_file(entry_path(a, cache, key, "process.json"), bytes_of(json_print(a, kept)), &ignored);
}

// Its fields are borrowed. Files and text belong to the arena.
typedef struct {
    Arena *arena;
    Collector *collector;
    const char *folder; // on this machine, for logits from others
    const ScoreMode *mode;
    double *vocabulary; // NAN until a file has shown it
} LogitsJob;

typedef struct {
    Logits logits;
    LogitsFile file;
    bool whole;  // the process ended well and saved all of it
    bool usable; // and it is finite
} Saved;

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

// Adds the process to the record, and tries a second time after a crash or a NaN. `variable`
// is one more NAME=VALUE for the process, or NULL. A full disk is an error.
static bool save_logits(const LogitsJob *job, const Arm *arm, ProcessKind kind, const char *variable,
                        Saved *saved, Error *err) {
    if (!try_once(job, arm, kind, variable, saved, err))
        return false;
    // One crash proves nothing, and neither does one NaN.
    bool crashed = !saved->whole && LAST(job->collector->record->untimed).exit != 0;
    bool not_finite = saved->whole && !saved->usable;
    return !(crashed || not_finite) || try_once(job, arm, kind, variable, saved, err);
}

typedef struct {
    LogitsJob job;
    const Plan *plan;
    const char *twin_variable; // that keeps the host on a guest's kernels; NULL if it has no others
    Saved reference;
} ModeRun;

// NAN unless both are usable.
static double compare(const ModeRun *m, const Saved *base, const Saved *other) {
    Collector *c = m->job.collector;
    Arena *lasting = c->staging->setup->arena;
    if (!base->usable || !other->usable)
        return NAN;
    if (isnan(record_divergence(c->record, &base->logits, &other->logits)))
        PUSH(lasting, c->record->divergences,
             (Divergence){.base = text_copy(lasting, base->logits.sha256),
                          .other = text_copy(lasting, other->logits.sha256),
                          .kld = logits_divergence(base->file, other->file)});
    return record_divergence(c->record, &base->logits, &other->logits);
}

// Saves an arm's logits, and holds them against the CPU's.
static bool score(ModeRun *m, Role role, ProcessKind kind, Saved *saved, Error *err) {
    const char *variable = role == HOST && kind == KIND_LOGITS ? m->twin_variable : NULL;
    if (!save_logits(&m->job, &m->plan->core[role], kind, variable, saved, err))
        return false;
    compare(m, &m->reference, saved);
    return true;
}

// An arm with no twin may be far from the CPU only by rounding. So the CPU's own rounding is measured then.
static bool score_without_twin(ModeRun *m, Role role, Saved *saved, Error *err) {
    if (!score(m, role, KIND_LOGITS, saved, err))
        return false;
    if (!(compare(m, &m->reference, saved) > m->plan->limits.kld))
        return true;
    Saved rounded;
    if (!save_logits(&m->job, reference_arm(m->plan), KIND_CPU_ROUNDED, NULL, &rounded, err))
        return false;
    compare(m, &m->reference, &rounded);
    return true;
}

// Twins that differ are both run again, since one difference proves nothing.
static bool score_twins_again(ModeRun *m, const Saved *host, const Saved *guest, Error *err) {
    if (!guest->usable || equal(host->logits.sha256, guest->logits.sha256))
        return true;
    inform("  the unlocked guest differs from the host by %.6f; running both again", compare(m, host, guest));
    Saved host_again, guest_again;
    if (!score(m, HOST, KIND_LOGITS, &host_again, err))
        return false;
    if (!score(m, UNLOCKED, KIND_LOGITS, &guest_again, err))
        return false;
    compare(m, &host_again, &guest_again);
    return true;
}

static bool score_mode(ModeRun *m, bool scores_stock, Error *err) {
    const Plan *plan = m->plan;
    Saved host = {0}, guest = {0}, other;
    if (!save_logits(&m->job, reference_arm(plan), KIND_CPU_FLOAT, NULL, &m->reference, err))
        return false;
    if (plan_role(plan, HOST) && !score(m, HOST, KIND_LOGITS, &host, err))
        return false;
    if (m->twin_variable && !score(m, HOST, KIND_TIMED_LOGITS, &other, err))
        return false;
    bool has_unlocked = plan_role(plan, UNLOCKED);
    if (has_unlocked && host.usable &&
        !(score(m, UNLOCKED, KIND_LOGITS, &guest, err) && score_twins_again(m, &host, &guest, err)))
        return false;
    if (has_unlocked && !host.usable && !score_without_twin(m, UNLOCKED, &guest, err))
        return false;
    // Only stock can show that a failure is the shim's, so then it is scored even if it is not measured.
    bool needs_stock = (scores_stock && plan_role(plan, STOCK)) || (has_unlocked && !guest.usable);
    return !needs_stock || score_without_twin(m, STOCK, &other, err);
}

// The CPU is only asked where the hashes leave a question.
static bool score_hash_first(ModeRun *m, Error *err) {
    Saved host = {0}, guest;
    bool has_host = plan_role(m->plan, HOST);
    if ((has_host && !score(m, HOST, KIND_LOGITS, &host, err)) ||
        !score(m, UNLOCKED, KIND_LOGITS, &guest, err))
        return false;
    bool is_same = host.usable && equal(host.logits.sha256, guest.logits.sha256);
    if (!is_same)
        compare(m, &host, &guest);
    if (is_same || m->job.mode->is_mixed || (has_host && !(host.usable && guest.usable)))
        return true;
    if (!save_logits(&m->job, reference_arm(m->plan), KIND_CPU_FLOAT, NULL, &m->reference, err))
        return false;
    compare(m, &m->reference, &host);
    compare(m, &m->reference, &guest);
    return !has_host || score_twins_again(m, &host, &guest, err);
}

static bool is_scored(const Record *record, const ScoreMode *mode) {
    EACH (process, record->untimed)
        if (process->kind == KIND_LOGITS && equal(process->label, mode->id))
            return true;
    return false;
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

// *vocabulary is NAN until some file has shown it.
static bool collect_mode(Collector *c, const ScoreMode *mode, bool scores_stock, double *vocabulary,
                         Error *err) {
    Arena a = {0};
    ModeRun m = {.job = {.arena = &a, .collector = c, .mode = mode, .vocabulary = vocabulary},
                 .plan = &c->record->plan,
                 .twin_variable = collector_twin_variable(c)};
    size_t before = c->record->untimed.count;
    bool ok = make_temporary_folder(&a, &m.job.folder, err) &&
              (mode->model ? score_hash_first(&m, err) : score_mode(&m, scores_stock, err));
    arena_free(&a);
    if (!ok)
        c->record->untimed.count = before;
    return ok && checkpoint_save(c->checkpoint, c->record, err);
}

static bool collect_grid(Collector *c, Grid grid, Error *err) {
    double vocabulary = NAN;
    EACH (cell, grid)
        for (const ScoreMode *mode; plan_role(&c->record->plan, UNLOCKED) && !c->is_full &&
                                    (mode = grid_next_mode(c->record, cell));) {
            inform("kernels %zu/%zu  %s", (size_t)(cell - grid.at) + 1, grid.count, mode->id);
            if (!collect_mode(c, mode, false, &vocabulary, err))
                return false;
        }
    return true;
}

void collect_list_modes(Arena *a, Record *record) {
    const Scorer *scorer = scorer_of(&record->plan);
    if (!scorer)
        return;
    record->grid = scorer->grid ? scorer->grid(a) : (Grid){0};
    record->modes = scorer->grid ? grid_modes(a, record->grid) : scorer->modes(a, &record->plan);
}

bool collect_scores(Collector *c, Error *err) {
    const Plan *plan = &c->record->plan;
    const Scorer *scorer = scorer_of(plan);
    if (!scorer || !has_scorers(c))
        return true;
    if (scorer->grid)
        return collect_grid(c, c->record->grid, err);
    ScoreModes modes = c->record->modes;
    double vocabulary = NAN;
    EACH (mode, modes) {
        if (is_scored(c->record, mode) || c->is_full)
            continue;
        inform("output %zu/%zu  %s", (size_t)(mode - modes.at) + 1, modes.count, mode->id);
        if (!collect_mode(c, mode, mode == mode_for_stock(modes), &vocabulary, err))
            return false;
    }
    return true;
}
