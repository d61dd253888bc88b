#include "compare/published.h"

#include "engine/plan_reading.h"
#include "judge/identity.h"

#include <math.h>

// A figure is reproduced when its whole interval lies between 0.9 and 1/0.9 times the published figure.
static const double tolerance = 0.9;

static bool same_model(const Judgement *j, const Published *table) {
    return j->model_sha256 && table->model_sha256 ? equal(j->model_sha256, table->model_sha256)
                                                  : equal(j->model, table->model);
}

const Published *published_for(Arena *a, const Judgement *j) {
    Strings names = split(a, BUILTIN_PLANS, ' ');
    EACH (name, names) {
        Plan *plan = NEW(a, Plan, 1);
        Error never;
        if (plan_load(a, *name, plan, &never) && plan->published.source && plan->engine == j->plan->engine &&
            same_model(j, &plan->published))
            return &plan->published;
    }
    return j->plan->published.source ? &j->plan->published : NULL;
}

static const Finding *mismatch(Arena *a, const Judgement *j, const Published *table) {
    if (!table)
        return FINDING(a, NOTHING_PUBLISHED);
    if (j->plan->rehearsal)
        return FINDING(a, PUBLISHED_REHEARSAL);
    if (!equal(j->chip, table->chip))
        return FINDING(a, PUBLISHED_OTHER_CHIP, .texts = {or_else(j->chip, "an unknown chip"), table->chip});
    if (!same_model(j, table))
        return FINDING(a, PUBLISHED_OTHER_MODEL);
    if (!same_build(j->build, table->build))
        return FINDING(a, PUBLISHED_OTHER_BUILD, .texts = {j->build, table->build});
    return NULL;
}

static void differs(Arena *a, Comparison *c, const char *what, const char *published, const char *now) {
    if (!published || !now || equal(published, now))
        return;
    EACH (listed, c->changed)
        if (equal(listed->what, what) && equal(listed->now, now))
            return;
    PUSH(a, c->changed, (Difference){.what = what, .before = published, .now = now});
}

static const char *count_text(Arena *a, double count) {
    return isnan(count) ? NULL : format(a, "%g", count);
}

static void list_differences(Arena *a, const Judgement *j, const Published *table, Comparison *c) {
    const Machine *guest = record_guest(j->record), *host = record_host(j->record);
    differs(a, c, "chip", table->chip, j->chip);
    if (!same_model(j, table))
        differs(a, c, "model", j->model_sha256 ? table->model_sha256 : table->model,
                or_else(j->model_sha256, j->model));
    if (!same_build(j->build, table->build))
        differs(a, c, "build", table->build, j->build);
    if (table->method_differs && !j->record->imported)
        PUSH(a, c->notes, FINDING(a, METHOD_DIFFERS, .texts = {table->method_differs}));
    if (j->record->imported)
        PUSH(a, c->notes, FINDING(a, PUBLISHED_IMPORT));
    if (host) {
        differs(a, c, "GPU cores", count_text(a, table->gpu_cores), count_text(a, host->gpu_cores));
        differs(a, c, "host OS", table->host_os, host->os_version);
    }
    if (guest) {
        differs(a, c, "guest OS", table->guest_os, guest->os_version);
        differs(a, c, "guest cores", count_text(a, table->guest_cores), count_text(a, guest->cores));
        differs(a, c, "guest memory in GiB", count_text(a, table->guest_memory_gib),
                count_text(a, guest->memory_bytes / 0x1p30));
        differs(a, c, "image", table->image, guest->image);
    }
    if (table->shim_sha256 && j->shim_sha256)
        differs(a, c, "shim build", format(a, "%.12s", table->shim_sha256),
                format(a, "%.12s", j->shim_sha256));
    const ShimProfile *profile = &j->plan->core[UNLOCKED].shim;
    differs(a, c, "shim profile", "1009/65536",
            format(a, "%d/%.0f", profile->family_max, profile->threadgroup_memory));
    EACH (variable, j->plan->core[STOCK].env)
        differs(a, c, variable->key, "unset", variable->value);
    EACH (trial, j->trials)
        EACH (row, trial->output.rows)
            EACH (setting, table->settings)
                if (trial->arm->role != EXTRA)
                    differs(a, c, setting->key, setting->value, pair_value(row->settings, setting->key));
    if (!j->record->imported && !isnan(table->samples))
        differs(a, c, "rounds x samples", format(a, "1 x %g", table->samples),
                format(a, "%d x %d", j->plan->rounds, j->plan->core[UNLOCKED].samples));
}

static Change against_constant(const Summary *now, const char *workload, const char *arm, double published) {
    const Figure *figure = summary_figure(now, workload, arm);
    Change change = {.workload = workload,
                     .arm = arm,
                     .unit = equal(arm, SPEEDUP) ? "x" : "",
                     .before = published,
                     .now = NAN,
                     .ratio = no_estimate,
                     .outcome = INCONCLUSIVE,
                     .decides = true};
    if (!figure)
        return change;
    Estimate m = figure->median;
    Estimate ratio = figure->lower_is_better
                         ? (Estimate){published / m.value, published / m.high, published / m.low}
                         : (Estimate){m.value / published, m.low / published, m.high / published};
    change.unit = figure->unit;
    change.now = m.value;
    change.ratio = ratio;
    if (ratio.low >= tolerance && ratio.high <= 1 / tolerance)
        change.outcome = REPRODUCED;
    else if (ratio.high < tolerance || ratio.low > 1 / tolerance)
        change.outcome = DIFFERENT;
    else
        change.more_rounds = rounds_to_settle(
            ratio,
            ratio.low < tolerance && (ratio.value < 1 || ratio.high <= 1 / tolerance) ? tolerance
                                                                                      : 1 / tolerance,
            figure->scores.count ? figure->scores.count : 1);
    change.decides = !figure->is_shortened || change.outcome == DIFFERENT;
    return change;
}

Comparison compare_published(Arena *a, const Judgement *j) {
    const Published *table = published_for(a, j);
    Summary now = summarize(a, j, "");
    Comparison c = {
        .kind = AGAINST_PUBLISHED, .against = table ? table->source : NULL, .reason = mismatch(a, j, table)};
    if (c.reason)
        c.outcome = NOT_COMPARABLE;
    for (size_t i = 0; table && i < table->rows.count; i++) {
        const PublishedRow *row = &table->rows.at[i];
        for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
            if (!isnan(row->medians[role]))
                PUSH(a, c.changes,
                     against_constant(&now, row->workload, role_names[role], row->medians[role]));
        const Figure *unlocked = summary_figure(&now, row->workload, "unlocked");
        double speedup = row->medians[UNLOCKED] / row->medians[STOCK];
        if (!isnan(speedup))
            PUSH(a, c.changes,
                 against_constant(&now, row->workload, SPEEDUP,
                                  unlocked && unlocked->lower_is_better ? 1 / speedup : speedup));
    }
    if (table)
        list_differences(a, j, table, &c);
    conclude(a, &c, &now);
    if (j->speeds == SPEEDS_ROUGH && (c.outcome == REPRODUCED || c.outcome == DIFFERENT))
        set_figures_aside(&c, FINDING(a, SPEEDS_ARE_ROUGH, .cause = j->why_rough));
    return c;
}
