#include "cli/request.h"

#include "base/json_write.h"
#include "cli/values.h"
#include "collect/checkpoint.h"
#include "prepare/subject.h"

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

static bool restore(Arena *a, const Verb *verb, Options *options, Error *err) {
    const char *folder = checkpoint_folder(a, resumed_out(a, options->resume));
    JsonReader saved;
    if (!is_checkpoint(a, folder))
        return true; // `run` says whether it is finished or was never there
    if (!checkpoint_request(a, folder, &saved, err))
        return false;
    for (const Option *option = option_table; option->name; option++) {
        // Format 1 wrote an option that was not given as null, false or 0.
        const Json *value = member(saved.root, option->name);
        if (option->kind == VARIABLES) {
            options->request.overrides.env = json_strings(&saved, saved.root, option->name);
            continue;
        }
        bool absent = !value || cJSON_IsFalse(value) || cJSON_GetNumberValue(value) == 0;
        if (absent || !(option->traits & SAVED) || !among(verb->name, option->verbs) ||
            option_get(a, option, options))
            continue;
        if (!option_set(a, option, or_else(scalar_text(a, value), ""), options, err))
            return false;
    }
    return true;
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
    if (verb->command == COMMAND_AFTER_DASHES && options->command.count == 1 &&
        names_a_plan_or_model(a, options->command.at[0])) {
        PUSH(a, options->arguments, options->command.at[0]);
        options->command = (Strings){0};
    }
    if (options->arguments.count && options->command.count)
        return FAIL(err, STATUS_INPUT, "give plans and models, or a command after --, but not both");
    options->resume = absolute(a, options->resume);
    if (options->resume && !refuse_changes(a, verb, options, err))
        return false;
    if (options->resume && !restore(a, verb, options, err))
        return false;

    push_all(a, &options->request.asked, options->arguments);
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
        if (option->offset != offsetof(Options, request.guest))
            push_all(a, &options->request.asked, words);
    }
    options->request.saved = saved;
    return true;
}
