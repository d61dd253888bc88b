// A Run takes one plan from the user's request to a record that is ready to seal. A resumed run goes through
// the same steps, starting from its saved record.
#pragma once

#include "collect/checkpoint.h"
#include "collect/collector.h"
#include "judge/finding.h"
#include "prepare/preflight.h"
#include "prepare/staging.h"

// A Run has pointers to its own fields, so it must not be moved or copied. Everything belongs to the
// machines' arena.
typedef struct {
    Record record;
    Setup setup;
    Staging staging;
    Checkpoint checkpoint;
    Preflight preflight;
    const char *out;  // where it is to be sealed
    const char *what; // the plan or model that was asked for; NULL for a command
    Strings words;    // what followed "--"
    Pairs batch;      // the name and `what` of each run in its batch, itself included; empty for a single run
    bool under_way;   // the preflight has passed, either in this process or before the run was interrupted
} Run;

// Makes a run that has its request's id and a provisional name, but no plan yet. It borrows `machines`.
Run *run_new(Machines *machines, const char *what, Strings words);
// Loads the plan for the model, plan or command that the user named, and adds the machines that it needs.
bool run_load(Run *run, Error *err);
// Like run_load, from the unfinished run that was to be sealed at `out`.
bool run_load_unfinished(Run *run, const char *out, Error *err);
// Claims `out` by making the checkpoint.
bool run_begin(Run *run, const char *out, Error *err);
// Opens the machines and runs the preflight.
bool run_check(Run *run, Error *err);
// Puts the files on the machines, and then runs the probes, the scorers and the timed rounds.
bool run_measure(Run *run, Describe *describe, Error *err);
// Puts the machines, pins and shim that are staged into the record.
void run_record_staging(Run *run);
// Tells the redactor all that is private about this run: its machines, folders, files and inherited
// variables.
void run_teach_redactor(const Run *run, Redactor *r);
// Returns a collector that borrows the run. The caller must close it with collector_close.
Collector run_collector(Run *run, Describe *describe);
// Returns the request as the user typed it. It has no pinned hashes, so repeating it uses the files as they
// are at that time. NULL for a resumed run.
Json *run_typed(const Run *run);
// Saves the run's receipt in the cache, so that its bundle can be served or run again. `sums` is the bundle's
// SHA256SUMS, by which the receipt is found later.
bool run_remember(const Run *run, Bytes sums, Error *err);
