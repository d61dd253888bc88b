// An engine is a benchmark program: how to call it and how to read what it prints. Nothing above
// this layer knows one engine from another. Results belong to the arena.
#pragma once

#include "plan/plan.h"

// What a build is made of, which decides how it is found, copied and hashed.
typedef enum {
    BUILD_LLAMA_CPP, // programs beside their llama and ggml libraries
    BUILD_DRIVER,    // a script of ours, and the Python that runs it
    BUILD_PROGRAM,   // one executable that each machine already has
} BuildKind;

typedef struct {
    BuildKind kind;
    const char *program; // a file name in the build, a compiled-in path, or a command
    const char *scorer;  // the build's program that checks correctness, or NULL
    bool has_help;       // both programs say with -h which flags they take
} Needs;

// Where things are on the machine that runs an arm.
typedef struct {
    const char *folder, *program;
    const char *interpreter, *scorer; // NULL where there is none
    const char *help, *scorer_help;   // NULL when unknown
    bool on_macos;
    int threads; // for a plan that names no count, where the machines would choose different ones; or 0
    Pairs files; // "model", and the plan's other files
} Tools;

typedef struct {
    const char *workload, *unit;
    Numbers samples;
    Pairs settings; // what must be equal wherever this workload ran; never a path
} Row;

typedef enum { GPU_UNSAID, GPU_METAL, GPU_PARTLY, GPU_NONE } GpuUse;

typedef struct {
    const char *problem; // why this is not the whole, sound output that was asked for; or NULL
    LIST(Row) rows;
    const char *chip, *model, *build; // NULL where the engine does not say
    const char *model_label;
    GpuUse gpu;
    const char *gpu_reason; // why not GPU_METAL
    const char *device;
} Output;

// What a process printed. Strings are borrowed.
typedef struct {
    const char *out, *err; // err is NULL for an import without one
    double seconds;
    int job;     // negative for an import, whose rows name themselves
    int samples; // asked for; 0 when unknown
} Printed;

// The correctness check: score each arm in each mode against a reference made on the CPU.
typedef struct {
    Strings (*modes)(Arena *a, const Plan *plan);
    // A setting of the plan that changes what is computed and that scoring does not repeat, or NULL.
    const char *(*unscored)(const Plan *plan);
    // `mode` is NULL for the reference.
    Strings (*command)(Arena *a, const Plan *plan, const Tools *tools, const char *mode, const char *text,
                       const char *reference);
    bool (*reference_is_sound)(const char *out, const char *err);
    // False when there is no figure at all. *divergence may be NAN.
    bool (*score)(const char *out, const char *err, double *divergence);
} Scorer;

typedef struct {
    const char *name;
    bool logs_capabilities; // otherwise the probe and the shim's status line are the proof
    const Scorer *scorer;   // NULL if it can't answer `correct`
    Needs (*needs)(const Plan *plan);
    bool (*command)(Arena *a, const Plan *plan, const Tools *tools, int job, int samples, Strings *argv,
                    Error *err);
    void (*read)(Arena *a, const Plan *plan, const Printed *printed, Output *output);
    // Whether an imported file is this engine's; NULL if it has no format of its own.
    bool (*recognises)(const char *json);
} Engine;

extern const Engine engine_llama_bench, engine_mlx, engine_command;

const Engine *engine_of(const Plan *plan);
const Engine *engine_recognising(const char *json);
// Reads with the engine, then checks the rows and samples against what the job asked for.
Output engine_read(Arena *a, const Plan *plan, const Printed *printed);
// Keeps the first problem.
PRINTF(3, 4) void output_problem(Arena *a, Output *output, const char *format, ...);
// Parts a file made with 2>&1 into its JSON and its log.
void split_mixed_output(Arena *a, const char *text, const char **json, const char **log);
