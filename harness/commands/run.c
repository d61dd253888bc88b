// `run`: measure, seal and report.
#include "report/run.h"
#include "base/clock.h"
#include "bundle/sums.h"
#include "collect/examine.h"
#include "commands/output.h"
#include "compare/published.h"
#include "history/nights.h"
#include "history/prune.h"
#include "judge/checks.h"
#include "report/comparison.h"
#include "report/dry_run.h"
#include "report/wording.h"
#include "verify/seal.h"

static int report_run(Arena *a, const Options *options, const Request *request, const char *out,
                      const Judgement *j, Error *err) {
    bool cut_short = finding_of(j, &check_complete)->reason == TRIALS_MISSING;
    int status = worse_status(verdict_status(j, request->strict),
                              j->noise || cut_short ? STATUS_INCONCLUSIVE : STATUS_OK);
    Document doc = {.arena = a};
    Comparison nightly = {0};
    if (request->history) {
        Summary tonight = summarize(a, j, base_name(out));
        if (!compare_with_history(a, request->history, &tonight, DEFAULT_MARGIN, &nightly, err))
            return COMMAND_FAILED;
        status = worse_status(status, nightly.status);
    }
    // The first line is the reason for the exit code.
    bool regressed = status == STATUS_REGRESSED;
    if (regressed)
        add_comparison(&doc, &nightly);
    add_summary(&doc, j);
    if (request->history && !regressed)
        add_comparison(&doc, &nightly);
    if (!request->history && j->plan->published.source && j->verdict != REJECTED) {
        Comparison published = compare_published(a, j);
        add_comparison(&doc, &published);
    }
    doc_text(&doc, PARAGRAPH, "Sealed in %s (report.html has the charts)", out);
    print_document(options, &doc);
    if (options->json && request->history)
        inform("%s: %s", outcome_names[nightly.outcome], headline(a, &nightly));
    if (options->json)
        inform("Sealed in %s", out);

    // The result stands whatever happens to these.
    if (!write_ci_reports(request, j, request->history ? &nightly : NULL, &doc, err) ||
        (request->keep && !history_prune(a, request->history, request->keep, base_name(out), err))) {
        inform("metalproof: %s", err->message);
        return status ? status : err->status;
    }
    return status;
}

int command_run(Arena *a, const Options *options, Error *err) {
    const Request *request = &options->request;
    Cache cache = {.read_only = options->dry_run, .rehash = request->rehash};
    Machines machines = {.arena = a,
                         .request = request,
                         .cache = &cache,
                         .exclusive = !options->dry_run,
                         .resuming = options->resume};
    Run *run = run_new(&machines);
    Bundle *bundle = NEW(a, Bundle, 1);
    if (!options->resume && !options->arguments.count) {
        error_set(err, STATUS_INPUT, "run takes a PLAN (%s, or a JSON file), or else --resume DIR",
                  BUILTIN_PLANS);
        return COMMAND_FAILED;
    }
    if (request->out && request->history && !options->resume) {
        error_set(err, STATUS_INPUT, "give --out or --history, not both");
        return COMMAND_FAILED;
    }
    if (request->keep && !request->history) {
        error_set(err, STATUS_INPUT, "--keep prunes a history; add --history DIR");
        return COMMAND_FAILED;
    }
    if (!cache_find(a, &cache, err))
        return COMMAND_FAILED;
    const char *out = options->resume ? without_suffix(a, options->resume, CHECKPOINT_SUFFIX) : request->out;
    if (options->resume && is_file(path_join(a, out, SUMS_NAME))) {
        Request again = *request;
        if (!bundle_open(a, out, bundle, err))
            return COMMAND_FAILED;
        const char *parent = parent_of(a, out);
        if (!is_folder(checkpoint_folder(a, out)) &&
            starts_with(base_name(out), dated_name(a, &bundle->record)) && !equal(base_name(parent), "runs"))
            again.history = parent;
        remove_tree(checkpoint_folder(a, out));
        inform("This run had already finished");
        return report_run(a, options, &again, out, &bundle->judgement, err);
    }
    if (options->resume && !is_folder(checkpoint_folder(a, out))) {
        error_set(err, STATUS_INPUT,
                  "there is no unfinished run at %s; give the folder that the run named when it started",
                  options->resume);
        return COMMAND_FAILED;
    }
    if (options->resume ? !run_load_unfinished(run, out, err) : !run_load(run, options->arguments.at[0], err))
        return COMMAND_FAILED;
    if (!machines_suffice(&machines, &run->record.plan, err))
        return COMMAND_FAILED;
    if (options->dry_run) {
        Json *root = new_object(a);
        Document doc = {.arena = a, .json = root};
        bool shown = examine_dry(run, err) && add_dry_run(&doc, root, &run->staging, err);
        machines_close(&machines);
        if (shown)
            print_document(options, &doc);
        return shown ? STATUS_OK : COMMAND_FAILED;
    }

    catch_stop_signals();
    const char *folder = or_else(request->history, absolute(a, "runs"));
    if (!cache_claim(a, &cache, format(a, "plan %s into %s", run->record.plan.name, or_else(out, folder)),
                     err))
        return COMMAND_FAILED;
    if (!options->resume && !run_begin(run, out, folder, err))
        return COMMAND_FAILED;
    bool done = run_check(run, err) && run_measure(run, describe, err);
    machines_close(&machines);
    Redactor redactor = {.arena = a};
    redactor_know_machines(&redactor, &machines);
    done = done && bundle_seal(a, &redactor, &run->record, run->out, bundle, err);
    if (done || (!run->under_way && err->status < STATUS_SIGNAL))
        remove_tree(run->checkpoint.folder);
    else
        error_append(err,
                     "\nWhat was finished is kept. To go on with the same plan: metalproof run --resume %s",
                     shell_quoted(a, run->out));
    return done ? report_run(a, options, request, run->out, &bundle->judgement, err) : COMMAND_FAILED;
}
