// `exec`: the user's own workload under the shim. We stay between it and the terminal only to see
// the shim's status line and to pass signals on.
#include "flow/bundles.h"

#include "base/clock.h"
#include "collect/stage.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const double patience = 15;
static const char *const script = "harness/flow/exec.sh";
static const struct {
    int number;
    const char *name;
} forwarded[] = {{SIGINT, "INT"},   {SIGTERM, "TERM"}, {SIGHUP, "HUP"},
                 {SIGQUIT, "QUIT"}, {SIGUSR1, "USR1"}, {SIGUSR2, "USR2"}};

static volatile sig_atomic_t pending[COUNT(forwarded)], shares_terminal;

typedef struct {
    Session *session;
    const Site *site;
    Child workload, courier; // the courier carries signals to a remote workload
    bool past_banner[2], warned;
    char recent[4096]; // the end of stderr, in which the status line is looked for
    ShimLog shim;
} Relay;

static void note_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    // What the terminal sent, a local workload has had already.
    for (size_t i = 0; i < COUNT(forwarded); i++)
        if (forwarded[i].number == number &&
            !(shares_terminal && info->si_pid == 0 && (number == SIGINT || number == SIGQUIT)))
            pending[i] = 1;
}

static void forward_signals(Relay *r) {
    for (size_t i = 0; i < COUNT(forwarded); i++) {
        if (!pending[i] || r->workload.exited || (!r->site->target.local && !r->courier.pid))
            continue;
        pending[i] = 0;
        if (r->site->target.local)
            kill(r->workload.pid, forwarded[i].number);
        else if (write_all(r->courier.input, forwarded[i].name, strlen(forwarded[i].name)))
            write_all(r->courier.input, "\n", 1);
    }
}

// ssh can't read the terminal itself: the shared connection is not in the foreground.
static void *relay_input(void *argument) {
    int fd = *(const int *)argument;
    char chunk[16384];
    for (ssize_t got; (got = read(STDIN_FILENO, chunk, sizeof chunk)) != 0;)
        if (got < 0 ? errno != EINTR : !write_all(fd, chunk, (size_t)got))
            break;
    close(fd);
    return NULL;
}

static void watch_for_shim(Relay *r, const char *text, size_t size) {
    enum { KEPT = 1024 };
    for (size_t step; size && !r->shim.enabled; text += step, size -= step) {
        size_t used = strlen(r->recent), kept = used < KEPT ? used : KEPT;
        memmove(r->recent, r->recent + used - kept, kept);
        step = size < sizeof r->recent - 1 - kept ? size : sizeof r->recent - 1 - kept;
        for (size_t i = 0; i < step; i++)
            r->recent[kept + i] = (char)(text[i] ? text[i] : ' ');
        r->recent[kept + step] = '\0';
        Arena a = {0};
        ShimLog seen = shim_log_read(&a, r->recent);
        r->shim.enabled |= seen.enabled;
        r->shim.loaded |= seen.loaded;
        arena_free(&a);
    }
}

static bool relay_output(Relay *r, size_t stream, Error *err) {
    Buffer *b = stream ? &r->workload.err : &r->workload.out;
    const char *start = buffer_text(b);
    int pid = 0;
    if (!r->past_banner[stream] && !(start = after_banner(b->data, &pid)))
        return true;
    r->past_banner[stream] = true;
    size_t size = b->size - (size_t)(start - buffer_text(b));
    if (stream)
        watch_for_shim(r, start, size);
    // When our reader has gone, the workload should learn it as it would from a pipe.
    if (!write_all(stream ? STDERR_FILENO : STDOUT_FILENO, start, size) && r->workload.streams[stream] >= 0) {
        close(r->workload.streams[stream]);
        r->workload.streams[stream] = -1;
    }
    b->size = 0;
    if (!pid || r->courier.pid)
        return true;
    Arena *a = r->session->arena;
    Command command = target_command(a, &r->site->target, script, STRINGS("courier", format(a, "%d", pid)));
    command.input_pipe = true;
    return child_start(a, &command, &r->courier, err);
}

static void warn_if_stock(Relay *r) {
    if (r->shim.enabled || r->warned)
        return;
    r->warned = true;
    inform("metalproof: warning: %s",
           r->shim.loaded ? "the shim loaded, but has not raised any Metal device; this workload runs stock"
                          : "the injection did not take, so this workload runs stock. Start the program "
                            "itself, not a script or a hardened or system program");
}

static Strings injection(Session *s, const Site *site) {
    Arm arm = s->record.plan.core[UNLOCKED];
    s->record.plan.inject_children = true;
    Strings env = arm_environment(s->arena, s, site, &arm);
    // The user's own settings win, and travel to a guest too.
    Strings names = STRINGS("LUME_METAL_APPLE_FAMILY_MAX", "LUME_METAL_MAX_THREADGROUP_MEMORY",
                            "LUME_METAL_RECOMMENDED_WORKING_SET_SIZE", "METALPROOF_SHIM_NO_INHERIT");
    EACH (name, names) {
        const char *own = replace_all(s->arena, *name, "LUME_METAL_", s->shim_prefix),
                   *value = or_else(environment(own), environment(*name));
        if (!value)
            continue;
        size_t at = 0;
        while (at < env.count && !starts_with(env.at[at], own))
            at++;
        if (at == env.count)
            PUSH(s->arena, env, NULL);
        env.at[at] = format(s->arena, "%s=%s", own, value);
    }
    return env;
}

static bool start(Relay *r, Strings argv, Error *err) {
    static int input; // the thread may outlive this call, blocked on the terminal
    Arena *a = r->session->arena;
    Command command = {
        .argv = argv, .env = injection(r->session, r->site), .inherit_streams = true, .foreground = true};
    if (r->site->target.local) {
        r->past_banner[0] = r->past_banner[1] = true;
        shares_terminal = 1;
        return child_start(a, &command, &r->workload, err) || FAIL(err, r->workload.exit, "%s", err->message);
    }
    Strings args = {0};
    PUSH(a, args, "workload");
    push_all(a, &args, command.env);
    PUSH(a, args, "--");
    push_all(a, &args, argv);
    command = target_command(a, &r->site->target, script, args);
    command.input_pipe = true;
    pthread_t thread;
    if (!child_start(a, &command, &r->workload, err))
        return false;
    input = r->workload.input;
    r->workload.input = -1;
    return (pthread_create(&thread, NULL, relay_input, &input) == 0 && pthread_detach(thread) == 0) ||
           FAIL(err, STATUS_SYSTEM, "cannot start a thread");
}

static bool supervise(Relay *r, Strings argv, Error *err) {
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaction(forwarded[i].number,
                  &(struct sigaction){.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO}, NULL);
    bool ok = start(r, argv, err);
    for (double began = clock_awake(); ok && !r->workload.done;) {
        children_poll(&(Child *){&r->workload}, 1, 0.2);
        ok = relay_output(r, 0, err) && relay_output(r, 1, err);
        forward_signals(r);
        if (clock_awake() > began + patience)
            warn_if_stock(r);
    }
    if (r->courier.pid && ok && write_all(r->courier.input, "done\n", strlen("done\n")))
        child_wait(&r->courier, 1);
    child_kill(&r->courier);
    child_kill(&r->workload);
    Child *master = &((Site *)r->site)->target.master;
    if (ok && !r->site->target.local && r->workload.exit == 255 &&
        (!r->past_banner[0] || child_wait(master, 0.2)))
        return FAIL(err, STATUS_SYSTEM, "lost the connection to %s; check that it is still running",
                    r->site->target.spec);
    bool never_ran = r->workload.exit == 127 && !r->shim.loaded;
    if (ok && !never_ran)
        warn_if_stock(r);
    return ok;
}

int flow_exec(Arena *a, const Options *options, Error *err) {
    Session s = {.arena = a, .request = options->request};
    s.request.plan = "rehearsal"; // for its default shim profile
    if (!session_init(&s, err))
        return FLOW_ERROR;
    request_make_absolute(a, &s.request);
    catch_stop_signals();
    Site *site = session_site(&s, "guest");
    Relay *relay = NEW(a, Relay, 1);
    *relay = (Relay){.session = &s, .site = site};
    bool ok =
        site_open(&s, site, err) && kit_stage(&s, site, err) && supervise(relay, options->arguments, err);
    session_close(&s);
    return ok ? relay->workload.exit : FLOW_ERROR;
}
