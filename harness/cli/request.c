#include "cli/request.h"

#include "base/json_write.h"
#include "bundle/sums.h"
#include "cli/values.h"
#include "collect/checkpoint.h"
#include "prepare/subject.h"
#include "report/run.h"
#include "verify/bundle.h"

#include <stddef.h>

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
    return !changes || FAIL(err, STATUS_INPUT,
                            "a resumed run keeps the plan and options it began with; leave out all but %s",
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
        return true; // `run` says whether it is finished or was never there
    return checkpoint_request(a, folder, &saved, err) && restore_options(a, saved.root, SAVED, options, err);
}

static bool names_a_bundle(Arena *a, const char *word) {
    return !among(word, BUILTIN_PLANS) && path_exists(word) &&
           looks_like_bundle(a, parent_of(a, resolved(a, word)), base_name(resolved(a, word)));
}

static bool recall_bundle(Arena *a, const Verb *verb, Options *options, Error *err) {
    const char *path = options->arguments.at[0];
    Bundle *bundle = NEW(a, Bundle, 1);
    Cache cache = {.read_only = true};
    if (options->arguments.count > 1)
        return FAIL(err, STATUS_INPUT,
                    "a bundle is run again by itself; leave out the other plans, models and bundles");
    if (!bundle_open(a, path, bundle, err) || !cache_find(a, &cache, err))
        return false;
    Request *request = &options->request;
    request->recalled = setup_find_note(a, &cache, *contents_find(&bundle->contents, SUMS_NAME));
    if (!request->recalled)
        return FAIL(
            err, STATUS_EVIDENCE,
            "%s was not sealed with this cache, or has changed since. A bundle names programs and arguments, "
            "so "
            "metalproof does not act on it. Read this command line, and type it if you trust it:\n  %s",
            path, request_line(&bundle->judgement));
    options->bundle = bundle;
    if (verb->run == command_serve && bundle->record.plan.rehearsal)
        request->guest = or_else(request->guest, "local");
    Json *saved = json_copy(a, member(request->recalled, "options"));
    // Another build or another guest takes the place of the folders that named the old one's.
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

bool settle_request(Arena *a, const Verb *verb, Options *options, Error *err) {
    // Earlier releases took what follows "--" for a plan or a model.
    if (verb->command == COMMAND_AFTER_DASHES && options->command.count == 1 && !options->arguments.count &&
        names_a_plan_or_model(a, options->command.at[0])) {
        PUSH(a, options->arguments, options->command.at[0]);
        options->command = (Strings){0};
    }
    bool recalls = verb->run == command_serve;
    EACH (what, options->arguments)
        recalls |= !options->resume && names_a_bundle(a, *what);
    if (recalls && !recall_bundle(a, verb, options, err))
        return false;
    options->resume = absolute(a, options->resume);
    if (options->resume && !refuse_changes(a, verb, options, err))
        return false;
    if (options->resume && !restore_unfinished(a, options, err))
        return false;

    options->request.asked = options->arguments;
    options->request.asked_command = options->command;
    Json *saved = new_object(a);
    for (const Option *option = option_table; option->name; option++) {
        const char *value = among(verb->name, option->verbs) && (option->traits & SAVED)
                                ? option_get(a, option, options)
                                : NULL;
        if (option->kind == VARIABLES && value) {
            EACH (variable, options->request.overrides.env)
                push_all(a, &options->words, STRINGS(option->name, *variable));
            put_strings(saved, option->name, options->request.overrides.env);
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
        Strings words = STRINGS(option->name, value);
        words.count -= option->kind == SWITCH;
        push_all(a, &options->words, words);
        if (option->traits & SECRET)
            continue;
        put_text(saved, option->name, value);
        if (option->offset != offsetof(Options, request.guest) &&
            option->offset != offsetof(Options, request.out))
            push_all(a, &options->request.asked_options, words);
    }
    options->request.saved = saved;
    return true;
}
