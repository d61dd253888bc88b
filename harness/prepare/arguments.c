// A relative path keeps its spelling, since its copy lies at that same path in the trial's folder. Any
// other path becomes ../argumentN/NAME, which reads the same in every arm.
#include "prepare/arguments.h"

#include "base/json_write.h"
#include "base/tree.h"
#include "bundle/contents.h"
#include "engine/engine.h"
#include "store/models.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_FOLDER_ENTRIES = 1000, MAX_FOLDER_DEPTH = 8, MAX_FOLDER_GIB = 200 };

typedef struct {
    Setup *setup;
    Json *document;
    const char *key;   // its placeholder, if it gets one
    const char *path;  // as typed, without trailing slashes
    const char *place; // in the trial's folder
} Argument;

static void add_to_list(Json *document, const char *key, const char *text) {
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

// False if the folder is past the limits, or holds what can't be copied.
static bool list_input_folder(Arena *a, const char *path, Files *files) {
    static const TreeLimits limits = {.max_entries = MAX_FOLDER_ENTRIES,
                                      .max_depth = MAX_FOLDER_DEPTH,
                                      .status = STATUS_INPUT,
                                      .follow_links = true,
                                      .skip = is_no_input};
    TreeFiles found;
    Error ignored;
    if (is_shared_folder(a, path) || !tree_list(a, path, &limits, &found, &ignored))
        return false;
    double size = 0;
    EACH (file, found) {
        if (!file->regular || !stays_inside(file->name))
            return false;
        size += (double)file->size;
        PUSH(a, *files, (File){.name = file->name, .path = file->path});
    }
    return size <= (double)MAX_FOLDER_GIB * 0x1p30;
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
    put_text(object_at(argument->document, "places"), argument->key, argument->place);
    *word = format(a, "{%s}", argument->key);
    return true;
}

static bool place_folder(const Argument *argument, const char **word, Error *err) {
    Arena *a = argument->setup->arena;
    Files files = {0};
    if (!list_input_folder(a, absolute(a, argument->path), &files)) {
        inform(
            "warning: the folder %s is passed as typed, so this run can't certify. Only a folder of your own "
            "with up to %d plain files, %d levels and %d GiB is copied",
            argument->path, MAX_FOLDER_ENTRIES, MAX_FOLDER_DEPTH, MAX_FOLDER_GIB);
        add_to_list(argument->document, "unpinned", argument->path);
        return true;
    }
    if (files.count)
        return pin_input(argument, files, word, err);
    add_to_list(argument->document, "folders", argument->place);
    *word = argument->place;
    return true;
}

// Whether a word that names nothing yet is a path to write to, and not a pattern, a list or a shell's script.
static bool is_output_path(Arena *a, const char *path) {
    const char *start = copy_n(a, path, strcspn(path, " ,:;")), *folder = path;
    if (!contains(path, "/") || strpbrk(path, "*?|<>\n") || (!equal(start, path) && path_exists(start)))
        return false;
    while (!path_exists(folder) && strcmp(folder, ".") != 0)
        folder = parent_of(a, folder);
    return is_folder(folder) && !among(folder, "/ . /dev");
}

// With no host arm, a path that is not here may well be an input that only the guest has.
static bool may_be_the_guests(const Request *request, const char *path) {
    return *path == '/' && request->overrides.arms && !contains(request->overrides.arms, role_names[HOST]) &&
           !request_lacks_host(request);
}

// *word is the path as typed, and becomes what the plan has for it.
static bool place_path(Setup *setup, Json *document, const char *key, const char **word, Error *err) {
    Arena *a = setup->arena;
    size_t size = strlen(*word);
    while (size > 1 && (*word)[size - 1] == '/')
        size--;
    const char *path = copy_n(a, *word, size), *typed = *word;
    const char *name = among(base_name(path), ". ..") ? "folder" : base_name(path);
    bool stays = !starts_with(path, "../") && is_place_in_trial(path);
    Argument argument = {.setup = setup,
                         .document = document,
                         .key = key,
                         .path = path,
                         .place = stays ? path : format(a, "../%s/%s", key, name)};
    Files files = {0};
    bool ok = true;
    if (is_folder(path)) {
        ok = place_folder(&argument, word, err);
    } else if (is_file(path)) {
        ok = model_list_parts(a, absolute(a, path), &files, err) && pin_input(&argument, files, word, err);
    } else if (!path_exists(path) && is_output_path(a, path) && is_place_in_trial(argument.place) &&
               !may_be_the_guests(setup->request, path)) {
        if (!stays || is_folder(parent_of(a, path)))
            add_to_list(document, "folders", parent_of(a, argument.place));
        *word = argument.place;
    }
    if (*word != typed && typed[size])
        *word = format(a, "%s/", *word);
    return ok;
}

bool arguments_put(Setup *setup, Strings words, Json *document, Error *err) {
    Arena *a = setup->arena;
    object_at(document, "files");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.at[i], *flag = copy_n(a, word, strcspn(word, "="));
        const char *value =
            !path_exists(word) && made_of(flag, "_-.") ? or_else(after(word, "="), word) : word;
        int kept = (int)(value - word);
        if (*value && !place_path(setup, document, format(a, "argument%zu", i + 1), &value, err))
            return false;
        add_to_list(document, "command", format(a, "%.*s%s", kept, word, value));
    }
    return true;
}
