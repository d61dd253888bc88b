// The other half is `each_line` in target/prelude.sh.
#include "collect/gauge.h"

#include "base/clock.h"
#include "base/file.h"

static const char end_mark[] = "\n@metalproof-answered\n";
static const double reading_timeout = 60;

bool gauge_ask(Gauge *gauge, Error *err) {
    if (gauge->asked || gauge->child.done)
        gauge_close(gauge);
    if (!gauge->child.pid) {
        Command command =
            target_command(&gauge->arena, gauge->target, gauge->os->script, STRINGS("read", gauge->role));
        command.input_pipe = true;
        if (!child_start(&gauge->arena, &command, &gauge->child, err))
            return false;
    }
    write_all(gauge->child.input, "\n", 1); // if it fails, gauge_take says why
    gauge->asked = true;
    return true;
}

bool gauge_ready(const Gauge *gauge) {
    const Child *child = &gauge->child;
    return gauge->asked && (buffer_ends_with(&child->out, end_mark) || child->done || child->overflowed);
}

// Keeps the banner, by which target_reply knows where an answer starts.
static void forget_answer(Arena *a, Buffer *out) {
    const char *all = copy(a, normalized(a, buffer_bytes(out)));
    out->size = 0;
    add_bytes(out, all, (size_t)(after_banner(all, NULL) - all));
}

bool gauge_take(Arena *a, Gauge *gauge, const char **text, Error *err) {
    Child *child = &gauge->child;
    for (double end = clock_awake() + reading_timeout;
         !gauge_ready(gauge) && clock_awake() < end && keep_going(err);)
        children_poll(&child, 1, 0.25);
    child->timed_out = !gauge_ready(gauge);
    gauge->asked = false;
    Reply reply;
    if (!keep_going(err) || !target_reply(a, gauge->target, child, &reply, err) ||
        !(ends_with(reply.out, end_mark) ||
          FAIL(err, STATUS_SYSTEM, "the shell that takes readings on %s ended early; check that machine%s",
               gauge->target->spec, last_words(a, reply.err)))) {
        child_kill(child);
        return false;
    }
    *text = without_suffix(a, reply.out, end_mark);
    forget_answer(a, &child->out);
    return true;
}

void gauge_close(Gauge *gauge) {
    child_kill(&gauge->child);
    arena_free(&gauge->arena);
    gauge->child = (Child){0};
    gauge->asked = false;
}
