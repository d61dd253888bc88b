// Defines the result that every kind of comparison gives, and compares one run with another. No I/O. Returned
// values belong to the arena and borrow from the inputs.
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
    DIPPED, // a fall on a single night, which may be only the machine's noise
    // --strict was given, and the run is not certified.
    UNCERTIFIED
} Outcome;

typedef struct {
    const char *workload, *arm, *unit;
    double before, now;
    Estimate ratio; // above 1 is better
    double alarm;   // in a history, the threshold beyond which the figure counts as regressed
    Outcome outcome;
    Role role;
    bool decides;    // it counts towards the comparison's outcome; if not, it is only reported
    bool is_large;   // the fall is so large that it is a regression however noisy the history is
    bool is_its_own; // the fall still exceeds the margin after the host's fall is subtracted
    // How many more rounds would settle the outcome. 0 if it is settled, and negative if even MAX_ROUNDS
    // would not be enough.
    int more_rounds;
} Change;

#define NO_SERIES ((size_t)-1)

typedef enum { AGAINST_RUN, AGAINST_HISTORY, AGAINST_PUBLISHED } ComparisonKind;

typedef struct {
    ComparisonKind kind;
    // What the run is compared with: a bundle's name, a baseline's first night, or a published table's
    // source. May be NULL.
    const char *against;
    size_t nights; // how many nights that baseline has
    Outcome outcome;
    int status;            // the exit code
    const Finding *reason; // the reason for the outcome, if the figures did not decide it; or NULL
    Differences changed;   // what changed in the environment
    Findings notes;
    LIST(Change) changes;
    bool in_baseline;     // the night is part of its series' present baseline
    bool is_anchor;       // the night began that baseline, as the first or the accepted night
    bool proved_check;    // no earlier night since the anchor passed one of the checks as fully
    bool shows_result;    // the night is evidence of a command's usual result, or of a change in it
    bool can_be_accepted; // the night is bad, and --accept would clear the alarm
    // The night is one of the faster ones that raised the baseline, or that could still raise it.
    bool raised_baseline;
    // A figure's regression began on this night, or this night was the dip just before it began.
    bool raised_alarm;
    const Finding *turned_rough; // set if the night's speeds are rough and its baseline's are clean
    bool is_too_noisy;           // the series is too noisy to detect a fall of under 50%
    // The smallest fall that the series can detect in every figure, as a fraction. 0 if there is no baseline.
    double smallest_fall;
    size_t series; // a number for the night's series; NO_SERIES for a damaged night
    // The incident as it stood on this night, if the night is part of one or ends one; otherwise NULL.
    const struct Incident *incident;
    bool recovered; // this night ends the incident
} Comparison;

Comparison compare_runs(Arena *a, const Summary *now, const Summary *before, double margin);
// Sets the outcome, status and reason from the changes and from the run's own verdict.
void conclude(Arena *a, Comparison *c, const Summary *now);
// Makes the comparison inconclusive, whatever its figures say.
void set_figures_aside(Comparison *c, const Finding *reason);
// Sets the final outcome and exit code of a run or a night, which every output then shows. On entry, `c`
// holds the result of comparing the figures with the history, if any. `doubt` is any other reason to call the
// run bad, or NULL.
void settle_status(Arena *a, Comparison *c, const Summary *now, const Finding *doubt);
// Returns the final outcome and exit code of a run that is not in a history.
Comparison status_alone(Arena *a, const Summary *run);
// Whether any change that counts (see Change.decides) has that outcome.
bool has_outcome(const Comparison *c, Outcome outcome);
// Estimates how many more rounds would narrow the ratio's interval enough to exclude `boundary`. Returns -1
// if the total would be over MAX_ROUNDS.
int rounds_to_settle(Estimate ratio, double boundary, size_t rounds);
