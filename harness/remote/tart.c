// Tart, Cirrus Labs' VM manager.
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/system.h"
#include "remote/manager.h"

#include <sys/stat.h>

// Even a stopped VM has a DHCP lease, so this is called only for a running VM. A VM on a bridged network
// needs the arp resolver.
static bool read_address(Arena *a, const Vm *vm, VmState *state, Error *err) {
    Strings resolvers = STRINGS("dhcp", "arp");
    EACH (resolver, resolvers) {
        Child ip;
        if (!manager_ask(a, vm, STRINGS("ip", vm->name, "--resolver", *resolver), &ip, err))
            return false;
        state->address = ip.exit == 0 ? plain_address(rest_of_line(a, ip.out.data)) : NULL;
        if (state->address)
            break;
    }
    return true;
}

static bool read_state(Arena *a, const Vm *vm, VmState *state, Error *err) {
    Child get;
    if (!manager_ask(a, vm, STRINGS("get", vm->name, "--format", "json"), &get, err))
        return false;
    const char *status = get.exit == 0 ? member_text(manager_json(a, get.out.data), "State") : NULL;
    // Before 2.39.0, `get` fails for as long as a VM with an ASIF disk runs and holds that disk.
    if (!status && contains(get.err.data, "Resource temporarily unavailable"))
        status = "running";
    if (!status)
        return manager_unknown_vm(a, vm, &get, err);

    *state = (VmState){.status = equal(status, "suspended") ? VM_SUSPENDED : VM_STOPPED};
    if (!equal(status, "running"))
        return true;
    state->status = VM_RUNNING;
    return read_address(a, vm, state, err);
}

static const char *in_tart_home(Arena *a, const char *name) {
    return path_join(a, or_else(environment("TART_HOME"), in_home(a, "~/.tart")), name);
}

static const char *vms_folder(Arena *a, const VmState *state) {
    (void)state;
    return in_tart_home(a, "vms");
}

// A download goes straight into one sparse disk under tmp/, and a clone of a cached image takes no room.
static ImageState image_state(Arena *a) {
    if (is_folder(path_join(a, in_tart_home(a, "cache/OCIs"), replace_all(a, manager_tart.image, ":", "/"))))
        return (ImageState){.cached = true};
    ImageState state = {.room_needed = 1e9 * manager_tart.room_gb};
    Strings downloads = names_in(a, in_tart_home(a, "tmp"));
    EACH (name, downloads) {
        struct stat disk;
        if (stat(in_tart_home(a, format(a, "tmp/%s/disk.img", *name)), &disk) == 0)
            state.room_needed -= 512 * (double)disk.st_blocks;
        state.resumable |= is_folder(in_tart_home(a, format(a, "tmp/%s", *name)));
    }
    return state;
}

const VmManager manager_tart = {
    .name = "tart",
    .default_user = "admin",
    .run_flags = "--no-graphics --no-audio --no-clipboard",
    .list = "list",
    .name_key = "Name",
    .install = "brew install openai/tools/softnet openai/tools/tart",
    .pull = "clone",
    .image = "ghcr.io/cirruslabs/macos-tahoe-base:latest",
    .image_gb = 27,
    .room_gb = 31,
    .image_password = "admin",
    .memory_units_in_gib = 1024,
    .memory_suffix = "",
    .state = read_state,
    .vms_folder = vms_folder,
    .image_state = image_state,
};
