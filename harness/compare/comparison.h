// The result of a comparison of any kind, and the simplest kind: one run against another. No I/O. Results
// belong to the arena and borrow from their inputs.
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
    double alarm;   // in a history, the value beyond which the figure counts as regressed
    Outcome outcome;
    Role role;
    bool decides;    // it counts towards the comparison's outcome; if not, it is only reported
    bool is_large;   // the fall is so large that it is a regression however noisy the history is
    bool is_its_own; // the host was measured, and did not share the fall
    // How many more rounds would settle the outcome. 0 if it is settled, and negative if even MAX_ROUNDS
    // would not be enough.
    int more_rounds;
} Change;

#define NO_SERIES ((size_t)-1)

typedef enum { AGAINST_RUN, AGAINST_HISTORY, AGAINST_PUBLISHED } ComparisonKind;

typedef struct {
    ComparisonKind kind;
    const char *against; // a bundle, the first night of a baseline, or a table's source; or NULL
    size_t nights;       // how many nights that baseline has
    Outcome outcome;
    int status;            // the exit code
    const Finding *reason; // for an outcome that the figures did not decide; or NULL
    Differences changed;   // what changed in the environment
    Findings notes;
    LIST(Change) changes;
    bool in_baseline;     // the night is part of its series' present baseline
    bool is_anchor;       // it began that baseline, as the first night or the accepted one
    bool proved_check;    // it is the first night since the anchor to pass one of the checks
    bool shows_result;    // it shows a command's usual result, or a change in that result
    bool can_be_accepted; // it is bad, and --accept would clear that
    // It is one of the faster nights that raised the baseline, or could still raise it.
    bool raised_baseline;
    bool raised_alarm;           // a figure's regression began on this night, or it dipped just before that
    const Finding *turned_rough; // set if the night's speeds are rough and its baseline's are clean
    bool is_too_noisy;           // the series can't detect a fall of less than half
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
// The same for a run that has no history.
Comparison status_alone(Arena *a, const Summary *run);
// Whether any change that counts (see Change.decides) has that outcome.
bool has_outcome(const Comparison *c, Outcome outcome);
// Estimates how many more rounds would narrow the ratio's interval enough to exclude `boundary`. Returns -1
// if the total would be over MAX_ROUNDS.
int rounds_to_settle(Estimate ratio, double boundary, size_t rounds);
