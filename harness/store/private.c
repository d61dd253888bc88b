#include "store/private.h"

#include "base/file.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/withheld.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK_START "<private:"
enum { DIGEST_DIGITS = 16 };

static const char *private_folder(Arena *a, const Cache *cache) {
    const char *folder = path_join(a, cache->lasting, "private");
    if (!cache->read_only)
        make_private_folder(folder, &(Error){0});
    return folder;
}

// Creates a file that only the user may read. Does nothing if the file exists, and ignores any failure.
static void write_once(Arena *a, const char *path, const char *text) {
    if (path_exists(path) || !make_folders(parent_of(a, path), &(Error){0}))
        return;
    const char *aside = aside_path(a, path);
    int fd = open(aside, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return;
    bool is_whole = write_all(fd, text, strlen(text)) && fsync(fd) == 0;
    close(fd);
    if (is_whole && !path_exists(path))
        move_path(aside, path, &(Error){0});
    unlink(aside);
}

const char *private_hash(Arena *a, const char *key_path, bool may_write, const char *text) {
    const char *fresh = format(a, "%s%s", random_token(a), random_token(a));
    if (may_write)
        write_once(a, key_path, fresh);
    const char *key = rest_of_line(a, read_text_or(a, key_path, 1024, fresh));
    return sha256(a, bytes_of(format(a, "%s\n%s", key, text)));
}

const char *private_digest(Arena *a, const char *key_path, bool may_write, const char *text) {
    return copy_n(a, private_hash(a, key_path, may_write, text), DIGEST_DIGITS);
}

const char *private_key_in_cache(Arena *a, const Cache *cache) {
    return path_join(a, private_folder(a, cache), "key");
}

const char *private_digest_in_cache(Arena *a, const Cache *cache, const char *text) {
    return private_digest(a, private_key_in_cache(a, cache), !cache->read_only, text);
}

const char *with_private_marks(Arena *a, const char *text) {
    Cache cache = {0};
    Pairs values = withheld_values(), marks = {0};
    EACH (value, values) {
        if (!contains(text, value->key) || !cache_find(a, &cache, &(Error){0}))
            continue;
        const char *name = private_digest_in_cache(a, &cache, value->key);
        write_once(a, path_join(a, private_folder(a, &cache), name), value->key);
        PUSH(a, marks, (Pair){value->key, format(a, MARK_START "%s>", name)});
    }
    return with_marks(a, bytes_of(text), marks).data;
}

const char *private_put_aside(Arena *a, const Json *document) {
    return json_print(a, json_with_texts_changed(a, document, with_private_marks));
}

const char *with_private_values(Arena *a, const char *text) {
    Cache cache = {.read_only = true};
    const char *whole = text;
    for (const char *at = text; (at = text_after(at, MARK_START));) {
        const char *name = copy_n(a, at, word_size(at, ""));
        Bytes value;
        if (cache_find(a, &cache, &(Error){0}) &&
            read_file(a, path_join(a, private_folder(a, &cache), name), MIB, &value, &(Error){0}))
            whole = replace_all(a, whole, format(a, MARK_START "%s>", name), value.data);
    }
    return whole;
}

bool private_put_back(Arena *a, const char *text, const char **whole, Error *err) {
    const char *at = text;
    const Json *document = contains(text, MARK_START) ? json_next(a, &at) : NULL;
    *whole = document ? json_print(a, json_with_texts_changed(a, document, with_private_values)) : text;
    return !contains(*whole, MARK_START) ||
           FAIL(err, STATUS_INPUT,
                "the run was started with another cache folder, which holds its secrets. Set "
                "METALPROOF_CACHE to that folder, or delete the folder and start again");
}
