#include "cli/cli.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "base/system.h"
#include "base/version.h"
#include "base/withheld.h"
#include "bundle/disk.h"
#include "cli/help.h"
#include "cli/options.h"
#include "commands/output_file.h"
#include "redact/private_words.h"
#include "remote/ssh.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const Verb *find_verb(Arena *a, const char *name, Error *err) {
    Strings names = {0};
    for (const Verb *verb = verb_table; verb->name; verb++) {
        if (equal(verb->name, name))
            return verb;
        PUSH(a, names, verb->name);
    }
    error_set(err, STATUS_INPUT, "there is no command \"%s\"; did you mean \"%s\"? See metalproof --help",
              name, nearest(a, name, join(a, names, " ")));
    return NULL;
}

static int print_help(Arena *a, const char *name, Error *err) {
    const Verb *verb = name ? find_verb(a, name, err) : NULL;
    if (name && !verb)
        return COMMAND_FAILED;
    fputs(help_text(a, verb), stdout);
    return STATUS_OK;
}

static void withhold_options(Arena *a, const Options *options) {
    const Request *request = &options->request;
    const char *program = NULL;
    EACH (word, options->command)
        program = program || options->arguments.count || is_assignment(*word)
                      ? program
                      : copy_n(a, *word, strcspn(*word, " "));
    withhold_nothing_in(STRINGS(absolute(a, "."), request->out, request->history, options->resume,
                                options->bundle_path, request->guest, program));
    Strings notifier = {0};
    split_words(a, or_else(request->notify, ""), &notifier);
    withhold_typed(a, notifier);
    withhold_typed(a, options->request.overrides.env);
    withhold_typed(a, options->command);
    EACH (setting, request->overrides.tries)
        withhold_typed(a, split(a, *setting, ' '));
}

// Whether an argument is a model or a plan, and not a bundle or a folder of bundles.
static bool names_a_model(Arena *a, const char *what) {
    if (path_exists(what))
        return !is_folder(what) && !names_a_bundle(a, what);
    // A path that leads nowhere is most likely a mistyped bundle, and gets the error for that.
    return ends_with(what, ".gguf") || contains(what, ":") || !contains(what, "/");
}

static int run_verb(Arena *a, const Verb *verb, Options *options, Error *err) {
    const char *cache = environment("METALPROOF_CACHE");
    if (cache && !check_outside_bundles(a, cache, err))
        return COMMAND_FAILED;
    if (verb->run_on_model && names_a_model(a, options->arguments.at[0])) {
        withhold_options(a, options);
        return verb->run_on_model(a, verb, options, err);
    }
    if (verb->has_request && !settle_request(a, verb, options, err))
        return COMMAND_FAILED;
    withhold_options(a, options);
    if (!check_output_files(a, options, err))
        return COMMAND_FAILED;
    if (verb->run)
        return verb->run(a, options, err);
    // Only `manual` and `completions` have no `run`, and of those only `completions` takes an argument.
    if (!options->arguments.count)
        print_manual(a);
    else if (!print_completions(a, options->arguments.at[0], err))
        return COMMAND_FAILED;
    return STATUS_OK;
}

static int dispatch(Arena *a, int argc, char **argv, Error *err) {
    if (argc < 2) {
        fputs(help_text(a, NULL), stderr);
        return STATUS_INPUT;
    }
    if (equal(argv[1], "--version")) {
        puts("metalproof " METALPROOF_VERSION);
        return STATUS_OK;
    }
    if (among(argv[1], "--help -h help"))
        return print_help(a, argv[2], err);
    const Verb *verb = find_verb(a, argv[1], err);
    if (!verb)
        return COMMAND_FAILED;
    Options options = {.margin = -1};
    bool help;
    if (!parse_options(a, verb, argc - 1, argv + 1, &options, &help, err))
        return COMMAND_FAILED;
    return help ? print_help(a, verb->name, err) : run_verb(a, verb, &options, err);
}

// Prints the error, and with --json prints it as JSON too. This searches argv itself, since parsing may have
// failed before it reached --json.
static void report_error(Arena *a, char **argv, const Error *err) {
    inform("metalproof: %s", err->message);
    for (char **word = argv + 1; *word && !equal(*word, "--") && !equal(argv[1], "exec"); word++)
        if (equal(*word, "--json")) {
            Json *root = new_object(a);
            put_text(root, "error", without_withheld(a, err->message));
            put_number(root, "exit", err->status);
            fputs(json_print(a, root), stdout);
            break;
        }
}

// If a standard stream is closed, the next file to be opened would get its descriptor, and with it the text
// meant for that stream. So /dev/null is opened there. For stdout it is opened read-only, so that failing to
// print the result is still an error.
static void hold_closed_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_RDWR);
}

int cli_main(int argc, char **argv) {
    int status;
    if (argc == 2 && answer_askpass(argv[1], &status))
        return status;
    hold_closed_streams();
    cJSON_InitHooks(&(cJSON_Hooks){must_malloc, free});
    Arena a = {0};
    Error err = {STATUS_SYSTEM, "libsodium did not start"};
    status = COMMAND_FAILED;
    if (sodium_init() >= 0)
        status = dispatch(&a, argc, argv, &err);
    if (status == COMMAND_FAILED) {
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
