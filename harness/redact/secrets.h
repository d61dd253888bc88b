// Telling a secret in a text: by its own shape, or by the name that it is given.
#pragma once

#include "base/text.h"

typedef struct {
    size_t skipped, size; // the secret starts after `skipped` bytes; a size of 0 says that there is none
} SecretSpan;

// `at` is the start of a word in `text`. The time taken is in step with that word and the secret.
SecretSpan secret_at(const char *text, const char *at);
// A VM may well be called "bench" or "metal". A word that the judge reads identifies nobody.
bool is_judged_word(const char *word);
// Whether a name in a program's output introduces a secret.
bool secret_is_named(const char *name, size_t size);
