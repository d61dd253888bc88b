// Children are run with posix_spawn, pipes and poll. There is no SIGCHLD handler, since a child's pipes close
// when it exits. If a grandchild keeps them open, we stop reading a second after the child has exited.
#include "base/child.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): macOS declares it nowhere

static void close_descriptor(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

// Creates a pipe, one end of which becomes the child's descriptor `target`. Both ends stay open in this
// process, and the caller closes them.
static bool attach_pipe(posix_spawn_file_actions_t *actions, int target, int *ours, int *theirs) {
    int ends[2];
    if (pipe(ends) != 0)
        return false;
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    *ours = ends[target == STDIN_FILENO];
    *theirs = ends[target != STDIN_FILENO];
    return posix_spawn_file_actions_adddup2(actions, *theirs, target) == 0;
}

static bool attach_streams(const Command *command, posix_spawn_file_actions_t *actions, Child *child,
                           int theirs[3]) {
    if (command->input_pipe && !attach_pipe(actions, 0, &child->input, &theirs[0]))
        return false;
    if (!command->input_pipe && !command->inherit_streams)
        posix_spawn_file_actions_addopen(actions, 0, or_else(command->input_file, "/dev/null"), O_RDONLY, 0);
    if (command->log_file) {
        posix_spawn_file_actions_addopen(actions, 1, command->log_file, O_WRONLY | O_CREAT | O_TRUNC, 0600);
        return posix_spawn_file_actions_adddup2(actions, 1, 2) == 0;
    }
    if (command->output_file)
        posix_spawn_file_actions_addopen(actions, 1, command->output_file, O_WRONLY | O_CREAT | O_TRUNC,
                                         0600);
    else if (!command->inherit_streams && !attach_pipe(actions, 1, &child->streams[0], &theirs[1]))
        return false;
    return command->inherit_stderr || attach_pipe(actions, 2, &child->streams[1], &theirs[2]);
}

static Strings child_environment(Arena *a, Strings changes) {
    Strings env = {0};
    for (char **entry = environ; *entry; entry++) {
        size_t size = strcspn(*entry, "=");
        bool changed = false;
        EACH (change, changes)
            changed |= strcspn(*change, "=") == size && strncmp(*change, *entry, size) == 0;
        if (!changed)
            PUSH(a, env, *entry);
    }
    EACH (change, changes)
        if (contains(*change, "="))
            PUSH(a, env, *change);
    PUSH(a, env, NULL);
    return env;
}

bool child_start(Arena *a, const Command *command, Child *child, Error *err) {
    // Only one thread spawns at a time. Otherwise another thread's child could inherit our new pipes before
    // they are marked close-on-exec.
    static pthread_mutex_t spawning = PTHREAD_MUTEX_INITIALIZER;
    *child = (Child){
        .input = -1, .streams = {-1, -1}, .out.arena = a, .err.arena = a, .own_group = !command->foreground};
    Arena scratch = {0};
    Strings argv = {0}, env = child_environment(&scratch, command->env);
    push_all(&scratch, &argv, command->argv);
    PUSH(&scratch, argv, NULL);

    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGDEF | (child->own_group ? POSIX_SPAWN_SETPGROUP : 0));
    posix_spawn_file_actions_init(&actions);

    int theirs[3] = {-1, -1, -1};
    pthread_mutex_lock(&spawning);
    int problem = attach_streams(command, &actions, child, theirs) ? 0 : errno;
    if (!problem)
        problem =
            posix_spawnp(&child->pid, argv.at[0], &actions, &attributes, (char **)argv.at, (char **)env.at);
    pthread_mutex_unlock(&spawning);
    for (size_t i = 0; i < COUNT(theirs); i++)
        close_descriptor(&theirs[i]);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    arena_free(&scratch);
    if (!problem)
        return true;

    close_descriptor(&child->input);
    close_descriptor(&child->streams[0]);
    close_descriptor(&child->streams[1]);
    child->pid = 0;
    child->exit = problem == ENOENT ? 127 : 126;
    return FAIL(err, STATUS_SYSTEM, "cannot start %s: %s%s", command->argv.at[0], strerror(problem),
                problem == ENOENT ? "; install it, or add its folder to PATH" : "");
}

// Returns how many bytes it read.
static ssize_t take_output(Child *child, size_t stream) {
    Buffer *into = stream ? &child->err : &child->out;
    char chunk[16384];
    ssize_t got = read(child->streams[stream], chunk, sizeof chunk);
    if (got > 0 && into->size + (size_t)got > OUTPUT_LIMIT)
        child->overflowed = true;
    else if (got > 0)
        buffer_add_bytes(into, chunk, (size_t)got);
    else if (got == 0 || errno != EINTR)
        close_descriptor(&child->streams[stream]);
    return got;
}

// Takes what is in the pipes now, and no more, since a grandchild may go on writing for ever.
static void take_last_output(Child *child) {
    for (size_t stream = 0; stream < COUNT(child->streams); stream++) {
        int waiting = 0;
        ioctl(child->streams[stream], FIONREAD, &waiting);
        while (waiting > 0 && child->streams[stream] >= 0)
            waiting -= (int)take_output(child, stream);
    }
}

static void reap(Child *child, int options) {
    int status = 0;
    pid_t found;
    do
        found = child->exited ? 0 : waitpid(child->pid, &status, options);
    while (found < 0 && errno == EINTR);
    if (found) {
        child->exited = true;
        child->exited_at = clock_awake();
        child->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        child->exit = found < 0 ? 255 : child->signal ? 128 + child->signal : WEXITSTATUS(status);
    }
}

static void finish(Child *child) {
    close_descriptor(&child->input);
    close_descriptor(&child->streams[0]);
    close_descriptor(&child->streams[1]);
    child->done = true;
}

static bool under_way(const Child *child) {
    return child->pid > 0 && !child->done;
}

static bool silent(const Child *child) {
    return child->streams[0] < 0 && child->streams[1] < 0;
}

void children_poll(Child *const *children, size_t count, double seconds) {
    struct pollfd fds[2 * count];
    bool exiting = false;
    for (size_t i = 0; i < 2 * count; i++) {
        const Child *child = children[i / 2];
        fds[i] = (struct pollfd){.fd = under_way(child) ? child->streams[i % 2] : -1, .events = POLLIN};
        exiting |= under_way(child) && silent(child);
    }
    // Once a child's pipes have closed, we can only poll for its exit. We poll rapidly at first, and then
    // slowly.
    double wait = fmax(0, fmin(seconds, 0.5));
    if (exiting) {
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        wait = fmin(wait, ++children[0]->idle_polls > 200 ? 0.02 : 0);
    }
    if (poll(fds, (nfds_t)(2 * count), (int)ceil(1000 * wait)) > 0)
        for (size_t i = 0; i < 2 * count; i++)
            if (fds[i].revents)
                take_output(children[i / 2], i % 2);

    for (size_t i = 0; i < count; i++) {
        Child *child = children[i];
        if (!under_way(child))
            continue;
        reap(child, WNOHANG);
        if (child->exited && (silent(child) || clock_awake() > child->exited_at + 1)) {
            take_last_output(child);
            finish(child);
        }
    }
}

bool child_wait(Child *child, double seconds) {
    for (double end = clock_awake() + seconds; under_way(child);) {
        children_poll(&child, 1, end - clock_awake());
        if (clock_awake() >= end)
            break;
    }
    return !under_way(child);
}

void child_close_input(Child *child) {
    if (child->pid > 0)
        close_descriptor(&child->input);
}

void child_kill(Child *child) {
    if (!under_way(child))
        return;
    if (!child->exited)
        kill(child->own_group ? -child->pid : child->pid, SIGKILL);
    reap(child, 0);
    finish(child);
}

bool child_run(Arena *a, const Command *command, const char *input, Child *child, Error *err) {
    Command piped = *command;
    piped.input_pipe |= input != NULL;
    if (!command->despite_signal && !keep_going(err))
        return false;
    if (!child_start(a, &piped, child, err))
        return false;
    if (input) {
        write_all(child->input, input, strlen(input)); // if it fails, the exit status says why
        child_close_input(child);
    }
    double end = command->timeout > 0 ? clock_awake() + command->timeout : INFINITY;
    bool going = true;
    while (going && !child_wait(child, 0.1)) {
        child->timed_out = clock_awake() > end;
        going = !child->timed_out && !child->overflowed && (command->despite_signal || keep_going(err));
    }
    child_kill(child);
    return command->despite_signal || keep_going(err);
}
