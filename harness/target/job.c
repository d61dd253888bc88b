// The other half is supervise.sh. Its marks on stderr carry the exit status, which ssh would confuse
// with its own, and bracket the program's wall time without the cost of opening a session.
#include "target/job.h"

#include "base/clock.h"
#include "base/sha256.h"

#include <math.h>
#include <string.h>

bool job_start(Arena *a, const Target *target, const JobSpec *spec, Job *job, Error *err) {
    *job = (Job){.target = target,
                 .token = random_token(a),
                 .deadline = clock_awake() + spec->timeout,
                 .exit = -1,
                 .cpu_seconds = NAN};
    Strings args = {0};
    // A network that goes silent closes no pipe, so a remote job also has a deadline of its own.
    push_all(a, &args,
             STRINGS(job->token, spec->scratch, format(a, "%.0f", target->local ? 0 : spec->timeout + 30)));
    push_all(a, &args, spec->env);
    PUSH(a, args, "--");
    push_all(a, &args, spec->argv);
    Command command = target_command(a, target, "harness/target/supervise.sh", args);
    command.input_pipe = true;
    return keep_going(err) && child_start(a, &command, &job->child, err);
}

bool job_running(Job *job) {
    Bytes errors = buffer_bytes(&job->child.err);
    if (!job->pid && after_banner(errors.data, &job->pid))
        job->began = clock_awake();
    size_t size = strlen(job->token), from = job->scanned > size ? job->scanned - size : 0;
    if (job->ended == 0 && memmem(errors.data + from, errors.size - from, job->token, size))
        job->ended = clock_awake();
    job->scanned = errors.size;

    if (job->ended == 0 && !job->child.done)
        job->stopped = job->child.overflowed ? "output" : clock_awake() > job->deadline ? "timeout" : NULL;
    Error signalled;
    bool reported = job->ended > 0 && buffer_ends_with(&job->child.err, "@done\n");
    bool lingering = job->ended > 0 && clock_awake() > job->ended + 1;
    return !reported && !lingering && !job->child.done && !job->stopped && keep_going(&signalled);
}

// The second line of `times` is the children's: user and system, each as 1m2.5s.
static double cpu_seconds(const char *times) {
    const char *user = after(times, "\n"), *system = after(user, " ");
    return 60 * (leading_number(user) + leading_number(system)) + leading_number(after(user, "m")) +
           leading_number(after(system, "m"));
}

bool job_finish(Arena *a, Job *job, Error *err) {
    child_close_input(&job->child);
    child_wait(&job->child, 3);
    child_kill(&job->child);
    if (job->ended == 0)
        job->ended = clock_awake();
    if (job->began == 0)
        job->began = job->ended;

    const char *errors = after_banner(normalized(a, buffer_bytes(&job->child.err)), NULL);
    const char *mark = errors ? strstr(errors, format(a, "\n%s ", job->token)) : NULL;
    job->out = or_else(after_banner(normalized(a, buffer_bytes(&job->child.out)), NULL), "");
    job->err = mark ? copy_n(a, errors, (size_t)(mark - errors)) : or_else(errors, "");
    if (job->child.overflowed)
        job->stopped = "output";
    if (!keep_going(err))
        return false;
    double status = leading_number(after(mark, " "));
    if (!job->stopped && status >= 0 && status <= 512) {
        job->exit = (int)status;
        job->cpu_seconds = cpu_seconds(after(after(mark, " "), "\n"));
    }
    Reply reply;
    return job->stopped || job->exit >= 0 ||
           (target_reply(a, job->target, &job->child, &reply, err) &&
            FAIL(err, STATUS_SYSTEM, "the shell that supervised a process on %s ended early%s",
                 job->target->spec, last_words(a, reply.err)));
}

bool job_run(Arena *a, const Target *target, const JobSpec *spec, Job *job, Error *err) {
    if (!job_start(a, target, spec, job, err))
        return false;
    while (job_running(job))
        children_poll(&(Child *){&job->child}, 1, 0.5);
    return job_finish(a, job, err);
}
