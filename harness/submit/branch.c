// The commit is made in a temporary worktree, which has none of the user's other commits, bundles or edits.
#include "submit/branch.h"

#include "base/child.h"
#include "base/folder.h"
#include "base/path.h"
#include "base/phrase.h"
#include "base/shell.h"
#include "bundle/disk.h"
#include "bundle/manifest.h"
#include "submit/evidence.h"
#include "verify/signers.h"

#include <string.h>

typedef struct {
    Arena *arena;
    const char *checkout;
    const char *evidence, *bundle; // the two folders' own names
    const char *base;              // the revision that the commit follows
    Contents contents;
    NewSigners signers;
    Strings files; // every path that the commit may change, starting with the bundle's
} Branch;

static bool run_git(Arena *a, const char *folder, Strings words, Child *child, Error *err) {
    Command command = {.foreground = true};
    push_all(a, &command.argv, STRINGS("git", "--literal-pathspecs", "-C", folder));
    push_all(a, &command.argv, words);
    return child_run(a, &command, NULL, child, err);
}

// What git printed, or NULL if it failed.
static const char *ask_git(Arena *a, const char *folder, Strings words) {
    Child child;
    bool answered = run_git(a, folder, words, &child, &(Error){0}) && child.exit == 0;
    return answered ? trimmed(a, buffer_text(&child.out), child.out.size) : NULL;
}

static bool git(Arena *a, const char *folder, Strings words, Error *err) {
    Child child;
    if (!run_git(a, folder, words, &child, err))
        return false;
    return child.exit == 0 || FAIL(err, STATUS_SYSTEM, "`git %s` failed. Fix that, then run this again%s",
                                   words.at[0], log_tail(a, child.err.data));
}

static const char *revision(const Branch *b, const char *name) {
    return ask_git(b->arena, b->checkout, STRINGS("rev-parse", "--quiet", "--verify", name));
}

bool branch_check_author(Arena *a, const char *checkout, Error *err) {
    if (!git(a, checkout, STRINGS("rev-parse", "HEAD"), err))
        return false;
    Strings roles = STRINGS("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT");
    EACH (role, roles)
        if (!ask_git(a, checkout, STRINGS("-c", "user.useConfigOnly=true", "var", *role)))
            return FAIL(
                err, STATUS_INPUT,
                "git has no name and email address for you, so the commit would publish your login and this "
                "machine's name. Set the ones that you want to be public, then run this again:\n  git config "
                "--global user.name 'Your Name'\n  git config --global user.email you@example.org");
    return true;
}

// In the clone of a fork, `gh` calls the project itself "upstream".
static const char *find_base(Arena *a, const char *checkout) {
    Strings names = STRINGS("upstream/HEAD", "upstream/main", "main@{upstream}", "origin/main", "origin/HEAD",
                            "master@{upstream}", "main");
    EACH (name, names) {
        const char *found =
            ask_git(a, checkout, STRINGS("rev-parse", "--quiet", "--verify", "--abbrev-ref", *name));
        if (found && *found)
            return found;
    }
    return "HEAD";
}

// Returns the file's text at the revision `name`, with white space trimmed from its ends, or NULL.
static const char *file_at(Arena *a, const char *checkout, const char *name, const char *path) {
    return ask_git(a, checkout, STRINGS("cat-file", "blob", format(a, "%s:%s", name, path)));
}

bool branch_has_other_bundle(Arena *a, const char *path, const char *manifest) {
    const char *folder = parent_of(a, real_path(a, path)), *checkout = parent_of(a, folder);
    const char *file = format(a, "%s/%s/" MANIFEST_NAME, base_name(folder), base_name(path));
    Strings names = STRINGS(find_base(a, checkout), format(a, "refs/heads/%s", base_name(path)));
    EACH (name, names) {
        const char *theirs = file_at(a, checkout, *name, file);
        if (theirs && !equal(theirs, trimmed(a, manifest, strlen(manifest))))
            return true;
    }
    return false;
}

// Finds the lines that the user added to allowed_signers. Lines that were already there at the merge base do
// not count: the project may have revoked them since, and we must not put them back.
static bool find_new_signers(Branch *b, Error *err) {
    Arena *a = b->arena;
    const char *file = path_join(a, b->evidence, SIGNERS_NAME);
    const char *start = or_else(ask_git(a, b->checkout, STRINGS("merge-base", "HEAD", b->base)), b->base);
    const char *known = format(a, "%s\n%s", or_else(file_at(a, b->checkout, start, file), ""),
                               or_else(file_at(a, b->checkout, b->base, file), ""));
    if (!signers_sort_new(a, path_join(a, b->checkout, file), known, &b->contents, &b->signers, err))
        return false;
    EACH (line, b->signers.others)
        inform("warning: this line of %s is not committed, since it is not for the key that signed: %.40s",
               file, *line);
    return true;
}

static bool commit_in(const Branch *b, const char *worktree, const char *message, Error *err) {
    Arena *a = b->arena;
    const char *to = path_join(a, worktree, b->evidence);
    IndexResult index;
    if (path_exists(path_join(a, to, b->bundle)))
        return FAIL(err, STATUS_INPUT, "%s already has this bundle as %s/%s, so there is nothing to submit",
                    b->base, b->evidence, b->bundle);
    return contents_save(&b->contents, path_join(a, to, b->bundle), err) &&
           signers_append(a, path_join(a, to, SIGNERS_NAME), b->signers.own, err) &&
           evidence_index(a, to, false, &index, err) &&
           git(a, worktree, STRINGS("add", "--force", "--", b->evidence), err) &&
           git(a, worktree, STRINGS("commit", "--quiet", "--cleanup=whitespace", "-m", message), err);
}

static bool make_commit(const Branch *b, const char *message, const char **commit, Error *err) {
    Arena *a = b->arena;
    const char *worktree;
    if (!make_temporary_folder(a, &worktree, err))
        return false;
    if (!git(a, b->checkout, STRINGS("worktree", "add", "--quiet", "--detach", worktree, b->base), err))
        return false;
    bool made = commit_in(b, worktree, message, err);
    *commit = ask_git(a, worktree, STRINGS("rev-parse", "HEAD"));
    ask_git(a, b->checkout, STRINGS("worktree", "remove", "--force", worktree));
    return made && (*commit || FAIL(err, STATUS_SYSTEM, "git does not name the new commit; run this again"));
}

// A branch of that name may be replaced only if it holds nothing but an earlier commit of this bundle.
static bool is_free(const Branch *b, const char *name) {
    Arena *a = b->arena;
    const char *branch = format(a, "refs/heads/%s", name);
    if (!revision(b, branch))
        return true;
    const char *subjects =
        ask_git(a, b->checkout, STRINGS("log", "--format=%s", format(a, "%s..%s", b->base, branch)));
    Strings changed = split(
        a, ask_git(a, b->checkout, STRINGS("diff", "--name-only", format(a, "%s...%s", b->base, branch))),
        '\n');
    EACH (file, changed)
        if (!has_string(b->files, *file) && !starts_with(*file, format(a, "%s/", b->files.at[0])))
            return false;
    return equal(subjects, "") || equal(subjects, format(a, "Add %s", b->bundle));
}

static bool stage_as(const Branch *b, const char *tree, Error *err) {
    Strings words = copy_strings(b->arena, STRINGS("reset", "--quiet", tree, "--"));
    push_all(b->arena, &words, b->files);
    return git(b->arena, b->checkout, words, err);
}

// Switches to the branch. Our files are first staged with the commit's contents, or git would refuse to
// overwrite them.
static bool switch_to(const Branch *b, const char *name, const char *commit, Error *err) {
    Arena *a = b->arena;
    const char *staged = ask_git(a, b->checkout, STRINGS("write-tree")),
               *signers = path_join(a, b->evidence, SIGNERS_NAME);
    if (!staged)
        return FAIL(err, STATUS_SYSTEM,
                    "git has unmerged files here. Finish or abort the merge, then run this again");
    if (!stage_as(b, commit, err) ||
        !git(a, b->checkout, STRINGS("switch", "--quiet", "--no-track", "-C", name, commit), err)) {
        stage_as(b, staged, &(Error){0});
        return false;
    }
    ask_git(a, b->checkout, STRINGS("checkout", "--", signers));
    return signers_append(a, path_join(a, b->checkout, signers), b->signers.others, err);
}

static const char *present_branch(const Branch *b) {
    const char *branch =
        ask_git(b->arena, b->checkout, STRINGS("symbolic-ref", "--quiet", "--short", "HEAD"));
    return branch ? shell_quoted(b->arena, branch)
                  : format(b->arena, "--detach %.12s", or_else(revision(b, "HEAD"), "HEAD"));
}

bool branch_commit(Arena *a, const char *path, const char *message, Error *err) {
    const char *folder = parent_of(a, real_path(a, path)), *commit;
    Branch b = {.arena = a,
                .checkout = parent_of(a, folder),
                .evidence = base_name(folder),
                .bundle = base_name(path)};
    b.base = find_base(a, b.checkout);
    Strings names = split(a, format(a, "%s " EVIDENCE_FILES, b.bundle), ' ');
    EACH (name, names)
        PUSH(a, b.files, path_join(a, b.evidence, *name));
    if (!contents_load(a, path, &b.contents, err) || !find_new_signers(&b, err))
        return false;
    if (!make_commit(&b, format(a, "Add %s\n\n%s", b.bundle, message), &commit, err))
        return false;

    const char *name = b.bundle, *before = present_branch(&b);
    for (int n = 2; !is_free(&b, name); n++)
        name = format(a, "%s-again-%d", b.bundle, n);
    const char *earlier = revision(&b, format(a, "refs/heads/%s", name));
    // If an earlier commit of this bundle has the same tree, it is reused, since it may have been pushed
    // already.
    if (earlier &&
        equal(revision(&b, format(a, "%s^{tree}", earlier)), revision(&b, format(a, "%s^{tree}", commit))))
        commit = earlier;
    if (!switch_to(&b, name, commit, err))
        return false;
    inform("You are on the branch %s, which is one commit ahead of %s.", name, b.base);
    if (!equal(before, name))
        inform("To go back to your own work afterwards: git switch %s", before);
    if (earlier && commit != earlier)
        inform("That commit replaces an earlier one. If you had pushed it: git push --force-with-lease");
    return true;
}
