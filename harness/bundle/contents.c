#include "bundle/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_litter(const char *name) {
    return equal(base_name(name), ".DS_Store") || starts_with(base_name(name), "._");
}

bool contents_admit(const Contents *contents, const char *name, size_t size, Error *err) {
    if (!stays_inside(name) || strlen(name) > BUNDLE_MAX_NAME)
        return FAIL(err, STATUS_EVIDENCE, "the name \"%.200s\" is too long or leads out of the bundle", name);
    if (contents->entries.count == BUNDLE_MAX_FILES || size > BUNDLE_MAX_BYTES - contents->total)
        return FAIL(err, STATUS_EVIDENCE, "%s takes it over the limit of %d files or %zu MiB", name,
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return true;
}

void contents_add(Arena *a, Contents *contents, const char *name, Bytes bytes) {
    PUSH(a, contents->entries, (Entry){name, bytes});
    contents->total += bytes.size;
}

static int by_name(const void *left, const void *right) {
    return strcmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

static int by_folded_name(const void *left, const void *right) {
    return strcasecmp(((const Entry *)left)->name, ((const Entry *)right)->name);
}

void contents_sort(Contents *contents) {
    if (contents->entries.at)
        qsort(contents->entries.at, contents->entries.count, sizeof(Entry), by_name);
}

const Bytes *contents_find(const Contents *contents, const char *name) {
    const Entry *found = contents->entries.count ? bsearch(&(Entry){.name = name}, contents->entries.at,
                                                           contents->entries.count, sizeof(Entry), by_name)
                                                 : NULL;
    return found ? &found->bytes : NULL;
}

typedef struct {
    Arena *arena;
    const char *root;
    int root_fd;
    size_t visited;
    Contents *contents;
} Walk;

static bool walk_folder(Walk *walk, const char *prefix, int depth, Error *err);

static bool take(Walk *walk, const char *name, int depth, Error *err) {
    // Looked at before it is opened, since opening a device can itself do something.
    struct stat info;
    if (fstatat(walk->root_fd, name, &info, AT_SYMLINK_NOFOLLOW) != 0)
        return FAIL(err, STATUS_INPUT, "cannot read %s/%s: %s", walk->root, name, strerror(errno));
    if (++walk->visited > (size_t)2 * BUNDLE_MAX_FILES || depth > BUNDLE_MAX_DEPTH)
        return FAIL(err, STATUS_EVIDENCE, "%s takes it over the limit of %d files or %d levels", name,
                    BUNDLE_MAX_FILES, BUNDLE_MAX_DEPTH);
    if (S_ISDIR(info.st_mode))
        return walk_folder(walk, format(walk->arena, "%s/", name), depth + 1, err);
    if (!S_ISREG(info.st_mode))
        return FAIL(err, STATUS_EVIDENCE, "%s is a link, device or pipe; a bundle holds only regular files",
                    name);
    if (is_litter(name))
        return true;
    if (!contents_admit(walk->contents, name, (size_t)info.st_size, err))
        return false;

    int fd = openat(walk->root_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return FAIL(err, STATUS_INPUT, "cannot read %s/%s: %s", walk->root, name, strerror(errno));
    Bytes bytes;
    bool ok = read_descriptor(walk->arena, fd, name, (size_t)info.st_size, (size_t)info.st_size, &bytes, err);
    close(fd);
    if (ok)
        contents_add(walk->arena, walk->contents, name, bytes);
    return ok;
}

static bool walk_folder(Walk *walk, const char *prefix, int depth, Error *err) {
    Strings names;
    if (!list_folder(walk->arena, path_join(walk->arena, walk->root, prefix), &names, err))
        return false;
    EACH (name, names)
        if (!take(walk, join(walk->arena, STRINGS(prefix, *name), ""), depth, err))
            return false;
    return true;
}

static bool folder_read(Arena *a, const char *path, Contents *contents, Error *err) {
    if (!path_exists(path_join(a, path, "SHA256SUMS")) && !path_exists(path_join(a, path, "manifest.json")))
        return FAIL(err, STATUS_INPUT, "%s is not a bundle: it has neither SHA256SUMS nor manifest.json",
                    path);
    Walk walk = {a, path, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), 0, contents};
    if (walk.root_fd < 0)
        return FAIL(err, STATUS_INPUT, "cannot open %s: %s", path, strerror(errno));
    bool ok = walk_folder(&walk, "", 0, err);
    close(walk.root_fd);
    return ok;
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
            return FAIL(err, STATUS_EVIDENCE, "%s is in it twice", entries[i].name);
    contents_sort(contents);
    return true;
}

bool check_vacant(const char *path, Error *err) {
    Arena a = {0};
    Strings names;
    bool vacant = !path_exists(path) || (list_folder(&a, path, &names, err) && !names.count);
    arena_free(&a);
    return vacant ||
           FAIL(err, STATUS_INPUT, "%s already exists and is never overwritten; choose another path", path);
}

static bool write_entries(Arena *a, const Contents *contents, const char *folder, Error *err) {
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

bool contents_save(const Contents *contents, const char *path, Error *err) {
    Arena a = {0};
    path = absolute(&a, path);
    const char *parent = parent_of(&a, path), *aside = format(&a, "%s/.%s.sealing", parent, base_name(path));
    remove_tree(aside);
    bool ok = check_vacant(path, err) && write_entries(&a, contents, aside, err) &&
              move_path(aside, path, err) && sync_path(parent, false, err);
    remove_tree(aside);
    arena_free(&a);
    return ok;
}
