#include "engines/command/io/stdin.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "prepare/copies.h"
#include "prepare/snapshot.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define STDIN_KEY "stdin"

bool stdin_is_waiting(void) {
    enum { PATIENCE_MS = 200 };
    struct stat info;
    int waiting = 0;
    char keys[64] = "";
    if (fstat(STDIN_FILENO, &info) != 0 || !(S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)))
        return false;
    poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, PATIENCE_MS);
    if (ioctl(STDIN_FILENO, FIONREAD, &waiting) != 0 || !waiting)
        return false;
    return waiting >= (int)sizeof keys || read(STDIN_FILENO, keys, (size_t)waiting) < 0 ||
           (int)strspn(keys, " \t\r\n") != waiting;
}

bool stdin_take(Setup *setup, Json *document, Error *err) {
    Arena *a = setup->arena;
    struct stat info;
    if (stdin_is_waiting())
        return FAIL(
            err, STATUS_INPUT,
            "stdin is a pipe with data in it, and a pipe can't be read again for each trial. Save the "
            "data, and add <FILE after the command. If the data is not for the command, add </dev/null");
    // If stdin is a file that is already partly read, it belongs to a shell loop such as `while read ...;
    // done <list`, and is not meant for the command.
    bool is_given = fstat(STDIN_FILENO, &info) == 0 && S_ISREG(info.st_mode) && info.st_size &&
                    lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
    if (!is_given)
        return !setup->request->recalled || !member_text(document, "stdin") ||
               pair_value(setup->given, STDIN_KEY) ||
               FAIL(err, STATUS_INPUT,
                    "that run had a private file as its stdin, of which no copy was kept. Add <FILE");

    // Copy stdin to a temporary file. We don't know the path of the original, and a here-document has none.
    const char *folder;
    if (!make_temporary_folder(a, &folder, err))
        return false;
    const char *path = path_join(a, folder, STDIN_KEY);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_whole = fd >= 0 && copy_descriptor(STDIN_FILENO, fd) &&
                    fchmod(fd, S_IRUSR | (info.st_mode & (S_IRGRP | S_IROTH))) == 0;
    if (fd >= 0)
        close(fd);
    if (!is_whole)
        return FAIL(err, STATUS_SYSTEM, "cannot copy stdin to %s; make room there", path);
    TreeFile entry = entry_for_file(STDIN_KEY, path);
    ModelPin pin = {0};
    if (!snapshot_take(setup, snapshot_source(a, STDIN_KEY, setup->plan->name),
                       (TreeFiles){.at = &entry, .count = 1}, false, &pin, err))
        return false;
    put_text(document, "stdin", STDIN_KEY);
    add_plans_file(setup, STDIN_KEY, path, &pin, document);
    // A bundle that is run again reads the snapshot's copy, if that is still there.
    set_pair(a, &setup->given, STDIN_KEY, pair_value(setup->snapshot, pin.files.at->sha256));
    setup->took_stdin = true;
    return true;
}
