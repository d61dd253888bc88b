#include "plan/request_words.h"

#include "base/shell.h"

static Strings texts_of(Arena *a, const Json *value) {
    Strings texts = {0};
    const Json *item;
    if (cJSON_IsString(value) || cJSON_IsNumber(value))
        PUSH(a, texts, scalar_text(a, value));
    cJSON_ArrayForEach (item, value)
        PUSH(a, texts, or_else(scalar_text(a, item), ""));
    return texts;
}

Strings request_words(Arena *a, const Json *request, const char *without) {
    Strings words = texts_of(a, member(request, "what"));
    const Json *option;
    cJSON_ArrayForEach (option, request) {
        Strings values = starts_with(option->string, "--") && !among(option->string, without)
                             ? texts_of(a, option)
                             : (Strings){0};
        EACH (value, values) {
            PUSH(a, words, option->string);
            if (**value)
                PUSH(a, words, *value);
        }
    }
    push_after_dashes(a, &words, texts_of(a, member(request, "words")));
    return words;
}

const char *request_line(Arena *a, const Json *request, const char *without) {
    return format(a, "metalproof run %s", shell_line(a, request_words(a, request, without)));
}
