#include "compare/asked.h"

#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "plan/lock.h"
#include "redact/redact.h"

bool is_named_for_work(Arena *a, const Plan *plan) {
    return (plan->words_name_the_work && !plan->model) ||
           (plan->model && starts_with(plan->name, format(a, "%.*s", LONGEST_SERVED_NAME, plan->model)));
}

// The command's words in a form that every release agrees on. Releases differ in which paths they pin and how
// they spell them, so only the last component of each path is kept.
static Strings plain_words(Arena *a, const Plan *plan) {
    Strings words = without_secrets(a, plan->command);
    EACH (word, words) {
        EACH (file, plan->files)
            *word = replace_all(a, *word, format(a, "{%s}", file->key), format(a, "/%s", file->value));
        const char *value = **word == '-' ? or_else(text_after(*word, "="), *word) : *word;
        *word = format(a, "%.*s%.*s", (int)(value - *word), *word, LONGEST_FILE_NAME,
                       slug(a, without_suffix(a, base_name(without_suffix(a, value, "/")), ".gguf")));
    }
    return words;
}

Asked series_asked(Arena *a, const Record *record, const Plan *plan, const char *model) {
    Arena scratch = {0};
    bool has_words = plan->words_name_the_work;
    Strings parts = {0};
    push_all(&scratch, &parts, STRINGS(or_else(model, "")));
    if (has_words)
        push_all(&scratch, &parts, plain_words(&scratch, plan));
    Asked asked = {.request = text_copy(a, record->request),
                   .series = text_copy(a, record->position.series),
                   .work = format(a, "%.16s", sha256(&scratch, bytes_of(shell_line(&scratch, parts)))),
                   .has_words = has_words,
                   .withholds = record->withheld != NULL,
                   .id_covers_secrets = record->id_covers_secrets};
    arena_free(&scratch);
    return asked;
}
