"""submit, signatures and the index."""

import json
import os
import subprocess

import pytest
from servers import make_key
from support import ROOT, copy_of, edit, files_of, redo_sums, shell, wait_until, write


def allow(path, key, options=""):
    return write(path, f"\ufeffann@example.org {options} {key.with_suffix('.pub').read_text()}".replace("\n", "\r\n"))


def test_submit_signs_copies_and_indexes(mp, certified, key):
    before = files_of(certified)
    text = mp("submit", certified, "--key", key).stdout
    (copy,) = (path for path in (mp.folder / "evidence").iterdir() if path.is_dir())
    assert copy.name.endswith("-m1-ultra-standin") and files_of(certified) == before
    assert text.startswith("**certified**") and "| pp512 |" in text and "ED25519 SHA256:" in text
    signed = files_of(copy)
    assert mp("submit", certified, "--key", key).stdout == mp("submit", certified).stdout == text
    assert "another key" in mp.fails(2, "submit", certified, "--key", make_key(mp.folder / "second-key"))
    assert files_of(copy) == signed

    assert "not checked against any list" in mp("verify", copy).stdout
    signers = allow(mp.folder / "signers", key)
    assert mp.json("verify", copy, "--signers", signers)["bundles"][0]["signer"] == "ann@example.org"
    assert "NOT signed" in mp.fails(1, "verify", certified, "--signers", signers)
    for refused in (
        allow(mp.folder / "other", make_key(mp.folder / "k2")),
        allow(mp.folder / "git", key, 'namespaces="git"'),
    ):
        assert "NOT among" in mp.fails(1, "verify", copy, "--signers", refused)

    # The check that the docs give, with no metalproof in it.
    write(signers, f"ann@example.org {key.with_suffix('.pub').read_text()}")
    by_hand = f"ssh-keygen -Y verify -f {signers} -I ann@example.org -n metalproof -s SHA256SUMS.sig <SHA256SUMS"
    shell("sh", "-c", f"shasum -a 256 -c SHA256SUMS && {by_hand}", cwd=copy)
    write(copy / "SHA256SUMS", (copy / "SHA256SUMS").read_text() + "\n")
    assert "not a good signature" in mp.fails(1, "verify", copy)


def test_an_agents_key_signs(mp, certified, key):
    socket = f"/tmp/metalproof-test-agent-{os.getpid()}"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(lambda: os.path.exists(socket), "the agent")
            shell("ssh-add", key, env={**os.environ, "SSH_AUTH_SOCK": socket})
            key.unlink()
            signed = mp.json("submit", certified, env={"SSH_AUTH_SOCK": socket})
        finally:
            agent.terminate()
    assert signed["signing_key"].split()[1] in shell("ssh-keygen", "-lf", key.with_suffix(".pub"))


def name_chip(mac, chip):
    mac.configure(chip=chip)
    for role in ("guest", "host"):
        mac.change_hardware(role, chip)


@pytest.mark.parametrize("autocrlf", ["true", "input"])
def test_a_new_chips_evidence_survives_git(mac, key, autocrlf):
    git = ("git", "-c", f"core.autocrlf={autocrlf}", "-c", "user.name=t", "-c", "user.email=t@example.org")
    name_chip(mac, "Apple M9")
    mac.run()
    mac("submit", "out", "--key", key, "--into", "repo/evidence")
    for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "Add"), ("clone", "-q", ".", "../clone")):
        shell(*git, *step, cwd=mac.folder / "repo")
    (cloned,) = mac.folder.glob("clone/evidence/*-m9-standin")
    shown = mac("verify", cloned, "--strict", "--signers", allow(mac.folder / "signers", key)).stdout
    assert "works on Apple M9" in shown and "checked 1 bundle" in mac("index", "clone/evidence", "--check").stdout


def test_a_chip_from_the_future_is_indexed(mac, key):
    chip = "Apple M9 <b>Hyper|Max"
    name_chip(mac, chip)
    for name, arms in (("full", "stock,unlocked,host"), ("short", "stock,unlocked")):
        mac("run", *mac.options(), "--arms", arms, "--out", name)
        path = mac.json("submit", name, "--key", key)["path"]
    assert path.endswith("-m9-b-hyper-max-standin-2")
    allow(mac.folder / "evidence/allowed_signers", key)
    assert "out of date" in mac.fails(1, "index", "evidence", "--check")
    mac("index", "evidence")
    index = json.loads((mac.folder / "evidence/index.json").read_text())
    assert [(b["chip"], b["verdict"], b["signer"]) for b in index["bundles"]] == [
        (chip, verdict, "ann@example.org") for verdict in ("certified", "partial")
    ]
    assert "M4 Max" in index["unmeasured"] and "M1 Ultra" not in index["unmeasured"]
    readme = (mac.folder / "evidence/README.md").read_text()
    assert "&lt;b\\>Hyper\\|Max" in readme and "Published by Cua" in readme and "16.36x" in readme
    assert "<b>Hyper" not in (mac.folder / "evidence/index.html").read_text()


def test_private_data_and_damage_are_refused(mp, certified, key):
    leaky = copy_of(certified, mp.folder / "leaky")
    edit(leaky / "raw/round01-host.stderr", "GPU name", "/Users/ann/x\nGPU name")
    assert "damaged" in mp.fails(1, "submit", leaky, "--key", key)
    redo_sums(leaky)
    assert "private data" in mp.fails(1, "submit", leaky, "--key", key)
    assert not (mp.folder / "evidence").exists()

    copy_of(certified, mp.folder / "evidence/unsigned")
    leaky.rename(mp.folder / "evidence/leaky")
    write(mp.folder / "evidence/notes.sh", "echo")
    problems = " ".join(mp.json("index", "evidence", "--check", status=1)["problems"])
    assert (
        "leaky: the bundle still holds private" in problems
        and "unsigned: the bundle is not signed" in problems
        and "notes.sh" in problems
    )


def test_the_projects_list_of_signers_can_be_named_on_a_fresh_checkout(mp, certified):
    assert "NOT signed" in mp.fails(1, "verify", certified, "--signers", ROOT / "evidence/allowed_signers")


def test_what_an_interrupted_submit_left_is_cleared_by_the_next(mp, certified, key):
    with subprocess.Popen(["true"]) as gone:
        pass
    for litter in (f".metalproof.{gone.pid}.bundle/raw/x", f".metalproof.{gone.pid}.index.json"):
        write(mp.folder / "evidence" / litter, "")
    mp("submit", certified, "--key", key)
    mp("index", "evidence", "--check")


def test_the_index_overwrites_nobodys_readme(mp):
    mine = write(mp.folder / "folder/README.md", "Mine")
    assert "would be overwritten" in mp.fails(2, "index", "folder")
    assert mine.read_text() == "Mine"
