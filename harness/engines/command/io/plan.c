#include "engines/command/io/plan.h"

#include "base/file.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "engines/command/io/arguments.h"
#include "engines/command/io/copies.h"
#include "engines/command/io/stdin.h"
#include "prepare/input.h"

#include <string.h>
#include <unistd.h>

static const char *name_for_command(Arena *a, Strings command) {
    EACH (word, command)
        if (!is_assignment(*word))
            return format(a, "command-%s",
                          name_for_file(a, is_file(*word) ? *word : copy_n(a, *word, strcspn(*word, " "))));
    return "command";
}

// Moves any leading NAME=VALUE words from *command to *env. Fails if what remains could not be run.
static bool split_command(Arena *a, Strings *command, Pairs *env, Error *err) {
    const char *first = command->at[0];
    for (; command->count && is_assignment(command->at[0]); command->at++, command->count--)
        set_assignment(a, env, command->at[0]);
    const char *program = command->count ? command->at[0] : first;
    if (strpbrk(program, " \t\n") && !is_file(program))
        return FAIL(
            err, STATUS_INPUT,
            "the command is one quoted string, and no shell will split it. Leave out the quotes; or for "
            "pipes and redirections, write: -- sh -c %s\nOn macOS use Homebrew's bash for that, since the "
            "system's shells drop the shim",
            shell_quoted(a, program));
    if (!command->count)
        return FAIL(err, STATUS_INPUT, "there are only NAME=VALUE settings after --; add the program to run");
    if (contains(program, "/") && is_file(program) && access(program, X_OK) != 0)
        return FAIL(err, STATUS_INPUT, "%s is not executable; run: chmod +x %s", program,
                    shell_quoted(a, program));
    return true;
}

const char *command_name_for_input(Arena *a, const Request *request, const char *what, Strings words) {
    (void)request;
    return what ? NULL : name_for_command(a, words);
}

bool command_make_plan(Setup *setup, const char *what, Strings command, Error *err) {
    (void)what;
    Arena *a = setup->arena;
    if (setup->request->serve || setup->request->image || setup->request->overrides.workloads ||
        setup->request->overrides.build || setup->request->overrides.context)
        return FAIL(
            err, STATUS_INPUT,
            "--serve, --image, --context, --workloads and --build are for models. Name a model before --, or "
            "leave them out for a command");
    Pairs env = {0};
    if (!split_command(a, &command, &env, err))
        return false;
    const char *program = command.at[0];
    Json *document = input_new_plan(a, name_for_command(a, command), "command");
    put_text(put_array(document, "command"), NULL,
             contains(program, "/") && is_file(program) ? absolute(a, program) : program);
    EACH (assignment, setup->request->overrides.env)
        set_assignment(a, &env, *assignment);
    if (!arguments_put(setup, (Strings){.at = command.at + 1, .count = command.count - 1}, document, err))
        return false;
    if (!arguments_copy_for_variables(setup, env, document, err) ||
        (contains(program, "/") && !copy_of_modules(setup, program, document, err)))
        return false;
    Strings switches = STRINGS("verbatim", "inject_children", "compare_output", "stock_may_fail");
    EACH (key, switches)
        put_bool(document, *key, true);
    Json *figure = put_object(put_array(document, "figures"), NULL);
    put_text(figure, "name", "time");
    put_text(figure, "unit", "s");
    put_text(figure, "better", "lower");
    put_text(figure, "from", "wall");
    // Append the rewritten variables. The last value of a variable wins, so they override the original --env
    // values, which name the user's own files instead of the copies.
    setup->overrides.env = copy_strings(a, setup->overrides.env);
    push_all(a, &setup->overrides.env, assignments(a, env));
    return plan_amend(a, setup->plan, document, "the command", err);
}

bool command_finish_plan(Setup *setup, Strings words, Error *err) {
    if (!input_refuse_words(setup, words, err) ||
        (setup->request->recalled && !copies_take_again(setup, err)))
        return false;
    Json *document = json_copy(setup->arena, setup->plan->source);
    if (setup->request->real_home)
        put_bool(document, "real_home", true);
    return stdin_take(setup, document, err) &&
           plan_amend(setup->arena, setup->plan, document, "with its input", err);
}
