// The parts that arms and machines play in a run, and their names.
#pragma once

typedef enum { STOCK, UNLOCKED, HOST, EXTRA } Role;
extern const char *const role_names[EXTRA];

// A machine that is neither guest nor host is an extra arm's own, and has that arm's name.
typedef enum { MACHINE_GUEST, MACHINE_HOST, MACHINE_OTHER } MachineRole;
extern const char *const machine_role_names[MACHINE_OTHER];

MachineRole machine_role(const char *name);
