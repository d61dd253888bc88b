// `run`: preflight, stage, collect, seal, report. Resuming is the same path with a record to start from.
#include "flow/bundles.h"

#include "base/clock.h"
#include "collect/collect.h"
#include "collect/preflight.h"
#include "collect/stage.h"
#include "collect/work.h"
#include "report/comparison.h"
#include "report/report.h"

#include <stdio.h>
#include <string.h>

static bool show_schedule(Session *s, bool json, Error *err) {
    Arena *a = s->arena;
    const Plan *plan = &s->record.plan;
    Document doc = {.arena = a};
    Json *root = new_object(a), *rounds = put_array(root, "rounds"), *commands = put_array(root, "commands");
    doc_text(&doc, HEADING, "%s: %d round%s", plan->title, plan->rounds, plural((size_t)plan->rounds));
    Strings lines = {0};
    for (int round = 0; round < plan->rounds; round++) {
        Strings order = {0};
        for (size_t place = 0; place < plan->arms.count; place++)
            PUSH(a, order, plan->arms.at[balanced_arm(plan->arms.count, round, place)].name);
        put_strings(rounds, NULL, order);
        PUSH(a, lines, format(a, "round %d: %s", round + 1, join(a, order, ", ")));
    }
    doc_lines(&doc, CODE, lines);
    EACH (arm, plan->arms)
        for (int job = 0; job < plan->jobs; job++) {
            Process process = {0};
            if (!trial_command(a, s, arm, job, &process, err))
                return false;
            Json *object = put_object(commands, NULL);
            put_text(object, "arm", arm->name);
            put_strings(object, "env", process.env);
            put_strings(object, "argv", process.argv);
            doc_text(&doc, HEADING, "%s, on %s", arm->name, session_site(s, arm->machine)->target.spec);
            doc_lines(&doc, CODE, STRINGS(command_line(a, process.env, process.argv)));
        }
    if (contains(json_print(a, root), "$CACHE"))
        doc_text(&doc, PARAGRAPH,
                 "$CACHE is metalproof's cache folder on that machine, which a dry run does not contact.");
    json ? print_json(a, root) : print_document(&doc);
    return true;
}

static const char *dated_name(Arena *a, const Record *record) {
    return format(a, "%s-%s", replace_all(a, utc_time(a, record->began), ":", ""), record->plan.name);
}

static const char *dated_folder(Arena *a, const char *parent, const Record *record) {
    const char *stem = path_join(a, parent, dated_name(a, record)), *path = stem;
    for (int n = 2; path_exists(path) || path_exists(format(a, "%s" WORK_SUFFIX, path)); n++)
        path = format(a, "%s-%d", stem, n);
    return path;
}

static bool begin(Session *s, Error *err) {
    Arena *a = s->arena;
    Request *request = &s->request;
    if (!request->out)
        request->out = dated_folder(a, or_else(request->history, absolute(a, "runs")), &s->record);
    if (path_exists(format(a, "%s" WORK_SUFFIX, request->out)))
        return FAIL(err, STATUS_INPUT,
                    "there is an unfinished run at %s" WORK_SUFFIX
                    ". Delete that to start again, as you must after changing the plan, or finish it with: "
                    "metalproof run --resume %s",
                    request->out, shell_quoted(a, request->out));
    return check_vacant(request->out, err) && work_create(s, err);
}

static bool prepare(Session *s, Error *err) {
    // What a resumed run began with is set aside, found afresh, and compared.
    Record before = s->record;
    memset(&s->record.machines, 0, sizeof s->record.machines);
    memset(&s->record.pins, 0, sizeof s->record.pins);
    size_t shown = 0;
    // A model that is already here is checked first, and one that is not is fetched last, so that
    // neither a wrong file nor a wrong guest costs any waiting.
    if ((s->request.model && !obtain_models(s, err)) || !session_open(s, err))
        return false;
    keep_awake(s);
    EACH (site, s->sites)
        inspect_site(s, *site);
    if (!heed_findings(s, &shown, err) || (!s->models && !obtain_models(s, err)) || !stage_all(s, err))
        return false;
    inspect_shim(s);
    if (!heed_findings(s, &shown, err) ||
        (before.trials.count + before.proofs.count && !work_unchanged(s, &before, err)) ||
        !collect_probes(s, err))
        return false;
    inspect_probes(s);
    return heed_findings(s, &shown, err);
}

static bool seal_run(Session *s, Bundle *bundle, Error *err) {
    Redactor redactor = {.arena = s->arena};
    redactor_know_session(&redactor, s);
    return bundle_seal(s->arena, &redactor, &s->record, s->request.out, bundle, err);
}

static bool carry_out(Session *s, Bundle *bundle, Error *err) {
    bool ok = prepare(s, err);
    if (ok) {
        s->under_way = true;
        inform("Running %s; if it is cut off: metalproof run --resume %s", s->record.plan.name,
               shell_quoted(s->arena, s->request.out));
        ok = (shim_is_broken(s) || (collect_scores(s, err) && collect_rounds(s, err))) && pins_finish(s, err);
    }
    session_close(s);
    return ok && seal_run(s, bundle, err);
}

static int worse(int one, int other) {
    static const int by_rank[] = {STATUS_EVIDENCE, STATUS_REGRESSED, STATUS_INCONCLUSIVE};
    for (size_t i = 0; i < COUNT(by_rank); i++)
        if (one == by_rank[i] || other == by_rank[i])
            return by_rank[i];
    return STATUS_OK;
}

static int report_run(Arena *a, const Request *request, const Bundle *bundle, bool json, Error *err) {
    const Judgement *j = &bundle->judgement;
    int status = worse(verdict_status(j, request->strict), j->noise ? STATUS_INCONCLUSIVE : STATUS_OK);
    Document doc = {.arena = a};
    Comparison nightly = {0};
    if (request->history) {
        Summary tonight = summarize(a, j, base_name(request->out));
        if (!compare_with_history(a, request->history, &tonight, DEFAULT_MARGIN, &nightly, err))
            return FLOW_ERROR;
        status = worse(status, nightly.status);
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
    doc_text(&doc, PARAGRAPH, "Sealed in %s (report.html has the charts)", request->out);
    if (json)
        fputs(results_json(j), stdout);
    else
        print_document(&doc);
    if (json && request->history)
        inform("%s: %s", outcome_names[nightly.outcome], nightly.headline);
    if (json)
        inform("Sealed in %s", request->out);

    // The result stands whatever happens to these.
    if (!write_ci_reports(a, request, j, request->history ? &nightly : NULL, &doc, err) ||
        (request->keep && !history_prune(a, request->history, request->keep, base_name(request->out), err))) {
        inform("metalproof: %s", err->message);
        return status ? status : err->status;
    }
    return status;
}

static bool load_unfinished(Session *s, const Options *options, Error *err) {
    Arena *a = s->arena;
    const char *out = without_suffix(a, absolute(a, options->resume), WORK_SUFFIX);
    const char *work = format(a, "%s" WORK_SUFFIX, out);
    bool sealed = is_file(path_join(a, out, SUMS_NAME));
    if (!sealed && !is_folder(work))
        return FAIL(err, STATUS_INPUT,
                    "there is no unfinished run at %s; give the folder that the run named when it started",
                    options->resume);
    if (!work_load(s, work, err) && !sealed)
        return false;
    s->work = work;
    s->request.out = out;
    s->request.strict |= options->request.strict;
    s->request.rehash = options->request.rehash;
    if (options->request.overrides.timeout && !sealed)
        plan_set_timeout(&s->record.plan, options->request.overrides.timeout);
    return true;
}

static bool check_usage(const Options *options, Error *err) {
    const Request *request = &options->request;
    if (!options->resume && !options->arguments.count)
        return FAIL(err, STATUS_INPUT, "run takes a PLAN (%s, or a JSON file), or else --resume DIR",
                    BUILTIN_PLANS);
    Request rest = *request;
    rest.strict = rest.rehash = false;
    rest.overrides.timeout = 0;
    Arena a = {0};
    bool more = request_words(&a, &rest).count || options->dry_run || options->arguments.count;
    arena_free(&a);
    if (options->resume && more)
        return FAIL(err, STATUS_INPUT,
                    "a resumed run keeps the plan and options it began with; leave out all but --timeout, "
                    "--strict, --rehash and --json");
    if (request->out && request->history)
        return FAIL(err, STATUS_INPUT, "give --out or --history, not both");
    return !request->keep || request->history ||
           FAIL(err, STATUS_INPUT, "--keep prunes a history; add --history DIR");
}

static bool load_request(Session *s, const Options *options, Error *err) {
    if (!options->resume)
        s->request.plan = options->arguments.at[0];
    if (!session_init(s, err))
        return false;
    request_make_absolute(s->arena, &s->request);
    const Plan *plan = &s->record.plan;
    EACH (arm, plan->arms)
        if (!session_site(s, arm->machine))
            return FAIL(err, STATUS_INPUT,
                        "the plan \"%s\" needs a guest: add --guest lume:VM, tart:VM or user@host. Without a "
                        "VM, try `metalproof run rehearsal`",
                        plan->name);
    return !s->request.model || plan->model ||
           FAIL(err, STATUS_INPUT, "the plan has no \"model\" for --model to stand for");
}

// Resuming a run that is sealed already ends as the run did, so that a retry can't hide a regression.
static int report_again(Session *s, bool json, Error *err) {
    Arena *a = s->arena;
    Request *request = &s->request;
    Bundle *bundle = NEW(a, Bundle, 1);
    if (!bundle_open(a, request->out, bundle, err))
        return FLOW_ERROR;
    // The request is gone by now, but only a history and runs/ hold bundles that we named.
    const char *parent = parent_of(a, request->out);
    if (!is_folder(s->work) && starts_with(base_name(request->out), dated_name(a, &bundle->record)) &&
        !equal(base_name(parent), "runs"))
        request->history = parent;
    remove_tree(s->work);
    inform("This run had already finished");
    return report_run(a, request, bundle, json, err);
}

int flow_run(Arena *a, const Options *options, Error *err) {
    Session s = {.arena = a,
                 .request = options->request,
                 .cache.read_only = options->dry_run,
                 .exclusive = !options->dry_run};
    Bundle *bundle = NEW(a, Bundle, 1);
    if (!check_usage(options, err) || (options->resume && !load_unfinished(&s, options, err)))
        return FLOW_ERROR;
    if (options->resume && is_file(path_join(a, s.request.out, SUMS_NAME)))
        return report_again(&s, options->json, err);
    if (!load_request(&s, options, err))
        return FLOW_ERROR;
    if (options->dry_run) {
        bool shown = preview(&s, err) && show_schedule(&s, options->json, err);
        session_close(&s);
        return shown ? STATUS_OK : FLOW_ERROR;
    }

    catch_stop_signals();
    const char *purpose = format(a, "plan %s into %s", s.record.plan.name,
                                 or_else(s.request.out, or_else(s.request.history, absolute(a, "runs"))));
    if (!cache_claim(a, &s.cache, purpose, err) || (!options->resume && !begin(&s, err)))
        return FLOW_ERROR;
    bool done = carry_out(&s, bundle, err);
    // A set-up failure before the first trial leaves nothing worth resuming.
    bool empty = !options->resume && !s.under_way && err->status < STATUS_SIGNAL;
    if (done || empty)
        remove_tree(s.work);
    else
        error_append(err,
                     "\nWhat was finished is kept. To go on with the same plan: metalproof run --resume %s",
                     shell_quoted(a, s.request.out));
    return done ? report_run(a, &s.request, bundle, options->json, err) : FLOW_ERROR;
}
