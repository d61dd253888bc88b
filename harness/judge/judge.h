// The judge: a pure function from a record to figures, checks and a verdict. A judgement belongs
// to the arena and borrows from the record.
#pragma once

#include "bundle/record.h"
#include "engine/engine.h"
#include "engine/logs.h"
#include "judge/stats.h"

// Raise this with any change to a check, a figure or the bytes of a derived file. A bundle sealed
// under other rules is still intact if its figures are.
enum { RULES_VERSION = 1 };

typedef enum {
    COMPLETE,
    PINS,
    SAME_WORK,
    GPU,
    SHIM,
    CAPABILITIES,
    CORRECT,
    MEMORY,
    QUIET,
    ROUNDS,
    CHECKS
} CheckId;
// In rising order of gravity: a check keeps the first of its gravest findings.
typedef enum { UNJUDGED, PASSED, UNKNOWN, FAILED, SKIPPED } CheckStatus;
typedef enum { CERTIFIED, PARTIAL, REHEARSAL, REJECTED } Verdict;

extern const char *const check_names[CHECKS], *const status_names[], *const verdict_names[];

typedef struct {
    CheckStatus status;
    const char *detail;
} Check;

// What the readings around one trial show. Each field is a reason, or NULL.
typedef struct {
    const char *memory_trouble, *memory_unread;
    const char *quiet_trouble, *quiet_unread;
} Conditions;

// A process, with what it printed understood.
typedef struct {
    const Process *process;
    const Arm *arm;
    const char *failure; // why it gave no usable result, or NULL
    Output output;
    Capabilities capabilities;
    ShimLog shim;
    Readings readings;
    Conditions conditions;
} Observed;
typedef LIST(Observed) Observations;

typedef struct {
    int round;
    Numbers samples;
} ProcessSamples;

typedef struct {
    const Arm *arm;
    LIST(ProcessSamples) processes;
    Numbers logs; // of each process's median, in the same order
    size_t n;
    Estimate median;
    double min, max;
    // Above 1 is better, whichever way the figure runs.
    Estimate over_stock, over_host;
    Numbers gains; // the log of over_stock in each round; empty in an import
} ArmFigure;

typedef struct {
    const char *name, *unit;
    bool lower_is_better;
    LIST(ArmFigure) arms; // those with samples, in the plan's order
} WorkloadFigures;

typedef struct {
    const char *arm, *mode;
    double divergence;
} Score;

typedef struct {
    Arena *arena;
    const Record *record;
    const Plan *plan;
    Observations trials, proofs;

    LIST(WorkloadFigures) workloads;
    LIST(Score) scores;
    Check checks[CHECKS];
    Verdict verdict;
    const char *cause; // of any verdict but `certified`
    const char *noise; // why a round that was kept can't be trusted, or NULL
    bool shim_failed;  // stock works and the unlocked arm does not: a finding, not a mistake
    Strings notes;

    // NULL where unknown.
    const char *chip, *model, *model_label, *model_sha256, *build, *shim_sha256;
    bool build_pinned;
} Judgement;

Judgement judge(Arena *a, const Record *record);
Observed observe(Arena *a, const Record *record, const Process *process);
// Why one reading is not calm, or NULL. *passing says whether waiting could help.
const char *unsettled(Arena *a, const Limits *limits, const Reading *reading, bool *passing);
// What in a library keeps it from being a certifiable shim, or NULL.
const char *audit_shim(Arena *a, Bytes library);

// The second unlocked trial to crash, hang or give no result; or NULL.
const Observed *repeated_shim_failure(const Judgement *j);
// NULL when that arm has no samples.
const ArmFigure *figure_of(const WorkloadFigures *workload, Role role);
// The last such proof, or NULL.
const Observed *find_proof(const Judgement *j, const char *kind, const char *arm, const char *label);
// From the arm's first kept trial, with the probe filling the gaps.
Capabilities arm_capabilities(const Judgement *j, const Arm *arm);
// Whether two reported builds are one. Commits are abbreviated to different lengths.
bool same_build(const char *one, const char *other);
