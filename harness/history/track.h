// The rule for one figure, such as the unlocked guest's tg128, through the nights of a series.
// docs/internals/method.md gives it in full. Lists belong to the arena.
//
// A figure's baseline is its first ten good nights since the accepted one. It does not slide, or it would
// follow a slow decay down. A night that fell never joins it. Three improved nights in a row replace it, so
// that a gain is defended too.
#pragma once

#include "history/scatter.h"
#include "history/witnesses.h"

// Shares of the baseline's speed. Each takes in whatever is printed as a fall of 50% or 25%.
#define HALVED 0.505
#define QUARTER_LOST 0.755

typedef struct {
    const Figure *first;
    bool is_rough;            // so are all the nights that it has learnt from
    Numbers baseline, better; // each night's score
    double anchor;            // the score of its first night, or of the nights that last raised it
    double fall;              // on the night that raised the alarm, as a log; 0 while there is no alarm
    bool has_dipped;          // on the last night that it was measured
    Scatter scatter;
    Witnesses witnesses;
} Track;
typedef LIST(Track) Tracks;

// Whether a fall of that figure makes a bad night. Stock is too noisy for that.
bool raises_alarm(const Figure *figure);
// NULL if the figure has none yet.
Track *track_of(Tracks tracks, const Figure *figure);
// One that begins with tonight's figure, which track_learn must still be given.
Track track_new(Arena *a, const Figure *figure, bool is_rough);
// Tonight's figure against its track, which is one of `tracks`.
Change track_judge(Arena *a, Tracks tracks, const Track *track, const Summary *night, const Figure *figure,
                   double margin);
// `change` is what track_judge gave, or NULL on a track's first night. True if the night joins the baseline.
bool track_learn(Arena *a, Track *track, const Figure *figure, const Change *change, Comparison *night);
