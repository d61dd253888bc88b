// Everything that was collected, and nothing that was concluded: the judge's whole input.
// docs/bundle.md describes its form on disk. Everything belongs to the arena.
#pragma once

#include "bundle/contents.h"
#include "machine/machine.h"
#include "plan/plan.h"

enum { BUNDLE_FORMAT = 1 };

// A model, build or library as one machine had it.
typedef struct {
    const char *what; // "model", "build", "shim", "probe", a plan's file, or "build:ARM"
    const char *machine;
    const char *name, *version; // from the lock
    const char *locked;         // the hash that the lock asks for, if it has one
    const char *start, *end;    // digests of `files`; `end` is NULL until the run is over
    Pairs files;
} Pin;

// One process that was run. Trials are timed; the other kinds are proofs, outside the rounds.
typedef struct {
    const char *id;   // the stem of its files in raw/
    const char *kind; // "trial", "probe", "reference", "score" or "control"
    const char *arm;
    const char *label; // which of its kind a proof is
    int round, attempt;
    int job; // negative in an import
    Strings argv, env;
    int exit;            // negative when unknown
    const char *stopped; // "timeout" or "output", when we ended it
    double started, seconds, cpu_seconds, slept_seconds;
    const char *discarded;            // why its round was run again
    const char *out, *err, *readings; // the last two may be NULL
} Process;
typedef LIST(Process) Processes;

typedef struct {
    const char *tool;
    double began; // seconds since 1970; other times count from here
    bool imported;
    Plan plan;
    LIST(Machine) machines;
    LIST(Pin) pins;
    Processes trials, proofs;
    const char *shim_name; // NULL when the library is not here
    Bytes shim;
    Contents shim_source;
    Strings redacted;
} Record;

// Reads manifest.json and the files that it names, whose names are added to *used.
bool record_read(Arena *a, const Contents *contents, Record *record, Strings *used, Error *err);
const char *manifest_text(Arena *a, const Record *record);
void process_files(Arena *a, const Process *process, Contents *contents);
void shim_files(Arena *a, const Record *record, Contents *contents);
// The manifest, raw/ and shim/, sorted.
Contents record_contents(Arena *a, const Record *record);

// NULL when absent.
const Machine *record_machine(const Record *record, const char *name);
const Pin *record_pin(const Record *record, const char *what, const char *machine);
// The guest's, or else the host's.
const Pin *record_any_pin(const Record *record, const char *what);
