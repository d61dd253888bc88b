#include "history/result_track.h"

typedef enum { NO_ARM_IN_COMMON, SAME_IN_SOME_ARM, DIFFERS_IN_EVERY_ARM } Likeness;

// Once a result has repeated, the user must accept this many changed results in a row before it can be
// treated as one that varies from night to night.
enum { FULL_TRUST = 2 };

static Likeness likeness(const Summary *one, const Summary *other) {
    Likeness found = NO_ARM_IN_COMMON;
    for (Role role = STOCK; role < CORE_ARM_COUNT && found != SAME_IN_SOME_ARM; role++)
        if (one->results[role] && other->results[role])
            found = equal(one->results[role], other->results[role]) ? SAME_IN_SOME_ARM : DIFFERS_IN_EVERY_ARM;
    return found;
}

// Whether two nights should give the same result, because they had the same build, model, settings and files.
// They must also have the same bundle format, since formats differ in what counts as a result, and the same
// key for hashing results.
static bool is_same_work(Arena *a, const Summary *one, const Summary *other) {
    Differences changes = environment_changes(a, one->environment, other->environment);
    EACH (change, changes)
        if (change->kind == FACT_BUILD || change->kind == FACT_BUILD_FILES || change->kind == FACT_MODEL ||
            change->kind == FACT_SETTINGS || change->kind == FACT_FILE)
            return false;
    return one->format == other->format &&
           equal(or_else(one->results_key, ""), or_else(other->results_key, ""));
}

const Finding *result_track_add(Arena *a, ResultTrack *track, const Summary *night, Comparison *c) {
    if (likeness(night, night) == NO_ARM_IN_COMMON)
        return NULL;
    if (!track->usual || !is_same_work(a, track->usual, night))
        *track = (ResultTrack){.usual = night, .last = night};
    Likeness to_usual = likeness(track->usual, night);
    bool has_moved = likeness(track->last, night) == DIFFERS_IN_EVERY_ARM;
    if (!track->varies && to_usual != NO_ARM_IN_COMMON) {
        bool is_second_change = has_moved && track->nights_as_last == 1 && track->witnesses.count > 1;
        track->varies = is_second_change && !track->trust;
        track->nights_as_last = has_moved ? 1 : track->nights_as_last + 1;
        track->last = night;
        if (to_usual == SAME_IN_SOME_ARM && night != track->usual)
            track->trust = FULL_TRUST;
        if (track->nights_as_last <= 2)
            PUSH(a, track->witnesses, c);
    }
    if (track->varies)
        PUSH(a, c->notes, FINDING(a, RESULT_VARIES));
    if (track->varies || to_usual != DIFFERS_IN_EVERY_ARM)
        return NULL;
    if (!night->accepted)
        return FINDING(a, RESULT_CHANGED, .texts = {track->usual->name});
    track->usual = night;
    track->trust = track->nights_as_last > 1 ? FULL_TRUST : track->trust - (track->trust > 0);
    return NULL;
}
