// A bundle's data files are compared with those that its record gives. They are compared as data,
// so a field or a column that either side lacks is no damage, unless the first release had it.
#include "verify/bundle.h"

#include "base/clock.h"
#include "base/csv.h"
#include "base/encoding.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "bundle/archive.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "bundle/sums.h"
#include "collect/checkpoint.h"
#include "judge/judge.h"
#include "report/files.h"
#include "verify/cua.h"

#include <math.h>
#include <string.h>

// Every release writes these, so a bundle without one has been cut.
static const char *const first_fields =
    "format rules verdict noisy created plan engine chip host_os guest_os model model_sha256 build "
    "build_sha256 build_pinned shim_sha256 checks id status workloads name unit better arms median n "
    "processes min max low high speedup of_host ratio divergences arm mode kld";
static const char *const first_columns =
    "workload unit better arm median low high min max n processes speedup speedup_low speedup_high of_host "
    "of_host_low of_host_high round attempt kept sample value machine phase seconds free_bytes free_percent "
    "swap_used_bytes swapped_in_bytes swapped_out_bytes compressor_bytes pressure cpu_cores other_cpu_cores "
    "vms gpu_percent gpu_memory_bytes throttled on_battery low_power";
// Sentences, which any release may word otherwise.
static const char *const prose_fields = "cause detail notes";

// Allows for the last digit, which another maths library may round the other way.
static bool same_number(double one, double other) {
    return fabs(one - other) <= 1e-9 * fabs(one);
}

static const char *json_difference(Arena *a, const Json *ours, const Json *sealed, const char *path);

static const char *object_difference(Arena *a, const Json *ours, const Json *sealed, const char *path) {
    // The keys of "arms" are names, and all of them are data.
    bool names = equal(ours->string, "arms");
    if (names && cJSON_GetArraySize(ours) != cJSON_GetArraySize(sealed))
        return path;
    for (const Json *item = ours->child; item; item = item->next) {
        const char *place = format(a, "%s.%s", path, item->string), *found = NULL;
        if (!names && among(item->string, prose_fields))
            continue;
        // JSON readers differ in which of two equal keys they take, so both must match.
        bool present = false;
        for (const Json *theirs = sealed->child; theirs && !found; theirs = theirs->next)
            if (equal(theirs->string, item->string)) {
                present = true;
                found = json_difference(a, item, theirs, place);
            }
        if (found || (!present && (names || among(item->string, first_fields))))
            return or_else(found, place);
    }
    return NULL;
}

// The path of the first place where they differ, or NULL.
static const char *json_difference(Arena *a, const Json *ours, const Json *sealed, const char *path) {
    if (!sealed || (ours->type & 0xFF) != (sealed->type & 0xFF))
        return path;
    if (cJSON_IsNumber(ours))
        return same_number(ours->valuedouble, sealed->valuedouble) ? NULL : path;
    if (cJSON_IsString(ours))
        return equal(ours->valuestring, sealed->valuestring) ? NULL : path;
    if (cJSON_IsObject(ours))
        return object_difference(a, ours, sealed, path);
    const Json *theirs = sealed->child;
    int index = 0;
    for (const Json *item = ours->child; item; item = item->next, theirs = theirs->next) {
        const char *found = json_difference(a, item, theirs, format(a, "%s[%d]", path, index++));
        if (found)
            return found;
    }
    return theirs ? path : NULL;
}

static const char *row_difference(Strings columns, Strings ours, Strings their_columns, Strings theirs) {
    if (theirs.count != their_columns.count)
        return "its length";
    for (size_t i = 0; i < theirs.count; i++) {
        int own = name_index(their_columns.at[i], columns.at, (int)ours.count);
        if (own >= 0 && !equal(ours.at[own], theirs.at[i]) &&
            !same_number(whole_number(ours.at[own]), whole_number(theirs.at[i])))
            return columns.at[own];
    }
    return NULL;
}

static const char *csv_difference(Arena *a, const char *ours, const char *sealed) {
    Strings columns = csv_next_row(a, &ours), their_columns = csv_next_row(a, &sealed);
    EACH (column, columns)
        if (among(*column, first_columns) && !has_string(their_columns, *column))
            return format(a, "the column %s", *column);
    for (int row = 1; *ours || *sealed; row++) {
        Arena scratch = {0};
        const char *column = "its end";
        if (*ours && *sealed) {
            Strings own = csv_next_row(&scratch, &ours), theirs = csv_next_row(&scratch, &sealed);
            column = row_difference(columns, own, their_columns, theirs);
        }
        arena_free(&scratch);
        if (column)
            return format(a, "row %d, %s", row, column);
    }
    return NULL;
}

// Fails with STATUS_EVIDENCE, naming the first difference.
static bool check_data_file(Arena *a, const char *name, Bytes sealed, Bytes derived, Error *err) {
    if (same_bytes(sealed, derived))
        return true;
    const char *ours = derived.data, *theirs = normalized(a, sealed), *where;
    if (ends_with(name, ".json")) {
        const Json *own = json_next(a, &ours);
        where = own ? json_difference(a, own, json_next(a, &theirs), "") : "";
    } else {
        where = csv_difference(a, ours, theirs);
    }
    return !where || FAIL(err, STATUS_EVIDENCE, "%s does not follow from raw/%s%s; the bundle was edited",
                          name, *where ? " at " : "", where);
}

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
        return FAIL(err, STATUS_EVIDENCE, RESULTS_NAME " names no rules; the bundle was edited");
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
        return FAIL(err, STATUS_EVIDENCE, "no release seals format %d under rules %d; the bundle was edited",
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
                    "this is an unfinished run; finish the run with: metalproof run --resume %s",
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
                  slug(a, starts_with(chip, "Apple ") ? text_after(chip, " ") : chip),
                  slug(a, or_else(j->model_label, j->plan->name)));
}
