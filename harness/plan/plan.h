// A plan says what to measure. docs/reference.md describes its JSON keys. Everything belongs to the arena.
#pragma once

#include "base/json_read.h"
#include "plan/shim.h"

#include <stddef.h>

typedef enum { STOCK, UNLOCKED, HOST, EXTRA } Role;
#define CORE_ARM_COUNT EXTRA // stock, unlocked and host are the three arms that a certificate is about
extern const char *const role_names[CORE_ARM_COUNT];

// MACHINE_OTHER is a machine that only an extra arm uses. Such a machine is named after its arm.
typedef enum { MACHINE_GUEST, MACHINE_HOST, MACHINE_OTHER } MachineRole;
extern const char *const machine_role_names[MACHINE_OTHER];

MachineRole machine_role(const char *name);

typedef struct {
    double swap_out_mib, swap_in_mib, other_cpu_cores, gpu_percent, other_vms, kld;
    double retries, calm_seconds, timeout_seconds;
} Limits;

typedef struct {
    const char *key;
    size_t offset; // the offset of its field in Limits
    double least, most;
} LimitKey;

// The keys of a plan's "limits", each with its allowed range. The list ends with a NULL key.
extern const LimitKey limit_keys[];

double limit_value(const Limits *limits, const LimitKey *key);

typedef struct {
    const char *workload;
    double medians[CORE_ARM_COUNT]; // NAN where none was published
} PublishedRow;

// Figures that someone else has published for this plan, and the set-up that gave them. `source` is NULL if
// the plan has none.
typedef struct {
    const char *source, *chip, *host_os, *guest_os, *image, *shim_sha256;
    const char *model, *model_sha256, *build; // model and build as the engine reports them
    double gpu_cores, guest_cores, guest_memory_gib, samples;
    Pairs settings;
    const char *method_differs; // how the published method differs from ours, or NULL
    LIST(PublishedRow) rows;
} Published;

enum {
    MAX_ROUNDS = 100,
    MAX_SAMPLES = 1000,
    MAX_WORKLOADS = 32,
    MAX_EXTRA_ARMS = 8,
    LEAST_CONTEXT = 256,
    USUAL_CONTEXT = 8192,
    MAX_CONTEXT = 1048576,
    MAX_TRIALS = 1000,
    MAX_TOTAL_SAMPLES = 50000
};

typedef struct {
    const char *name;
    Role role;
    MachineRole runs_on;
    const char *machine; // the name of the machine that it runs on
    const char *target;  // where to connect, if the arm has a machine of its own; else NULL
    const char *llama;   // the path of an extra arm's own llama.cpp build, on its machine
    bool shimmed;
    ShimProfile shim;
    Pairs env;
    Pairs flags; // an extra arm's own flags, which override those of every workload
    int samples;
} Arm;

// The unit of a figure that is a fraction of a whole rather than a speed.
#define SHARE_UNIT "share"

typedef enum { FROM_STDOUT, FROM_STDERR, FROM_WALL_TIME } FigureSource;

typedef struct {
    const char *name, *unit;
    bool lower_is_better;
    int group; // workloads of one group share a process
    int prompt, generate, depth;
    Pairs flags;       // the plan's flags and the workload's own; a switch has the value "true"
    FigureSource from; // for a command: where to read the figure from
    const char *json, *pattern;
} Workload;

// The default values for the keys that a plan leaves out. A bundle keeps its plan with all of these filled
// in.
typedef struct {
    const char *engine;
    int rounds; // rounded up to a multiple of balanced_rounds
    int samples, seed;
    bool full_stock;
    ShimProfile shim;
    Limits limits;
} PlanDefaults;
extern const PlanDefaults plan_defaults;

typedef struct Engine Engine;

typedef struct {
    const Json *source; // the document that was read
    const char *name, *title;
    const Engine *engine;
    const char *runner;        // the name that reports give to the program: the engine's, or its server's
    const void *settings;      // the engine's own settings, whose type only that engine knows
    const char *model, *build; // names in the lock, or NULL
    Pairs files;               // other pinned files, as pairs of placeholder and name in the lock
    bool rehearsal;
    bool imported; // the plan describes result files that were made by hand, so it lists no workloads
    int rounds, groups;
    int context; // the context size per request, in tokens, at which the server is checked; or 0
    // `context` is only a default, so it is lowered to fit the model's limit or the memory.
    bool context_may_shrink;
    Strings command; // the user's own words for the program, which may hold secrets
    // `command` was typed after "--", so runs with different arguments count as different work.
    bool words_name_the_work;
    bool one_sample; // the program can't be asked for more than one sample in a process
    bool inject_children;
    bool compare_output; // the check named `correct` compares the arms' outputs
    // The work may need the shim. A stock arm that fails is then reported as a finding, not as a broken
    // set-up.
    bool stock_may_fail;
    bool full_stock;          // stock takes part in every round, however slow it is
    bool stock_is_unable;     // the stock arm was asked for but failed twice, so it is not among `arms`
    Arm core[CORE_ARM_COUNT]; // all three, whether measured or not
    LIST(Arm) arms;           // the arms that are measured
    LIST(Workload) workloads;
    Limits limits;
    Published published;
} Plan;

#define PLAN_KEYS                                                                                            \
    "title engine rehearsal model build rounds samples arms extra_arms shim env limits published "           \
    "full_stock stock_is_unable"

#define CONTEXT_KEYS "context context_may_shrink"

// These are the first and last steps of reading a plan. The plan's engine reads its own keys in between, and
// engine/plan_reading.h runs all three steps.
void plan_read_names(JsonReader *r, Plan *plan);
void plan_read_schedule(JsonReader *r, const PlanDefaults *defaults, Plan *plan);
// Fills in `document`, a copy of the plan's source, with the values that were left to their defaults.
void plan_put_defaults(const Plan *plan, Json *document);

// Lists the plan's model and other files. Each pair is the file's key in the plan, such as "model", and the
// name of its pin in the lock.
Pairs plan_models(Arena *a, const Plan *plan);
// False for a plan that times nothing, and only checks output.
bool plan_has_trials(const Plan *plan);
// Whether the user typed arguments for the program that runs the plan's model.
bool plan_has_arguments(const Plan *plan);
// The plan as that arm runs it, with the arm's own flags in every workload. It belongs to the arena.
const Plan *plan_for_arm(Arena *a, const Plan *plan, const Arm *arm);
// Finds an arm by its name. Stock, unlocked and host are found even when they are not measured.
const Arm *plan_arm(const Plan *plan, const char *name);
// Returns the arm that has this role, or NULL if that arm is not measured.
const Arm *plan_role(const Plan *plan, Role role);
