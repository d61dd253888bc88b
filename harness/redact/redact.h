// Removing what is private from text: names of users and machines, home paths, addresses and secrets. No
// number changes.
#pragma once

#include "bundle/record.h"

// Stands for the folders between a home and a file, as in ~/.../model.gguf.
#define FOLDERS_MARK "..."

// Start with `Redactor r = {.arena = a}`. Strings given to it are borrowed.
typedef struct {
    Arena *arena;
    Pairs known;     // each text that is known to be private, and its kind
    Strings folders; // below a home, which the run used
    Pairs inherited; // the values that a program may have inherited, and their marks
    Strings inherited_names;
    Strings private_hashes; // of the run's private files
    const char *key_path;   // of the key under which those are hashed again; NULL for a throw-away key
    const char *vocabulary; // the record's own names, which are public
    // What the judge needs, and so must stay. A known name among these is still removed from paths and
    // logins.
    Strings spared;
    bool bare_names_stay; // all known names are spared in that way
    bool only_homes, keeps_folders;

    // What it has done so far.
    Strings kinds;       // of what was removed
    Strings removed;     // each text that was removed on a guess, and that could be spared
    const char *example; // the start of the first thing removed
} Redactor;

// `kind` is "home", "user", "host", "vm", "address" or "secret". A NULL text is ignored.
void redactor_know(Redactor *r, const char *kind, const char *text);
// Adds this machine's home, user and host name, and the secrets in the environment.
void redactor_know_self(Redactor *r);
// Makes a folder below a known home go as a whole, even if its name has spaces. Any other folder is ignored.
void redactor_know_folder(Redactor *r, const char *folder);
void redactor_know_inherited(Redactor *r, Pairs variables);
// Keeps a private name from being removed where it is also one of the record's own words.
void redactor_spare(Redactor *r, const Record *record);

// NULL stays NULL in all of these.
const char *redact(Redactor *r, const char *text);
// For a program's output, which loses the values that it inherited too.
const char *redact_printed(Redactor *r, const char *text);
// Like redact, but leaves the values of base/withheld.h.
const char *redact_shapes(Redactor *r, const char *text);
// For a page that is published as a whole: only home paths, and the folders below them, are removed.
const char *without_home(Arena *a, const char *text);
// Counts that kind as removed.
void redactor_note(Redactor *r, const char *kind);

// The words without any value that a name such as --token introduces, or that has the shape of something
// private. They belong to the arena.
Strings without_secrets(Arena *a, Strings words);
