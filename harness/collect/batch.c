#include "collect/batch.h"

#include "bundle/disk.h"
#include "bundle/sums.h"
#include "prepare/subject.h"

static bool add_run(Machines *machines, const char *what, Strings command, Batch *batch, Error *err) {
    Run *run = run_new(machines);
    PUSH(machines->arena, *batch, (BatchEntry){.run = run});
    if (run_load(run, what, command, err))
        return machines_suffice(machines, &run->record.plan, err);
    if (err->status != STATUS_SYSTEM || !machines->exclusive)
        return false;
    // A hub or a release page that can't be reached fails this run, and that night, like any other fault.
    Plan *plan = &run->record.plan;
    plan->name = or_else(plan->name, name_for_file(machines->arena, or_else(what, "command")));
    LAST(*batch).error = *err;
    return true;
}

bool batch_load(Machines *machines, Strings whats, Strings command, Batch *batch, Error *err) {
    if (command.count)
        return add_run(machines, NULL, command, batch, err);
    if (whats.count > 1 && machines->request->model)
        return FAIL(err, STATUS_INPUT,
                    "--model stands for one plan's model; leave it out, or run them apart");
    EACH (what, whats)
        if (!add_run(machines, *what, command, batch, err))
            return false;
    return true;
}

static bool add_unfinished(Machines *machines, const char *out, Batch *batch, Error *err) {
    Arena *a = machines->arena;
    if (is_file(path_join(a, out, SUMS_NAME))) {
        PUSH(a, *batch, (BatchEntry){.out = out});
        return true;
    }
    if (!is_folder(checkpoint_folder(a, out)))
        return true;
    PUSH(a, *batch, (BatchEntry){.run = run_new(machines), .out = out});
    return run_load_unfinished(LAST(*batch).run, out, err);
}

bool batch_load_unfinished(Machines *machines, const char *out, Batch *batch, Error *err) {
    Arena *a = machines->arena;
    if (!add_unfinished(machines, out, batch, err))
        return false;
    if (!batch->count)
        return FAIL(err, STATUS_INPUT,
                    "there is no unfinished run at %s; give the folder that the run named when it started",
                    out);
    Strings names = batch->at[0].run ? batch->at[0].run->batch : (Strings){0};
    if (names.count)
        batch->count = 0;
    EACH (name, names)
        if (!add_unfinished(machines, path_join(a, parent_of(a, out), base_name(*name)), batch, err))
            return false;
    return true;
}

static Strings choose_names(Arena *a, Batch batch, const char *folder, bool dated) {
    Strings names = {0};
    EACH (entry, batch) {
        const Record *record = &entry->run->record;
        const char *stem = dated ? dated_name(a, record) : record->plan.name, *name = stem;
        for (int n = 2; has_string(names, name) || path_exists(path_join(a, folder, name)); n++)
            name = format(a, "%s-%d", stem, n);
        PUSH(a, names, name);
    }
    return names;
}

bool batch_begin(Arena *a, Batch batch, const char *out, const char *folder, Error *err) {
    Strings names = {0};
    if (batch.count > 1 && out && is_checkpoint(a, checkpoint_folder(a, resumed_out(a, out))))
        return FAIL(err, STATUS_INPUT,
                    "there are unfinished runs in %s. Delete it to start again, or finish them with: "
                    "metalproof run --resume %s",
                    out, shell_quoted(a, out));
    if (batch.count > 1 && out && !check_vacant(out, err))
        return false;
    if (batch.count > 1)
        names = choose_names(a, batch, or_else(out, folder), !out);
    for (size_t i = 0; i < batch.count; i++) {
        Run *run = batch.at[i].run;
        run->batch = names;
        if (batch.at[i].error.status)
            continue;
        if (!run_begin(run, names.count ? path_join(a, or_else(out, folder), names.at[i]) : out, folder, err))
            return false;
        batch.at[i].out = run->out;
    }
    return true;
}

void batch_tidy(Arena *a, Batch batch) {
    bool any_under_way = false;
    EACH (entry, batch)
        any_under_way |= !entry->run || entry->run->under_way;
    EACH (entry, batch) {
        int status = entry->error.status;
        if (!entry->out)
            continue;
        if (!status || (!any_under_way && status < STATUS_SIGNAL))
            remove_tree(checkpoint_folder(a, entry->out));
        else
            error_append(&entry->error,
                         "\nWhat was finished is kept. To go on with %s: metalproof run --resume %s",
                         batch.count > 1 ? "all of them" : "the same plan", shell_quoted(a, entry->out));
    }
}
