// One plan from its request to a record that is ready to seal. Resuming is the same path with a
// record to start from.
#pragma once

#include "collect/checkpoint.h"
#include "judge/finding.h"
#include "prepare/advice.h"
#include "prepare/staging.h"

// It points into itself, so it stays where run_new made it. Everything belongs to the machines' arena.
typedef struct {
    Record record;
    Setup setup;
    Staging staging;
    Checkpoint checkpoint;
    Preflight preflight;
    const char *out; // where it is to be sealed
    Strings batch;   // the names of the runs that were begun with it, its own included; or empty
    bool under_way;  // the preflight has passed, or had when it was cut off
} Run;

// With no plan yet. Its request and cache are those of the machines, which it borrows.
Run *run_new(Machines *machines);
// Loads what the user named (see subject.h), or with a NULL `what` the command, and names its machines.
bool run_load(Run *run, const char *what, Strings command, Error *err);
// The same, from the unfinished run that was to be sealed at `out`.
bool run_load_unfinished(Run *run, const char *out, Error *err);
// Claims `out`, or with NULL a dated name in `folder`, by making the checkpoint.
bool run_begin(Run *run, const char *out, const char *folder, Error *err);
// Opens the machines and holds the preflight.
bool run_check(Run *run, Error *err);
// Stages, probes, scores and measures.
bool run_measure(Run *run, Describe *describe, Error *err);
// Puts the machines, pins and shim that are staged into the record.
void run_record_staging(Run *run);
// DATE-PLAN.
const char *dated_name(Arena *a, const Record *record);
