#include "cli/completions.h"

#include "cli/tables.h"

#include <stdio.h>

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
                       shell_quoted(a, format(a, "%s%s[%s]%s", option->kind == PATHS ? "*" : "", option->name,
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
