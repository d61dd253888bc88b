#include "verify/signers.h"

#include "base/folder.h"
#include "base/path.h"
#include "bundle/signature.h"

#include <sodium.h>
#include <string.h>

enum { MAX_NEW_LINES = 100 };

// Cuts off the comment that follows the key. The key is found by its start: in base64, every SSH key begins
// with AAAA.
static const char *without_comment(Arena *a, const char *line) {
    const char *key = strstr(line, " AAAA");
    return key ? copy_n(a, line, (size_t)(key - line) + 1 + strcspn(key + 1, " \t")) : line;
}

static bool vouches(Arena *a, const char *line, const Contents *bundle, bool *answer, Error *err) {
    const char *folder;
    Signer signer;
    if (!make_temporary_folder(a, &folder, err))
        return false;
    const char *path = path_join(a, folder, "line");
    if (!write_file(path, bytes_of(format(a, "%s\n", line)), err) ||
        !signature_check(a, bundle, path, &signer, err))
        return false;
    *answer = signer.principal != NULL;
    return true;
}

bool signers_sort_new(Arena *a, const char *path, const char *known, const Contents *bundle,
                      NewSigners *lines, Error *err) {
    const char *text = "";
    *lines = (NewSigners){0};
    if (is_file(path) && !read_text(a, path, 4 * MIB, &text, err))
        return false;
    if (contains(text, "PRIVATE KEY"))
        return FAIL(err, STATUS_INPUT,
                    "%s holds a private key, which must never be published. Remove those lines, and add the "
                    "key's .pub file instead",
                    path);
    Strings all = split(a, text, '\n'), old = split(a, known, '\n');
    EACH (line, all) {
        bool is_own = false;
        if (has_string(old, *line))
            continue;
        if (lines->own.count + lines->others.count == MAX_NEW_LINES)
            return FAIL(err, STATUS_INPUT, "%s has over %d new lines; keep only your own", path,
                        MAX_NEW_LINES);
        if (!vouches(a, *line, bundle, &is_own, err))
            return false;
        PUSH(a, *(is_own ? &lines->own : &lines->others), is_own ? without_comment(a, *line) : *line);
    }
    return true;
}

bool signers_append(Arena *a, const char *path, Strings lines, Error *err) {
    const char *text = "";
    if (!lines.count)
        return true;
    if (is_file(path) && !read_text(a, path, 4 * MIB, &text, err))
        return false;
    Buffer b = {.arena = a};
    buffer_addf(&b, "%s%s", text, *text && !ends_with(text, "\n") ? "\n" : "");
    EACH (line, lines)
        if (!has_string(split(a, b.data, '\n'), *line))
            buffer_addf(&b, "%s\n", *line);
    return replace_file(path, buffer_bytes(&b), err);
}

// Once decoded from base64, an SSH key is a list of fields, each preceded by its length in four bytes.
static bool is_whole_key(Arena *a, const char *word) {
    size_t size, at = 0, fields = 0;
    unsigned char *bytes = NEW(a, unsigned char, strlen(word));
    if (sodium_base642bin(bytes, strlen(word), word, strlen(word), NULL, &size, NULL,
                          sodium_base64_VARIANT_ORIGINAL) != 0)
        return false;
    for (; at + 4 <= size; fields++)
        at += 4 + ((size_t)bytes[at] << 24 | (size_t)bytes[at + 1] << 16 | (size_t)bytes[at + 2] << 8 |
                   bytes[at + 3]);
    return at == size && fields > 1;
}

const char *signers_bad_line(Arena *a, const char *path) {
    int number = 1;
    for (const char *at = read_text_or(a, path, 4 * MIB, ""); at; at = text_after(at, "\n"), number++) {
        Strings words = split(a, replace_all(a, copy_n(a, at, strcspn(at, "\n")), "\t", " "), ' ');
        size_t key = 0;
        while (key < words.count && !starts_with(words.at[key], "AAAA"))
            key++;
        if (!words.count || *words.at[0] == '#')
            continue;
        const char *fault = key == words.count                ? "has no key"
                            : key < 2                         ? "has no name before its key"
                            : !is_whole_key(a, words.at[key]) ? "has a key that is cut short or broken"
                                                              : NULL;
        if (fault)
            return format(
                a,
                "%s:%d: this line %s. Write a name, and then the whole of the key's .pub file, on one line",
                path, number, fault);
    }
    return NULL;
}
