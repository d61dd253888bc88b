// All the heuristics that recognise a secret, by its name or by its shape. The rest of redact/ only acts on
// their answers.
#pragma once

#include "base/text.h"

// A typed token of at least LONG_TOKEN characters might be a secret, even if no name says so. A part of a
// secret is hidden by itself if it has at least SHORTEST_SECRET_PART characters.
enum { LONG_TOKEN = 16, SHORTEST_SECRET_PART = 6 };

// Secrets in what the user typed.

// Whether a flag or a variable of that name holds a secret, whatever its value.
bool is_secret_name(Arena *a, const char *name);
// Whether the word is a flag that takes a secret as the next word.
bool is_secret_flag(Arena *a, const char *word);
// Whether the value is too common to remove everywhere. A value that is called a key or a token is often a
// plain word or a count, as in --stop-token END. Removing such a value from every log would spoil the
// evidence, so it is removed only beside its name.
bool would_spoil_logs(Arena *a, const char *name, const char *value);
// Whether the token is long, and is not a number, a flag or a word of prose. Such a token is withheld unless
// it is an ordinary name.
bool is_long_token(const char *token, bool in_sentence);
// Whether the token looks like a name that a person chose, such as Llama-3.2-3B-Instruct or
// generated_picture.png.
bool is_ordinary_name(const char *token);
// Whether the variable is one such as PATH or LANG, whose value may be shown. The values of all other
// inherited variables are private.
bool is_harmless_variable(const char *name);

// Secrets in what a program printed.

typedef struct {
    size_t skipped, size; // the secret starts after `skipped` bytes; a size of 0 says that there is none
} SecretSpan;
// Looks for a secret that starts at, or is introduced by, the word at `at` in `text`. The time taken depends
// only on the lengths of that word and the secret.
SecretSpan secret_at(const char *text, const char *at);
// Whether the judge looks for this word in programs' output. Such a word identifies nobody, so it is kept
// even if a VM or a user has the same name.
bool is_judged_word(const char *word);
