// Converts a record of an old format to the present one, so that no other code has to know about old formats.
// Returned values belong to the arena.
#pragma once

#include "bundle/record.h"

// The defaults for the settings that a manifest's plan leaves out.
extern const PlanDefaults upgrade_plan_defaults;

// Fills in what the record's format lacked.
void upgrade(Arena *a, Record *record);
// Makes the judge count the record's samples as version `rules` of the judging rules did. Returns a sentence
// on how that differs from the present rules, or NULL if it does not.
const char *upgrade_as_counted(Record *record, int rules);
// Why this release can't resume an unfinished record; NULL if it can.
const char *upgrade_why_not_resumed(const Record *record);
