// What a VM manager must offer, and how one is asked. Results belong to the arena.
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
    const char *store;   // the name of the storage location that holds it, where there are several
} VmState;

typedef struct {
    const VmManager *manager;
    const char *name;
    const char *program, *version; // the manager's; these and `image` are set by vm_inspect
    const char *image;
    const char *claim; // a file that names the manager's `run`, if some metalproof started the VM
    Lease lease;
    bool absent;   // vm_inspect found no such VM, or no manager
    Child process; // the manager's `run`, if this process started it
} Vm;

// How much of its image a manager has.
typedef struct {
    bool cached;
    bool resumable;     // a download was cut off
    double room_needed; // in bytes, for the rest
} ImageState;

struct VmManager {
    const char *name, *default_user;
    const char *usual_path;   // where its installer puts it, which a scheduled job's PATH lacks; NULL for
                              // Homebrew's bin
    const char *run_flags;    // separated by spaces: no window, microphone or clipboard
    const char *list;         // the command that lists VMs
    const char *name_key;     // in that command's JSON
    const char *install;      // the command that installs it
    const char *pull, *image; // the command that makes a VM, and the image that --create gives it
    double image_gb;          // to download
    double room_gb;           // that the download needs on disk, at its peak
    const char *image_password;
    double memory_units_in_gib; // of `set --memory`
    const char *memory_suffix;
    bool (*state)(Arena *a, const Vm *vm, VmState *state, Error *err);
    const char *(*vms_folder)(Arena *a, const VmState *state); // NULL if it is not known
    ImageState (*image_state)(Arena *a);                       // NULL for a manager whose store we can't read
};

// One row for each manager. Its file defines manager_NAME.
#define VM_MANAGERS(ROW) ROW(lume) ROW(tart)

#define DECLARE_MANAGER(name) extern const VmManager manager_##name;
VM_MANAGERS(DECLARE_MANAGER)
#define SPELL_MANAGER(name) " " #name ":VM"
#define VM_SPELLINGS VM_MANAGERS(SPELL_MANAGER)

ImageState manager_image(Arena *a, const VmManager *manager);
Command manager_command(Arena *a, const Vm *vm, Strings args);
// The manager's exit status is the caller's to judge.
bool manager_ask(Arena *a, const Vm *vm, Strings args, Child *child, Error *err);
// The JSON that it printed, after any log lines; or NULL.
const Json *manager_json(Arena *a, const char *output);
// Fails, saying that the manager knows no such VM.
bool manager_unknown_vm(Arena *a, const Vm *vm, const Child *child, Error *err);
// `text` if it is an IP address, or else NULL.
const char *plain_address(const char *text);
