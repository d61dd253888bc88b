#include "collect/pending.h"

#include <stdint.h>

static bool has_work(const OutputCheck *check, const Plan *plan) {
    return check->io && check->applies(plan);
}

bool outputs_check_request(const Setup *setup, Error *err) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if (has_work(*check, setup->plan) && (*check)->io->check_request &&
            !(*check)->io->check_request(setup, err))
            return false;
    return true;
}

bool outputs_prepare(Record *record, Staging *staging, Error *err) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if (has_work(*check, &record->plan) && (*check)->io->prepare &&
            !(*check)->io->prepare(record, staging, err))
            return false;
    return true;
}

void outputs_work_ahead(Collector *c) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if (has_work(*check, &c->record->plan) && (*check)->io->work_ahead)
            (*check)->io->work_ahead(c);
}

static size_t evidence_count(const Record *record) {
    return record->untimed.count + record->divergences.count;
}

// Takes the check's pending steps until none is left. It also stops if a step adds nothing to the record,
// which means that the step can't be taken, as when the build has no scorer.
static bool collect_for(Collector *c, const OutputCheck *check, Moment moment, Error *err) {
    bool ok = true;
    for (size_t had = SIZE_MAX; ok && !c->is_full && had != evidence_count(c->record);) {
        Arena a = {0};
        had = evidence_count(c->record);
        Steps steps = check->pending(&a, c->record, moment);
        ok = !steps.count || check->io->take(c, steps, err);
        arena_free(&a);
    }
    return ok;
}

bool collect_pending(Collector *c, Moment moment, Error *err) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if (has_work(*check, &c->record->plan) && !collect_for(c, *check, moment, err))
            return false;
    return true;
}

void outputs_finish(Setup *setup, const Staging *staging) {
    for (const OutputCheck *const *check = output_checks; *check; check++)
        if (has_work(*check, setup->plan) && (*check)->io->finish)
            (*check)->io->finish(setup, staging);
}
