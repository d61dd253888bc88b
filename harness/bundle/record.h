// A Record holds everything that a run collected, and no conclusions. It is the judge's only input.
// docs/internals/bundle.md describes its form on disk. Everything belongs to the arena.
#pragma once

#include "bundle/contents.h"
#include "engine/scorer.h"
#include "machine/machine.h"
#include "remote/supervised.h"

// The hashes of a model, a build or a library, as found on one machine.
typedef struct {
    const char *what; // "model", "build", "server", "shim", "probe", a plan's file, or "build:ARM"
    const char *machine;
    const char *name, *version; // as the lock file gives them
    const char *reported;       // the version that an installed program printed; or NULL
    const char *locked;         // the hash that the lock asks for, if it has one
    const char *start, *end;    // digests of `files`; `end` is NULL until the run is over
    Pairs files;
    const char *changed; // the name of a file that was not the same at the end; or NULL
    // How the files were hashed. It is "private" if some hashes were made with a private key, "packed" if
    // some files are tars that metalproof made, and otherwise NULL. Digests of different schemes can't be
    // compared.
    const char *scheme;
    double size; // of a model or another of the plan's files; 0 if unknown
} Pin;

// Trials are timed. The other kinds run outside the rounds.
typedef enum {
    KIND_TRIAL,
    KIND_PROBE,
    // The stock arm's work, run untimed to tell a broken shim from a broken set-up.
    KIND_CONTROL,
    // A scorer saves an arm's logits. The label is the mode's id.
    KIND_LOGITS,
    // Like KIND_LOGITS, but with the host's tensor kernels (M5 and later) left on, as in the timed trials.
    KIND_TIMED_LOGITS,
    // A scorer saves the CPU's logits. KIND_CPU_FLOAT computes in floating point, and KIND_CPU_ROUNDED rounds
    // activations to 8 bits. The label of both is the mode's `reference`.
    KIND_CPU_FLOAT,
    KIND_CPU_ROUNDED,
    // From format 1: a scorer on the CPU, whose logits were not kept.
    KIND_REFERENCE,
    // From format 1: an arm's scorer, which only printed its divergence from the CPU's logits.
    KIND_SCORE,
    // A command's first run in an arm, during which the host's GPU counter is read often.
    KIND_WARM_UP,
    // The plan's work on the host, with its tensor path turned off.
    KIND_NO_TENSOR_PATH,
    // A server returns the logprobs of some replies.
    KIND_LOGPROBS,
    // The same, after a prompt that nearly fills the server's context. The label is that context's size.
    KIND_CONTEXT,
    KIND_COUNT
} ProcessKind;
extern const char *const kind_names[KIND_COUNT];

// One process that was run.
typedef struct {
    const char *id; // the stem of its files in raw/
    ProcessKind kind;
    const char *arm;
    const char *label; // tells untimed processes of one kind apart
    int round, attempt;
    // The group of workloads that it ran, from 0. An arm runs one process for each group in a round. Negative
    // in an import.
    int group;
    Strings argv, env;
    int exit; // negative when unknown
    StopReason stopped;
    double started, seconds, cpu_seconds, slept_seconds;
    double waited_seconds;            // time spent waiting for a calm machine before it started
    const char *discarded;            // why its round was run again
    const char *out, *err, *readings; // the last two may be NULL
    // The hashes of its stdout and of the files that it wrote. NULL if its engine lists none.
    const char *written;
    // It did not inherit our environment, and got only `env` and a fixed set of basic variables.
    bool base_environment;
    // The hashes of its results before redaction, in order. Empty unless redaction changed a result.
    Strings digests;
    Logits logits;          // set only if kind_saves_logits(kind)
    const double *reported; // the divergence that a KIND_SCORE printed, which may be NAN; or NULL
    // If an earlier release ran this process, the bundle format of that release; otherwise 0. A later release
    // can resume the run, and may build its command lines differently.
    int format;
    // It was not run again: its output was cached from a run with the same chip, system, build and model.
    bool cached;
} Process;
typedef LIST(Process) Processes;

// The distance between two files of logits. `base` and `other` are the files' hashes.
typedef struct {
    const char *base, *other;
    Distance distance;
} Divergence;

// The state of the history at the time when this night's run began.
typedef struct {
    // The key of the series that the run joined. NULL outside a history, and before format 4.
    const char *series;
    // The sort time (Summary.order) of the latest night, or 0. This run sorts after it, even if the clock was
    // set back.
    double follows;
    bool baseline_lost; // the history had damaged nights, and no usable night of this plan
    // With --strict, the night is bad unless it is certified.
    bool strict;
    // If the night was bad when it was sealed: the name of its outcome, and why. Its report leads with these.
    const char *outcome, *alarm;
} HistoryPosition;

typedef struct {
    int format; // the format number of the manifest that was read, up to BUNDLE_FORMAT
    const char *tool;
    double began;      // seconds since 1970; other times count from here
    double resumed_at; // when this process resumed the run, or 0; not saved to disk
    bool imported;
    // An id for what the user asked for, computed by request_id. NULL in an import, and before format 3.
    const char *request;
    // The id in `request` was computed from words that this release withholds as secrets, so the same request
    // may get another id today.
    bool id_covers_secrets;
    // "KEY DIGEST", or NULL. DIGEST is a keyed hash of the withheld values, and KEY identifies the private
    // key that it was made with.
    const char *withheld;
    // Identifies the private key with which some results were hashed, or is NULL if none were. Two nights'
    // results can be compared only if they used the same key.
    const char *results_key;
    HistoryPosition position;
    double copying_seconds; // time spent fetching, hashing and copying files; NAN if unknown
    Plan plan;
    bool unread_input; // data came down a pipe to our stdin during the run, and no trial got it
    bool host_apart;   // the host runs its rounds separately, so that the VM can be stopped during them
    // If the stock arm proved slow, it runs only in the first `stock_rounds` rounds. 0 means every round.
    int stock_rounds;
    // The first context size, in tokens, that the check of the server tries. 0 if there is no such check.
    int context;
    ScoreModes modes;     // the modes that the run planned to score
    Grid grid;            // the kernels that those modes test: all of them, or those that the model uses
    const char *untested; // a weight type in the model that no kernel test covers; or NULL
    // Before format 4, scorers were not asked to log their graph splits, so their logs may lack that count.
    bool splits_were_not_asked;
    // A server's generation rate includes the first token, as it did under old rules. Only upgrade_as_counted
    // sets this.
    bool counts_first_token;
    LIST(Machine) machines;
    LIST(Pin) pins;
    Processes trials, untimed;
    LIST(Divergence) divergences;
    const char *shim_name; // NULL when the library is not here
    Bytes shim;
    Contents shim_source;
    Strings redacted;
} Record;

// The label of the probe that runs with a setting which the shim must refuse.
#define MALFORMED_PROBE "malformed"

// Whether a process of that kind runs the plan's work, and so prints figures.
bool kind_does_work(ProcessKind kind);

bool kind_gives_logprobs(ProcessKind kind);
// Whether such a process is the plan's own program or its server, rather than a probe or a scorer.
bool kind_runs_program(ProcessKind kind);

// Whether the plan's engine ever runs such a process. record_read refuses a process for which this is false,
// and the judge relies on that.
bool kind_suits_plan(ProcessKind kind, const Plan *plan);

// Whether a scorer of that kind runs on the arm's device, or on the CPU with or without rounding.
ScorePath kind_score_path(ProcessKind kind);
bool kind_saves_logits(ProcessKind kind);

// How many samples a process of that kind is asked to take in the arm.
int samples_asked(const Plan *plan, const Arm *arm, ProcessKind kind);

// From the M5 on, a host has tensor kernels that no guest has. Returns the NAME=VALUE that turns them off,
// for the processes whose output is the guest's reference. NULL on any other host.
const char *variable_for_reference(const Record *record);

// The run's default name, DATE-PLAN: its start time in UTC, and its plan's name.
const char *dated_name(Arena *a, const Record *record);

bool record_has_turn(const Record *record, const Arm *arm, int round);
// Whether the arm runs its rounds separately from the guest's (see Record.host_apart). Each round then has
// two parts, and either can be discarded without the other.
bool runs_apart(const Record *record, const Arm *arm);
// Counts the trials that a round needs, among the arms for which runs_apart equals `apart`.
size_t record_trials_in_round(const Record *record, int round, bool apart);

// These return NULL if the record has no such machine or pin.
const Machine *record_machine(const Record *record, const char *name);
const Machine *record_guest(const Record *record);
const Machine *record_host(const Record *record);
const Pin *record_pin(const Record *record, const char *what, const char *machine);
// The guest's pin of `what`, or the host's if the guest has none.
const Pin *record_any_pin(const Record *record, const char *what);
// Returns the recorded distance between two files of logits, or NULL if they were not compared.
const Distance *record_distance(const Record *record, const Logits *base, const Logits *other);
