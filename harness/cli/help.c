#include "cli/help.h"

const char *option_usage(Arena *a, const Option *option) {
    return format(a, "%s %s", option->name,
                  option->kind == CHOICE ? replace_all(a, option->value, " ", "|")
                                         : or_else(option->value, ""));
}

static void add_pairs(Buffer *b, const char *title, const char *const pairs[][2], int width) {
    addf(b, "\n%s:\n", title);
    for (; (*pairs)[0]; pairs++)
        addf(b, "  %-*s %s\n", width, (*pairs)[0], (*pairs)[1]);
}

const char *help_text(Arena *a, const Verb *verb) {
    Buffer b = {.arena = a};
    if (!verb) {
        addf(&b,
             "metalproof: %s\n\nusage: metalproof COMMAND [OPTIONS]\n       metalproof COMMAND --help\n      "
             " metalproof --version\n\nCommands:\n",
             PURPOSE);
        for (verb = verb_table; verb->name; verb++)
            addf(&b, "  %-12s %s\n", verb->name, verb->summary);
        add_pairs(&b, "Exit codes", exit_codes, 6);
        add_pairs(&b, "Environment", environment_variables, 24);
        add(&b, "\nExample:\n  metalproof run rehearsal\n");
        return b.data;
    }
    addf(&b, "usage: metalproof %s [OPTIONS] %s\n\n%s.\n\nOptions:\n", verb->name, verb->arguments,
         verb->summary);
    for (const Option *option = option_table; option->name; option++)
        if (among(verb->name, option->verbs))
            addf(&b, "  %-21s %s\n", option_usage(a, option), option->help);
    addf(&b, "  %-21s %s\n\nExample:\n  metalproof %s\n", "--help", "print this help", verb->example);
    return b.data;
}
