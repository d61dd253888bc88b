#include "base/system.h"

#include "base/file.h"
#include "base/path.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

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

const char *own_link_in_path(Arena *a) {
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
