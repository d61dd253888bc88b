// Collects the evidence that the output checks need. The judge lists the steps that the record still lacks,
// and a loop here runs them until none is left. So a resumed run needs no special handling.
#pragma once

#include "collect/collector.h"
#include "judge/output_check.h"

// The hooks of an output check that do I/O. They live in outputs/NAME/io/, and the pure ones are in
// judge/output_check.h. All but `take` may be NULL.
typedef struct OutputIo {
    // Refuses options that contradict the plan.
    bool (*check_request)(const Setup *setup, Error *err);
    // Called once the plan's files are staged. It records what the run will check, and stages any files that
    // the check needs.
    bool (*prepare)(Record *record, Staging *staging, Error *err);
    // Does work that needs only the host, and leaves the result in the cache. It runs in a child process
    // while files are copied to the guest, so nothing that it adds to the record is kept.
    void (*work_ahead)(Collector *c);
    // Carries out the first of the pending steps, and any others that it can do at the same time.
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
