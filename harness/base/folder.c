#include "base/folder.h"

#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <sys/mount.h>
#else
#include <sys/vfs.h>
#endif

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
        return fail_on_path(err, STATUS_SYSTEM, "create", path, errno);
    return true;
}

static void release_folder(void *path) {
    remove_tree(path);
}

bool make_temporary_folder(Arena *a, const char **path, Error *err) {
    char *name = format(a, "/tmp/metalproof.%d.XXXXXX", (int)getpid());
    if (!mkdtemp(name))
        return fail_on_path(err, STATUS_SYSTEM, "create", "a folder in /tmp", errno);
    arena_defer(a, release_folder, name);
    *path = name;
    return true;
}

// Apple's nftw would not do: it follows a link that it is given, and refuses a plain file.
void remove_tree(const char *path) {
    // A link with a trailing slash would be followed to its target, so `absolute` is used to drop the slash.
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

// Whether the process that made a temporary file is gone. `pid` points at the process id in the file's name.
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

// Apple's statvfs counts blocks in 32 bits, which is too few for a large network disk.
double free_space(const char *folder) {
    struct statfs info;
    return statfs(folder, &info) == 0 ? (double)info.f_bavail * (double)info.f_bsize : NAN;
}

bool make_private_folder(const char *path, Error *err) {
    if (!make_folders(path, err))
        return false;
    chmod(path, S_IRWXU);
    return true;
}
