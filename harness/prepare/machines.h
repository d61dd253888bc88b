// The machines of a run: connecting to them, learning what they are, and leaving them as they were.
#pragma once

#include "machine/os.h"
#include "prepare/request.h"
#include "redact/redact.h"
#include "remote/files.h"
#include "store/cache.h"

// It owns its target, and while it is open a scratch folder there.
typedef struct {
    const char *name;
    MachineRole role;
    Target target;
    bool open;
    bool is_resting; // it is open, but we have let go of its VM for a while
    const Os *os;    // NULL until it is open, or a dry run has assumed one

    Machine description;
    const char *raw_description;
    const char *home, *user, *hostname;
    const char *inherited; // an injection that its login shell sets up
    const char *store;     // its cache folder
    const char *scratch;
    const char *owner; // a token in the scratch folder's name, which the machines of a run share
    double free_bytes;
    double booted_at; // by clock_awake; NAN if unknown
    int links;
    Child caffeinate;
} RunMachine;

// Set the first four fields, which are borrowed, and zero the rest. Everything else belongs to the
// arena, and machines_close gives back what is held on the machines.
typedef struct {
    Arena *arena;
    const Request *request;
    const Cache *cache;
    bool exclusive; // the cache is claimed, so what an earlier run left behind is ours to clear
    LIST(RunMachine *) all;
    const Error *unreachable;
    RunMachine *here; // in a dry run, this machine, which is asked whatever it can tell; else NULL
} Machines;

// Adds a machine unless there is one of that name. None is contacted yet.
bool machines_add(Machines *machines, const char *name, const char *spec, Error *err);
// Adds the guest, if one is named, the host, and the machines of the plan's extra arms.
bool machines_add_for(Machines *machines, const Plan *plan, Error *err);
// Fails if an arm of the plan has no machine.
bool machines_suffice(const Machines *machines, const Plan *plan, Error *err);
// These give NULL when the run has no such machine.
RunMachine *machine_named(const Machines *machines, const char *name);
RunMachine *machine_in_role(const Machines *machines, MachineRole role);

// The one command that installs what is missing, makes the VM and runs the request. With a NULL `vm`, it
// chooses a manager and a name.
const char *machines_creating_command(const Machines *machines, const Vm *vm);

// Does nothing for a machine that is open already.
bool machine_open(Machines *machines, RunMachine *machine, Error *err);
// An open machine that is this one, added if there is none.
bool machines_open_here(Machines *machines, RunMachine **here, Error *err);
// Keeps the machines that are open awake until they are closed.
void machines_keep_awake(Machines *machines);
// Also keeps them awake. A failure is remembered, since it may have taken minutes.
bool machines_open_all(Machines *machines, Error *err);
void machines_close(Machines *machines);
// Lets go of an open machine's VM, which stops it unless someone else uses it. What is staged there stays.
void machine_rest(RunMachine *machine);
// Starts it again. Does nothing for a machine that is not resting.
bool machine_wake(Machines *machines, RunMachine *machine, Error *err);

// Runs a step of machine.sh.
bool machine_step(Arena *a, const Target *target, Strings args, Reply *reply, Error *err);
// Where an open machine keeps our copies. It belongs to the arena.
const Store *store_of(Arena *a, const Cache *cache, const RunMachine *machine);
// The same file by a path without commas, colons or spaces, which llama-bench and the loaders split at.
bool plain_path(Arena *a, RunMachine *machine, const char **path, Error *err);
// What holds the work folder, HOME and TMPDIR of a command of the user's. It is the same on each machine of a
// run.
const char *trial_root(Arena *a, const RunMachine *machine);
// Teaches the redactor every name and secret of these machines, and of this one.
void redactor_know_machines(Redactor *r, const Machines *machines);
