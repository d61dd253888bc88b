// Lume, Cua's VM manager.
#include "base/file.h"
#include "base/system.h"
#include "remote/manager.h"

static bool read_state(Arena *a, const Vm *vm, VmState *state, Error *err) {
    Child get;
    if (!manager_ask(a, vm, STRINGS("get", vm->name, "--format", "json"), &get, err))
        return false;
    const Json *printed = manager_json(a, get.out.data);
    const Json *details = cJSON_IsArray(printed) ? cJSON_GetArrayItem(printed, 0) : printed;
    const char *status = member_text(details, "status");
    if (get.exit != 0 || !status)
        return manager_unknown_vm(a, vm, &get, err);

    *state = (VmState){.status = starts_with(status, "provisioning") ? VM_PROVISIONING : VM_STOPPED,
                       .store = member_text(details, "locationName")};
    if (equal(status, "running")) {
        // Lume's `sshAvailable` can be false while ssh works, so the address is tried anyway.
        state->status = VM_RUNNING;
        state->address = plain_address(member_text(details, "ipAddress"));
        state->unanswered = cJSON_IsFalse(member(details, "sshAvailable"));
    }
    return true;
}

static const char *yaml_value(Arena *a, const char *rest) {
    return rest ? replace_all(a, rest_of_line(a, rest), "\"", "") : NULL;
}

// Lume's settings list each location as "- name: NAME", then "path: PATH".
static const char *vms_folder(Arena *a, const VmState *state) {
    const char *folder = or_else(environment("XDG_CONFIG_HOME"), in_home(a, "~/.config"));
    const char *settings = read_text_or(a, format(a, "%s/lume/config.yaml", folder), MIB, NULL);
    for (const char *rest = text_after(settings, "vmLocations:"); (rest = text_after(rest, "- name:"));)
        if (equal(yaml_value(a, rest), state->store) && text_after(rest, "path:"))
            return in_home(a, yaml_value(a, text_after(rest, "path:")));
    return among(or_else(state->store, "home"), "home default") ? in_home(a, "~/.lume") : NULL;
}

const VmManager manager_lume = {
    .name = "lume",
    .default_user = "lume",
    .usual_path = "~/.local/bin/lume",
    .run_flags = "--no-display",
    .list = "ls",
    .name_key = "name",
    .install = "brew install lume",
    .pull = "pull",
    .image = "macos-tahoe-cua:26.5.2",
    .image_gb = 23,
    .room_gb = 46, // the download and the unpacked disk both exist for a while
    .image_password = "lume",
    .memory_units_in_gib = 1,
    .memory_suffix = "GB",
    .state = read_state,
    .vms_folder = vms_folder,
};
