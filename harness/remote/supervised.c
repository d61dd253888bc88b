// This file is the harness's side of supervise.sh. That script prints a marker line on stderr before the
// program and another after it. The second carries the exit status, which ssh would confuse with its own. The
// time between them is the program's wall time, without the cost of opening a session.
#include "remote/supervised.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/phrase.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "base/stop.h"

#include <math.h>
#include <string.h>

bool supervised_start(Arena *a, const Target *target, const SupervisedSpec *spec, Supervised *process,
                      Error *err) {
    *process = (Supervised){.target = target,
                            .token = random_token(a),
                            .began = clock_awake(),
                            .deadline = clock_awake() + spec->timeout,
                            .exit = -1,
                            .cpu_seconds = NAN};
    Strings args = {0};
    // If the network goes silent, the pipe never closes. So a remote process also gets a deadline that its
    // own machine enforces.
    push_all(a, &args,
             STRINGS(process->token, spec->scratch,
                     format(a, "%.0f", target->local || isinf(spec->timeout) ? 0 : spec->timeout + 30)));
    push_all(a, &args,
             STRINGS(or_else(spec->mark, ""), spec->base_environment ? "base" : "inherit",
                     or_else(spec->root, ""), or_else(spec->home, ""), or_else(spec->input, "")));
    Command command = target_command(a, target, "harness/remote/supervise.sh", args);
    command.input_pipe = true;
    if (!keep_going(err) || !child_start(a, &command, &process->child, err))
        return false;
    const char *words = format(a, "set -- %s -- %s\n%s\n", shell_line(a, spec->env),
                               shell_line(a, spec->argv), process->token);
    write_all(process->child.input, words, strlen(words)); // a failure shows up when the child exits
    return true;
}

bool supervised_running(Supervised *process) {
    Bytes errors = buffer_bytes(&process->child.err);
    size_t size = strlen(process->token), from = process->scanned > size ? process->scanned - size : 0;
    if (process->ended == 0 && memmem(errors.data + from, errors.size - from, process->token, size))
        process->ended = clock_awake();
    process->scanned = errors.size;
    // If both marker lines arrive in one read, the time between them is unknown. The time then counts from
    // supervised_start instead.
    if (!process->pid && after_banner(errors.data, &process->pid) && process->ended == 0)
        process->began = clock_awake();

    if (process->ended == 0 && !process->child.done) {
        if (process->child.overflowed)
            process->stopped = STOPPED_FOR_OUTPUT;
        else if (clock_awake() > process->deadline)
            process->stopped = STOPPED_FOR_TIME;
    }
    Error signalled;
    bool reported = process->ended > 0 && buffer_ends_with(&process->child.err, "@done\n");
    bool lingering = process->ended > 0 && clock_awake() > process->ended + 10;
    return !reported && !lingering && !process->child.done && !process->stopped && keep_going(&signalled);
}

Bytes supervised_take_log(Arena *a, Supervised *process) {
    enum { LONGEST_LINE = 65536 };
    Buffer *log = &process->child.err;
    char *start = (char *)after_banner(log->data, NULL);
    if (!start)
        return bytes_of("");
    // Take only whole lines, and stop before the marker line with which supervise.sh reports the exit status.
    size_t left = log->size - (size_t)(start - log->data), size = left;
    const char *mark = memmem(start, left, process->token, strlen(process->token));
    while (!mark && size && start[size - 1] != '\n')
        size--;
    size = mark ? (size_t)(mark - start) - (mark > start) : left - size > LONGEST_LINE ? left : size;
    Buffer taken = {.arena = a};
    buffer_add_bytes(&taken, start, size);
    memmove(start, start + size, left - size + 1);
    log->size -= size;
    process->scanned = 0;
    return buffer_bytes(&taken);
}

// The second line of `times` is the children's: user and system, each as 1m2.5s.
static double cpu_seconds(const char *times) {
    const char *user = text_after(times, "\n"), *system = text_after(user, " ");
    return 60 * (leading_number(user) + leading_number(system)) + leading_number(text_after(user, "m")) +
           leading_number(text_after(system, "m"));
}

bool supervised_finish(Arena *a, Supervised *process, Error *err) {
    child_close_input(&process->child);
    child_wait(&process->child, 3);
    child_kill(&process->child);
    if (process->ended == 0)
        process->ended = clock_awake();

    const char *errors = after_banner(normalized(a, buffer_bytes(&process->child.err)), NULL);
    const char *mark = errors ? strstr(errors, format(a, "\n%s ", process->token)) : NULL;
    Bytes all = buffer_bytes(&process->child.out);
    process->out = or_else(after_banner(normalized(a, all), NULL), "");
    const char *own = after_banner(all.data, NULL);
    process->raw_out = own ? (Bytes){own, all.size - (size_t)(own - all.data)} : bytes_of("");
    process->err = mark ? copy_n(a, errors, (size_t)(mark - errors)) : or_else(errors, "");
    if (process->child.overflowed)
        process->stopped = STOPPED_FOR_OUTPUT;
    if (!keep_going(err))
        return false;
    double status = leading_number(text_after(mark, " "));
    if (!process->stopped && status >= 0 && status <= 512) {
        process->exit = (int)status;
        process->cpu_seconds = cpu_seconds(text_after(text_after(mark, " "), "\n"));
    }
    if (process->stopped || process->exit >= 0)
        return true;
    Reply reply;
    if (!target_reply(a, process->target, &process->child, &reply, err))
        return false;
    return FAIL(err, STATUS_SYSTEM,
                "the shell that supervised a process on %s ended early; check that nothing there kills "
                "processes, and run this again%s",
                process->target->spec, log_tail(a, reply.err));
}

bool supervised_run(Arena *a, const Target *target, const SupervisedSpec *spec, Supervised *process,
                    Error *err) {
    if (!supervised_start(a, target, spec, process, err))
        return false;
    while (supervised_running(process))
        children_poll(&(Child *){&process->child}, 1, 0.5);
    return supervised_finish(a, process, err);
}
