// Removes what is private from text and from records. Numbers never change.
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
// Adds the secrets that show among a command's words and NAME=VALUE variables, so that they are removed
// wherever else they turn up.
void redactor_learn(Redactor *r, Strings words);
// Both redactor_spare, and redactor_learn for the plan's command and variables.
void redactor_learn_record(Redactor *r, const Record *record);
// The words with their secrets removed, and nothing else. They belong to the arena.
Strings without_secrets(Arena *a, Strings words);
// Afterwards the record's plan is only its `source`: write the record and read it back.
void redact_record(Redactor *r, Record *record);
