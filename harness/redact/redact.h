// Removing what is private from text: names of users and machines, home paths, addresses and secrets. Numbers
// are never changed.
#pragma once

#include "bundle/record.h"

// Stands for the folders between a home and a file, as in ~/.../model.gguf.
#define FOLDERS_MARK "..."

// Start with `Redactor r = {.arena = a}`. Strings given to it are borrowed.
typedef struct {
    Arena *arena;
    Pairs known;     // each text that is known to be private, and its kind
    Strings folders; // the folders below a home folder that the run used
    Pairs inherited; // the values that a program may have inherited, and their marks
    Strings inherited_names;
    Strings private_hashes; // the plain hashes of the run's private files
    const char *key_path;   // the key file for hashing private_hashes again; NULL for a throw-away key
    const char *vocabulary; // the record's own names, which are public
    // Texts that must stay, because the judge needs them. If one is a known private name, it is still removed
    // from paths and logins.
    Strings spared;
    bool bare_names_stay; // treat every known name as if it were in `spared`
    bool only_homes, keeps_folders;

    // The fields below record what has been removed so far.
    Strings kinds;       // the kinds of thing that were removed, such as "user names"
    Strings removed;     // each text that was removed on a guess, and that could be spared
    const char *example; // the start of the first thing removed
} Redactor;

// `kind` is "home", "user", "host", "vm", "address" or "secret". A NULL text is ignored.
void redactor_know(Redactor *r, const char *kind, const char *text);
// Adds this machine's home, user and host name, and the secrets in the environment.
void redactor_know_self(Redactor *r);
// Registers a folder below a known home folder, so that its whole path is removed even if it has spaces. Any
// other folder is ignored.
void redactor_know_folder(Redactor *r, const char *folder);
void redactor_know_inherited(Redactor *r, Pairs variables);
// Collects the record's own names, such as those of its plan, arms and workloads. They are public, so they
// are kept even if one is also a private name.
void redactor_spare(Redactor *r, const Record *record);

// NULL stays NULL in all of these.
const char *redact(Redactor *r, const char *text);
// Like redact, for a program's output. It also removes the values of the variables that the program
// inherited.
const char *redact_printed(Redactor *r, const char *text);
// Like redact, but does not look for the secret values that were registered with base/withheld.h.
const char *redact_shapes(Redactor *r, const char *text);
// For a page that is published as a whole: only home paths, and the folders below them, are removed.
const char *without_home(Arena *a, const char *text);
// Adds `kind` to the kinds of thing that the redactor has removed.
void redactor_note(Redactor *r, const char *kind);

// Returns the words with their secrets removed: any value that follows a name such as --token, and any text
// that has the shape of something private. The new words belong to the arena.
Strings without_secrets(Arena *a, Strings words);
