#include "prepare/request.h"

#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "redact/private_words.h"
#include "redact/redact.h"
#include "store/private.h"

#include <string.h>

const char *request_spelling(Arena *a, const char *what) {
    // A request's id must not change when its file is deleted. So anything that looks like a path counts as
    // one, even if there is no such file.
    bool is_path =
        !among(what, BUILTIN_PLANS) && !starts_with(what, "hf:") && !starts_with(what, "ollama:") &&
        (contains(what, "/") || contains(what, ".gguf") || ends_with(what, ".json") || is_file(what));
    while (is_path && starts_with(what, "./"))
        what += 2;
    return is_path ? absolute(a, what) : what;
}

// Shortens an absolute path in the word to FOLDER/FILE, or to FILE if the folder's name starts with "tmp". A
// CI job's checkout may move from night to night, and that must not change the request's id.
static const char *without_folders(Arena *a, const char *word) {
    const char *path = *word == '/' ? word : or_else(text_after(word, "="), word);
    int kept = (int)(path - word);
    if (*path == '/' && !strpbrk(path, " \n")) {
        const char *folder = base_name(parent_of(a, absolute(a, path))), *file = base_name(absolute(a, path));
        path = starts_with(folder, "tmp") ? file : path_join(a, folder, file);
    }
    return format(a, "%.*s%s", kept, word, starts_with(path, "./") ? path + 2 : path);
}

// Whether a word has a value that only looks like a secret. Named secrets, such as the value of --token, were
// removed already. These other values stay in the id, since they may be all that tells two requests apart.
static bool has_withheld_value(Arena *a, Strings words) {
    Pairs values = private_values(a, words, NULL);
    EACH (value, values)
        if (ends_with(value->value, WITHHELD_MARK))
            return true;
    return false;
}

const char *request_id(Arena *a, const Request *request, const Cache *cache, const char *what,
                       Strings words) {
    Strings parts = {0};
    push_all(a, &parts, STRINGS(what ? request_spelling(a, what) : "", or_else(request->serve, "")));
    if (request->image)
        PUSH(a, parts, base_name(request->image));
    // A command that was quoted as one word by mistake gets the same id as the unquoted command.
    words =
        without_secrets(a, words.count == 1 && !is_file(words.at[0]) ? split(a, words.at[0], ' ') : words);
    EACH (word, words)
        PUSH(a, parts, without_folders(a, *word));
    const char *line = shell_line(a, parts);
    if (!cache || !has_withheld_value(a, words))
        return format(a, "%.16s", sha256(a, bytes_of(line)));
    // A history keeps its own hashing key, since a job may get a new cache every night.
    if (request->history)
        return private_digest(a, path_join(a, request->history, HISTORY_KEY), !cache->read_only, line);
    return cache->folder ? private_digest_in_cache(a, cache, line) : random_token(a);
}
