#include "verify/bundle.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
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

static bool check_accounted_for(Arena *a, const Contents *contents, Strings used, Error *err) {
    const Bytes *attributes = contents_find(contents, GIT_ATTRIBUTES_NAME);
    if (attributes && !same_bytes(*attributes, bytes_of(GIT_ATTRIBUTES)))
        return FAIL(err, STATUS_EVIDENCE, GIT_ATTRIBUTES_NAME " was edited");
    push_all(a, &used, split(a, DERIVED_NAMES, ' '));
    push_all(a, &used, STRINGS(SUMS_NAME, SIGNATURE_NAME, GIT_ATTRIBUTES_NAME));
    sort_strings(used);
    // Both lists are sorted, so one pass finds any file of the bundle that is not in `used`.
    size_t at = 0;
    EACH (entry, contents->entries) {
        while (at < used.count && strcmp(used.at[at], entry->name) < 0)
            at++;
        if (at == used.count || !equal(used.at[at], entry->name))
            return FAIL(err, STATUS_EVIDENCE, "%s was added: the bundle's manifest does not list it",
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

    Strings used = {0};
    if (!record_read(a, contents, &bundle->record, &used, err))
        return false;
    bundle->judgement = judge(a, &bundle->record);
    if (!derived_check(contents, &bundle->judgement, &bundle->claim, err))
        return false;
    return check_accounted_for(a, contents, used, err);
}

static bool is_unfinished(Arena *a, const char *path) {
    return is_checkpoint(a, path_exists(path) ? path : checkpoint_folder(a, path));
}

bool bundle_check(Arena *a, const char *path, Bundle *bundle, Error *err) {
    *bundle = (Bundle){0};
    if (is_unfinished(a, path))
        return FAIL(err, STATUS_EVIDENCE,
                    "this run is unfinished. Finish it with: metalproof run --resume %s",
                    shell_quoted(a, path));
    if (!contents_load(a, path, &bundle->contents, err))
        return false;
    return bundle_check_contents(a, bundle, err);
}

bool bundle_open(Arena *a, const char *path, Bundle *bundle, Error *err) {
    if (!bundle_check(a, path, bundle, err)) {
        if (err->status == STATUS_EVIDENCE && !is_unfinished(a, path))
            error_set(err, STATUS_EVIDENCE, "%s is damaged: %s. Get a fresh copy of it, or measure again",
                      path, err->message);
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
                  slug(a, starts_with(chip, "Apple ") ? text_after(chip, " ") : chip),
                  slug(a, or_else(j->model_label, j->plan->name)));
}
