// What the judge finds, as data. report/wording.c makes sentences of it, and no logic reads those.
#pragma once

#include "bundle/record.h"

typedef enum {
#define REASON(name, class, sentence) name,
#include "judge/reasons.def"
#undef REASON
    REASON_COUNT
} Reason;

// What a doubt means for the exit code. Nothing else about a reason bears on that.
typedef enum {
    NO_CLASS,  // a pass, a note, or a part of another sentence
    NOT_ASKED, // the user's options left the evidence out. Never a bad night
    NOT_SHOWN, // the evidence is missing. A bad night if the series had it before
    ADVERSE,   // something was measured, and looks wrong. Exits 5, and is a bad night
    AS_CAUSE,  // its cause has the class
} FindingClass;

// From mildest to worst. A check keeps the first of its worst findings.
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

// Strings are borrowed. What the texts and numbers mean is shown by the reason's sentence.
typedef struct Finding {
    Reason reason;
    CheckStatus status;
    Blame blame;
    ProcessName who, other;
    const char *texts[4];
    double numbers[4];
    const struct Finding *cause; // that explains this one, or NULL
    double
        extent; // of a check's fault: the largest finding_size of its kind, or how many processes failed so
} Finding;
typedef LIST(const Finding *) Findings;

// Makes a sentence that belongs to the arena. The layers below report/ are handed one of these.
typedef const char *Describe(Arena *a, const Finding *finding);

// A finding in the arena: its reason, then any other fields by name.
#define FINDING(a, ...) finding_new(a, (Finding){.reason = __VA_ARGS__})
const Finding *finding_new(Arena *a, Finding finding);
// A copy that shares nothing. NULL stays NULL.
const Finding *finding_copy(Arena *a, const Finding *finding);
FindingClass finding_class(const Finding *finding);
// Equal for two findings that tell of the same thing, in whichever process.
int finding_kind(const Finding *finding);
// How bad its measurement is, where larger is worse; 0 if it has none.
double finding_size(const Finding *finding);
// Whether it tells of one process that failed.
bool finding_is_failure(const Finding *finding);
// A stable name for its reason, such as "unlike-the-host". It belongs to the arena.
const char *finding_name(Arena *a, const Finding *finding);
// The first that is not NULL.
const Finding *either(const Finding *one, const Finding *other);
