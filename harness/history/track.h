// The rule for one figure, such as the unlocked guest's tg128, through the nights of a series.
// docs/internals/method.md gives it in full. Lists belong to the arena.
//
// A figure's baseline is its first ten good nights, counted from the accepted night if there is one. It is
// not a sliding window, since that would follow a slow decline downwards. A night that fell never joins it.
// Three improved nights in a row replace it, so that losing a gain is also a regression.
#pragma once

#include "history/scatter.h"
#include "history/witnesses.h"

// Fractions of the baseline's speed. The extra 0.005 includes every fall that rounds to 50% or 25% in print.
#define HALVED 0.505
#define QUARTER_LOST 0.755

typedef struct {
    const Figure *first;
    bool is_rough; // every night that it has learnt from had rough speeds
    // The scores (logs of speeds) of the baseline's nights, and of the present streak of improved nights.
    Numbers baseline, better;
    double anchor; // the score of its first night, or of the nights that last raised it
    // The size of the fall, as a log, on the night that raised the alarm. 0 while there is no alarm.
    double fall;
    bool has_dipped; // it dipped on the last night on which it was measured
    Scatter scatter;
    Witnesses witnesses;
} Track;
typedef LIST(Track) Tracks;

// Whether a fall in this figure can make a bad night. Only the figures of the unlocked VM and the host can,
// since stock is too noisy.
bool raises_alarm(const Figure *figure);
// The figure's track, or NULL if it has none yet.
Track *track_of(Tracks tracks, const Figure *figure);
// Starts a track with tonight's figure. The caller must still pass that figure to track_learn.
Track track_new(Arena *a, const Figure *figure, bool is_rough);
// Compares tonight's figure with the baseline in `track`, which must be one of `tracks`.
Change track_judge(Arena *a, Tracks tracks, const Track *track, const Summary *night, const Figure *figure,
                   double margin);
// Adds tonight's figure to its track. `change` is what track_judge returned, or NULL on the track's first
// night. Returns true if the night joins the baseline, or the streak of improved nights that may replace it.
bool track_learn(Arena *a, Track *track, const Figure *figure, const Change *change, Comparison *night);
