#include "bundle/disk.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/tree.h"
#include "bundle/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static int by_folded_name(const void *left, const void *right) {
    return strcasecmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static bool take(Arena *a, const TreeFile *file, Contents *contents, Error *err) {
    if (!file->regular)
        return FAIL(err, STATUS_EVIDENCE, "%s is a link, device or pipe; a bundle holds only regular files",
                    file->name);
    if (!contents_admit(contents, file->name, file->size, err))
        return false;
    int fd = open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_on_path(err, STATUS_INPUT, "read", file->path, errno);
    Bytes bytes;
    bool ok = read_descriptor(a, fd, file->name, file->size, file->size, &bytes, err);
    close(fd);
    if (ok)
        contents_add(a, contents, file->name, bytes);
    return ok;
}

bool is_bundle_folder(Arena *a, const char *path) {
    return path_exists(path_join(a, path, "SHA256SUMS")) || path_exists(path_join(a, path, "manifest.json"));
}

// Only a sealed bundle has all four of these files. Other folders may have some: a run's checkpoint, for
// example, has a manifest.json.
static bool is_sealed(Arena *a, const char *folder) {
    Strings names = STRINGS("SHA256SUMS", "manifest.json", "results.json", "report.html");
    EACH (name, names)
        if (!path_exists(path_join(a, folder, *name)))
            return false;
    return true;
}

bool check_outside_bundles(Arena *a, const char *path, Error *err) {
    for (const char *at = real_path(a, path); !equal(at, "/"); at = parent_of(a, at))
        if (is_sealed(a, at))
            return FAIL(
                err, STATUS_INPUT,
                "%s is in the sealed bundle %s, which would no longer verify. Choose a place outside it",
                path, at);
    return true;
}

static bool folder_read(Arena *a, const char *path, Contents *contents, Error *err) {
    static const TreeLimits limits = {.max_entries = (size_t)2 * BUNDLE_MAX_FILES,
                                      .max_depth = BUNDLE_MAX_DEPTH,
                                      .status = STATUS_EVIDENCE,
                                      .skip = is_litter};
    if (!is_bundle_folder(a, path))
        return FAIL(err, STATUS_INPUT,
                    "%s is not a bundle: it has neither SHA256SUMS nor manifest.json. Name one run's folder, "
                    "such as runs/NAME",
                    path);
    TreeFiles files;
    if (!tree_list(a, path, &limits, &files, err))
        return false;
    EACH (file, files)
        if (!take(a, file, contents, err))
            return false;
    return true;
}

bool contents_load(Arena *a, const char *path, Contents *contents, Error *err) {
    *contents = (Contents){0};
    if (!is_folder(path) && !is_file(path))
        return FAIL(err, STATUS_INPUT, "there is no bundle at %s; name its folder or its .tar.gz", path);
    if (!(is_folder(path) ? folder_read : archive_read)(a, path, contents, err))
        return false;

    // On a Mac's disk, names that differ only by case are one file.
    Entry *entries = contents->entries.at;
    if (entries)
        qsort(entries, contents->entries.count, sizeof *entries, by_folded_name);
    for (size_t i = 1; entries && i < contents->entries.count; i++)
        if (by_folded_name(&entries[i - 1], &entries[i]) == 0)
            return FAIL(err, STATUS_EVIDENCE, "%s is in the bundle twice", entries[i].name);
    contents_sort(contents);
    return true;
}

bool check_vacant(const char *path, Error *err) {
    Arena a = {0};
    Strings names;
    // A finished bundle is renamed to `path`, and a rename can't replace a link or the working folder.
    if (link_target(&a, path) || among(base_name(path), ". ..") ||
        equal(resolved(&a, path), resolved(&a, "."))) {
        arena_free(&a);
        return FAIL(err, STATUS_INPUT, "%s is a link or the working folder; name a new folder inside it",
                    path);
    }
    bool vacant = !path_exists(path) || (list_folder(&a, path, &names, err) && !names.count);
    arena_free(&a);
    return vacant ||
           FAIL(err, STATUS_INPUT, "%s already exists and is never overwritten; choose another path", path);
}

bool contents_write(Arena *a, const Contents *contents, const char *folder, Error *err) {
    Strings written = {0}, folders = {0};
    EACH (entry, contents->entries) {
        const char *path = path_join(a, folder, entry->name), *parent = parent_of(a, path);
        if (!has_string(folders, parent)) {
            PUSH(a, folders, parent);
            if (!make_folders(parent, err))
                return false;
        }
        if (!write_file(path, entry->bytes, err))
            return false;
        PUSH(a, written, path);
    }
    // Flushed after all are written, so that the file system can commit them together.
    push_all(a, &written, folders);
    EACH (path, written)
        if (!sync_path(*path, path == &LAST(written), err))
            return false;
    return true;
}

static bool save_through(Arena *a, const Contents *contents, const char *aside, const char *path,
                         Error *err) {
    if (!check_vacant(path, err))
        return false;
    if (!contents_write(a, contents, aside, err))
        return false;
    if (!move_path(aside, path, err))
        return false;
    return sync_path(parent_of(a, path), false, err);
}

bool contents_save(const Contents *contents, const char *path, Error *err) {
    Arena a = {0};
    path = absolute(&a, path);
    const char *aside = aside_path(&a, path);
    sweep_folder(parent_of(&a, path));
    remove_tree(aside);
    bool ok = save_through(&a, contents, aside, path, err);
    remove_tree(aside);
    arena_free(&a);
    return ok;
}
