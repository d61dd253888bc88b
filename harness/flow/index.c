// `index`: the map over a folder of bundles. With --check it is the maintainer's whole review, by
// the same rules that `submit` applies. Bundles are only ever read.
#include "flow/bundles.h"

#include "report/index.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static const char *private_data(Arena *a, const Bundle *bundle, Redactor *redactor) {
    // The derived files follow from these, and the shim's bytes can't be changed.
    Record copy_of = bundle->record;
    copy_of.trials = copy_of.proofs = (Processes){0};
    EACH (trial, bundle->record.trials)
        PUSH(a, copy_of.trials, *trial);
    EACH (proof, bundle->record.proofs)
        PUSH(a, copy_of.proofs, *proof);
    redact_record(redactor, &copy_of);
    return redactor->example ? format(a,
                                      "it still holds private data, starting \"%.40s\". Run it again with "
                                      "this release, which removes that",
                                      redactor->example)
                             : NULL;
}

const char *inadmissible(Arena *a, const Bundle *bundle, Redactor *redactor) {
    const Judgement *j = &bundle->judgement;
    if (j->plan->rehearsal)
        return "it is a rehearsal, which measures nothing about a chip. Run a real plan, such as tinyllama";
    if (bundle->sealed_rules > RULES_VERSION)
        return "it was sealed by a later release. Upgrade metalproof";
    if (j->verdict == REJECTED && !j->shim_failed)
        return format(
            a,
            "it is rejected for a fault of the experiment, not of the shim: %s. Mend that and run it again",
            j->cause);
    return private_data(a, bundle, redactor);
}

// NULL if the bundle was added to the entries.
static const char *add_bundle(Arena *a, const char *folder, const char *name, bool check,
                              IndexEntries *entries, Error *err) {
    Arena scratch = {0};
    const char *path = path_join(&scratch, folder, name),
               *allowed = path_join(&scratch, folder, "allowed_signers"), *problem = NULL;
    struct stat info;
    Bundle bundle;
    Signer signer = {0};
    Redactor redactor = {.arena = &scratch};
    if (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))
        problem = "it is a link";
    else if (!bundle_open(&scratch, path, &bundle, err) ||
             !signature_check(&scratch, &bundle.contents, is_file(allowed) ? allowed : NULL, &signer, err))
        problem = or_else(after(err->message, " is damaged: "), err->message);
    else if (check || bundle.record.plan.rehearsal)
        problem = or_else(inadmissible(&scratch, &bundle, &redactor),
                          signer.key ? NULL : "it is not signed. Add it with `metalproof submit`");
    if (!problem)
        PUSH(a, *entries, index_entry(a, &bundle.judgement, name, signer));
    problem = copy(a, problem);
    arena_free(&scratch);
    return problem;
}

bool check_index_is_ours(Arena *a, const char *folder, Error *err) {
    Contents files = index_files(a, (IndexEntries){0});
    EACH (file, files.entries) {
        const char *path = path_join(a, folder, file->name), *text = "";
        if (path_exists(path) && !(is_file(path) && read_text(a, path, BUNDLE_MAX_BYTES, &text, err) &&
                                   contains(text, INDEX_MARK)))
            return FAIL(err, STATUS_INPUT,
                        "%s was not written by `metalproof index`, and would be overwritten; move it, or use "
                        "another folder",
                        path);
    }
    return true;
}

bool update_index(Arena *a, const char *folder, bool check, Strings *problems, size_t *count, Error *err) {
    Strings names;
    IndexEntries entries = {0};
    if (!list_folder(a, folder, &names, err) || (!check && !check_index_is_ours(a, folder, err)))
        return false;
    EACH (name, names) {
        bool expected = among(*name, "README.md index.html index.json allowed_signers .DS_Store");
        const char *problem = !expected && (check || looks_like_bundle(a, folder, *name))
                                  ? add_bundle(a, folder, *name, check, &entries, err)
                                  : NULL;
        if (problem)
            PUSH(a, *problems, format(a, "%s: %s", *name, problem));
    }
    *count = entries.count;
    Contents files = index_files(a, entries);
    EACH (file, files.entries) {
        const char *path = path_join(a, folder, file->name), *text;
        if (!check && !replace_file(path, file->bytes, err))
            return false;
        if (check && !(is_file(path) && read_text(a, path, BUNDLE_MAX_BYTES, &text, err) &&
                       equal(text, file->bytes.data)))
            PUSH(a, *problems,
                 format(a, "%s is out of date. Run: metalproof index %s", file->name,
                        shell_quoted(a, folder)));
    }
    return true;
}

int flow_index(Arena *a, const Options *options, Error *err) {
    const char *folder = options->arguments.at[0];
    Strings problems = {0};
    size_t count;
    if (!update_index(a, folder, options->check, &problems, &count, err))
        return FLOW_ERROR;
    Json *root = new_object(a);
    put_number(root, "bundles", (double)count);
    put_strings(root, "problems", problems);
    Document doc = {.arena = a};
    doc_add(&doc, (Block){.kind = BANNER,
                          .label = problems.count ? "fail" : "ok",
                          .lines = problems,
                          .text = format(a, "%s %zu bundle%s in %s", options->check ? "checked" : "indexed",
                                         count, plural(count), folder)});
    options->json ? print_json(a, root) : print_document(&doc);
    return problems.count ? STATUS_EVIDENCE : STATUS_OK;
}
