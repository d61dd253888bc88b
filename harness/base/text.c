#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add_bytes(Buffer *b, const void *bytes, size_t size) {
    if (!b->data || b->size + size >= b->capacity) {
        b->capacity = 2 * b->capacity + size + 64;
        char *grown = NEW(b->arena, char, b->capacity);
        b->data = b->data ? memcpy(grown, b->data, b->size) : grown;
    }
    memcpy(b->data + b->size, bytes, size);
    b->size += size;
    b->data[b->size] = '\0';
}

void buffer_add(Buffer *b, const char *text) {
    buffer_add_bytes(b, text, strlen(text));
}

PRINTF(2, 0) static void add_formatted(Buffer *b, const char *format, va_list args) {
    char small[512];
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(small, sizeof small, format, args);
    char *text = small;
    if (size >= sizeof small) {
        text = NEW(b->arena, char, size + 1);
        vsnprintf(text, size + 1, format, again);
    }
    va_end(again);
    buffer_add_bytes(b, text, size);
}

void buffer_addf(Buffer *b, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_formatted(b, format, args);
    va_end(args);
}

char *vformat(Arena *a, const char *format, va_list args) {
    Buffer b = {.arena = a};
    add_formatted(&b, format, args);
    return b.data;
}

char *format(Arena *a, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = vformat(a, format, args);
    va_end(args);
    return text;
}

const char *buffer_text(const Buffer *b) {
    return or_else(b->data, "");
}

Bytes buffer_bytes(const Buffer *b) {
    return (Bytes){buffer_text(b), b->size};
}

bool buffer_ends_with(const Buffer *b, const char *suffix) {
    return b->size >= strlen(suffix) && equal(buffer_text(b) + b->size - strlen(suffix), suffix);
}

Bytes bytes_of(const char *text) {
    return (Bytes){text, strlen(text)};
}

bool same_bytes(Bytes one, Bytes other) {
    return one.size == other.size && memcmp(one.data, other.data, one.size) == 0;
}

char *copy_n(Arena *a, const char *text, size_t size) {
    return memcpy(NEW(a, char, size + 1), text, size);
}

const char *text_copy(Arena *a, const char *text) {
    return text ? copy_n(a, text, strlen(text)) : NULL;
}

static bool is_space(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

const char *trimmed(Arena *a, const char *text, size_t size) {
    while (size && is_space(text[size - 1]))
        size--;
    for (; size && is_space(*text); size--)
        text++;
    return copy_n(a, text, size);
}

const char *replace_all(Arena *a, const char *text, const char *old, const char *new) {
    Buffer b = {.arena = a};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add_bytes(&b, text, (size_t)(found - text));
        buffer_add(&b, new);
    }
    buffer_add(&b, text);
    return b.data;
}

bool equal(const char *text, const char *other) {
    return text && other ? *text == *other && strcmp(text, other) == 0 : text == other;
}

bool starts_with(const char *text, const char *prefix) {
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix) {
    return text && strlen(text) >= strlen(suffix) && equal(text + strlen(text) - strlen(suffix), suffix);
}

const char *without_suffix(Arena *a, const char *text, const char *suffix) {
    return ends_with(text, suffix) ? copy_n(a, text, strlen(text) - strlen(suffix)) : text;
}

bool contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

const char *text_after(const char *text, const char *part) {
    const char *found = text ? strstr(text, part) : NULL;
    return found ? found + strlen(part) : NULL;
}

const char *after_label(const char *text, const char *label) {
    for (const char *found = text; found && (found = strstr(found, label)); found++) {
        const char *start = found;
        while (start > text && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        if (start == text || start[-1] == '\n') {
            const char *value = found + strlen(label);
            return value + strspn(value, " \t");
        }
    }
    return NULL;
}

const char *rest_of_line(Arena *a, const char *text) {
    return text ? trimmed(a, text, strcspn(text, "\n")) : NULL;
}

double leading_number(const char *text) {
    if (!text)
        return NAN;
    text += strspn(text, " \t");
    if (!is_digit(text[*text == '-']))
        return NAN;
    // Only these characters reach strtod, which would also take an exponent, hex digits and "nan".
    char digits[32];
    snprintf(digits, sizeof digits, "%.*s", (int)strspn(text, "-0123456789.,"), text);
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    double value = strtod(digits, NULL);
    return fabs(value) < 1e29 ? value : NAN;
}

double whole_number(const char *text) {
    char *end;
    double value = strtod(text, &end);
    return end > text && !end[strspn(end, " ")] ? value : NAN;
}

const char *or_else(const char *text, const char *fallback) {
    return text ? text : fallback;
}

bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

bool is_alnum(char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

size_t word_size(const char *text, const char *extra) {
    size_t size = 0;
    while (text[size] && (is_alnum(text[size]) || strchr(extra, text[size])))
        size++;
    return size;
}

bool made_of(const char *text, const char *extra) {
    return text && *text && !text[word_size(text, extra)];
}

bool among(const char *word, const char *words) {
    if (!word || !*word || strchr(word, ' '))
        return false;
    size_t size = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
            return true;
    return false;
}

int name_index(const char *word, const char *const *names, int count) {
    for (int i = 0; word && i < count; i++)
        if (equal(word, names[i]))
            return i;
    return -1;
}

Strings split(Arena *a, const char *text, char separator) {
    Strings parts = {0};
    for (char *at = text ? copy_n(a, text, strlen(text)) : NULL; at;) {
        char *end = strchr(at, separator);
        if (end)
            *end++ = '\0';
        if (*at)
            PUSH(a, parts, at);
        at = end;
    }
    return parts;
}

const char *join(Arena *a, Strings parts, const char *separator) {
    Buffer b = {.arena = a};
    EACH (part, parts) {
        buffer_add(&b, part == parts.at ? "" : separator);
        buffer_add(&b, *part);
    }
    return buffer_text(&b);
}

void push_all(Arena *a, Strings *list, Strings more) {
    EACH (item, more)
        PUSH(a, *list, *item);
}

void push_after_dashes(Arena *a, Strings *list, Strings more) {
    if (more.count)
        PUSH(a, *list, "--");
    push_all(a, list, more);
}

Strings copy_strings(Arena *a, Strings texts) {
    Strings copies = {0};
    EACH (text, texts)
        PUSH(a, copies, text_copy(a, *text));
    return copies;
}

bool has_string(Strings list, const char *text) {
    EACH (item, list)
        if (equal(*item, text))
            return true;
    return false;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void sort_strings(Strings list) {
    if (list.count)
        qsort(list.at, list.count, sizeof *list.at, compare_strings);
}

const char *pair_value(Pairs pairs, const char *key) {
    EACH (pair, pairs)
        if (equal(pair->key, key))
            return pair->value;
    return NULL;
}

void set_pair(Arena *a, Pairs *pairs, const char *key, const char *value) {
    EACH (pair, *pairs)
        if (equal(pair->key, key)) {
            pair->value = value;
            return;
        }
    PUSH(a, *pairs, (Pair){key, value});
}

const char *url_encoded(Arena *a, const char *path) {
    Buffer encoded = {.arena = a};
    for (; *path; path++)
        buffer_addf(&encoded, is_alnum(*path) || strchr("/._-", *path) ? "%c" : "%%%02X",
                    (unsigned char)*path);
    return buffer_text(&encoded);
}

const char *slug(Arena *a, const char *text) {
    Buffer b = {.arena = a};
    for (const char *at = text; *at && b.size < 40; at++) {
        if (!is_alnum(*at))
            continue;
        if (b.size && !is_alnum(at[-1]))
            buffer_add(&b, "-");
        char lower = (char)(*at | 0x20);
        buffer_add_bytes(&b, &lower, 1);
    }
    return or_else(b.data, "unknown");
}
