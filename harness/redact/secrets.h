// Every guess at what is a secret, by its name or by its shape. The rest of redact/ only asks these
// questions, and acts on the answers.
#pragma once

#include "base/text.h"

// From this length, a token that the user typed might be a secret, even with no name to say so. A part of a
// secret is worth hiding by itself from the second length.
enum { LONG_TOKEN = 16, SHORTEST_SECRET_PART = 6 };

// In what the user typed.

// Whether a flag or a variable of that name holds a secret, whatever its value.
bool is_secret_name(Arena *a, const char *name);
// Whether the word is a flag that takes a secret as the next word.
bool is_secret_flag(Arena *a, const char *word);
// A value that is called a key or a token is often a plain word or a count, as in --stop-token END. Removing
// such a value from every log would spoil the evidence, so it is removed only beside its name.
bool would_spoil_logs(Arena *a, const char *name, const char *value);
// Whether it is long, and is no number, flag or word of a sentence. Such a token is withheld unless it is an
// ordinary name.
bool is_long_token(const char *token, bool in_sentence);
// Such as Llama-3.2-3B-Instruct or generated_picture.png.
bool is_ordinary_name(const char *token);
// The value of any other variable that a program inherits is private.
bool is_harmless_variable(const char *name);

// In what a program printed.

typedef struct {
    size_t skipped, size; // the secret starts after `skipped` bytes; a size of 0 says that there is none
} SecretSpan;
// `at` is the start of a word in `text`. The time taken grows only with that word and the secret.
SecretSpan secret_at(const char *text, const char *at);
// A VM may well be called "bench" or "metal". A word that the judge reads identifies nobody.
bool is_judged_word(const char *word);
