// `run`: measure, seal and report.
#include "base/encoding.h"
#include "base/folder.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/stop.h"
#include "bundle/disk.h"
#include "bundle/sums.h"
#include "collect/doctor.h"
#include "commands/output.h"
#include "commands/run_report.h"
#include "history/naming.h"
#include "history/nights.h"
#include "prepare/sizing.h"
#include "prepare/snapshot.h"
#include "remote/vm_create.h"
#include "report/comparison.h"
#include "report/dry_run.h"
#include "report/wording.h"
#include "verify/seal.h"

// For a single run, --out is the bundle's own folder. A --junit or --summary file inside it would make the
// bundle fail to verify.
static bool check_reports_outside(Arena *a, const Options *options, Error *err) {
    const Request *request = &options->request;
    if (!request->out || options->resume || options->arguments.count > 1)
        return true;
    Strings reports = STRINGS(request->junit, request->summary);
    EACH (report, reports)
        if (*report && starts_with(format(a, "%s/", real_path(a, *report)),
                                   format(a, "%s/", real_path(a, request->out))))
            return FAIL(
                err, STATUS_INPUT,
                "%s would be in the bundle %s, which would then not verify. Choose a place outside it",
                *report, request->out);
    return true;
}

static bool check_options(Arena *a, const Options *options, Error *err) {
    const Request *request = &options->request;
    if (!options->resume && !options->arguments.count && !options->command.count)
        return FAIL(
            err, STATUS_INPUT,
            "run takes a plan (%s, or a JSON file), a GGUF model, a bundle, -- COMMAND, or --resume DIR",
            BUILTIN_PLANS);
    EACH (word, options->arguments)
        if (!path_exists(*word) && (*word)[word_size(*word, "_")] == '=')
            return FAIL(err, STATUS_INPUT, "%.*s=... is a variable, so put --env before it",
                        (int)word_size(*word, "_"), *word);
    if (request->out && request->history && !options->resume)
        return FAIL(err, STATUS_INPUT, "a run is saved in one place, so give --out or --history, not both");
    if (request->create && !(request->guest && vm_manager_for(request->guest)))
        return FAIL(err, STATUS_INPUT, "--create makes a VM; add --guest with one of" VM_SPELLINGS);
    if (request->keep && !request->history)
        return FAIL(err, STATUS_INPUT, "--keep prunes a history; add --history DIR");
    if (!request->out && !request->history && !options->resume && !check_outside_bundles(a, "runs", err))
        return false;
    return check_reports_outside(a, options, err);
}

static int print_dry_run(Arena *a, const Options *options, Batch batch, Error *err) {
    Json *root = new_object(a), *runs = batch.count > 1 ? put_array(root, "runs") : NULL;
    Document doc = {.arena = a, .json = root};
    EACH (entry, batch) {
        if (!doctor_dry_run(entry->run, err))
            return COMMAND_FAILED;
        if (!add_dry_run(&doc, runs ? put_object(runs, NULL) : root, &entry->run->staging, err))
            return COMMAND_FAILED;
    }
    if (options->request.create)
        doc_text(&doc, PARAGRAPH,
                 "If there is no VM %s, the run first makes it from an image of about %.0f GB.",
                 options->request.guest, vm_manager_for(options->request.guest)->image_gb);
    print_document(options, &doc);
    return STATUS_OK;
}

static const char *folder_of_runs(Arena *a, const Request *request) {
    return or_else(request->history, absolute(a, "runs"));
}

static bool load(const Options *options, Machines *machines, Cache *cache, Batch *batch, Error *unclaimed,
                 Error *err) {
    Arena *a = machines->arena;
    bool has_cache = cache_find(a, cache, err);
    // Loading a run copies a command's files into the cache, which needs the cache's lock. If the lock can't
    // be had, the run is still loaded, so that the failure can be recorded under the run's name.
    const char *into =
        or_else(or_else(options->resume, options->request.out), folder_of_runs(a, &options->request));
    if (has_cache && !options->dry_run)
        cache_claim(a, cache, format(a, "a run into %s", into), unclaimed);
    if (!options->resume)
        *batch = batch_new(machines, options->arguments, options->command);
    if (!has_cache)
        return false;
    if (options->resume)
        return batch_load_unfinished(machines, resumed_out(a, options->resume), batch, err);
    return batch_load(machines, *batch, err);
}

// Settles what each run is called and where it goes, whether it could be loaded or not.
static void name_runs(Arena *a, const Options *options, Summaries *nights, Batch batch) {
    const Request *request = &options->request;
    Error absent; // a new history has no folder yet
    if (request->history)
        history_load(a, request->history, nights, &absent);
    if (!options->resume) {
        history_name_runs(a, *nights, batch);
        batch_choose_paths(a, batch, request->out, folder_of_runs(a, request));
    }
    EACH (entry, batch) {
        if (!entry->run || !request->history)
            continue;
        entry->run->record.position.strict |= request->strict;
        history_set_position(a, *nights, &entry->run->record);
    }
}

static bool begin(Arena *a, const Options *options, const Error *unclaimed, Batch batch, Error *err) {
    if (unclaimed->status)
        return FAIL(err, unclaimed->status, "%s", unclaimed->message);
    sweep_temporary_folders();
    return batch_begin(a, batch, options->request.out, options->resume, err);
}

// Makes the run's bundle. If the run is a bad night of a history, the bundle is made again with the alarm in
// it, so that its report does not look like a good night's. The alarm is worked out from the redacted run, so
// it holds nothing private.
static bool make_bundle(Arena *a, Run *run, Summaries nights, Bundle *bundle, Error *err) {
    Redactor redactor = {.arena = a};
    run_teach_redactor(run, &redactor);
    if (!bundle_make(a, &redactor, &run->record, bundle, err))
        return false;
    if (!run->setup.request->history)
        return true;
    Summary tonight = summarize(a, &bundle->judgement, base_name(run->out));
    Comparison c = status_in_history(a, nights, &tonight, DEFAULT_MARGIN);
    if (!c.status || c.outcome == NOT_JUDGED)
        return true;
    Record alarmed = run->record;
    alarmed.position.outcome = outcome_names[c.outcome];
    alarmed.position.alarm = printable(a, without_home(a, night_headline(a, &c)));
    return bundle_make(a, &redactor, &alarmed, bundle, err);
}

static bool measure_and_seal(Run *run, Summaries nights, Error *err) {
    if (!run_measure(run, describe, err))
        return false;
    Arena a = {0};
    Bundle bundle;
    Error unsaved;
    bool sealed = make_bundle(&a, run, nights, &bundle, err) && bundle_seal(&a, &bundle, run->out, err);
    if (sealed && !run_remember(run, *contents_find(&bundle.contents, SUMS_NAME), &unsaved))
        inform("warning: this bundle can't be served or run again: %s", unsaved.message);
    arena_free(&a);
    return sealed;
}

// The VM is sized for the run with the largest model.
static bool create_guest(Machines *machines, Batch batch, Error *err) {
    const Setup *largest = NULL;
    EACH (entry, batch) {
        if (!entry->run || entry->error.status)
            continue;
        // A mistyped --model or --llama must not cost the download of an image.
        const char *llama = machines->request->llama;
        if (llama && !path_exists(llama))
            return FAIL(err, STATUS_SYSTEM, "there is no build at %s; check --llama", llama);
        if (machines->request->model && !staging_obtain_models(&entry->run->staging, err))
            return false;
        if (!largest || sizing_of_models(&entry->run->setup) > sizing_of_models(largest))
            largest = &entry->run->setup;
    }
    return !largest || sizing_create_guest(largest, machines, err);
}

// Every run is checked before any is measured, so that a mistake in the last one is not found hours later.
static void work_through(Machines *machines, Batch batch, Summaries nights) {
    Error err;
    const RunMachine *guest = machine_in_role(machines, MACHINE_GUEST);
    bool is_half_made = guest && vm_is_half_made(machines->arena, machines->cache, &guest->target.vm);
    if (guest && (machines->request->create || is_half_made) && !create_guest(machines, batch, &err))
        batch_fail(batch, &err);
    bool any_left = false;
    EACH (entry, batch) {
        if (entry->run && !entry->error.status && !run_check(entry->run, &err))
            entry->error = err;
        any_left |= entry->run && !entry->error.status;
    }
    EACH (entry, batch)
        if (any_left && entry->run && entry->error.status)
            inform("warning: %s is left out: %s", entry->run->record.plan.name, entry->error.message);
    EACH (entry, batch) {
        if (!entry->run || entry->error.status)
            continue;
        if (!keep_going(&err) || !measure_and_seal(entry->run, nights, &err))
            entry->error = err;
    }
}

static int run_batch(Arena *a, const Options *options, Cache *cache, Error *err) {
    Machines machines = {
        .arena = a, .request = &options->request, .cache = cache, .exclusive = !options->dry_run};
    Batch batch = {0};
    if (!check_options(a, options, err))
        return COMMAND_FAILED;
    // With --history, any error is recorded as a failed night, so that it is reported even though nobody is
    // watching.
    bool is_night = options->request.history && !options->dry_run && !options->resume;
    if (is_night)
        catch_stop_signals();
    Error unclaimed = {0};
    bool loaded = load(options, &machines, cache, &batch, &unclaimed, err);
    if (!loaded && !is_night)
        return COMMAND_FAILED;
    if (options->dry_run) {
        int status = print_dry_run(a, options, batch, err);
        machines_close(&machines);
        return status;
    }

    Summaries nights = {0};
    catch_stop_signals();
    name_runs(a, options, &nights, batch);
    if (loaded && begin(a, options, &unclaimed, batch, err)) {
        work_through(&machines, batch, nights);
        machines_close(&machines);
        batch_tidy(a, batch);
    } else if (is_night || err->status == STATUS_SYSTEM) {
        batch_fail(batch, err);
    } else {
        return COMMAND_FAILED;
    }
    return report_batch(options, &machines, batch, nights, err);
}

int command_run(Arena *a, const Options *options, Error *err) {
    Cache cache = {.read_only = options->dry_run, .rehash = options->request.rehash};
    int status = run_batch(a, options, &cache, err);
    snapshots_sweep(&cache);
    return status;
}
