// A plan's "workloads", for the engines that count tokens.
#pragma once

#include "plan/plan.h"

// As llama-bench names a test: pp512, tg128, pp512+tg128 @ d512. It belongs to the arena.
const char *workload_name(Arena *a, int prompt, int generate, int depth);
// Reads one entry of the list, which may have only these space-separated `keys`.
Workload workload_read(JsonReader *r, const Json *entry, const char *keys);
// Adds the workload to the plan. If its name is invalid or already taken, the error points at `entry`.
void workload_add(JsonReader *r, Plan *plan, const Json *entry, Workload workload);
// Fails unless the plan has a model and a workload.
void workloads_require(JsonReader *r, const Plan *plan);
// Reads the list for an engine that takes one prompt and one generation, in one process.
void workloads_read_pair(JsonReader *r, Plan *plan);
// Sets the document's "workloads" from a list such as "pp512,tg128@d1024".
bool workloads_put(Arena *a, Json *document, const char *list, Error *err);
