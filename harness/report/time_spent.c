#include "report/time_spent.h"

#include "engine/engine.h"

#include <math.h>

// The time that a trial's samples account for. The rest of it went to loading and warming up.
static double timed_seconds(const Judgement *j, const Observed *trial) {
    double seconds = 0;
    EACH (row, trial->output.rows)
        EACH (workload, j->plan->workloads)
            EACH (sample, row->samples)
                if (equal(workload->name, row->workload) && !trial->failure)
                    seconds += (workload->prompt + workload->generate) / *sample;
    return seconds > 0 && engine_of(j->plan)->samples_cover_work ? fmin(seconds, trial->process->seconds)
                                                                 : trial->process->seconds;
}

void add_time_spent(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    double timed = 0, loading = 0, scoring = 0, waiting = 0;
    if (j->record->imported)
        return;
    EACH (trial, j->trials) {
        timed += timed_seconds(j, trial);
        loading += trial->process->seconds - timed_seconds(j, trial);
        waiting += trial->process->waited_seconds;
    }
    EACH (process, j->record->untimed)
        scoring += process->cached ? 0 : process->seconds;
    const char *rest = isnan(j->record->copying_seconds)
                           ? ""
                           : format(a, ", waiting %s, copying and hashing %s", human_duration(a, waiting),
                                    human_duration(a, j->record->copying_seconds));
    doc_text(doc, PARAGRAPH, "Time: trials %s, loading and warm-up %s, probes and scoring %s%s.",
             human_duration(a, timed), human_duration(a, loading), human_duration(a, scoring), rest);
}
