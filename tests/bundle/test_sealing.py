"""Sealing a run whatever its names, its size or its neighbours."""

import subprocess
import tempfile
from pathlib import Path

from support import (
    LAUNCH,
    copy_of,
    files_of,
    shell,
    statuses,
    write,
)


def test_names_that_look_private_change_no_judgement(mac):
    mac.change_plan(name="gemma.local", rounds=1)
    write(mac.sshd.config, mac.sshd.config.read_text().replace("private-guest", "thermal"))
    results = mac.json("run", *mac.options("thermal"))
    assert results["plan"] == "gemma.local"
    assert [name for name, status in statuses(results).items() if status != "pass"] == ["rounds"]


def test_a_run_that_outgrows_a_bundle_is_sealed_as_far_as_it_got(mp):
    plan = {"name": "loud", "engine": "command", "rehearsal": True, "rounds": 9}
    plan.update(
        command=[str(LAUNCH), "seq", "250000"], figures=[{"name": "t", "unit": "s", "better": "lower", "from": "wall"}]
    )
    done = mp("run", write(mp.folder / "plan.json", plan), "--out", "out", status=5)
    assert "reached its size limit" in done.stderr
    mp("verify", "out")


def test_a_closed_stderr_takes_no_files_place(mp):
    script = '"$0" run --rehearsal --rounds 1 --out out -- "$1" true 2>&-'
    shell("sh", "-c", script, mp.program, LAUNCH, cwd=mp.folder, env=mp.env)
    assert "round" not in (mp.cache / "run.lock").read_text()


def test_runs_that_start_into_one_history_at_once_both_land(mp):
    command = ("run", "--rehearsal", "--rounds", 1, "--history", "nights", "--", LAUNCH, "true")
    runs = [mp.start(*command, env={"METALPROOF_CACHE": str(mp.folder / f"cache{n}")}) for n in range(3)]
    said = [run.communicate()[1] for run in runs]
    assert len(list(mp.folder.glob("nights/*/SHA256SUMS"))) == 3, said


def test_a_killed_runs_socket_folder_is_cleared_by_the_next(mp):
    with subprocess.Popen(["true"]) as gone:
        stale = Path(tempfile.mkdtemp(prefix=f"metalproof.{gone.pid}.", dir="/tmp"))
    mp("run", "--rehearsal", "--rounds", 1, "--", LAUNCH, "true")
    assert not stale.exists()


def test_nothing_writes_into_a_sealed_bundle(mp, certified, key):
    bundle = copy_of(certified, mp.folder / "sealed")
    before = files_of(bundle)
    (mp.folder / "link").symlink_to("sealed/raw")
    (mp.folder / "dangling").symlink_to("sealed/new")
    run = ("run", "--rehearsal")
    for place in ("sealed/new", "link/new", "absent/../sealed/new/deeper", "dangling/new"):
        for command in (
            (*run, "--out", place, "--", "true"),
            (*run, "--history", place, "--", "true"),
            (*run, "--junit", place, "--", "true"),
            ("compare", certified, "--against", certified, "--summary", place),
            ("pack", certified, "--out", place),
            ("submit", certified, "--key", key, "--into", place),
            ("models", "pin", "mine", key, "--lock", place),
            ("doctor", "--save", place),
            ("index", place),
        ):
            assert "in the sealed bundle" in mp.fails(2, *command)
    assert "in the sealed bundle" in mp.fails(2, *run, "--history", "sealed", "--", "true")
    assert "would be in the bundle" in mp.fails(2, *run, "--out", "new", "--junit", "new/junit.xml", "--", "true")
    mp.folder = bundle
    for command in ((*run, "--", "true"), ("submit", ".", "--key", key), ("models", "pin", "mine", key)):
        assert "in the sealed bundle" in mp.fails(2, *command)
    assert files_of(bundle) == before
