#include "verify/bundle.h"

#include "base/clock.h"
#include "base/encoding.h"
#include "bundle/archive.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "collect/checkpoint.h"
#include "judge/judge.h"
#include "report/files.h"
#include "verify/cua.h"
#include "verify/derived.h"

#include <string.h>

static const char *const page_names = "README.md report.html chart.svg";

// A bundle names its own rules, but only those that wrote its format can be believed. Whichever it
// names, it is also judged by today's.
static bool read_sealed_rules(Arena *a, const Bundle *bundle, Rules *rules, Error *err) {
    const Bytes *results = contents_find(&bundle->contents, RESULTS_NAME);
    if (!results)
        return FAIL(err, STATUS_EVIDENCE, RESULTS_NAME " is missing");
    JsonReader r;
    if (!json_open(&r, a, RESULTS_NAME, normalized(a, *results), err))
        return FAIL(err, STATUS_EVIDENCE, "%s", err->message);
    int named = json_int(&r, r.root, "rules", 1, 1000000, 0);
    if (named > RULES_TODAY)
        return FAIL(
            err, STATUS_INPUT,
            "the bundle was sealed under rules %d, and this release knows up to %d; upgrade metalproof",
            named, RULES_TODAY);
    if (!named)
        return FAIL(err, STATUS_EVIDENCE, RESULTS_NAME " names no rules; it was edited");
    *rules = (Rules)named;
    return true;
}

static bool check_data_files(Arena *a, const Bundle *bundle, Strings *used, Error *err) {
    Contents derived = data_files(&bundle->sealed);
    EACH (entry, derived.entries) {
        const Bytes *sealed = contents_find(&bundle->contents, entry->name);
        if (!sealed)
            return FAIL(err, STATUS_EVIDENCE, "%s is missing", entry->name);
        if (!check_data_file(a, entry->name, *sealed, entry->bytes, err))
            return false;
        PUSH(a, *used, entry->name);
    }
    return true;
}

static bool check_accounted_for(Arena *a, const Contents *contents, Strings used, Error *err) {
    Strings pages = split(a, page_names, ' ');
    EACH (page, pages)
        if (!contents_find(contents, *page))
            return FAIL(err, STATUS_EVIDENCE, "%s is missing", *page);
    const Bytes *attributes = contents_find(contents, GIT_ATTRIBUTES_NAME);
    if (attributes && !same_bytes(*attributes, bytes_of(GIT_ATTRIBUTES)))
        return FAIL(err, STATUS_EVIDENCE, GIT_ATTRIBUTES_NAME " was edited");
    push_all(a, &used, pages);
    push_all(a, &used, STRINGS(SUMS_NAME, SIGNATURE_NAME, GIT_ATTRIBUTES_NAME));
    sort_strings(used);
    // Both lists are sorted, so one pass finds a file that is in only the first.
    size_t at = 0;
    EACH (entry, contents->entries) {
        while (at < used.count && strcmp(used.at[at], entry->name) < 0)
            at++;
        if (at == used.count || !equal(used.at[at], entry->name))
            return FAIL(err, STATUS_EVIDENCE, "%s was added: the manifest does not account for it",
                        entry->name);
    }
    return true;
}

bool bundle_check_contents(Arena *a, Bundle *bundle, Error *err) {
    const Contents *contents = &bundle->contents;
    if (!sums_check(a, contents, &bundle->unlisted, err))
        return false;
    bundle->is_cua_evidence =
        !contents_find(contents, MANIFEST_NAME) && !contents_find(contents, RESULTS_NAME);
    if (bundle->is_cua_evidence)
        return cua_check(a, contents, bundle->unlisted, &bundle->figures, err);
    if (bundle->unlisted.count)
        return FAIL(err, STATUS_EVIDENCE, "%s was added: it is not in " SUMS_NAME, bundle->unlisted.at[0]);

    Rules rules;
    Strings used = {0};
    if (!record_read(a, contents, &bundle->record, &used, err))
        return false;
    if (!read_sealed_rules(a, bundle, &rules, err))
        return false;
    if ((int)rules != bundle->record.format)
        return FAIL(err, STATUS_EVIDENCE, "no release seals format %d under rules %d; it was edited",
                    bundle->record.format, (int)rules);
    bundle->judgement = judge(a, &bundle->record, RULES_TODAY);
    bundle->sealed = rules == RULES_TODAY ? bundle->judgement : judge(a, &bundle->record, rules);
    if (!check_data_files(a, bundle, &used, err))
        return false;
    return check_accounted_for(a, contents, used, err);
}

bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err) {
    *bundle = (Bundle){0};
    if (is_checkpoint(a, path_exists(path) ? path : checkpoint_folder(a, path)))
        return FAIL(err, STATUS_EVIDENCE,
                    "it is an unfinished run; finish it with: metalproof run --resume %s",
                    shell_quoted(a, path));
    if (!contents_load(a, path, &bundle->contents, err))
        return false;
    return bundle_check_contents(a, bundle, err);
}

bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err) {
    if (!bundle_check(a, path, bundle, err)) {
        if (err->status == STATUS_EVIDENCE)
            error_set(err, STATUS_EVIDENCE, "%s is damaged: %s", path, err->message);
        return false;
    }
    return !bundle->is_cua_evidence ||
           FAIL(err, STATUS_INPUT,
                "%s has no manifest, like Cua's folders; make a bundle of its files with `metalproof import`",
                path);
}

Strings unvouched_pages(Arena *a, const Bundle *bundle) {
    Strings names = {0};
    Contents pages = page_files(&bundle->judgement);
    EACH (page, pages.entries)
        if (!same_bytes(page->bytes, *contents_find(&bundle->contents, page->name)))
            PUSH(a, names, page->name);
    return names;
}

bool looks_like_bundle(Arena *a, const char *folder, const char *name) {
    if (*name == '.' || ends_with(name, CHECKPOINT_SUFFIX))
        return false;
    return unpacked_name(a, name) != name || is_bundle_folder(a, path_join(a, folder, name));
}

const char *bundle_name(Arena *a, const Judgement *j) {
    const char *chip = or_else(j->chip, "unknown");
    return format(a, "%.10s-%s-%s", utc_time(a, j->record->began),
                  slug(a, starts_with(chip, "Apple ") ? after(chip, " ") : chip),
                  slug(a, or_else(j->model_label, j->plan->name)));
}
