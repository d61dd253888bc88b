#include "serve/certificate.h"

#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "bundle/sums.h"
#include "engines/server/io/staging.h"
#include "engines/server/served.h"
#include "prepare/receipts.h"
#include "verify/bundle.h"

static void add_change(Arena *a, Strings *changes, const char *what, const char *was, const char *is) {
    if (!equal(was, is))
        PUSH(a, *changes,
             format(a, "the %s (%.40s, now %.40s)", what, or_else(was, "unknown"), or_else(is, "unknown")));
}

// Pins the files again as they are at present. Staging would refuse a file that differs from its pin, and we
// want to report that as a change like any other.
static bool pin_files_as_they_are(Setup *setup, Error *err) {
    Pairs wanted = plan_models(setup->arena, setup->plan);
    EACH (entry, wanted)
        EACH (pin, setup->lock.models) {
            const char *path = model_given(setup, entry->key);
            ModelPin now = {.name = pin->name};
            if (!equal(pin->name, entry->value) || !path || pin->folder)
                continue;
            if (!model_pin(setup->arena, setup->cache, path, &now, err))
                return false;
            if (!equal(model_digest(setup->arena, &now), model_digest(setup->arena, pin)))
                *pin = now;
        }
    return true;
}

// The picture was only used in the timed requests, so a missing picture must not keep the server from
// starting.
static bool leave_out_picture(Setup *setup, Error *err) {
    if (!pair_value(setup->plan->files, "image"))
        return true;
    Json *document = json_copy(setup->arena, setup->plan->source);
    cJSON_DeleteItemFromObjectCaseSensitive(member(document, "files"), "image");
    return plan_amend(setup->arena, setup->plan, document, "without its picture", err);
}

bool certificate_load(const Serving *s, bool as_served, Run **loaded, Error *err) {
    Run *run = *loaded = run_new(s->machines, s->bundle, as_served ? s->arguments : (Strings){0});
    Setup *setup = &run->setup;
    Request request = *setup->request;
    request.serve = as_served ? served_program(s->certified->plan) : NULL;
    request.overrides.arms = role_names[UNLOCKED];
    setup->request = NEW(setup->arena, Request, 1);
    *(Request *)setup->request = request;
    return run_load(run, err) && leave_out_picture(setup, err);
}

bool certificate_stage(const Serving *s, bool as_served, Run **run, Error *err) {
    if (!certificate_load(s, as_served, run, err) || !pin_files_as_they_are(&(*run)->setup, err) ||
        !machines_open_all(s->machines, err) || !stage_all(&(*run)->staging, err))
        return false;
    run_record_staging(*run);
    return true;
}

// Lists what has changed since the bundle was sealed. Sets *repinned if that includes the model or another of
// the plan's files.
static Strings changes_since(const Record *was, const Json *receipt, const Run *run, bool *repinned) {
    Arena *a = run->setup.arena;
    Strings changes = {0};
    EACH (pin, run->record.pins) {
        const Pin *old = record_pin(was, pin->what, pin->machine);
        size_t before = changes.count;
        if (!equal(pin->what, "probe"))
            add_change(a, &changes, pin->what, old ? old->start : NULL, pin->start);
        *repinned |= changes.count > before && !among(pin->what, "build shim");
    }
    if (!measures_server(&was->plan))
        add_change(a, &changes, USUAL_SERVER, member_text(receipt, "server_digest"),
                   served_digest(&run->staging));
    EACH (machine, run->record.machines) {
        const Machine *old = record_machine(was, machine->name);
        if (!old)
            continue;
        add_change(a, &changes, format(a, "%s's OS", machine->name), machine_system(a, old),
                   machine_system(a, machine));
        add_change(a, &changes, format(a, "%s's chip", machine->name), old->chip, machine->chip);
    }
    return changes;
}

// Returns the path of a later certificate for the same request that matches the present files and machines,
// or NULL.
static const char *find_successor(const Run *run) {
    enum { MOST_OPENED = 20 };
    Arena *a = run->setup.arena;
    Strings paths = receipt_successors(a, run->setup.cache, run->setup.request->recalled);
    for (size_t i = 0; i < paths.count && i < MOST_OPENED; i++) {
        Bundle *later = NEW(a, Bundle, 1);
        if (!bundle_open(a, paths.at[i], later, &(Error){0}) || later->judgement.works != WORKS_YES)
            continue;
        const Json *receipt = receipt_find(a, run->setup.cache, *contents_find(&later->contents, SUMS_NAME));
        if (receipt && !changes_since(&later->record, receipt, run, &(bool){false}).count)
            return paths.at[i];
    }
    return NULL;
}

static const char *way_out(const Serving *s, const Run *run, bool repinned) {
    Arena *a = run->setup.arena;
    const char *guest = machine_in_role(s->machines, MACHINE_GUEST)->target.spec,
               *successor = find_successor(run);
    if (successor)
        return format(a, "A later certificate holds: metalproof serve %s", shell_quoted(a, successor));
    // A file that was named with --model is another model, which needs a run of its own.
    const char *other_model = repinned ? run->setup.request->model : NULL;
    Json *again = repinned && !other_model ? run_typed(run) : NULL;
    if (!again) {
        again = new_object(a);
        put_text(again, "what", or_else(other_model, s->bundle));
        put_text(again, "--guest", guest);
    }
    if (s->folder && !equal(absolute(a, s->folder), absolute(a, "runs")))
        put_text(again, "--history", s->folder);
    return format(a, "To certify %s: %s", other_model ? "that file" : "again", request_line(a, again, ""));
}

bool certificate_holds(const Serving *s, Error *err) {
    Arena *a = s->machines->arena;
    Run *run;
    if (!certificate_stage(s, false, &run, err))
        return false;
    bool repinned = false;
    const char *changes =
        join(a, changes_since(s->certified->record, run->setup.request->recalled, run, &repinned), "; ");
    if (*changes && s->force)
        inform("warning: this is not what was certified. These have changed: %s", changes);
    return !*changes || s->force ||
           FAIL(err, STATUS_SYSTEM,
                "these have changed since %s was sealed: %s.\n%s\nTo serve it anyway, add --force", s->bundle,
                changes, way_out(s, run, repinned));
}
