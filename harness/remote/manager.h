// The interface that each VM manager implements, and helpers for running a manager. Returned values belong to
// the arena.
#pragma once

#include "base/child.h"
#include "base/json.h"
#include "remote/lease.h"

typedef struct VmManager VmManager;

typedef enum { VM_STOPPED, VM_RUNNING, VM_SUSPENDED, VM_PROVISIONING } VmStatus;

typedef struct {
    VmStatus status;
    const char *address; // NULL until it has one worth trying
    bool unanswered;     // the manager itself can't reach that address
    const char *store;   // the name of the VM's storage location, for a manager that has several
} VmState;

typedef struct {
    const VmManager *manager;
    const char *name;
    const char *program, *version; // the manager's path and version; vm_inspect sets these and `image`
    const char *image;
    // The path of a marker file. If any metalproof process started the VM, the file holds the process id of
    // the manager's `run` command.
    const char *claim;
    Lease lease;
    bool absent;   // vm_inspect found no such VM, or no manager
    Child process; // the manager's `run`, if this process started it
} Vm;

// How much of the VM image the manager has downloaded.
typedef struct {
    bool cached;
    bool resumable;     // a download was cut off
    double room_needed; // the disk space that the rest needs, in bytes
} ImageState;

struct VmManager {
    const char *name, *default_user;
    // Where its installer puts it, since a scheduled job's PATH lacks that folder; NULL means Homebrew's bin.
    const char *usual_path;
    // Space-separated flags for `run` that turn off the window, microphone and clipboard.
    const char *run_flags;
    const char *list;         // the command that lists VMs
    const char *name_key;     // the key of a VM's name in that command's JSON
    const char *install;      // the command that installs it
    const char *pull, *image; // the command that makes a VM, and the image that --create gives it
    double image_gb;          // the size of the download
    double room_gb;           // the disk space that the download needs at its peak
    const char *image_password;
    double memory_units_in_gib; // how many units of `set --memory` make one GiB
    const char *memory_suffix;
    bool (*state)(Arena *a, const Vm *vm, VmState *state, Error *err);
    const char *(*vms_folder)(Arena *a, const VmState *state); // NULL if it is not known
    // The hook is NULL if we can't read the image cache.
    ImageState (*image_state)(Arena *a);
};

// One row for each VM manager. remote/NAME.c defines manager_NAME.
#define VM_MANAGERS(ROW) ROW(lume) ROW(tart)

#define DECLARE_MANAGER(name) extern const VmManager manager_##name;
VM_MANAGERS(DECLARE_MANAGER)
#define SPELL_MANAGER(name) " " #name ":VM"
#define VM_SPELLINGS VM_MANAGERS(SPELL_MANAGER)

ImageState manager_image(Arena *a, const VmManager *manager);
Command manager_command(Arena *a, const Vm *vm, Strings args);
// Runs the manager with `args`. A non-zero exit status is not an error here, so the caller must check it.
bool manager_ask(Arena *a, const Vm *vm, Strings args, Child *child, Error *err);
// Parses the JSON in a manager's output, skipping any log lines before it. NULL if there is none.
const Json *manager_json(Arena *a, const char *output);
// Fails, saying that the manager knows no such VM.
bool manager_unknown_vm(Arena *a, const Vm *vm, const Child *child, Error *err);
// `text` if it is an IP address, or else NULL.
const char *plain_address(const char *text);
