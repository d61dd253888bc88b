#include "prepare/copies.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/system.h"
#include "base/tree.h"
#include "bundle/contents.h"
#include "store/models.h"

#include <sys/stat.h>

enum { MAX_FOLDER_ENTRIES = 200000, MAX_FOLDER_DEPTH = 32, MAX_FOLDER_GIB = 200 };

void add_to_list(Json *document, const char *key, const char *text) {
    put_text(member(document, key) ? member(document, key) : put_array(document, key), NULL, text);
}

static bool is_no_input(const char *name) {
    return among(name, ".git __pycache__") || is_litter(name);
}

// Whether the path is /, the home folder, or a sticky folder such as /tmp. These hold unrelated files, so
// they are never copied, however small they are.
static bool is_shared_folder(Arena *a, const char *path) {
    struct stat info;
    const char *real = resolved(a, path);
    return equal(real, "/") || equal(real, resolved(a, or_else(environment("HOME"), "/"))) ||
           (stat(path, &info) == 0 && (info.st_mode & S_ISVTX));
}

bool list_input_folder(Arena *a, const char *path, TreeFiles *files, Error *err) {
    static const TreeLimits limits = {.max_entries = MAX_FOLDER_ENTRIES,
                                      .max_depth = MAX_FOLDER_DEPTH,
                                      .status = STATUS_INPUT,
                                      .follow_links = true,
                                      .lists_empty_folders = true,
                                      .skip = is_no_input};
    if (is_shared_folder(a, path))
        return FAIL(
            err, STATUS_INPUT,
            "%s is your home or a shared folder, so it can't be copied for the run. Name a smaller folder",
            path);
    if (!tree_list(a, path, &limits, files, err))
        return false;
    // A dead link, a pipe or a socket has no bytes to copy.
    double size = 0;
    size_t kept = 0;
    EACH (file, *files)
        if (file->regular || file->is_empty_folder) {
            size += (double)file->size;
            files->at[kept++] = *file;
        }
    files->count = kept;
    return size <= (double)MAX_FOLDER_GIB * 0x1p30 ||
           FAIL(err, STATUS_INPUT, "%s is over the limit of %d GiB. Name a smaller folder", path,
                MAX_FOLDER_GIB);
}

void add_plans_file(Setup *setup, const char *key, const char *path, ModelPin *pin, Json *document) {
    set_pair(setup->arena, &setup->given, key, path);
    put_text(object_at(document, "files"), key, setup_add_new_pin(setup, pin, path, false));
}

static bool list_loose_files(Arena *a, const char *folder, Files *files, Error *err) {
    TreeFiles found;
    if (!list_input_folder(a, folder, &found, err))
        return false;
    EACH (file, found) {
        if (!stays_inside(file->name))
            return FAIL(err, STATUS_INPUT, "%s has a backslash or a control character in its name. Rename it",
                        file->path);
        if (file->regular)
            PUSH(a, *files, (File){.name = file->name, .path = file->path});
    }
    return files->count <= MAX_LOOSE_FILES ||
           FAIL(err, STATUS_INPUT, "%s has over %d files. Give the server a smaller folder", folder,
                MAX_LOOSE_FILES);
}

bool copy_as_plans_file(Setup *setup, const char *key, const char *typed, Json *document, Error *err) {
    Arena *a = setup->arena;
    const char *path = absolute(a, typed);
    Files files = {0};
    ModelPin pin = {.selected = is_folder(path)};
    if (!is_file(path) && !is_folder(path))
        return FAIL(err, STATUS_INPUT, "there is no file %s; check the path", typed);
    if (!(is_folder(path) ? list_loose_files(a, path, &files, err)
                          : model_list_parts(a, path, &files, err)) ||
        !model_pin_files(a, setup->cache, path, files, &pin, err))
        return false;
    add_plans_file(setup, key, path, &pin, document);
    return true;
}
