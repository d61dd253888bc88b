#include "exec/exec.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "base/system.h"
#include "engine/logs.h"
#include "engine/metal_log.h"
#include "exec/relay.h"
#include "prepare/fit.h"

#include <math.h>
#include <string.h>

// If the shim has not become active after this many seconds, the user is warned without waiting for the
// workload to end.
static const double patience = 15;
#define LOG_VARIABLE "METALPROOF_SHIM_LOG"

// What the shim has said so far, in all the workload's processes.
typedef struct {
    Arena *arena;
    const RunMachine *machine;
    const char *log;   // the shim's log file on that machine; NULL when the shim writes to stderr
    double log_began;  // the log's size before this workload, since earlier ones may have written to it
    char recent[4096]; // the end of stderr
    bool loaded, enabled, warned;
    const char *refusal; // why dyld refused the shim, or the shim's own reason for staying stock
} ShimMonitor;

static const char *refusal_in(Arena *a, const char *text) {
    const char *complaint = dyld_complaint(text);
    if (complaint)
        return format(a, "%s:\n  | dyld: terminating because %.400s", complaint,
                      rest_of_line(a, text_after(text, "terminating because ")));
    const char *reason = shim_log_read(a, text).stayed_stock;
    return reason ? format(a, "the shim left the device unchanged: %s", reason) : NULL;
}

static void take_in(ShimMonitor *m, const char *text) {
    Arena a = {0};
    ShimLog seen = shim_log_read(&a, text);
    m->enabled |= seen.enabled;
    m->loaded |= seen.loaded;
    if (!m->refusal && ends_with(text, "\n"))
        m->refusal = text_copy(m->arena, refusal_in(&a, text));
    arena_free(&a);
}

// Scans the workload's stderr for the shim's messages. A line may be split across calls, so the end of the
// earlier text is kept and scanned again.
static void on_stderr(void *monitor, const char *text, size_t size) {
    enum { KEPT = 2048 };
    ShimMonitor *m = monitor;
    for (size_t step; size && !m->enabled; text += step, size -= step) {
        size_t used = strlen(m->recent), kept = used < KEPT ? used : KEPT;
        memmove(m->recent, m->recent + used - kept, kept);
        step = size < sizeof m->recent - 1 - kept ? size : sizeof m->recent - 1 - kept;
        for (size_t i = 0; i < step; i++)
            m->recent[kept + i] = (char)(text[i] ? text[i] : ' ');
        m->recent[kept + step] = '\0';
        take_in(m, m->recent);
    }
}

static void read_log(ShimMonitor *m) {
    Reply reply;
    Error ignored;
    if (m->log &&
        machine_step(m->arena, &m->machine->target,
                     STRINGS("shim-log", m->log, format(m->arena, "%.0f", m->log_began)), &reply, &ignored))
        take_in(m, reply.out);
}

static const char *why_stock(const ShimMonitor *m) {
    if (m->refusal)
        return m->refusal;
    if (m->loaded)
        return "the shim loaded, but no Metal device has been opened, so the shim has had no effect";
    if (m->machine->os == &os_macos)
        return "the shim was never loaded into the program. With System Integrity Protection on, "
               "macOS drops the shim for system programs such as make and sh, and for their scripts. "
               "Hardened programs ignore it too. Run the test program directly";
    return "the shim was never loaded into the program. Check that the program is not static or "
           "setuid";
}

static void warn_if_stock(ShimMonitor *m) {
    read_log(m);
    if (!m->enabled && !m->warned)
        inform("metalproof: warning: %s", why_stock(m));
    m->warned = true;
}

// The variables that inject the shim. Shim settings in the user's environment override the profile, and are
// passed to a remote guest too.
static Pairs injection(Arena *a, const StagedShim *shim, const ShimProfile *profile) {
    Pairs variables = shim_variables(a, shim, profile, true);
    for (ShimSetting setting = SETTING_FAMILY; setting < SETTING_COUNT; setting++) {
        const char *name = shim->dialect->variables[setting];
        const char *value = or_else(environment(name), environment(own_dialect->variables[setting]));
        if (value)
            set_pair(a, &variables, name, value);
    }
    Strings own = STRINGS("METALPROOF_SHIM_NO_INHERIT", LOG_VARIABLE);
    EACH (name, own)
        if (environment(*name))
            set_pair(a, &variables, *name, environment(*name));
    return variables;
}

// Runs the probe, and fails unless the shim raises the device's capabilities. Sets *silent if the shim did
// that without printing a status line.
static bool require_raised(Arena *a, const RunMachine *machine, const StagedShim *shim, Pairs variables,
                           bool *silent, Error *err) {
    double family = leading_number(pair_value(variables, shim->dialect->variables[SETTING_FAMILY]));
    Strings env = {0};
    EACH (variable, variables)
        if (!equal(variable->key, LOG_VARIABLE))
            PUSH(a, env, format(a, "%s=%s", variable->key, variable->value));
    Supervised probe;
    if (!run_probe(a, machine, shim, env,
                   family >= FIRST_FAMILY && family <= LAST_FAMILY ? (int)family : LAST_FAMILY, &probe, err))
        return false;
    *silent = !shim_log_read(a, probe.err).enabled;
    if (probe.exit == 0 && probe_read(a, probe.out).supports_family == 1 &&
        (!*silent || shim->dialect->may_be_silent))
        return true;
    const char *why =
        or_else(refusal_in(a, probe.err), format(a, "the probe does not show it%s", log_tail(a, probe.err)));
    return FAIL(err, STATUS_SYSTEM,
                "the shim is not active on this device, so the workload was not started: %s. See `metalproof "
                "doctor --guest %s`",
                why, machine->target.spec);
}

static bool supervise(RunMachine *machine, ShimMonitor *m, Strings env, const ExecRequest *request,
                      int *status, Error *err) {
    Relay relay = {
        .arena = m->arena, .machine = machine, .on_stderr = request->quiet ? NULL : on_stderr, .listener = m};
    bool ok = relay_start(&relay, request->folder, env, request->argv, err);
    for (double began = clock_awake(); ok && !relay.workload.done;) {
        ok = relay_step(&relay, err);
        // A test suite may open its first device late. With --require there is no early warning, since the
        // result is checked at the end.
        if (!request->require && !m->warned && clock_awake() > began + patience)
            warn_if_stock(m);
    }
    Error later;
    if (!relay_finish(&relay, ok ? err : &later) || !ok)
        return false;
    *status = relay.workload.exit;
    read_log(m);
    if (request->require && !m->enabled && *status == 0)
        return FAIL(err, STATUS_SYSTEM, "the command succeeded, but %s", why_stock(m));
    bool never_ran = *status == 127 && !m->loaded;
    if (!never_ran)
        warn_if_stock(m);
    return true;
}

static ShimProfile choose_profile(Machines *machines, const RunMachine *guest, bool native) {
    if (!native)
        return published_profile;
    RunMachine *here = NULL;
    Error ignored; // if this machine can't be opened, the family is looked up by the chip's name
    machines_open_here(machines, &here, &ignored);
    return (ShimProfile){.native = true,
                         .family_max =
                             native_family(machines->arena, machines->cache, here, guest->description.chip)};
}

bool exec_run(Machines *machines, const ExecRequest *request, int *status, Error *err) {
    Arena *a = machines->arena;
    RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    ShimFiles files;
    StagedShim shim;
    if (!machine_open(machines, guest, err))
        return false;
    if (!shim_find(a, machines->cache, machines->request->shim, guest->os, &files, err))
        return false;
    if (request->quiet && !memmem(files.library.data, files.library.size, LOG_VARIABLE, strlen(LOG_VARIABLE)))
        return FAIL(err, STATUS_INPUT,
                    "this shim can't be told to write to a file; leave out --quiet or --shim");
    if (!shim_stage(a, machines->cache, &files, guest, &shim, err))
        return false;

    ShimProfile profile = choose_profile(machines, guest, request->native);
    Pairs variables = injection(a, &shim, &profile);
    EACH (variable, machines->request->overrides.env) {
        if (starts_with(*variable, format(a, "%s=", guest->os->injection_variable)))
            return FAIL(err, STATUS_INPUT,
                        "%s is how the shim is loaded, so --env can't set it. For another shim, use --shim",
                        guest->os->injection_variable);
        set_assignment(a, &variables, *variable);
    }
    bool silent = false;
    if (request->require && !require_raised(a, guest, &shim, variables, &silent, err))
        return false;
    if (request->quiet && !pair_value(variables, LOG_VARIABLE))
        set_pair(a, &variables, LOG_VARIABLE, path_join(a, guest->scratch, "shim.log"));
    ShimMonitor monitor = {.arena = a, .machine = guest, .log = pair_value(variables, LOG_VARIABLE)};
    Reply size = {0};
    if (monitor.log && !machine_step(a, &guest->target, STRINGS("size", monitor.log), &size, err))
        return false;
    monitor.log_began = fmax(0, leading_number(size.out));
    monitor.enabled = silent; // a silent shim prints no status line, so the probe's result stands
    return supervise(guest, &monitor, assignments(a, variables), request, status, err);
}
