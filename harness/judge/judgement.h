// The judge's conclusions about one record, and helper functions that the checks share. A judgement belongs
// to the arena and borrows from the record.
#pragma once

#include "engine/scorer.h"
#include "judge/observe.h"
#include "judge/stats.h"

typedef enum { CERTIFIED, PARTIAL, REHEARSAL, REJECTED, VERDICT_COUNT } Verdict;
// Besides its verdict, a run answers two questions: does the shim work here, and can the speeds be trusted?
typedef enum { WORKS_UNKNOWN, WORKS_YES, WORKS_NO } Works;
typedef enum { SPEEDS_NONE, SPEEDS_CLEAN, SPEEDS_ROUGH } Speeds;

typedef struct {
    int round;
    Numbers samples;
} ProcessSamples;

typedef struct {
    const Arm *arm;
    LIST(ProcessSamples) processes;
    Numbers logs; // the logarithm of each process's median, in the same order
    size_t n;
    Estimate median;
    double min, max;
    // Ratios to the other arms. Above 1 is always better, even for a figure where lower is better.
    Estimate over_stock, over_host, over_unlocked;
    Numbers gains;             // the log of over_stock in each round; empty in an import
    Numbers gains_on_unlocked; // the same for over_unlocked
    // How many milliseconds longer than on the host one generated token takes. It has no value unless the
    // workload only generates.
    Estimate added_ms;
} ArmFigure;

// A change of speed smaller than this fraction is treated as no change.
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
    double divergence; // the KL divergence from the CPU; NAN if the output is not finite
    double from_host;  // the unlocked arm's KL divergence from the host; NAN if they were not compared
    bool identical;    // the logits are identical to the host's
    int positions;     // how many positions were scored; 0 if unknown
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
    Distance distance; // from the host's logits, or from the CPU's if there is no host
    // Why the kernel differs or was not run, or NULL. The finding's status is the one that the check reports.
    const Finding *reason;
} CellResult;

typedef struct {
    const char *name;
    CellResult worst;
    LIST(CellResult) cells;
} KernelResult;

typedef struct Check Check;

typedef struct CheckResult {
    const Check *check;
    Finding finding; // the first finding with the worst status; an adverse doubt outranks other doubts
    Findings faults; // the first of each kind of doubt or failure
    bool has_passed; // the check reported a pass, even if it also reported something worse
    Arena *arena;
} CheckResult;

// Evidence that the record lacks, and that the collector could still get. Each output check fills in the
// fields that it needs, and only that check reads them.
typedef struct {
    const struct OutputCheck *check;
    ProcessKind kind; // a process to run, in the arm of that role
    Role role;
    const Process *base, *other; // two processes whose logits must be compared
    const ScoreMode *mode;       // a mode to score until the judge needs nothing more for it
    const GridCell *cell;        // a kernel to test
    bool tests_host;             // also compare the host with the CPU, since the host is in doubt
    Question question;           // a reply whose log-probabilities are wanted
    int context;                 // the size of context at which to check a server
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
    // The batch shapes at which the guest's logits differ from the host's, so that kernel tests are needed.
    bool shapes_to_test[BATCH_SHAPE_COUNT];
    // The batch shapes at which the host's logits are further from the CPU's than rounding explains.
    bool shapes_off_cpu[BATCH_SHAPE_COUNT];
    int checked_context;        // the longest context, in tokens, whose output was right; or 0
    int filled_context;         // like checked_context, but counting only the server's full-context check
    const Finding *stock_fault; // how stock's output is wrong, or NULL
    bool mends;                 // the shim fixes the output: stock's is wrong, and unlocked's is right
    LIST(CheckResult) checks;
    Verdict verdict;
    const Finding *cause; // the reason for any verdict other than `certified`
    Works works;
    Speeds speeds;
    const Finding *why_unsure, *why_rough; // the reasons for WORKS_UNKNOWN and SPEEDS_ROUGH
    const Finding *noise;                  // why a round that was kept can't be trusted, or NULL
    bool shim_failed;          // the shim did not work, and no mistake in the set-up explains that
    const Finding *not_needed; // why the guest has no use for the shim, or NULL
    Findings notes;
    Steps pending;

    // What was measured. NULL where unknown.
    const char *title, *chip, *model, *model_label, *model_sha256, *build, *shim_sha256;
    const char *borrowed_name; // a built-in model's name that the plan uses for another file, or NULL
    bool build_pinned;
    int build_number; // 0 where unknown
} Judgement;

// Reports to `c` whether one process shows one fact, such as having run on the GPU. See process_facts.c.
typedef void Prover(const Judgement *j, const ParsedProcess *seen, CheckResult *c);

// A check reports with these. Each takes a reason, then any other fields of a Finding by name.
#define PASSES(result, ...) check_report(result, PASSED, (Finding){.reason = __VA_ARGS__})
#define DOUBTS(result, ...) check_report(result, UNKNOWN, (Finding){.reason = __VA_ARGS__})
#define FAILS(result, ...) check_report(result, FAILED, (Finding){.reason = __VA_ARGS__})
#define NOTES(j, ...) PUSH((j)->arena, (j)->notes, FINDING((j)->arena, __VA_ARGS__))
void check_report(CheckResult *result, CheckStatus status, Finding finding);

// Returns the first of the check's faults that has this class, or NULL.
const Finding *first_fault(const CheckResult *result, FindingClass class);
// Reports a doubt because that arm is missing: either the user left it out, or it could not do the work.
void doubt_missing_arm(const Judgement *j, CheckResult *result, Role role);
// Reports a doubt unless the unlocked arm has a successful result that was not discarded.
void doubt_if_unlocked_did_nothing(const Judgement *j, CheckResult *result);
// What a check found.
const Finding *finding_of(const Judgement *j, const Check *check);
// The arm's last untimed process with that kind and label, or NULL.
const ParsedProcess *find_untimed(const Judgement *j, ProcessKind kind, const char *arm, const char *label);
const ParsedProcess *find_probe(const Judgement *j, Role role);
// The arm's probe; NULL if it is missing or failed.
const ParsedProcess *sound_probe(const Judgement *j, const Arm *arm);
// The device's capabilities as logged by the arm's first kept trial, with any gaps filled in from its probe.
Capabilities arm_capabilities(const Judgement *j, const Arm *arm);
typedef LIST(const ParsedProcess *) Runs;
// Every process: the trials, and then the untimed ones.
Runs all_processes(const Judgement *j);
// The processes of stock, unlocked and host that did the plan's work (see is_the_work) and gave a result,
// including those that were discarded.
Runs successful_work(const Judgement *j);
// If at least two unlocked trials crashed, hung or gave no result, in ways that may be the shim's fault,
// returns the second of them. Otherwise returns NULL.
const ParsedProcess *repeated_shim_failure(const Judgement *j);
// Returns stock's last failure if the plan allows stock to fail, and stock failed at least twice and never
// succeeded. Otherwise returns NULL.
const Finding *stock_cannot_run(const Judgement *j);
// Returns the workload's figure for the arm with this role, or NULL if that arm has no samples.
const ArmFigure *figure_of(const WorkloadFigures *workload, Role role);
