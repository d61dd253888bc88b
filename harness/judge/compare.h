// Comparing a run with another, with a history, or with published figures. No I/O. Results belong
// to the arena and borrow from their inputs.
#pragma once

#include "judge/judge.h"

#define SPEEDUP "speedup" // stands where an arm's name would
#define DEFAULT_MARGIN 0.05

typedef struct {
    const char *workload, *arm, *unit;
    Role role; // EXTRA for the speed-up too
    bool lower_is_better;
    Estimate median;
    Numbers scores; // a log for each process or round, signed so that higher is better
} Figure;

// What comparisons need of a judgement, and small enough to keep a thousand of.
typedef struct {
    const char *name;
    double began;
    const char *damage; // why it could not be judged; nothing below is set then
    Verdict verdict;
    const char *cause;
    bool noisy, rehearsal;
    bool accepted; // as the baseline of its series
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores;
    Pairs environment;
    LIST(Figure) figures;
} Summary;
typedef LIST(Summary) Summaries;

typedef enum {
    UNCHANGED,
    IMPROVED,
    REGRESSED,
    INCONCLUSIVE,
    REPRODUCED,
    DIFFERENT,
    NOT_COMPARABLE,
    NO_BASELINE,
    NOT_JUDGED
} Outcome;
extern const char *const outcome_names[];

typedef struct {
    const char *workload, *arm, *unit;
    double before, now;
    Estimate ratio; // above 1 is better
    Outcome outcome;
    bool decides;    // otherwise it is only reported
    int more_rounds; // that would settle it; 0 when settled, negative when no likely number would
} Change;

typedef struct {
    const char *against;
    bool against_published;
    Outcome outcome;
    int status; // the exit code
    const char *headline;
    Strings changed; // in the environment
    Strings notes;
    LIST(Change) changes;
    bool in_baseline; // the night is part of its series' present baseline
    bool is_anchor;   // and is the first or the accepted one
    bool ratcheted;   // or one of the improved nights that raised it, or are about to
    bool raised_alarm;
} Comparison;

// A copy that shares nothing with the judgement.
Summary summarize(Arena *a, const Judgement *j, const char *name);
const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm);
// Why two runs can't be compared, or NULL.
const char *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
// Comparable, and of one plan: two plans may give one name to different work. Damage is in no series.
bool same_series(const Summary *one, const Summary *other);
Strings environment_changes(Arena *a, const Summary *before, const Summary *now);
// Fit to be, or to join, a baseline.
bool is_usable(const Summary *summary);

Comparison compare_runs(Arena *a, const Summary *now, const Summary *before, double margin);
// One comparison for each night, oldest first, against the nights before it.
Comparison *compare_history(Arena *a, Summaries nights, double margin);
// The built-in table for this model, or else the plan's own; NULL if there is neither.
const Published *published_for(Arena *a, const Judgement *j);
Comparison compare_published(Arena *a, const Judgement *j);

// Sets the outcome, status and headline from the changes and from the run's own verdict.
void conclude(Arena *a, Comparison *c, const Summary *now);
// Rounds to add before the interval, as it narrows, clears `boundary`.
int rounds_to_settle(Estimate ratio, double boundary, size_t rounds);
