#include "commands/run_report.h"

#include "base/json_write.h"
#include "commands/output.h"
#include "history/failures.h"
#include "history/nights.h"
#include "history/notify.h"
#include "history/prune.h"
#include "judge/checks.h"
#include "report/comparison.h"
#include "report/formats.h"
#include "report/run.h"
#include "report/table.h"
#include "report/wording.h"
#include "verify/bundle.h"

#include <stdio.h>

// One run's end. It belongs to the arena, and points into itself.
typedef struct {
    const char *out, *history;
    Bundle bundle;
    const Judgement *judgement; // NULL if the run failed
    Summary summary;
    Comparison comparison;
    bool compared;
    Document doc;
    int status;
} Ending;

static int judgement_status(const Judgement *j, bool strict) {
    bool unsettled = j->noise || finding_of(j, &check_complete)->reason == TRIALS_MISSING ||
                     finding_of(j, &check_correct)->reason == OUTPUT_DIFFERS;
    return worse_status(verdict_status(j, strict), unsettled ? STATUS_INCONCLUSIVE : STATUS_OK);
}

// A finished run has no request any more, but its name and place show whether it is a night.
static const char *history_of_finished(Arena *a, const char *out, const Record *record) {
    const char *parent = parent_of(a, out);
    return starts_with(base_name(out), dated_name(a, record)) && !equal(base_name(parent), "runs") ? parent
                                                                                                   : NULL;
}

static bool compare_night(Arena *a, Ending *end, Error *err) {
    if (!end->history)
        return true;
    if (!compare_with_history(a, end->history, &end->summary, DEFAULT_MARGIN, &end->comparison, err))
        return false;
    end->compared = true;
    end->status = worse_status(end->status, end->comparison.status);
    return true;
}

static void describe_sealed(Ending *end) {
    Document *doc = &end->doc;
    // The first line is the reason for the exit code.
    bool regressed = end->status == STATUS_REGRESSED;
    if (regressed)
        add_comparison(doc, &end->comparison);
    add_summary(doc, end->judgement, end->history ? NULL : end->out);
    if (end->compared && !regressed)
        add_comparison(doc, &end->comparison);
    const char *trend = end->history ? history_write_page(doc->arena, end->history, regressed) : NULL;
    doc_text(doc, PARAGRAPH, "Sealed in %s (%s)", end->out,
             regressed && trend ? format(doc->arena, "%s shows the regression", trend)
                                : "report.html has the charts");
}

static bool end_sealed(Arena *a, const Request *request, const BatchEntry *entry, Ending *end, Error *err) {
    if (!bundle_open(a, entry->out, &end->bundle, err))
        return false;
    if (!entry->run) {
        inform("%s had already finished", base_name(entry->out));
        end->history = or_else(end->history, history_of_finished(a, entry->out, &end->bundle.record));
    }
    if (end->history)
        failure_forget(a, entry->out);
    end->judgement = &end->bundle.judgement;
    end->summary = summarize(a, end->judgement, base_name(entry->out));
    end->status = judgement_status(end->judgement, request->strict);
    if (!compare_night(a, end, err))
        return false;
    describe_sealed(end);
    return true;
}

// Only a failure of the set-up is a failed night. Wrong input says nothing of the machine.
static void end_failed(Arena *a, const Machines *machines, const BatchEntry *entry, Ending *end) {
    const Record *record = &entry->run->record;
    Redactor redactor = {.arena = a};
    redactor_know_machines(&redactor, machines);
    redactor_spare(&redactor, record);
    const char *name = entry->out ? base_name(entry->out) : dated_name(a, record);
    end->status = entry->error.status;
    end->summary = failed_night(a, name, record, redact(&redactor, entry->error.message));
    end->comparison = (Comparison){.kind = AGAINST_HISTORY};
    conclude(a, &end->comparison, &end->summary);

    Error unwritten;
    if (end->history && end->status == STATUS_SYSTEM &&
        (!failure_save(a, end->history, &end->summary, &unwritten) || !compare_night(a, end, &unwritten)))
        inform("warning: %s", unwritten.message);
    end->compared = true;
    add_comparison(&end->doc, &end->comparison);
    Json *json = new_object(a);
    put_text(json, "plan", record->plan.name);
    put_text(json, "error", entry->error.message);
    put_number(json, "exit", end->status);
    end->doc.json = json;
}

static void notify_of(Arena *a, const Request *request, const Ending *end) {
    const Comparison *c = &end->comparison;
    bool is_news = (end->status != STATUS_OK && end->status != STATUS_INPUT) || c->recovered;
    if (!request->notify || !is_news)
        return;
    Notice notice = {.bundle = end->judgement ? end->out : "", .summary = render(&end->doc, "md")};
    if (!end->judgement || (end->compared && (c->status || c->recovered))) {
        notice.outcome = c->recovered ? "recovered" : outcome_names[c->outcome];
        notice.headline = night_headline(a, c);
    } else {
        notice.outcome = end->status == STATUS_INCONCLUSIVE ? outcome_names[INCONCLUSIVE]
                                                            : verdict_names[end->judgement->verdict];
        notice.headline = verdict_sentence(end->judgement);
    }
    notify(a, request->notify, &notice);
}

static Document joined(Arena *a, const Ending *ends, size_t count) {
    if (count == 1)
        return ends[0].doc;
    Json *root = new_object(a), *list = put_array(root, "runs");
    Document doc = {.arena = a, .json = root};
    TableEntries entries = {0};
    for (const Ending *end = ends; end < ends + count; end++) {
        put_copy(list, NULL, end->doc.json);
        EACH (block, end->doc.blocks)
            doc_add(&doc, *block);
        PUSH(a, entries, (TableEntry){.summary = &end->summary});
    }
    doc_text(&doc, TITLE, "All %zu runs", count);
    add_side_by_side_runs(&doc, entries);
    return doc;
}

// The result stands whatever happens to these.
static int write_extras(const Request *request, const Ending *ends, size_t count, const Document *doc,
                        Error *err) {
    Arena *a = doc->arena;
    JunitSuites suites = {0};
    Strings sealed = {0};
    for (const Ending *end = ends; end < ends + count; end++) {
        PUSH(a, suites,
             (JunitSuite){.name = count > 1 ? end->summary.name : NULL,
                          .judgement = end->judgement,
                          .comparison = end->compared ? &end->comparison : NULL});
        notify_of(a, request, end);
        if (end->judgement)
            PUSH(a, sealed, end->summary.name);
    }
    bool done = write_ci_reports(request, suites, doc, err);
    if (done && request->keep && sealed.count)
        done = history_prune(a, request->history, request->keep, sealed, err);
    if (!done)
        inform("metalproof: %s", err->message);
    return done ? STATUS_OK : err->status;
}

int report_batch(Arena *a, const Options *options, const Machines *machines, Batch batch, Error *err) {
    const Request *request = &options->request;
    // What was sealed before a stop signal is reported when the rest is resumed.
    EACH (entry, batch)
        if (entry->error.status >= STATUS_SIGNAL) {
            *err = entry->error;
            return COMMAND_FAILED;
        }
    Ending *ends = NEW(a, Ending, batch.count);
    int status = STATUS_OK;
    for (size_t i = 0; i < batch.count; i++) {
        const BatchEntry *entry = &batch.at[i];
        ends[i] = (Ending){.out = entry->out, .history = request->history, .doc.arena = a};
        if (entry->error.status && entry->run)
            end_failed(a, machines, entry, &ends[i]);
        else if (!end_sealed(a, request, entry, &ends[i], err))
            return COMMAND_FAILED;
        status = worse_status(status, ends[i].status);
        if (batch.count > 1 && entry->error.status)
            inform("metalproof: %s", entry->error.message);
        if (options->json && ends[i].judgement && ends[i].compared)
            inform("%s: %s", outcome_names[ends[i].comparison.outcome],
                   night_headline(a, &ends[i].comparison));
        if (options->json && ends[i].judgement)
            inform("Sealed in %s", entry->out);
    }

    Document doc = joined(a, ends, batch.count);
    bool only_failed = batch.count == 1 && !ends[0].judgement;
    if (!only_failed)
        print_document(options, &doc);
    fflush(stdout);
    int extras = only_failed && status != STATUS_SYSTEM ? STATUS_OK
                                                        : write_extras(request, ends, batch.count, &doc, err);
    if (!only_failed)
        return status ? status : extras;
    *err = batch.at[0].error;
    return COMMAND_FAILED;
}
