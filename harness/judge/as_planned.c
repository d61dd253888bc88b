#include "judge/as_planned.h"

#include "base/path.h"
#include "engine/engine.h"
#include "judge/output_check.h"

#include <string.h>

static bool is_peer(const ParsedProcess *one, const ParsedProcess *other) {
    const Process *first = one->process, *second = other->process;
    if (other->arm->role == EXTRA || kind_gives_logprobs(first->kind))
        return false;
    if (kind_does_work(first->kind))
        return kind_does_work(second->kind) && first->group == second->group;
    return kind_saves_logits(second->kind) && kind_score_path(first->kind) == kind_score_path(second->kind) &&
           equal(first->label, second->label);
}

// Whether two arguments match, allowing for what may differ: the number of samples between arms, and paths
// between machines or after a run is resumed.
static bool is_same_word(const Judgement *j, const ParsedProcess *one, const char *word,
                         const ParsedProcess *other, const char *others) {
    Arena *a = j->arena;
    if (equal(word, others))
        return true;
    if (contains(word, "/") && contains(others, "/"))
        return !equal(one->arm->machine, other->arm->machine) || equal(base_name(word), base_name(others));
    const char *own = format(a, "%d", samples_asked(j->plan, one->arm, one->process->kind)),
               *theirs = format(a, "%d", samples_asked(j->plan, other->arm, other->process->kind));
    return kind_does_work(one->process->kind) &&
           equal(replace_all(a, replace_all(a, word, own, "#"), theirs, "#"),
                 replace_all(a, replace_all(a, others, own, "#"), theirs, "#"));
}

static void compare_with_peer(const Judgement *j, CheckResult *c, const ParsedProcess *seen,
                              const ParsedProcess *peer) {
    Strings own = seen->process->argv, theirs = peer->process->argv;
    for (size_t i = 1; i < own.count || i < theirs.count; i++) {
        const char *word = i < own.count ? own.at[i] : "nothing",
                   *others = i < theirs.count ? theirs.at[i] : "nothing";
        if (i >= own.count || i >= theirs.count || !is_same_word(j, seen, word, peer, others)) {
            DOUBTS(c, ARGUMENTS_DIFFER, .who = seen->who, .other = peer->who, .texts = {word, others});
            return;
        }
    }
}

void prove_arguments(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const Process *process = seen->process;
    bool works = kind_runs_program(process->kind);
    const OutputCheck *check = output_check_for(process->kind);
    ExpectedArgs expected;
    if (!process->argv.count)
        return;
    if (check && check->expected_args) {
        if (!check->expected_args(j, process, &expected))
            return;
    } else if (works && j->plan->engine->expected_args) {
        expected = j->plan->engine->expected_args(j->arena, j->plan, process->group);
    } else {
        return;
    }
    const char *word = unexpected_word(j->arena, &expected, process->argv);
    if (word)
        DOUBTS(c, ARGUMENT_NOT_PLANNED, .who = seen->who, .texts = {word});

    // Compare with at most two peers: the first on any machine, and the first on this process's machine.
    bool has_first = false;
    ParsedProcesses peers = works ? j->trials : j->untimed;
    EACH (peer, peers) {
        bool is_neighbour = equal(peer->arm->machine, seen->arm->machine);
        if (!is_peer(seen, peer) || (has_first && !is_neighbour) || peer->process->format != process->format)
            continue;
        compare_with_peer(j, c, seen, peer);
        has_first = true;
        if (is_neighbour)
            break;
    }
    PASSES(c, FACT_PROVEN);
}

// Whether the assignment is the one that turns off the host's tensor path, in a process that serves as the
// reference for the guest's output. That variable is allowed though the plan does not list it.
static bool turns_off_tensor_path(const Judgement *j, const ParsedProcess *seen, const char *assignment) {
    ProcessKind kind = seen->process->kind;
    return seen->arm->role == HOST &&
           (kind == KIND_NO_TENSOR_PATH || kind == KIND_LOGITS || kind_gives_logprobs(kind)) &&
           equal(assignment, j->plan->engine->without_tensor_path);
}

void prove_variables(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    Strings names = {0};
    EACH (entry, seen->process->env) {
        const char *name = copy_n(j->arena, *entry, strcspn(*entry, "="));
        PUSH(j->arena, names, name);
        if (!equal(pair_value(seen->arm->env, name), text_after(*entry, "=")) &&
            !(seen->arm->shimmed && is_shim_variable(name)) && !turns_off_tensor_path(j, seen, *entry))
            FAILS(c, VARIABLE_DIFFERS, .who = seen->who, .texts = {name});
    }
    EACH (variable, seen->arm->env)
        if (!has_string(names, variable->key))
            FAILS(c, VARIABLE_MISSING, .who = seen->who, .texts = {variable->key});
    PASSES(c, FACT_PROVEN);
}

void prove_no_settings_file(const Judgement *j, const ParsedProcess *seen, CheckResult *c) {
    const char *path = seen->capabilities.settings_file;
    (void)j;
    if (path)
        DOUBTS(c, SETTINGS_FILE_READ, .who = seen->who, .texts = {path});
    PASSES(c, FACT_PROVEN);
}
