#include "prepare/inspect_machines.h"

#include "prepare/sizing.h"
#include "remote/vm.h"

static const char *restart_command(Arena *a, const RunMachine *guest) {
    const Vm *vm = guest ? &guest->target.vm : NULL;
    if (!vm || !vm->manager)
        return "shut the VM down and start it again";
    return format(a, "%s stop %s && %s", vm->manager->name, shell_quoted(a, vm->name),
                  vm_start_command(a, vm));
}

static void inspect_host(Preflight *p, const Machine *host, const RunMachine *guest) {
    if (equal(host->preference, "set"))
        advise(p, FINE, "host preference", NULL, "set; a VM that was started before that needs a restart");
    else
        advise(p, WARNING, "host preference",
               format(p->arena,
                      "defaults write com.apple.gpusw.ParavirtualizedGraphics "
                      "ForceUnrestrictedDeviceFeatureLevel -bool true\nthen restart the VM: %s",
                      restart_command(p->arena, guest)),
               "ForceUnrestrictedDeviceFeatureLevel is %s. Cua's guide sets it; others work without it. Set "
               "it if the run finds the shim inactive",
               or_else(host->preference, "unreadable"));
    if (host->priority <= THROTTLED_PRIORITY)
        advise(p, WARNING, "host priority",
               "set ProcessType to Interactive in the launchd job, as `metalproof schedule` does",
               "this job is throttled (priority %.0f)", host->priority);
}

static void inspect_guest(Preflight *p, const Machine *guest) {
    if (guest->is_vm == 0)
        advise(p, WARNING, "guest", "name a macOS VM with --guest",
               "it is not a virtual machine, so a real plan will be rejected");
    if (equal(guest->console, "login window"))
        advise(p, WARNING, "guest console", "turn on automatic login in the guest",
               "nobody is logged in, and Metal may then have no device");
}

static void inspect_machine(Preflight *p, const Plan *plan, const RunMachine *machine,
                            const RunMachine *guest) {
    Arena *a = p->arena;
    const Machine *description = &machine->description;
    PUSH(a, p->raw, (Pair){format(a, "description of the %s", machine->name), machine->raw_description});
    advise(p, FINE, machine->name, NULL, "%s; %s; %s",
           or_else(machine_system(a, description), description->os),
           or_else(description->chip, "unknown chip"), or_else(machine_size(a, description), "unknown size"));
    if (machine->inherited && *machine->inherited)
        advise(p, WARNING, format(a, "%s login", machine->name),
               format(a, "remove %s from its shell's start-up files", machine->os->injection_variable),
               "its login shell is already shimmed with %s; metalproof clears that, but nothing else there "
               "runs stock",
               machine->inherited);
    if (plan->rehearsal || machine->role == MACHINE_OTHER)
        return;
    if (machine->os != &os_macos)
        advise(p, WARNING, machine->name, "use the rehearsal plan here, or name a Mac",
               "it runs %s, which has no Metal, so this plan can't be certified", description->os);
    else if (machine->role == MACHINE_HOST)
        inspect_host(p, description, guest);
    else
        inspect_guest(p, description);
}

void inspect_machines(Preflight *p, const Setup *setup, const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST),
                     *host = machine_in_role(machines, MACHINE_HOST);
    EACH (machine, machines->all)
        if ((*machine)->open)
            inspect_machine(p, setup->plan, *machine, guest);
    Machine unknown = machine_unknown("host");
    if (guest && guest->open && guest->os == &os_macos && !setup->plan->rehearsal)
        sizing_inspect(p, setup, guest, host ? &host->description : &unknown);
}
