#include "plan/roles.h"

#include "base/text.h"

const char *const role_names[EXTRA] = {"stock", "unlocked", "host"};
const char *const machine_role_names[MACHINE_OTHER] = {"guest", "host"};

MachineRole machine_role(const char *name) {
    int index = name_index(name, machine_role_names, MACHINE_OTHER);
    return index < 0 ? MACHINE_OTHER : (MachineRole)index;
}
