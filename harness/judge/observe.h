// One process, with what it printed understood. It belongs to the arena and borrows from the record.
#pragma once

#include "engine/logs.h"
#include "engine/output.h"
#include "judge/conditions.h"

// What a process may have to show. process_facts.c has the table.
typedef enum {
    SHOWS_ENDING, // its exit, and its whole output
    SHOWS_LAYERS, // that it computed on the GPU; or for a reference, that it did not
    SHOWS_DEVICE,
    SHOWS_GRAPH,
    SHOWS_SHIM, // present or absent
    SHOWS_FAMILY,
    SHOWS_ARGUMENTS,
    SHOWS_VARIABLES,
    SHOWS_NO_SETTINGS_FILE,
    PROCESS_FACT_COUNT
} ProcessFact;

typedef struct ParsedProcess {
    const Process *process;
    const Arm *arm;
    ProcessName who;
    const Finding *failure; // why it gave no usable result, or NULL
    Output output;          // its `gpu` has what the log says too
    Capabilities capabilities;
    ShimLog shim;
    Readings readings;
    Conditions conditions;
    const Finding *facts[PROCESS_FACT_COUNT]; // NULL where it owes nothing; set by facts_prove
} ParsedProcess;
typedef LIST(ParsedProcess) ParsedProcesses;

ParsedProcess observe(Arena *a, const Record *record, const Process *process);
// Whether it said that memory ran out, or was killed as such a process is.
bool ran_out_of_memory(const ParsedProcess *seen);
// Whether it did, or failed while a machine was seen to be short.
bool lacked_memory(const ParsedProcess *seen);
// Such a failure, with how much memory the machine has and how much should do. NULL for any other process.
const Finding *memory_shortage(Arena *a, const Record *record, const ParsedProcess *seen);
// Whether it failed in a way that can reject the shim: not for want of memory, a connection or a waking host.
bool is_telling_failure(const ParsedProcess *seen);
// Of one of the three arms that the certificate is about, and not discarded.
bool is_kept_trial(const ParsedProcess *trial);
// Of those arms and without a failure, even if discarded: a busy machine does not excuse a wrong device.
bool is_successful_trial(const ParsedProcess *trial);
// What dyld said as it refused the shim, or NULL.
const Finding *dyld_refusal(Arena *a, const ParsedProcess *seen);
// Whether the process is one that the plan is about: a trial, or in a plan that times nothing, a scoring.
bool is_the_work(const Plan *plan, const ParsedProcess *seen);
