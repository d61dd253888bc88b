#include "engines/llama/flags.h"

const LlamaFlag llama_flags[] = {
#define FLAG(names, ...) {.spellings = names, __VA_ARGS__},
#include "engines/llama/flags.def"
#undef FLAG
    {0}};

const LlamaFlag *llama_flag(const char *spelling) {
    const LlamaFlag *row = llama_flags;
    while (row->spellings && !among(spelling, row->spellings))
        row++;
    return row;
}

const Pair *llama_last_flag(Pairs flags, const char *name) {
    const char *spellings = or_else(llama_flag(name)->spellings, name);
    const Pair *last = NULL;
    EACH (flag, flags)
        last = among(flag->key, spellings) ? flag : last;
    return last;
}

const char *llama_flag_value(Pairs flags, const char *name) {
    const Pair *flag = llama_last_flag(flags, name);
    return flag ? flag->value : NULL;
}

const char *help_line(Arena *a, const char *help, const char *flag) {
    for (const char *rest = help; (rest = after_label(rest, flag));) {
        if (*rest == ',' || rest[-1] == ' ')
            return rest_of_line(a, rest);
        rest = text_after(rest, "\n");
    }
    return NULL;
}

void add_log_level(Arena *a, const char *help, Strings *argv) {
    if (contains(help, " - 4: "))
        push_all(a, argv, STRINGS("-lv", "4"));
}

const char *switch_word(const char *value) {
    return among(value, "1 on true enabled")      ? "on"
           : among(value, "0 off false disabled") ? "off"
           : among(value, "-1 auto")              ? "auto"
                                                  : value;
}
