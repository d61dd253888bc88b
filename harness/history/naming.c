#include "history/naming.h"

#include "base/clock.h"
#include "history/series.h"

#include <math.h>

// Returns a partial summary of a run that has not been measured yet, with enough in it to find the run's
// series.
static Summary foreseen(Arena *a, const Run *run) {
    const Plan *plan = &run->record.plan;
    const ModelPin *pin = NULL;
    Error absent;
    if (plan->model && !lock_model(a, &run->setup.lock, plan->model, &pin, &absent))
        pin = NULL;
    // The command lines of earlier nights were redacted, so this run's must be redacted too before they are
    // compared.
    Redactor redactor = {.arena = a};
    redactor_know_self(&redactor);
    redactor_spare(&redactor, &run->record);
    Plan sealed = *plan;
    sealed.command = copy_strings(a, plan->command);
    EACH (word, sealed.command)
        *word = redact_shapes(&redactor, *word);
    const char *model = pin ? model_digest(a, pin) : NULL;
    return (Summary){.plan = plan->name,
                     .order = INFINITY,
                     .rehearsal = plan->rehearsal,
                     .asked = series_asked(a, &run->record, &sealed, model),
                     .model_sha256 = model};
}

// Returns the nights whose series `run` may join. If another of tonight's runs has already joined a series
// with a different model from `run`'s, that series is left out.
static Summaries not_taken(Arena *a, Summaries nights, Summaries tonight, const Summary *run) {
    Summaries left = {0};
    EACH (night, nights) {
        bool is_taken = false;
        EACH (other, tonight)
            is_taken |= equal(other->asked.series, night->asked.series) &&
                        !equal(other->model_sha256, run->model_sha256);
        if (!is_taken)
            PUSH(a, left, *night);
    }
    return left;
}

static bool has_name(Summaries nights, const char *plan) {
    EACH (night, nights)
        if (!night->failure && equal(night->plan, plan))
            return true;
    return false;
}

void history_name_runs(Arena *a, Summaries nights, Batch batch) {
    Summaries tonight = {0};
    nights.capacity = nights.count; // makes PUSH copy the list, so that the caller's is not changed
    EACH (entry, batch) {
        Record *record = &entry->run->record;
        Plan *plan = &record->plan;
        if (!plan->source) {
            EACH (night, nights)
                plan->name = equal(night->asked.request, record->request) ? night->plan : plan->name;
            continue;
        }
        Summary run = foreseen(a, entry->run);
        const Summary *kin = series_nearest(not_taken(a, nights, tonight, &run), &run);
        if (kin && is_named_for_work(a, plan))
            plan_rename(a, plan, kin->plan);
        else if (is_named_for_work(a, plan) && has_name(nights, plan->name))
            plan_rename(a, plan, format(a, "%.41s-%.*s", plan->name, REQUEST_MARK, record->request));
        run.plan = plan->name;
        run.asked.series =
            kin ? kin->asked.series
                : format(a, "%s-%s-%.12s", plan->name, record->request, or_else(run.model_sha256, ""));
        if (entry->run->setup.request->history)
            record->position.series = run.asked.series;
        PUSH(a, tonight, run);
        PUSH(a, nights, run);
    }
}

void history_set_position(Arena *a, Summaries nights, Record *record) {
    bool damaged = false, has_baseline = false;
    EACH (night, nights) {
        damaged |= night->damage != NULL;
        has_baseline |= is_usable(night) && equal(night->plan, record->plan.name) &&
                        (!night->baseline_lost || night->accepted);
        record->position.follows = fmax(record->position.follows, night->order);
    }
    record->position.baseline_lost = damaged && !has_baseline;
    if (record->position.follows > clock_wall() + 60)
        inform("warning: this machine's clock is behind the date of the last night, %s; tonight still counts "
               "as the latest",
               utc_time(a, record->position.follows));
}
