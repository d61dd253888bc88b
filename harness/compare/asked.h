// What a run was asked to do, as ids that can be compared between runs. Returned values belong to the arena.
#pragma once

#include "bundle/record.h"

typedef struct {
    const char *request; // the id of what the user typed; NULL before format 3
    // A hash of the model and of any words after "--". It can be computed from a manifest of any format.
    const char *work;
    const char *series; // the key of its series; NULL until a history has given it one
    // Whether the words after "--" define the work. If they do, a run with other words measures something
    // else.
    bool has_words;
    bool withholds; // some of its words or variables were withheld as secrets
    // `request` was computed from words that are now withheld as secrets, so the same request may get another
    // id today.
    bool id_covers_secrets;
} Asked;

// `model` is the hash of the plan's model, or NULL.
Asked series_asked(Arena *a, const Record *record, const Plan *plan, const char *model);
// Whether the harness made up the plan's name from a command or a model, rather than reading it from a plan.
bool is_named_for_work(Arena *a, const Plan *plan);
