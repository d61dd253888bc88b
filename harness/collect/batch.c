#include "collect/batch.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/shell.h"
#include "bundle/disk.h"
#include "bundle/sums.h"

Batch batch_new(Machines *machines, Strings whats, Strings command) {
    Batch batch = {0};
    if (!whats.count)
        PUSH(machines->arena, batch, (BatchEntry){.run = run_new(machines, NULL, command)});
    EACH (what, whats) {
        Run *run = run_new(machines, *what, command);
        // A history identifies a night by its start time, to the millisecond, so each run of a batch needs a
        // different time.
        run->record.began += 0.002 * (double)batch.count;
        PUSH(machines->arena, batch, (BatchEntry){.run = run});
    }
    return batch;
}

static bool load_entry(Machines *machines, BatchEntry *entry) {
    Error err;
    if (run_load(entry->run, &err) && machines_suffice(machines, &entry->run->record.plan, &err))
        return true;
    entry->error = err;
    return false;
}

bool batch_load(Machines *machines, Batch batch, Error *err) {
    if (batch.count > 1 && machines->request->model)
        return FAIL(err, STATUS_INPUT,
                    "--model replaces the model of a single plan; leave it out, or run the plans separately");
    EACH (entry, batch) {
        if (load_entry(machines, entry))
            continue;
        // A system failure, such as a model hub that can't be reached, fails only the run that met it.
        bool fails_alone =
            machines->exclusive && (machines->request->history || entry->error.status == STATUS_SYSTEM);
        if (!fails_alone) {
            *err = entry->error;
            return false;
        }
    }
    return true;
}

// `what` is the plan or model that the user named for this run, or NULL if that was not saved.
static bool add_unfinished(Machines *machines, const char *out, const char *what, Strings words, Batch *batch,
                           Error *err) {
    Arena *a = machines->arena;
    bool has_checkpoint = is_folder(checkpoint_folder(a, out));
    if (is_file(path_join(a, out, SUMS_NAME))) {
        PUSH(a, *batch, (BatchEntry){.out = out});
        return true;
    }
    if (!has_checkpoint && !what)
        return true;
    PUSH(a, *batch, (BatchEntry){.run = run_new(machines, what, what ? words : (Strings){0}), .out = out});
    if (has_checkpoint)
        return run_load_unfinished(LAST(*batch).run, out, err);
    load_entry(machines, &LAST(*batch)); // this run failed to load the first time, and may fail again
    return true;
}

bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err) {
    Arena *a = machines->arena;
    JsonReader saved = {.arena = a};
    if (is_checkpoint(a, checkpoint_folder(a, out)) &&
        !checkpoint_request(a, checkpoint_folder(a, out), &saved, err))
        return false;
    Strings names = json_strings(&saved, saved.root, "batch"),
            words = json_strings(&saved, saved.root, "words");
    if (!names.count)
        PUSH(a, names, out);
    EACH (name, names)
        if (!add_unfinished(machines, path_join(a, parent_of(a, out), base_name(*name)),
                            member_text(member(saved.root, "asked"), *name), words, batch, err))
            return false;
    return batch->count ||
           FAIL(err, STATUS_INPUT,
                "there is no unfinished run at %s; give the folder that the run named when it started", out);
}

static bool is_taken(Arena *a, Batch batch, const char *out, bool dated) {
    EACH (entry, batch)
        if (equal(entry->out, out))
            return true;
    return dated && (path_exists(out) || path_exists(checkpoint_folder(a, out)) ||
                     path_exists(format(a, "%s" FAILURE_SUFFIX, out)));
}

static void choose_path(Arena *a, Batch batch, BatchEntry *entry, const char *folder, bool dated) {
    const Record *record = &entry->run->record;
    const char *stem = path_join(a, folder, dated ? dated_name(a, record) : record->plan.name), *out = stem;
    for (int n = 2; is_taken(a, batch, out, dated); n++)
        out = format(a, "%s-%d", stem, n);
    entry->out = out;
}

void batch_choose_paths(Arena *a, Batch batch, const char *out, const char *folder) {
    EACH (entry, batch)
        if (out && batch.count == 1)
            entry->out = out;
        else
            choose_path(a, batch, entry, or_else(out, folder), !out);
}

// If no run of the batch has measured anything, this removes their checkpoints. Nothing is lost, and the user
// can type the same command again.
static void drop_empty_checkpoints(Arena *a, Batch batch) {
    EACH (entry, batch) {
        const char *folder = checkpoint_folder(a, entry->out);
        if (path_exists(entry->out) || (path_exists(folder) && !checkpoint_is_empty(a, folder)))
            return;
    }
    EACH (entry, batch)
        remove_tree(checkpoint_folder(a, entry->out));
}

static bool check_batch_folder(Arena *a, const char *out, Error *err) {
    if (is_checkpoint(a, checkpoint_folder(a, resumed_out(a, out))))
        return FAIL(err, STATUS_INPUT,
                    "there are unfinished runs in %s. Delete the folder to start again, or finish the runs "
                    "with: metalproof run --resume %s",
                    out, shell_quoted(a, out));
    return check_vacant(out, err);
}

// Begins the run at its path. A metalproof that uses another cache does not share our lock, and may have
// taken that dated name since we chose it. With `may_move`, the next free name is then tried.
static bool begin_entry(Arena *a, Batch batch, BatchEntry *entry, bool may_move, Error *err) {
    while (!run_begin(entry->run, entry->out, err)) {
        if (!may_move || !is_taken(a, (Batch){0}, entry->out, true))
            return false;
        choose_path(a, batch, entry, parent_of(a, entry->out), true);
    }
    return true;
}

bool batch_begin(Arena *a, Batch batch, const char *out, bool resuming, Error *err) {
    if (out && !resuming)
        drop_empty_checkpoints(a, batch);
    if (batch.count > 1 && out && !resuming && !check_batch_folder(a, out, err))
        return false;
    Pairs siblings = {0};
    EACH (entry, batch)
        if (batch.count > 1)
            PUSH(a, siblings,
                 (Pair){base_name(entry->out),
                        entry->run && entry->run->what ? request_spelling(a, entry->run->what) : NULL});
    EACH (entry, batch) {
        if (!entry->run || entry->error.status)
            continue;
        entry->run->batch = siblings;
        if (entry->run->out)
            checkpoint_hold(a, entry->run->checkpoint.folder);
        else if (!begin_entry(a, batch, entry, !out && batch.count == 1, err))
            return false;
    }
    return true;
}

void batch_fail(Batch batch, const Error *err) {
    EACH (entry, batch)
        if (entry->run && !entry->error.status)
            entry->error = *err;
}

void batch_tidy(Arena *a, Batch batch) {
    bool any_under_way = false;
    EACH (entry, batch)
        any_under_way |= !entry->run || entry->run->under_way;
    EACH (entry, batch) {
        int status = entry->error.status;
        if (entry->run && !entry->run->out)
            continue;
        if (!status || !any_under_way)
            remove_tree(checkpoint_folder(a, entry->out));
        else
            error_append(&entry->error,
                         "\nWhat was finished is kept. To go on with %s: metalproof run --resume %s",
                         batch.count > 1 ? "all of them" : "the same plan", shell_quoted(a, entry->out));
    }
}
