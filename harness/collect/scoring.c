// This runs exactly what the rule in judge/twin.c can ask for. The logits live only as long as their
// mode, so a mode goes on disk whole or not at all.
#include "collect/scoring.h"

#include "collect/logits_run.h"
#include "engine/engine.h"
#include "judge/grid.h"
#include "judge/twin.h"

#include <math.h>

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
             (Divergence){.base = copy(lasting, base->logits.sha256),
                          .other = copy(lasting, other->logits.sha256),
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

// An arm with no twin that is far from the CPU may only be rounding, as the CPU itself can.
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
    if (is_same || m->job.mode->is_mixed || !guest.usable || (has_host && !host.usable))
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

bool collect_scores(Collector *c, Error *err) {
    const Plan *plan = &c->record->plan;
    const Scorer *scorer = scorer_of(plan);
    if (!scorer || !has_scorers(c))
        return true;
    if (scorer->grid)
        return collect_grid(c, scorer->grid(c->staging->setup->arena), err);
    ScoreModes modes = scorer->modes(c->staging->setup->arena, plan);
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
