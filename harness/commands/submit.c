// `submit`: a signed copy under evidence/, and the words for the pull request. Nothing is uploaded.
#include "base/child.h"
#include "base/json_write.h"
#include "commands/options.h"
#include "render/formats.h"
#include "report/run.h"
#include "report/wording.h"
#include "verify/evidence.h"

#include <stdio.h>

static const char *const upstream = "OWNER/metalproof";

// Only these, so that nothing else of the user's is committed.
static Strings submitted_files(Arena *a, const char *into, const char *name) {
    Strings files = copy_strings(a, STRINGS(name, "README.md", "index.html", "index.json"));
    EACH (file, files)
        *file = path_join(a, base_name(absolute(a, into)), *file);
    return files;
}

static bool git(Arena *a, const char *checkout, Strings words, Strings files, Error *err) {
    Command command = {.foreground = true};
    push_all(a, &command.argv, STRINGS("git", "-C", checkout));
    push_all(a, &command.argv, words);
    push_all(a, &command.argv, files);
    Child child;
    if (!child_run(a, &command, NULL, &child, err))
        return false;
    return child.exit == 0 ||
           FAIL(err, STATUS_SYSTEM, "`git %s` failed. Mend that, and take the steps above%s", words.at[0],
                log_tail(a, child.err.data));
}

// The commit's message is the pull request's text, which `gh pr create --fill` takes from there.
static bool commit(Arena *a, const char *into, const char *name, const char *text, Error *err) {
    const char *checkout = parent_of(a, absolute(a, into));
    Strings files = submitted_files(a, into, name);
    if (!git(a, checkout,
             STRINGS("diff", "--quiet", "origin/HEAD", "HEAD", "--", base_name(absolute(a, into))),
             (Strings){0}, err))
        inform("warning: this branch's evidence is not origin's, so the pull request may carry other bundles "
               "too");
    return git(a, checkout, STRINGS("switch", "--quiet", "-C", name), (Strings){0}, err) &&
           git(a, checkout, STRINGS("add", "--force", "--"), files, err) &&
           git(a, checkout,
               STRINGS("commit", "--quiet", "--cleanup=whitespace", "-m", format(a, "Add %s", name), "-m",
                       text, "--"),
               files, err);
}

static void print_steps(Arena *a, const Options *options, const char *into, const char *path,
                        bool in_checkout, bool committed) {
    const char *name = base_name(path), *title = shell_quoted(a, format(a, "Add %s", name));
    const char *self = own_place_in_path(a) ? "metalproof" : shell_quoted(a, own_executable(a));
    const char *checkout = parent_of(a, absolute(a, into));
    inform("\nSigned and copied to %s. Nothing was uploaded. Read its raw/ folder, then open a pull request "
           "with GitHub's `gh`:",
           path);
    inform("  gh auth login    # unless you are logged in");
    if (!in_checkout) {
        inform("  gh repo fork %s --clone    # OWNER is whoever you got metalproof from\n  cd metalproof\n  "
               "%s submit %s --commit%s",
               upstream, self, shell_quoted(a, absolute(a, options->arguments.at[0])),
               options->key ? format(a, " --key %s", shell_quoted(a, absolute(a, options->key))) : "");
    } else if (!equal(checkout, parent_of(a, absolute(a, "evidence")))) {
        inform("  cd %s", shell_quoted(a, checkout));
    }
    if (committed || !in_checkout) {
        inform("  gh pr create --fill    # it offers to fork and to push");
        return;
    }
    inform("  gh repo fork --remote\n  git switch -C %s\n  git add --force %s && git commit -m %s\n  git "
           "push --set-upstream origin %s\n"
           "  gh pr create --title %s --body \"$(%s show %s --format md)\"",
           shell_quoted(a, name), shell_line(a, submitted_files(a, into, name)), title, shell_quoted(a, name),
           title, self, shell_quoted(a, absolute(a, path)));
}

int command_submit(Arena *a, const Options *options, Error *err) {
    const char *into = or_else(options->into, "evidence"), *path;
    Bundle bundle;
    Signer signer;
    IndexResult index;
    bool in_checkout = is_file(path_join(a, parent_of(a, absolute(a, into)), "docs/submit.md"));
    if (options->commit && !in_checkout) {
        error_set(err, STATUS_INPUT,
                  "--commit needs a checkout of metalproof. Go to the "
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
    const char *text = render(&doc, "md");
    put_text(root, "pull_request", text);
    bool committed = options->commit && commit(a, into, base_name(path), text, err);
    if (committed == options->commit)
        fputs(options->json ? json_print(a, root) : text, stdout);
    print_steps(a, options, into, path, in_checkout, committed);
    return committed == options->commit ? STATUS_OK : COMMAND_FAILED;
}
