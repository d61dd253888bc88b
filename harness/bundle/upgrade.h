// Old formats end here. Nothing else knows that a record was not made today. Results belong to the arena.
#pragma once

#include "bundle/record.h"

// What a manifest's plan gets where it is silent.
extern const PlanDefaults upgrade_plan_defaults;

// Fills in what the record's format lacked.
void upgrade(Arena *a, Record *record);
// Makes the record count its samples as the judge of those rules did. Gives a sentence on how that differs
// from today, or NULL if it does not.
const char *upgrade_as_counted(Record *record, int rules);
// Why today's processes can't be added to those of an unfinished record, or NULL.
const char *upgrade_why_not_resumed(const Record *record);
