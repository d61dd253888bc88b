// The command line. Two tables drive the parser, the help, the manual page and the completions.
#pragma once

#include "flow/flow.h"

typedef enum { SWITCH, TEXT, PATH, PATHS, COUNTER, PERCENT, CHOICE } OptionKind;

typedef struct {
    const char *name;
    OptionKind kind;
    size_t offset;     // of its field in Options
    const char *value; // its name in the help; for a choice, the choices
    const char *help;
    const char *verbs; // that take it
    int most;          // for a counter
} Option;

typedef struct {
    const char *name, *arguments, *summary, *example;
    size_t least, most; // arguments
    const char *words;  // to complete an argument with, beside file names
    Flow *flow;
} Verb;

// Each ends with an entry whose name is NULL.
extern const Option options_table[];
extern const Verb verbs_table[];
// Code and meaning in turn.
extern const char *const exit_codes[][2];

// Text belongs to the arena. With a NULL verb, the help for the whole program.
const char *help_text(Arena *a, const Verb *verb);
Flow flow_manual, flow_completions;
int cli_main(int argc, char **argv);
