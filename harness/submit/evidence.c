#include "submit/evidence.h"

#include "base/folder.h"
#include "base/path.h"
#include "base/shell.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "redact/redact_record.h"
#include "report/wording.h"
#include "submit/index.h"
#include "verify/seal.h"
#include "verify/signers.h"

#include <sys/stat.h>

// Returns a message if the bundle still holds private data, or else NULL. Only the record is scanned, since
// the other files are derived from it, apart from the shim, which can't be redacted.
static const char *private_data(Arena *a, const Bundle *bundle, Redactor *redactor) {
    Record scanned = bundle->record;
    // Sealing keeps a user's or a machine's name where the judge needs that word, so a name outside a path or
    // a login is not counted as private here.
    redactor->bare_names_stay = true;
    redact_record(redactor, &scanned);
    if (!redactor->example)
        return NULL;
    return format(a,
                  "the bundle still holds private data, starting \"%.40s\". Measure again with this release, "
                  "which removes such data",
                  redactor->example);
}

// Returns why the bundle would mislead readers of an index, or NULL if it would not.
static const char *misleading(Arena *a, const Judgement *j) {
    if (j->plan->rehearsal)
        return "the bundle is a rehearsal, which measures nothing about a chip. Run a real plan, such as "
               "tinyllama";
    return j->borrowed_name ? describe(a, FINDING(a, BORROWED_NAME, .texts = {j->borrowed_name})) : NULL;
}

// Why the bundle is not fit to publish, or NULL.
static const char *inadmissible(Arena *a, const Bundle *bundle, Redactor *redactor) {
    const Judgement *j = &bundle->judgement;
    if (misleading(a, j))
        return misleading(a, j);
    if (j->verdict == REJECTED && !j->shim_failed)
        return format(a,
                      "the bundle is rejected for a fault of the experiment, not of the shim: %s. Fix that "
                      "fault and measure again",
                      describe(a, j->cause));
    return private_data(a, bundle, redactor);
}

// Opens the bundle at `path`. Returns why it can't be indexed, or NULL if it can.
static const char *examine(Arena *a, const char *path, bool check, Bundle *bundle, Signer *signer) {
    const char *allowed = path_join(a, parent_of(a, path), SIGNERS_NAME);
    struct stat info;
    Error err;
    if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
        return "the entry is a link";
    if (!bundle_check(a, path, bundle, &err))
        return text_copy(a, err.message);
    if (bundle->is_cua_evidence)
        return "the folder has no manifest. Make a bundle of its files with `metalproof import`";
    if (!signature_check(a, &bundle->contents, is_file(allowed) ? allowed : NULL, signer, &err))
        return text_copy(a, err.message);
    if (!check)
        return misleading(a, &bundle->judgement);
    return or_else(inadmissible(a, bundle, &(Redactor){.arena = a}),
                   signer->key ? NULL : "the bundle is not signed. Add the bundle with `metalproof submit`");
}

static void add_entry(Arena *a, const char *folder, const char *name, bool check, IndexEntries *entries,
                      Strings *problems) {
    Arena scratch = {0};
    Bundle bundle;
    Signer signer = {0};
    const char *problem = examine(&scratch, path_join(&scratch, folder, name), check, &bundle, &signer);
    if (problem)
        PUSH(a, *problems, format(a, "%s: %s", name, problem));
    else
        PUSH(a, *entries,
             index_entry(a, &bundle.judgement, name, signer, !unvouched_pages(&scratch, &bundle).count));
    arena_free(&scratch);
}

static const char *present_text(Arena *a, const char *path) {
    return is_file(path) ? read_text_or(a, path, BUNDLE_MAX_BYTES, NULL) : NULL;
}

static bool check_index_is_ours(Arena *a, const char *folder, Error *err) {
    Contents files = index_files(a, (IndexEntries){0});
    EACH (file, files.entries) {
        const char *path = path_join(a, folder, file->name);
        if (path_exists(path) && !contains(present_text(a, path), INDEX_MARK))
            return FAIL(err, STATUS_INPUT,
                        "%s was not written by `metalproof index`, and would be overwritten; move it, or use "
                        "another folder",
                        path);
    }
    return true;
}

bool evidence_index(Arena *a, const char *folder, bool check, IndexResult *result, Error *err) {
    Strings names;
    IndexEntries entries = {0};
    *result = (IndexResult){0};
    if (!check && !check_index_is_ours(a, folder, err))
        return false;
    if (!check)
        sweep_folder(folder);
    if (!list_folder(a, folder, &names, err))
        return false;
    EACH (name, names) {
        bool expected = among(*name, EVIDENCE_FILES) || is_litter(*name);
        if (!expected && (check || looks_like_bundle(a, folder, *name)))
            add_entry(a, folder, *name, check, &entries, &result->problems);
    }
    const char *bad_line = signers_bad_line(a, path_join(a, folder, SIGNERS_NAME));
    if (bad_line && check)
        PUSH(a, result->problems, bad_line);
    else if (bad_line)
        inform("warning: %s", bad_line);
    result->bundles = entries.count;
    Contents files = index_files(a, entries);
    EACH (file, files.entries) {
        const char *path = path_join(a, folder, file->name);
        if (!check && !replace_file(path, file->bytes, err))
            return false;
        if (check && !equal(present_text(a, path), file->bytes.data))
            PUSH(a, result->problems,
                 format(a, "%s is out of date. Run: metalproof index %s", file->name,
                        shell_quoted(a, folder)));
    }
    return true;
}

// The path to copy the bundle to: the first that is free, or that already holds a copy of this bundle.
static const char *choose_path(Arena *a, const char *folder, const Bundle *bundle, IsTaken *is_taken) {
    const char *stem = path_join(a, folder, bundle_name(a, &bundle->judgement));
    const char *manifest = contents_find(&bundle->contents, MANIFEST_NAME)->data;
    for (int n = 1;; n++) {
        const char *path = n == 1 ? stem : format(a, "%s-%d", stem, n);
        bool fits = !path_exists(path) || equal(present_text(a, path_join(a, path, MANIFEST_NAME)), manifest);
        if (fits && !(is_taken && is_taken(a, path, manifest)))
            return path;
    }
}

// Checks that the copy which is already at `path` can be submitted as it is. `wanted` is the key that it must
// be signed with, or NULL for any.
static bool keep_earlier_copy(Arena *a, const char *path, const char *wanted, Signer *signer, Error *err) {
    Bundle earlier = {0};
    const char *problem = examine(a, path, true, &earlier, signer);
    if (!problem && earlier.claim.unvouched.count)
        problem = "with an earlier release's results";
    if (!problem && wanted && !equal(signer->key, wanted))
        problem = format(a, "it is signed with another key, %s", signer->key);
    return !problem || FAIL(err, STATUS_INPUT,
                            "this bundle is already at %s, but %s. Move that copy away, then submit again",
                            path, problem);
}

bool evidence_add(Arena *a, const char *folder, Bundle *bundle, const char *key, IsTaken *is_taken,
                  const char **path, Signer *signer, Error *err) {
    if (!signature_check(a, &bundle->contents, NULL, signer, err))
        return false;
    Redactor redactor = {.arena = a};
    redactor_know_self(&redactor);
    const char *problem = inadmissible(a, bundle, &redactor);
    if (problem)
        return FAIL(err, STATUS_EVIDENCE, "the bundle can't be submitted: %s", problem);
    if (!check_index_is_ours(a, folder, err))
        return false;
    *path = choose_path(a, folder, bundle, is_taken);
    if (path_exists(*path) && !key)
        return keep_earlier_copy(a, *path, NULL, signer, err);

    // The pages are rendered afresh, so that nobody signs an edited page.
    bundle_derive(a, bundle);
    if (!signature_sign(a, &bundle->contents, key, err))
        return false;
    if (!signature_check(a, &bundle->contents, NULL, signer, err))
        return false;
    return path_exists(*path) ? keep_earlier_copy(a, *path, signer->key, signer, err)
                              : contents_save(&bundle->contents, *path, err);
}
