// `gpu` and `capabilities`: was it the right device, and did it claim exactly what was asked?
#include "judge/checks.h"

#include <math.h>

enum { FAMILY_WITH_BFLOAT = 1006, FAMILY_WITH_SIMDGROUP = 1007 };

static const Observed *sound_probe(const Judgement *j, const char *arm) {
    const Observed *probe = find_proof(j, "probe", arm, NULL);
    return probe && !probe->failure ? probe : NULL;
}

Capabilities arm_capabilities(const Judgement *j, const Arm *arm) {
    const Observed *probe = sound_probe(j, arm->name);
    Capabilities probed = probe ? probe->capabilities : probe_read(j->arena, NULL);
    EACH (trial, j->trials) {
        if (!equal(trial->arm->name, arm->name) || trial->process->discarded ||
            isnan(trial->capabilities.simdgroup_matrix))
            continue;
        Capabilities logged = trial->capabilities;
        logged.device =
            logged.device && *logged.device ? logged.device : or_else(trial->output.device, probed.device);
        logged.apple_family = isnan(logged.apple_family) ? probed.apple_family : logged.apple_family;
        logged.common_family = isnan(logged.common_family) ? probed.common_family : logged.common_family;
        logged.metal_family = isnan(logged.metal_family) ? probed.metal_family : logged.metal_family;
        logged.threadgroup_memory = probed.threadgroup_memory;
        return logged;
    }
    return probed;
}

// True if the device has a name.
static bool check_device(Judgement *j, const Arm *arm, const char *device, const char *who) {
    if (!device || !*device)
        return false;
    if (arm->role == HOST ? is_paravirtual(device) || !starts_with(device, "Apple") : !is_paravirtual(device))
        report(j, GPU, FAILED, "%s ran on \"%s\", which is not %s", who, device,
               arm->role == HOST ? "a host's own GPU" : "a guest's paravirtual GPU");
    return true;
}

static void check_trial_gpu(Judgement *j, const Observed *trial) {
    const char *who = trial_name(j, trial);
    const Output *output = &trial->output;
    if (output->gpu == GPU_NONE || trial->capabilities.offloaded_layers == 0)
        report(j, GPU, FAILED, "%s fell back to the CPU: %s", who,
               output->gpu == GPU_NONE ? output->gpu_reason : "no layer was offloaded");
    if (output->gpu == GPU_PARTLY)
        report(j, GPU, UNKNOWN, "%s was not wholly offloaded: %s", who, output->gpu_reason);

    bool named = check_device(j, trial->arm, output->device, who);
    named |= check_device(j, trial->arm, trial->capabilities.device, who);
    const Observed *probe = sound_probe(j, trial->arm->name);
    bool probed = probe && check_device(j, trial->arm, probe->capabilities.device,
                                        format(j->arena, "the %s probe", trial->arm->name));
    if (engine_of(j->plan)->logs_capabilities ? !trial->capabilities.device || !named : !named && !probed)
        report(j, GPU, UNKNOWN, "%s has no log that names its GPU", who);
}

void check_gpu(Judgement *j) {
    bool any = false;
    EACH (trial, j->trials)
        if (bears_witness(trial)) {
            check_trial_gpu(j, trial);
            any |= counts(trial);
        }
    const Machine *guest = record_machine(j->record, "guest"), *host = record_machine(j->record, "host");
    if (guest && guest->is_vm == 0)
        report(j, GPU, FAILED, "the guest is not a virtual machine");
    if (host && host->is_vm > 0 && plan_role(j->plan, HOST))
        report(j, GPU, FAILED, "the host is itself a virtual machine");
    if (any)
        report(j, GPU, PASSED, "%s: the guest on its paravirtual GPU%s",
               engine_of(j->plan)->logs_capabilities ? "every arm was offloaded to Metal"
                                                     : "the probe found Metal for every arm",
               plan_role(j->plan, HOST) ? ", the host on its own" : "");
}

static void check_families(Judgement *j, const Capabilities *stock, const Capabilities *unlocked,
                           double ceiling, const char *who) {
    Arena *a = j->arena;
    double expected = fmax(stock->apple_family, ceiling);
    if (unlocked->metal_family > stock->metal_family)
        report(j, CAPABILITIES, FAILED, "%s claims %s, where stock has %s; Metal families must not be raised",
               who, family_name(a, unlocked->metal_family), family_name(a, stock->metal_family));
    bool common_added =
        !isnan(stock->apple_family) && isnan(stock->common_family) && unlocked->common_family > 0;
    if (unlocked->common_family > stock->common_family || common_added)
        report(j, CAPABILITIES, FAILED, "%s claims %s, above stock; Common families must not be raised", who,
               family_name(a, unlocked->common_family));
    bool both_known = !isnan(stock->apple_family) && !isnan(ceiling);
    if (unlocked->apple_family < expected || (both_known && unlocked->apple_family > expected))
        report(j, CAPABILITIES, FAILED, "%s reports %s, not %s", who, family_name(a, unlocked->apple_family),
               family_name(a, expected));
    if (!both_known || isnan(unlocked->apple_family + unlocked->metal_family + stock->metal_family))
        report(j, CAPABILITIES, UNKNOWN,
               "the families of stock and %s, and the ceiling, are not all on record", who);
}

static void check_path(Judgement *j, const char *name, double reported, bool expected, const char *who) {
    if (expected && reported != 1)
        report(j, CAPABILITIES, reported == 0 ? FAILED : UNKNOWN,
               "%s does not report %s, which its family has", who, name);
}

static void check_logs(Judgement *j, const Capabilities *stock) {
    const Observed *stock_probe = sound_probe(j, "stock");
    bool required = engine_of(j->plan)->logs_capabilities, any = false;
    EACH (trial, j->trials) {
        const Capabilities *logged = &trial->capabilities;
        if (!bears_witness(trial) || trial->arm->role == HOST || (!required && isnan(logged->apple_family)))
            continue;
        const char *who = trial_name(j, trial);
        if (trial->arm->role == STOCK) {
            if (fabs(logged->apple_family - stock->apple_family) > 0 ||
                (stock_probe && fabs(logged->apple_family - stock_probe->capabilities.apple_family) > 0))
                report(j, CAPABILITIES, FAILED, "%s reports %s, unlike the rest of stock", who,
                       family_name(j->arena, logged->apple_family));
            continue;
        }
        any |= counts(trial);
        check_families(j, stock, logged,
                       j->record->imported ? trial->shim.family_max : trial->arm->shim.family_max, who);
        check_path(j, "SIMD-group reduction", logged->simdgroup_reduction,
                   logged->apple_family >= FAMILY_WITH_SIMDGROUP, who);
        check_path(j, "SIMD-group matrices", logged->simdgroup_matrix,
                   logged->apple_family >= FAMILY_WITH_SIMDGROUP, who);
        check_path(j, "bfloat", logged->bfloat, logged->apple_family >= FAMILY_WITH_BFLOAT, who);
    }
    if (required && !any)
        report(j, CAPABILITIES, UNKNOWN, "no unlocked trial gave a result");
}

void check_capabilities(Judgement *j) {
    Arena *a = j->arena;
    const ShimProfile *asked = &j->plan->core[UNLOCKED].shim;
    Capabilities stock = arm_capabilities(j, &j->plan->core[STOCK]);
    check_logs(j, &stock);

    const Observed *before = sound_probe(j, "stock"), *probe = sound_probe(j, "unlocked");
    if (!before || !probe) {
        double family = arm_capabilities(j, &j->plan->core[UNLOCKED]).apple_family;
        report(j, CAPABILITIES, UNKNOWN, "stock %s, unlocked %s; no probe shows the threadgroup memory",
               family_name(a, stock.apple_family), family_name(a, family));
    } else {
        const Capabilities *got = &probe->capabilities;
        double had = before->capabilities.threadgroup_memory, expected = fmax(had, asked->threadgroup_memory);
        check_families(j, &before->capabilities, got, asked->family_max, "the unlocked probe");
        check_path(j, "the family asked for", got->supports_family, true, "the unlocked probe");
        if (isnan(got->threadgroup_memory + had + got->common_family + before->capabilities.common_family))
            report(j, CAPABILITIES, UNKNOWN, "the probe's output is not whole");
        else if (got->threadgroup_memory != expected)
            report(j, CAPABILITIES, FAILED,
                   "the unlocked probe reports %.0f bytes of threadgroup memory, not %.0f",
                   got->threadgroup_memory, expected);
        if (stock.apple_family >= asked->family_max)
            add_note(j, "Stock already reports %s, so the shim has no family to add.",
                     family_name(a, stock.apple_family));
        report(j, CAPABILITIES, PASSED, "stock %s, unlocked %s; threadgroup memory %s to %s",
               family_name(a, stock.apple_family), family_name(a, got->apple_family), human_size(a, had),
               human_size(a, got->threadgroup_memory));
    }
    j->shim_failed |=
        j->checks[CAPABILITIES].status == FAILED && !starts_with(j->checks[CAPABILITIES].detail, "the stock");
}
