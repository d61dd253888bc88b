#include "verify/seal.h"

#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "engine/plan_reading.h"
#include "judge/judge.h"
#include "report/files.h"
#include "verify/harmless.h"

static void set_all(Arena *a, Contents *contents, Contents files) {
    EACH (entry, files.entries)
        contents_set(a, contents, entry->name, entry->bytes);
}

void bundle_derive(Arena *a, Bundle *bundle) {
    set_all(a, &bundle->contents, data_files(&bundle->judgement));
    set_all(a, &bundle->contents, page_files(&bundle->judgement));
    contents_set(a, &bundle->contents, GIT_ATTRIBUTES_NAME, bytes_of(GIT_ATTRIBUTES));
    sums_add(a, &bundle->contents);
}

bool bundle_make(Arena *a, Redactor *redactor, Record *record, Bundle *bundle, Error *err) {
    record->plan.source = plan_resolved(a, &record->plan);
    Record redacted;
    if (!redact_harmlessly(redactor, record, &redacted))
        return FAIL(err, STATUS_SYSTEM,
                    "the run can't be sealed, since removing a secret or a home path from its output would "
                    "change its result. "
                    "Make the program print its figures separately from those, and run it again");
    *bundle = (Bundle){.contents = record_contents(a, &redacted)};
    if (!record_read(a, &bundle->contents, &bundle->record, &(Strings){0}, err))
        return FAIL(
            err, STATUS_SYSTEM,
            "the run can't be saved, since removing private names from its output breaks it: %s. Rename the "
            "user, host or VM that shares a word with the benchmark's output, and resume the run",
            err->message);
    bundle->judgement = judge(a, &bundle->record);
    return true;
}

bool bundle_seal(Arena *a, Bundle *bundle, const char *out, Error *err) {
    bundle_derive(a, bundle);
    if (bundle->contents.total > BUNDLE_MAX_BYTES || bundle->contents.entries.count > BUNDLE_MAX_FILES)
        return FAIL(err, STATUS_SYSTEM,
                    "the bundle would be over the limit of %d files or %zu MiB; measure less in one run",
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return contents_save(&bundle->contents, out, err);
}
