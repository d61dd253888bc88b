// Telling a secret in a text: by its own shape, or by the name that it is given.
#pragma once

#include "base/text.h"

typedef struct {
    size_t skipped, size; // the secret starts after `skipped` bytes; a size of 0 says that there is none
} SecretSpan;

// `at` is the start of a word in `text`. The time taken is in step with that word and the secret.
SecretSpan secret_at(const char *text, const char *at);
// Whether a variable or a flag of this name is taken to hold a secret, whatever its value.
bool secret_is_named(const char *name, size_t size);
