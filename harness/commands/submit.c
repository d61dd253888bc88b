// `submit`: a signed copy under evidence/, and the words for the pull request. Nothing is uploaded.
#include "base/json_write.h"
#include "commands/options.h"
#include "report/formats.h"
#include "report/run.h"
#include "report/wording.h"
#include "verify/evidence.h"

#include <stdio.h>

int command_submit(Arena *a, const Options *options, Error *err) {
    const char *into = or_else(options->into, "evidence"), *path;
    Bundle bundle;
    Signer signer;
    IndexResult index;
    bool in_checkout = options->into || is_folder(into);
    if (!bundle_open(a, options->arguments.at[0], &bundle, err))
        return COMMAND_FAILED;
    if (!evidence_add(a, into, &bundle, options->key, &path, &signer, err))
        return COMMAND_FAILED;
    if (!evidence_index(a, into, false, &index, err))
        return COMMAND_FAILED;
    EACH (problem, index.problems)
        inform("warning: left out of the index: %s", *problem);

    const Judgement *j = &bundle.judgement;
    Document doc = {.arena = a};
    add_summary(&doc, j, NULL);
    doc_lines(
        &doc, BULLETS,
        STRINGS(format(a, "Bundle: %s", base_name(path)),
                format(a, "Host: %s", or_else(machine_system(a, record_host(j->record)), "not recorded")),
                format(a, "Guest: %s", or_else(machine_system(a, record_guest(j->record)), "not recorded")),
                format(a, "Shim: %s", or_else(j->shim_sha256, "not recorded")),
                format(a, "Signed with: %s", or_else(signer.key, "?"))));
    Json *root = new_object(a);
    put_text(root, "path", path);
    put_text(root, "verdict", verdict_names[j->verdict]);
    put_text(root, "signing_key", signer.key);
    put_text(root, "pull_request", render(&doc, "md"));
    fputs(options->json ? json_print(a, root) : render(&doc, "md"), stdout);
    inform("\nSigned and copied to %s. Nothing was uploaded. Commit it, and open a pull request with the "
           "text above:\n  git add --force %s && git commit -m %s",
           path, shell_quoted(a, into), shell_quoted(a, format(a, "Add %s", base_name(path))));
    if (!in_checkout)
        inform("warning: there was no evidence folder here. For a pull request, move the bundle's folder "
               "into that of your fork of metalproof and run `metalproof index evidence` there");
    return STATUS_OK;
}
