// `submit`: a signed copy under evidence/, and the words for the pull request. Nothing is uploaded.
#include "base/child.h"
#include "base/json_write.h"
#include "commands/options.h"
#include "report/formats.h"
#include "report/run.h"
#include "report/wording.h"
#include "verify/evidence.h"

#include <stdio.h>

static const char *const upstream = "OWNER/metalproof";

static Strings git_words(Arena *a, const char *into, Strings words) {
    Strings argv = {0};
    push_all(a, &argv, STRINGS("git", "-C", into));
    push_all(a, &argv, words);
    return argv;
}

// The commit's message is the pull request's text, which `gh pr create --fill` takes from there.
static bool commit(Arena *a, const char *into, const char *name, const char *text, Error *err) {
    const Strings steps[] = {STRINGS("switch", "--quiet", "--create", name), STRINGS("add", "--force", "."),
                             STRINGS("commit", "--quiet", "--cleanup=whitespace", "-m",
                                     format(a, "Add %s", name), "-m", text, "--", ".")};
    for (size_t i = 0; i < COUNT(steps); i++) {
        Child git;
        if (!child_run(a, &(Command){.argv = git_words(a, into, steps[i]), .foreground = true}, NULL, &git,
                       err))
            return false;
        if (git.exit != 0)
            return FAIL(err, STATUS_SYSTEM, "`git %s` failed, so the steps from there on are left to you%s",
                        steps[i].at[0], log_tail(a, git.err.data));
    }
    return true;
}

static void print_steps(Arena *a, const Options *options, const char *into, const char *path,
                        bool in_checkout, bool committed) {
    const char *name = base_name(path), *title = shell_quoted(a, format(a, "Add %s", name));
    inform("\nSigned and copied to %s. Nothing was uploaded. Read its raw/ folder, then open a pull request "
           "with GitHub's `gh`:",
           path);
    if (committed) {
        inform("  gh auth login          # unless you are logged in\n  gh pr create --fill    # it offers to "
               "fork and to push");
        return;
    }
    inform("  gh auth login    # unless you are logged in");
    if (!in_checkout) {
        inform("  gh repo fork %s --clone    # there was no evidence folder here; OWNER is whoever you got "
               "metalproof from\n  cd metalproof\n  metalproof submit %s --commit%s\n  gh pr create --fill",
               upstream, shell_quoted(a, absolute(a, options->arguments.at[0])),
               options->key ? format(a, " --key %s", shell_quoted(a, absolute(a, options->key))) : "");
        return;
    }
    inform("  gh repo fork --remote\n  git switch --create %s\n  git add --force %s && git commit -m %s\n  "
           "git push --set-upstream origin %s\n"
           "  gh pr create --title %s --body \"$(metalproof show %s --format md)\"",
           shell_quoted(a, name), shell_quoted(a, into), title, shell_quoted(a, name), title,
           shell_quoted(a, path));
}

int command_submit(Arena *a, const Options *options, Error *err) {
    const char *into = or_else(options->into, "evidence"), *path;
    Bundle bundle;
    Signer signer;
    IndexResult index;
    bool in_checkout = options->into || is_folder(into);
    if (options->commit && !in_checkout) {
        error_set(err, STATUS_INPUT,
                  "--commit needs a checkout of metalproof, and there is no evidence folder here. Go to the "
                  "checkout, or add --into CHECKOUT/evidence");
        return COMMAND_FAILED;
    }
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
    bool committed = options->commit && commit(a, into, base_name(path), render(&doc, "md"), err);
    if (committed == options->commit)
        fputs(options->json ? json_print(a, root) : render(&doc, "md"), stdout);
    print_steps(a, options, into, path, in_checkout, committed);
    return committed == options->commit ? STATUS_OK : COMMAND_FAILED;
}
