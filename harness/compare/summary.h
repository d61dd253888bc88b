// A judged run, cut down to what comparisons need. Results belong to the arena.
#pragma once

#include "compare/asked.h"
#include "compare/environment.h"
#include "compare/proof.h"
#include "plan/lock.h"

#define SPEEDUP "speedup" // stands where an arm's name would

typedef struct {
    const char *workload, *arm, *unit;
    Role role; // EXTRA for the speed-up too
    bool lower_is_better;
    bool is_shortened; // it rests on a stock that ran in only some rounds
    Estimate median, over_host;
    Numbers scores; // a log for each process or round, signed so that higher is better
} Figure;

// What comparisons need of a judgement, and small enough to keep a thousand of.
typedef struct {
    const char *name;
    const char *path; // of a night in a history; else NULL
    double began;
    double order;        // its position in a history, which is `began` unless the clock was set back
    const char *damage;  // why the bundle could not be opened; nothing below is set then
    const char *failure; // why the run could not be done; below, only `plan` and the request are set then
    int format;
    Asked asked;
    Verdict verdict;
    Works works;
    Speeds speeds;
    const Finding *cause, *why_rough;
    Proofs proofs;
    KernelCounts kernels;
    bool is_rejected_for_kernels;        // and for nothing else
    const char *results[CORE_ARM_COUNT]; // a digest of a command's, where the arm always gave the same
    int context;                         // at which its server was checked; or 0
    int context_asked;                   // at which its options ask for that; or 0
    bool is_rough_night; // its speeds are rough for more than having few rounds, which a history makes up for
                         // with nights
    bool noisy, rehearsal, is_untimed, is_servable;
    bool accepted;              // as the baseline of its series
    bool baseline_lost, strict; // see HistoryPosition
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores, model_size; // NAN and 0 where unknown
    Pairs origin;                 // see origin_of
    Facts environment;
    Pairs traits; // what a reader would tell runs apart by, in few words
    LIST(Figure) figures;
} Summary;
typedef LIST(Summary) Summaries;

// A copy that shares nothing with the judgement.
Summary summarize(Arena *a, const Judgement *j, const char *name);
const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm);
// Why two runs can't be compared, or NULL.
const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
double night_order(const Record *record);
// Measured, and not rejected, so that its figures can be compared. Its speeds may be rough.
bool is_usable(const Summary *summary);
// Fit to be made the baseline by the user, who may know of a bad kernel.
bool can_be_accepted(const Summary *summary);
