#include "remote/lease.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

static bool open_lock(Arena *a, const char *path, int *fd, Error *err) {
    *fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (*fd < 0)
        return FAIL(err, STATUS_SYSTEM, "cannot open %s: %s; check that folder", path, strerror(errno));
    close_with_arena(a, *fd);
    return true;
}

// Whether no other process has a lease. The test releases our own lock, so a caller that wants it must take
// it again.
static bool is_alone(const Lease *lease) {
    bool is_free = flock(lease->use, LOCK_EX | LOCK_NB) == 0;
    flock(lease->use, LOCK_UN);
    return is_free;
}

bool lease_take(Arena *a, const char *stem, Lease *lease, bool *has_others, Error *err) {
    if (!make_folders(parent_of(a, stem), err) ||
        !open_lock(a, format(a, "%s.gate", stem), &lease->gate, err) ||
        !open_lock(a, format(a, "%s.users", stem), &lease->use, err))
        return false;
    while (flock(lease->gate, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        if (!pause_for(0.1, err))
            return false;
    *has_others = !is_alone(lease);
    flock(lease->use, LOCK_SH);
    lease->is_held = true;
    return true;
}

static void close_gate(const Lease *lease) {
    while (flock(lease->gate, LOCK_EX) != 0 && errno == EINTR)
        continue;
}

bool lease_is_sole(const Lease *lease) {
    if (!lease->is_held)
        return false;
    close_gate(lease);
    bool is_sole = is_alone(lease);
    flock(lease->use, LOCK_SH);
    lease_open_gate(lease);
    return is_sole;
}

bool lease_end(Lease *lease) {
    if (!lease->is_held)
        return false;
    close_gate(lease);
    lease->is_held = false;
    return is_alone(lease);
}

void lease_open_gate(const Lease *lease) {
    if (lease->gate > 0)
        flock(lease->gate, LOCK_UN);
}
