// A relative path below the current folder is not rewritten, since its copy is put at that same path in the
// trial's folder. Any other path becomes ../argumentN/NAME, so that every arm gets the same argument.
#include "engines/command/io/arguments.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "engines/command/io/copies.h"
#include "engines/command/layout.h"
#include "prepare/copies.h"

#include <fnmatch.h>
#include <string.h>

static bool has_value(const Json *object, const char *text) {
    const Json *item;
    cJSON_ArrayForEach (item, object)
        if (equal(item->valuestring, text))
            return true;
    return false;
}

// If `path` is inside a folder that an earlier argument named, returns the matching path inside that folder's
// copy. Otherwise returns NULL.
static const char *path_within_input(const Setup *setup, const Json *document, const char *path) {
    Arena *a = setup->arena;
    EACH (given, setup->given) {
        const char *folder = format(a, "%s/", given->value),
                   *copy_path = member_text(member(document, "places"), given->key);
        if (copy_path && starts_with(absolute(a, path), folder) &&
            stays_inside(absolute(a, path) + strlen(folder)) && !ends_with(given->key, "-imports"))
            return path_join(a, copy_path, absolute(a, path) + strlen(folder));
    }
    return NULL;
}

// Guesses whether a path that does not exist is a file that the command will write, rather than a pattern, a
// list or a shell script.
static bool is_output_path(Arena *a, const char *path) {
    const char *start = copy_n(a, path, strcspn(path, " ,:;")), *folder = path;
    if (!contains(path, "/") || strpbrk(path, "*?|<>\n") ||
        (!equal(start, path) && path_exists(start) && !is_folder(parent_of(a, path))))
        return false;
    while (!path_exists(folder) && strcmp(folder, ".") != 0)
        folder = parent_of(a, folder);
    return is_folder(folder) && !among(folder, "/ . /dev");
}

// Whether an absolute path may name an input that only the guest has. That is possible when the user left out
// the host arm.
static bool may_be_the_guests(const Request *request, const char *path) {
    return *path == '/' && request->overrides.arms && !contains(request->overrides.arms, role_names[HOST]) &&
           !request_lacks_host(request);
}

// Handles a path that is only part of an argument, such as a path in a shell script, and so can't be
// rewritten. A relative path, or one under the home folder, still works if its copy is put in the same place.
// Any other path of the user's is refused, since the command would open the original file, or find nothing.
static bool take_part(Setup *setup, Json *document, const char *key, const char *path, bool is_prose,
                      Error *err) {
    Arena *a = setup->arena;
    path = without_suffix(a, path, path[0] && path[1] ? "/" : "");
    Strings homes = STRINGS("$HOME/", "${HOME}/");
    EACH (home, homes)
        path = starts_with(path, *home) ? format(a, "~/%s", path + strlen(*home)) : path;
    bool is_in_home = starts_with(path, "~/");
    Argument part = {.setup = setup,
                     .document = document,
                     .key = format(a, "%s-%d", key, cJSON_GetArraySize(member(document, "files")) + 1),
                     .path = is_in_home ? in_home(a, path) : path,
                     .copy_path = is_in_home ? format(a, "../own-home/%s", path + strlen("~/")) : path};
    // A sentence may speak of /tmp, or use a word that is also a folder's name.
    if (is_prose && is_folder(part.path) && !contains(path + 1, "/"))
        return true;
    if (*path == '/' ? !is_in_system_folder(path) && !may_be_the_guests(setup->request, path) &&
                           (path_exists(path) || is_output_path(a, path))
                     : starts_with(path, "../") && path_exists(path))
        return FAIL(
            err, STATUS_INPUT,
            "%s is part of a longer argument, so it can't be replaced by the path of a copy. Give that path "
            "as an argument of its own, or as a relative path below this folder.\n" ALLOW_IN_PLAN,
            path);
    if (!is_path_in_trial(part.copy_path) || starts_with(path, "../") ||
        has_value(member(document, "places"), part.copy_path))
        return true;
    return !(is_in_home || path_exists(path)) || copy_as_typed(&part, err);
}

// Returns the paths that `text` may refer to. For a glob, that is the folder before its first wildcard, or if
// there is none, the files in the current folder that match. Any other text is itself the path.
static Strings paths_meant(Arena *a, const char *text, bool is_prose) {
    Strings paths = {0};
    size_t fixed = strcspn(text, "*?[");
    while (text[fixed] && fixed && text[fixed] != '/')
        fixed--;
    if (path_exists(text) || !text[fixed] || fixed) {
        PUSH(a, paths, path_exists(text) ? text : copy_n(a, text, fixed));
        return paths;
    }
    Strings names = is_prose ? paths : names_in(a, ".");
    EACH (name, names)
        if (paths.count < MAX_LOOSE_FILES && contains(text, ".") && is_file(*name) &&
            fnmatch(text, *name, FNM_PERIOD) == 0)
            PUSH(a, paths, *name);
    return paths;
}

// Finds the paths inside an argument such as a list, a URL or a shell script, and passes each to take_part.
static bool look_inside(Setup *setup, Json *document, const char *key, const char *word, Error *err) {
    Arena *a = setup->arena;
    static const char separators[] = " \t\n,:;=|&<>()'\"@";
    const Json *command = member(document, "command");
    const char *flag = cJSON_GetStringValue(cJSON_GetArrayItem(command, cJSON_GetArraySize(command) - 1));
    bool is_script = starts_with(flag, "-") && !starts_with(flag, "--") && ends_with(flag, "c");
    bool is_prose = contains(word, " ") && !is_script;
    Strings quoted = {0}, paths = {0};
    split_words(a, word, &quoted);
    EACH (path, quoted)
        if (strpbrk(*path, separators) && path_exists(*path))
            PUSH(a, paths, *path);
    for (const char *at = word; *(at += strspn(at, separators)); at += strcspn(at, separators)) {
        const char *text = copy_n(a, at, strcspn(at, separators));
        text += *text == '-' && is_alnum(text[1]) ? 2 : 0; // as in -oFILE
        text += starts_with(text, "//localhost/") && contains(word, "file:") ? strlen("//localhost") : 0;
        size_t slashes = strspn(text, "/");
        // After a URL's scheme, two slashes begin a host's name.
        if (slashes != 2 || at == word || at[-1] != ':')
            push_all(a, &paths, paths_meant(a, text + (slashes ? slashes - 1 : 0), is_prose));
        if (slashes == 3 && is_file(text + slashes)) // as in sqlite:///FILE
            PUSH(a, paths, text + slashes);
    }
    EACH (path, paths)
        if (**path && !(equal(*path, ".") && !is_script) &&
            !take_part(setup, document, key, *path, is_prose, err))
            return false;
    return true;
}

// Arranges for each trial to get a copy of the file or folder that an argument names. `word` is an in/out
// parameter: it holds the argument as typed, and is set to the placeholder or path that goes in the plan.
static bool take_path(Setup *setup, Json *document, const char *key, const char **word, Error *err) {
    Arena *a = setup->arena;
    // These paths mean the trial's own streams, so they are not copied. On macOS, reading /dev/stdin here
    // would consume metalproof's own stdin.
    if (among(*word, "/dev/stdin /dev/stdout /dev/stderr /dev/fd/0 /dev/fd/1 /dev/fd/2"))
        return true;
    if (starts_with(*word, "/dev/fd/"))
        return FAIL(
            err, STATUS_INPUT,
            "%s can be read only once, and each trial needs it. Save the data in a file, and name that",
            *word);
    size_t size = strlen(*word);
    while (size > 1 && (*word)[size - 1] == '/')
        size--;
    const char *path = copy_n(a, *word, size), *typed = *word;
    const char *name = among(base_name(path), ". ..") ? "folder" : base_name(path);
    bool stays = !starts_with(path, "../") && is_path_in_trial(path);
    const char *within = stays ? NULL : path_within_input(setup, document, path);
    Argument argument = {.setup = setup,
                         .document = document,
                         .key = key,
                         .path = path,
                         .copy_path = stays ? path : format(a, "../%s/%s", key, name)};
    bool ok = true;
    if (starts_with(path, "~/") && !path_exists(path)) {
        // look_inside also handles "~/", but would split this path at any spaces.
        argument.path = in_home(a, path);
        argument.copy_path = format(a, "../own-home/%s", path + strlen("~/"));
        ok = !is_path_in_trial(argument.copy_path) || copy_as_typed(&argument, err);
    } else if (within) {
        *word = within;
    } else if (is_folder(path)) {
        ok = copy_of_folder(&argument, word, err);
    } else if (is_file(path)) {
        ok = copy_of_file(&argument, word, err);
    } else if (!resolved(a, path) && is_output_path(a, path) && is_path_in_trial(argument.copy_path) &&
               !may_be_the_guests(setup->request, path)) {
        if (!stays || is_folder(parent_of(a, path)))
            add_to_list(document, "folders", parent_of(a, argument.copy_path));
        *word = argument.copy_path;
    } else {
        ok = look_inside(setup, document, key, typed, err);
    }
    if (*word != typed && typed[size])
        *word = format(a, "%s/", *word);
    return ok;
}

bool arguments_copy_for_variables(Setup *setup, Pairs env, Json *document, Error *err) {
    Arena *a = setup->arena;
    EACH (variable, env) {
        const char *key = format(a, "variable%zu", (size_t)(variable - env.at) + 1), *value = variable->value;
        if (equal(variable->key, "HOME"))
            return FAIL(err, STATUS_INPUT,
                        "HOME can't be set, since the command gets a fresh home folder on each machine. Name "
                        "the cache that the command needs, as in --env HF_HOME=DIR. Or add --real-home, "
                        "which can't certify");
        if (!*value || is_in_system_folder(value))
            continue;
        if (!take_path(setup, document, key, &value, err))
            return false;
        // Placeholders are not expanded in variables, so the variable gets the relative path of the copy,
        // which is the same in every arm.
        variable->value = or_else(member_text(member(document, "places"), key), value);
    }
    return true;
}

bool arguments_put(Setup *setup, Strings words, Json *document, Error *err) {
    Arena *a = setup->arena;
    Pairs rewritten = {0}; // a path that is given twice has one copy
    object_at(document, "files");
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.at[i], *flag = copy_n(a, word, strcspn(word, "="));
        const char *value =
            !path_exists(word) && made_of(flag, "_-.") ? or_else(text_after(word, "="), word) : word;
        int kept = (int)(value - word);
        if (pair_value(rewritten, value))
            value = pair_value(rewritten, value);
        else if (*value && !take_path(setup, document, format(a, "argument%zu", i + 1), &value, err))
            return false;
        set_pair(a, &rewritten, word + kept, value);
        add_to_list(document, "command", format(a, "%.*s%s", kept, word, value));
    }
    return true;
}
