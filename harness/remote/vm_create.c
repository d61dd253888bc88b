// The download goes on even if metalproof is killed. So the shell that runs it holds the VM's lock, and
// itself writes the marker that says we made the VM and may size it. That marker is called "unsized" until
// the VM is sized, and "created" afterwards.
#include "remote/vm_create.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "base/stop.h"
#include "base/system.h"
#include "remote/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static Strings resize_words(Arena *a, const Vm *vm, VmSize size) {
    const char *memory =
        format(a, "%.0f%s", size.gib * vm->manager->memory_units_in_gib, vm->manager->memory_suffix);
    return copy_strings(a,
                        STRINGS("set", vm->name, "--cpu", format(a, "%.0f", size.cores), "--memory", memory));
}

const char *vm_resize_command(Arena *a, const Vm *vm, VmSize size) {
    return format(a, "%s %s", vm->manager->name, shell_line(a, resize_words(a, vm, size)));
}

static bool is_being_made(Arena *a, const Cache *cache, const Vm *vm) {
    return is_locked(vm_marker(a, cache, vm, "creating"));
}

bool vm_is_half_made(Arena *a, const Cache *cache, const Vm *vm) {
    return vm->manager && (is_being_made(a, cache, vm) || path_exists(vm_marker(a, cache, vm, "unsized")));
}

bool vm_needs_creating(Arena *a, const Cache *cache, Vm *vm) {
    VmState state;
    Error reported; // ignored here, since the same error is reported when the VM is opened
    if (is_being_made(a, cache, vm))
        return true;
    if (vm_inspect(a, vm, &state, &reported))
        return state.status == VM_STOPPED && path_exists(vm_marker(a, cache, vm, "unsized"));
    return vm->absent && is_file(vm->program);
}

static bool wait_for_earlier_download(Arena *a, const Cache *cache, const Vm *vm, Error *err) {
    if (is_being_made(a, cache, vm))
        inform("An earlier run's download for %s:%s is still going. Waiting for it", vm->manager->name,
               vm->name);
    const char *lock = vm_marker(a, cache, vm, "creating");
    while (is_locked(lock))
        if (!pause_for(0.5, err))
            return false;
    return true;
}

static bool check_room(Arena *a, const VmManager *manager, Error *err) {
    double needed = manager_image(a, manager).room_needed;
    const char *disk = or_else(manager->vms_folder(a, &(VmState){0}), in_home(a, "~"));
    while (!is_folder(disk))
        disk = parent_of(a, disk);
    return target_check_room(a, &this_machine, disk, needed, "the VM's image", err);
}

// Runs the manager with `words`, and creates the marker at the path `note` if that succeeds.
static bool download(Arena *a, const Cache *cache, const Vm *vm, Strings words, const char *note,
                     Error *err) {
    const char *manager = vm->manager->name, *lock = vm_marker(a, cache, vm, "creating");
    if (!check_room(a, vm->manager, err) || !make_folders(parent_of(a, lock), err))
        return false;
    int inherited = open(lock, O_RDWR | O_CREAT, 0600);
    if (inherited < 0)
        return fail_on_path(err, STATUS_SYSTEM, "create", lock, errno);
    flock(inherited, LOCK_EX);

    // The manager prints its progress on stdout. Our stdout is for results, so the progress goes to stderr.
    Command plain = manager_command(a, vm, words), command = {.env = plain.env, .inherit_stderr = true};
    push_all(a, &command.argv, STRINGS("sh", "-c", "\"$@\" >&2 && : >\"$0\"", note));
    push_all(a, &command.argv, plain.argv);
    Child child;
    bool ran = child_run(a, &command, NULL, &child, err);
    flock(inherited, LOCK_UN);
    close(inherited);
    return ran && (child.exit == 0 ||
                   FAIL(err, STATUS_SYSTEM,
                        "`%s %s` failed with status %d. Check the network and the free disk space, and "
                        "upgrade %s. Then run this again",
                        manager, words.at[0], child.exit, manager));
}

// Finishes the download without making a VM. After that it is safe to ask the manager whether the name is
// really free.
static bool resume_download(Arena *a, const Cache *cache, Vm *vm, Error *err) {
    inform("Going on with the download of %s", vm->manager->image);
    return download(a, cache, vm, STRINGS("pull", vm->manager->image), "/dev/null", err);
}

static bool make_from_image(Arena *a, const Cache *cache, const Vm *vm, Error *err) {
    const VmManager *manager = vm->manager;
    inform("There is no VM %s:%s. Making it from %s, which is %s", manager->name, vm->name, manager->image,
           manager_image(a, manager).cached ? "here already"
                                            : format(a, "a download of about %.0f GB", manager->image_gb));
    // These files are left from an earlier VM of the same name.
    Strings stale = STRINGS("known_hosts", "unsized", "created");
    EACH (suffix, stale)
        unlink(vm_marker(a, cache, vm, *suffix));
    return download(a, cache, vm, STRINGS(manager->pull, manager->image, vm->name),
                    vm_marker(a, cache, vm, "unsized"), err);
}

static bool resize(Arena *a, const Cache *cache, const Vm *vm, VmSize size, Error *err) {
    inform("Sizing the VM: %s", vm_resize_command(a, vm, size));
    Child set;
    if (!manager_ask(a, vm, resize_words(a, vm, size), &set, err))
        return false;
    if (set.exit != 0)
        return FAIL(err, STATUS_SYSTEM, "`%s` failed; run this again%s", vm_resize_command(a, vm, size),
                    log_tail(a, set.err.data));
    return move_path(vm_marker(a, cache, vm, "unsized"), vm_marker(a, cache, vm, "created"), err);
}

bool vm_create(Arena *a, const Cache *cache, Vm *vm, VmSize size, Error *err) {
    if (!wait_for_earlier_download(a, cache, vm, err))
        return false;
    if (manager_image(a, vm->manager).resumable && vm_needs_creating(a, cache, vm) && vm->absent &&
        !resume_download(a, cache, vm, err))
        return false;
    if (!vm_needs_creating(a, cache, vm))
        return true;
    if (vm->absent && !make_from_image(a, cache, vm, err))
        return false;
    return resize(a, cache, vm, size, err);
}

const char *vm_known_password(Arena *a, const Cache *cache, const Vm *vm) {
    bool is_ours = vm->manager && path_exists(vm_marker(a, cache, vm, "created"));
    return is_ours ? vm->manager->image_password : NULL;
}
