// The other half is `each_line` in remote/prelude.sh.
#include "collect/sampler.h"

#include "base/clock.h"
#include "base/encoding.h"

static const char end_mark[] = "\n@metalproof-answered\n";
static const double reading_timeout = 60;

static void end_shell(Sampler *sampler) {
    child_kill(&sampler->child);
    arena_free(&sampler->arena);
    sampler->child = (Child){0};
    sampler->asked = false;
}

bool sampler_ask(Sampler *sampler, ReadingExtent extent, Error *err) {
    if (sampler->asked || sampler->child.done)
        end_shell(sampler);
    if (!sampler->child.pid) {
        Command command =
            target_command(&sampler->arena, &sampler->machine->target, sampler->machine->os->script,
                           STRINGS("read", sampler->machine->name));
        command.input_pipe = true;
        if (!child_start(&sampler->arena, &command, &sampler->child, err))
            return false;
    }
    Bytes line = bytes_of(extent == READ_BRIEFLY ? "brief\n" : "\n");
    write_all(sampler->child.input, line.data, line.size); // if it fails, sampler_take says why
    sampler->asked = true;
    return true;
}

bool sampler_ready(const Sampler *sampler) {
    const Child *child = &sampler->child;
    return sampler->asked && (buffer_ends_with(&child->out, end_mark) || child->done || child->overflowed);
}

// Keeps the banner, by which target_reply knows where an answer starts.
static void forget_answer(Arena *a, Buffer *out) {
    const char *all = copy(a, normalized(a, buffer_bytes(out)));
    out->size = 0;
    add_bytes(out, all, (size_t)(after_banner(all, NULL) - all));
}

static bool read_answer(Arena *a, const Sampler *sampler, const char **text, Error *err) {
    const Target *target = &sampler->machine->target;
    Reply reply;
    if (!keep_going(err))
        return false;
    if (!target_reply(a, target, &sampler->child, &reply, err))
        return false;
    if (!ends_with(reply.out, end_mark))
        return FAIL(err, STATUS_SYSTEM,
                    "the shell that takes readings on %s ended early; check that machine%s", target->spec,
                    log_tail(a, reply.err));
    *text = without_suffix(a, reply.out, end_mark);
    return true;
}

bool sampler_take(Arena *a, Sampler *sampler, const char **text, Error *err) {
    Child *child = &sampler->child;
    for (double end = clock_awake() + reading_timeout;
         !sampler_ready(sampler) && clock_awake() < end && keep_going(err);)
        children_poll(&child, 1, 0.25);
    child->timed_out = !sampler_ready(sampler);
    sampler->asked = false;
    if (!read_answer(a, sampler, text, err)) {
        child_kill(child);
        return false;
    }
    forget_answer(a, &child->out);
    return true;
}

void sampler_close(Sampler *sampler) {
    end_shell(sampler);
    arena_free(&sampler->usage.arena);
    sampler->usage = (Usage){0};
}
