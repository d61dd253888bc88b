#include "prepare/inspect_machines.h"

#include "remote/vm.h"

#include <math.h>

#define GIB 0x1p30

// Beside its model, a guest needs this much for macOS and the benchmark's buffers: at the least, and for
// comfort.
static const double least_spare = 2 * GIB, ample_spare = 4 * GIB;
// And the host needs this much for itself.
static const double host_spare = 4 * GIB;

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
               "ForceUnrestrictedDeviceFeatureLevel is %s; Cua's guide asks for it, and the probe decides",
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

static const char *resize_command(Arena *a, const RunMachine *guest, double cores, double memory) {
    const Vm *vm = &guest->target.vm;
    const char *words = format(a, "stop the VM and give it %.0f cores and %.0f GiB", cores, memory / GIB);
    if (!vm->manager)
        return words;
    return format(a, "%s: %s set %s --cpu %.0f --memory %.0f%s", words, vm->manager->name,
                  shell_quoted(a, vm->name), cores, memory / GIB * vm->manager->memory_units_in_gib,
                  vm->manager->memory_suffix);
}

static double size_of_models(const Setup *setup) {
    double size = 0;
    Pairs wanted = plan_models(setup->arena, setup->plan);
    EACH (entry, wanted) {
        const ModelPin *pin;
        Error unknown;
        if (lock_model(setup->arena, &setup->lock, entry->value, &pin, &unknown))
            size += fmax(0, model_size(pin));
    }
    return size;
}

// One piece of advice on size, so that none contradicts another. The host's size may be unknown.
static void inspect_size(Preflight *p, const Setup *setup, const RunMachine *machine, const Machine *host) {
    Arena *a = p->arena;
    const Machine *guest = &machine->description;
    const Published *table = &setup->plan->published;
    double model = size_of_models(setup), published = table->guest_memory_gib * GIB;
    // The guest keeps its memory while the host arm loads a copy of its own.
    double most =
        floor((host->memory_bytes - host_spare - (plan_role(setup->plan, HOST) ? model : 0)) / GIB) * GIB;
    bool published_fits = !isnan(published) && !(published > most) && !(table->guest_cores > host->cores);
    const char *size = or_else(machine_size(a, guest), "?");
    const char *as_published = resize_command(a, machine, table->guest_cores, published);
    const char *enough =
        resize_command(a, machine, guest->cores, fmin(most, ceil((model + ample_spare) / GIB) * GIB));
    bool too_small = guest->memory_bytes < model + least_spare;

    if (model + least_spare > most)
        advise(p, too_small ? BLOCKER : WARNING, "guest size", "choose a smaller model, such as tinyllama",
               "the host's %s can't hold a guest for a model of %s beside its own work",
               human_size(a, host->memory_bytes), human_size(a, model));
    else if (too_small)
        advise(p, BLOCKER, "guest size", published_fits ? as_published : enough,
               "a model of %s does not fit the guest (%s)", human_size(a, model), size);
    else if (published_fits && (guest->cores < table->guest_cores || guest->memory_bytes < published))
        advise(p, WARNING, "guest size", as_published,
               "the guest (%s) can certify, but is smaller than the published one", size);
    else if (guest->memory_bytes > most && guest->memory_bytes <= host->memory_bytes)
        advise(p, WARNING, "guest size", enough, "the guest (%s) may leave the host too little memory", size);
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
        inspect_size(p, setup, guest, host ? &host->description : &unknown);
}
