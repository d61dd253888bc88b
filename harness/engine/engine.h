// An engine is one kind of benchmark, such as llama-bench or a command of the user's. Each is a folder under
// engines/, and the rest of the harness reaches it only through the hooks below.
//
// These hooks are pure: they read a plan or a process's output, and touch no machine. The hooks that do are
// in prepare/engine_io.h. A hook may be NULL unless it is marked as required. Results belong to the arena.
#pragma once

#include "engine/output.h"
#include "engine/scorer.h"
#include "judge/checks.h"

// Keeps a ggml program on an M5 host to the kernels that a guest has.
#define GGML_WITHOUT_TENSOR_PATH "GGML_METAL_TENSOR_DISABLE=1"

// The judge's types, which some hooks are handed.
struct Judgement;
struct CheckResult;
struct ParsedProcess;
struct Finding;

struct Engine {
    const char *name;          // required: the value of "engine" in a plan
    const struct EngineIo *io; // its hooks that do I/O; see prepare/engine_io.h

    // Reading a plan.
    const char *plan_keys; // required: its own keys, separated by spaces
    // Required. Reads those keys into the plan's workloads, groups and command.
    void (*read_plan)(JsonReader *r, const PlanDefaults *defaults, Plan *plan);
    // Why a plan that was read can't be run, or NULL. This is apart from reading, because the plan in a
    // sealed bundle must always open.
    const char *(*refusal)(Arena *a, const Plan *plan);
    // Writes the defaults that read_plan applied into a copy of the plan's document, for the bundle.
    void (*put_defaults)(const Plan *plan, Json *document);
    // Edits such a copy to suit the run's machines, of which the smaller has `cores` (0 if unknown). Returns
    // false if it changed nothing.
    bool (*fit)(const Plan *plan, int cores, Json *document);

    // Starting a process.
    BuildSpec (*build_spec)(const Plan *plan); // required
    // The command line of a trial, for one group of workloads. Required if the plan has workloads.
    bool (*command)(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err);
    // The command line that asks for the log-probabilities behind some replies.
    Strings (*logprobs_command)(Arena *a, const Plan *plan, const StagedBuild *build, Questions questions);
    // The samples that the stock arm must take to repeat the work at which the unlocked arm failed. Without
    // this hook, stock takes its usual number.
    int (*control_samples)(const Plan *plan);
    bool gets_base_environment;      // if any arm is remote, the program inherits no variables in any arm
    const char *without_tensor_path; // NAME=VALUE that keeps an M5 host to the kernels that a guest has
    const char *verbose_flag;        // makes the program say why the GPU failed
    const char *failure_hint;        // added to the error when the benchmark fails without the shim

    // Reading what a process printed.
    // Fills in one row of samples for each workload of the group. Required if the plan has workloads.
    void (*read)(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
    // Reads what logprobs_command printed.
    void (*read_logprobs)(Arena *a, const RawOutput *printed, Output *output);
    // Corrects what engine/metal_log.c made of the log, where that takes the program for llama.cpp.
    void (*correct_log)(Capabilities *logged);
    // Whether a file that `import` was given is this engine's output.
    bool (*recognises)(const char *json);
    bool log_lacks_capabilities; // so the probe and the shim's status line must prove those
    bool samples_cover_work;     // the rest of a trial's time is loading and warming up

    // Judging.
    const Scorer *scorer; // saves logits, which outputs/logits/ compares
    bool has_gguf_model;  // so a server can be checked with the plan's model, and `serve` can serve it
    // What a trial's command line may hold. Without this hook, `same-work` can't pass.
    ExpectedArgs (*expected_args)(Arena *a, const Plan *plan, int group);
    // A flag of the plan that leaves work on the CPU, or NULL. With `has_all_layers`, the log shows every
    // layer on the GPU, so a flag that only counts layers is harmless.
    const char *(*flag_for_cpu)(const Plan *plan, bool has_all_layers);
    // Why the shim never got into that process, if the cause lies in how the user started it; or NULL.
    const struct Finding *(*why_shim_was_dropped)(const struct Judgement *j,
                                                  const struct ParsedProcess *seen);
    // These add the engine's own rules to the checks `pins` and `correct`.
    void (*check_pins)(const struct Judgement *j, struct CheckResult *c);
    void (*check_output)(const struct Judgement *j, struct CheckResult *c);

    // Publishing.
    // Whether `word`, after `previous` in the plan's command, holds a value that the judge reads. Such a
    // value is never redacted.
    bool (*judges_value)(Arena *a, const char *previous, const char *word);
    // Whether the text is a path that the plan pins or lays out, and so no secret.
    bool (*is_public_path)(Arena *a, const Plan *plan, const char *text);
    // The relative path by which the user named one of the plan's files, or NULL.
    const char *(*typed_path)(const Plan *plan, const char *key);
    // Adds the engine's own options to the request that would repeat the run; see plan/request_words.h. A
    // value may hold {KEY} for one of the plan's files. Returns text for the end of that command line, or
    // NULL.
    const char *(*repeat_words)(Arena *a, const Plan *plan, Json *request);
};

// Defined by engines/table.c, and ends with NULL.
extern const Engine *const engines[];

// The word with each {KEY} replaced by its value in `files`: a staged path, or the name of a pin.
const char *with_files(Arena *a, const char *word, Pairs files);

// NULL if the plan's program has no way to save its logits.
const Scorer *scorer_of(const Plan *plan);
// A variable of the plan that stands for one of llama.cpp's flags, or NULL. Such a variable changes the work,
// and the scorer would not know.
const char *unscored_variable(const Plan *plan);

// Reads with the engine, then checks the rows and samples against what the group asked for.
Output engine_read(Arena *a, const Plan *plan, const RawOutput *printed);
