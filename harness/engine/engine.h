// An engine is a benchmark program: how to call it and how to read what it prints. Nothing above
// this layer knows one engine from another. Results belong to the arena.
#pragma once

#include "engine/output.h"
#include "engine/scorer.h"

// Keeps a ggml program on an M5 host to the kernels that a guest has.
#define GGML_WITHOUT_TENSOR_PATH "GGML_METAL_TENSOR_DISABLE=1"

enum { MAX_WRITTEN_FILES = 1000 };

// What a program of the user's finds when it starts. Paths are relative to its working folder.
typedef struct {
    Pairs places;      // where a copy of each of the plan's files lies, if not in ../KEY
    Strings folders;   // made empty, for its output
    Strings packed;    // those of the files that are a tar of a folder, which is unpacked at its place
    const char *input; // the file that is its stdin; or NULL
    bool real_home;    // it has the machine's own, and not a fresh one for each arm
    bool relative;     // the program is given relative paths, which read the same in every arm
} FolderLayout;

// Whether the relative path is in the trial's working folder, or in a folder beside it.
bool is_place_in_trial(const char *path);

typedef struct {
    const char *name;
    const char *plan_keys; // its own, beside those of every plan
    // Reads those keys into the plan's workloads, groups and command.
    void (*read_plan)(JsonReader *r, const PlanDefaults *defaults, Plan *plan);
    // Why a plan that was read can't be run, or NULL. Kept apart from reading, since a sealed plan must
    // always open. May be NULL.
    const char *(*refusal)(Arena *a, const Plan *plan);
    // Writes the defaults that reading took into a copy of the plan's document. NULL with no workloads.
    void (*put_defaults)(const Plan *plan, Json *document);
    // Edits that document for machines of so few cores. False if the plan stays as it is. May be NULL.
    bool (*fit_cores)(const Plan *plan, int cores, Json *document);
    bool logs_capabilities;  // otherwise the probe and the shim's status line are the proof
    bool samples_cover_work; // all the rest of a trial is loading and warming up
    bool samples_differ;     // each sample is other work, so that fewer samples are less work
    bool is_untimed;         // it has no workloads and no trials: its scorer's processes are all of its work
    bool has_gguf_model;     // so `serve` can serve what it measured
    bool serves;             // it measures a server
    bool gets_base_environment; // the program inherits no variables, once any arm is remote
    // Set for an engine that runs the user's own program. Such a program gets an untimed run
    // first and a folder of its own, and its log is not assumed to be llama.cpp's.
    const FolderLayout *(*folder_layout)(const Plan *plan);
    const char *without_tensor_path; // a variable that keeps a host on a guest's kernels; or NULL
    const char *verbose_flag;        // that makes the program say why the GPU failed; or NULL
    const Scorer *scorer;            // NULL if it has none
    BuildSpec (*build_spec)(const Plan *plan);
    bool (*command)(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err);
    // Like `command`, for the probabilities behind some replies. NULL if the program has none.
    Strings (*logprobs_command)(Arena *a, const Plan *plan, const StagedBuild *build, Questions questions);
    ExpectedArgs (*planned)(Arena *a, const Plan *plan, int group);
    // Whether a word of the plan's command, after `previous`, has a value that the judge reads. May be NULL.
    bool (*judges_value)(Arena *a, const char *previous, const char *word);
    // A flag of the plan that leaves work on the CPU, or NULL. A count of layers is none if the log has them
    // all on the GPU. May be NULL.
    const char *(*flag_for_cpu)(const Plan *plan, bool has_all_layers);
    void (*read)(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
    // Whether an imported file is this engine's; NULL if it has no format of its own.
    bool (*recognises)(const char *json);
} Engine;

// One row for each engine. Its file defines engine_NAME.
#define ENGINES(ROW) ROW(llama_bench) ROW(mlx) ROW(command) ROW(server) ROW(kernels)

#define DECLARE_ENGINE(name) extern const Engine engine_##name;
ENGINES(DECLARE_ENGINE)

// Ends with NULL.
extern const Engine *const engines[];

// The word with each {KEY} replaced by its value in `files`: a staged path, or the name of a pin.
const char *with_files(Arena *a, const char *word, Pairs files);
const Engine *engine_of(const Plan *plan);
// NULL if the plan's program has no way to save its logits.
const Scorer *scorer_of(const Plan *plan);
// A variable of the plan that stands for a flag, and so may change the work behind the scorer's back; or
// NULL.
const char *unscored_variable(const Plan *plan);
const Engine *engine_recognising(const char *json);
// Reads with the engine, then checks the rows and samples against what the group asked for.
Output engine_read(Arena *a, const Plan *plan, const RawOutput *printed);
