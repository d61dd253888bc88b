#include "compare/series.h"

#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "engine/engine.h"
#include "plan/lock.h"
#include "redact/redact.h"

#include <math.h>
#include <string.h>

static bool is_typed_command(const Plan *plan) {
    return starts_with(plan->name, "command-");
}

bool is_named_for_work(Arena *a, const Plan *plan) {
    return is_typed_command(plan) ||
           (plan->model && starts_with(plan->name, format(a, "%.*s", LONGEST_SERVED_NAME, plan->model)));
}

// Releases differ in which paths they pin and how they spell them, so only a path's last part counts.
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
    bool has_words = is_typed_command(plan) || (engine_of(plan)->serves && plan->command.count);
    Strings parts = {0};
    push_all(&scratch, &parts, STRINGS(or_else(model, "")));
    if (has_words)
        push_all(&scratch, &parts, plain_words(&scratch, plan));
    Asked asked = {.request = text_copy(a, record->request),
                   .series = text_copy(a, record->place.series),
                   .work = format(a, "%.16s", sha256(&scratch, bytes_of(shell_line(&scratch, parts)))),
                   .has_words = has_words,
                   .withholds = record->withheld != NULL};
    arena_free(&scratch);
    return asked;
}

bool same_plain_name(const Summary *one, const Summary *other) {
    size_t shared = 0;
    while (one->plan[shared] && one->plan[shared] == other->plan[shared])
        shared++;
    const Summary *both[] = {one, other};
    for (size_t i = 0; i < COUNT(both); i++) {
        size_t size = strlen(both[i]->plan);
        bool is_marked = both[i]->asked.request && size > REQUEST_MARK &&
                         !strncmp(both[i]->plan + size - REQUEST_MARK, both[i]->asked.request, REQUEST_MARK);
        if (shared < (is_marked ? size - REQUEST_MARK - 1 : size))
            return false;
    }
    return true;
}

bool same_request(const Summary *one, const Summary *other) {
    // Format 3 made an id of words that are withheld today, and its manifest shows them.
    bool has_older_id =
        (one->format == 3 && other->asked.withholds) || (other->format == 3 && one->asked.withholds);
    if (one->asked.request && other->asked.request &&
        (!has_older_id || equal(one->asked.request, other->asked.request)))
        return equal(one->asked.request, other->asked.request);
    if (one->failure || other->failure)
        return same_plain_name(one, other);
    return equal(one->asked.work, other->asked.work) && same_plain_name(one, other);
}

bool same_series(const Summary *one, const Summary *other) {
    return equal(one->asked.series, other->asked.series) && equal(one->engine, other->engine) &&
           equal(one->chip, other->chip) && !(fabs(one->gpu_cores - other->gpu_cores) > 0) &&
           one->rehearsal == other->rehearsal;
}

void series_admit(Arena *a, Summaries nights, Summary *night) {
    if (night->asked.series || night->damage || night->failure)
        return;
    const char *key = format(a, "%s-%s", night->plan, night->asked.work);
    EACH (other, nights) {
        bool is_edit = night->asked.request && equal(night->asked.request, other->asked.request) &&
                       equal(night->model_sha256, other->model_sha256);
        if (other->asked.series && equal(night->plan, other->plan) &&
            (is_edit || equal(night->asked.work, other->asked.work)))
            key = other->asked.series;
    }
    night->asked.series = key;
}

// From least to most likely to be of one series.
typedef enum { UNRELATED, MOVED, SAME_WORDS, SAME_WORDS_AND_MODEL } Kinship;

static Kinship kinship(const Summary *night, const Summary *run) {
    bool are_hashed = night->model_sha256 && run->model_sha256;
    bool same_model = are_hashed && equal(night->model_sha256, run->model_sha256);
    // A run that failed may not have come as far as its plan's name.
    if (same_request(night, run) && (run->failure || same_plain_name(night, run)))
        return same_model ? SAME_WORDS_AND_MODEL : SAME_WORDS;
    // A model or a plan may be at another path every night. With no hash its name tells it, unless that was
    // cut.
    bool is_same = are_hashed ? same_model : strlen(run->plan) < LONGEST_FILE_NAME;
    return is_same && same_plain_name(night, run) && !night->asked.has_words && !run->asked.has_words
               ? MOVED
               : UNRELATED;
}

const Summary *series_nearest(Summaries nights, const Summary *run) {
    const Summary *found = NULL;
    Kinship best = UNRELATED;
    EACH (night, nights) {
        Kinship kin = night->damage || night->failure ? UNRELATED : kinship(night, run);
        if (kin == UNRELATED || kin < best)
            continue;
        bool is_alike = night->rehearsal == run->rehearsal;
        bool was_alike = found && found->rehearsal == run->rehearsal;
        if (!found || kin > best || (is_alike != was_alike ? is_alike : found->order <= run->order))
            found = night;
        best = kin;
    }
    return found;
}
