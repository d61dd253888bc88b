// What the judge concludes of one record, and the questions that its checks share. A judgement
// belongs to the arena and borrows from the record.
#pragma once

#include "engine/scorer.h"
#include "judge/observe.h"
#include "judge/stats.h"

typedef enum { CERTIFIED, PARTIAL, REHEARSAL, REJECTED, VERDICT_COUNT } Verdict;
// The two answers that a verdict joins: does the shim work here, and can the speeds be trusted?
typedef enum { WORKS_UNKNOWN, WORKS_YES, WORKS_NO } Works;
typedef enum { SPEEDS_NONE, SPEEDS_CLEAN, SPEEDS_ROUGH } Speeds;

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
    Estimate over_stock, over_host, over_unlocked;
    Numbers gains; // the log of over_stock in each round; empty in an import
} ArmFigure;

// The smallest change of speed that counts as one.
#define DEFAULT_MARGIN 0.05

// What the shim did for a workload: unlocked against stock.
typedef enum { EFFECT_UNCLEAR, EFFECT_FASTER, EFFECT_SLOWER, EFFECT_FLAT } Effect;

// What an extra arm really ran on.
typedef enum { DEVICE_UNSAID, DEVICE_GPU, DEVICE_SOFTWARE, DEVICE_CPU } DeviceKind;
typedef struct {
    const char *arm, *device, *build; // the last two are NULL where unknown
    DeviceKind kind;
} ExtraArm;

typedef struct {
    const char *name, *unit;
    bool lower_is_better;
    LIST(ArmFigure) arms; // those with samples, in the plan's order
    Effect effect;
} WorkloadFigures;

typedef struct {
    const char *arm, *mode;
    double divergence; // from the CPU; NAN for an output that is not finite
    double from_host;  // of the unlocked arm; NAN if they were not compared
    bool identical;    // to the host's
    int positions;     // that were scored; 0 if unknown
} Score;

// What the unlocked arm's output was found to be, from best to worst.
typedef enum { MATCH_IDENTICAL, MATCH_CLOSE, MATCH_CPU, MATCH_STOCK, MATCH_UNPROVEN } OutputMatch;

// From best to worst.
typedef enum {
    KERNEL_IDENTICAL,
    KERNEL_CLOSE,
    KERNEL_NOT_RUN,
    KERNEL_DIFFERS,
    KERNEL_STATUS_COUNT
} KernelStatus;

typedef struct {
    size_t with[KERNEL_STATUS_COUNT];
} KernelCounts;

typedef struct {
    const GridCell *cell;
    KernelStatus status;
    Distance distance;     // from the host, or where there is none from the CPU
    const Finding *reason; // why it differs or was not run. Its status is what the check makes of that
} CellResult;

typedef struct {
    const char *name;
    CellResult worst;
    LIST(CellResult) cells;
} KernelResult;

typedef struct Check Check;

typedef struct CheckResult {
    const Check *check;
    Finding finding; // the first of its worst. Of doubts, an adverse one is the worst
    Findings faults; // the first of each kind of doubt or failure
    bool has_passed; // it came to a pass, whatever else it found
    Arena *arena;
} CheckResult;

// Evidence that the record lacks, and that the collector could still get. Each output check fills in the
// fields that it needs, and only that check reads them.
typedef struct {
    const struct OutputCheck *check;
    ProcessKind kind; // a process to run, in the arm of that role
    Role role;
    const Process *base, *other; // two processes whose logits must be compared
    const ScoreMode *mode;       // a mode to score, until the judge wants no more of it
    const GridCell *cell;        // a kernel to test
    bool tests_host;             // against the CPU, since the host's own logits are in doubt
    Question question;           // a reply whose log-probabilities are wanted
    int context;                 // at which to check a server
} Step;
typedef LIST(Step) Steps;

typedef struct Judgement {
    Arena *arena;
    const Record *record;
    const Plan *plan;
    ParsedProcesses trials, untimed;

    LIST(WorkloadFigures) workloads;
    LIST(Score) scores;
    LIST(KernelResult) kernels;
    KernelCounts kernel_counts;
    LIST(ExtraArm) extra_arms;
    OutputMatch match;
    bool shapes_to_test[BATCH_SHAPE_COUNT]; // at which the model's logits are not the host's
    bool shapes_off_cpu[BATCH_SHAPE_COUNT]; // at which the host's are further from the CPU's than rounding
                                            // explains
    int checked_context;                    // the longest, in tokens, whose output was found right; or 0
    int filled_context;                     // the same, of a server that ran as it is served; or 0
    const Finding *stock_fault;             // how stock's output is wrong, or NULL
    bool mends;                             // stock's output is wrong, and unlocked's is the host's
    LIST(CheckResult) checks;
    Verdict verdict;
    const Finding *cause; // of any verdict but `certified`
    Works works;
    Speeds speeds;
    const Finding *why_unsure, *why_rough; // behind WORKS_UNKNOWN and SPEEDS_ROUGH
    const Finding *noise;                  // why a round that was kept can't be trusted, or NULL
    bool shim_failed;          // the experiment was sound and the shim did not work: a finding, not a mistake
    const Finding *not_needed; // why the guest has no use for the shim, or NULL
    Findings notes;
    Steps pending;

    // What was measured. NULL where unknown.
    const char *title, *chip, *model, *model_label, *model_sha256, *build, *shim_sha256;
    const char *borrowed_name; // of a built-in model that the plan names, though it measured another file
    bool build_pinned;
    int build_number; // 0 where unknown
} Judgement;

// Says whether one process shows one fact. See process_facts.c.
typedef void Prover(const Judgement *j, const ParsedProcess *seen, CheckResult *c);

// A check reports with these. Each takes a reason, then any other fields of a Finding by name.
#define PASSES(result, ...) check_report(result, PASSED, (Finding){.reason = __VA_ARGS__})
#define DOUBTS(result, ...) check_report(result, UNKNOWN, (Finding){.reason = __VA_ARGS__})
#define FAILS(result, ...) check_report(result, FAILED, (Finding){.reason = __VA_ARGS__})
#define NOTES(j, ...) PUSH((j)->arena, (j)->notes, FINDING((j)->arena, __VA_ARGS__))
void check_report(CheckResult *result, CheckStatus status, Finding finding);

// The first of its faults with that class, or NULL.
const Finding *first_fault(const CheckResult *result, FindingClass class);
// Doubts for want of that arm: because the user left it out, or because it could not do the work.
void doubt_missing_arm(const Judgement *j, CheckResult *result, Role role);
// Doubts unless the unlocked arm has a result that is kept.
void doubt_if_unlocked_did_nothing(const Judgement *j, CheckResult *result);
// What a check found.
const Finding *finding_of(const Judgement *j, const Check *check);
// The last such process of that arm, or NULL.
const ParsedProcess *find_untimed(const Judgement *j, ProcessKind kind, const char *arm, const char *label);
const ParsedProcess *find_probe(const Judgement *j, Role role);
// The arm's probe; NULL if it is missing or failed.
const ParsedProcess *sound_probe(const Judgement *j, const Arm *arm);
// From the arm's first kept trial, with the probe filling the gaps.
Capabilities arm_capabilities(const Judgement *j, const Arm *arm);
typedef LIST(const ParsedProcess *) Runs;
// Every process: the trials, and then the untimed ones.
Runs all_processes(const Judgement *j);
// The processes that the plan is about and that gave a result, in the three arms, kept or not.
Runs successful_work(const Judgement *j);
// The second unlocked trial to crash, hang or give no result; or NULL.
const ParsedProcess *repeated_shim_failure(const Judgement *j);
// How stock failed, if the plan allows that, and it did so twice and never worked; or else NULL.
const Finding *stock_cannot_run(const Judgement *j);
// NULL when that arm has no samples.
const ArmFigure *figure_of(const WorkloadFigures *workload, Role role);
