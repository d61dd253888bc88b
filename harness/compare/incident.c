#include "compare/incident.h"

#include <math.h>

// Thresholds for deciding which arms share a fall. An arm fell too if it lost over 55% of what the worst arm
// lost, and held steady if it lost under 45%. With a 10% fall and 2% of noise, a wrong answer takes an error
// of over three standard deviations.
static const double fell_share = 0.55, held_share = 0.45;
// During an incident, a further fall must be this large, as a log ratio, to count as a new step. That is over
// three times the noise in the difference of two nights.
static const double second_step = 0.07;

// An arm's shift is log(speed / baseline speed), so a fall is negative. It is NAN if the arm was not
// measured.
typedef struct {
    double arms[CORE_ARM_COUNT];
} Shifts;

typedef struct {
    Facts known;        // the latest value of each fact of the environment
    LIST(size_t) sound; // the nights with figures to trust
    Incident incident;  // the ongoing incident; it has no steps if there is none
    size_t step_began;  // the position in `sound` of the first night of the latest fall
} Timeline;

typedef struct {
    Arena *arena;
    Summaries nights;
    Comparison *comparisons;
} Replay;

static bool workload_regressed(const Comparison *c, const char *workload) {
    EACH (change, c->changes)
        if (change->decides && change->outcome == REGRESSED && equal(change->workload, workload))
            return true;
    return false;
}

// Each arm's shift on the night of `c`, averaged over the workloads that regressed on the night of `bad`.
static Shifts shifts_of(const Comparison *c, const Comparison *bad) {
    Shifts shifts;
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        double sum = 0, count = 0;
        EACH (change, c->changes)
            if (change->role == role && workload_regressed(bad, change->workload)) {
                sum += log(change->ratio.value);
                count++;
            }
        shifts.arms[role] = count > 0 ? sum / count : NAN;
    }
    return shifts;
}

static Role worst_arm(Shifts shifts) {
    return isnan(shifts.arms[UNLOCKED]) || shifts.arms[HOST] < shifts.arms[UNLOCKED] ? HOST : UNLOCKED;
}

static Layer layer_of(Shifts shifts) {
    double worst = shifts.arms[worst_arm(shifts)];
    bool fell[CORE_ARM_COUNT], held[CORE_ARM_COUNT];
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        fell[role] = shifts.arms[role] < fell_share * worst;
        held[role] = shifts.arms[role] > held_share * worst;
    }
    if (fell[HOST] && fell[UNLOCKED])
        return LAYER_BUILD_OR_HOST;
    if (fell[HOST] && held[UNLOCKED])
        return LAYER_HOST;
    if (!fell[UNLOCKED] || !held[HOST])
        return LAYER_UNSURE;
    if (fell[STOCK])
        return LAYER_GUEST;
    return held[STOCK] ? LAYER_SHIM : LAYER_GUEST_OR_SHIM;
}

static bool has_changed(Differences changed, FactKind kind) {
    EACH (difference, changed)
        if (difference->kind == kind)
            return true;
    return false;
}

static bool could_be_cause(Differences changed, const Difference *difference, Layer layer) {
    bool host_fell = layer == LAYER_BUILD_OR_HOST || layer == LAYER_HOST;
    switch (difference->kind) {
    case FACT_CAPABILITIES:
        return false; // a change in capabilities is always the effect of some other change
    case FACT_BUILD_FILES:
        return !has_changed(changed, FACT_BUILD);
    case FACT_IMAGE:
        return !host_fell && !has_changed(changed, FACT_GUEST_OS);
    case FACT_GUEST_OS:
    case FACT_MANAGER:
    case FACT_SHIM:
    case FACT_PROFILE:
    case FACT_GUEST_SIZE:
    case FACT_PREFERENCE:
        return !host_fell;
    case FACT_HOST_OS:
    case FACT_BUILD:
    case FACT_MODEL:
    case FACT_SETTINGS:
    case FACT_FILE:
        break;
    }
    return true;
}

bool step_is_mishap(const IncidentStep *step) {
    return step->night->failure;
}

const IncidentStep *incident_main_step(const Incident *incident) {
    EACH (step, incident->steps)
        if (!step_is_mishap(step))
            return step;
    return &LAST(incident->steps);
}

static void add_step(Arena *a, Timeline *line, IncidentStep step) {
    size_t causes = 0;
    if (step.before && !step_is_mishap(&step))
        step.changed = environment_changes(a, step.before->environment, step.night->environment);
    EACH (difference, step.changed)
        if (could_be_cause(step.changed, difference, step.layer))
            step.culprit = ++causes == 1 ? difference : NULL;
    PUSH(a, line->incident.steps, step);
}

// Each arm's mean shift over the sound nights since the latest fall.
static Shifts level_of(const Replay *r, const Timeline *line, const Comparison *bad) {
    Shifts level;
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++) {
        double sum = 0, count = 0;
        for (size_t i = line->step_began; i < line->sound.count; i++) {
            double shift = shifts_of(&r->comparisons[line->sound.at[i]], bad).arms[role];
            sum += isnan(shift) ? 0 : shift;
            count += !isnan(shift);
        }
        level.arms[role] = count > 0 ? sum / count : NAN;
    }
    return level;
}

static bool has_step(const Incident *incident, Outcome outcome) {
    EACH (step, incident->steps)
        if (step->outcome == outcome)
            return true;
    return false;
}

// Adds a step for a fall in speed. Returns false, and adds none, if the night is no worse than the incident's
// earlier nights.
static bool add_fall(const Replay *r, Timeline *line, size_t index) {
    const Comparison *c = &r->comparisons[index];
    Shifts shifts = shifts_of(c, c);
    bool is_further = has_step(&line->incident, REGRESSED);
    Shifts level = is_further ? level_of(r, line, c) : (Shifts){{0}};
    for (Role role = STOCK; role < CORE_ARM_COUNT; role++)
        shifts.arms[role] -= level.arms[role];
    Role worst = worst_arm(shifts);
    if (is_further && !(shifts.arms[worst] < -second_step))
        return false;

    // A fall near the alarm threshold may go unnoticed for a night or two. So to find the last night before
    // the fall, skip back over the nights that already showed half of it.
    size_t before = line->sound.count;
    while (!is_further && before > 1 &&
           shifts_of(&r->comparisons[line->sound.at[before - 1]], c).arms[worst] < shifts.arms[worst] / 2)
        before--;
    line->step_began = line->sound.count;
    add_step(r->arena, line,
             (IncidentStep){.night = &r->nights.at[index],
                            .before = before ? &r->nights.at[line->sound.at[before - 1]] : NULL,
                            .outcome = REGRESSED,
                            .size = exp(shifts.arms[worst]),
                            .layer = layer_of(shifts)});
    return true;
}

// Adds a step for a night that is bad for a reason other than speed. Returns false, and adds none, if the
// incident already has a step with that outcome.
static bool add_breakage(const Replay *r, Timeline *line, size_t index) {
    const Comparison *c = &r->comparisons[index];
    if (has_step(&line->incident, c->outcome))
        return false;
    bool shim = c->outcome == NOT_JUDGED && c->reason && c->reason->blame == BLAME_SHIM;
    add_step(r->arena, line,
             (IncidentStep){.night = &r->nights.at[index],
                            .before = line->sound.count ? &r->nights.at[LAST(line->sound)] : NULL,
                            .outcome = c->outcome,
                            .reason = c->reason,
                            .size = NAN,
                            .layer = shim ? LAYER_SHIM : LAYER_UNSURE});
    return true;
}

static void replay_night(const Replay *r, Timeline *line, size_t index) {
    Arena *a = r->arena;
    const Summary *night = &r->nights.at[index];
    Comparison *c = &r->comparisons[index];
    c->changed = environment_changes(a, line->known, night->environment);
    EACH (fact, night->environment) {
        Fact *known = fact_named(line->known, fact->name);
        if (known)
            *known = *fact;
        else
            PUSH(a, line->known, *fact);
    }

    bool is_bad = c->status != STATUS_OK;
    bool has_fallen = c->outcome == REGRESSED || (c->reason && c->reason->reason == FELL_ON_ROUGH_NIGHT);
    bool is_step = is_bad && (has_fallen ? add_fall : add_breakage)(r, line, index);
    if (is_usable(night) && !c->turned_rough)
        PUSH(a, line->sound, index);
    if (!line->incident.steps.count)
        return;

    line->incident.nights += is_bad;
    c->recovered = !is_bad;
    line->incident.end = c->recovered ? night : NULL;
    EACH (difference, c->changed)
        if (!is_step && !c->recovered)
            PUSH(a, line->incident.since, *difference);
    Incident *tonight = NEW(a, Incident, 1);
    *tonight = line->incident;
    c->incident = tonight;
    if (c->recovered)
        line->incident = (Incident){0};
}

void find_incidents(Arena *a, Summaries nights, Comparison *comparisons, size_t count) {
    Replay replay = {.arena = a, .nights = nights, .comparisons = comparisons};
    Timeline *lines = NEW(a, Timeline, count);
    for (size_t i = 0; i < nights.count; i++)
        if (comparisons[i].series != NO_SERIES)
            replay_night(&replay, &lines[comparisons[i].series], i);
}

bool incident_rests_on(const Incident *incident, const Summary *night) {
    EACH (step, incident->steps)
        if (step->night == night || step->before == night)
            return true;
    return false;
}
