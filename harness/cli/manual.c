#include "cli/manual.h"

#include "base/version.h"
#include "cli/help.h"

#include <stdio.h>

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
