#include "remote/target.h"

#include "base/embedded.h"
#include "base/encoding.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "remote/vm.h"

#include <string.h>

enum { SSH_FAILED = 255 };

const Target this_machine = {.spec = "this machine", .local = true};

static bool is_word(const char *text, const char *extra) {
    return !text || (made_of(text, extra) && *text != '-');
}

bool target_parse(Arena *a, const char *spec, Target *target, Error *err) {
    *target =
        (Target){.arena = a, .spec = spec, .local = equal(spec, "local"), .vm.manager = vm_manager_for(spec)};
    bool url = starts_with(spec, "ssh://");
    const char *rest = url ? spec + strlen("ssh://") : target->vm.manager ? text_after(spec, ":") : spec;
    const char *at = strrchr(rest, '@');
    if (at) {
        target->user = copy_n(a, rest, (size_t)(at - rest));
        rest = at + 1;
    }
    if (url) {
        bool bracketed = *rest == '[';
        size_t size = strcspn(rest + bracketed, bracketed ? "]" : ":/");
        const char *port = text_after(rest + bracketed + size, ":");
        target->port = port ? copy_n(a, port, strcspn(port, "/")) : NULL;
        rest = copy_n(a, rest + bracketed, size);
    }
    bool ok = is_word(target->user, "._-@\\") && is_word(target->port, "");
    if (target->vm.manager) {
        target->vm.name = rest;
        target->user = or_else(target->user, target->vm.manager->default_user);
        ok &= *rest && *rest != '-' && !strpbrk(rest, ":/\n");
    } else {
        target->address = rest;
        // An address with exactly one colon is refused, since it is HOST:PORT or MANAGER:VM with a misspelt
        // manager. An IPv6 address has more colons.
        ok &= is_word(rest, "._-:%+") && (!strchr(rest, ':') || strchr(rest, ':') != strrchr(rest, ':'));
    }
    return ok || FAIL(err, STATUS_INPUT,
                      "\"%s\" does not name a machine. Use local, [user@]host, ssh://user@host:port or one "
                      "of" VM_SPELLINGS,
                      spec);
}

// On macOS, ssh fails to hand a command of about 8 KiB to the shared connection. Longer commands work, so one
// of that size is padded with spaces.
static const char *clear_of_bad_size(Arena *a, const char *line) {
    enum { BAD_FROM = 7800, BAD_TO = 8500 };
    return strlen(line) < BAD_FROM ? line : format(a, "%-*s", BAD_TO, line);
}

// The argv that runs `line` in the login shell, over the shared connection and no other.
static Strings ssh_session(Arena *a, const Target *target, const char *line) {
    // If the master connection is gone, ssh would open a new one. ProxyCommand=false makes that fail.
    Strings argv = {0};
    push_all(a, &argv,
             STRINGS("ssh", "-F", "/dev/null", "-T", "-S", target->socket, "-o", "ProxyCommand=false", "-o",
                     "BatchMode=yes", "--", target->address, clear_of_bad_size(a, line)));
    return argv;
}

Command target_command(Arena *a, const Target *target, const char *script, Strings args) {
    Strings argv = {0};
    const char *text = format(a, "%s%s", embedded("harness/remote/prelude.sh"), embedded(script));
    push_all(a, &argv, STRINGS("/bin/sh", "-c", text, "metalproof"));
    push_all(a, &argv, args);
    // An inherited injection is removed before /bin/sh starts, since with SIP off it would make /bin/sh
    // abort.
    Command command = {.argv = argv};
    if (target->local) {
        push_all(a, &command.env, STRINGS("DYLD_INSERT_LIBRARIES", "LD_PRELOAD"));
        return command;
    }
    command.argv =
        ssh_session(a, target,
                    format(a,
                           "export METALPROOF_INHERITED=\"${DYLD_INSERT_LIBRARIES-}${LD_PRELOAD-}\"; unset "
                           "DYLD_INSERT_LIBRARIES LD_PRELOAD; exec %s",
                           shell_line(a, argv)));
    return command;
}

const char *after_banner(const char *text, int *pid) {
    const char *mark = text_after(text, "@metalproof-begins "), *rest = text_after(mark, "\n");
    if (rest && pid && leading_number(mark) > 1 && leading_number(mark) < 1e9)
        *pid = (int)leading_number(mark);
    return rest;
}

bool target_reply(Arena *a, const Target *target, const Child *child, Reply *reply, Error *err) {
    const char *errors = normalized(a, buffer_bytes(&child->err));
    *reply = (Reply){child->exit, after_banner(normalized(a, buffer_bytes(&child->out)), NULL),
                     or_else(after_banner(errors, NULL), errors)};
    if (child->timed_out || child->overflowed)
        return FAIL(err, STATUS_SYSTEM, "a command on %s %s; check that machine", target->spec,
                    child->timed_out ? "did not finish" : "printed without end");
    if (!target->local && child->exit == SSH_FAILED)
        return FAIL(err, STATUS_SYSTEM, "lost the connection to %s; check that it is still running%s",
                    target->spec, log_tail(a, reply->err));
    return reply->out ||
           FAIL(err, STATUS_SYSTEM, "%s did not run /bin/sh; its login shell must be sh, bash or zsh%s",
                target->spec, log_tail(a, errors));
}

bool target_run(Arena *a, const Target *target, const char *script, Strings args, const char *input_file,
                Reply *reply, Error *err) {
    *reply = (Reply){.out = "", .err = ""};
    if (target->dry)
        return true;
    Command command = target_command(a, target, script, args);
    command.input_file = input_file;
    command.timeout = input_file ? 0 : 3600; // time to hash the largest model on a slow disk
    Child child;
    if (!child_run(a, &command, NULL, &child, err))
        return false;
    if (!target_reply(a, target, &child, reply, err))
        return false;
    return reply->exit == 0 ||
           FAIL(err, STATUS_SYSTEM,
                "the step \"%s\" failed on %s. Fix what its last lines report, and run this again:%s",
                args.at[0], target->spec, log_tail(a, reply->err));
}

void target_tidy(const Target *target, const char *script, Strings args) {
    if (target->dry || (!target->local && !target->socket))
        return;
    Arena a = {0};
    Command command = target_command(&a, target, script, args);
    command.despite_signal = true;
    command.timeout = 3;
    Child child;
    Error ignored;
    child_run(&a, &command, NULL, &child, &ignored);
    arena_free(&a);
}
