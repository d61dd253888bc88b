// The terminal, JSON, JUnit and --notify all take a run's result from its Comparison's status, so they can't
// disagree.
#include "commands/run_report.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "commands/notify.h"
#include "commands/output.h"
#include "engine/engine.h"
#include "history/failures.h"
#include "history/nights.h"
#include "history/prune.h"
#include "prepare/sizing.h"
#include "render/formats.h"
#include "report/comparison.h"
#include "report/incident.h"
#include "report/json.h"
#include "report/next_step.h"
#include "report/run.h"
#include "report/settings.h"
#include "report/table.h"
#include "report/wording.h"
#include "verify/bundle.h"

#include <signal.h>
#include <stdio.h>

// How one run of the batch ended. It belongs to the arena, and must not be moved, since it points into
// itself.
typedef struct {
    BatchEntry *entry;
    Bundle bundle;
    const Judgement *judgement; // NULL if the run failed
    Summary summary;
    Comparison comparison;
    const char *headline; // of the comparison
    Document doc;
    size_t details; // how many of the blocks of `doc` come before the closing lines
} Ending;

typedef struct {
    Arena *arena;
    const Options *options;
    const Machines *machines;
    const char *history; // or NULL
    Summaries nights;
    const char *page; // the path of the history's trend page, once it is written
    LIST(Ending) ends;
} Report;

// Returns the history folder that holds an already finished run, or NULL. The run's options went with its
// checkpoint, so this is a guess: a night has a dated name, in a folder that is not called runs/.
static const char *history_of_finished(Arena *a, const char *out, const Record *record) {
    const char *parent = parent_of(a, out);
    return starts_with(base_name(out), dated_name(a, record)) && !equal(base_name(parent), "runs") ? parent
                                                                                                   : NULL;
}

static bool open_sealed(Report *r, Ending *end, Error *err) {
    Arena *a = r->arena;
    const char *out = end->entry->out;
    if (!bundle_open(a, out, &end->bundle, err))
        return false;
    if (!end->entry->run) {
        inform("%s had already finished", base_name(out));
        r->history = or_else(r->history, history_of_finished(a, out, &end->bundle.record));
    }
    if (r->history)
        failure_forget(a, out);
    end->judgement = &end->bundle.judgement;
    end->summary = summarize(a, end->judgement, base_name(out));
    end->summary.strict |= r->options->request.strict;
    return true;
}

static void record_failure(const Report *r, Ending *end) {
    Arena *a = r->arena;
    const Run *run = end->entry->run;
    Redactor redactor = {.arena = a};
    redactor_spare(&redactor, &run->record);
    run_teach_redactor(run, &redactor);
    end->summary = failed_night(a, base_name(end->entry->out), &run->record,
                                redact(&redactor, end->entry->error.message));
    Error unwritten;
    if (r->history && !failure_save(a, r->history, &end->summary, &unwritten))
        inform("warning: %s", unwritten.message);
}

// Such as "studio (Apple M1 Ultra, history nightly)".
static const char *machine_words(const Report *r, const Ending *end) {
    const RunMachine *host = machine_in_role(r->machines, MACHINE_HOST);
    const char *chip = end->summary.chip;
    EACH (night, r->nights)
        if (!end->summary.chip && night->chip)
            chip = night->chip;
    return format(r->arena, "%s (%s%shistory %s)",
                  or_else(host ? host->hostname : NULL, own_host_name(r->arena)), or_else(chip, ""),
                  chip ? ", " : "", base_name(r->history));
}

static void judge_ending(const Report *r, Ending *end) {
    Arena *a = r->arena;
    end->comparison = r->history
                          ? compare_with_history(a, r->history, r->nights, &end->summary, DEFAULT_MARGIN)
                          : status_alone(a, &end->summary);
    end->headline = night_headline(a, &end->comparison);
}

// A run that a signal stopped exits with that signal's code. Outside a history, any failed run exits with its
// error's code. Otherwise the comparison decides.
static int exit_code(const Report *r, const Ending *end) {
    int failure = end->entry->error.status;
    return failure >= STATUS_SIGNAL || (failure && !r->history) ? failure : end->comparison.status;
}

static bool host_lacked_memory(const Judgement *j) {
    EACH (trial, j->trials) {
        const Finding *trouble = trial->conditions.memory_trouble;
        if (is_kept_trial(trial) && trouble && equal(trouble->texts[0], machine_role_names[MACHINE_HOST]))
            return true;
    }
    return false;
}

// The next step after a night. It never suggests running again or submitting, since the scheduled job will
// run again by itself, and a night is not a result to publish.
static const char *step_after_night(const Report *r, const Ending *end) {
    Arena *a = r->arena;
    const char *remedy =
        end->judgement && end->comparison.outcome != REGRESSED ? remedy_of(end->judgement) : NULL;
    if (!exit_code(r, end))
        return remedy && end->judgement->verdict == PARTIAL
                   ? format(a, "nothing is urgent. For a certificate, %s", remedy)
                   : "nothing needs doing";
    const char *undo = end->comparison.incident ? incident_remedy(a, end->comparison.incident) : NULL;
    if (end->judgement && end->judgement->shim_failed && !end->comparison.can_be_accepted)
        return format(a, "%s. To tell others of this failure: metalproof submit %s",
                      or_else(undo, or_else(remedy, "run your jobs without the shim")),
                      shell_quoted(a, end->entry->out));
    if (end->comparison.can_be_accepted)
        return format(a, "%s, or accept this night: metalproof history %s --accept %s",
                      or_else(remedy, or_else(undo, "find the cause and undo it")),
                      shell_quoted(a, r->history), shell_quoted(a, end->summary.name));
    return end->judgement ? or_else(remedy, "change the setting that the verdict names")
                          : "fix what the error names. The next night tries again";
}

static const char *choose_next_step(const Report *r, const Ending *end) {
    if (end->judgement && end->entry->run && host_lacked_memory(end->judgement))
        return sizing_relieve_host(&end->entry->run->setup, r->machines);
    if (r->history)
        return step_after_night(r, end);
    if (!end->judgement)
        return "fix what the error names, and measure again";
    if (end->judgement->verdict == REHEARSAL && !command_for_winner(end->judgement, end->entry->out))
        return r->options->request.overrides.rehearsal ||
                       (r->options->bundle && !equal(end->summary.plan, "rehearsal"))
                   ? "measure a VM: use --guest tart:VM --create in place of --rehearsal"
                   : "on a Mac, measure a real VM, as the README shows: metalproof run tinyllama --guest "
                     "tart:bench --create";
    return next_step(end->judgement, end->entry->out,
                     end->entry->run ? end->entry->run->setup.can_serve
                                     : end->judgement->plan->engine->has_gguf_model);
}

// Returns the next step to suggest. Any `metalproof doctor` in it gets --guest, without which doctor would
// examine only the host.
static const char *ending_next_step(const Report *r, const Ending *end) {
    const char *guest = r->options->request.guest;
    return replace_all(
        r->arena, choose_next_step(r, end), "`metalproof doctor`",
        format(r->arena, "`metalproof doctor --guest %s`", guest ? shell_quoted(r->arena, guest) : "VM"));
}

// Adds a comparison with the bundle that this run repeats. It never changes the exit code.
static void compare_with_original(const Report *r, Ending *end, Json *json) {
    Summary *before = NEW(r->arena, Summary, 1);
    *before = summarize(r->arena, &r->options->bundle->judgement, r->options->bundle_path);
    Comparison c = compare_runs(r->arena, &end->summary, before, DEFAULT_MARGIN);
    const char *text =
        format(r->arena, "against the earlier run %s, %s", before->name, headline(r->arena, &c));
    if (r->options->verbose || c.status || c.changed.count)
        add_comparison(&end->doc, &c, text);
    else
        doc_banner(&end->doc, outcome_names[c.outcome], text);
    put_comparison(r->arena, put_object(json, "comparison"), &c);
}

// Adds the night's outcome, any ongoing incident and any falls in speed to the report. It is not called for a
// healthy night unless --verbose is given, since the closing line is enough.
static void add_night(const Report *r, Ending *end) {
    Arena *a = r->arena;
    Comparison shown = end->comparison;
    const char *text =
        r->ends.count > 1 ? format(a, "%s: %s", end->summary.plan, end->headline) : end->headline;
    if (r->options->verbose) {
        add_comparison(&end->doc, &shown, text);
        return;
    }
    doc_banner(&end->doc, outcome_names[shown.outcome], text);
    if (shown.incident && !shown.recovered)
        doc_lines(&end->doc, BULLETS, incident_lines(a, shown.incident, true));
    add_falls(&end->doc, &shown);
}

static void add_closing(const Report *r, const Ending *end, bool was_said, Document *doc) {
    const char *step = ending_next_step(r, end);
    if (end->judgement && !r->history)
        doc_text(doc, PARAGRAPH, "Report: %s/report.html", end->entry->out);
    EACH (note, end->comparison.notes)
        if ((*note)->reason == RESULT_VARIES && !r->options->verbose)
            doc_text(doc, PARAGRAPH, "%s", describe(r->arena, *note));
    if (r->history)
        doc_banner(doc, outcome_names[end->comparison.outcome],
                   was_said ? format(r->arena, "the exit code is %d%s", exit_code(r, end),
                                     r->page ? format(r->arena, "; see %s", r->page) : "")
                            : end->headline);
    doc_text(doc, PARAGRAPH, "Next: %s", step);
    doc_attach(doc);
}

// Whether to print the run's verdict and checks. They are left out after a regression in speed, which they
// would not explain. They are also left out for a healthy run in a batch, which the closing table covers.
static bool needs_its_checks(const Report *r, const Ending *end) {
    if (end->comparison.outcome == REGRESSED)
        return false;
    return r->ends.count == 1 || (r->history ? end->comparison.status : end->summary.verdict != CERTIFIED);
}

static void describe_ending(const Report *r, Ending *end) {
    Document *doc = &end->doc;
    const Comparison *c = &end->comparison;
    bool verbose = r->options->verbose, is_alone = r->ends.count == 1;
    // The first line must give the reason for the exit code. So bad news about the night goes before the
    // run's verdict, which may be good.
    bool leads = !end->judgement || (r->history && (c->status || c->recovered || c->outcome == DIPPED ||
                                                    end->summary.verdict == REJECTED));
    // Outside a history, a failed run's error is printed once on stderr, and the closing table names the run.
    if (leads && (is_alone || r->history))
        add_night(r, end);
    if (end->judgement && verbose)
        add_summary(doc, end->judgement, r->history ? NULL : end->entry->out);
    else if (end->judgement && needs_its_checks(r, end))
        add_brief(doc, end->judgement, is_alone && !leads, !r->history);
    if (r->history && !leads && verbose)
        add_night(r, end);

    Json *json = end->judgement ? results_json(end->judgement) : new_object(r->arena);
    doc->json = json;
    if (end->judgement && r->options->bundle)
        compare_with_original(r, end, json);
    if (!end->judgement) {
        put_text(json, "plan", end->summary.plan);
        put_text(json, "error", end->entry->error.message);
        put_number(json, "exit", exit_code(r, end));
    }
    if (r->history)
        put_comparison(r->arena, put_object(json, "night"), c);
    end->details = doc->blocks.count;
    add_closing(r, end, leads || verbose, doc);
}

static void notify_of(const Report *r, const Ending *end) {
    const Comparison *c = &end->comparison;
    int status = exit_code(r, end);
    bool is_news = (status != STATUS_OK && status != STATUS_INPUT) || c->recovered;
    if (!r->options->request.notify || !is_news)
        return;
    Document shown = doc_without_withheld(&end->doc), sender = {.arena = r->arena};
    // The Mac's host name is added here and not in the reports, since only its owner sees a notification.
    const char *headline =
        r->history ? format(r->arena, "%s; on %s", end->headline, machine_words(r, end)) : end->headline;
    doc_text(&sender, PARAGRAPH, "From metalproof, for %s on %s.", end->summary.plan, machine_words(r, end));
    notify(r->arena, r->options->request.notify,
           &(Notice){.outcome = c->recovered ? "recovered" : outcome_names[c->outcome],
                     .headline = headline,
                     .bundle = end->judgement ? end->entry->out : "",
                     .summary = format(r->arena, "%s\n%s", render(&shown, "md"), render(&sender, "md"))});
}

static void add_closing_of_several(const Report *r, Document *doc) {
    Arena *a = r->arena;
    const Ending *worst = r->ends.at;
    size_t bad = 0;
    Strings steps = {0};
    Table *table = doc_table(
        doc, "lll", STRINGS("Run", r->history ? "Tonight" : "Verdict", r->history ? "Verdict" : "Bundle"));
    EACH (end, r->ends) {
        int status = exit_code(r, end);
        bad += status != STATUS_OK;
        worst = worse_status(status, exit_code(r, worst)) != exit_code(r, worst) ? end : worst;
        table_row(doc, table,
                  r->history ? STRINGS(end->summary.plan, outcome_names[end->comparison.outcome],
                                       verdict_word(&end->summary))
                             : STRINGS(end->summary.plan, verdict_word(&end->summary),
                                       end->judgement ? end->summary.name : NULL));
        if (status || !r->history)
            PUSH(a, steps, format(a, "For %s, %s", end->summary.plan, ending_next_step(r, end)));
    }
    if (r->history)
        doc_banner(doc, outcome_names[worst->comparison.outcome],
                   format(a, "%zu of %zu need%s attention%s", bad, r->ends.count, bad == 1 ? "s" : "",
                          r->page ? format(a, "; see %s", r->page) : ""));
    doc_text(doc, PARAGRAPH, "Next:%s", steps.count ? "" : " nothing needs doing");
    LAST(doc->blocks).is_attached = r->history;
    doc_lines(doc, BULLETS, steps);
    LAST(doc->blocks).is_attached |= steps.count > 0;
}

// Joins the runs' reports into one, with those that have a nonzero exit code first.
static Document joined(const Report *r) {
    Arena *a = r->arena;
    if (r->ends.count == 1)
        return r->ends.at[0].doc;
    Json *root = new_object(a), *list = put_array(root, "runs");
    Document doc = {.arena = a, .json = root};
    TableEntries entries = {0};
    for (int good = 0; good <= 1; good++)
        EACH (end, r->ends)
            for (size_t i = 0; i < end->details && (exit_code(r, end) == STATUS_OK) == good; i++)
                doc_add(&doc, end->doc.blocks.at[i]);
    EACH (end, r->ends) {
        put_copy(list, NULL, end->doc.json);
        PUSH(a, entries, (TableEntry){.summary = &end->summary});
    }
    doc_text(&doc, TITLE, "All %zu runs", r->ends.count);
    if (!r->history || r->options->verbose)
        add_side_by_side_runs(&doc, entries);
    add_closing_of_several(r, &doc);
    return doc;
}

static bool prune_history(Report *r, Error *err) {
    Strings tonight = {0};
    bool any_sealed = false;
    EACH (end, r->ends) {
        PUSH(r->arena, tonight, base_name(end->entry->out));
        any_sealed |= end->judgement != NULL;
    }
    if (!r->options->request.keep || !any_sealed)
        return true;
    return history_prune(r->arena, r->history, r->nights, r->options->request.keep, tonight, err) &&
           history_load(r->arena, r->history, &r->nights, err);
}

// Notifies, and writes the files for CI. If writing fails, the verdicts stand, but a batch that would have
// exited 0 exits with this error's code.
static bool tell_others(const Report *r, const Document *doc, Error *err) {
    JunitSuites suites = {0};
    EACH (end, r->ends) {
        PUSH(r->arena, suites,
             (JunitSuite){.name = r->ends.count > 1 ? end->summary.name : NULL,
                          .judgement = end->judgement,
                          .comparison = &end->comparison,
                          .alone = !r->history && end->judgement});
        notify_of(r, end);
    }
    return write_ci_reports(r->options, suites, doc, err);
}

static bool gather(Report *r, Batch batch, Error *err) {
    EACH (entry, batch)
        PUSH(r->arena, r->ends, (Ending){.entry = entry, .doc.arena = r->arena});
    bool any_sealed = false;
    EACH (end, r->ends) {
        if (end->entry->error.status)
            record_failure(r, end);
        else if (!open_sealed(r, end, err))
            return false;
        any_sealed |= end->judgement != NULL;
    }
    // If the history can't be read, a sealed night is marked as failed, since it could not be compared. This
    // is not returned as an error, because failed nights must still be reported.
    if (r->history && !history_load(r->arena, r->history, &r->nights, err) && any_sealed)
        EACH (end, r->ends)
            end->summary.failure = or_else(end->summary.failure, text_copy(r->arena, err->message));
    EACH (end, r->ends)
        judge_ending(r, end);
    return true;
}

int report_batch(const Options *options, const Machines *machines, Batch batch, Summaries nights,
                 Error *err) {
    Report r = {.arena = machines->arena,
                .options = options,
                .machines = machines,
                .history = options->request.history,
                .nights = nights};
    // Whoever pressed Ctrl-C needs no report. What was sealed is reported when the rest is resumed.
    EACH (entry, batch)
        if (entry->error.status == STATUS_SIGNAL + SIGINT ||
            (entry->error.status >= STATUS_SIGNAL && !r.history)) {
            *err = entry->error;
            return COMMAND_FAILED;
        }
    if (!gather(&r, batch, err))
        return COMMAND_FAILED;
    Error extra;
    bool pruned = prune_history(&r, &extra);
    if (!pruned)
        inform("metalproof: %s", extra.message);
    r.page = r.history ? history_write_page(r.arena, r.history, r.nights) : NULL;

    int status = STATUS_OK;
    Strings errors = {0};
    EACH (end, r.ends) {
        describe_ending(&r, end);
        status = worse_status(status, exit_code(&r, end));
        const char *error = end->entry->error.message;
        if (batch.count > 1 && end->entry->error.status && !has_string(errors, error))
            inform("metalproof: %s", error);
        PUSH(r.arena, errors, error);
        if (options->json && end->judgement && r.history)
            inform("%s: %s", outcome_names[end->comparison.outcome], end->headline);
        if (options->json && end->judgement)
            inform("Sealed in %s", end->entry->out);
    }
    Document doc = joined(&r);
    bool only_failed = r.ends.count == 1 && !r.ends.at[0].judgement;
    if (!only_failed || (r.history && !options->json))
        print_document(options, &doc);
    fflush(stdout);
    bool told = (only_failed && status == STATUS_INPUT) || tell_others(&r, &doc, &extra);
    if (!told)
        inform("metalproof: %s", extra.message);
    if (!only_failed)
        return status || (pruned && told) ? status : extra.status;
    *err = batch.at[0].error;
    err->status = status;
    return COMMAND_FAILED;
}
