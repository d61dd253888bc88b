// A plan's "workloads", for the engines that count tokens.
#pragma once

#include "plan/plan.h"

// Names a workload as llama-bench does, such as pp512, tg128 or pp512+tg128 @ d512. The name belongs to the
// arena.
const char *workload_name(Arena *a, int prompt, int generate, int depth);
// Reads one entry of "workloads". `keys` lists the keys that the entry may have, separated by spaces.
Workload workload_read(JsonReader *r, const Json *entry, const char *keys);
// Adds the workload to the plan. If its name is invalid or already taken, the error points at `entry`.
void workload_add(JsonReader *r, Plan *plan, const Json *entry, Workload workload);
// Fails unless the plan has a model and a workload.
void workloads_require(JsonReader *r, const Plan *plan);
// Reads "workloads" for an engine that times exactly one prompt and then one generation, in one process.
void workloads_read_pair(JsonReader *r, Plan *plan);
// Sets the document's "workloads" from a list such as "pp512,tg128@d1024".
bool workloads_put(Arena *a, Json *document, const char *list, Error *err);
