// The commit is made in a temporary worktree, which has none of the user's other commits, bundles or edits.
#include "verify/branch.h"

#include "base/child.h"
#include "bundle/disk.h"
#include "verify/evidence.h"

typedef struct {
    Arena *arena;
    const char *checkout;
    const char *evidence, *bundle; // the two folders' own names
    const char *base;              // the revision that the commit follows
    Strings files;                 // all that it may change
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
    return child.exit == 0 || FAIL(err, STATUS_SYSTEM, "`git %s` failed. Mend that, then run this again%s",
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
                "git has no name and address for you, so the commit would publish your login and this "
                "machine's name. Set the ones that you want to be public, then run this again:\n"
                "  git config --global user.name 'Your Name'\n"
                "  git config --global user.email you@example.org");
    return true;
}

// In the clone of a fork, `gh` calls the project itself "upstream".
static const char *find_base(const Branch *b) {
    Strings names = STRINGS("upstream/HEAD", "upstream/main", "origin/main", "origin/HEAD", "main");
    EACH (name, names)
        if (revision(b, *name))
            return *name;
    return "HEAD";
}

// Adds the lines of the user's list that the project's lacks.
static bool add_signers(Arena *a, const char *users, const char *projects, Error *err) {
    const char *wanted = "", *present = "";
    if (is_file(users) && !read_text(a, users, 4 * MIB, &wanted, err))
        return false;
    if (is_file(projects) && !read_text(a, projects, 4 * MIB, &present, err))
        return false;
    Strings lines = split(a, wanted, '\n'), known = split(a, present, '\n');
    Buffer merged = {.arena = a};
    buffer_addf(&merged, "%s%s", present, *present && !ends_with(present, "\n") ? "\n" : "");
    EACH (line, lines)
        if (!has_string(known, *line))
            buffer_addf(&merged, "%s\n", *line);
    return write_file(projects, buffer_bytes(&merged), err);
}

static bool commit_in(const Branch *b, const char *worktree, const char *message, Error *err) {
    Arena *a = b->arena;
    const char *from = path_join(a, b->checkout, b->evidence), *to = path_join(a, worktree, b->evidence);
    Contents contents;
    IndexResult index;
    if (path_exists(path_join(a, to, b->bundle)))
        return FAIL(err, STATUS_INPUT,
                    "%s already has %s/%s, so there is nothing to submit. If that is another bundle, move "
                    "your copy away, run `git pull`, and submit again",
                    b->base, b->evidence, b->bundle);
    return contents_load(a, path_join(a, from, b->bundle), &contents, err) &&
           contents_save(&contents, path_join(a, to, b->bundle), err) &&
           add_signers(a, path_join(a, from, SIGNERS_NAME), path_join(a, to, SIGNERS_NAME), err) &&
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

bool branch_commit(Arena *a, const char *path, const char *message, Error *err) {
    const char *folder = parent_of(a, absolute(a, path)), *commit;
    Branch b = {.arena = a,
                .checkout = parent_of(a, folder),
                .evidence = base_name(folder),
                .bundle = base_name(path)};
    b.base = find_base(&b);
    Strings names = split(a, format(a, "%s " EVIDENCE_FILES, b.bundle), ' ');
    EACH (name, names)
        PUSH(a, b.files, path_join(a, b.evidence, *name));
    if (!make_commit(&b, format(a, "Add %s\n\n%s", b.bundle, message), &commit, err))
        return false;

    const char *name = b.bundle;
    for (int n = 2; !is_free(&b, name); n++)
        name = format(a, "%s-again-%d", b.bundle, n);
    // The earlier commit may have been pushed, so it stays if nothing has changed.
    if (equal(revision(&b, format(a, "refs/heads/%s^{tree}", name)),
              revision(&b, format(a, "%s^{tree}", commit))))
        commit = format(a, "refs/heads/%s", name);

    // With these files staged as the commit has them, switching leaves the user's copies alone.
    Strings stage = copy_strings(a, STRINGS("reset", "--quiet", commit, "--"));
    push_all(a, &stage, b.files);
    return git(a, b.checkout, stage, err) &&
           git(a, b.checkout, STRINGS("switch", "--quiet", "--no-track", "-C", name, commit), err);
}
