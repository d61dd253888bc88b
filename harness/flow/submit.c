// `submit`: a signed copy under evidence/, and the words for the pull request. Nothing is uploaded.
#include "flow/bundles.h"

#include "report/report.h"

#include <stdio.h>

static bool choose_place(Arena *a, const char *into, const Bundle *bundle, const char **path, Error *err) {
    const char *stem = path_join(a, into, bundle_name(a, &bundle->judgement)), *sums;
    *path = stem;
    for (int n = 2; path_exists(*path); n++) {
        if (read_text(a, path_join(a, *path, SUMS_NAME), 2 * MIB, &sums, err) &&
            equal(sums, contents_find(&bundle->contents, SUMS_NAME)->data))
            return FAIL(err, STATUS_INPUT, "this bundle is already at %s; there is nothing more to submit",
                        *path);
        *path = format(a, "%s-%d", stem, n);
    }
    return true;
}

static bool admit(Arena *a, const Bundle *bundle, Error *err) {
    Redactor redactor = {.arena = a};
    redactor_know_self(&redactor);
    const char *problem = inadmissible(a, bundle, &redactor);
    return !problem || FAIL(err, STATUS_EVIDENCE, "the bundle can't be submitted: %s", problem);
}

int flow_submit(Arena *a, const Options *options, Error *err) {
    const char *into = or_else(options->into, "evidence"), *path;
    Bundle bundle;
    Signer signer;
    Strings problems = {0};
    size_t count;
    bool in_checkout = options->into || is_folder(into);
    if (!bundle_open(a, options->arguments.at[0], &bundle, err) ||
        !signature_check(a, &bundle.contents, NULL, &signer, err) || !admit(a, &bundle, err) ||
        !check_index_is_ours(a, into, err) || !choose_place(a, into, &bundle, &path, err) ||
        !sign(a, &bundle.contents, options->key, err) ||
        !signature_check(a, &bundle.contents, NULL, &signer, err) ||
        !contents_save(&bundle.contents, path, err) || !update_index(a, into, false, &problems, &count, err))
        return FLOW_ERROR;
    EACH (problem, problems)
        inform("warning: left out of the index: %s", *problem);

    const Judgement *j = &bundle.judgement;
    Document doc = {.arena = a};
    add_summary(&doc, j);
    doc_lines(&doc, BULLETS,
              STRINGS(format(a, "Bundle: %s", base_name(path)),
                      format(a, "Host: %s",
                             or_else(machine_system(a, record_machine(j->record, "host")), "not recorded")),
                      format(a, "Guest: %s",
                             or_else(machine_system(a, record_machine(j->record, "guest")), "not recorded")),
                      format(a, "Shim: %s", or_else(j->shim_sha256, "not recorded")),
                      format(a, "Signed with: %s", or_else(signer.key, "?"))));
    Json *root = new_object(a);
    put_text(root, "path", path);
    put_text(root, "verdict", verdict_names[j->verdict]);
    put_text(root, "signing_key", signer.key);
    put_text(root, "pull_request", render_markdown(&doc));
    options->json ? print_json(a, root) : (void)fputs(render_markdown(&doc), stdout);
    inform("\nSigned and copied to %s. Nothing was uploaded. Commit it, and open a pull request with the "
           "text above:\n  git add --force %s && git commit -m %s",
           path, shell_quoted(a, into), shell_quoted(a, format(a, "Add %s", base_name(path))));
    if (!in_checkout)
        inform("warning: there was no evidence folder here. For a pull request, move the bundle's folder "
               "into that of your fork of metalproof and run `metalproof index evidence` there");
    return STATUS_OK;
}
