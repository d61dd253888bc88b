// The CPU's logits are cached, since they repeat exactly and cost more than all other scoring.
#pragma once

#include "bundle/record.h"
#include "outputs/logits/io/file.h"
#include "store/cache.h"

// The cache key: a hash of everything that decides which logits `process` would save on that machine. It
// belongs to `a`.
const char *reference_key(Arena *a, const Record *record, const Machine *machine, const Process *process,
                          const char *text);
// Fills in *process, and the path of its logits in *file, from the cache. Returns false if they are not
// cached.
bool reference_recall(Arena *a, const Cache *cache, const char *key, const ScoreMode *mode, Process *process,
                      LogitsFile *file);
// Copies the logits into the cache, and evicts the oldest entry if the cache is full. A failure to copy is
// ignored.
void reference_keep(Arena *a, const Cache *cache, const char *key, const Process *process, LogitsFile file);
