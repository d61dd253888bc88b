// Raw files are flushed before the manifest that names them replaces the last one, so whatever the
// manifest names is whole.
#include "collect/work.h"

#include <math.h>

// Leaves room within a bundle's limit for the derived files.
static const size_t max_raw_bytes = 20 * MIB;

bool work_create(Session *s, Error *err) {
    Arena a = {0};
    Contents contents = record_contents(&a, &s->record);
    Json *request = new_object(&a);
    request_put(request, &s->request);
    contents_add(&a, &contents, REQUEST_NAME, bytes_of(json_print(&a, request)));
    const char *work = format(s->arena, "%s" WORK_SUFFIX, s->request.out);
    bool ok = contents_save(&contents, work, err);
    s->work = ok ? work : NULL;
    arena_free(&a);
    return ok;
}

static bool save_with(Session *s, Arena *a, const Contents *files, Error *err) {
    EACH (entry, files->entries) {
        const char *path = path_join(a, s->work, entry->name);
        if (!make_folders(parent_of(a, path), err) || !write_file(path, entry->bytes, err))
            return false;
    }
    EACH (entry, files->entries) {
        const char *path = path_join(a, s->work, entry->name);
        if (!sync_path(path, false, err) ||
            (entry == &LAST(files->entries) && !sync_path(parent_of(a, path), false, err)))
            return false;
    }
    // The shim is found again on resuming, and is not kept here.
    Record record = s->record;
    record.shim_name = NULL;
    record.shim_source = (Contents){0};
    return replace_file(path_join(a, s->work, "manifest.json"), bytes_of(manifest_text(a, &record)), err);
}

bool work_save(Session *s, Error *err) {
    Arena a = {0};
    bool ok = save_with(s, &a, &(Contents){0}, err);
    arena_free(&a);
    return ok;
}

static Strings copy_all(Arena *a, Strings texts) {
    Strings copies = {0};
    EACH (text, texts)
        PUSH(a, copies, copy(a, *text));
    return copies;
}

bool work_add(Session *s, const Process *process, Error *err) {
    Arena *lasting = s->arena, a = {0};
    Process kept = *process;
    kept.id = copy(lasting, kept.id);
    kept.label = copy(lasting, kept.label);
    kept.argv = copy_all(lasting, kept.argv);
    kept.env = copy_all(lasting, kept.env);
    kept.out = copy(lasting, kept.out);
    kept.err = copy(lasting, kept.err);
    kept.readings = copy(lasting, kept.readings);
    Processes *list = equal(kept.kind, "trial") ? &s->record.trials : &s->record.proofs;
    PUSH(lasting, *list, kept);

    Contents files = {0};
    process_files(&a, &kept, &files);
    s->raw_bytes += files.total;
    bool ok = (s->raw_bytes <= max_raw_bytes || FAIL(err, STATUS_SYSTEM,
                                                     "the run's output is over a bundle's limit of %zu MiB; "
                                                     "make the benchmark quieter or the run shorter",
                                                     max_raw_bytes / MIB)) &&
              (!s->work || save_with(s, &a, &files, err));
    arena_free(&a);
    return ok;
}

bool work_load(Session *s, const char *work, Error *err) {
    Contents contents;
    const char *text;
    JsonReader r;
    if (!read_text(s->arena, path_join(s->arena, work, REQUEST_NAME), MIB, &text, err) ||
        !json_open(&r, s->arena, REQUEST_NAME, text, err) || !contents_load(s->arena, work, &contents, err) ||
        !record_read(s->arena, &contents, &s->record, &(Strings){0}, err))
        return FAIL(err, STATUS_INPUT, "%s can't be resumed: %s", work, err->message);
    s->request = request_read(&r, r.root);
    s->work = work;
    s->raw_bytes = contents.total;
    return !r.failed;
}

static bool refuse(const Session *s, const char *what, const char *machine, const char *was, const char *is,
                   Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "the %s on the %s has changed since the run began (%.40s, now %.40s). Put it back, or delete "
                "%s and start again",
                what, machine, or_else(was, "unknown"), or_else(is, "unknown"), s->work);
}

bool work_unchanged(Session *s, const Record *before, Error *err) {
    Arena *a = s->arena;
    EACH (was, before->machines) {
        Machine *is = (Machine *)record_machine(&s->record, was->name);
        if (!is || !equal(machine_system(a, was), machine_system(a, is)))
            return refuse(s, "OS", was->name, machine_system(a, was), machine_system(a, is), err);
        if (!equal(was->chip, is->chip))
            return refuse(s, "chip", was->name, was->chip, is->chip, err);
        if (!equal(machine_size(a, was), machine_size(a, is)))
            return refuse(s, "size", was->name, machine_size(a, was), machine_size(a, is), err);
        if (!equal(was->preference, is->preference))
            return refuse(s, "preference", was->name, was->preference, is->preference, err);
        // Rounds that ran throttled stay so, however the run is resumed.
        is->priority = fmin(is->priority, was->priority);
    }
    EACH (was, before->pins) {
        const Pin *is = record_pin(&s->record, was->what, was->machine);
        if (!is || !equal(was->start, is->start))
            return refuse(s, was->what, was->machine, was->start, is ? is->start : NULL, err);
    }
    return true;
}
