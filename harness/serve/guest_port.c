// The guest's ports are handed out in order, so a lone server always gets the first. Each has a file, which
// is locked while its server runs and names that server's local port. That is how several servers get their
// own ports back after a restart, in whatever order they start.
#include "serve/guest_port.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

enum { LOWEST_PORT = 15000, PORT_COUNT = 4000, MOST_SERVERS = 100 };

// Two users may share a guest, so each cache starts at a port of its own.
static int first_port(Arena *a, const Cache *cache) {
    long hash = strtol(copy_n(a, sha256(a, bytes_of(cache->lasting)), 6), NULL, 16);
    return LOWEST_PORT + (int)(hash % (PORT_COUNT - MOST_SERVERS));
}

// False with errno set if it fails, which is EWOULDBLOCK if a running server has the port.
static bool take(Arena *a, const char *path, const char *owner) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    close_with_arena(a, fd);
    return flock(fd, LOCK_EX | LOCK_NB) == 0 && ftruncate(fd, 0) == 0 &&
           write_all(fd, owner, bytes_of(owner).size);
}

bool guest_port_claim(Arena *a, const Cache *cache, int local_port, int *port, Error *err) {
    const char *folder = path_join(a, cache->lasting, "guest-ports"), *owner = format(a, "%d", local_port);
    if (!make_folders(folder, err))
        return false;
    int first = first_port(a, cache);
    for (int takes_any = 0; takes_any <= 1; takes_any++)
        for (*port = first; *port < first + MOST_SERVERS; ++*port) {
            const char *path = format(a, "%s/%d", folder, *port);
            if (!takes_any && !equal(read_text_or(a, path, MIB, ""), owner))
                continue;
            if (take(a, path, owner))
                return true;
            if (errno != EWOULDBLOCK)
                return fail_on_path(err, STATUS_SYSTEM, "write", path, errno);
        }
    return FAIL(err, STATUS_SYSTEM, "%d servers are running already; stop one, or give --guest-port",
                MOST_SERVERS);
}
