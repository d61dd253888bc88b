#include "prepare/sizing.h"

#include "base/phrase.h"
#include "engine/plan_reading.h"
#include "remote/vm_create.h"
#include "store/gguf.h"

#include <math.h>

// The constants below and the fields of Sizes are in GiB. The size_of_ functions return bytes.
#define GIB 0x1p30

static const double least_guest = LEAST_GUEST_GIB;
// The memory that a guest needs beyond its model, for macOS and the benchmark's buffers: a minimum, and an
// ample amount.
static const double least_spare = LEAST_SPARE_GIB, ample_spare = 4;
// The memory that the host needs for itself: a minimum, and an amount that is ample while someone uses the
// Mac. An 8 GiB guest was seen to put a 16 GiB Mac under memory pressure, where a 4 GiB guest did not.
static const double least_host = LEAST_HOST_GIB, ample_host = 10;
// The memory for llama.cpp's compute buffers, on top of the model and its context.
static const double for_buffers = 1;
static const double usual_cores = 8;
// The memory that a user's command needs is unknown, so its guest gets the VM managers' default size.
static const double usual_guest = 8;
static const int images_macos = 26;

typedef struct {
    double model;
    double least;       // the smallest guest that holds the model
    double most;        // the largest guest that leaves the host room for itself; NAN if the host is unknown
    double most_beside; // the largest that also leaves room for the host arm's copy of the model
    double comfortable; // the largest that suits a host that is in use, but never under `least`
    double enough;
    bool published_fits;
} Sizes;

static double size_of_plan(const Setup *setup, const Plan *plan) {
    double size = 0;
    Pairs wanted = plan_models(setup->arena, plan);
    EACH (entry, wanted) {
        const ModelPin *pin;
        Error unknown;
        if (lock_model(setup->arena, &setup->lock, entry->value, &pin, &unknown))
            size += fmax(0, model_size(pin));
    }
    return size;
}

// The bytes of the KV cache at the plan's context. A model that is not downloaded yet is taken to need as
// much for each token as Llama 3 8B does.
static double size_of_context(const Setup *setup) {
    static const double usual_token = 128 * 1024;
    const ModelPin *pin;
    GgufContents header = {0};
    if (!setup->plan->context ||
        !lock_model(setup->arena, &setup->lock, setup->plan->model, &pin, &(Error){0}))
        return 0;
    const char *path = or_else(model_given(setup, "model"), model_find(setup->arena, setup->cache, pin));
    if (path)
        gguf_read(setup->arena, path, &header);
    return fmin(setup->plan->context, header.context ? header.context : MAX_CONTEXT) *
           (header.cache_per_token > 0 ? header.cache_per_token : usual_token);
}

double sizing_of_models(const Setup *setup) {
    return size_of_plan(setup, setup->plan);
}

// The largest guest that fits in `room`, but at least least_guest. NAN if the host's memory is unknown.
static double guest_within(double room) {
    return room < least_guest ? least_guest : floor(room);
}

static Sizes sizes_for(const Setup *setup, const Machine *host) {
    const Published *table = &setup->plan->published;
    double memory = host->memory_bytes / GIB;
    Sizes s = {.model = sizing_of_models(setup) / GIB};
    double ample =
        ceil(s.model + fmax(ample_spare, size_of_context(setup) / GIB + least_spare + for_buffers));
    s.least = fmax(least_guest, ceil(s.model + least_spare));
    s.most = guest_within(memory - least_host);
    s.most_beside = guest_within(memory - least_host - (plan_role(setup->plan, HOST) ? s.model : 0));
    s.comfortable = isnan(s.most) ? INFINITY : fmax(s.least, fmin(s.most_beside, floor(memory - ample_host)));
    // If guest and host can't hold the model at once, the run takes over the whole Mac in any case. So give
    // the guest ample memory, since a guest with too little gives no result at all.
    if (s.least > s.most_beside)
        s.comfortable = fmax(s.least, fmin(s.most, ample));
    s.enough = fmin(s.comfortable, fmax(ample, setup->plan->model ? 0 : usual_guest));
    s.published_fits = table->guest_memory_gib <= s.comfortable && !(table->guest_cores > host->cores);
    return s;
}

static const char *too_large_words(Arena *a, const Machine *host, const Sizes *s) {
    return format(
        a, "a model of %s needs a guest of %.0f GiB, which this Mac's %s can't hold beside its own work",
        human_size(a, s->model * GIB), s->least, human_size(a, host->memory_bytes));
}

static const char *what_would_fit(const Setup *setup, const Sizes *s) {
    Arena *a = setup->arena;
    Strings names = split(a, BUILTIN_PLANS, ' '), fitting = {0};
    EACH (name, names) {
        Plan plan;
        if (plan_load(a, *name, &plan, &(Error){0}) && plan.published.source &&
            size_of_plan(setup, &plan) / GIB + least_spare <= s->most)
            PUSH(a, fitting, *name);
    }
    return format(a, "choose a model of at most %.0f GiB. These built-in plans fit: %s",
                  s->most - least_spare, join(a, fitting, ", "));
}

bool sizing_create_guest(const Setup *setup, Machines *machines, Error *err) {
    Arena *a = machines->arena;
    RunMachine *guest = machine_in_role(machines, MACHINE_GUEST), *here;
    Vm *vm = &guest->target.vm;
    if (!vm_needs_creating(a, machines->cache, vm) || (vm->absent && !machines->request->create))
        return true;
    if (!machines_open_here(machines, &here, err))
        return false;
    const Machine *host = &here->description;
    const Published *table = &setup->plan->published;
    Sizes s = sizes_for(setup, host);
    if (equal(host->os, os_macos.name) && leading_number(host->os_version) < images_macos)
        return FAIL(err, STATUS_SYSTEM,
                    "no VM was made, since the image is of macOS %d and this Mac runs macOS %s. Update this "
                    "Mac, or make a VM of its own version and add --build b10359",
                    images_macos, host->os_version);
    if (s.least > s.most)
        return FAIL(err, STATUS_SYSTEM, "no VM was made, since %s; %s", too_large_words(a, host, &s),
                    what_would_fit(setup, &s));
    VmSize size = {.cores = fmax(fmin(4, host->cores), fmin(usual_cores, host->cores - 2)), .gib = s.enough};
    if (s.published_fits)
        size = (VmSize){.cores = table->guest_cores > 0 ? table->guest_cores : size.cores,
                        .gib = fmax(s.least, table->guest_memory_gib)};
    machines_keep_awake(machines);
    return vm_create(a, machines->cache, vm, size, err);
}

static const char *resize_advice(Arena *a, const RunMachine *guest, VmSize size) {
    const Vm *vm = &guest->target.vm;
    const char *words = format(a, "stop the VM and give it %.0f cores and %.0f GiB", size.cores, size.gib);
    return vm->manager ? format(a, "%s: %s", words, vm_resize_command(a, vm, size)) : words;
}

static bool is_too_large_to_share(const Setup *setup, const RunMachine *guest, const Sizes *s) {
    return plan_role(setup->plan, HOST) && setup->plan->model && plan_has_trials(setup->plan) &&
           !setup->plan->rehearsal && guest->description.memory_bytes / GIB > s->most_beside;
}

bool sizing_puts_host_apart(const Setup *setup, const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST),
                     *host = machine_in_role(machines, MACHINE_HOST);
    if (!guest || !host || !host->target.local)
        return false;
    Sizes s = sizes_for(setup, &host->description);
    return is_too_large_to_share(setup, guest, &s) && vm_is_ours_alone(setup->arena, &guest->target.vm);
}

// Gives at most one piece of advice, since two could contradict each other.
void sizing_inspect(Preflight *p, const Setup *setup, const Machines *machines) {
    Arena *a = p->arena;
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST),
                     *known = machine_in_role(machines, MACHINE_HOST);
    Machine unknown = machine_unknown("host");
    const Machine *host = known ? &known->description : &unknown;
    const Published *table = &setup->plan->published;
    Sizes s = sizes_for(setup, host);
    if (guest && !guest->open && s.least > s.most)
        advise(p, BLOCKER, "guest size", what_would_fit(setup, &s), "%s", too_large_words(a, host, &s));
    if (!guest || !guest->open || guest->os != &os_macos)
        return;
    double cores = guest->description.cores, gib = guest->description.memory_bytes / GIB;
    const char *size = or_else(machine_size(a, &guest->description), "?");
    const char *as_published = resize_advice(a, guest, (VmSize){table->guest_cores, table->guest_memory_gib});
    const char *enough = resize_advice(a, guest, (VmSize){cores, s.enough});
    bool too_small = gib < s.model + least_spare;

    if (s.least > s.most)
        advise(p, too_small ? BLOCKER : WARNING, "guest size", what_would_fit(setup, &s), "%s",
               too_large_words(a, host, &s));
    else if (too_small)
        advise(p, BLOCKER, "guest size", s.published_fits ? as_published : enough,
               "a model of %s does not fit the guest (%s)", human_size(a, s.model * GIB), size);
    else if (s.least > s.most_beside && !sizing_puts_host_apart(setup, machines))
        advise(
            p, WARNING, "guest size",
            format(
                a,
                "stop the VM before the run%s. metalproof then starts it, and stops it for the host's work",
                guest->target.vm.manager ? "" : ", and name it as one of" VM_SPELLINGS),
            "this Mac can't hold the model in the guest and on the host at once, and metalproof may not stop "
            "this VM");
    else if (s.published_fits && (cores < table->guest_cores || gib < table->guest_memory_gib))
        advise(p, WARNING, "guest size", as_published,
               "the guest (%s) can certify, but is smaller than the published one", size);
    else if (gib > s.comfortable && gib * GIB <= host->memory_bytes)
        advise(p, WARNING, "guest size", enough, "the guest (%s) may leave the host too little memory", size);
}

const char *sizing_relieve_host(const Setup *setup, const Machines *machines) {
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST),
                     *host = machine_in_role(machines, MACHINE_HOST);
    const char *quit = "quit other programs on the host";
    if (!guest || !host)
        return quit;
    Sizes s = sizes_for(setup, &host->description);
    double gib = guest->description.memory_bytes / GIB;
    VmSize smaller = {.cores = guest->description.cores, .gib = gib > s.enough ? s.enough : s.least};
    return gib > smaller.gib
               ? format(setup->arena, "%s, or %s", quit, resize_advice(setup->arena, guest, smaller))
               : quit;
}
