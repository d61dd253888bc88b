#include "prepare/copies.h"

#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/system.h"
#include "base/tree.h"
#include "bundle/archive.h"
#include "bundle/contents.h"
#include "store/models.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_FOLDER_ENTRIES = 200000, MAX_FOLDER_DEPTH = 32, MAX_FOLDER_GIB = 200 };
// A command's folder with this many files travels as one tar.
enum { PACKED_FROM = 200 };

void add_to_list(Json *document, const char *key, const char *text) {
    put_text(member(document, key) ? member(document, key) : put_array(document, key), NULL, text);
}

static bool is_no_input(const char *name) {
    return among(name, ".git __pycache__") || is_litter(name);
}

// Everybody writes to /tmp, and a home holds everything, however few files they have just now.
static bool is_shared_folder(Arena *a, const char *path) {
    struct stat info;
    const char *real = resolved(a, path);
    return equal(real, "/") || equal(real, resolved(a, or_else(environment("HOME"), "/"))) ||
           (stat(path, &info) == 0 && (info.st_mode & S_ISVTX));
}

static bool list_input_folder(Arena *a, const char *path, TreeFiles *files, Error *err) {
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

static Files as_files(Arena *a, TreeFiles found) {
    Files files = {0};
    EACH (file, found)
        PUSH(a, files, (File){.name = file->name, .path = file->path});
    return files;
}

static bool pin_input(const Argument *argument, Files files, const char **word, Error *err) {
    Setup *setup = argument->setup;
    Arena *a = setup->arena;
    const char *path = absolute(a, argument->path);
    ModelPin pin = {.selected = is_folder(path)};
    if (!model_pin_files(a, setup->cache, path, files, &pin, err))
        return false;
    set_pair(a, &setup->given, argument->key, path);
    put_text(object_at(argument->document, "files"), argument->key, setup_add_new_pin(setup, &pin, path));
    if (argument->place)
        put_text(object_at(argument->document, "places"), argument->key, argument->place);
    *word = format(a, "{%s}", argument->key);
    return true;
}

// A copy is made file by file, which would lose these.
static void keep_empty_folders(Arena *a, Json *document, const char *path, const char *place, int depth) {
    Strings names = names_in(a, path);
    if (!names.count)
        add_to_list(document, "folders", place);
    EACH (name, names)
        if (depth < MAX_FOLDER_DEPTH && !is_no_input(*name) && stays_inside(*name) &&
            is_folder(path_join(a, path, *name)))
            keep_empty_folders(a, document, path_join(a, path, *name), path_join(a, place, *name), depth + 1);
}

static bool pin_packed(Argument argument, TreeFiles files, const char **word, Error *err) {
    Arena *a = argument.setup->arena;
    const char *folder, *path = absolute(a, argument.path);
    if (!setup_folder_for_copies(argument.setup, &folder, err))
        return false;
    argument.path = format(a, "%s/%.16s/%s.tar", folder, sha256(a, bytes_of(path)), name_for_file(a, path));
    add_to_list(argument.document, "packed", argument.key);
    Files tar = {0};
    if (!make_folders(parent_of(a, argument.path), err) || !archive_pack_files(files, argument.path, err))
        return false;
    set_pair(a, &argument.setup->packed, argument.key, path);
    return model_list_parts(a, argument.path, &tar, err) && pin_input(&argument, tar, word, err);
}

bool copy_of_folder(const Argument *argument, const char **word, Error *err) {
    Arena *a = argument->setup->arena;
    TreeFiles files;
    if (!list_input_folder(a, absolute(a, argument->path), &files, err)) {
        error_append(err, ".\n" ALLOW_IN_PLAN);
        return false;
    }
    keep_empty_folders(a, argument->document, argument->path, argument->place, 0);
    *word = argument->place;
    if (files.count >= PACKED_FROM)
        return pin_packed(*argument, files, word, err);
    return !files.count || pin_input(argument, as_files(a, files), word, err);
}

static Strings words_of_imports(Arena *a, const char *source) {
    Strings lines = split(a, source, '\n'), words = {0};
    EACH (line, lines)
        for (const char *at = contains(*line, "import ") ? *line : ""; *at; at += *at != '\0') {
            PUSH(a, words, copy_n(a, at, word_size(at, "_")));
            at += strlen(LAST(words));
        }
    return words;
}

// Python looks for a script's imports beside it. A module is taken if a file that was taken names it.
static bool pin_modules(const Argument *script, Error *err) {
    Arena *a = script->setup->arena;
    const char *folder = parent_of(a, absolute(a, script->path)), *word;
    Strings names = names_in(a, folder);
    Files files = {0}, unread = {0};
    PUSH(a, unread, (File){.path = script->path});
    while (unread.count) {
        Strings imported = words_of_imports(a, read_text_or(a, unread.at[--unread.count].path, MIB, ""));
        EACH (name, names) {
            const char *path = path_join(a, folder, *name), *module = without_suffix(a, *name, ".py");
            TreeFiles found = {0};
            if (!**name || equal(*name, base_name(script->path)) || !has_string(imported, module))
                continue;
            if (module != *name && is_file(path))
                PUSH(a, found, (TreeFile){.path = path});
            else if (!is_folder(path) || !list_input_folder(a, path, &found, &(Error){0}) ||
                     found.count > MAX_LOOSE_FILES)
                continue;
            EACH (file, found) {
                PUSH(
                    a, files,
                    (File){.name = file->name ? path_join(a, *name, file->name) : *name, .path = file->path});
                PUSH(a, unread, LAST(files));
            }
            *name = "";
        }
    }
    Argument modules = {.setup = script->setup,
                        .document = script->document,
                        .key = format(a, "%s-imports", script->key),
                        .path = folder,
                        .place = parent_of(a, script->place)};
    return !files.count || pin_input(&modules, files, &word, err);
}

bool copy_of_file(const Argument *argument, const char **word, Error *err) {
    Arena *a = argument->setup->arena;
    Files files = {0};
    return model_list_parts(a, absolute(a, argument->path), &files, err) &&
           pin_input(argument, files, word, err) &&
           (!ends_with(argument->path, ".py") || pin_modules(argument, err));
}

bool copy_as_typed(const Argument *argument, Error *err) {
    Arena *a = argument->setup->arena;
    const char *unused;
    Files files = {0};
    if (is_folder(argument->path))
        return copy_of_folder(argument, &unused, err);
    if (is_file(argument->path))
        return model_list_parts(a, absolute(a, argument->path), &files, err) &&
               pin_input(argument, files, &unused, err);
    if (is_folder(parent_of(a, argument->path)))
        add_to_list(argument->document, "folders", parent_of(a, argument->place));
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
