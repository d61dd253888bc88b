#include "cli/cli.h"

#include "base/file.h"
#include "base/version.h"
#include "target/target.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool set_option(Arena *a, const Option *option, const char *value, Options *options, Error *err) {
    void *field = (char *)options + option->offset;
    double number = leading_number(value);
    switch (option->kind) {
    case SWITCH:
        *(bool *)field = true;
        return true;
    case PATHS:
        PUSH(a, *(Strings *)field, value);
        return true;
    case COUNTER:
        if (value[strspn(value, "0123456789")] || !(number >= 1 && number <= option->most))
            return FAIL(err, STATUS_INPUT, "%s takes a whole number from 1 to %d, not \"%s\"", option->name,
                        option->most, value);
        *(int *)field = (int)number;
        return true;
    case PERCENT:
        *(double *)field = number;
        return (among(format(a, "x%s", value + strspn(value, "0123456789.")), "x x%") && number >= 0 &&
                number < 100) ||
               FAIL(err, STATUS_INPUT, "%s takes a percentage under 100, such as 5, not \"%s\"", option->name,
                    value);
    case CHOICE:
        *(const char **)field = value;
        return among(value, option->value) ||
               FAIL(err, STATUS_INPUT, "%s takes one of: %s", option->name, option->value);
    case TEXT:
    case PATH:
        *(const char **)field = value;
        return true;
    }
    return true;
}

// Takes the option at **word, and its value.
static bool parse_option(Arena *a, const Verb *verb, char ***word, Options *options, Error *err) {
    const char *name = copy_n(a, **word, strcspn(**word, "=")), *value = after(**word, "="),
               *known = "--help";
    for (const Option *option = options_table; option->name; option++) {
        if (!among(verb->name, option->verbs))
            continue;
        known = format(a, "%s %s", known, option->name);
        if (!equal(option->name, name))
            continue;
        if (option->kind == SWITCH)
            return !value ? set_option(a, option, "", options, err)
                          : FAIL(err, STATUS_INPUT, "%s takes no value", name);
        if (!value && (*word)[1] && !starts_with((*word)[1], "--"))
            value = *++*word;
        return value && *value ? set_option(a, option, value, options, err)
                               : FAIL(err, STATUS_INPUT, "%s needs a value: %s", name, option->value);
    }
    return FAIL(err, STATUS_INPUT, "%s has no option %s; did you mean %s?", verb->name, name,
                nearest(a, name, known));
}

static bool parse(Arena *a, const Verb *verb, char **word, Options *options, bool *help, Error *err) {
    for (bool literal = false; *word; word++) {
        if (literal || **word != '-' || !(*word)[1]) {
            PUSH(a, options->arguments, *word);
            literal |= verb->flow == flow_exec; // what follows a command is that command's
        } else if (equal(*word, "--")) {
            literal = true;
        } else if (among(*word, "--help -h")) {
            *help = true;
            return true;
        } else if (!parse_option(a, verb, &word, options, err)) {
            return false;
        }
    }
    size_t count = options->arguments.count;
    return (count >= verb->least && count <= verb->most) ||
           FAIL(err, STATUS_INPUT, "%s; usage: metalproof %s %s [OPTIONS]",
                count < verb->least
                    ? "an argument is missing"
                    : format(a, "\"%s\" is one argument too many%s", options->arguments.at[verb->most],
                             verb->flow == flow_import
                                 ? " (give --stock, --unlocked or --host again for each file)"
                                 : ""),
                verb->name, verb->arguments);
}

static const Verb *find_verb(Arena *a, const char *name, Error *err) {
    Strings names = {0};
    for (const Verb *verb = verbs_table; verb->name; verb++) {
        if (equal(verb->name, name))
            return verb;
        PUSH(a, names, verb->name);
    }
    error_set(err, STATUS_INPUT, "there is no command \"%s\"; did you mean \"%s\"? See metalproof --help",
              name, nearest(a, name, join(a, names, " ")));
    return NULL;
}

static int dispatch(Arena *a, char **argv, Error *err) {
    if (!argv[1]) {
        fputs(help_text(a, NULL), stderr);
        return STATUS_INPUT;
    }
    if (equal(argv[1], "--version")) {
        puts("metalproof " METALPROOF_VERSION);
        return STATUS_OK;
    }
    bool help = among(argv[1], "--help -h help");
    const char *name = help ? argv[2] : argv[1];
    const Verb *verb = name ? find_verb(a, name, err) : NULL;
    Options options = {.margin = -1};
    if (name && (!verb || (!help && !parse(a, verb, argv + 2, &options, &help, err))))
        return FLOW_ERROR;
    if (help || !verb) {
        fputs(help_text(a, verb), stdout);
        return STATUS_OK;
    }
    return verb->flow(a, &options, err);
}

static void report_error(Arena *a, char **argv, const Error *err) {
    inform("metalproof: %s", err->message);
    for (char **word = argv + 1; *word && !equal(*word, "--") && !equal(argv[1], "exec"); word++)
        if (equal(*word, "--json")) {
            Json *root = new_object(a);
            put_text(root, "error", err->message);
            put_number(root, "exit", err->status);
            fputs(json_print(a, root), stdout);
            break;
        }
}

int cli_main(int argc, char **argv) {
    int status;
    if (argc == 2 && answer_askpass(argv[1], &status))
        return status;
    cJSON_InitHooks(&(cJSON_Hooks){must_malloc, free});
    Arena a = {0};
    Error err = {STATUS_SYSTEM, "libsodium did not start"};
    status = sodium_init() < 0 ? FLOW_ERROR : dispatch(&a, argv, &err);
    if (status == FLOW_ERROR) {
        report_error(&a, argv, &err);
        status = err.status;
    }
    if (fflush(stdout) != 0 || ferror(stdout)) {
        inform("metalproof: cannot write the result to stdout");
        status = status ? status : STATUS_SYSTEM;
    }
    arena_free(&a);
    return status;
}
