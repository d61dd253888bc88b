// A judged run, cut down to what comparisons need. Returned values belong to the arena.
#pragma once

#include "compare/asked.h"
#include "compare/environment.h"
#include "compare/proof.h"
#include "judge/memory_use.h"
#include "plan/lock.h"

#define SPEEDUP "speedup" // used as the `arm` of the figure that holds the speed-up

typedef struct {
    const char *workload, *arm, *unit;
    Role role; // the arm's role; EXTRA for the speed-up
    bool lower_is_better;
    bool is_shortened; // it depends on a stock arm that ran in only the first rounds
    Estimate median, over_host, added_ms;
    // The log of the figure in each process (or, for the speed-up, each round), negated if lower is better.
    Numbers scores;
} Figure;

// The parts of a judgement that comparisons need. It is small, so that a history can hold a thousand.
typedef struct {
    const char *name;
    const char *path; // the bundle's path if it is a night in a history; else NULL
    double began;
    double order;       // the time by which a history sorts it: `began`, unless the clock was set back
    const char *damage; // why the bundle could not be opened; nothing below is set then
    // Why the run could not be done, or NULL. If it is set, the fields below give only the plan's name and
    // what was asked for.
    const char *failure;
    int format;
    Asked asked;
    Verdict verdict;
    Works works;
    Speeds speeds;
    const Finding *cause, *why_rough;
    const char *failed_check; // the id of the check that rejected it because the shim failed; or NULL
    Proofs proofs;
    KernelCounts kernels;
    bool is_rejected_for_kernels; // kernels that differ are the only reason for its rejection
    // For each arm, a digest of the command's results. NULL unless all of the arm's trials gave the same.
    const char *results[CORE_ARM_COUNT];
    const char *results_key; // identifies the private key that hashed some results; or NULL
    int context;             // the context size at which its server was checked; or 0
    int context_asked;       // the context size that its options asked to check; or 0
    // Its speeds are rough for some reason other than too few rounds. A history makes up for few rounds by
    // having many nights.
    bool is_rough_night;
    bool noisy, rehearsal, is_untimed, is_servable;
    bool accepted;              // the user accepted it as the baseline of its series
    bool baseline_lost, strict; // copied from the record's HistoryPosition, which explains them
    const char *plan, *engine, *chip, *model, *model_label, *model_sha256;
    double gpu_cores, model_size; // if unknown, gpu_cores is NAN and model_size is 0
    Pairs origin;                 // the fields that identify the run: its bundle, model, chip and so on
    MemoryUse memory;
    Facts environment;
    Facts reported; // the settings that the benchmark printed beside its figures
    bool imported;
    Pairs traits; // short labels, such as the chip and the model, that tell runs apart in a table
    LIST(Figure) figures;
} Summary;
typedef LIST(Summary) Summaries;

// Summarises a judged run. The summary shares no memory with the judgement.
Summary summarize(Arena *a, const Judgement *j, const char *name);
const Figure *summary_figure(const Summary *summary, const char *workload, const char *arm);
// Why two runs can't be compared, or NULL.
const Finding *why_not_comparable(Arena *a, const Summary *one, const Summary *other);
double night_order(const Record *record);
// Whether the run was measured and not rejected, so that its figures can be compared. Its speeds may still be
// rough.
bool is_usable(const Summary *summary);
// Whether the user may accept the run as a baseline. That includes a run that was rejected only for its
// kernels, since the user may know of a bad kernel and choose to live with it.
bool can_be_accepted(const Summary *summary);
