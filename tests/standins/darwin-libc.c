// Linked into the stand-in Mac's harness, this makes glibc behave as Apple's C library does, wherever the
// difference could lose data or change a result. Some of these calls are ones that the harness must avoid.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <iconv.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define GLIBC(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones

// Libc's gen/nftw.c follows a link that it is given, even with FTW_PHYS, and refuses a plain file.
int nftw(const char *path, int (*each)(const char *, const struct stat *, int, struct FTW *), int folders,
         int flags) {
    struct stat info;
    if (stat(path, &info) != 0)
        return -1;
    if (!S_ISDIR(info.st_mode)) {
        errno = ENOTDIR;
        return -1;
    }
    char through_link[4096];
    snprintf(through_link, sizeof through_link, "%s/.", path);
    return GLIBC(nftw)(through_link, each, folders, flags);
}

// Libc's emulated/statvfs.c has 32 bits for a count of blocks. This disk has just too many.
int statvfs(const char *path, struct statvfs *info) {
    int result = GLIBC(statvfs)(path, info);
    info->f_bavail = (uint32_t)(((uint64_t)1 << 32) + 1);
    return result;
}

// APFS takes only names that are UTF-8.
static bool is_refused(const char *path) {
    char wide[4 * 4096], *from = (char *)path, *to = wide;
    size_t left = strlen(path), room = sizeof wide;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    bool is_broken = iconv(decoder, &from, &left, &to, &room) == (size_t)-1;
    iconv_close(decoder);
    errno = is_broken ? EILSEQ : errno;
    return is_broken;
}

int mkdir(const char *path, mode_t mode) {
    return is_refused(path) ? -1 : GLIBC(mkdir)(path, mode);
}

// xnu's fdesc_open makes a duplicate, so the new descriptor shares its offset with the old.
int open(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    unsigned mode = flags & O_CREAT ? va_arg(more, unsigned) : 0;
    va_end(more);
    if (strcmp(path, "/dev/stdin") == 0)
        return dup(STDIN_FILENO);
    if (strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        return dup((int)strtol(path + strlen("/dev/fd/"), NULL, 10));
    return flags & O_CREAT && is_refused(path) ? -1 : GLIBC(open)(path, flags, mode);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
