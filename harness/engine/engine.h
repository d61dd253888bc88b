// An engine is a benchmark program: how to call it and how to read what it prints. Nothing above
// this layer knows one engine from another. Results belong to the arena.
#pragma once

#include "engine/output.h"
#include "engine/scorer.h"

typedef struct {
    const char *name;
    const char *plan_keys; // its own, beside those of every plan
    // Reads those keys into the plan's workloads, groups and command.
    void (*read_plan)(JsonReader *r, const PlanDefaults *defaults, Plan *plan);
    // Writes the defaults that reading took into a copy of the plan's document.
    void (*put_defaults)(const Plan *plan, Json *document);
    // Edits that document for machines of so few cores. False if the plan stays as it is. May be NULL.
    bool (*fit_cores)(const Plan *plan, int cores, Json *document);
    bool logs_capabilities;   // otherwise the probe and the shim's status line are the proof
    bool samples_cover_work;  // all the rest of a trial is loading and warming up
    const char *verbose_flag; // that makes it say why the GPU failed; or NULL
    const Scorer *scorer;     // NULL if it has none
    BuildSpec (*build_spec)(const Plan *plan);
    bool (*command)(Arena *a, const Plan *plan, const StagedBuild *build, int group, int samples,
                    Strings *argv, Error *err);
    void (*read)(Arena *a, const Plan *plan, const Printed *printed, Output *output);
    // Whether an imported file is this engine's; NULL if it has no format of its own.
    bool (*recognises)(const char *json);
} Engine;

// One row for each engine. Its file defines engine_NAME.
#define ENGINES(ROW) ROW(llama_bench) ROW(mlx) ROW(command) ROW(server)

#define DECLARE_ENGINE(name) extern const Engine engine_##name;
ENGINES(DECLARE_ENGINE)

// Ends with NULL.
extern const Engine *const engines[];

const Engine *engine_of(const Plan *plan);
const Engine *engine_recognising(const char *json);
// Reads with the engine, then checks the rows and samples against what the group asked for.
Output engine_read(Arena *a, const Plan *plan, const Printed *printed);
