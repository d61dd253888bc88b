#include "base/file.h"

#include "base/encoding.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <sys/mount.h>
#else
#include <sys/vfs.h>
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

bool make_folders(const char *path, Error *err) {
    if (is_folder(path))
        return true;
    Arena a = {0};
    const char *parent = parent_of(&a, path);
    bool has_parent = equal(parent, path) || make_folders(parent, err);
    arena_free(&a);
    if (!has_parent)
        return false;
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && is_folder(path)))
        return cannot("create", path, err);
    return true;
}

static void release_folder(void *path) {
    remove_tree(path);
}

bool make_temporary_folder(Arena *a, const char **path, Error *err) {
    char *name = format(a, "/tmp/metalproof.%d.XXXXXX", (int)getpid());
    if (!mkdtemp(name))
        return cannot("create", "a folder in /tmp", err);
    arena_defer(a, release_folder, name);
    *path = name;
    return true;
}

// Apple's nftw would not do: it follows a link that it is given, and refuses a plain file.
void remove_tree(const char *path) {
    // With a slash at its end, a link would stand for its target.
    Arena a = {0};
    FTS *tree = *path
                    ? fts_open((char *[]){(char *)absolute(&a, path), NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL)
                    : NULL;
    for (FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info != FTS_D)
            remove(entry->fts_accpath);
    if (tree)
        fts_close(tree);
    arena_free(&a);
}

// `pid` is the text after the prefix of a name.
static bool is_dead(const char *pid) {
    char *end;
    long number = strtol(pid, &end, 10);
    return *end == '.' && number > 1 && number < INT_MAX && kill((pid_t)number, 0) != 0 && errno == ESRCH;
}

static void sweep(const char *folder, const char *prefix) {
    Arena a = {0};
    Strings names = names_in(&a, folder);
    EACH (name, names) {
        const char *path = path_join(&a, folder, *name);
        struct stat info;
        bool abandoned = starts_with(*name, prefix) && is_dead(text_after(*name, prefix));
        if (abandoned && lstat(path, &info) == 0 && info.st_uid == getuid())
            remove_tree(path);
    }
    arena_free(&a);
}

void sweep_temporary_folders(void) {
    sweep("/tmp", "metalproof.");
}

void sweep_folder(const char *folder) {
    sweep(folder, ".metalproof.");
}

bool list_folder(Arena *a, const char *path, Strings *names, Error *err) {
    DIR *folder = opendir(path);
    if (!folder)
        return fail_on_path(err, STATUS_INPUT, "open the folder", path, errno);
    *names = (Strings){0};
    for (struct dirent *entry; (entry = readdir(folder));)
        if (!equal(entry->d_name, ".") && !equal(entry->d_name, ".."))
            PUSH(a, *names, text_copy(a, entry->d_name));
    closedir(folder);
    sort_strings(*names);
    return true;
}

Strings names_in(Arena *a, const char *folder) {
    Strings names = {0};
    Error ignored;
    list_folder(a, folder, &names, &ignored);
    return names;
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

// Apple's statvfs counts blocks in 32 bits, which is too few for a large network disk.
double free_space(const char *folder) {
    struct statfs info;
    return statfs(folder, &info) == 0 ? (double)info.f_bavail * (double)info.f_bsize : NAN;
}

const char *path_join(Arena *a, const char *folder, const char *name) {
    return join(a, STRINGS(folder, name), ends_with(folder, "/") ? "" : "/");
}

const char *parent_of(Arena *a, const char *path) {
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : copy_n(a, path, (size_t)(slash - path));
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *absolute(Arena *a, const char *path) {
    char here[PATH_MAX];
    if (!path)
        return NULL;
    if (*path != '/' && getcwd(here, sizeof here))
        path = path_join(a, here, starts_with(path, "./") ? path + 2 : path);
    size_t size = strlen(path);
    while (size > 1 && path[size - 1] == '/')
        size--;
    return copy_n(a, path, size);
}

const char *resolved(Arena *a, const char *path) {
    char real[PATH_MAX];
    return text_copy(a, realpath(path, real));
}

static const char *place_after_links(Arena *a, const char *path, int links_left) {
    const char *place = "/";
    Strings parts = split(a, absolute(a, path), '/');
    EACH (part, parts) {
        const char *next = equal(*part, "..")  ? parent_of(a, place)
                           : equal(*part, ".") ? place
                                               : path_join(a, place, *part);
        const char *known = resolved(a, next), *target = known ? NULL : link_target(a, next);
        if (target && links_left)
            known =
                place_after_links(a, *target == '/' ? target : path_join(a, place, target), links_left - 1);
        place = or_else(known, next);
    }
    return place;
}

const char *real_place(Arena *a, const char *path) {
    return place_after_links(a, path, 8);
}

const char *link_target(Arena *a, const char *path) {
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 ? copy_n(a, target, (size_t)size) : NULL;
}

bool stays_inside(const char *path) {
    for (const char *at = path; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\\')
            return false;
    for (const char *part = path;; part++) {
        size_t size = strcspn(part, "/");
        if (size <= 2 && strspn(part, ".") >= size)
            return false;
        part += size;
        if (!*part)
            return true;
    }
}

const char *find_program(Arena *a, const char *name) {
    Strings folders = split(a, getenv("PATH"), ':');
    EACH (folder, folders) {
        const char *path = path_join(a, *folder, name);
        if (is_file(path) && access(path, X_OK) == 0)
            return absolute(a, path);
    }
    return NULL;
}

const char *own_executable(Arena *a) {
    char path[PATH_MAX] = "/proc/self/exe";
#ifdef __APPLE__
    uint32_t size = sizeof path;
    _NSGetExecutablePath(path, &size);
#endif
    return or_else(resolved(a, path), "metalproof");
}

const char *in_home(Arena *a, const char *path) {
    return *path == '~' ? format(a, "%s%s", or_else(environment("HOME"), ""), path + 1) : path;
}

const char *read_text_or(Arena *a, const char *path, size_t limit, const char *fallback) {
    Error ignored;
    read_text(a, path, limit, &fallback, &ignored);
    return fallback;
}

const char *own_place_in_path(Arena *a) {
    const char *on_path = find_program(a, "metalproof");
    return on_path && equal(resolved(a, on_path), own_executable(a)) ? on_path : NULL;
}

const char *own_host_name(Arena *a) {
    char name[256] = "";
    gethostname(name, sizeof name - 1);
    return text_copy(a, name);
}

const char *environment(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool make_private_folder(const char *path, Error *err) {
    if (!make_folders(path, err))
        return false;
    chmod(path, S_IRWXU);
    return true;
}
