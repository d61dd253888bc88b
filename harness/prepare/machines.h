// The machines of a run: connecting to them, learning what they are, and leaving them as they were.
#pragma once

#include "machine/os.h"
#include "prepare/request.h"
#include "redact/redact.h"
#include "remote/files.h"
#include "store/cache.h"

// One machine of a run. It owns its target and, while it is open, a scratch folder on that target.
typedef struct {
    const char *name;
    MachineRole role;
    Target target;
    bool open;
    bool is_resting; // it is open, but machine_rest has released its VM for a while
    const Os *os;    // NULL until it is open, or a dry run has assumed one

    Machine description;
    const char *raw_description;
    const char *home, *user, *hostname;
    const char *inherited; // any library that its login shell already injects
    const char *store;     // its cache folder
    const char *scratch;
    const char *owner; // a token in the scratch folder's name, which the machines of a run share
    double free_bytes;
    double booted_at; // when it booted, on the clock_awake clock; NAN if unknown
    int links;
    Child caffeinate;
} RunMachine;

// All the machines of a run. Set the first four fields, which are borrowed, and zero the rest. Everything
// else belongs to the arena. machines_close releases the connections, scratch folders and VMs.
typedef struct {
    Arena *arena;
    const Request *request;
    const Cache *cache;
    bool exclusive; // we hold the cache's lock, so we may clear what an earlier run left behind
    LIST(RunMachine *) all;
    const Error *unreachable;
    RunMachine *here; // in a dry run, this machine, which stands in for the others; else NULL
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

// Returns a shell command to suggest to the user. The command installs any missing VM manager, makes the VM
// and runs the request. If `vm` is NULL, a manager and a name are chosen.
const char *machines_creating_command(const Machines *machines, const Vm *vm);

// Does nothing for a machine that is open already.
bool machine_open(Machines *machines, RunMachine *machine, Error *err);
// Sets *here to the machine that is local, adding one if there is none, and opens it.
bool machines_open_here(Machines *machines, RunMachine **here, Error *err);
// Keeps the machines that are open awake until they are closed.
void machines_keep_awake(Machines *machines);
// Opens every machine, and keeps them awake. After a failure, later calls fail at once with the same error,
// since an attempt can take minutes.
bool machines_open_all(Machines *machines, Error *err);
void machines_close(Machines *machines);
// Releases an open machine's VM, which stops it unless someone else uses it. Staged files stay on its disk.
void machine_rest(RunMachine *machine);
// Reconnects after machine_rest, starting the VM if needed. Does nothing for a machine that is not resting.
bool machine_wake(Machines *machines, RunMachine *machine, Error *err);

// Runs machine.sh on the target. The first of `args` names the step.
bool machine_step(Arena *a, const Target *target, Strings args, Reply *reply, Error *err);
// Returns the store in which an open machine keeps the files that we copy to it. The struct belongs to the
// arena.
const Store *store_of(Arena *a, const Cache *cache, const RunMachine *machine);
// If *path has a character such as a comma, colon or space, makes a symbolic link in the scratch folder and
// sets *path to the link. llama-bench and the dynamic loaders split paths at those characters.
bool plain_path(Arena *a, RunMachine *machine, const char **path, Error *err);
// The folder that holds the work folder, HOME and TMPDIR of a user's command. Its path is the same on each
// machine of a run.
const char *trial_root(Arena *a, const RunMachine *machine);
// Teaches the redactor every name and secret of these machines, and of the local machine.
void redactor_know_machines(Redactor *r, const Machines *machines);
