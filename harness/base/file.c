#include "base/file.h"

#include "base/encoding.h"
#include "base/path.h"
#include "base/phrase.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <stdlib.h>
#include <sys/clonefile.h>
#endif

bool read_descriptor(Arena *a, int fd, const char *name, size_t expected, size_t limit, Bytes *out,
                     Error *err) {
    Buffer b = {.arena = a};
    if (expected <= limit) {
        b.capacity = expected + 1;
        b.data = NEW(a, char, b.capacity);
    }
    while (expected <= limit && b.size <= limit) {
        char chunk[32768];
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got < 0 && errno != EINTR)
            return fail_on_path(err, STATUS_INPUT, "read", name, errno);
        if (got == 0) {
            *out = buffer_bytes(&b);
            return true;
        }
        if (got > 0)
            buffer_add_bytes(&b, chunk, (size_t)got);
    }
    return FAIL(err, STATUS_INPUT, "%s is over the limit of %s; is it the right file?", name,
                human_size(a, (double)limit));
}

bool read_file(Arena *a, const char *path, size_t limit, Bytes *out, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_on_path(err, STATUS_INPUT, "read", path, errno);
    struct stat info;
    size_t expected = fstat(fd, &info) == 0 && S_ISREG(info.st_mode) ? (size_t)info.st_size : 0;
    bool ok = read_descriptor(a, fd, path, expected, limit, out, err);
    close(fd);
    return ok;
}

bool read_text(Arena *a, const char *path, size_t limit, const char **out, Error *err) {
    Bytes bytes = {0};
    if (!read_file(a, path, limit, &bytes, err))
        return false;
    *out = normalized(a, bytes);
    return true;
}

static void release_descriptor(void *fd) {
    close(*(int *)fd);
}

void close_with_arena(Arena *a, int fd) {
    int *kept = NEW(a, int, 1);
    *kept = fd;
    arena_defer(a, release_descriptor, kept);
}

static bool cannot(const char *verb, const char *path, Error *err) {
    return fail_on_path(err, STATUS_SYSTEM, verb, path, errno);
}

bool write_all(int fd, const void *bytes, size_t size) {
    for (const char *at = bytes; size;) {
        ssize_t wrote = write(fd, at, size);
        if (wrote < 0 && errno != EINTR)
            return false;
        if (wrote > 0) {
            at += wrote;
            size -= (size_t)wrote;
        }
    }
    return true;
}

bool write_file(const char *path, Bytes contents, Error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return cannot("write", path, err);
    if (!write_all(fd, contents.data, contents.size)) {
        cannot("write", path, err);
        close(fd);
        return false;
    }
    return close(fd) == 0 || cannot("write", path, err);
}

bool sync_path(const char *path, bool to_medium, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return cannot("flush", path, err);
    bool ok = false;
#ifdef F_FULLFSYNC
    ok = to_medium && fcntl(fd, F_FULLFSYNC) == 0;
#else
    (void)to_medium;
#endif
    // Some file systems can't flush a folder.
    ok = ok || fsync(fd) == 0 || errno == EINVAL || errno == ENOTSUP || cannot("flush", path, err);
    close(fd);
    return ok;
}

bool move_path(const char *from, const char *to, Error *err) {
    return rename(from, to) == 0 || cannot("create", to, err);
}

static bool write_and_rename(Arena *a, const char *temporary, const char *path, Bytes contents, Error *err) {
    if (!write_file(temporary, contents, err))
        return false;
    if (!sync_path(temporary, true, err))
        return false;
    if (!move_path(temporary, path, err))
        return false;
    return sync_path(parent_of(a, path), false, err);
}

const char *aside_path(Arena *a, const char *path) {
    // A long name is cut between characters, since APFS refuses one that is not UTF-8.
    const char *name = base_name(path);
    size_t size = strnlen(name, 200);
    while (size && ((unsigned char)name[size] & 0xc0) == 0x80)
        size--;
    return format(a, "%s/.metalproof.%d.%.*s", parent_of(a, path), (int)getpid(), (int)size, name);
}

bool replace_file(const char *path, Bytes contents, Error *err) {
    Arena a = {0};
    const char *temporary = aside_path(&a, path);
    bool ok = write_and_rename(&a, temporary, path, contents, err);
    if (!ok)
        unlink(temporary);
    arena_free(&a);
    return ok;
}

bool path_exists(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0;
}

bool is_folder(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISDIR(info.st_mode);
}

bool is_file(const char *path) {
    return !isnan(file_size(path));
}

bool is_locked(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool held = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return held;
}

bool file_starts_with(const char *path, const char *magic) {
    FILE *stream = is_file(path) ? fopen(path, "rb") : NULL;
    if (!stream)
        return false;
    while (*magic && fgetc(stream) == (unsigned char)*magic)
        magic++;
    fclose(stream);
    return !*magic;
}

double file_size(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? (double)info.st_size : NAN;
}

const char *read_text_or(Arena *a, const char *path, size_t limit, const char *fallback) {
    Error ignored;
    read_text(a, path, limit, &fallback, &ignored);
    return fallback;
}

bool copy_descriptor(int in, int out) {
    char chunk[1 << 17];
    ssize_t got;
    for (off_t at = 0; (got = pread(in, chunk, sizeof chunk, at)) > 0; at += got)
        if (!write_all(out, chunk, (size_t)got))
            return false;
    return got == 0;
}

bool clone_file(const char *from, const char *to, Error *err) {
#ifdef __APPLE__
    // On APFS the copy shares the original's blocks, and so costs neither time nor room.
    char *real = realpath(from, NULL);
    bool is_cloned = real && clonefile(real, to, CLONE_NOOWNERCOPY) == 0;
    free(real);
    // A file that is locked in Finder has a flag that would keep the copy from being moved or removed.
    if (is_cloned && chflags(to, 0) == 0)
        return true;
#endif
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return fail_on_path(err, STATUS_INPUT, "read", from, errno);
    int out = open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    bool is_whole = out >= 0 && copy_descriptor(in, out);
    is_whole &= out >= 0 && close(out) == 0;
    int cause = errno;
    close(in);
    return is_whole || fail_on_path(err, STATUS_SYSTEM, "write", to, cause);
}
