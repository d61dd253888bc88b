#include "verify/seal.h"

#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "engine/plans.h"
#include "judge/judge.h"
#include "report/files.h"

static void set_all(Arena *a, Contents *contents, Contents files) {
    EACH (entry, files.entries)
        contents_set(a, contents, entry->name, entry->bytes);
}

void bundle_derive(Arena *a, Bundle *bundle) {
    set_all(a, &bundle->contents, data_files(&bundle->sealed));
    set_all(a, &bundle->contents, page_files(&bundle->judgement));
    contents_set(a, &bundle->contents, GIT_ATTRIBUTES_NAME, bytes_of(GIT_ATTRIBUTES));
    sums_add(a, &bundle->contents);
}

bool bundle_seal(Arena *a, Redactor *redactor, Record *record, const char *out, Bundle *bundle, Error *err) {
    record->plan.source = plan_resolved(a, &record->plan);
    redact_record(redactor, record);
    *bundle = (Bundle){.contents = record_contents(a, record)};
    if (!record_read(a, &bundle->contents, &bundle->record, &(Strings){0}, err))
        return FAIL(err, STATUS_SYSTEM, "the run can't be sealed once private names are removed: %s",
                    err->message);
    bundle->sealed = bundle->judgement = judge(a, &bundle->record, RULES_TODAY);
    bundle_derive(a, bundle);
    if (bundle->contents.total > BUNDLE_MAX_BYTES || bundle->contents.entries.count > BUNDLE_MAX_FILES)
        return FAIL(err, STATUS_SYSTEM,
                    "the bundle would be over the limit of %d files or %zu MiB; measure less in one run",
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return contents_save(&bundle->contents, out, err);
}
