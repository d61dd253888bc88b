#include "engines/command/io/copies.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "engines/command/layout.h"
#include "prepare/snapshot.h"

#include <string.h>

// Copies `entries` into the run's snapshot, and pins them in the plan. They are all or some of the files at
// the argument's path.
static bool pin_entries(const Argument *argument, TreeFiles entries, bool packs, Error *err) {
    Setup *setup = argument->setup;
    Arena *a = setup->arena;
    const char *path = absolute(a, argument->path);
    ModelPin pin = {.folder = is_folder(path), .selected = is_folder(path)};
    if (!snapshot_take(setup, snapshot_source(a, argument->key, path), entries, packs, &pin, err))
        return false;
    add_plans_file(setup, argument->key, path, &pin, argument->document);
    put_text(object_at(argument->document, "places"), argument->key, argument->copy_path);
    return true;
}

bool copy_of_folder(const Argument *argument, const char **word, Error *err) {
    Arena *a = argument->setup->arena;
    TreeFiles entries;
    if (!list_input_folder(a, absolute(a, argument->path), &entries, err)) {
        error_append(err, ".\n" ALLOW_IN_PLAN);
        return false;
    }
    bool packs = needs_packing(entries), has_files = packs;
    EACH (entry, entries) {
        has_files |= entry->regular;
        if (entry->is_empty_folder && !packs)
            add_to_list(argument->document, "folders", path_join(a, argument->copy_path, entry->name));
    }
    if (!has_files)
        add_to_list(argument->document, "folders", argument->copy_path);
    if (packs)
        add_to_list(argument->document, "packed", argument->key);
    *word = has_files ? format(a, "{%s}", argument->key) : argument->copy_path;
    return !has_files || pin_entries(argument, entries, packs, err);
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

// Pins the modules and packages beside a Python script that it imports, directly or through one another.
// Python looks for them in the script's folder, so the script's copy needs them too.
static bool pin_modules(const Argument *script, Error *err) {
    Arena *a = script->setup->arena;
    const char *folder = parent_of(a, real_path(a, script->path));
    Strings names = names_in(a, folder), unread = {0};
    TreeFiles taken = {0};
    PUSH(a, unread, script->path);
    while (unread.count) {
        Strings imported = words_of_imports(a, read_text_or(a, unread.at[--unread.count], MIB, ""));
        EACH (name, names) {
            const char *path = path_join(a, folder, *name), *module = without_suffix(a, *name, ".py");
            TreeFiles found = {0};
            if (!**name || equal(*name, base_name(script->path)) || !has_string(imported, module))
                continue;
            if (module != *name && is_file(path))
                PUSH(a, found, entry_for_file(NULL, path));
            else if (!is_folder(path) || !list_input_folder(a, path, &found, &(Error){0}) ||
                     found.count > MAX_LOOSE_FILES)
                continue;
            EACH (file, found) {
                file->name = file->name ? path_join(a, *name, file->name) : *name;
                if (file->regular && stays_inside(file->name)) {
                    PUSH(a, taken, *file);
                    PUSH(a, unread, file->path);
                }
            }
            *name = "";
        }
    }
    Argument modules = {.setup = script->setup,
                        .document = script->document,
                        .key = format(a, "%s-imports", script->key),
                        .path = folder,
                        .copy_path = parent_of(a, script->copy_path)};
    return !taken.count || pin_entries(&modules, taken, false, err);
}

// Pins one file, or all the parts of a split GGUF.
static bool pin_file(const Argument *argument, Error *err) {
    Arena *a = argument->setup->arena;
    Files parts = {0};
    TreeFiles entries = {0};
    if (!model_list_parts(a, absolute(a, argument->path), &parts, err))
        return false;
    EACH (part, parts)
        PUSH(a, entries, entry_for_file(part->name, part->path));
    return pin_entries(argument, entries, false, err);
}

bool copy_of_file(const Argument *argument, const char **word, Error *err) {
    *word = format(argument->setup->arena, "{%s}", argument->key);
    return pin_file(argument, err) && (!ends_with(argument->path, ".py") || pin_modules(argument, err));
}

bool copy_of_modules(Setup *setup, const char *program, Json *document, Error *err) {
    Argument script = {.setup = setup,
                       .document = document,
                       .key = "program",
                       .path = program,
                       .copy_path = PROGRAM_COPY "/script"};
    return !ends_with(program, ".py") || !is_file(program) || pin_modules(&script, err);
}

bool copy_as_typed(const Argument *argument, Error *err) {
    Arena *a = argument->setup->arena;
    if (is_folder(argument->path))
        return copy_of_folder(argument, &(const char *){NULL}, err);
    if (is_file(argument->path))
        return pin_file(argument, err);
    if (is_folder(parent_of(a, argument->path)))
        add_to_list(argument->document, "folders", parent_of(a, argument->copy_path));
    return true;
}

static Pairs hashes_in(Arena *a, const ModelPin *pin) {
    Pairs hashes = {0};
    EACH (file, pin->files)
        PUSH(a, hashes, (Pair){file->name, file->sha256});
    return hashes;
}

static bool take_again(Setup *setup, const char *key, const char *path, const ModelPin *pinned, Error *err) {
    Arena *a = setup->arena;
    bool packs = pinned->folder && has_string(command_layout(setup->plan)->packed, key);
    TreeFiles entries = {0};
    if (packs && !list_input_folder(a, path, &entries, err))
        return false;
    EACH (file, pinned->files)
        if (!packs)
            PUSH(a, entries,
                 entry_for_file(file->name, pinned->folder
                                                ? path_join(a, path, file->name)
                                                : split_gguf_part(a, path, (int)(file - pinned->files.at))));
    ModelPin now = {0};
    if (!snapshot_take(setup, snapshot_source(a, key, path), entries, packs, &now, err))
        return false;
    const char *changed = first_changed_file(hashes_in(a, pinned), hashes_in(a, &now));
    return !changed || FAIL(err, STATUS_SYSTEM,
                            "%s has changed since the bundle was sealed. Put the pinned one back. To measure "
                            "it as it is now, type the command again",
                            !pinned->folder    ? path
                            : is_pack(changed) ? format(a, "one of the small files in %s", path)
                                               : path_join(a, path, changed));
}

bool copies_take_again(Setup *setup, Error *err) {
    EACH (given, setup->given) {
        const char *name = pair_value(setup->plan->files, given->key);
        const ModelPin *pinned;
        if (name && !(lock_model(setup->arena, &setup->lock, name, &pinned, err) &&
                      take_again(setup, given->key, given->value, pinned, err)))
            return false;
    }
    return true;
}
