#include "prepare/copies.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/system.h"
#include "base/tree.h"
#include "bundle/contents.h"
#include "store/models.h"

#include <sys/stat.h>

enum { MAX_FOLDER_ENTRIES = 200000, MAX_FOLDER_GIB = 200 };

void add_to_list(Json *document, const char *key, const char *text) {
    put_text(member(document, key) ? member(document, key) : put_array(document, key), NULL, text);
}

bool is_no_input(const char *name) {
    return among(name, ".git __pycache__") || is_litter(name);
}

// Everybody writes to /tmp, and a home holds everything, however few files they have just now.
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
                                      .skip = is_no_input};
    if (is_shared_folder(a, path))
        return FAIL(err, STATUS_INPUT,
                    "%s is your home or is shared, so no arm can have a copy of it. Name a smaller folder",
                    path);
    if (!tree_list(a, path, &limits, files, err))
        return false;
    double size = 0;
    EACH (file, *files) {
        if (!file->regular || !stays_inside(file->name))
            return FAIL(
                err, STATUS_INPUT,
                "%s can't be copied: it is a broken link, no plain file, or oddly named. Move it away",
                file->path);
        size += (double)file->size;
    }
    return size <= (double)MAX_FOLDER_GIB * 0x1p30 ||
           FAIL(err, STATUS_INPUT, "%s is over the limit of %d GiB. Name a smaller folder", path,
                MAX_FOLDER_GIB);
}

Files as_files(Arena *a, TreeFiles found) {
    Files files = {0};
    EACH (file, found)
        PUSH(a, files, (File){.name = file->name, .path = file->path});
    return files;
}

bool pin_input(const Argument *argument, Files files, const char **word, Error *err) {
    Setup *setup = argument->setup;
    Arena *a = setup->arena;
    const char *path = absolute(a, argument->path);
    ModelPin pin = {.selected = is_folder(path)};
    if (!model_pin_files(a, setup->cache, path, files, &pin, err))
        return false;
    set_pair(a, &setup->given, argument->key, path);
    put_text(object_at(argument->document, "files"), argument->key, setup_add_new_pin(setup, &pin, path));
    if (argument->copy_path)
        put_text(object_at(argument->document, "places"), argument->key, argument->copy_path);
    *word = format(a, "{%s}", argument->key);
    return true;
}

bool copy_as_plans_file(Setup *setup, const char *key, const char *path, Json *document, Error *err) {
    Arena *a = setup->arena;
    Files files = {0};
    const char *placeholder;
    if (!is_file(path) && !is_folder(path))
        return FAIL(err, STATUS_INPUT, "there is no file %s; check the path", path);
    TreeFiles found = {0};
    if (is_folder(path) && !list_input_folder(a, absolute(a, path), &found, err))
        return false;
    if (found.count > MAX_LOOSE_FILES)
        return FAIL(err, STATUS_INPUT, "%s has over %d files. Give the server a smaller folder", path,
                    MAX_LOOSE_FILES);
    files = as_files(a, found);
    if (is_file(path) && !model_list_parts(a, absolute(a, path), &files, err))
        return false;
    return pin_input(&(Argument){.setup = setup, .document = document, .key = key, .path = path}, files,
                     &placeholder, err);
}
