// String helpers. Returned values belong to the arena. If a function takes no arena, they point into its
// argument.
#pragma once

#include "base/arena.h"

#include <stdarg.h>

typedef LIST(const char *) Strings;

typedef struct {
    const char *key, *value;
} Pair;
typedef LIST(Pair) Pairs;

// A run of bytes. It is followed by a NUL that `size` does not count, so `data` can also be used as a string.
typedef struct {
    const char *data;
    size_t size;
} Bytes;

// A growing string. Start with `Buffer b = {.arena = a}`.
typedef struct {
    Arena *arena;
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_add_bytes(Buffer *b, const void *bytes, size_t size);
void buffer_add(Buffer *b, const char *text);
PRINTF(2, 3) void buffer_addf(Buffer *b, const char *format, ...);
// Never NULL.
const char *buffer_text(const Buffer *b);
Bytes buffer_bytes(const Buffer *b);
// Unlike ends_with, this works when the buffer contains a NUL, and it does not scan the whole buffer.
bool buffer_ends_with(const Buffer *b, const char *suffix);
Bytes bytes_of(const char *text);
bool same_bytes(Bytes one, Bytes other);

PRINTF(2, 3) char *format(Arena *a, const char *format, ...);
PRINTF(2, 0) char *vformat(Arena *a, const char *format, va_list args);
char *copy_n(Arena *a, const char *text, size_t size);
// NULL stays NULL.
const char *text_copy(Arena *a, const char *text);
const char *trimmed(Arena *a, const char *text, size_t size);
const char *replace_all(Arena *a, const char *text, const char *old, const char *new);

// In these functions `text` may be NULL. Two NULLs are equal.
bool equal(const char *text, const char *other);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
// Removes the suffix. Returns `text` itself if it does not end in that suffix.
const char *without_suffix(Arena *a, const char *text, const char *suffix);
bool contains(const char *text, const char *part);
// What follows the first `part`, or NULL.
const char *text_after(const char *text, const char *part);
// Finds the first line that starts with `label`, ignoring indentation. Returns the text after the label and
// any blanks, or NULL if there is no such line.
const char *after_label(const char *text, const char *label);
// The trimmed text up to the end of its line, or NULL.
const char *rest_of_line(Arena *a, const char *text);
// Parses the decimal number at the start of `text`, or returns NAN. A comma may serve as the decimal point.
double leading_number(const char *text);
// Parses all of `text` as a number, which need not be an integer. Returns NAN if it holds anything else.
double whole_number(const char *text);
const char *or_else(const char *text, const char *fallback);

bool is_digit(char c);
bool is_alnum(char c);
// Counts the bytes at the start of `text` that are letters, digits or characters of `extra`.
size_t word_size(const char *text, const char *extra);
// Whether the text is not empty, and has only letters, digits and the characters of `extra`.
bool made_of(const char *text, const char *extra);
// Whether `word` is one of the space-separated `words`.
bool among(const char *word, const char *words);
// The index of `word` in `names`, or -1. A NULL word is never found.
int name_index(const char *word, const char *const *names, int count);

// Empty pieces are dropped.
Strings split(Arena *a, const char *text, char separator);
const char *join(Arena *a, Strings parts, const char *separator);
void push_all(Arena *a, Strings *list, Strings more);
// Like push_all, with a "--" first. Adds nothing if `more` is empty.
void push_after_dashes(Arena *a, Strings *list, Strings more);
Strings copy_strings(Arena *a, Strings texts);
bool has_string(Strings list, const char *text);
void sort_strings(Strings list);
const char *pair_value(Pairs pairs, const char *key);
// Replaces the key's value, or adds the pair.
void set_pair(Arena *a, Pairs *pairs, const char *key, const char *value);

// Makes a Strings of its arguments. The list is valid until the end of the enclosing block.
#define STRINGS(...)                                                                                         \
    ((Strings){(const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *), 0})

// Percent-encodes a path for use in a URL. Slashes are kept.
const char *url_encoded(Arena *a, const char *path);
// Turns text into a name, in lower case and with hyphens between the words.
const char *slug(Arena *a, const char *text);
