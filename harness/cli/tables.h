// Two tables drive the parser, the help, the manual page, the completions and the saving of a request.
#pragma once

#include "commands/options.h"

#define PURPOSE "measure and certify the Metal capability shim for macOS VMs"

// PATHS and VARIABLES may be given several times.
typedef enum { SWITCH, TEXT, PATH, PATHS, VARIABLES, COUNTER, PERCENT, CHOICE, WORDS } OptionKind;

typedef enum {
    SAVED = 1,     // part of a run's request: kept for resuming, and repeated by `schedule`
    RESUMABLE = 2, // may be given beside --resume
    ON_GUEST = 4,  // a path on that machine, which may be this one
    ON_HOST = 8,
    IN_PATH = 16,  // a bare name is looked for in PATH
    SECRET = 32,   // may hold one, so it is never written beside a run
    RECALLED = 64, // says where things are, so `run BUNDLE` and `serve` take it from the bundle's own run
    WRITTEN = 128, // a bundle or history to make, which may not lie in a sealed bundle
} OptionTrait;

typedef struct {
    const char *name;
    OptionKind kind;
    size_t offset;     // of its field in Options
    const char *value; // its name in the help; for a choice, the choices
    const char *verbs; // that take it
    unsigned traits;
    int most; // for a counter
    const char *help;
} Option;

// Where a verb finds a command of the user's to run.
typedef enum { NO_COMMAND, COMMAND_AFTER_DASHES, COMMAND_AT_FIRST_ARGUMENT } CommandPosition;

typedef struct {
    const char *name, *arguments, *summary, *example;
    size_t least, most; // arguments
    const char *words;  // to complete an argument with, beside file names
    const char *excess; // what to say of one argument too many, or NULL
    CommandPosition command;
    bool has_request;
    bool takes_certificate; // its argument is a bundle to act on, or a folder to choose one from
    CommandFunction *run;   // NULL for the two that print from these tables
} Verb;

// Each ends with an entry whose name is NULL.
extern const Option option_table[];
extern const Verb verb_table[];
// Each row is a name and its meaning.
extern const char *const exit_codes[][2], *const environment_variables[][2];
