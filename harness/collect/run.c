#include "collect/run.h"

#include "base/clock.h"
#include "base/json_write.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shell.h"
#include "base/stop.h"
#include "base/terminal.h"
#include "base/version.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "collect/collector.h"
#include "collect/pending.h"
#include "collect/probes.h"
#include "collect/progress.h"
#include "collect/resume.h"
#include "collect/rounds.h"
#include "judge/judge.h"
#include "prepare/engine_io.h"
#include "prepare/fit.h"
#include "prepare/input.h"
#include "prepare/preflight.h"
#include "prepare/probe_advice.h"
#include "prepare/receipts.h"
#include "prepare/sizing.h"
#include "prepare/snapshot.h"
#include "redact/private_words.h"
#include "store/gguf.h"
#include "store/private.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

Run *run_new(Machines *machines, const char *what, Strings words) {
    Arena *a = machines->arena;
    Run *run = NEW(a, Run, 1);
    run->record =
        (Record){.format = BUNDLE_FORMAT, .tool = "metalproof " METALPROOF_VERSION, .began = clock_wall()};
    run->what = what;
    run->words = words;
    run->record.request = request_id(a, machines->request, machines->cache, what, words);
    run->record.plan.engine = engines[0];
    run->record.plan.name = input_likely_name(a, machines->request, what, words);
    const Json *recalled = machines->request->recalled;
    if (recalled && !words.count && !machines->request->serve)
        run->record.request = member_text(recalled, "request");
    run->setup = (Setup){
        .arena = a, .request = machines->request, .cache = machines->cache, .plan = &run->record.plan};
    run->staging = (Staging){.setup = &run->setup, .machines = machines, .supply = &real_supply};
    run->preflight.arena = a;
    return run;
}

// Returns a keyed hash of the plan's withheld values, or NULL if it has none. With the hash, a history can
// tell that a secret has changed without storing the secret.
static const char *digest_of_withheld(const Run *run) {
    Arena *a = run->setup.arena;
    Pairs values = private_values_of_plan(a, &run->record.plan);
    const Cache *cache = run->setup.cache;
    return values.count ? format(a, "%.6s %.8s", private_digest_in_cache(a, cache, ""),
                                 private_digest_in_cache(a, cache, join(a, assignments(a, values), "\n")))
                        : NULL;
}

// Whether the user's program inherits metalproof's environment variables, and so might print them.
static bool inherits_variables(const Run *run) {
    const Plan *plan = &run->record.plan;
    bool inherits = plan->engine->gets_base_environment;
    EACH (arm, plan->arms) {
        const RunMachine *machine = machine_named(run->staging.machines, arm->machine);
        inherits &= machine && machine->target.local;
    }
    return inherits;
}

bool run_load(Run *run, Error *err) {
    const char *likely_name = run->record.plan.name;
    if (!input_load(&run->setup, run->what, run->words, err) || !outputs_check_request(&run->setup, err)) {
        run->record.plan = (Plan){
            .name = likely_name, .engine = engines[0], .rehearsal = run->setup.request->overrides.rehearsal};
        return false;
    }
    withhold_plan(run->setup.arena, &run->record.plan);
    run->record.withheld = digest_of_withheld(run);
    return machines_add_for(run->staging.machines, &run->record.plan, err);
}

bool run_load_unfinished(Run *run, const char *out, Error *err) {
    Setup *setup = &run->setup;
    Arena *a = setup->arena;
    run->out = out;
    run->under_way = true;
    if (!checkpoint_load(a, checkpoint_folder(a, out), &run->record, &run->checkpoint, err))
        return false;
    withhold_plan(a, setup->plan);
    run->record.resumed_at = clock_wall() - run->record.began;
    run->record.format = BUNDLE_FORMAT;
    run->record.tool = "metalproof " METALPROOF_VERSION;
    // The timeout is the one setting that may be changed on resuming, since it affects no figure.
    if (!plan_override(a, setup->plan, &(Overrides){.timeout = setup->request->overrides.timeout}, err))
        return false;
    if (!lock_load(a, setup->request->lock, &setup->lock, err))
        return false;
    JsonReader saved;
    if (!checkpoint_request(a, run->checkpoint.folder, &saved, err))
        return false;
    const Json *pins = json_object(&saved, saved.root, "pins");
    if (pins && !lock_parse(a, saved.name, json_print(a, pins), &setup->lock, err))
        return false;
    setup->snapshot = json_pairs(&saved, saved.root, "snapshot");
    setup->given = json_pairs(&saved, saved.root, "given");
    if (!setup_pin_release(setup, err))
        return false;
    return machines_add_for(run->staging.machines, setup->plan, err);
}

Json *run_typed(const Run *run) {
    Arena *a = run->setup.arena;
    const Request *request = run->setup.request;
    const Json *first = member(request->recalled, "typed"), *option;
    if (request->recalled ? !cJSON_IsObject(first) : !run->what && !run->words.count)
        return NULL;
    // When a bundle is run again, start from what was typed for the first run, and add this run's words and
    // options.
    Json *typed = first ? json_copy(a, first) : new_object(a);
    if (!first) {
        // A plan's file may be edited later, and its path then no longer stands for this run.
        const char *plan = run->what && !is_gguf(run->what) ? read_text_or(a, run->what, MIB, NULL) : NULL;
        put_text(typed, "what", run->what ? request_spelling(a, run->what) : NULL);
        put_text(typed, "plan_sha256", plan ? sha256(a, bytes_of(plan)) : NULL);
    }
    Json *words = first ? member(typed, "words") : put_array(typed, "words");
    EACH (word, run->words)
        put_text(words, NULL, *word);
    const Json *variable;
    cJSON_ArrayForEach (option, request->saved)
        if (equal(option->string, "--env") && member(typed, "--env"))
            cJSON_ArrayForEach (variable, option)
                put_copy(member(typed, "--env"), NULL, variable);
        else if (starts_with(option->string, "--") && !among(option->string, "--create --out"))
            put_copy(typed, option->string, option);
    return typed;
}

bool run_remember(const Run *run, Bytes sums, Error *err) {
    Arena *a = run->setup.arena;
    Json *receipt = setup_receipt(&run->setup);
    put_text(receipt, "request", run->record.request);
    if (run_typed(run))
        put_copy(receipt, "typed", run_typed(run));
    put_text(receipt, "path", absolute(a, run->out));
    put_number(receipt, "began", run->record.began);
    return receipt_save(a, run->setup.cache, sums, receipt, err);
}

bool run_begin(Run *run, const char *out, Error *err) {
    Arena *a = run->setup.arena;
    const char *folder = checkpoint_folder(a, out);
    if (path_exists(folder))
        return FAIL(err, STATUS_INPUT,
                    "there is an unfinished run at %s. To start again, as you must after changing the plan, "
                    "delete that folder. To finish the run: metalproof run --resume %s",
                    folder, shell_quoted(a, out));
    if (!check_vacant(out, err))
        return false;
    Json *request = json_copy(a, run->setup.request->saved);
    Json *names = put_array(request, "batch");
    EACH (sibling, run->batch)
        put_text(names, NULL, sibling->key);
    put_pairs(request, "asked", run->batch);
    put_strings(request, "words", run->words);
    setup_put_pins(&run->setup, request);
    put_pairs(request, "snapshot", run->setup.snapshot);
    put_pairs(request, "given", run->setup.given);
    if (!checkpoint_create(a, folder, &run->record, request, &run->checkpoint, err))
        return false;
    run->out = out;
    return snapshot_hold(&run->setup, folder, err);
}

bool run_check(Run *run, Error *err) {
    Machines *machines = run->staging.machines;
    // A model given with --model is checked first, and one that must be downloaded is fetched last. That way
    // the user learns of a wrong file or a wrong guest without a long wait.
    if (run->setup.request->model && !staging_obtain_models(&run->staging, err))
        return false;
    if (!machines_open_all(machines, err))
        return false;
    if (!run->record.trials.count && !fit_plan(&run->setup, machines, err))
        return false;
    preflight(&run->preflight, &run->setup, machines);
    return fail_on_blocker(&run->preflight, err);
}

void run_record_staging(Run *run) {
    Arena *a = run->setup.arena;
    Record *record = &run->record;
    const Staging *staging = &run->staging;
    memset(&record->pins, 0, sizeof record->pins);
    EACH (staged, staging->pins)
        PUSH(a, record->pins, staged->pin);
    memset(&record->machines, 0, sizeof record->machines);
    EACH (machine, staging->machines->all)
        if ((*machine)->open &&
            ((*machine)->role != MACHINE_OTHER || plan_arm(&record->plan, (*machine)->name)))
            PUSH(a, record->machines, (*machine)->description);
    if (staging->shim.files.count) {
        record->shim_name = staging->shim.files.at[0].name;
        record->shim = staging->shim.library;
        record->shim_source = staging->shim.source;
    }
}

// Sets *broken if the probes already show that the shim does not work.
static bool probe_and_check(Run *run, Collector *c, bool *broken, Error *err) {
    if (!collect_probes(c, err))
        return false;
    Arena a = {0};
    Judgement j = judge(&a, &run->record);
    preflight_probes(&run->preflight, &j, c->describe);
    *broken = shim_is_broken(&j);
    arena_free(&a);
    return fail_on_blocker(&run->preflight, err);
}

static bool collect(Run *run, Collector *c, Error *err) {
    bool broken;
    if (!probe_and_check(run, c, &broken, err))
        return false;
    run->under_way = true;
    inform("Running %s. If the run is cut off: metalproof run --resume %s", run->record.plan.name,
           shell_quoted(run->setup.arena, run->out));
    if (broken)
        return true;
    // When the host runs apart, this order restarts the VM least often. The last step wakes the guest, so
    // that its files can be hashed again.
    return collect_rounds(c, HOSTS_EARLY_ROUNDS, err) && collect_pending(c, BEFORE_ROUNDS, err) &&
           collect_rounds(c, GUESTS_ROUNDS, err) && collect_pending(c, AFTER_ROUNDS, err) &&
           collect_rounds(c, HOSTS_LATE_ROUNDS, err) && collect_pending(c, AT_THE_END, err) &&
           collector_turn_to(c, &run->record.plan.core[UNLOCKED], err);
}

Collector run_collector(Run *run, Describe *describe) {
    return (Collector){.record = &run->record,
                       .staging = &run->staging,
                       .checkpoint = &run->checkpoint,
                       .describe = describe};
}

// Whether the host can start on the output check while the guest is being staged. That must save time, and
// the host must have memory for its own copy of the model while the VM is up.
static bool can_work_ahead(const Run *run) {
    const Plan *plan = &run->record.plan;
    const RunMachine *guest = machine_in_role(run->staging.machines, MACHINE_GUEST),
                     *host = machine_in_role(run->staging.machines, MACHINE_HOST);
    return plan_role(plan, HOST) && plan_role(plan, UNLOCKED) && scorer_of(plan) && host->target.local &&
           !guest->target.local && !run->record.host_apart && !run->record.untimed.count &&
           !run->setup.cache->rehash;
}

// Like stage_all. Copying a model into the guest leaves the host's CPU idle, so a child process uses it for
// the output check meanwhile. The child has ended when this returns, so it can't disturb a trial.
static bool stage_and_work_ahead(Run *run, Describe *describe, Error *err) {
    if (!can_work_ahead(run))
        return stage_all(&run->staging, err);
    if (!staging_obtain_models(&run->staging, err) ||
        !stage_arm(&run->staging, &run->record.plan.core[HOST], err))
        return false;
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        stop_when_orphaned(parent);
        run_record_staging(run);
        Collector collector = run_collector(run, describe);
        outputs_work_ahead(&collector);
        _exit(0);
    }
    bool staged = stage_all(&run->staging, err);
    if (child > 0 && staged)
        show_step(&run->record, "checking output  CPU reference");
    while (child > 0 && waitpid(child, NULL, WNOHANG) == 0) {
        if (!staged || !keep_going(&(Error){0}))
            kill(child, SIGTERM);
        usleep(10000);
    }
    return staged && keep_going(err);
}

bool run_measure(Run *run, Describe *describe, Error *err) {
    double began = clock_awake();
    if (inherits_variables(run))
        withhold_inherited(run->setup.arena);
    // An earlier run of the batch may have failed while the VM was stopped.
    if (!machines_open_all(run->staging.machines, err))
        return false;
    if (!run->record.trials.count)
        run->record.host_apart = sizing_puts_host_apart(&run->setup, run->staging.machines);
    if (!stage_and_work_ahead(run, describe, err) || !outputs_prepare(&run->record, &run->staging, err))
        return false;
    run->record.copying_seconds += clock_awake() - began;
    if (!resume_check_unchanged(run, err))
        return false;
    run_record_staging(run);

    Collector collector = run_collector(run, describe);
    bool collected = collect(run, &collector, err);
    progress_end();
    collector_close(&collector);
    const EngineIo *io = io_of(run->record.plan.engine);
    if (collected && io->after_run)
        io->after_run(&run->record);
    // The checkpoint is saved even if collecting failed. In that case `err` keeps the collector's error, and
    // any error from saving goes here and is ignored.
    Error unsaved;
    if (!checkpoint_save(&run->checkpoint, &run->record, collected ? err : &unsaved) || !collected)
        return false;
    began = clock_awake();
    if (!staging_hash_again(&run->staging, err))
        return false;
    outputs_finish(&run->setup, &run->staging);
    run->record.copying_seconds += clock_awake() - began;
    run_record_staging(run);
    return true;
}

void run_teach_redactor(const Run *run, Redactor *r) {
    Arena *a = r->arena;
    redactor_know_machines(r, run->staging.machines);
    r->key_path = setup_key_path(&run->setup);
    if (inherits_variables(run))
        redactor_know_inherited(r, inherited_variables(a));
    redactor_know_folder(r, absolute(a, "."));
    EACH (given, run->setup.given)
        redactor_know_folder(r, parent_of(a, given->value));
    EACH (staged, run->staging.pins)
        EACH (file, staged->files) {
            if (file == staged->files.at)
                redactor_know_folder(r, parent_of(a, file->path));
            if (file->is_private && file->sha256) {
                PUSH(a, r->private_hashes, file->sha256);
                redactor_know(r, "secret", file->sha256);
            }
        }
}
