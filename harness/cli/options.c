// Every option is set and read as text, through its row in tables.c. So the same code handles the command
// line, a run that is resumed, and a bundle that is run again.
#include "cli/options.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "bundle/disk.h"
#include "bundle/sums.h"
#include "cli/tables.h"
#include "collect/checkpoint.h"
#include "history/nights.h"
#include "prepare/receipts.h"
#include "redact/private_words.h"
#include "report/repeat.h"
#include "store/hub.h"
#include "verify/bundle.h"

#include <getopt.h>
#include <stddef.h>
#include <string.h>

static bool set_counter(const Option *option, const char *value, int *field, Error *err) {
    double number = whole_number(value);
    if (value[strspn(value, "0123456789")] || !(number >= 1 && number <= option->most))
        return FAIL(err, STATUS_INPUT, "%s takes a whole number from 1 to %d, not \"%s\"", option->name,
                    option->most, value);
    *field = (int)number;
    return true;
}

static bool set_percent(Arena *a, const Option *option, const char *value, double *field, Error *err) {
    *field = whole_number(without_suffix(a, value, "%"));
    return (*field >= 0 && *field < 100) ||
           FAIL(err, STATUS_INPUT, "%s takes a percentage under 100, such as 5, not \"%s\"", option->name,
                value);
}

// A switch ignores `value`.
static bool option_set(Arena *a, const Option *option, const char *value, Options *options, Error *err) {
    void *field = (char *)options + option->offset;
    switch (option->kind) {
    case SWITCH:
        *(bool *)field = true;
        return true;
    case PATHS:
    case VARIABLES:
    case TEXTS:
        if (option->kind == VARIABLES && !is_assignment(value))
            return FAIL(err, STATUS_INPUT, "%s takes NAME=VALUE, such as OMP_NUM_THREADS=4", option->name);
        if (contains(value, SECRET_MARK) || contains(value, WITHHELD_MARK))
            return FAIL(err, STATUS_INPUT,
                        "%s %s has a gap where a private value was left out. Write the real value there",
                        option->name, value);
        PUSH(a, *(Strings *)field, value);
        return true;
    case COUNTER:
        return set_counter(option, value, field, err);
    case PERCENT:
        return set_percent(a, option, value, field, err);
    case WORDS:
    case CHOICE:
    case TEXT:
    case PATH:
        break;
    }
    if (option->kind == CHOICE && !among(value, option->value))
        return FAIL(err, STATUS_INPUT, "%s takes one of: %s", option->name, option->value);
    Strings words = {0};
    if (option->kind == WORDS && !(split_words(a, value, &words) && words.count))
        return FAIL(err, STATUS_INPUT, "%s takes a command, with its quotes closed", option->name);
    *(const char **)field = value;
    return true;
}

// The option's value as text. NULL if it was not given, and "" for a switch that was.
static const char *option_get(Arena *a, const Option *option, const Options *options) {
    const void *field = (const char *)options + option->offset;
    switch (option->kind) {
    case SWITCH:
        return *(const bool *)field ? "" : NULL;
    case PATHS:
    case VARIABLES:
    case TEXTS:
        return ((const Strings *)field)->count ? ((const Strings *)field)->at[0] : NULL;
    case COUNTER:
        return *(const int *)field ? format(a, "%d", *(const int *)field) : NULL;
    case PERCENT:
        return *(const double *)field >= 0 ? format(a, "%g", *(const double *)field) : NULL;
    case WORDS:
    case CHOICE:
    case TEXT:
    case PATH:
        break;
    }
    return *(const char *const *)field;
}

// getopt_long returns ARGUMENT for a word that is not an option, and FIRST_ROW + i for option_table[i].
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

// Fails with a message that says why the option `name` was not accepted.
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

static bool is_option(const Verb *verb, const char *word) {
    const Option *option = option_table;
    while (option->name && !(equal(option->name, word) && among(verb->name, option->verbs)))
        option++;
    return option->name;
}

// An abbreviation is refused, since a later option could make it ambiguous. A value that looks
// like an option is refused too, since the real value was probably forgotten.
static bool take_option(Arena *a, const Verb *verb, int code, const char *word, Options *options,
                        Error *err) {
    const char *name = copy_n(a, word, strcspn(word, "="));
    const Option *option = code >= FIRST_ROW ? &option_table[code - FIRST_ROW] : NULL;
    if (!option || !equal(option->name, name))
        return refuse(a, verb, name, err);
    bool is_forgotten = !contains(word, "=") && starts_with(optarg, "--") &&
                        (option->kind != TEXTS || is_option(verb, optarg));
    if (option->kind != SWITCH && (!*optarg || is_forgotten))
        return refuse(a, verb, name, err);
    return option_set(a, option, optarg, options, err);
}

static bool check_arguments(Arena *a, const Verb *verb, const Options *options, Error *err) {
    size_t count = options->arguments.count;
    const char *usage = format(a, "usage: metalproof %s [OPTIONS] %s", verb->name, verb->arguments);
    if (count < verb->least || (verb->command == COMMAND_AT_FIRST_ARGUMENT && !options->command.count))
        return FAIL(err, STATUS_INPUT, "an argument is missing; %s", usage);
    if (count > verb->most)
        return FAIL(err, STATUS_INPUT, "\"%s\" is one argument too many; %s",
                    options->arguments.at[verb->most], or_else(verb->excess, usage));
    return true;
}

static bool check_written_paths(Arena *a, const Verb *verb, const Options *options, Error *err) {
    for (const Option *option = option_table; option->name; option++) {
        const char *path = option->traits & WRITTEN && among(verb->name, option->verbs)
                               ? option_get(a, option, options)
                               : NULL;
        // For --out only the parent is checked here. An --out that is itself a bundle gets a clearer error
        // later.
        if (path && !check_outside_bundles(
                        a, equal(option->name, "--out") ? parent_of(a, absolute(a, path)) : path, err))
            return false;
    }
    return true;
}

bool parse_options(Arena *a, const Verb *verb, int argc, char **argv, Options *options, bool *help,
                   Error *err) {
    const struct option *known = long_options(a, verb);
    // For getopt_long, "+" means to stop at the first argument, and "-" to return arguments in order among
    // the options.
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
    return check_arguments(a, verb, options, err) && check_written_paths(a, verb, options, err);
}

static bool refuse_changes(Arena *a, const Verb *verb, const Options *options, Error *err) {
    bool changes = options->arguments.count || options->command.count;
    Strings allowed = {0};
    for (const Option *option = option_table; option->name; option++) {
        if (!among(verb->name, option->verbs) || option->offset == offsetof(Options, resume))
            continue;
        if (option->traits & RESUMABLE)
            PUSH(a, allowed, option->name);
        else if (option_get(a, option, options))
            changes = true;
    }
    return !changes ||
           FAIL(err, STATUS_INPUT,
                "a resumed run keeps the plan and options it began with; leave out all options except %s",
                join(a, allowed, ", "));
}

// Sets each option with `trait` that `saved` has and the command line lacks.
static bool restore_options(Arena *a, const Json *saved, OptionTrait trait, Options *options, Error *err) {
    for (const Option *option = option_table; option->name; option++) {
        const Json *value = member(saved, option->name), *item;
        // Format 1 wrote an option that was not given as null, false or 0.
        bool absent =
            !value || cJSON_IsNull(value) || cJSON_IsFalse(value) || cJSON_GetNumberValue(value) == 0;
        if (absent || !(option->traits & trait) || !among("run", option->verbs) ||
            option_get(a, option, options))
            continue;
        if (!cJSON_IsArray(value) && !option_set(a, option, or_else(scalar_text(a, value), ""), options, err))
            return false;
        cJSON_ArrayForEach (item, value)
            if (!option_set(a, option, or_else(scalar_text(a, item), ""), options, err))
                return false;
    }
    return true;
}

static bool restore_unfinished(Arena *a, Options *options, Error *err) {
    const char *folder = checkpoint_folder(a, resumed_out(a, options->resume));
    JsonReader saved;
    if (!is_checkpoint(a, folder))
        return true; // `run` reports later whether the run has finished or never existed
    if (!checkpoint_request(a, folder, &saved, err))
        return false;
    // If the run repeats an earlier bundle, that bundle is needed only for a comparison at the end. So the
    // run is resumed even if the bundle is gone.
    Bundle *repeated = NEW(a, Bundle, 1);
    options->bundle_path = member_text(saved.root, "repeats");
    if (options->bundle_path && bundle_open(a, options->bundle_path, repeated, &(Error){0}))
        options->bundle = repeated;
    return restore_options(a, saved.root, SAVED, options, err);
}

bool names_a_bundle(Arena *a, const char *word) {
    return !among(word, BUILTIN_PLANS) && path_exists(word) &&
           looks_like_bundle(a, parent_of(a, resolved(a, word)), base_name(resolved(a, word)));
}

static bool recall_bundle(Arena *a, const Verb *verb, Options *options, Error *err) {
    const char *path = options->arguments.at[0];
    Bundle *bundle = NEW(a, Bundle, 1);
    Cache cache = {.read_only = true};
    if (options->arguments.count > 1)
        return FAIL(
            err, STATUS_INPUT,
            "only one bundle can be run again at a time; leave out the other plans, models and bundles");
    if (!bundle_open(a, path, bundle, err) || !cache_find(a, &cache, err))
        return false;
    if (bundle->record.imported)
        return FAIL(
            err, STATUS_EVIDENCE,
            "%s is an import, so it can't be served or run again. Measure the model with `metalproof run`",
            path);
    Request *request = &options->request;
    request->recalled = receipt_find(a, &cache, *contents_find(&bundle->contents, SUMS_NAME));
    if (!request->recalled)
        return FAIL(err, STATUS_EVIDENCE,
                    "%s was not sealed with this cache: it was made on another machine, or has changed "
                    "since. A bundle from elsewhere could name any program, so metalproof does not run it "
                    "for you.\n%s\nRead these lines, and type them if you trust them:\n  %s",
                    path, join(a, repeat_remarks(&bundle->judgement), "\n"),
                    join(a, repeat_commands(&bundle->judgement), "\n  "));
    options->bundle = bundle;
    options->bundle_path = path;
    if (verb->takes_certificate && bundle->record.plan.rehearsal)
        request->guest = or_else(request->guest, "local");
    Json *saved = json_copy(a, member(request->recalled, "options"));
    // The saved --llama and --guest-llama paths are of the earlier run's build and guest. They are dropped if
    // the user names another.
    if (request->overrides.build)
        put_text(saved, "--llama", NULL);
    if (request->overrides.build || request->llama ||
        (request->guest && !equal(request->guest, member_text(saved, "--guest"))))
        put_text(saved, "--guest-llama", NULL);
    return restore_options(a, saved, RECALLED, options, err);
}

static bool is_path_here(const Option *option, const Request *request, const char *value) {
    if (option->kind != PATH || ((option->traits & IN_PATH) && !contains(value, "/")))
        return false;
    if (option->traits & (ON_GUEST | ON_HOST))
        return *value != '~' &&
               equal(or_else(option->traits & ON_GUEST ? request->guest : request->host, "local"), "local");
    return true;
}

static const char *with_absolute_program(Arena *a, const char *line) {
    Strings words = {0};
    if (!split_words(a, line, &words) || !words.count || !contains(words.at[0], "/") || *words.at[0] == '/')
        return line;
    words.at[0] = absolute(a, words.at[0]);
    return shell_line(a, words);
}

static bool settle_one(Arena *a, const Verb *verb, Options *options, Error *err) {
    const Request *request = &options->request;
    if (verb->takes_certificate && (request->create || request->serve || request->overrides.rehearsal))
        return FAIL(
            err, STATUS_INPUT,
            "--create, --serve and --rehearsal apply only when `serve` has to check a model first, and a "
            "bundle is already checked. Leave them out, or name the model in place of the bundle");
    EACH (what, options->arguments)
        *what = path_exists(*what) ? *what : hub_spelling(a, *what);
    bool recalls = verb->takes_certificate && options->arguments.at;
    EACH (what, options->arguments)
        recalls |= !options->resume && names_a_bundle(a, *what);
    if (recalls && !recall_bundle(a, verb, options, err))
        return false;
    options->resume = absolute(a, options->resume);
    if (options->resume && !refuse_changes(a, verb, options, err))
        return false;
    if (options->resume && !restore_unfinished(a, options, err))
        return false;

    Json *saved = new_object(a), *what = put_array(saved, "what");
    EACH (argument, options->arguments)
        put_text(what, NULL,
                 verb->takes_certificate ? absolute(a, or_else(options->folder, *argument))
                                         : request_spelling(a, *argument));
    put_strings(saved, "words", options->command);
    for (const Option *option = option_table; option->name; option++) {
        const char *value = among(verb->name, option->verbs) && (option->traits & SAVED)
                                ? option_get(a, option, options)
                                : NULL;
        if ((option->kind == VARIABLES || option->kind == TEXTS) && value) {
            put_strings(saved, option->name, *(Strings *)(void *)((char *)options + option->offset));
            continue;
        }
        if (!value)
            continue;
        if (is_path_here(option, &options->request, value))
            value = absolute(a, value);
        if (option->kind == WORDS)
            value = with_absolute_program(a, value);
        if (!option_set(a, option, value, options, err))
            return false;
        if (!(option->traits & SECRET))
            put_text(saved, option->name, value);
    }
    if (options->bundle)
        put_text(saved, "repeats", absolute(a, options->bundle_path));
    options->request.saved = saved;
    return true;
}

// For `serve FOLDER`. Each of the folder's newest certificates gets its own Options, restored from its run.
// They are chained through `older`, and *options becomes the newest.
static bool settle_folder(Arena *a, const Verb *verb, Options *options, Error *err) {
    enum { MOST_TRIED = 10 };
    Strings paths = {0};
    if (!history_certificates(a, options->arguments.at[0], &paths, err))
        return false;
    const Options *newest = NULL;
    for (size_t i = paths.count < MOST_TRIED ? paths.count : MOST_TRIED; i-- > 0;) {
        Options *choice = NEW(a, Options, 1);
        *choice = *options;
        choice->folder = options->arguments.at[0];
        choice->arguments = (Strings){.at = &paths.at[i], .count = 1};
        choice->older = newest;
        newest = settle_one(a, verb, choice, err) ? choice : newest;
    }
    if (newest)
        *options = *newest;
    return newest;
}

bool settle_request(Arena *a, const Verb *verb, Options *options, Error *err) {
    bool is_choice = verb->takes_certificate && is_folder(options->arguments.at[0]) &&
                     !is_bundle_folder(a, options->arguments.at[0]);
    return is_choice ? settle_folder(a, verb, options, err) : settle_one(a, verb, options, err);
}
