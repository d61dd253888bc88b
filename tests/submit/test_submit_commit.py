"""`submit --commit`: the branch that a pull request is made from."""

import re
import shlex
import shutil

import pytest
from servers import make_key
from support import ROOT, fixture, need_program, shell, write

IDENTITY = "[user]\nname = Tester\nemail = tester@example.org\n"


class Clone:
    """A clone of a project that has only what `submit` looks for. It is the harness's working folder."""

    def __init__(self, mp):
        self.mp, self.top = mp, mp.folder
        self.identity = write(self.top / "home/.gitconfig", IDENTITY)
        self.project = mp.folder = self.top / "project"
        write(self.project / "docs/submit.md", "")
        write(self.project / "evidence/allowed_signers", (ROOT / "evidence/allowed_signers").read_text())
        mp("index", "evidence")
        self.git("init", "-q", "-b", "main")
        self.commit("First")
        self.git("clone", "-q", self.project, self.top / "clone")
        self.folder = mp.folder = self.top / "clone"

    def git(self, *words):
        return shell("git", *words, cwd=self.mp.folder, env=self.mp.env).strip()

    def commit(self, subject):
        self.git("add", ".")
        self.git("commit", "-qm", subject)

    def pull_request(self):
        """The bundles that the present branch adds, once the maintainer's check has passed on it."""
        review = self.top / "review"
        shutil.rmtree(review, ignore_errors=True)
        self.git("clone", "-q", ".", review)
        self.mp("index", review / "evidence", "--check")
        assert len(self.git("rev-list", "origin/main..HEAD").split()) == 1
        assert len(self.git("worktree", "list").splitlines()) == 1
        changed = self.git("diff", "--name-only", "origin/main", "HEAD").split()
        assert all(name.startswith("evidence/") for name in changed)
        return {name.split("/")[1] for name in changed if name.count("/") > 1}


@pytest.fixture
def clone(mp):
    return Clone(mp)


def test_the_manual_to_the_letter(mp, clone, certified):
    manual = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/submit.md").read_text(), re.S))
    stand_in = f'[ "$1" = run ] && mkdir runs && exec cp -R {certified} runs/mine\nexec {mp.program} "$@"'
    write(clone.top / "bin/metalproof", f"#!/bin/sh\n{stand_in}\n", 0o755)
    for tool in ("brew", "gh"):
        write(clone.top / "bin" / tool, "#!/bin/sh\n", 0o755)
    env = {**mp.env, "PATH": f"{clone.top}/bin:{mp.env['PATH']}"}
    zsh = (need_program("zsh"), "-f", "-i", "-e")
    shell(*zsh, input=manual, cwd=clone.folder, env=env, start_new_session=True)
    assert len(clone.pull_request()) == 1
    assert "you@example.org" in (clone.top / "review/evidence/index.json").read_text()
    assert clone.git("status", "--porcelain") == "?? runs/"


def test_the_printed_steps_work_after_a_plain_submit_and_can_be_repeated(mp, clone, certified, key):
    printed = mp("submit", certified, "--key", key).stderr
    words = shlex.split(next(line for line in printed.splitlines() if "--commit" in line))[1:]
    assert "--commit" not in mp(*words).stderr
    first = clone.git("rev-parse", "HEAD")
    mp("submit", certified, "--commit", env={"GIT_COMMITTER_DATE": "2030-01-01T00:00:00"})
    assert clone.git("rev-parse", "HEAD") == first

    with (clone.folder / "evidence/allowed_signers").open("a") as signers:
        signers.write("late@example.org " + key.with_suffix(".pub").read_text())
    mp(*words)
    assert len(clone.pull_request()) == 1 and "late@" in clone.git("show", "HEAD:evidence/index.json")
    assert clone.git("status", "--porcelain") == ""


def test_without_an_identity_nothing_is_committed_until_there_is_one(mp, clone, certified, key):
    write(clone.identity, "[user]\nname = Tester\n")
    assert "git config --global user.email" in mp.fails(2, "submit", certified, "--key", key, "--commit")
    assert clone.git("status", "--porcelain") == "" and clone.git("branch") == "* main"
    write(clone.identity, IDENTITY)
    mp("submit", certified, "--key", key, "--commit")
    assert clone.git("log", "-1", "--format=%ae %ce") == "tester@example.org tester@example.org"


def test_a_commit_that_git_refused_is_made_once_git_is_mended(mp, clone, certified, key):
    hook = write(clone.folder / ".git/hooks/pre-commit", "#!/bin/sh\necho not today >&2\nexit 1\n", 0o755)
    assert "not today" in mp.fails(3, "submit", certified, "--key", key, "--commit")
    hook.unlink()
    mp("submit", certified, "--key", key, "--commit")
    assert len(clone.pull_request()) == 1


def test_each_branch_has_its_own_bundle_and_none_of_the_users_other_work(mp, clone, certified, key):
    write(clone.folder / "private-notes", "mine")
    clone.commit("Notes")
    write(clone.folder / "docs/submit.md", "staged")
    clone.git("add", "docs")
    other = fixture(3, "certified", clone.top)
    mp("submit", other, "--key", key)
    mp("submit", certified, "--key", key, "--commit")
    first = clone.pull_request()
    mp("submit", other, "--commit")
    second = clone.pull_request()
    assert len(first) == len(second) == 1 and first != second
    assert clone.git("show", "main:private-notes") == "mine" and clone.git("show", ":docs/submit.md") == "staged"


def test_work_on_the_bundles_branch_is_never_replaced(mp, clone, certified, key):
    mp("submit", certified, "--key", key, "--commit")
    branch = clone.git("branch", "--show-current")
    write(clone.folder / "notes", "mine")
    clone.commit("Notes")
    mp("submit", certified, "--commit")
    assert clone.pull_request() == {branch} and clone.git("show", f"{branch}:notes") == "mine"


def test_a_bundle_that_was_merged_is_not_submitted_again(mp, clone, certified, key):
    mp("submit", certified, "--key", key, "--commit")
    clone.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert "nothing to submit" in mp.fails(2, "submit", certified, "--commit")


def test_outside_a_checkout_the_steps_begin_with_a_clone(mp, certified):
    (mp.folder / "home/.ssh").mkdir()
    make_key(mp.folder / "home/.ssh/metalproof")
    write(mp.folder / "docs/submit.md", "")  # as in a source archive
    printed = mp("submit", certified).stderr
    assert "clone the repository" in printed and f"metalproof submit {certified} --commit" in printed
    assert "needs a checkout" in mp.fails(2, "submit", certified, "--commit")


def add_signer(clone, line):
    with (clone.mp.folder / "evidence/allowed_signers").open("a") as signers:
        signers.write(line)


def test_only_the_signing_keys_line_is_published_and_without_its_comment(mp, clone, certified, key):
    kind, public = key.with_suffix(".pub").read_text().split()[:2]
    add_signer(clone, f"me@example.org {key.read_text()}")
    assert "holds a private key" in mp.fails(2, "submit", certified, "--key", key, "--commit")
    clone.git("checkout", "evidence/allowed_signers")
    add_signer(clone, f"keyless@example.org \nme@example.org {kind} {public} jane@Janes-MacBook-Air.local\n")
    assert "not committed" in mp("submit", certified, "--commit").stderr
    assert clone.git("show", "HEAD:evidence/allowed_signers").splitlines()[1:] == [f"me@example.org {kind} {public}"]
    assert "keyless@" in (clone.folder / "evidence/allowed_signers").read_text()


def test_a_clone_that_is_behind_undoes_nothing_of_the_projects(mp, clone, certified, key):
    def change_project(change):
        mp.folder = clone.project
        change()
        clone.commit("Change")
        mp.folder = clone.folder
        clone.git("fetch", "-q")

    def add_a_namesake_and_revoke():
        write(clone.project / "evidence/allowed_signers", "")
        mp("submit", fixture(3, "rejected", clone.top), "--key", key)

    clone.git("remote", "rename", "origin", "elsewhere")
    change_project(lambda: add_signer(clone, "revoked@example.org " + key.with_suffix(".pub").read_text()))
    clone.git("merge", "-q")
    change_project(add_a_namesake_and_revoke)
    done = mp("submit", fixture(3, "certified", clone.top), "--key", key, "--commit")
    assert "elsewhere/main" in done.stderr and "git switch main" in done.stderr
    clone.git("remote", "rename", "elsewhere", "origin")
    assert clone.pull_request().pop().endswith("-2")
    assert clone.git("show", "HEAD:evidence/allowed_signers") == clone.git("status", "--porcelain") == ""


def test_a_second_bundle_of_one_name_leaves_the_firsts_branch(mp, clone, key):
    for name in ("certified", "rejected"):
        mp("submit", fixture(3, name, clone.top), "--key", key, "--commit")
        clone.git("switch", "-q", "main")
    assert len(clone.git("branch").splitlines()) == 3


def test_a_switch_that_git_refuses_leaves_nothing_staged(mp, clone, certified, key):
    write(clone.folder / "notes", "committed")
    clone.commit("Notes")
    write(clone.folder / "notes", "edited")
    assert "notes" in mp.fails(3, "submit", certified, "--key", key, "--commit")
    assert clone.git("diff", "--cached", "--name-only") == ""
    assert "needs a checkout" in mp.fails(2, "submit", certified, "--commit", "--into", "evidenec")
