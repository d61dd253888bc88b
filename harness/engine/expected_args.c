#include "engine/expected_args.h"

#include "plan/setting.h"

static bool is_required(const ExpectedArgs *expected, const char *flag) {
    EACH (pair, expected->required)
        if (equal(pair->key, flag))
            return true;
    return false;
}

static const char *unexpected_flag(Arena *a, const ExpectedArgs *expected, Strings words) {
    Pairs seen = {0};
    EACH (word, words) {
        if (!looks_like_flag(*word) || (word > words.at && equal(word[-1], "--api-key")))
            continue;
        bool is_known = is_required(expected, *word) || among(*word, expected->once);
        if (!among(*word, or_else(expected->often, "")) && (!is_known || pair_value(seen, *word)))
            return *word;
        set_pair(a, &seen, *word, word < &LAST(words) ? word[1] : "");
    }
    EACH (flag, expected->required)
        if (!pair_value(seen, flag->key) || (flag->value && !equal(pair_value(seen, flag->key), flag->value)))
            return flag->key;
    return NULL;
}

const char *unexpected_word(Arena *a, const ExpectedArgs *expected, Strings argv) {
    if (argv.count <= expected->last_words.count)
        return argv.count ? LAST(expected->last_words) : "the program";
    size_t own = argv.count - expected->last_words.count;
    if (expected->only_those && own > 1)
        return LAST(argv);
    for (size_t i = expected->last_words.count; i-- > 0;)
        if (!contains(expected->last_words.at[i], "{") &&
            !equal(expected->last_words.at[i], argv.at[own + i]))
            return argv.at[own + i];
    return expected->only_those
               ? NULL
               : unexpected_flag(a, expected, (Strings){.at = argv.at + 1, .count = own - 1});
}
