// An engine is one kind of benchmark, such as llama-bench or a command of the user's. Each is a folder under
// engines/, and the rest of the harness reaches it only through the hooks below.
//
// These hooks are pure: they read a plan or a process's output, and touch no machine. The hooks that do are
// in prepare/engine_io.h. A hook may be NULL unless it is marked as required. Returned values belong to the
// arena.
#pragma once

#include "engine/output.h"
#include "engine/scorer.h"

// From the M5 on, a host has a "tensor path": faster kernels that no guest has. This variable turns it off in
// a ggml program, so that the host runs the same kernels as a guest.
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
    // Returns why a valid plan can't be run, or NULL. This is separate from read_plan, because the plan in a
    // sealed bundle must always be readable.
    const char *(*refusal)(Arena *a, const Plan *plan);
    // Writes the defaults that read_plan applied into a copy of the plan's document, for the bundle.
    void (*put_defaults)(const Plan *plan, Json *document);
    // Edits a copy of the plan's document to suit the run's machines. `cores` is the core count of the
    // smaller machine, or 0 if unknown. Returns false if it changed nothing.
    bool (*fit)(const Plan *plan, int cores, Json *document);

    // Starting a process.
    BuildSpec (*build_spec)(const Plan *plan); // required
    // The command line of a trial, for one group of workloads. Required if the plan has workloads.
    bool (*command)(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err);
    // The command line that asks for the log-probabilities behind some replies.
    Strings (*logprobs_command)(Arena *a, const Plan *plan, const StagedBuild *build, Questions questions);
    // When the unlocked arm fails, the stock arm repeats the work as a control. This returns how many samples
    // the control needs to cover the work that failed. Without this hook, stock takes its usual number.
    int (*control_samples)(const Plan *plan);
    bool gets_base_environment;      // if any arm is remote, the program inherits no variables in any arm
    const char *without_tensor_path; // the NAME=VALUE that turns off the host's tensor path
    const char *verbose_flag;        // makes the program say why the GPU failed
    const char *failure_hint;        // added to the error when the benchmark fails without the shim

    // Reading what a process printed.
    // Fills in one row of samples for each workload of the group. Required if the plan has workloads.
    void (*read)(Arena *a, const Plan *plan, const RawOutput *printed, Output *output);
    // Reads what logprobs_command printed.
    void (*read_logprobs)(Arena *a, const RawOutput *printed, Output *output);
    // engine/metal_log.c reads every log as if llama.cpp wrote it. This hook corrects the fields for which
    // that is wrong for this engine's program.
    void (*correct_log)(Capabilities *logged);
    // Whether a file that `import` was given is this engine's output.
    bool (*recognises)(const char *json);
    // The program does not log what the Metal device can do, so the probe and the shim's status line must
    // prove that instead.
    bool log_lacks_capabilities;
    // The timed samples cover all of the work, so the rest of a trial's time went on loading and warming up.
    bool samples_cover_work;

    // Judging.
    const Scorer *scorer; // saves logits, which outputs/logits/ compares
    // The plan's model is a GGUF file, so a server can be checked with it, and `serve` can serve it.
    bool has_gguf_model;
    // Returns the arguments that a trial's command line may have. Without this hook, the check `same-work`
    // can't pass.
    ExpectedArgs (*expected_args)(Arena *a, const Plan *plan, int group);
    // Returns a flag of the plan that leaves work on the CPU, or NULL. `has_all_layers` says that the log
    // shows every layer on the GPU, in which case a flag that only sets the number of GPU layers is harmless.
    const char *(*flag_for_cpu)(const Plan *plan, bool has_all_layers);
    // Returns why the shim was not loaded into that process, if the cause is the way that the user started
    // the program. Otherwise returns NULL.
    const struct Finding *(*why_shim_was_dropped)(const struct Judgement *j,
                                                  const struct ParsedProcess *seen);
    // These add the engine's own rules to the checks `pins` and `correct`.
    void (*check_pins)(const struct Judgement *j, struct CheckResult *c);
    void (*check_output)(const struct Judgement *j, struct CheckResult *c);

    // Publishing.
    // Whether `word`, after `previous` in the plan's command, holds a value that the judge reads. Such a
    // value is never redacted.
    bool (*judges_value)(Arena *a, const char *previous, const char *word);
    // Whether the text is the path of a file that the plan pins or stages. Such a path is not a secret.
    bool (*is_public_path)(Arena *a, const Plan *plan, const char *text);
    // The relative path by which the user named one of the plan's files, or NULL.
    const char *(*typed_path)(const Plan *plan, const char *key);
    // Adds the engine's own options to `request`, from which plan/request_words.h builds the command that
    // repeats the run. A value may hold {KEY} for one of the plan's files. Returns text to append to that
    // command, or NULL.
    const char *(*repeat_words)(Arena *a, const Plan *plan, Json *request);
};

// Defined by engines/table.c, and ends with NULL.
extern const Engine *const engines[];

// Replaces each {KEY} in the word with that key's value in `files`, which is a staged path or a pin's name.
// {model} is left as it is.
const char *with_files(Arena *a, const char *word, Pairs files);

// NULL if the plan's program has no way to save its logits.
const Scorer *scorer_of(const Plan *plan);
// Returns the name of an environment variable in the plan that llama.cpp reads in place of a flag, or NULL.
// Such a variable changes the work in a way that the scorer's modes do not follow.
const char *unscored_variable(const Plan *plan);

// Reads with the engine, then checks the rows and samples against what the group asked for.
Output engine_read(Arena *a, const Plan *plan, const RawOutput *printed);
