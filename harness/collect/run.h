// One plan from its request to a record that is ready to seal. Resuming is the same path with a
// record to start from.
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

// A run with its request's id and a likely name, but no plan yet. The run borrows `machines`.
Run *run_new(Machines *machines, const char *what, Strings words);
// Loads what the user named (see prepare/input.h), and names its machines.
bool run_load(Run *run, Error *err);
// Like run_load, from the unfinished run that was to be sealed at `out`.
bool run_load_unfinished(Run *run, const char *out, Error *err);
// Claims `out` by making the checkpoint.
bool run_begin(Run *run, const char *out, Error *err);
// Opens the machines and runs the preflight.
bool run_check(Run *run, Error *err);
// Stages, probes, scores and measures.
bool run_measure(Run *run, Describe *describe, Error *err);
// Puts the machines, pins and shim that are staged into the record.
void run_record_staging(Run *run);
// Tells the redactor all that is private about this run: its machines, folders, files and inherited
// variables.
void run_teach_redactor(const Run *run, Redactor *r);
// Borrows the run. The caller ends it with collector_close.
Collector run_collector(Run *run, Describe *describe);
// The request as the user typed it, without pins, so that running it again uses the files as they are then.
// NULL for a resumed run.
Json *run_typed(const Run *run);
// Saves the receipt of the bundle that has those sums.
bool run_remember(const Run *run, Bytes sums, Error *err);
