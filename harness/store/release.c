// A release is downloaded, checked and unpacked in a temporary folder, which is then renamed to its final
// path.
#include "store/release.h"

#include "base/child.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/system.h"
#include "store/download.h"

#include <math.h>
#include <string.h>
#include <sys/utsname.h>

static const double room_for_a_release = 512.0 * MIB;

const char *release_folder(Arena *a, const Cache *cache, const BuildPin *pin) {
    return format(a, "%s/builds/%s", cache->folder, pin->name);
}

static bool check_executable(Arena *a, const Cache *cache, const BuildPin *pin, const char *folder,
                             Error *err) {
    const char *hash;
    if (!cache_hash(a, cache, path_join(a, folder, "llama-bench"), &hash, err))
        return false;
    return !pin->executable_sha256 || equal(hash, pin->executable_sha256) ||
           FAIL(err, STATUS_SYSTEM,
                "llama-bench of %s has the hash %s, but the lock pins %s. Delete %s to fetch it again, or "
                "pass a build with --llama",
                pin->name, hash, pin->executable_sha256, folder);
}

static bool unpack(Arena *a, const Cache *cache, const BuildPin *pin, const char *archive, const char *into,
                   Error *err) {
    Child tar;
    Strings names;
    if (!make_folders(into, err))
        return false;
    if (!child_run(a, &(Command){.argv = STRINGS("tar", "-xzf", archive, "-C", into)}, NULL, &tar, err))
        return false;
    if (tar.exit != 0)
        return FAIL(err, STATUS_SYSTEM, "cannot unpack %s; check the disk and run this again%s", pin->url,
                    log_tail(a, tar.err.data));
    if (!list_folder(a, into, &names, err))
        return false;
    const char *folder = into, *hash;
    EACH (name, names)
        if (is_file(format(a, "%s/%s/llama-bench", into, *name)))
            folder = path_join(a, into, *name);
    if (!check_executable(a, cache, pin, folder, err))
        return false;
    if (!cache_hash(a, cache, archive, &hash, err))
        return false;
    if (!pin->archive_sha256 && !cache_first_use(a, cache, format(a, "%s.tar.gz", pin->name), hash, err))
        return false;
    return move_path(folder, release_folder(a, cache, pin), err);
}

bool release_obtain(Arena *a, const Cache *cache, const BuildPin *pin, Error *err) {
    const char *folder = release_folder(a, cache, pin), *aside = format(a, "%s.partial", folder);
    if (is_folder(folder))
        return check_executable(a, cache, pin, folder, err);
    if (!pin->url)
        return FAIL(err, STATUS_SYSTEM,
                    "the lock file has no URL to download the build \"%s\" from. Add one there, or name a "
                    "build with --llama",
                    pin->name);
    if (free_space(cache->folder) < room_for_a_release)
        return FAIL(err, STATUS_SYSTEM, "llama.cpp needs %s free in %s; make room",
                    human_size(a, room_for_a_release), cache->folder);

    Download request = {
        .url = pin->url, .path = format(a, "%s.tar.gz", folder), .sha256 = pin->archive_sha256, .size = NAN};
    remove_tree(aside);
    if (!download(a, cache, &request, err))
        return false;
    bool ok = unpack(a, cache, pin, request.path, aside, err);
    remove_tree(aside);
    remove_tree(request.path);
    return ok;
}

static const char *release_platform(bool for_this_machine) {
    struct utsname system;
    if (!for_this_machine || uname(&system) != 0 || equal(system.sysname, "Darwin"))
        return "macos-arm64";
    return equal(system.machine, "x86_64") ? "ubuntu-x64" : "ubuntu-arm64";
}

// A versioned release such as v0.7.0 has no binaries, only a file that names the matching bNNNN build. This
// replaces *tag with that build.
static bool follow_version(Arena *a, const Cache *cache, const char *releases, const char **tag, Error *err) {
    const char *version = *tag, *text;
    if (!download_text(a, cache, path_join(a, releases, format(a, "download/%s/nightly-tag.txt", version)),
                       false, &text, err))
        return FAIL(err, err->status,
                    "cannot learn which build llama.cpp %s is. Name the build itself, such as --build "
                    "b10359. The cause: %s",
                    version, err->message);
    *tag = rest_of_line(a, text + strspn(text, " \n"));
    inform("llama.cpp %s is the build %.48s", version, *tag);
    return true;
}

bool release_pin(Arena *a, const Cache *cache, const char *tag, bool for_this_machine, BuildPin *pin,
                 Error *err) {
    const char *releases =
        or_else(environment("METALPROOF_RELEASES"), "https://github.com/ggml-org/llama.cpp/releases");
    if (equal(tag, "latest") && !redirect_target(a, path_join(a, releases, "latest"), &tag, err))
        return false;
    tag = base_name(tag);
    if (*tag == 'v' && is_digit(tag[1]) && is_plain_name(tag) &&
        !follow_version(a, cache, releases, &tag, err))
        return false;
    if (*tag != 'b' || !tag[1] || tag[1 + strspn(tag + 1, "0123456789")] || !is_plain_name(tag))
        return FAIL(
            err, STATUS_INPUT,
            "\"%s\" is not a llama.cpp release; --build takes one such as b10359 or v0.7.0, or latest", tag);
    *pin = (BuildPin){.name = tag,
                      .url = path_join(a, releases,
                                       format(a, "download/%s/llama-%s-bin-%s.tar.gz", tag, tag,
                                              release_platform(for_this_machine)))};
    return true;
}
