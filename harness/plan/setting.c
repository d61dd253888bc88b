#include "plan/setting.h"

#include "base/json_write.h"
#include "base/shell.h"

#include <string.h>

bool looks_like_flag(const char *word) {
    return *word == '-' && word[1] && !is_digit(word[1]) && word[1] != '.';
}

const char *flags_from_words(Arena *a, Strings words, Pairs *flags) {
    EACH (word, words) {
        if (!looks_like_flag(*word))
            return *word;
        Pair flag = {copy_n(a, *word, strcspn(*word, "=")), text_after(*word, "=")};
        if (!flag.value)
            flag.value = word < &LAST(words) && !looks_like_flag(word[1]) ? *++word : "true";
        *flags = flags_overridden(a, *flags, (Pairs){.at = &flag, .count = 1});
    }
    return NULL;
}

Strings words_of_flags(Arena *a, Pairs flags) {
    Strings words = {0};
    EACH (flag, flags) {
        PUSH(a, words, flag->key);
        if (!equal(flag->value, "true"))
            PUSH(a, words, flag->value);
    }
    return words;
}

bool check_typed_variable(const char *assignment, Error *err) {
    return !configures_a_shim(assignment) ||
           FAIL(err, STATUS_INPUT,
                "metalproof sets %.*s itself, so your value would have no effect. To change what the shim "
                "claims, use --profile, or \"shim\" in a plan",
                (int)strcspn(assignment, "="), assignment);
}

Pairs flags_overridden(Arena *a, Pairs base, Pairs over) {
    Pairs flags = {0};
    EACH (flag, base)
        if (!pair_value(over, flag->key))
            PUSH(a, flags, *flag);
    EACH (flag, over)
        PUSH(a, flags, *flag);
    return flags;
}

// Splits a setting into variables and flags. A NAME=VALUE word is a variable, unless it is the value of the
// flag before it, as in `-ot exps=CPU`.
static bool read_setting(Arena *a, const char *typed, Pairs *variables, Pairs *flags, Error *err) {
    Strings words = {0}, rest = {0};
    if (!split_words(a, typed, &words) || !words.count)
        return FAIL(err, STATUS_INPUT,
                    "--try takes flags or NAME=VALUE, with any quotes closed, such as --try '-t 1'");
    EACH (word, words)
        if (is_assignment(*word) &&
            !(word > words.at && looks_like_flag(word[-1]) && !contains(word[-1], "=")))
            set_assignment(a, variables, *word);
        else
            PUSH(a, rest, *word);
    EACH (variable, *variables)
        if (!check_typed_variable(variable->key, err))
            return false;
    const char *stray = flags_from_words(a, rest, flags);
    return !stray || FAIL(err, STATUS_INPUT,
                          "in --try, \"%s\" is neither a flag, a flag's value nor NAME=VALUE. Write it like "
                          "--try '-t 1'",
                          stray);
}

bool setting_put(Arena *a, Json *document, const char *typed, Error *err) {
    Pairs variables = {0}, flags = {0};
    if (!read_setting(a, typed, &variables, &flags, err))
        return false;
    Json *arm = new_object(a), *other;
    put_object(arm, "shim");
    put_pairs(arm, "env", variables);
    put_pairs(arm, "flags", flags);
    // The name is not made from the setting, since a variable may hold a secret.
    const char *name = format(a, "setting%d", cJSON_GetArraySize(member(document, "extra_arms")) + 1);
    bool is_new = true;
    cJSON_ArrayForEach (other, member(document, "extra_arms")) {
        put_text(arm, "name", member_text(other, "name"));
        if (cJSON_Compare(arm, other, true)) {
            name = member_text(other, "name");
            is_new = false;
        }
    }
    put_text(arm, "name", name);
    if (is_new)
        put_copy(member(document, "extra_arms") ? member(document, "extra_arms")
                                                : put_array(document, "extra_arms"),
                 NULL, arm);
    if (member(document, "arms"))
        put_text(member(document, "arms"), NULL, name);
    return true;
}

static bool differs_in(const Plan *plan, const Pair *variable) {
    return !equal(pair_value(plan->core[UNLOCKED].env, variable->key), variable->value);
}

bool is_setting(const Plan *plan, const Arm *arm) {
    const ShimProfile *own = &arm->shim, *usual = &plan->core[UNLOCKED].shim;
    bool differs = arm->flags.count > 0;
    EACH (variable, arm->env)
        differs |= differs_in(plan, variable);
    return differs && arm->role == EXTRA && arm->runs_on == MACHINE_GUEST && arm->shimmed && !arm->llama &&
           own->family_max == usual->family_max && own->threadgroup_memory == usual->threadgroup_memory &&
           own->working_set == usual->working_set;
}

Strings setting_variables(Arena *a, const Plan *plan, const Arm *arm) {
    Pairs own = {0};
    EACH (variable, arm->env)
        if (differs_in(plan, variable))
            PUSH(a, own, *variable);
    return assignments(a, own);
}

const char *setting_text(Arena *a, const Plan *plan, const Arm *arm) {
    Strings words = setting_variables(a, plan, arm);
    push_all(a, &words, words_of_flags(a, arm->flags));
    return shell_line(a, words);
}
