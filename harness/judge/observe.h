// A process from the record, with its output and log parsed. It belongs to the arena and borrows from the
// record.
#pragma once

#include "engine/logs.h"
#include "engine/output.h"
#include "judge/conditions.h"

// The facts that a process's log or output may have to prove. process_facts.c says which kinds of process
// must prove which.
typedef enum {
    SHOWS_ENDING, // that it exited cleanly, with complete output
    SHOWS_LAYERS, // that it computed on the GPU; or for a reference, that it did not
    SHOWS_DEVICE,
    SHOWS_GRAPH,
    SHOWS_SHIM, // that the shim was active in the unlocked arm, and absent from any other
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
    Output output;          // its `gpu` field also includes what the log says
    Capabilities capabilities;
    ShimLog shim;
    Readings readings;
    Conditions conditions;
    const Finding *facts[PROCESS_FACT_COUNT]; // set by facts_prove; NULL for a fact that it need not show
} ParsedProcess;
typedef LIST(ParsedProcess) ParsedProcesses;

ParsedProcess observe(Arena *a, const Record *record, const Process *process);
// Whether the process failed and either said that memory ran out, or was killed with SIGKILL, as the system
// kills a process that takes too much.
bool ran_out_of_memory(const ParsedProcess *seen);
// Whether the process ran out of memory, or failed while the readings showed a machine short of memory.
bool lacked_memory(const ParsedProcess *seen);
// If lacked_memory holds, describes the failure with how much memory the machine has and how much should be
// enough. Otherwise returns NULL.
const Finding *memory_shortage(Arena *a, const Record *record, const ParsedProcess *seen);
// Whether the process failed in a way that can reject the shim. A lack of memory, a lost connection or a
// machine that slept can't.
bool is_telling_failure(const ParsedProcess *seen);
// Whether the trial belongs to stock, unlocked or host, and was not discarded.
bool is_kept_trial(const ParsedProcess *trial);
// Whether the trial belongs to stock, unlocked or host, and did not fail. A discarded trial counts, since a
// busy machine does not excuse running on the wrong device.
bool is_successful_trial(const ParsedProcess *trial);
// What dyld said as it refused the shim, or NULL.
const Finding *dyld_refusal(Arena *a, const ParsedProcess *seen);
// Whether the process is one that the plan is about: a trial, or in a plan that times nothing, a scoring.
bool is_the_work(const Plan *plan, const ParsedProcess *seen);
