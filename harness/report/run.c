// Builds the sections of one run's report as a Document, which render/ can print in any format.
#include "report/run.h"

#include "base/clock.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "compare/published.h"
#include "engine/engine.h"
#include "judge/checks.h"
#include "judge/judgement.h"
#include "plan/setting.h"
#include "render/document.h"
#include "report/beside.h"
#include "report/chart.h"
#include "report/comparison.h"
#include "report/estimate.h"
#include "report/json.h"
#include "report/kernels.h"
#include "report/repeat.h"
#include "report/settings.h"
#include "report/wording.h"

#include <math.h>
#include <string.h>

// Returns the seconds that a trial spent on its timed samples. The rest of its wall time went to loading and
// warming up.
static double timed_seconds(const Judgement *j, const ParsedProcess *trial) {
    double seconds = 0;
    EACH (row, trial->output.rows)
        EACH (workload, j->plan->workloads)
            EACH (sample, row->samples)
                if (equal(workload->name, row->workload) && !trial->failure)
                    seconds += (workload->prompt + workload->generate) / *sample;
    return seconds > 0 && j->plan->engine->samples_cover_work ? fmin(seconds, trial->process->seconds)
                                                              : trial->process->seconds;
}

// Adds a paragraph on where the run's wall time went, unless the run was imported.
static void add_time_spent(Document *doc, const Judgement *j) {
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
    doc_text(doc, PARAGRAPH, "Time: trials %s, loading and warm-up %s, probes and output checks %s%s.",
             human_duration(a, timed), human_duration(a, loading), human_duration(a, scoring), rest);
}

static const char *median_of(Arena *a, const WorkloadFigures *workload, Role role) {
    const ArmFigure *figure = figure_of(workload, role);
    return figure ? figure_text(a, figure->median.value) : NULL;
}

static const char *ratio_interval(Arena *a, Estimate e) {
    return range_text(a, ratio_text(a, e.low), ratio_text(a, e.high));
}

static void add_results(Document *doc, const Judgement *j, bool is_brief) {
    Arena *a = doc->arena;
    Table *table = NULL, *extras = NULL;
    Strings lower_is_better = {0};
    if (j->kernels.count) {
        if (!is_brief)
            kernels_add_grid(doc, j);
        kernels_add_reasons(doc, j);
        return;
    }
    EACH (workload, j->workloads) {
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        Estimate speedup = unlocked ? unlocked->over_stock : no_estimate;
        if (!workload->arms.count)
            continue;
        if (!table)
            table = doc_table(doc, "llrrrrrr",
                              STRINGS("Workload", "Unit", "Host", "Stock", "Unlocked", "Speed-up",
                                      "95% interval", "Of host"));
        table_row(doc, table,
                  STRINGS(workload->name, workload->unit, median_of(a, workload, HOST),
                          median_of(a, workload, STOCK), median_of(a, workload, UNLOCKED),
                          ratio_text(a, speedup.value),
                          is_brief ? short_interval(a, speedup, 1) : ratio_interval(a, speedup),
                          percent_text(a, unlocked ? unlocked->over_host.value : NAN)));
        if (workload->lower_is_better)
            PUSH(a, lower_is_better, workload->name);
    }
    if (lower_is_better.count && !is_brief)
        doc_text(doc, PARAGRAPH, "Lower is better for: %s. A speed-up above 1 is always a gain.",
                 join(a, lower_is_better, ", "));
    EACH (workload, j->workloads)
        EACH (figure, workload->arms) {
            if (figure->arm->role != EXTRA || is_setting(j->plan, figure->arm))
                continue;
            if (!extras)
                extras = doc_table(doc, "llrrrrr",
                                   STRINGS("Workload", "Extra arm", "Median", "Over stock", "95% interval",
                                           "Of host", "Of unlocked"));
            table_row(doc, extras,
                      STRINGS(workload->name, figure->arm->name, figure_text(a, figure->median.value),
                              ratio_text(a, figure->over_stock.value), ratio_interval(a, figure->over_stock),
                              percent_text(a, figure->over_host.value),
                              percent_text(a, figure->over_unlocked.value)));
        }
    Table *devices = NULL;
    EACH (extra, j->extra_arms) {
        if (is_setting(j->plan, plan_arm(j->plan, extra->arm)))
            continue;
        if (!devices)
            devices = doc_table(doc, "lll", STRINGS("Extra arm", "Device", "Build"));
        table_row(doc, devices, STRINGS(extra->arm, extra->device, extra->build));
    }
    if (!table)
        doc_text(doc, PARAGRAPH, "No trial gave a result.");
}

const Comparison *against_published(const Judgement *j) {
    if (!j->plan->published.source || j->verdict == REJECTED || j->plan->rehearsal)
        return NULL;
    Comparison *c = NEW(j->arena, Comparison, 1);
    *c = compare_published(j->arena, j);
    return c;
}

bool is_new_result(const Comparison *published) {
    return published && published->reason && published->reason->reason == PUBLISHED_OTHER_CHIP;
}

static void add_standing(Document *doc, const Comparison *published, const char *path) {
    Arena *a = doc->arena;
    if (is_new_result(published))
        doc_banner(doc, "a new result",
                   format(a, "%s. To share it%s", headline(a, published),
                          path ? format(a, ": metalproof submit %s", shell_quoted(a, path))
                               : ", give this bundle's folder to `metalproof submit`"));
    else if (published)
        doc_banner(doc, outcome_names[published->outcome],
                   format(a, "%s (%s)", headline(a, published), published->against));
}

static const char *what_was_covered(const Judgement *j) {
    Arena *a = j->arena;
    const Pin *build = record_any_pin(j->record, "build");
    const char *profile = profile_name(&j->plan->core[UNLOCKED].shim);
    return format(a, "%s; build %s%s%s",
                  j->record->imported ? "imported"
                  : !j->workloads.count || !j->workloads.at->arms.count
                      ? format(a, "no speed was measured; %s profile", profile)
                      : format(a, "medians of %d round%s; %s profile", j->plan->rounds,
                               plural((size_t)j->plan->rounds), profile),
                  or_else(j->build, build && build->start ? format(a, "%.12s", build->start) : "unknown"),
                  build_label(j) ? format(a, " (%s)", build_label(j)) : "",
                  j->works != WORKS_YES && output_words(j) ? format(a, "; output %s", output_words(j)) : "");
}

static void add_headline(Document *doc, const Judgement *j, const Comparison *published, const char *path) {
    Arena *a = doc->arena;
    doc_add(doc, (Block){.kind = BANNER,
                         .label = verdict_names[j->verdict],
                         .text = format(a, "%s.", verdict_sentence(j))});
    add_standing(doc, published, path);
    doc_text(doc, TITLE, "%s", doc->title);
    doc_text(doc, PARAGRAPH, "%s; %s", utc_time(a, j->record->began), what_was_covered(j));
    Strings tiles = {0};
    EACH (workload, j->workloads) {
        const ArmFigure *unlocked = figure_of(workload, UNLOCKED);
        if (!unlocked || isnan(unlocked->over_stock.value) || tiles.count == 8 || j->verdict == REJECTED)
            continue;
        const char *share = percent_text(a, unlocked->over_host.value);
        push_all(a, &tiles,
                 STRINGS(ratio_text(a, unlocked->over_stock.value),
                         format(a, "speed-up of %s%s", workload->name,
                                share ? format(a, ", reaching %s of the host", share) : "")));
    }
    doc_lines(doc, TILES, tiles);
}

static void add_checks(Document *doc, const Judgement *j) {
    Table *table = doc_table(doc, "lll", STRINGS("Check", "Status", "Detail"));
    EACH (result, j->checks)
        table_row(doc, table,
                  STRINGS(result->check->id, status_names[result->finding.status],
                          describe(j->arena, &result->finding)));
    if (j->notes.count)
        doc_text(doc, PARAGRAPH, "Notes:");
    doc_lines(doc, BULLETS, describe_all(j->arena, j->notes));
}

static const char *title_of(const Judgement *j) {
    return j->chip ? format(j->arena, "%s, on %s", j->title, j->chip) : j->title;
}

void add_summary(Document *doc, const Judgement *j, const char *path) {
    const Comparison *published = path ? against_published(j) : NULL;
    doc->title = title_of(j);
    doc->json = results_json(j);
    add_headline(doc, j, published, path);
    add_results(doc, j, false);
    add_costs(doc, j);
    add_beside_published(doc, j);
    add_ranking(doc, j);
    add_checks(doc, j);
    if (published && !is_new_result(published))
        add_changes(doc, published);
    add_time_spent(doc, j);
}

static bool is_same_finding(const Finding *one, const Finding *other) {
    return other && finding_kind(one) == finding_kind(other);
}

// One line for the checks that passed, and one for each that did not.
static void add_checks_briefly(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Strings faults = {0};
    size_t passed = 0, notes = describe_all(a, j->notes).count;
    EACH (result, j->checks) {
        const Finding *found = &result->finding;
        bool is_cause = found == j->cause || is_same_finding(found, j->why_unsure) ||
                        is_same_finding(found, j->why_rough);
        passed += found->status == PASSED;
        // A rejected run often stops early and leaves many checks unknown. Listing those would bury the real
        // cause.
        if (found->status == FAILED || (found->status == UNKNOWN && j->verdict != REJECTED))
            PUSH(a, faults,
                 format(a, "%s %s: %s", result->check->id, found->status == FAILED ? "fails" : "is unknown",
                        is_cause ? "the verdict above gives the reason" : describe(a, found)));
    }
    doc_text(doc, PARAGRAPH, "%s%zu check%s passed. How it ran: the plan %s; %s.%s",
             faults.count ? "" : "All ", passed, plural(passed), j->plan->name, what_was_covered(j),
             notes ? format(a, " The report has %zu note%s.", notes, plural(notes)) : "");
    doc_lines(doc, BULLETS, faults);
    if (faults.count)
        doc_attach(doc);
}

void add_brief(Document *doc, const Judgement *j, bool with_results, bool with_standing) {
    const Comparison *published = with_standing ? against_published(j) : NULL;
    doc->title = title_of(j);
    doc->json = results_json(j);
    doc_banner(doc, verdict_names[j->verdict], format(doc->arena, "%s.", verdict_sentence(j)));
    if (published) {
        doc_banner(doc, is_new_result(published) ? "a new result" : outcome_names[published->outcome],
                   format(doc->arena, "%s%s",
                          published->reason || !published->status ? "" : "against the published figures, ",
                          headline(doc->arena, published)));
        doc_attach(doc);
    }
    if (with_results) {
        add_results(doc, j, true);
        add_published_briefly(doc, j);
        size_t before = doc->blocks.count;
        add_costs(doc, j);
        LAST(doc->blocks).is_attached |=
            doc->blocks.count > before && doc->blocks.at[before - 1].kind == PARAGRAPH;
    }
    add_ranking(doc, j);
    add_checks_briefly(doc, j);
}

static void add_samples(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "Samples");
    EACH (workload, j->workloads)
        if (workload->arms.count)
            doc_add(doc, (Block){.kind = CHART,
                                 .text = samples_chart(a, workload),
                                 .label = format(a,
                                                 "%s: every sample against its median (the line), "
                                                 "first round on top. A band is the 95%% interval.",
                                                 workload->name)});
    Table *table =
        doc_table(doc, "llrrrrr",
                  STRINGS("Workload", "Set-up", "Median", "95% interval", "Range", "Samples", "Processes"));
    EACH (workload, j->workloads)
        EACH (f, workload->arms)
            table_row(doc, table,
                      STRINGS(workload->name, f->arm->name, figure_text(a, f->median.value),
                              range_text(a, figure_text(a, f->median.low), figure_text(a, f->median.high)),
                              range_text(a, figure_text(a, f->min), figure_text(a, f->max)),
                              format(a, "%zu", f->n), format(a, "%zu", f->processes.count)));
}

static const char *yes_no(double flag) {
    return isnan(flag) ? NULL : flag > 0 ? "yes" : "no";
}

static const char *family_cell(Arena *a, double family) {
    return isnan(family) ? NULL : family_name(a, family);
}

// Adds a table with `labels` as its first column, followed by `columns`. The first string of each is its
// heading. A row with no values is left out.
static void add_side_by_side(Document *doc, Strings labels, const Strings *columns, size_t count) {
    Table *table = NULL;
    for (size_t row = 0; count && row < labels.count; row++) {
        Strings cells = {0};
        bool any = false;
        PUSH(doc->arena, cells, labels.at[row]);
        for (size_t i = 0; i < count; i++) {
            PUSH(doc->arena, cells, columns[i].at[row]);
            any |= columns[i].at[row] != NULL;
        }
        if (!table)
            table = doc_table(doc, memset(NEW(doc->arena, char, count + 2), 'l', count + 1), cells);
        else if (any)
            table_row(doc, table, cells);
    }
}

static const char *divergence_text(Arena *a, double divergence) {
    return isnan(divergence) ? NULL : format(a, "%.6f", divergence);
}

static void add_scores(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    if (!j->scores.count)
        return;
    doc_text(doc, HEADING, "Output");
    doc_text(doc, PARAGRAPH, "Mean KL divergence over the same text, in each way that the plan computes.");
    Table *table =
        doc_table(doc, "llrrr", STRINGS("Mode", "Set-up", "Positions", "From the CPU", "From the host"));
    EACH (score, j->scores)
        table_row(doc, table,
                  STRINGS(score->mode, score->arm,
                          score->positions ? format(a, "%d", score->positions) : NULL,
                          divergence_text(a, score->divergence),
                          score->identical ? "identical" : divergence_text(a, score->from_host)));
}

static void add_capabilities(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Strings *columns = NEW(a, Strings, j->plan->arms.count);
    EACH (arm, j->plan->arms) {
        Capabilities c = arm_capabilities(j, arm);
        push_all(a, &columns[arm - j->plan->arms.at],
                 STRINGS(arm->name, c.device, family_cell(a, c.apple_family), family_cell(a, c.common_family),
                         family_cell(a, c.metal_family), yes_no(c.simdgroup_reduction),
                         yes_no(c.simdgroup_matrix), yes_no(c.bfloat), yes_no(c.tensor),
                         isnan(c.threadgroup_memory) ? NULL : human_size(a, c.threadgroup_memory)));
    }
    doc_text(doc, HEADING, "Capabilities");
    add_side_by_side(doc,
                     STRINGS("Property", "Device", "Apple family", "Common family", "Metal family",
                             "SIMD-group reduction", "SIMD-group matrices", "bfloat", "Tensor API",
                             "Threadgroup memory"),
                     columns, j->plan->arms.count);
}

static void add_machines(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Strings *columns = NEW(a, Strings, j->record->machines.count);
    EACH (m, j->record->machines)
        push_all(a, &columns[m - j->record->machines.at],
                 STRINGS(m->name, m->chip, m->hardware, machine_size(a, m), m->core_tiers,
                         isnan(m->gpu_cores) ? NULL : format(a, "%.0f", m->gpu_cores), machine_system(a, m),
                         yes_no(m->is_vm), m->sip, m->preference,
                         m->manager ? format(a, "%s %s", m->manager, or_else(m->manager_version, "")) : NULL,
                         m->image));
    doc_text(doc, HEADING, "Machines");
    add_side_by_side(doc,
                     STRINGS("Property", "Chip", "Hardware", "Size", "Core tiers", "GPU cores", "System",
                             "Virtual", "SIP", "Host preference", "VM manager", "Image"),
                     columns, j->record->machines.count);
    add_telemetry_charts(doc, j);

    doc_text(doc, HEADING, "Pins");
    Table *table = doc_table(doc, "lll", STRINGS("What", "Where", "SHA-256"));
    EACH (pin, j->record->pins) {
        const Pin *guests = record_pin(j->record, pin->what, "guest"),
                  *hosts = record_pin(j->record, pin->what, "host");
        bool shared = guests && hosts && equal(guests->start, hosts->start);
        if (shared && pin == hosts)
            continue;
        const char *name = pin->name && (j->build_pinned || !starts_with(pin->what, "build"))
                               ? format(a, "%s (%s)", pin->what, pin->name)
                               : pin->what;
        table_row(doc, table,
                  STRINGS(name, shared && pin == guests ? "guest and host" : pin->machine, pin->start));
    }
}

static void add_commands(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    Strings lines = {0}, seen = {0};
    EACH (arm, j->plan->arms)
        EACH (trial, j->record->trials) {
            const char *title =
                equal(trial->arm, arm->name)
                    ? format(a, "# %s%s", arm->name,
                             j->plan->groups > 1 ? format(a, ", process %d", trial->group + 1) : "")
                    : NULL;
            if (!title || has_string(seen, title) || !trial->argv.count)
                continue;
            PUSH(a, seen, title);
            push_all(a, &lines, STRINGS(title, command_line(a, trial->env, trial->argv)));
        }
    if (lines.count)
        doc_text(doc, HEADING, "Commands");
    doc_lines(doc, CODE, lines);
}

const char *command_line(Arena *a, Strings env, Strings argv) {
    return format(a, "%s%s%s%s", env.count ? "env " : "", line_to_paste(a, env), env.count ? " " : "",
                  line_to_paste(a, argv));
}

static void add_reproduction(Document *doc, const Judgement *j) {
    Arena *a = doc->arena;
    doc_text(doc, HEADING, "Check and reproduce");
    doc_text(doc, PARAGRAPH,
             "Sealed by %s. Every figure and check here follows from raw/ and manifest.json. In this "
             "bundle's folder:",
             j->record->tool);
    doc_lines(doc, CODE, copy_strings(a, STRINGS("shasum -a 256 -c SHA256SUMS", "metalproof verify .")));
    if (j->record->imported)
        return;
    doc_text(doc, PARAGRAPH, "To measure it again, on the machine that sealed it:");
    doc_lines(doc, CODE, copy_strings(a, STRINGS("metalproof run . --out ../again")));
    doc_text(doc, PARAGRAPH, "On any other machine, read these commands first, and then run them:");
    doc_lines(doc, CODE, repeat_commands(j));
    doc_lines(doc, BULLETS, repeat_remarks(j));
}

Document run_document(const Judgement *j) {
    Document doc = {.arena = j->arena, .title = title_of(j), .json = results_json(j)};
    bool any = false;
    EACH (workload, j->workloads)
        any |= workload->arms.count > 0;
    const HistoryPosition *night = &j->record->position;
    const Comparison *published = night->alarm ? NULL : against_published(j);
    if (night->alarm)
        doc_banner(
            &doc, night->outcome,
            format(j->arena,
                   "in its history, this night raised an alarm: %s. The verdict below is of this run alone",
                   night->alarm));
    add_headline(&doc, j, published, NULL);
    add_results(&doc, j, false);
    if (any) {
        bool tokens =
            starts_with(j->workloads.at[0].name, "pp") || starts_with(j->workloads.at[0].name, "tg");
        doc_text(&doc, PARAGRAPH,
                 "Stock is the VM as it comes, unlocked is the same VM with the shim, and the host is the "
                 "Mac itself.%s",
                 tokens ? " ppN reads a prompt of N tokens, and tgN generates N." : "");
        doc_add(&doc, (Block){.kind = IMAGE, .text = "chart.svg", .label = "The medians, as bars"});
        doc_add(&doc, (Block){.kind = CHART,
                              .text = medians_chart(j, false),
                              .label = "Medians, with 95% intervals where there are enough rounds."});
    }
    add_costs(&doc, j);
    add_beside_published(&doc, j);
    add_ranking(&doc, j);
    doc_text(&doc, HEADING, "Checks");
    add_checks(&doc, j);
    if (published && !is_new_result(published))
        add_changes(&doc, published);
    if (any)
        add_samples(&doc, j);
    add_time_spent(&doc, j);
    add_scores(&doc, j);
    add_capabilities(&doc, j);
    if (!j->record->imported)
        add_machines(&doc, j);
    add_commands(&doc, j);
    add_reproduction(&doc, j);
    return doc;
}
