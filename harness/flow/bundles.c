#include "flow/bundles.h"

#include "base/clock.h"
#include "collect/work.h"
#include "judge/foreign.h"
#include "report/report.h"

#include <string.h>

static bool not_derived(const char *name, const char *where, Error *err) {
    return FAIL(err, STATUS_EVIDENCE, "%s does not follow from raw/%s%s; it was edited", name,
                *where ? " at " : "", where);
}

// What results.json must say under any rules: each figure that we derive too.
static const char *differing_figure(Arena *a, const Json *ours, const Json *sealed, const char *path) {
    if (!ours->child)
        return cJSON_IsNull(ours) ? NULL : json_difference(a, ours, sealed, path);
    int index = 0;
    for (const Json *item = ours->child; item; item = item->next, index++) {
        const char *found = item->string ? differing_figure(a, item, member(sealed, item->string),
                                                            format(a, "%s.%s", path, item->string))
                                         : differing_figure(a, item, cJSON_GetArrayItem(sealed, index),
                                                            format(a, "%s[%d]", path, index));
        if (found)
            return found;
    }
    return NULL;
}

static bool check_results(Arena *a, Bundle *bundle, const Bytes *sealed, Bytes derived, Error *err) {
    bundle->sealed_rules = RULES_VERSION;
    bundle->sealed_verdict = verdict_names[bundle->judgement.verdict];
    if (equal(sealed->data, derived.data) && sealed->size == derived.size)
        return true;
    JsonReader r;
    if (!json_open(&r, a, "results.json", normalized(a, *sealed), err))
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    bundle->sealed_rules = json_int(&r, r.root, "rules", 1, 1000000, RULES_VERSION);
    bundle->sealed_verdict =
        json_choice(&r, r.root, "verdict", "certified partial rehearsal rejected", "rejected");
    const Json *ours = json_next(a, &derived.data);
    const char *where =
        !ours ? "."
        : bundle->sealed_rules == RULES_VERSION
            ? json_difference(a, ours, r.root, "")
            : differing_figure(a, member(ours, "workloads"), member(r.root, "workloads"), ".workloads");
    return (!where && !r.failed) || not_derived("results.json", or_else(where, ""), err);
}

static bool check_derived(Arena *a, Bundle *bundle, Strings used, Error *err) {
    Contents derived = derived_files(&bundle->judgement);
    EACH (entry, derived.entries) {
        const Bytes *sealed = contents_find(&bundle->contents, entry->name);
        // Other rules word things otherwise, but have the same figures.
        bool binding = entry == derived.entries.at || bundle->sealed_rules == RULES_VERSION ||
                       among(entry->name, "results.csv samples.csv");
        PUSH(a, used, entry->name);
        if (!binding)
            continue;
        if (!sealed)
            return FAIL(err, STATUS_EVIDENCE, "%s is missing", entry->name);
        if (entry == derived.entries.at ? !check_results(a, bundle, sealed, entry->bytes, err)
                                        : (sealed->size != entry->bytes.size ||
                                           memcmp(sealed->data, entry->bytes.data, sealed->size) != 0) &&
                                              !not_derived(entry->name, "", err))
            return false;
    }
    size_t own = used.count + 1 + (contents_find(&bundle->contents, SIGNATURE_NAME) != NULL);
    if (own == bundle->contents.entries.count || bundle->sealed_rules != RULES_VERSION)
        return true;
    EACH (entry, bundle->contents.entries)
        if (!has_string(used, entry->name) && !among(entry->name, SUMS_NAME " " SIGNATURE_NAME))
            return FAIL(err, STATUS_EVIDENCE, "%s was added: the manifest does not account for it",
                        entry->name);
    return true;
}

bool bundle_check_contents(Arena *a, Bundle *bundle, Error *err) {
    const Contents *contents = &bundle->contents;
    if (!sums_check(a, contents, &bundle->unlisted, err))
        return false;
    bundle->foreign = !contents_find(contents, "manifest.json") && !contents_find(contents, "results.json");
    if (bundle->foreign)
        return foreign_check(a, contents, bundle->unlisted, &bundle->figures, err);
    if (bundle->unlisted.count)
        return FAIL(err, STATUS_EVIDENCE, "%s was added: it is not in " SUMS_NAME, bundle->unlisted.at[0]);
    Strings used = {0};
    if (!record_read(a, contents, &bundle->record, &used, err))
        return false;
    bundle->judgement = judge(a, &bundle->record);
    return check_derived(a, bundle, used, err);
}

bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err) {
    *bundle = (Bundle){0};
    const char *work = path_exists(path) ? path : format(a, "%s" WORK_SUFFIX, path);
    if (path_exists(path_join(a, work, REQUEST_NAME)) && !path_exists(path_join(a, work, SUMS_NAME)))
        return FAIL(err, STATUS_EVIDENCE,
                    "it is an unfinished run; finish it with: metalproof run --resume %s",
                    shell_quoted(a, path));
    return contents_load(a, path, &bundle->contents, err) && bundle_check_contents(a, bundle, err);
}

bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err) {
    if (!bundle_check(a, path, bundle, err))
        return err->status == STATUS_EVIDENCE
                   ? FAIL(err, STATUS_EVIDENCE, "%s is damaged: %s", path, err->message)
                   : false;
    return !bundle->foreign ||
           FAIL(err, STATUS_INPUT,
                "%s has no manifest, like Cua's folders; make a bundle of its files with `metalproof import`",
                path);
}

bool bundle_seal(Arena *a, Redactor *redactor, Record *record, const char *out, Bundle *bundle, Error *err) {
    redact_record(redactor, record);
    *bundle = (Bundle){.contents = record_contents(a, record), .sealed_rules = RULES_VERSION};
    if (!record_read(a, &bundle->contents, &bundle->record, &(Strings){0}, err))
        return FAIL(err, STATUS_SYSTEM, "the run can't be sealed once private names are removed: %s",
                    err->message);
    bundle->judgement = judge(a, &bundle->record);
    Contents derived = derived_files(&bundle->judgement);
    EACH (entry, derived.entries)
        contents_add(a, &bundle->contents, entry->name, entry->bytes);
    seal(a, &bundle->contents);
    if (bundle->contents.total > BUNDLE_MAX_BYTES || bundle->contents.entries.count > BUNDLE_MAX_FILES)
        return FAIL(err, STATUS_SYSTEM,
                    "the bundle would be over the limit of %d files or %zu MiB; measure less in one run",
                    BUNDLE_MAX_FILES, BUNDLE_MAX_BYTES / MIB);
    return contents_save(&bundle->contents, out, err);
}

const char *bundle_name(Arena *a, const Judgement *j) {
    const char *chip = or_else(j->chip, "unknown");
    return format(a, "%.10s-%s-%s", utc_time(a, j->record->began),
                  slug(a, starts_with(chip, "Apple ") ? after(chip, " ") : chip),
                  slug(a, or_else(j->model_label, j->plan->name)));
}

int verdict_status(const Judgement *j, bool strict) {
    return j->verdict == REJECTED || (strict && j->verdict != CERTIFIED) ? STATUS_EVIDENCE : STATUS_OK;
}
