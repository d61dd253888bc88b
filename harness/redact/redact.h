// Removes what is private from text. No figure ever changes.
#pragma once

#include "bundle/record.h"

// Start with `Redactor r = {.arena = a}`. Strings given to it are borrowed.
typedef struct {
    Arena *arena;
    Pairs known;         // text, and its kind
    Strings kinds;       // of what has been removed so far
    const char *example; // the start of the first thing removed
    const char *vocabulary;
    // A private name may also be a word that the judge reads. These, or with the flag all names, are
    // removed only from paths and logins.
    Strings spared;
    bool bare_names_stay;
} Redactor;

// `kind` is "home", "user", "host", "vm", "address" or "secret". A NULL text is ignored.
void redactor_know(Redactor *r, const char *kind, const char *text);
// Adds this machine's home, user and host name, and the secrets in the environment.
void redactor_know_self(Redactor *r);
// Keeps a private name from being removed where it is also one of the record's own words.
void redactor_spare(Redactor *r, const Record *record);
// NULL stays NULL.
const char *redact(Redactor *r, const char *text);
// The same, but for the values of base/withheld.h.
const char *redact_shapes(Redactor *r, const char *text);
// Counts that kind as removed.
void redactor_note(Redactor *r, const char *kind);
// The words without what a secret-like name introduces, or what has the shape of something private. They
// belong to the arena.
Strings without_secrets(Arena *a, Strings words);
