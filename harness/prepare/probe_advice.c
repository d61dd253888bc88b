#include "prepare/probe_advice.h"

#include "base/macho.h"
#include "base/phrase.h"
#include "judge/audit.h"
#include "judge/checks.h"
#include "machine/os.h"

static void inspect_library(Preflight *p, const Record *record, Describe *describe) {
    const Machine *guest = record_guest(record);
    if (!record->shim_name ||
        (guest ? !equal(guest->os, os_macos.name) : !ends_with(record->shim_name, ".dylib")))
        return;
    const Finding *fault = audit_shim(p->arena, record->shim);
    if (fault)
        advise(p, SHIM_FAULT, "shim", "leave out --shim, or build it again with `make`", "%s %s",
               record->shim_name, describe(p->arena, fault));
    else if (p->thorough && !macho_has(macho_read(p->arena, record->shim), "arm64e"))
        advise(p, WARNING, "shim", "build the shim again with `make` on a Mac, and leave out --shim",
               "%s has no arm64e slice. Where SIP is off, every system program that inherits the shim will "
               "abort",
               record->shim_name);
    else
        advise(p, FINE, "shim", NULL, "%s is a signed library for %s and passes the audit", record->shim_name,
               macho_architectures(p->arena, macho_read(p->arena, record->shim)));
}

static void inspect_stock_probe(Preflight *p, const Plan *plan, const ParsedProcess *stock,
                                Describe *describe) {
    Arena *a = p->arena;
    const Capabilities *found = &stock->capabilities;
    if (stock->failure)
        advise(p, plan->rehearsal ? WARNING : BLOCKER, "stock probe",
               "log in at the guest's console, and check that the VM has a display device", "the probe %s%s",
               describe(a, stock->failure), log_tail(a, stock->process->err));
    else if (stock->shim.loaded)
        advise(p, BLOCKER, "stock probe",
               "remove the shim from the guest's image or launchd environment; Tart's is off with "
               "TART_METAL_APPLE_FAMILY_MAX=0",
               "the stock guest is already shimmed (%s)", stock->shim.tag);
    else
        advise(p, FINE, "stock probe", NULL, "%s: %s, %s of threadgroup memory", found->device,
               family_name(a, found->apple_family), human_size(a, found->threadgroup_memory));
}

static void inspect_unlocked_probe(Preflight *p, const Judgement *j, const ParsedProcess *unlocked,
                                   Describe *describe) {
    Arena *a = p->arena;
    const Finding *finding = finding_of(j, &check_shim);
    // A failed audit is skipped here, because inspect_library reports it.
    if (finding->status != FAILED || finding->reason == SHIM_FAILS_AUDIT)
        finding = finding_of(j, &check_capabilities);
    if (finding->status != FAILED && !unlocked->failure &&
        (unlocked->shim.enabled || unlocked->capabilities.supports_family == 1)) {
        advise(p, FINE, "unlocked probe", NULL, "%s, %s of threadgroup memory",
               family_name(a, unlocked->capabilities.apple_family),
               human_size(a, unlocked->capabilities.threadgroup_memory));
        return;
    }
    const char *fix =
        unlocked->shim.enabled ? "restart the VM with the host preference set" : "leave out any --shim";
    advise(
        p, SHIM_FAULT, "unlocked probe",
        format(a, "%s; if that changes nothing, report it with `metalproof doctor --save FILE`", fix), "%s",
        finding->status == FAILED ? describe(a, finding)
                                  : or_else(unlocked->shim.stayed_stock, "the shim did not become active"));
}

void preflight_probes(Preflight *p, const Judgement *j, Describe *describe) {
    inspect_library(p, j->record, describe);
    // If either of these checks fails, the run is rejected whatever its trials show, so stop before the
    // trials.
    const Finding *pins = finding_of(j, &check_pins), *work = finding_of(j, &check_same_work);
    if (pins->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "pins",
               "give guest and host the same build; without --guest-llama, the host's is copied", "%s",
               describe(p->arena, pins));
    if (work->status == FAILED && !j->trials.count)
        advise(p, BLOCKER, "machines", "name the Mac that runs the guest with --host", "%s",
               describe(p->arena, work));
    const ParsedProcess *stock = find_probe(j, STOCK), *unlocked = find_probe(j, UNLOCKED);
    if (stock)
        inspect_stock_probe(p, j->plan, stock, describe);
    if (stock && !stock->failure && unlocked)
        inspect_unlocked_probe(p, j, unlocked, describe);
}
