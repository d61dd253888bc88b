// Collecting what the output checks need. The judge says which steps the record still lacks, and one loop
// here takes them until it lacks none. So a run that is resumed goes on by the same steps as any other.
#pragma once

#include "collect/collector.h"
#include "judge/output_check.h"

// The hooks of an output check that do I/O. They live in outputs/NAME/io/, and the pure ones are in
// judge/output_check.h. All but `take` may be NULL.
typedef struct OutputIo {
    // Refuses options that contradict the plan.
    bool (*check_request)(const Setup *setup, Error *err);
    // Called once the plan is staged. It writes into the record what the run will check, and stages what that
    // needs.
    bool (*prepare)(Record *record, Staging *staging, Error *err);
    // Does work that needs only the host, and leaves the result in the cache. It runs in a process of its own
    // while the guest is given its files, so nothing that it adds to the record is kept.
    void (*work_ahead)(Collector *c);
    // Takes the first of the pending steps, and as many more as it can do at once.
    bool (*take)(Collector *c, Steps steps, Error *err);
    // Called once everything is collected.
    void (*finish)(Setup *setup, const Staging *staging);
} OutputIo;

// Each of these calls its hook in every output check that applies to the plan.
bool outputs_check_request(const Setup *setup, Error *err);
bool outputs_prepare(Record *record, Staging *staging, Error *err);
void outputs_work_ahead(Collector *c);
bool collect_pending(Collector *c, Moment moment, Error *err);
void outputs_finish(Setup *setup, const Staging *staging);
