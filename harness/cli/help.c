// --help and the manual page.
#include "cli/cli.h"

#include "base/version.h"

#include <stdio.h>

static const char *const purpose = "measure and certify the Metal capability shim for macOS VMs";

static const char *const variables[][2] = {
    {"METALPROOF_CACHE", "where downloads and remembered hashes live"},
    {"METALPROOF_SSH_PASSWORD", "the guest's password, for an image without your key"},
    {"HF_TOKEN, HF_ENDPOINT", "the token and address for model downloads"},
    {"NO_COLOR", "turns colour off"},
    {NULL, NULL},
};

static const char *option_usage(Arena *a, const Option *option) {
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
             purpose);
        for (verb = verbs_table; verb->name; verb++)
            addf(&b, "  %-12s %s\n", verb->name, verb->summary);
        add_pairs(&b, "Exit codes", exit_codes, 6);
        add_pairs(&b, "Environment", variables, 24);
        add(&b, "\nExample:\n  metalproof run rehearsal\n");
        return b.data;
    }
    addf(&b, "usage: metalproof %s [OPTIONS] %s\n\n%s.\n\nOptions:\n", verb->name, verb->arguments,
         verb->summary);
    for (const Option *option = options_table; option->name; option++)
        if (among(verb->name, option->verbs))
            addf(&b, "  %-21s %s\n", option_usage(a, option), option->help);
    addf(&b, "  %-21s %s\n\nExample:\n  metalproof %s\n", "--help", "print this help", verb->example);
    return b.data;
}

static const char *roff(Arena *a, const char *text) {
    return replace_all(a, replace_all(a, text, "-", "\\-"), "~", "\\(ti");
}

static void print_section(Arena *a, const char *title, const char *const pairs[][2]) {
    printf(".SH %s\n", title);
    for (; (*pairs)[0]; pairs++)
        printf(".TP\n\\fB%s\\fR\n%s\n", (*pairs)[0], roff(a, (*pairs)[1]));
}

int flow_manual(Arena *a, const Options *options, Error *err) {
    (void)options;
    (void)err;
    printf(".TH METALPROOF 1 2026-12-25 \"metalproof " METALPROOF_VERSION "\"\n.SH NAME\nmetalproof \\- %s\n"
           ".SH SYNOPSIS\n.B metalproof\n.I command\n.RI [ options ]\n.SH DESCRIPTION\n"
           "metalproof runs a benchmark in a stock guest, in the guest with the shim, and on the host.\n"
           "It judges the output and seals it in a bundle that anyone can verify.\n"
           "A bundle is a folder or a .tar.gz.\nResults go to stdout, and progress and errors to "
           "stderr.\n.SH COMMANDS\n",
           purpose);
    for (const Verb *verb = verbs_table; verb->name; verb++) {
        printf(".SS \"%s %s\"\n%s.\n", verb->name, roff(a, verb->arguments), roff(a, verb->summary));
        for (const Option *option = options_table; option->name; option++)
            if (among(verb->name, option->verbs))
                printf(".TP\n\\fB%s\\fR\n%s\n", roff(a, rest_of_line(a, option_usage(a, option))),
                       roff(a, option->help));
        printf(".PP\nExample:\n\\fBmetalproof %s\\fR\n", roff(a, verb->example));
    }
    print_section(a, "ENVIRONMENT", variables);
    print_section(a, "\"EXIT STATUS\"", exit_codes);
    return STATUS_OK;
}
