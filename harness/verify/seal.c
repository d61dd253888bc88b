#include "verify/seal.h"

#include "base/sha256.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "engine/plan_reading.h"
#include "judge/judge.h"
#include "redact/redact_record.h"
#include "report/csv.h"
#include "report/files.h"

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

// A hash of every status and figure.
static const char *conclusions(Arena *a, const Record *record) {
    Arena scratch = {0};
    Judgement j = judge(&scratch, record);
    Buffer b = {.arena = &scratch};
    EACH (result, j.checks)
        buffer_addf(&b, "%d", (int)result->finding.status);
    buffer_add(&b, samples_csv(&j));
    const char *hash = sha256(a, buffer_bytes(&b));
    arena_free(&scratch);
    return hash;
}

// Whether redacting in that way leaves the record's conclusions as they are.
static bool is_harmless(Redactor redactor, Record record, const char *expected) {
    Arena a = {0};
    Error ignored;
    redactor.arena = &a;
    redactor.known.capacity = redactor.known.count;
    redactor.kinds = (Strings){0};
    redact_record(&redactor, &record);
    JsonReader r = {.arena = &a, .name = "plan", .err = &ignored};
    plan_read(&r, record.plan.source, &plan_defaults, record.imported, &record.plan);
    bool harmless = !r.failed && equal(conclusions(&a, &record), expected);
    arena_free(&a);
    return harmless;
}

// A machine or a user may be called anything, even a word that the judge reads. Such a name is
// kept where it stands alone, since there it identifies nobody.
static void spare_judged_names(Arena *a, Redactor *redactor, const Record *record) {
    const char *expected = conclusions(a, record);
    if (is_harmless(*redactor, *record, expected))
        return;
    EACH (known, redactor->known)
        PUSH(a, redactor->spared, known->key);
    if (!is_harmless(*redactor, *record, expected)) {
        redactor->spared.count = 0;
        return;
    }
    EACH (name, redactor->spared) {
        const char *spared = *name;
        *name = "";
        if (!is_harmless(*redactor, *record, expected))
            *name = spared;
    }
}

bool bundle_seal(Arena *a, Redactor *redactor, Record *record, const char *out, Bundle *bundle, Error *err) {
    record->plan.source = plan_resolved(a, &record->plan);
    spare_judged_names(a, redactor, record);
    Record redacted = *record;
    redact_record(redactor, &redacted);
    *bundle = (Bundle){.contents = record_contents(a, &redacted)};
    if (!record_read(a, &bundle->contents, &bundle->record, &(Strings){0}, err))
        return FAIL(err, STATUS_SYSTEM,
                    "the run can't be sealed once private names are removed: %s. Rename the user, host or VM "
                    "that shares a word with the benchmark's output, and resume the run",
                    err->message);
    bundle->judgement = judge(a, &bundle->record);
    bundle_derive(a, bundle);
    if (bundle->contents.total > BUNDLE_MAX_BYTES || bundle->contents.entries.count > BUNDLE_MAX_FILES)
        return FAIL(err, STATUS_SYSTEM,
                    "the bundle would be over the limit of %d files or %zu MiB; measure less in one run",
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return contents_save(&bundle->contents, out, err);
}
