#include "exec/relay.h"

#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char *const script = "harness/exec/relay.sh";
static const struct {
    int number;
    const char *name;
} forwarded[] = {{SIGINT, "INT"},   {SIGTERM, "TERM"}, {SIGHUP, "HUP"},
                 {SIGQUIT, "QUIT"}, {SIGUSR1, "USR1"}, {SIGUSR2, "USR2"}};

static volatile sig_atomic_t pending[COUNT(forwarded)];

static void keep_signal(int number) {
    for (size_t i = 0; i < COUNT(forwarded); i++)
        if (forwarded[i].number == number)
            pending[i] = 1;
}

// A terminal sends SIGINT and SIGQUIT to its whole foreground group, so a local workload has
// had them already. macOS does not say who sent a signal. If we are in the foreground, we
// assume that the terminal did.
static bool came_from_terminal(int number) {
    if (number != SIGINT && number != SIGQUIT)
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC);
    if (terminal < 0)
        return false;
    bool foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return foreground;
}

static void forward_signals(Relay *r) {
    for (size_t i = 0; i < COUNT(forwarded); i++) {
        if (!pending[i] || r->workload.exited || (!r->machine->target.local && !r->signal_relay.pid))
            continue;
        pending[i] = 0;
        const char *line = format(r->arena, "%s\n", forwarded[i].name);
        if (!r->machine->target.local)
            write_all(r->signal_relay.input, line, strlen(line));
        else if (!came_from_terminal(forwarded[i].number))
            kill(r->workload.pid, forwarded[i].number);
    }
}

// Copies our stdin to the remote workload. ssh can't read the terminal itself, because the shared connection
// is not in the foreground.
static void *relay_input(void *argument) {
    int fd = *(const int *)argument;
    char chunk[16384];
    for (ssize_t got; (got = read(STDIN_FILENO, chunk, sizeof chunk)) != 0;)
        if (got < 0 ? errno != EINTR : !write_all(fd, chunk, (size_t)got))
            break;
    close(fd);
    return NULL;
}

static bool relay_output(Relay *r, size_t stream, Error *err) {
    Buffer *b = stream ? &r->workload.err : &r->workload.out;
    const char *start = buffer_text(b);
    int pid = 0;
    if (!r->past_banner[stream])
        start = after_banner(b->data, &pid);
    if (!start)
        return true;
    r->past_banner[stream] = true;
    size_t size = b->size - (size_t)(start - buffer_text(b));
    if (stream && r->on_stderr)
        r->on_stderr(r->listener, start, size);
    // If whoever reads our output has gone, close the workload's pipe too, so that it gets a broken pipe as
    // it would without us.
    if (!write_all(stream ? STDERR_FILENO : STDOUT_FILENO, start, size) && r->workload.streams[stream] >= 0) {
        close(r->workload.streams[stream]);
        r->workload.streams[stream] = -1;
    }
    b->size = 0;
    if (!pid || r->signal_relay.pid)
        return true;
    Arena *a = r->arena;
    Command command =
        target_command(a, &r->machine->target, script, STRINGS("signal_relay", format(a, "%d", pid)));
    command.input_pipe = true;
    return child_start(a, &command, &r->signal_relay, err);
}

static bool start_remote(Relay *r, const char *folder, Strings env, Strings argv, Error *err) {
    static int input; // the thread may outlive this call, blocked on the terminal
    Arena *a = r->arena;
    Strings args = {0};
    push_all(a, &args, STRINGS("workload", or_else(folder, ".")));
    push_all(a, &args, env);
    PUSH(a, args, "--");
    push_all(a, &args, argv);
    Command command = target_command(a, &r->machine->target, script, args);
    command.input_pipe = true;
    if (!child_start(a, &command, &r->workload, err))
        return false;
    input = r->workload.input;
    r->workload.input = -1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, relay_input, &input) != 0)
        return FAIL(err, STATUS_SYSTEM, "cannot start a thread");
    pthread_detach(thread);
    return true;
}

bool relay_start(Relay *r, const char *folder, Strings env, Strings argv, Error *err) {
    for (size_t i = 0; i < COUNT(forwarded); i++)
        catch_signal(forwarded[i].number, keep_signal);
    if (!r->machine->target.local)
        return start_remote(r, folder, env, argv, err);
    if (folder && chdir(folder) != 0)
        return FAIL(err, STATUS_INPUT, "there is no folder %s; check --cwd", folder);
    r->past_banner[0] = r->past_banner[1] = true;
    Command command = {.argv = argv,
                       .env = env,
                       .inherit_streams = true,
                       .inherit_stderr = !r->on_stderr,
                       .foreground = true};
    if (child_start(r->arena, &command, &r->workload, err))
        return true;
    err->status = r->workload.exit; // 126 or 127, as from a shell
    return false;
}

bool relay_step(Relay *r, Error *err) {
    children_poll(&(Child *){&r->workload}, 1, 0.2);
    for (size_t stream = 0; stream < 2; stream++)
        if (!relay_output(r, stream, err))
            return false;
    forward_signals(r);
    return true;
}

bool relay_finish(Relay *r, Error *err) {
    enum { SSH_FAILED = 255 };
    Target *target = &r->machine->target;
    if (r->signal_relay.pid && r->workload.done &&
        write_all(r->signal_relay.input, "done\n", strlen("done\n")))
        child_wait(&r->signal_relay, 1);
    child_kill(&r->signal_relay);
    child_kill(&r->workload);
    if (target->local || r->workload.exit != SSH_FAILED)
        return true;
    if (r->past_banner[0] && !child_wait(&target->master, 0.2))
        return true;
    return FAIL(err, STATUS_SYSTEM, "lost the connection to %s; check that it is still running",
                target->spec);
}
