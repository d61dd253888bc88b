#include "cli/parse.h"

#include "cli/values.h"

#include <getopt.h>
#include <string.h>

// What getopt_long returns for a word that is no option, and for the first row of the table.
enum { ARGUMENT = 1, FIRST_ROW = 256 };

static const struct option *long_options(Arena *a, const Verb *verb) {
    LIST(struct option) all = {0};
    for (const Option *option = option_table; option->name; option++)
        if (among(verb->name, option->verbs))
            PUSH(a, all,
                 (struct option){.name = option->name + strlen("--"),
                                 .has_arg = option->kind == SWITCH ? no_argument : required_argument,
                                 .val = FIRST_ROW + (int)(option - option_table)});
    PUSH(a, all, (struct option){.name = "help", .val = 'h'});
    PUSH(a, all, (struct option){0});
    return all.at;
}

// Says what is wrong with a word that was not taken.
static bool refuse(Arena *a, const Verb *verb, const char *name, Error *err) {
    const char *known = "--help";
    for (const Option *option = option_table; option->name; option++) {
        if (!among(verb->name, option->verbs))
            continue;
        if (equal(option->name, name) && option->kind == SWITCH)
            return FAIL(err, STATUS_INPUT, "%s takes no value", name);
        if (equal(option->name, name))
            return FAIL(err, STATUS_INPUT, "%s needs a value: %s", name, option->value);
        known = format(a, "%s %s", known, option->name);
    }
    return FAIL(err, STATUS_INPUT, "%s has no option %s; did you mean %s?", verb->name, name,
                nearest(a, name, known));
}

// An abbreviation is refused, since a later option could make it ambiguous. So is an option that is
// taken for the value of the one before it.
static bool take_option(Arena *a, const Verb *verb, int code, const char *word, Options *options,
                        Error *err) {
    const char *name = copy_n(a, word, strcspn(word, "="));
    const Option *option = code >= FIRST_ROW ? &option_table[code - FIRST_ROW] : NULL;
    if (!option || !equal(option->name, name))
        return refuse(a, verb, name, err);
    if (option->kind != SWITCH && (!*optarg || (!contains(word, "=") && starts_with(optarg, "--"))))
        return refuse(a, verb, name, err);
    return option_set(a, option, optarg, options, err);
}

static bool check_arguments(Arena *a, const Verb *verb, const Options *options, Error *err) {
    size_t count = options->arguments.count;
    const char *usage = format(a, "usage: metalproof %s %s [OPTIONS]", verb->name, verb->arguments);
    if (count < verb->least || (verb->command == COMMAND_AT_FIRST_ARGUMENT && !options->command.count))
        return FAIL(err, STATUS_INPUT, "an argument is missing; %s", usage);
    if (count > verb->most)
        return FAIL(err, STATUS_INPUT, "\"%s\" is one argument too many; %s",
                    options->arguments.at[verb->most], or_else(verb->excess, usage));
    return true;
}

bool parse_options(Arena *a, const Verb *verb, int argc, char **argv, Options *options, bool *help,
                   Error *err) {
    const struct option *known = long_options(a, verb);
    // "+" stops at the first argument, and "-" gives arguments in their place among the options.
    const char *letters = verb->command == COMMAND_AT_FIRST_ARGUMENT ? "+h" : "-h";
    opterr = 0;
    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, letters, known, NULL);
        *help = code == 'h';
        if (*help)
            return true;
        if (code == -1)
            break;
        if (code == ARGUMENT)
            PUSH(a, options->arguments, optarg);
        else if (!take_option(a, verb, code, word, options, err))
            return false;
    }
    Strings *rest = verb->command == NO_COMMAND ? &options->arguments : &options->command;
    for (int i = optind; i < argc; i++)
        PUSH(a, *rest, argv[i]);
    return check_arguments(a, verb, options, err);
}
