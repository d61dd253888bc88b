#include "commands/notify.h"

#include "base/child.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/withheld.h"

static const double time_limit = 30;

static bool run_notifier(Arena *a, const char *line, const Notice *notice, Error *err) {
    const char *folder;
    Command command = {.timeout = time_limit,
                       .despite_signal = true,
                       .env = STRINGS(format(a, "METALPROOF_OUTCOME=%s", notice->outcome),
                                      format(a, "METALPROOF_HEADLINE=%s",
                                             printable(a, without_withheld(a, notice->headline))),
                                      format(a, "METALPROOF_BUNDLE=%s", notice->bundle))};
    split_words(a, line, &command.argv);
    // The summary reaches stdin from a file, not a pipe, so that a command that never reads it can't block
    // us.
    if (!make_temporary_folder(a, &folder, err))
        return false;
    command.input_file = path_join(a, folder, "summary.md");
    if (!write_file(command.input_file, bytes_of(notice->summary), err))
        return false;
    Child child;
    if (!child_run(a, &command, NULL, &child, err))
        return false;
    if (child.timed_out)
        return FAIL(err, STATUS_SYSTEM, "the command was stopped after %.0f s", time_limit);
    return child.exit == 0 || FAIL(err, STATUS_SYSTEM, "the command exited with status %d", child.exit);
}

void notify(Arena *a, const char *command, const Notice *notice) {
    Error err;
    // The command itself is never shown, since it may hold a secret.
    if (!run_notifier(a, command, notice, &err))
        inform("warning: the --notify command failed: %s", err.message);
}
