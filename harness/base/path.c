#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

static const char *path_after_links(Arena *a, const char *path, int links_left) {
    const char *where = "/";
    Strings parts = split(a, absolute(a, path), '/');
    EACH (part, parts) {
        const char *next = equal(*part, "..")  ? parent_of(a, where)
                           : equal(*part, ".") ? where
                                               : path_join(a, where, *part);
        const char *known = resolved(a, next), *target = known ? NULL : link_target(a, next);
        if (target && links_left)
            known =
                path_after_links(a, *target == '/' ? target : path_join(a, where, target), links_left - 1);
        where = or_else(known, next);
    }
    return where;
}

const char *real_path(Arena *a, const char *path) {
    return path_after_links(a, path, 8);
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
