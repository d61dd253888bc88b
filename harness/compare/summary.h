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

typedef enum {
    FACT_HOST_OS,
    FACT_GUEST_OS,
    FACT_IMAGE,
    FACT_MANAGER,
    FACT_BUILD,
    FACT_BUILD_FILES,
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

// What comparisons need of a judgement, and small enough to keep a thousand of.
typedef struct {
    const char *name;
    const char *path; // of a night in a history; else NULL
    double began;
    double order;       // its place in a history, which is `began` unless the clock was set back
    const char *damage; // why the bundle could not be opened; nothing below is set then
    const char
        *failure; // why the run could not be done; of what is below, only `plan` and `request` are set then
    Verdict verdict;
    const Finding *cause;
    const Finding *unsettled; // why the run's result is in doubt, whatever came before it; or NULL
    Strings passed;           // the ids of the checks that passed, and the kernels that did
    // A CHECK_LOST for each unknown check that the request does not explain, and a KERNEL_LOST for each
    // shape of a kernel that was not run.
    Findings doubts;
    KernelCounts kernels;
    bool noisy, rehearsal, is_untimed;
    bool has_words;             // see has_typed_words
    bool accepted;              // as the baseline of its series
    bool baseline_lost, strict; // see HistoryPlace
    const char *request;        // its id; NULL before format 3
    const char *work;           // see work_words
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores;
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
// The run's first doubt about one of the checks or kernels in `proven`, or NULL.
const Finding *first_lost(Strings proven, const Summary *now);
// Why two runs can't be compared, or NULL.
const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
// Whether words after "--" say what the work is, so that other words are other work.
bool has_typed_words(const Plan *plan);
// What a plan's name may have left out, as far as a manifest of any format shows: a typed command's words,
// or the name of the model's file. NULL for a plan that its user named.
const char *work_words(Arena *a, const Plan *plan, const char *model_file);
// Where two requests would share a plan's name, the later one's ends with this many digits of its id.
enum { REQUEST_MARK = 6 };
// Whether their plans have the same name, apart from those digits.
bool same_plain_name(const Summary *one, const Summary *other);
// By their ids, or for a night that has none by what its manifest shows.
bool same_request(const Summary *one, const Summary *other);
// Whether two measured nights are comparable, and of one plan and command.
bool same_series(const Summary *one, const Summary *other);
// NULL when there is none of that name.
Fact *fact_named(Facts facts, const char *name);
// Facts that either side lacks have not changed.
Differences environment_changes(Arena *a, Facts before, Facts now);
double night_order(const Record *record);
// Such as "b10167", or "b10400, unpinned"; NULL if there is no build. It belongs to the judgement's arena.
const char *build_label(const Judgement *j);
// Fit to be, or to join, a baseline.
bool is_usable(const Summary *summary);
