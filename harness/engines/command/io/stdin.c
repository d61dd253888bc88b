#include "engines/command/io/stdin.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "prepare/copies.h"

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

// Our own stdin is left unread.
static bool copy_stdin(const char *path, Error *err) {
    char chunk[65536];
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    ssize_t got = -1;
    for (off_t at = 0; fd >= 0 && (got = pread(STDIN_FILENO, chunk, sizeof chunk, at)) > 0; at += got)
        if (!write_all(fd, chunk, (size_t)got))
            break;
    if (fd >= 0)
        close(fd);
    return got == 0 || FAIL(err, STATUS_SYSTEM, "cannot copy stdin to %s; make room there", path);
}

bool stdin_take(Setup *setup, Json *document, Error *err) {
    Arena *a = setup->arena;
    struct stat info;
    if (stdin_is_waiting())
        return FAIL(
            err, STATUS_INPUT,
            "stdin is a pipe with data in it, and a pipe can't be read again for each trial. Save the "
            "data, and add <FILE after the command. If the data is not for the command, add </dev/null");
    // A file that has been read from is the list of a loop around us.
    if (fstat(STDIN_FILENO, &info) != 0 || !S_ISREG(info.st_mode) || !info.st_size ||
        lseek(STDIN_FILENO, 0, SEEK_CUR) != 0)
        return true;
    // The file's own name is unknown, and a shell's here-document has none.
    const char *folder, *hash;
    if (!setup_folder_for_copies(setup, &folder, err))
        return false;
    const char *aside = aside_path(a, path_join(a, folder, STDIN_KEY));
    if (!copy_stdin(aside, err) || !cache_hash(a, setup->cache, aside, &hash, err))
        return false;
    const char *path = format(a, "%s/stdin-%.16s/" STDIN_KEY, folder, hash);
    if (!make_folders(parent_of(a, path), err) || !move_path(aside, path, err))
        return false;
    setup->took_stdin = true;
    put_text(document, "stdin", STDIN_KEY);
    return copy_as_plans_file(setup, STDIN_KEY, path, document, err);
}
