#include "report/incident.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "render/document.h"
#include "report/wording.h"

static const struct {
    const char *name, *sentence;
} layers[] = {
    [LAYER_UNSURE] = {"unsure", "The speeds that were measured do not show where the fault lies."},
    [LAYER_BUILD_OR_HOST] = {"build-or-host", "The host and the unlocked VM slowed down alike, which points "
                                              "to the build, the settings or the host, and not to the shim."},
    [LAYER_HOST] =
        {"host",
         "Only the host slowed down, which points to the host's own Metal or its load, and not to the shim."},
    [LAYER_GUEST] = {"guest", "The VM slowed down with and without the shim, and the host did not. That "
                              "points to the VM or its OS."},
    [LAYER_SHIM] = {"shim",
                    "Only the unlocked VM slowed down, which points to the shim or the guest's Metal."},
    [LAYER_GUEST_OR_SHIM] = {"guest-or-shim",
                             "The unlocked VM slowed down and the host did not, which points to the VM, "
                             "its OS or the shim; measuring the stock VM would tell which."},
};

const char *night_date(Arena *a, const Summary *night) {
    return format(a, "%.10s", utc_time(a, night->began));
}

static const char *difference_line(Arena *a, const Difference *difference) {
    return format(a, "%s: %s -> %s", difference->what, difference->before, difference->now);
}

Strings difference_lines(Arena *a, Differences differences) {
    Strings lines = {0};
    EACH (difference, differences)
        PUSH(a, lines, difference_line(a, difference));
    return lines;
}

static const char *listed(Arena *a, Differences differences) {
    return join(a, difference_lines(a, differences), "; ");
}

const char *incident_cause(Arena *a, const Incident *incident) {
    const IncidentStep *step = incident_main_step(incident);
    if (step->culprit)
        return difference_line(a, step->culprit);
    if (step->reason)
        return describe(a, step->reason);
    return step->changed.count ? "no single change explains it" : "nothing on record changed";
}

static const char *how_to_settle(Arena *a, const IncidentStep *step) {
    return format(a,
                  "To find the cause, %srun the nightly's command with `--out again` in place of --history, "
                  "then: metalproof compare again --against %s",
                  step->changed.count ? "undo one change at a time, " : "",
                  shell_quoted(a, or_else(step->before->path, step->before->name)));
}

static void add_step_lines(Arena *a, Strings *lines, const IncidentStep *step, const char *lead, bool is_open,
                           bool is_said) {
    const char *what =
        step->reason ? describe(a, step->reason) : format(a, "%s in speed", change_text(a, step->size));
    if (!is_said)
        PUSH(a, *lines, format(a, "%s: %s.", lead, what));
    if (step_is_mishap(step) || !step->before)
        return;
    if (step->culprit && !is_said)
        PUSH(a, *lines,
             format(a, "Only one recorded change on that night could explain it: %s.",
                    difference_line(a, step->culprit)));
    else if (!step->culprit && step->changed.count)
        PUSH(a, *lines,
             format(a, "No single change can be named as the cause. These changed on that night: %s.",
                    listed(a, step->changed)));
    else if (!is_said)
        PUSH(a, *lines, "Nothing on record changed on that night.");
    if (step->outcome == REGRESSED)
        PUSH(a, *lines, layers[step->layer].sentence);
    if (is_open && !step->culprit && step->outcome != INCONCLUSIVE && step->outcome != UNCERTIFIED)
        PUSH(a, *lines, how_to_settle(a, step));
}

Strings incident_lines(Arena *a, const Incident *incident, bool cause_is_said) {
    Strings lines = {0};
    EACH (step, incident->steps) {
        const char *date = night_date(a, step->night);
        add_step_lines(a, &lines, step,
                       step == incident->steps.at ? format(a, "Since %s (%zu bad night%s)", date,
                                                           incident->nights, plural(incident->nights))
                                                  : format(a, "A further change on %s", date),
                       !incident->end, cause_is_said && incident->steps.count == 1);
    }
    if (incident->since.count)
        PUSH(a, lines,
             format(a, "These have changed since then, and made no difference: %s.",
                    listed(a, incident->since)));
    if (incident->end)
        PUSH(a, lines,
             format(a, "The incident %s on %s.", incident->end->accepted ? "was accepted" : "recovered",
                    night_date(a, incident->end)));
    return lines;
}

void put_incident(Arena *a, Json *object, const Incident *incident) {
    put_text(object, "first_night", incident->steps.at[0].night->name);
    put_number(object, "bad_nights", (double)incident->nights);
    put_text(object, "cause", incident_cause(a, incident));
    put_text(object, "end", incident->end ? incident->end->name : NULL);
    put_bool(object, "accepted", incident->end && incident->end->accepted);
    put_strings(object, "changed_since", difference_lines(a, incident->since));
    Json *steps = put_array(object, "steps");
    EACH (step, incident->steps) {
        Json *entry = put_object(steps, NULL);
        put_text(entry, "night", step->night->name);
        put_text(entry, "outcome", outcome_names[step->outcome]);
        put_rounded(entry, "size", step->size, 6);
        put_text(entry, "layer", layers[step->layer].name);
        put_text(entry, "culprit", step->culprit ? step->culprit->what : NULL);
        put_strings(entry, "changed", difference_lines(a, step->changed));
    }
}

const char *incident_meaning(Arena *a, const Incident *incident) {
    const IncidentStep *step = incident_main_step(incident);
    const char *check = step->night->failed_check;
    if (among(check, "shim capabilities"))
        return "Jobs in this VM now get nothing from the shim, and run at stock speed";
    if (among(check, "complete gpu"))
        return "Jobs in this VM may now fail or leave the GPU when they use the shim, so run them without it";
    if (check)
        return "Jobs in this VM may now get wrong results when they use the shim, so run them without it";
    if (step->outcome != REGRESSED)
        return NULL;
    if (step->layer == LAYER_HOST)
        return "Jobs in the VM are no slower, but those on the Mac itself are";
    return format(a, "Work like this is now about %.0f%% slower", 100 * (1 - step->size));
}

const char *incident_remedy(Arena *a, const Incident *incident) {
    const IncidentStep *step = incident_main_step(incident);
    const Difference *culprit = step->culprit;
    if (!culprit || !(step->night->failed_check || step->outcome == REGRESSED))
        return NULL;
    if (culprit->kind == FACT_GUEST_OS)
        return format(a, "go back to a VM with %s", culprit->before);
    return format(a, "put the %s back to %s", culprit->what, culprit->before);
}
