// Reading a whole plan: the keys that every plan has, and those of its engine. Everything belongs
// to the arena.
#pragma once

#include "plan/plan.h"

#define BUILTIN_PLANS "rehearsal tinyllama gemma muse mlx kernels"

// From the command line. Zero changes nothing.
typedef struct {
    const char *arms, *profile, *build, *workloads;
    Strings env; // each NAME=VALUE
    bool without_host, rehearsal;
    bool quick; // the fewest rounds that can certify, with few samples
    int rounds, samples, timeout, context;
} Overrides;

// Reads the object `source` of an open document. A plan made for an import has no workloads.
void plan_read(JsonReader *r, const Json *source, const PlanDefaults *defaults, bool imported, Plan *plan);
// `name` is a built-in plan or a file.
bool plan_load(Arena *a, const char *name, Plan *plan, Error *err);
// Reads the plan again from `document`, an edited copy of its source. `cause` starts any error.
bool plan_amend(Arena *a, Plan *plan, const Json *document, const char *cause, Error *err);
bool plan_override(Arena *a, Plan *plan, const Overrides *overrides, Error *err);
// `name` must be a plain one, and is borrowed.
void plan_rename(Arena *a, Plan *plan, const char *name);
// The plan's document with every default filled in, as a bundle keeps it.
Json *plan_resolved(Arena *a, const Plan *plan);

// One sample for stock and three for the other arms, since a stock sample takes over ten times as long.
void put_lean_samples(Json *document);
