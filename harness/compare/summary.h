// A judged run, cut down to what comparisons need. Results belong to the arena.
#pragma once

#include "judge/judgement.h"

#define SPEEDUP "speedup" // stands where an arm's name would

typedef struct {
    const char *workload, *arm, *unit;
    Role role; // EXTRA for the speed-up too
    bool lower_is_better;
    Estimate median, over_host;
    Numbers scores; // a log for each process or round, signed so that higher is better
} Figure;

// What comparisons need of a judgement, and small enough to keep a thousand of.
typedef struct {
    const char *name;
    const char *path; // of a night in a history; else NULL
    double began;
    double order;        // its place in a history, which is `began` unless the clock was set back
    const char *damage;  // why it could not be opened; nothing below is set then
    const char *failure; // why the run could not be done; of what is below, only `plan` is set then
    Verdict verdict;
    const Finding *cause;
    bool noisy, rehearsal;
    bool accepted;      // as the baseline of its series
    bool baseline_lost; // see HistoryPlace
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores;
    Pairs environment; // all that could explain a change in speed
    Pairs traits;      // what a reader would tell runs apart by, in few words
    LIST(Figure) figures;
} Summary;
typedef LIST(Summary) Summaries;

// One fact of the environment that is not as it was.
typedef struct {
    const char *what, *before, *now;
} Difference;
typedef LIST(Difference) Differences;

// A copy that shares nothing with the judgement.
Summary summarize(Arena *a, const Judgement *j, const char *name);
const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm);
// Why two runs can't be compared, or NULL.
const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
// Comparable, and of one plan: two plans may give one name to different work.
// A damaged bundle's chip and model can't be trusted, so it joins no series.
bool same_series(const Summary *one, const Summary *other);
// Facts that either side lacks have not changed.
Differences environment_changes(Arena *a, Pairs before, Pairs now);
double night_order(const Record *record);
// Such as "b10167", or "b10400, unpinned"; NULL if there is no build. It belongs to the judgement's arena.
const char *build_label(const Judgement *j);
// Fit to be, or to join, a baseline.
bool is_usable(const Summary *summary);
