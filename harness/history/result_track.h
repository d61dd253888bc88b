// A command's result from night to night. A new macOS may change it in every arm alike, which no single run
// can see. It belongs to the arena and borrows from the nights.
#pragma once

#include "compare/comparison.h"

// Start with zeroes.
typedef struct {
    const Summary *usual, *last;
    int nights_as_last;           // in a row
    int trust;                    // gained when a result repeats, and spent by accepting one that has not
    bool varies;                  // so it is no longer compared
    LIST(Comparison *) witnesses; // the nights that show all that, and so must outlive pruning
} ResultTrack;

// Takes the series' next sound night. Gives the change of its result, or NULL.
const Finding *result_track_add(Arena *a, ResultTrack *track, const Summary *night, Comparison *c);
