// A plan's "workloads", for the engines that count tokens.
#pragma once

#include "plan/plan.h"

// As llama-bench names a test: pp512, tg128, pp512+tg128 @ d512. It belongs to the arena.
const char *workload_name(Arena *a, int prompt, int generate, int depth);
// One entry of the list, which may have these space-separated `keys`.
Workload workload_read(JsonReader *r, const Json *entry, const char *keys);
// Adds it to the plan, if its name is sound and new. `entry` is blamed if not.
void workload_add(JsonReader *r, Plan *plan, const Json *entry, Workload workload);
// Fails unless the plan has a model and a workload.
void workloads_require(JsonReader *r, const Plan *plan);
// Reads the list for an engine that takes one prompt and one generation, in one process.
void workloads_read_pair(JsonReader *r, Plan *plan);
// Makes the document's "workloads" those of a list such as "pp512,tg128@d1024".
bool workloads_put(Arena *a, Json *document, const char *list, Error *err);
