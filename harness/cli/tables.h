// Two tables drive the parser, the help, the manual page, the completions and the saving of a request.
#pragma once

#include "commands/options.h"

#define PURPOSE "measure and certify the Metal capability shim for macOS VMs"

// PATHS, VARIABLES and TEXTS may be given several times.
typedef enum { SWITCH, TEXT, PATH, PATHS, VARIABLES, TEXTS, COUNTER, PERCENT, CHOICE, WORDS } OptionKind;

typedef enum {
    SAVED = 1,     // part of a run's request: kept for resuming, and repeated by `schedule`
    RESUMABLE = 2, // may be given beside --resume
    ON_GUEST = 4,  // a path on the guest, which may be this machine
    ON_HOST = 8,   // a path on the host, which may be this machine
    IN_PATH = 16,  // a bare name is looked for in PATH
    SECRET = 32,   // may hold a secret, so it is never written to a file beside a run
    // Names a machine or a file to use, so `run BUNDLE` and `serve` restore it from the bundle's receipt.
    RECALLED = 64,
    WRITTEN = 128, // names a bundle or history to write, which may not be inside a sealed bundle
} OptionTrait;

typedef struct {
    const char *name;
    OptionKind kind;
    size_t offset;     // the offset of its field in Options
    const char *value; // the value's name in the help, such as FILE; for a CHOICE, the choices
    const char *verbs; // the verbs that take it, separated by spaces
    unsigned traits;
    int most; // the largest value of a COUNTER
    const char *help;
} Option;

// Where a verb finds a command of the user's to run.
typedef enum { NO_COMMAND, COMMAND_AFTER_DASHES, COMMAND_AT_FIRST_ARGUMENT } CommandPosition;

typedef struct Verb {
    const char *name, *arguments, *summary, *example;
    const Pair *more_examples; // each a purpose and a command, ending with a NULL key; or NULL
    size_t least, most;        // how many arguments it takes
    const char *words;         // what a shell may complete an argument to, besides file names
    const char *excess;        // the hint to print when there are too many arguments, or NULL
    CommandPosition command;
    bool has_request;
    bool takes_certificate; // its argument is a bundle to act on, or a folder to choose one from
    CommandFunction *run;   // NULL for `manual` and `completions`, which cli.c handles
    // Called instead of `run` when the argument is a model and not a bundle, or NULL.
    int (*run_on_model)(Arena *a, const struct Verb *verb, const Options *options, Error *err);
} Verb;

// Each ends with an entry whose name is NULL.
extern const Option option_table[];
extern const Verb verb_table[];
// Each row is a title and the options under it.
extern const char *const option_groups[][2];
// Each row is a name and its meaning.
extern const char *const exit_codes[][2], *const environment_variables[][2];
