// A plan: what to measure. docs/reference.md is the reference. Everything belongs to the arena.
#pragma once

#include "base/json_read.h"
#include "plan/shim.h"

#include <stddef.h>

typedef enum { STOCK, UNLOCKED, HOST, EXTRA } Role;
#define CORE_ARM_COUNT EXTRA // the roles before it are the three that a certificate is about
extern const char *const role_names[CORE_ARM_COUNT];

// A machine that is neither guest nor host is an extra arm's own, and has that arm's name.
typedef enum { MACHINE_GUEST, MACHINE_HOST, MACHINE_OTHER } MachineRole;
extern const char *const machine_role_names[MACHINE_OTHER];

MachineRole machine_role(const char *name);

typedef struct {
    double swap_out_mib, swap_in_mib, other_cpu_cores, gpu_percent, other_vms, kld;
    double retries, calm_seconds, timeout_seconds;
} Limits;

typedef struct {
    const char *key;
    size_t offset; // of its field
    double least, most;
} LimitKey;

// Ends with a NULL key.
extern const LimitKey limit_keys[];

double limit_value(const Limits *limits, const LimitKey *key);

typedef struct {
    const char *workload;
    double medians[CORE_ARM_COUNT]; // NAN where none was published
} PublishedRow;

// Absent when `source` is NULL.
typedef struct {
    const char *source, *chip, *host_os, *guest_os, *image, *shim_sha256;
    const char *model, *model_sha256, *build; // model and build as the engine reports them
    double gpu_cores, guest_cores, guest_memory_gib, samples;
    Pairs settings;
    const char *method_differs; // how its method is not ours, or NULL
    LIST(PublishedRow) rows;
} Published;

enum {
    MAX_ROUNDS = 100,
    MAX_SAMPLES = 1000,
    MAX_WORKLOADS = 32,
    MAX_EXTRA_ARMS = 5,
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
    const char *machine; // that machine's name
    const char *target;  // set only for a machine of its own
    const char *llama;   // an extra arm's own build, on its machine
    bool shimmed;
    ShimProfile shim;
    Pairs env;
    int samples;
} Arm;

// The unit of a figure that is a part of a whole, and no speed.
#define SHARE_UNIT "share"

typedef enum { FROM_STDOUT, FROM_STDERR, FROM_WALL_TIME } FigureSource;

typedef struct {
    const char *name, *unit;
    bool lower_is_better;
    int group; // workloads of one group share a process
    int prompt, generate, depth;
    Pairs flags;       // the plan's and its own; a switch has the value "true"
    FigureSource from; // where a command's figure is read
    const char *json, *pattern;
} Workload;

// What a plan gets where it is silent. A bundle keeps its plan with all of these filled in.
typedef struct {
    const char *engine;
    int rounds; // raised to the next number that balances the arms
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
    const char *runner;        // what does the work, as a reader would name it: the engine, or its server
    const void *settings;      // the engine's own; only its file knows their type
    const char *model, *build; // names in the lock, or NULL
    Pairs files;               // more pinned files: placeholder, name in the lock
    bool rehearsal;
    bool imported; // it stands for files that were made by hand, so it lists no workloads
    int rounds, groups;
    int context;              // of one request, at which the model's server is checked; or 0
    bool context_may_shrink;  // it is only a default, so the model's limit and short memory lower it
    Strings command;          // the user's own words for the program, which may hold secrets
    bool words_name_the_work; // they were typed after "--", so a run with other words is other work
    bool one_sample;          // a process can't be told to give more
    bool inject_children;
    bool compare_output;      // `correct` compares the arms' results
    bool stock_may_fail;      // work that only runs with the shim is a finding, and no fault of the set-up
    bool full_stock;          // stock takes part in every round, however slow it is
    bool stock_is_unable;     // it was asked for, failed twice, and so is not among `arms`
    Arm core[CORE_ARM_COUNT]; // all three, whether measured or not
    LIST(Arm) arms;           // those measured
    LIST(Workload) workloads;
    Limits limits;
    Published published;
} Plan;

#define PLAN_KEYS                                                                                            \
    "title engine rehearsal model build rounds samples arms extra_arms shim env limits published "           \
    "full_stock stock_is_unable"

#define CONTEXT_KEYS "context context_may_shrink"

// A plan is read in three steps, of which its engine does the second; see engine/plan_reading.h.
void plan_read_names(JsonReader *r, Plan *plan);
void plan_read_schedule(JsonReader *r, const PlanDefaults *defaults, Plan *plan);
// Writes what those two steps took from the defaults into `document`, a copy of the source.
void plan_put_defaults(const Plan *plan, Json *document);

// The model and the plan's other files: what each is called in the plan, and in the lock.
Pairs plan_models(Arena *a, const Plan *plan);
// False for a plan that times nothing, and only checks output.
bool plan_has_trials(const Plan *plan);
// Whether the user typed arguments for the program that runs the plan's model.
bool plan_has_arguments(const Plan *plan);
// Stock, unlocked and host are found even when they are not measured.
const Arm *plan_arm(const Plan *plan, const char *name);
// NULL when that arm is not measured.
const Arm *plan_role(const Plan *plan, Role role);
