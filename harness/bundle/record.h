// Everything that was collected, and nothing that was concluded: the judge's whole input.
// docs/internals/bundle.md describes its form on disk. Everything belongs to the arena.
#pragma once

#include "bundle/contents.h"
#include "engine/scorer.h"
#include "machine/machine.h"
#include "remote/supervised.h"

// A model, build or library as one machine had it.
typedef struct {
    const char *what; // "model", "build", "server", "shim", "probe", a plan's file, or "build:ARM"
    const char *machine;
    const char *name, *version; // as the lock file gives them
    const char *reported;       // the version that an installed program printed; or NULL
    const char *locked;         // the hash that the lock asks for, if it has one
    const char *start, *end;    // digests of `files`; `end` is NULL until the run is over
    Pairs files;
    const char *changed; // the name of a file that was not the same at the end; or NULL
    // "private" if some of the hashes are keyed, "packed" if some of the files are tars of ours, and else
    // NULL. Two digests can be compared only if this is the same.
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
    // The same on a host with its tensor path left on, as it is in the timed trials.
    KIND_TIMED_LOGITS,
    // A scorer saves the CPU's logits: in floating point here, and with activations rounded to 8 bits in the
    // next kind. The label of both is the mode's `reference`.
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
    int group; // which process of its arm's turn this is, from 0; negative in an import
    Strings argv, env;
    int exit; // negative when unknown
    StopReason stopped;
    double started, seconds, cpu_seconds, slept_seconds;
    double waited_seconds;            // for calm, before it
    const char *discarded;            // why its round was run again
    const char *out, *err, *readings; // the last two may be NULL
    const char
        *written; // the hashes of its stdout and of the files that it wrote; NULL if its engine lists none
    bool base_environment; // it had only the base variables beside `env`
    Strings digests; // of its results before redaction, in order; empty unless redaction changed some result
    Logits logits;   // of the kinds that save some
    const double *reported; // the divergence that a KIND_SCORE printed, which may be NAN; or NULL
    // If an earlier release ran this process, the bundle format of that release; otherwise 0. A later release
    // can resume the run, and may build its command lines differently.
    int format;
    bool cached; // taken from the cache, where an earlier process left it for the same chip, system, build
                 // and model
} Process;
typedef LIST(Process) Processes;

// How far one file of logits is from another, each known by its hash.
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
    int format; // of the manifest that was read; see manifest.h
    const char *tool;
    double began;      // seconds since 1970; other times count from here
    double resumed_at; // when this process took the run up again, or 0. It is not saved
    bool imported;
    // The id of the user's request; see prepare/request.h. NULL in an import, and before format 3.
    const char *request;
    // The id in `request` was computed from words that this release withholds as secrets, so the same request
    // may get another id today.
    bool id_covers_secrets;
    // "KEY DIGEST", or NULL. DIGEST is a keyed hash of the withheld values, and KEY identifies the private
    // key that it was made with.
    const char *withheld;
    // Names the key with which some results were hashed, or NULL if none were. Two nights' results can be
    // compared only if this is the same.
    const char *results_key;
    HistoryPosition position;
    double copying_seconds; // fetching, hashing and copying; NAN if unknown
    Plan plan;
    bool unread_input; // data came down a pipe to our stdin during the run, and no trial got it
    bool host_apart;   // the host's rounds are apart from the guest's, so that the VM can be stopped
    // If stock proved slow, it runs in only this many rounds, the first ones. 0 means every round.
    int stock_rounds;
    // The context size, in tokens, at which the check of the server starts; or 0 for no such check.
    int context;
    ScoreModes modes;     // the modes that the run planned to score
    Grid grid;            // the kernels that those modes test: all of them, or those that the model uses
    const char *untested; // a type of weight that the model holds and the grid lacks; or NULL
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

// How a scorer of that kind computes.
ScorePath kind_score_path(ProcessKind kind);
bool kind_saves_logits(ProcessKind kind);

// The samples that such a process is asked for.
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
// How many trials a round needs: with `apart`, those of the arms that run apart, and otherwise the rest.
size_t record_trials_in_round(const Record *record, int round, bool apart);

// These return NULL if the record has no such machine or pin.
const Machine *record_machine(const Record *record, const char *name);
const Machine *record_guest(const Record *record);
const Machine *record_host(const Record *record);
const Pin *record_pin(const Record *record, const char *what, const char *machine);
// The guest's pin of `what`, or the host's if the guest has none.
const Pin *record_any_pin(const Record *record, const char *what);
// NULL when the two were not compared.
const Distance *record_distance(const Record *record, const Logits *base, const Logits *other);
