// A plan: what to measure. docs/plans.md is the reference. Everything belongs to the arena.
#pragma once

#include "base/json.h"

enum {
    MAX_ROUNDS = 100,
    MAX_SAMPLES = 1000,
    MAX_WORKLOADS = 32,
    MAX_EXTRA_ARMS = 5,
    MAX_TOTAL_SAMPLES = 50000
};

typedef enum { STOCK, UNLOCKED, HOST, EXTRA } Role;
extern const char *const role_names[EXTRA];

typedef struct {
    int family_max;
    double threadgroup_memory;
    double working_set; // 0 leaves it alone
} ShimProfile;

typedef struct {
    const char *name;
    Role role;
    const char *machine; // "guest", "host", or the arm's own name when it has its own target
    const char *target;  // set only in that last case
    const char *llama;   // an extra arm's own build, on its machine
    bool shimmed;
    ShimProfile shim;
    Pairs env;
    int samples;
} Arm;

typedef struct {
    const char *name, *unit;
    bool lower_is_better;
    int job; // workloads of one job share a process
    int prompt, generate, depth;
    Pairs flags;                       // the plan's and its own; a switch has the value "true"
    const char *from, *json, *pattern; // where a command's figure is read
} Workload;

typedef struct {
    double swap_out_mib, other_cpu_cores, gpu_percent, other_vms, kld;
    double retries, calm_seconds, timeout_seconds;
} Limits;

typedef struct {
    const char *workload;
    double medians[EXTRA]; // NAN where none was published
} PublishedRow;

// Someone else's table for the same work. Absent when `source` is NULL.
typedef struct {
    const char *source, *chip, *host_os, *guest_os, *image, *shim_sha256;
    const char *model, *model_sha256, *build; // model and build as the engine reports them
    double gpu_cores, guest_cores, guest_memory_gib, samples;
    Pairs settings;
    LIST(PublishedRow) rows;
} Published;

typedef struct {
    const Json *source; // what was read, with the overrides in it: a bundle keeps this
    const char *name, *title, *engine;
    const char *model, *build; // names in the lock, or NULL
    Pairs files;               // more pinned files: placeholder, name in the lock
    bool rehearsal;
    int rounds, jobs, seed;
    Strings command;
    bool inject_children;
    Arm core[EXTRA]; // all three, whether measured or not
    LIST(Arm) arms;  // those measured
    LIST(Workload) workloads;
    Limits limits;
    Strings loosened; // why this plan can't certify
    Published published;
} Plan;

// From the command line. Zero changes nothing.
typedef struct {
    const char *arms;
    bool without_host;
    int rounds, samples, timeout;
} Overrides;

#define BUILTIN_PLANS "rehearsal tinyllama gemma muse mlx"

// `name` is a built-in plan or a file.
bool plan_load(Arena *a, const char *name, const Overrides *overrides, Plan *plan, Error *err);
// Reads the object `source` of an open document. A plan made for an import may have no workloads.
void plan_read(JsonReader *r, const Json *source, bool imported, Plan *plan);
// The one setting that may change under a run, since it bears on no figure.
void plan_set_timeout(Plan *plan, int seconds);
const Arm *plan_arm(const Plan *plan, const char *name);
// NULL when that arm is not measured.
const Arm *plan_role(const Plan *plan, Role role);
// As llama-bench names a test: pp512, tg128, pp512+tg128 @ d512.
const char *workload_name(Arena *a, int prompt, int generate, int depth);
// Rounds after which every arm has had every place and every predecessor equally often.
int balanced_rounds(size_t arms);
// Which arm runs at `place` of `round`, both counted from 0.
size_t balanced_arm(size_t arms, int round, size_t place);
