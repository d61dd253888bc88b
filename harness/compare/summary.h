// A judged run, cut down to what comparisons need. Results belong to the arena.
#pragma once

#include "compare/proof.h"

#define SPEEDUP "speedup" // stands where an arm's name would

typedef struct {
    const char *workload, *arm, *unit;
    Role role; // EXTRA for the speed-up too
    bool lower_is_better;
    bool is_shortened; // it rests on a stock that ran in only some rounds
    Estimate median, over_host;
    Numbers scores; // a log for each process or round, signed so that higher is better
} Figure;

typedef enum {
    FACT_HOST_OS,
    FACT_GUEST_OS,
    FACT_IMAGE,
    FACT_MANAGER,
    FACT_BUILD,
    FACT_BUILD_FILES,
    FACT_MODEL,
    FACT_SHIM,
    FACT_PROFILE,
    FACT_GUEST_SIZE,
    FACT_PREFERENCE,
    FACT_SETTINGS,
    FACT_CAPABILITIES, // one for each arm
    FACT_FILE,         // one for each of the plan's files
} FactKind;

// Something that could explain a change in speed. No two of a run have one name.
typedef struct {
    FactKind kind;
    const char *name, *value;
} Fact;
typedef LIST(Fact) Facts;

// What a run was asked to do. The first three are ids.
typedef struct {
    const char *request; // of the user's words; NULL before format 3
    const char *work;    // of the model and any typed words, as a manifest of any format has them
    const char *series;  // NULL until a history has admitted the run
    bool has_words;      // words after "--" say what the work is, so other words are other work
    bool withholds;      // some of its words or variables
} Asked;

// What comparisons need of a judgement, and small enough to keep a thousand of.
typedef struct {
    const char *name;
    const char *path; // of a night in a history; else NULL
    double began;
    double order;        // its place in a history, which is `began` unless the clock was set back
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
    bool baseline_lost, strict; // see HistoryPlace
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores, model_size; // NAN and 0 where unknown
    Pairs origin;                 // see origin_of
    Facts environment;
    Pairs traits; // what a reader would tell runs apart by, in few words
    LIST(Figure) figures;
} Summary;
typedef LIST(Summary) Summaries;

// One fact of the environment that is not as it was.
typedef struct {
    const char *what, *before, *now;
    FactKind kind;
} Difference;
typedef LIST(Difference) Differences;

// A copy that shares nothing with the judgement.
Summary summarize(Arena *a, const Judgement *j, const char *name);
const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm);
// What tells the run from any other: its bundle, model, chip, host_os, guest_os, build and created. A value
// may be NULL.
Pairs origin_of(Arena *a, const Judgement *j, const char *name);
// Why two runs can't be compared, or NULL.
const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
// NULL when there is none of that name.
Fact *fact_named(Facts facts, const char *name);
// Facts that either side lacks have not changed.
Differences environment_changes(Arena *a, Facts before, Facts now);
double night_order(const Record *record);
// Such as "b10167", or "b10400, unpinned"; NULL if there is no build. It belongs to the judgement's arena.
const char *build_label(const Judgement *j);
// Measured, and not rejected, so that its figures can be compared. Its speeds may be rough.
bool is_usable(const Summary *summary);
// Fit to be made the baseline by the user, who may know of a bad kernel.
bool can_be_accepted(const Summary *summary);
