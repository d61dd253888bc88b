// What every kind of comparison comes to, and the simplest kind: one run against another. No I/O.
// Results belong to the arena and borrow from their inputs.
#pragma once

#include "compare/summary.h"

typedef enum {
    UNCHANGED,
    IMPROVED,
    REGRESSED,
    INCONCLUSIVE,
    REPRODUCED,
    DIFFERENT,
    NOT_COMPARABLE,
    NO_BASELINE,
    NOT_JUDGED,
    NOT_RUN,
    DIPPED,     // a fall that may be only the machine's bad night
    UNCERTIFIED // under --strict
} Outcome;

typedef struct {
    const char *workload, *arm, *unit;
    double before, now;
    Estimate ratio; // above 1 is better
    double alarm;   // the figure past which a night of a history has fallen
    Outcome outcome;
    Role role;
    bool decides;    // the comparison's outcome; otherwise the change is only reported
    bool is_large;   // a fall that is a regression whatever the history has seen
    bool is_its_own; // the host was measured, and did not share the fall
    int more_rounds; // that would settle the outcome; 0 when settled, negative when no likely number would
} Change;

#define NO_SERIES ((size_t)-1)

typedef enum { AGAINST_RUN, AGAINST_HISTORY, AGAINST_PUBLISHED } ComparisonKind;

typedef struct {
    ComparisonKind kind;
    const char *against; // a bundle, the first night of a baseline, or a table's source; or NULL
    size_t nights;       // in that baseline
    Outcome outcome;
    int status;            // the exit code
    const Finding *reason; // for an outcome that the figures did not decide; or NULL
    Differences changed;   // in the environment
    Findings notes;
    LIST(Change) changes;
    bool in_baseline;            // the night is part of its series' present baseline
    bool is_anchor;              // and is the first or the accepted one
    bool proved_check;           // the first since then to pass one of the checks
    bool shows_result;           // a command's usual result, or how it has changed
    bool can_be_accepted;        // it is bad, and --accept would clear that
    bool raised_baseline;        // one of the faster nights that raised the baseline, or could still raise it
    bool raised_alarm;           // or dipped just before the night that did
    const Finding *turned_rough; // the night is rough, and its baseline is clean; or NULL
    bool is_too_noisy;           // the series can see no fall short of a halving
    double smallest_fall;        // that the series can see in every figure, as a share; 0 with no baseline
    size_t series;               // a number for the night's series; NO_SERIES for a damaged night
    const struct Incident *incident; // as of this night, if this night is in an incident or ends one
    bool recovered;                  // this night ends the incident
} Comparison;

Comparison compare_runs(Arena *a, const Summary *now, const Summary *before, double margin);
// Sets the outcome, status and reason from the changes and from the run's own verdict.
void conclude(Arena *a, Comparison *c, const Summary *now);
// Makes the comparison inconclusive, whatever its figures say.
void set_figures_aside(Comparison *c, const Finding *reason);
// The one status of a run or a night, which every output shows. `c` comes with what the figures say against
// any history, and `doubt` is what else makes it bad, or NULL.
void settle_status(Arena *a, Comparison *c, const Summary *now, const Finding *doubt);
// The same for a run that has no history.
Comparison status_alone(Arena *a, const Summary *run);
// Whether a figure that decides has that outcome.
bool has_outcome(const Comparison *c, Outcome outcome);
// Rounds to add before the interval, as it narrows, clears `boundary`.
int rounds_to_settle(Estimate ratio, double boundary, size_t rounds);
