// The CPU's logits are cached, since they repeat exactly and cost more than all other scoring.
#pragma once

#include "bundle/record.h"
#include "outputs/logits/io/file.h"
#include "store/cache.h"

// A name for everything that decides what `process` would save on that machine. It belongs to `a`.
const char *reference_key(Arena *a, const Record *record, const Machine *machine, const Process *process,
                          const char *text);
// Fills in the process and the place of its logits from the cache. False if they are not there.
bool reference_recall(Arena *a, const Cache *cache, const char *key, const ScoreMode *mode, Process *process,
                      LogitsFile *file);
// Copies the logits into the cache, if it has room, and lets the oldest go.
void reference_keep(Arena *a, const Cache *cache, const char *key, const Process *process, LogitsFile file);
