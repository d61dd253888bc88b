// What a run was asked to do, as ids that can be compared between runs. Results belong to the arena.
#pragma once

#include "bundle/record.h"

typedef struct {
    const char *request;    // of the user's words; NULL before format 3
    const char *work;       // of the model and any typed words, as a manifest of any format has them
    const char *series;     // NULL until a history has admitted the run
    bool has_words;         // words after "--" say what the work is, so other words are other work
    bool withholds;         // some of its words or variables
    bool id_covers_secrets; // see Record
} Asked;

// `model` is the hash of the plan's model, or NULL.
Asked series_asked(Arena *a, const Record *record, const Plan *plan, const char *model);
// Whether the harness named the plan, after a command or a model.
bool is_named_for_work(Arena *a, const Plan *plan);
