// Completions first (for bash 3.2, zsh and fish), then the manual page, then --help.
#include "cli/help.h"

#include "base/shell.h"
#include "base/terminal.h"
#include "base/version.h"
#include "cli/tables.h"

#include <stdio.h>
#include <string.h>

static void print_bash(Arena *a) {
    Strings names = {0};
    puts("_metalproof() {\n    local word=${COMP_WORDS[COMP_CWORD]} options='' words=''\n    case "
         "${COMP_WORDS[1]} in");
    for (const Verb *verb = verb_table; verb->name; verb++) {
        Strings flags = {0};
        for (const Option *option = option_table; option->name; option++)
            if (among(verb->name, option->verbs))
                PUSH(a, flags, option->name);
        PUSH(a, names, verb->name);
        printf("    %s) options='%s --help' words='%s' ;;\n", verb->name, join(a, flags, " "),
               or_else(verb->words, ""));
    }
    puts("    esac\n    case ${COMP_WORDS[COMP_CWORD - 1]} in");
    for (const Option *option = option_table; option->name; option++)
        if (option->kind != SWITCH)
            printf("    %s) words='%s' ;;\n", option->name, option->kind == CHOICE ? option->value : "");
    printf("    esac\n    [ \"$COMP_CWORD\" -gt 1 ] || options='--help --version' words='%s'\n"
           "    case $word in -*) words=$options ;; esac\n    COMPREPLY=($(compgen -W \"$words\" -- "
           "\"$word\"))\n}\n"
           "complete -o default -F _metalproof metalproof\n",
           join(a, names, " "));
}

static bool is_repeatable(const Option *option) {
    return option->kind == PATHS || option->kind == VARIABLES || option->kind == TEXTS;
}

static void print_zsh(Arena *a) {
    puts("#compdef metalproof\nlocal -a verbs=(");
    for (const Verb *verb = verb_table; verb->name; verb++)
        printf("    %s\n", shell_quoted(a, format(a, "%s:%s", verb->name, verb->summary)));
    puts(")\nif (( CURRENT == 2 )); then\n    _describe command verbs\n    return\nfi\nshift words\n(( "
         "CURRENT-- ))\ncase $words[1] in");
    for (const Verb *verb = verb_table; verb->name; verb++) {
        printf("%s) _arguments", verb->name);
        for (const Option *option = option_table; option->name; option++) {
            const char *action = option->kind == SWITCH   ? ""
                                 : option->kind == CHOICE ? format(a, ":choice:(%s)", option->value)
                                 : option->kind == PATH || option->kind == PATHS ? ":file:_files"
                                                                                 : ":value: ";
            const char *help = replace_all(a, replace_all(a, option->help, "[", "\\["), "]", "\\]");
            if (among(verb->name, option->verbs))
                printf(" \\\n    %s",
                       shell_quoted(a, format(a, "%s%s[%s]%s", is_repeatable(option) ? "*" : "", option->name,
                                              help, action)));
        }
        printf(" \\\n    '*:argument:{compadd -- %s; _files}' ;;\n", or_else(verb->words, ""));
    }
    puts("esac");
}

static void print_fish(Arena *a) {
    for (const Verb *verb = verb_table; verb->name; verb++) {
        printf("complete -c metalproof -n __fish_use_subcommand -f -a %s -d %s\n", verb->name,
               shell_quoted(a, verb->summary));
        if (verb->words)
            printf("complete -c metalproof -n '__fish_seen_subcommand_from %s' -a '%s'\n", verb->name,
                   verb->words);
    }
    for (const Option *option = option_table; option->name; option++)
        printf("complete -c metalproof -n '__fish_seen_subcommand_from %s' -l %s%s -d %s\n", option->verbs,
               option->name + 2,
               option->kind == SWITCH   ? ""
               : option->kind == CHOICE ? format(a, " -x -a '%s'", option->value)
                                        : " -r",
               shell_quoted(a, option->help));
}

bool print_completions(Arena *a, const char *shell, Error *err) {
    if (equal(shell, "bash"))
        print_bash(a);
    else if (equal(shell, "zsh"))
        print_zsh(a);
    else if (equal(shell, "fish"))
        print_fish(a);
    else
        return FAIL(err, STATUS_INPUT, "completions takes one of: bash zsh fish");
    return true;
}

// Such as "--rounds N".
static const char *option_usage(Arena *a, const Option *option) {
    return format(a, "%s %s", option->name,
                  option->kind == CHOICE ? replace_all(a, option->value, " ", "|")
                                         : or_else(option->value, ""));
}

static const char *roff(Arena *a, const char *text) {
    return replace_all(a, replace_all(a, text, "-", "\\-"), "~", "\\(ti");
}

static void print_section(Arena *a, const char *title, const char *const pairs[][2]) {
    printf(".SH %s\n", title);
    for (; (*pairs)[0]; pairs++)
        printf(".TP\n\\fB%s\\fR\n%s\n", (*pairs)[0], roff(a, (*pairs)[1]));
}

void print_manual(Arena *a) {
    printf(".TH METALPROOF 1 2026-12-25 \"metalproof " METALPROOF_VERSION "\"\n.SH NAME\nmetalproof \\- %s\n"
           ".SH SYNOPSIS\n.B metalproof\n.I command\n.RI [ options ]\n.SH DESCRIPTION\n"
           "metalproof runs a benchmark in a stock guest, in the guest with the shim, and on the host.\n"
           "It judges the output and seals it in a bundle that anyone can verify.\n"
           "A bundle is a folder or a .tar.gz.\nResults go to stdout, and progress and errors to "
           "stderr.\n.SH COMMANDS\n",
           PURPOSE);
    for (const Verb *verb = verb_table; verb->name; verb++) {
        printf(".SS \"%s %s\"\n%s.\n", verb->name, roff(a, verb->arguments), roff(a, verb->summary));
        for (const Option *option = option_table; option->name; option++)
            if (among(verb->name, option->verbs))
                printf(".TP\n\\fB%s\\fR\n%s\n", roff(a, rest_of_line(a, option_usage(a, option))),
                       roff(a, option->help));
        printf(".PP\nExample:\n\\fBmetalproof %s\\fR\n", roff(a, verb->example));
    }
    print_section(a, "ENVIRONMENT", environment_variables);
    print_section(a, "\"EXIT STATUS\"", exit_codes);
}

static void add_pairs(Buffer *b, const char *title, const char *const pairs[][2], int width) {
    buffer_addf(b, "\n%s:\n", title);
    for (; (*pairs)[0]; pairs++)
        buffer_addf(b, "  %-*s %s\n", width, (*pairs)[0], (*pairs)[1]);
}

// The help is wrapped in a column of its own. It starts on the next line if the usage is too long.
static void add_option(Buffer *b, const char *usage, const char *help) {
    enum { USAGE_WIDTH = 20, HELP_WIDTH = 56 };
    if (strlen(usage) > USAGE_WIDTH) {
        buffer_addf(b, "  %s\n", usage);
        usage = "";
    }
    Strings lines = wrapped(b->arena, help, HELP_WIDTH);
    EACH (line, lines)
        buffer_addf(b, "  %-*s  %s\n", USAGE_WIDTH, line == lines.at ? usage : "", *line);
}

// A short list is not worth grouping.
static void add_options(Buffer *b, const Verb *verb) {
    enum { MOST_UNGROUPED = 12 };
    Arena *a = b->arena;
    LIST(const Option *) left = {0};
    for (const Option *option = option_table; option->name; option++)
        if (among(verb->name, option->verbs))
            PUSH(a, left, option);
    for (size_t i = 0; left.count > MOST_UNGROUPED && option_groups[i][0]; i++) {
        Strings names = split(a, option_groups[i][1], ' ');
        Buffer group = {.arena = a};
        EACH (name, names)
            EACH (option, left)
                if (*option && equal((*option)->name, *name)) {
                    add_option(&group, option_usage(a, *option), (*option)->help);
                    *option = NULL;
                }
        if (group.size)
            buffer_addf(b, "\n%s:\n%s", option_groups[i][0], group.data);
    }
    buffer_add(b, left.count > MOST_UNGROUPED ? "\nOther options:\n" : "\nOptions:\n");
    EACH (option, left)
        if (*option)
            add_option(b, option_usage(a, *option), (*option)->help);
    add_option(b, "--help", "print this help");
}

const char *help_text(Arena *a, const Verb *verb) {
    Buffer b = {.arena = a};
    if (!verb) {
        buffer_addf(
            &b,
            "metalproof: %s\n\nusage: metalproof COMMAND [OPTIONS]\n       metalproof COMMAND --help\n      "
            " metalproof --version\n\nCommands:\n",
            PURPOSE);
        for (verb = verb_table; verb->name; verb++)
            buffer_addf(&b, "  %-12s %s\n", verb->name, verb->summary);
        add_pairs(&b, "Exit codes", exit_codes, 6);
        add_pairs(&b, "Environment", environment_variables, 24);
        buffer_add(&b, "\nExample:\n  metalproof run rehearsal\n");
        return b.data;
    }
    buffer_addf(&b, "usage: metalproof %s [OPTIONS] %s\n\n%s.\n", verb->name, verb->arguments, verb->summary);
    add_options(&b, verb);
    buffer_addf(&b, "\nExample%s:\n  metalproof %s\n", verb->more_examples ? "s" : "", verb->example);
    for (const Pair *more = verb->more_examples; more && more->key; more++)
        buffer_addf(&b, "\n  %s:\n  metalproof %s\n", more->key, more->value);
    return b.data;
}
