// `submit`: puts a signed copy of a bundle under evidence/, and prints the text for a pull request. Nothing
// is uploaded.
#include "base/json_write.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/system.h"
#include "bundle/disk.h"
#include "commands/options.h"
#include "render/formats.h"
#include "report/run.h"
#include "report/wording.h"
#include "submit/branch.h"
#include "submit/evidence.h"

#include <stdio.h>

static bool is_checkout(Arena *a, const char *folder) {
    return is_file(path_join(a, folder, "docs/submit.md")) && path_exists(path_join(a, folder, ".git"));
}

static void print_steps(Arena *a, const Options *options, const char *checkout, const char *path) {
    const char *self = own_link_in_path(a) ? "metalproof" : shell_quoted(a, own_executable(a));
    inform("\nSigned and copied to %s. Nothing was uploaded. Before you share it, check its raw/ folder for "
           "anything private.",
           path);
    if (!is_checkout(a, checkout))
        inform("To open a pull request, clone the repository that you got metalproof from. Then, in that "
               "clone:");
    else if (equal(resolved(a, checkout), resolved(a, ".")))
        inform("Then, to open a pull request:");
    else
        inform("Then, to open a pull request:\n  cd %s", shell_quoted(a, checkout));
    if (!options->commit) {
        Strings words = copy_strings(a, STRINGS("submit", absolute(a, options->arguments.at[0]), "--commit"));
        if (options->key)
            push_all(a, &words, STRINGS("--key", absolute(a, options->key)));
        if (options->into && is_checkout(a, checkout))
            push_all(a, &words, STRINGS("--into", absolute(a, options->into)));
        inform("  %s %s", self, shell_line(a, words));
    }
    inform("  gh auth login\n  gh pr create --fill");
}

static bool check_can_commit(Arena *a, const char *checkout, const char *into, Error *err) {
    if (!is_checkout(a, checkout) || !equal(base_name(real_path(a, into)), "evidence"))
        return FAIL(err, STATUS_INPUT,
                    "--commit needs a checkout of metalproof, made with `git clone`. Go to the checkout, or "
                    "add --into CHECKOUT/evidence");
    return branch_check_author(a, checkout, err);
}

int command_submit(Arena *a, const Options *options, Error *err) {
    const char *into = or_else(options->into, "evidence"), *checkout = parent_of(a, real_path(a, into)),
               *path;
    Bundle bundle;
    Signer signer;
    IndexResult index;
    if (options->commit && !check_can_commit(a, checkout, into, err))
        return COMMAND_FAILED;
    if (!check_outside_bundles(a, into, err) || !bundle_open(a, options->arguments.at[0], &bundle, err))
        return COMMAND_FAILED;
    if (!evidence_add(a, into, &bundle, options->key,
                      is_checkout(a, checkout) ? branch_has_other_bundle : NULL, &path, &signer, err))
        return COMMAND_FAILED;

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
    const char *text = render(&doc, "md");
    put_text(root, "pull_request", text);
    // The commit's message is the pull request's text, which `gh pr create --fill` takes from there.
    if (options->commit && !branch_commit(a, path, text, err))
        return COMMAND_FAILED;
    // The index is written last, since the new branch may have different bundles from the old one.
    if (!evidence_index(a, into, false, &index, err))
        return COMMAND_FAILED;
    EACH (problem, index.problems)
        inform("warning: left out of the index: %s", *problem);
    fputs(options->json ? json_print(a, root) : text, stdout);
    print_steps(a, options, checkout, path);
    return STATUS_OK;
}
