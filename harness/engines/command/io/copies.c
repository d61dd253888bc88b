#include "engines/command/io/copies.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/sha256.h"
#include "bundle/archive.h"

#include <string.h>

// A folder with this many files travels as one tar.
enum { PACKED_FROM = 200 };

// A copy is made file by file, which would lose these.
static void keep_empty_folders(Arena *a, Json *document, const char *path, const char *copy_path, int depth) {
    Strings names = names_in(a, path);
    if (!names.count)
        add_to_list(document, "folders", copy_path);
    EACH (name, names)
        if (depth < MAX_FOLDER_DEPTH && !is_no_input(*name) && stays_inside(*name) &&
            is_folder(path_join(a, path, *name)))
            keep_empty_folders(a, document, path_join(a, path, *name), path_join(a, copy_path, *name),
                               depth + 1);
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
    keep_empty_folders(a, argument->document, argument->path, argument->copy_path, 0);
    *word = argument->copy_path;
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
                        .copy_path = parent_of(a, script->copy_path)};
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
        add_to_list(argument->document, "folders", parent_of(a, argument->copy_path));
    return true;
}
