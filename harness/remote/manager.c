#include "remote/manager.h"

#include "base/phrase.h"

ImageState manager_image(Arena *a, const VmManager *manager) {
    return manager->image_state ? manager->image_state(a)
                                : (ImageState){.room_needed = 1e9 * manager->room_gb};
}

Command manager_command(Arena *a, const Vm *vm, Strings args) {
    Command command = {.timeout = 60};
    PUSH(a, command.argv, vm->program);
    push_all(a, &command.argv, args);
    // Without TART_NO_AUTO_PRUNE, Tart would make room by deleting the user's other images.
    push_all(a, &command.env,
             STRINGS("LUME_LOG_LEVEL=error", "TART_NO_AUTO_PRUNE=1", "METALPROOF_SSH_PASSWORD"));
    return command;
}

bool manager_ask(Arena *a, const Vm *vm, Strings args, Child *child, Error *err) {
    Command command = manager_command(a, vm, args);
    return child_run(a, &command, NULL, child, err);
}

const Json *manager_json(Arena *a, const char *output) {
    // Lume's log lines come first on the same stream, and start with '[' too.
    while (output && output[0] == '[' && is_digit(output[1]))
        output = text_after(output, "\n");
    return output ? json_next(a, &output) : NULL;
}

// The error quotes only the manager's stderr, because Lume's stdout contains a password.
bool manager_unknown_vm(Arena *a, const Vm *vm, const Child *child, Error *err) {
    const VmManager *manager = vm->manager;
    return FAIL(err, STATUS_SYSTEM,
                "%s cannot describe the VM \"%s\". See `%s %s`. Under sudo, you get another user's VMs%s",
                manager->name, vm->name, manager->name, manager->list, log_tail(a, child->err.data));
}

const char *plain_address(const char *text) {
    return made_of(text, ".:") ? text : NULL;
}
