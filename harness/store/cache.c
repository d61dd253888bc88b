#include "store/cache.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/sha256.h"
#include "base/stop.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

bool cache_find(Arena *a, Cache *cache, Error *err) {
    const char *own = environment("METALPROOF_CACHE"), *home = environment("HOME"),
               *xdg = environment("XDG_CACHE_HOME");
    struct utsname system;
    bool mac = uname(&system) == 0 && equal(system.sysname, "Darwin");
    if (!own && !home)
        return FAIL(err, STATUS_SYSTEM, "HOME is not set; set it, or METALPROOF_CACHE");
    cache->folder = own   ? absolute(a, own)
                    : mac ? format(a, "%s/Library/Caches/metalproof", home)
                    : xdg ? format(a, "%s/metalproof", xdg)
                          : format(a, "%s/.cache/metalproof", home);
    const char *state = environment("XDG_STATE_HOME");
    cache->shared = !home   ? cache->folder
                    : mac   ? format(a, "%s/Library/Application Support/metalproof", home)
                    : state ? format(a, "%s/metalproof", state)
                            : format(a, "%s/.local/state/metalproof", home);
    cache->lasting = own ? cache->folder : cache->shared;
    return true;
}

bool cache_path(Arena *a, const Cache *cache, const char *relative, const char **path, Error *err) {
    *path = path_join(a, cache->folder, relative);
    return cache->read_only || make_folders(parent_of(a, *path), err);
}

bool cache_claim(Arena *a, Cache *cache, const char *purpose, Error *err) {
    const char *path;
    if (!cache_path(a, cache, "run.lock", &path, err))
        return false;
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return FAIL(err, STATUS_SYSTEM, "cannot open %s: %s; set METALPROOF_CACHE to a folder you can write",
                    path, strerror(errno));
    close_with_arena(a, fd);

    // The kernel drops the lock with the process, so none is ever stale.
    if (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) != 0) {
        Bytes holder = {"", 0};
        read_descriptor(a, fd, path, 0, MIB, &holder, err);
        return FAIL(err, STATUS_SYSTEM,
                    "another run is under way: %s. Wait for that run, or stop that process", holder.data);
    }
    const char *claim =
        format(a, "process %d since %s, %s", (int)getpid(), utc_time(a, clock_wall()), purpose);
    if (ftruncate(fd, 0) != 0 || !write_all(fd, claim, strlen(claim)))
        return fail_on_path(err, STATUS_SYSTEM, "write", path, errno);
    cache->is_claimed = true;
    return true;
}

static const char *stamp_of(Arena *a, const struct stat *info) {
    return format(a, "%jd %jd.%09ld %jd.%09ld ", (intmax_t)info->st_size, (intmax_t)info->st_mtim.tv_sec,
                  info->st_mtim.tv_nsec, (intmax_t)info->st_ctim.tv_sec, info->st_ctim.tv_nsec);
}

// The file's times would not change on a second write within the same tick of the file system's clock. So we
// wait for that tick to end before hashing.
static bool outwait_tick(const struct stat *info, Error *err) {
    double tick = info->st_ctim.tv_nsec ? 0.02 : 2;
    double left = (double)info->st_ctim.tv_sec + (double)info->st_ctim.tv_nsec / 1e9 + tick - clock_wall();
    return pause_for(left < tick ? left : tick, err);
}

static bool hash_open_file(Arena *a, const Cache *cache, int fd, const char *path, const char **hash,
                           Error *err) {
    struct stat info;
    if (fstat(fd, &info) != 0 || !S_ISREG(info.st_mode))
        return FAIL(err, STATUS_SYSTEM, "%s is not a regular file; save its data in one, and name that",
                    path);
    Bytes bytes;
    if ((size_t)info.st_size < MIB / 4) {
        if (!read_descriptor(a, fd, path, (size_t)info.st_size, MIB, &bytes, err))
            return false;
        *hash = sha256(a, bytes);
        return true;
    }

    Error ignored; // remembering the hash only saves time, so a failure to do so is ignored
    const char *stamp = stamp_of(a, &info), *memory;
    bool usable =
        cache_path(a, cache, format(a, "hashes/%jx-%jx", (uintmax_t)info.st_dev, (uintmax_t)info.st_ino),
                   &memory, &ignored);
    const char *remembered = usable && !cache->rehash ? read_text_or(a, memory, 1024, "") : "";
    *hash = starts_with(remembered, stamp) ? sha256_parse(a, remembered + strlen(stamp)) : NULL;
    if (*hash)
        return true;

    if ((size_t)info.st_size > 256 * MIB)
        inform("Hashing %s (%s)", base_name(path), human_size(a, (double)info.st_size));
    if (!outwait_tick(&info, err))
        return false;
    if (!sha256_descriptor(a, fd, path, hash, err))
        return false;
    if (usable && !cache->read_only && fstat(fd, &info) == 0 && equal(stamp, stamp_of(a, &info)))
        write_file(memory, bytes_of(format(a, "%s%s", stamp, *hash)), &ignored);
    return true;
}

bool cache_hash(Arena *a, const Cache *cache, const char *path, const char **hash, Error *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return fail_on_path(err, STATUS_SYSTEM, "read", path, errno);
    Arena scratch = {0};
    bool ok = hash_open_file(&scratch, cache, fd, path, hash, err);
    *hash = ok ? text_copy(a, *hash) : NULL;
    arena_free(&scratch);
    close(fd);
    return ok;
}

bool cache_first_use(Arena *a, const Cache *cache, const char *name, const char *digest, Error *err) {
    const char *path, *recorded;
    if (!cache_path(a, cache, format(a, "first-use/%s", name), &path, err))
        return false;
    if (!path_exists(path))
        return cache->read_only || replace_file(path, bytes_of(digest), err);
    if (!read_text(a, path, 1024, &recorded, err))
        return false;
    return equal(recorded, digest) ||
           FAIL(err, STATUS_SYSTEM,
                "%s has changed since its first use here: its hash was %s and is %s. Delete the download to "
                "fetch it again, or delete %s to accept the change",
                name, recorded, digest, path);
}
