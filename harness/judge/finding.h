// A finding is something that the judge found, held as data. report/wording.c turns findings into sentences,
// and no logic depends on that wording.
#pragma once

#include "bundle/record.h"

typedef enum {
#define REASON(name, class, sentence) name,
#include "judge/reasons.def"
#undef REASON
    REASON_COUNT
} Reason;

// The class of a doubt decides its effect on the exit code. No other property of its reason does.
typedef enum {
    NO_CLASS,  // a pass, a note, or a part of another sentence
    NOT_ASKED, // the user's options left the evidence out. In a history, never a bad night
    NOT_SHOWN, // the evidence is missing. A bad night if earlier nights of the series had it
    ADVERSE,   // something was measured, and looks wrong. Exits 5, and is a bad night
    AS_CAUSE,  // the finding takes the class of its cause
} FindingClass;

// Ordered from mildest to worst. A check's result is the first finding that has its worst status.
typedef enum { UNJUDGED, PASSED, UNKNOWN, FAILED, SKIPPED } CheckStatus;

typedef enum {
    BLAME_EXPERIMENT, // the run was set up wrongly, or evidence is missing
    BLAME_SHIM,
    BLAME_MACHINE, // the machine was disturbed, so the figures can't be trusted
} Blame;

// The process that a finding is about. With a NULL arm, there is none.
typedef struct {
    const char *arm;
    ProcessKind kind;
    int round; // in an import, the file's number
    bool imported, is_served;
} ProcessName;

// Strings are borrowed. The reason's sentence in reasons.def shows what `texts` and `numbers` mean.
typedef struct Finding {
    Reason reason;
    CheckStatus status;
    Blame blame;
    ProcessName who, other;
    const char *texts[4];
    double numbers[4];
    const struct Finding *cause; // the finding that explains this one, or NULL
    double
        // Set only in a check's `faults`: the largest finding_size among the findings of this kind, or for
        // failed processes, how many failed in this way.
        extent;
} Finding;
typedef LIST(const Finding *) Findings;

// A function that words a finding as a sentence, which belongs to the arena. Code below report/ can't include
// the wording, so it is passed one of these.
typedef const char *Describe(Arena *a, const Finding *finding);

// Allocates a finding in the arena. Give its reason, and then any other fields by name.
#define FINDING(a, ...) finding_new(a, (Finding){.reason = __VA_ARGS__})
const Finding *finding_new(Arena *a, Finding finding);
// Makes a deep copy in the arena. NULL stays NULL.
const Finding *finding_copy(Arena *a, const Finding *finding);
FindingClass finding_class(const Finding *finding);
// Returns a key for grouping findings. Two findings of the same problem have the same key, even if they are
// about different processes.
int finding_kind(const Finding *finding);
// How bad the finding's measurement is, where larger is worse; 0 if it has no measurement.
double finding_size(const Finding *finding);
// Whether the finding reports the failure of one process. Such findings are counted instead of measured.
bool finding_is_failure(const Finding *finding);
// A stable name for its reason, such as "unlike-the-host". It belongs to the arena.
const char *finding_name(Arena *a, const Finding *finding);
// Returns `one` unless it is NULL, and otherwise `other`.
const Finding *either(const Finding *one, const Finding *other);
