// The surroundings of a run, such as its macOS, build and settings. A change in them may explain a change in
// speed. Returned values belong to the arena.
#pragma once

#include "judge/judgement.h"

typedef enum {
    FACT_HOST_OS,
    FACT_GUEST_OS,
    FACT_IMAGE,
    FACT_MANAGER,
    FACT_BUILD,
    FACT_BUILD_FILES,
    FACT_MODEL,
    FACT_SHIM,
    FACT_PROFILE,
    FACT_GUEST_SIZE,
    FACT_PREFERENCE,
    FACT_SETTINGS,
    FACT_CAPABILITIES, // one for each arm
    FACT_FILE,         // one for each of the plan's files
} FactKind;

// Something that could explain a change in speed. Each of a run's facts has a different name.
typedef struct {
    FactKind kind;
    const char *name, *value;
    // For FACT_SETTINGS, the bundle's format number. Formats redact differently, so the same settings may be
    // spelt differently in two of them.
    int redaction;
} Fact;
typedef LIST(Fact) Facts;

// One fact of the environment that is not as it was.
typedef struct {
    const char *what, *before, *now;
    FactKind kind;
} Difference;
typedef LIST(Difference) Differences;

// describe_environment adds the run's facts, and describe_traits adds short labels such as "M1 Ultra". Both
// add copies, which share no memory with the judgement.
void describe_environment(Arena *a, const Judgement *j, Facts *facts);
void describe_traits(Arena *a, const Judgement *j, Pairs *traits);
// Returns the fields that identify a run, under the keys bundle, model, chip, host_os, guest_os, build and
// created. A value may be NULL.
Pairs origin_of(Arena *a, const Judgement *j, const char *name);
// NULL when there is none of that name.
Fact *fact_named(Facts facts, const char *name);
// The facts whose values differ. A fact that only one side has does not count as a change.
Differences environment_changes(Arena *a, Facts before, Facts now);
// Such as "b10167", or "b10400, unpinned"; NULL if there is no build. It belongs to the judgement's arena.
const char *build_label(const Judgement *j);
// Adds the settings that the benchmark printed beside its figures, such as flash_attn. An import has no plan,
// so these are all that is known of how it ran.
void describe_reported(Arena *a, const Judgement *j, Facts *facts);
