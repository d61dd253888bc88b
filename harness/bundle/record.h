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
    const char *name, *version; // from the lock
    const char *reported;       // the version that an installed program told; or NULL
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
    KIND_CONTROL,      // the stock arm's work, to tell a broken shim from a broken set-up
    KIND_LOGITS,       // an arm saves its logits; the label is the mode
    KIND_TIMED_LOGITS, // a host with a tensor path does so on that path too
    KIND_CPU_FLOAT,    // the CPU does, in its two ways; the label is the mode's reference
    KIND_CPU_ROUNDED,
    KIND_REFERENCE,      // a scorer on the CPU whose logits were not kept
    KIND_SCORE,          // an arm's scorer that only printed its divergence from those
    KIND_WARM_UP,        // a command's first run in an arm, during which the host's GPU counter is read often
    KIND_NO_TENSOR_PATH, // the host's work without its tensor path
    KIND_LOGPROBS,       // a server gives the probabilities behind some replies
    KIND_CONTEXT,        // it does so after a prompt that nearly fills its context; the label is that context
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
    int group; // negative in an import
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
    int format;  // that its release wrote, if it was resumed by a later one, which may word a command
                 // otherwise
    bool cached; // taken from an earlier run on the same chip, system, build and model
} Process;
typedef LIST(Process) Processes;

// How far one file of logits is from another, each known by its hash.
typedef struct {
    const char *base, *other;
    Distance distance;
} Divergence;

// What a night's history held when it began.
typedef struct {
    const char *series; // the key of the series that it joined; NULL outside a history, and before format 4
    double follows; // the latest night's position in time, which it comes after whatever the clock says; or 0
    bool baseline_lost; // there were damaged nights, and no sound one of this plan
    bool strict;        // anything short of a certificate makes it a bad night
} HistoryPosition;

typedef struct {
    int format; // of the manifest that was read; see manifest.h
    const char *tool;
    double began; // seconds since 1970; other times count from here
    bool imported;
    const char *request;    // see prepare/request.h; NULL in an import, and before format 3
    bool id_covers_secrets; // `request` was made of words that are withheld today, so today's id may differ
    // "KEY DIGEST": which private key was used, and its digest of the withheld values; or NULL.
    const char *withheld;
    HistoryPosition position;
    double copying_seconds; // fetching, hashing and copying; NAN if unknown
    Plan plan;
    bool unread_input;          // data came down a pipe to our stdin during the run, and no trial got it
    bool host_apart;            // the host's rounds are apart from the guest's, so that the VM can be stopped
    int stock_rounds;           // the first so many, once stock has proved slow; or 0 for all
    int context;                // the first at which the run set out to check the server; or 0
    ScoreModes modes;           // that the run set out to score
    Grid grid;                  // the kernels that those modes speak for: every one, or those of the model
    const char *untested;       // a type of weight that the model holds and the grid lacks; or NULL
    bool splits_were_not_asked; // so a scorer's log need not count them
    bool counts_first_token;    // in a server's rate of generation; only upgrade_as_counted sets it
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
// Whether it is the plan's own program or its server, and no probe or scorer.
bool kind_runs_program(ProcessKind kind);

// Whether the plan's engine ever runs such a process. The judge relies on that.
bool kind_suits_plan(ProcessKind kind, const Plan *plan);

// How a scorer of that kind computes.
ScorePath kind_score_path(ProcessKind kind);
bool kind_saves_logits(ProcessKind kind);

// The samples that such a process is asked for.
int samples_asked(const Plan *plan, const Arm *arm, ProcessKind kind);

// From the M5 on, a host has kernels that no guest has. This is the NAME=VALUE that turns them off where the
// host serves as the reference for output. NULL on any other host.
const char *variable_for_reference(const Record *record);

// DATE-PLAN.
const char *dated_name(Arena *a, const Record *record);

bool record_has_turn(const Record *record, const Arm *arm, int round);
// Whether the arm's rounds are apart from the guest's. A round then has two parts, each kept or discarded
// alone.
bool runs_apart(const Record *record, const Arm *arm);
// In the part of the round that is apart, or in the other.
size_t record_trials_in_round(const Record *record, int round, bool apart);

// These give NULL when it is absent.
const Machine *record_machine(const Record *record, const char *name);
const Machine *record_guest(const Record *record);
const Machine *record_host(const Record *record);
const Pin *record_pin(const Record *record, const char *what, const char *machine);
// The guest's, or else the host's.
const Pin *record_any_pin(const Record *record, const char *what);
// NULL when the two were not compared.
const Distance *record_distance(const Record *record, const Logits *base, const Logits *other);
