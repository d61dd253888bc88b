// Follows a command's result from night to night. A new macOS may change the result in every arm alike, which
// no single run can detect. A track belongs to the arena and borrows from the nights.
#pragma once

#include "compare/comparison.h"

// Start with zeroes.
typedef struct {
    const Summary *usual, *last;
    int nights_as_last; // how many nights in a row have had the result of `last`
    // Rises to FULL_TRUST when a result repeats. Falls by one whenever the user accepts a changed result that
    // has not yet repeated.
    int trust;
    bool varies; // the result keeps changing, so it is no longer compared
    // The nights that are needed to rebuild this state, which pruning must keep.
    LIST(Comparison *) witnesses;
} ResultTrack;

// Adds the next night of the series to the track. Returns a finding if the night's result differs from the
// usual result, and otherwise NULL.
const Finding *result_track_add(Arena *a, ResultTrack *track, const Summary *night, Comparison *c);
