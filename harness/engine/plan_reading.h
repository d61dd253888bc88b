// Reading a whole plan: the keys that every plan has, and those of its engine. Everything belongs
// to the arena.
#pragma once

#include "plan/plan.h"

#define BUILTIN_PLANS "rehearsal tinyllama gemma muse mlx kernels tune"

// Changes to a plan that come from the command line. A field that is zero or NULL changes nothing.
typedef struct {
    const char *arms, *profile, *build, *workloads;
    Strings env;   // each NAME=VALUE
    Strings tries; // the values of --try, each with flags or variables to time
    bool without_host, rehearsal;
    bool quick; // the fewest rounds that can certify, with few samples
    int rounds, samples, timeout, context;
} Overrides;

// Reads the object `source` of an open document. A plan made for an import has no workloads.
void plan_read(JsonReader *r, const Json *source, const PlanDefaults *defaults, bool imported, Plan *plan);
// `name` is a built-in plan or a file.
bool plan_load(Arena *a, const char *name, Plan *plan, Error *err);
// Reads the plan again from `document`, an edited copy of its source. Any error message starts with `cause`.
bool plan_amend(Arena *a, Plan *plan, const Json *document, const char *cause, Error *err);
bool plan_override(Arena *a, Plan *plan, const Overrides *overrides, Error *err);
// `name` is borrowed. It is not checked here, so it must already be valid as a plan's name.
void plan_rename(Arena *a, Plan *plan, const char *name);
// The plan's document with every default filled in, as a bundle keeps it.
Json *plan_resolved(Arena *a, const Plan *plan);

// Sets the plan's samples to one for stock and three for the other arms, since a stock sample takes over ten
// times as long.
void put_lean_samples(Json *document);
