#include "collect/preflight.h"

#include "judge/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CODE_RESTRICTED = 0x800, CODE_LIBRARY_VALIDATION = 0x2000, CODE_HARDENED = 0x10000 };

void add_finding(Session *s, Severity severity, const char *subject, const char *fix, const char *format,
                 ...) {
    va_list args;
    va_start(args, format);
    PUSH(s->arena, s->findings, (Finding){severity, subject, vformat(s->arena, format, args), fix});
    va_end(args);
}

static const char *restart_command(Arena *a, const Site *guest) {
    const VmManager *manager = guest ? guest->target.manager : NULL;
    if (!manager)
        return "shut the VM down and start it again";
    const char *vm = shell_quoted(a, guest->target.vm);
    return format(a, "%s stop %s && %s run %s %s", manager->name, vm, manager->name, vm, manager->headless);
}

static void inspect_host(Session *s, const Machine *host) {
    Arena *a = s->arena;
    if (equal(host->preference, "set"))
        add_finding(s, FINE, "host preference", NULL,
                    "set; a VM that was started before that needs a restart");
    else
        add_finding(
            s, WARNING, "host preference",
            format(a,
                   "defaults write com.apple.gpusw.ParavirtualizedGraphics "
                   "ForceUnrestrictedDeviceFeatureLevel -bool true\nthen restart the VM: %s",
                   restart_command(a, session_site(s, "guest"))),
            "ForceUnrestrictedDeviceFeatureLevel is %s; Cua's guide asks for it, and the probe decides",
            or_else(host->preference, "unreadable"));
    if (host->priority <= THROTTLED_PRIORITY)
        add_finding(s, WARNING, "host priority",
                    "set ProcessType to Interactive in the launchd job, as `metalproof schedule` does",
                    "this job is throttled (priority %.0f)", host->priority);
    double guest_memory = s->record.plan.published.guest_memory_gib * 0x1p30;
    if (host->memory_bytes <= guest_memory)
        add_finding(s, WARNING, "host size", "give the guest less memory, or choose a smaller plan",
                    "the host's %s can't hold the published guest of %s", human_size(a, host->memory_bytes),
                    human_size(a, guest_memory));
}

static void inspect_guest(Session *s, const Site *site, const Machine *guest) {
    Arena *a = s->arena;
    const Published *table = &s->record.plan.published;
    const VmManager *manager = site->target.manager;
    if (guest->cores < table->guest_cores || guest->memory_bytes < table->guest_memory_gib * 0x1p30) {
        const char *fix = format(a, "stop the VM and give it %.0f cores and %.0f GiB", table->guest_cores,
                                 table->guest_memory_gib);
        if (manager)
            fix = format(a, "%s: %s set %s --cpu %.0f --memory %.0f%s", fix, manager->name,
                         shell_quoted(a, site->target.vm), table->guest_cores,
                         table->guest_memory_gib * manager->memory_units_in_gib, manager->memory_suffix);
        add_finding(s, WARNING, "guest size", fix, "the guest (%s) is smaller than the published one",
                    or_else(machine_size(a, guest), "?"));
    }
    if (guest->is_vm == 0)
        add_finding(s, WARNING, "guest", "name a macOS VM with --guest",
                    "it is not a virtual machine, so a real plan will be rejected");
    if (equal(guest->console, "login window"))
        add_finding(s, WARNING, "guest console", "turn on automatic login in the guest",
                    "nobody is logged in, and Metal may then have no device");
}

void inspect_site(Session *s, const Site *site) {
    Arena *a = s->arena;
    const Machine *machine = record_machine(&s->record, site->name);
    add_finding(s, FINE, site->name, NULL, "%s; %s; %s", or_else(machine_system(a, machine), machine->os),
                or_else(machine->chip, "unknown chip"), or_else(machine_size(a, machine), "unknown size"));
    if (site->inherited && *site->inherited)
        add_finding(s, WARNING, format(a, "%s login", site->name),
                    format(a, "remove %s from its shell's start-up files", site->os->injection_variable),
                    "its login shell is already shimmed with %s; metalproof clears that, but nothing else "
                    "there runs stock",
                    site->inherited);
    if (s->record.plan.rehearsal)
        return;
    if (site->os != &os_macos && among(site->name, "guest host"))
        add_finding(s, WARNING, site->name, "use the rehearsal plan here, or name a Mac",
                    "it runs %s, which has no Metal, so this plan can't be certified", machine->os);
    else if (equal(site->name, "host"))
        inspect_host(s, machine);
    else if (equal(site->name, "guest"))
        inspect_guest(s, site, machine);
}

bool inspect_program(Session *s, const Site *site, const char *role, const char *path, Error *err) {
    Arena *a = s->arena;
    Reply reply;
    if (site->os != &os_macos && equal(site->name, role))
        return true;
    if (!site_run(s, site, STRINGS("inspect", path), &reply, err))
        return false;
    PUSH(a, s->raw, (Pair){format(a, "program for the %s", role), reply.out});
    const char *subject = format(a, "%s %s", role, base_name(path)), *quoted = shell_quoted(a, path);
    const char *flags_text = after(section(a, reply.out, "codesign"), "flags=0x"),
               *entitlements = section(a, reply.out, "entitlements");
    const char *quarantine = rest_of_line(a, section(a, reply.out, "quarantine"));
    unsigned long flags = flags_text ? strtoul(flags_text, NULL, 16) : 0;
    bool entitled = contains(entitlements, "allow-dyld-environment-variables") &&
                    contains(entitlements, "disable-library-validation");
    size_t before = s->findings.count;

    if (equal(join(a, split(a, rest_of_line(a, section(a, reply.out, "header")), ' '), ""),
              "cffaedfe07000001"))
        add_finding(s, BLOCKER, subject, "use an arm64 build; without --llama the pinned one is fetched",
                    "%s is an Intel build, which finds no GPU on Apple silicon", path);
    if (quarantine && strspn(quarantine, "0123456789abcdef") == 4 && quarantine[4] == ';')
        add_finding(s, BLOCKER, subject,
                    format(a, "xattr -dr com.apple.quarantine %s", shell_quoted(a, parent_of(a, path))),
                    "%s is quarantined", path);
    if (equal(role, "guest") &&
        ((flags & (CODE_RESTRICTED | CODE_LIBRARY_VALIDATION)) || ((flags & CODE_HARDENED) && !entitled)))
        add_finding(s, SHIM_FAULT, subject, format(a, "codesign --force --sign - %s", quoted),
                    "%s is hardened, so dyld will not load the shim into it", path);
    if (s->findings.count == before)
        add_finding(s, FINE, subject, NULL, "not an Intel build, not quarantined%s",
                    equal(role, "guest") ? ", not hardened" : "");
    return true;
}

void inspect_tools(Session *s, const char *role, const Tools *tools) {
    if (engine_of(&s->record.plan)->scorer && !tools->scorer && among(role, "guest host"))
        add_finding(s, WARNING, format(s->arena, "%s build", role), "use a whole release",
                    "it has no program to check correctness with, so the run will be partial");
}

void inspect_shim(Session *s) {
    const Site *guest = session_site(s, "guest");
    if (!s->record.shim_name || (guest && guest->os != &os_macos) ||
        (!guest && !ends_with(s->record.shim_name, ".dylib")))
        return;
    const char *fault = audit_shim(s->arena, s->record.shim);
    if (fault)
        add_finding(s, SHIM_FAULT, "shim", "leave out --shim, or build it again for arm64 with `make`",
                    "%s %s", s->record.shim_name, fault);
    else
        add_finding(s, FINE, "shim", NULL, "%s is a signed arm64 library and passes the audit",
                    s->record.shim_name);
}

void inspect_probes(Session *s) {
    Arena *a = s->arena;
    Judgement j = judge(a, &s->record);
    const Observed *stock = find_proof(&j, "probe", "stock", NULL),
                   *unlocked = find_proof(&j, "probe", "unlocked", NULL);
    // These would reject the run whatever its trials showed.
    if (j.checks[PINS].status == FAILED && !s->record.trials.count)
        add_finding(s, BLOCKER, "pins",
                    "give guest and host the same build; without --guest-llama, the host's is copied", "%s",
                    j.checks[PINS].detail);
    if (j.checks[SAME_WORK].status == FAILED && !s->record.trials.count)
        add_finding(s, BLOCKER, "machines", "name the Mac that runs the guest with --host", "%s",
                    j.checks[SAME_WORK].detail);
    if (!stock)
        return;
    if (stock->failure)
        add_finding(s, s->record.plan.rehearsal ? WARNING : BLOCKER, "stock probe",
                    "log in at the guest's console, and check that the VM has a display device", "it %s%s",
                    stock->failure, last_words(a, stock->process->err));
    else if (stock->shim.loaded)
        add_finding(s, BLOCKER, "stock probe",
                    "remove the shim from the guest's image or launchd environment; Tart's is off with "
                    "TART_METAL_APPLE_FAMILY_MAX=0",
                    "the stock guest is already shimmed (%s)", or_else(stock->shim.tag, "MetalproofShim"));
    else
        add_finding(s, FINE, "stock probe", NULL, "%s: %s, %s of threadgroup memory",
                    stock->capabilities.device, family_name(a, stock->capabilities.apple_family),
                    human_size(a, stock->capabilities.threadgroup_memory));
    if (!unlocked || stock->failure)
        return;

    // The audit has a finding of its own.
    const Check *check = j.checks[SHIM].status == FAILED && !contains(j.checks[SHIM].detail, "audit")
                             ? &j.checks[SHIM]
                             : &j.checks[CAPABILITIES];
    if (check->status == FAILED || unlocked->failure || !unlocked->shim.enabled)
        add_finding(s, SHIM_FAULT, "unlocked probe",
                    unlocked->shim.enabled
                        ? "restart the VM with the host preference set; if that changes nothing, report it "
                          "with `metalproof doctor --save FILE`"
                        : "leave out any --shim; if that changes nothing, this macOS may have broken the "
                          "shim: report it with `metalproof doctor --save FILE`",
                    "%s",
                    check->status == FAILED ? check->detail
                                            : or_else(unlocked->shim.stayed_stock, "the shim did not take"));
    else
        add_finding(s, FINE, "unlocked probe", NULL, "%s, %s of threadgroup memory",
                    family_name(a, unlocked->capabilities.apple_family),
                    human_size(a, unlocked->capabilities.threadgroup_memory));
}

bool heed_findings(const Session *s, size_t *shown, Error *err) {
    while (*shown < s->findings.count) {
        const Finding *finding = &s->findings.at[(*shown)++];
        if (finding->severity == BLOCKER)
            return FAIL(err, STATUS_SYSTEM, "%s: %s\n  fix: %s", finding->subject, finding->detail,
                        finding->fix);
        if (finding->severity != FINE)
            inform("warning: %s: %s\n  fix: %s", finding->subject, finding->detail,
                   replace_all(s->arena, finding->fix, "\n", "\n       "));
    }
    return true;
}
