#include "base/shell.h"

#include <string.h>

bool is_assignment(const char *word) {
    size_t size = word_size(word, "_");
    return size && !is_digit(*word) && word[size] == '=';
}

void set_assignment(Arena *a, Pairs *pairs, const char *word) {
    set_pair(a, pairs, copy_n(a, word, strcspn(word, "=")), text_after(word, "="));
}

Strings assignments(Arena *a, Pairs pairs) {
    Strings words = {0};
    EACH (pair, pairs)
        PUSH(a, words, format(a, "%s=%s", pair->key, pair->value));
    return words;
}

const char *shell_quoted(Arena *a, const char *word) {
    // zsh expands a word that starts with '='.
    if (made_of(word, "_-+./:,@=") && *word != '=')
        return word;
    return format(a, "'%s'", replace_all(a, word, "'", "'\\''"));
}

const char *shell_line(Arena *a, Strings words) {
    Strings quoted = {0};
    EACH (word, words)
        PUSH(a, quoted, shell_quoted(a, *word));
    return join(a, quoted, " ");
}

bool split_words(Arena *a, const char *line, Strings *words) {
    while (*(line += strspn(line, " \t\n"))) {
        Buffer word = {.arena = a};
        char quote = '\0';
        for (; *line && (quote || !strchr(" \t\n", *line)); line++) {
            if (*line == '\\' && line[1] && (!quote || (quote == '"' && strchr("\"\\", line[1]))))
                buffer_add_bytes(&word, ++line, 1);
            else if (*line == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *line))
                quote = *line;
            else
                buffer_add_bytes(&word, line, 1);
        }
        if (quote)
            return false;
        PUSH(a, *words, buffer_text(&word));
    }
    return true;
}
