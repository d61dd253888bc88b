#include "history/series.h"

#include "plan/lock.h"

#include <math.h>
#include <string.h>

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
    bool has_older_id = (one->asked.id_covers_secrets && other->asked.withholds) ||
                        (other->asked.id_covers_secrets && one->asked.withholds);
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

// How well a run matches a night, from worst to best. MOVED is the same model or plan at another path.
typedef enum { UNRELATED, MOVED, SAME_WORDS, SAME_WORDS_AND_MODEL } Kinship;

static Kinship kinship(const Summary *night, const Summary *run) {
    bool are_hashed = night->model_sha256 && run->model_sha256;
    bool same_model = are_hashed && equal(night->model_sha256, run->model_sha256);
    // A failed run may have stopped before its plan was named, so its name is not compared.
    if (same_request(night, run) && (run->failure || same_plain_name(night, run)))
        return same_model ? SAME_WORDS_AND_MODEL : SAME_WORDS;
    // A model or a plan may be at a different path every night. It is then recognised by the model's hash.
    // Without a hash the plan's name is used, unless it is so long that it may have been truncated.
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
