"""A command's inputs are copied once, and the copies neither pile up nor outlive their use."""

import os
import resource
import signal
import sys
import time

import pytest
from support import every_case, manifest, statuses, wait_until, write
from test_commands import printed


def stored(folder, data):
    """The files below the folder that hold those bytes."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if data in path.read_bytes()]


def fill(folder, count):
    for number in range(count):
        write(folder / f"{number}.txt", f"{number}\n")


def run(mac, *words, **more):
    return mac("run", *mac.guest, "--rounds", 1, "--arms", "unlocked,host", "--", "./work", *words, **more)


@pytest.mark.parametrize("files", [3, every_case(250)])
def test_trials_and_a_resumed_run_use_the_snapshot(mac, files):
    fill(mac.folder / "data", files)
    hang, waiting = write(mac.folder / "hang", ""), mac.folder / "waiting"
    mac.script("work", f'cat "$1/0.txt"; [ $arm != host ] || [ ! -e {hang} ] || {{ touch {waiting}; sleep 300; }}')
    with mac.start("run", *mac.guest, "--rounds", 2, "--out", "out", "--", "./work", "data") as process:
        wait_until(waiting.exists, "the host arm")
        write(mac.folder / "data/0.txt", "edited\n")
        assert "another run" in run(mac, "data", status=3).stderr
        process.send_signal(signal.SIGKILL)
        process.communicate()
    hang.unlink()
    run(mac, "data")  # a newer version, which replaces every copy that nothing holds
    results = mac.json("run", "--resume", "out")
    assert [statuses(results)[name] for name in ("pins", "correct")] == ["pass"] * 2
    assert printed(mac, "unlocked") == "0\n"


def test_a_bundle_that_is_run_again_names_the_file_that_changed(mac):
    fill(mac.folder / "data", 3)
    mac.command("echo 4", "data", rounds=1)
    mac("run", "out", "--out", "again")
    write(mac.folder / "data/1.txt", "edited\n")
    assert "data/1.txt has changed" in mac.fails(3, "run", "out")


def test_a_program_that_writes_beside_itself_changes_nothing_and_finds_its_neighbours(mac):
    mine = write(mac.folder / "app/bin/results.json", "mine\n")
    write(mac.folder / "app/share/words", "shared\n")
    mac.script("app/bin/work", 'cd "${0%/*}"; cat results.json ../share/words; echo theirs | tee results.json >new')
    results = mac.json("run", *mac.guest, "--rounds", 2, "--out", "out", "--", "app/bin/work")
    assert statuses(results)["correct"] == "pass" and printed(mac, "host") == "mine\nshared\n"
    assert mine.read_text() == "mine\n" and not (mine.parent / "new").exists()


def test_odd_entries_do_not_stop_a_run(mac):
    data = write(mac.folder / "data/back\\slash", "kept\n").parent
    (data / "dead").symlink_to("/nowhere")
    (data / "circle").symlink_to("circle")
    os.mkfifo(data / "pipe")
    for number in range(3000):
        (data / f"empty/{number}").mkdir(parents=True)
    results = mac.command('cat "$1"/back*; ls "$1/empty" | wc -l', "data")
    assert statuses(results)["correct"] == "pass" and printed(mac, "unlocked").split() == ["kept", "3000"]
    assert (mac.folder / "out/raw/round02-stock.stdout").read_text().split() == ["kept", "3000"]


@pytest.mark.parametrize("files", [1, every_case(250)])
def test_only_what_changed_is_sent_and_the_old_version_goes(mac, files):
    mac.script("work", "echo 4")
    weights = write(mac.folder / "data/weights", b"weights" + os.urandom(5 << 20))
    fill(weights.parent, files)
    inodes = set()
    for version in ("first version", "second version"):
        write(mac.folder / "data/0.txt", version)
        run(mac, "data")
        inodes |= {(path, path.stat().st_ctime_ns) for path in stored(mac.sshd.home, weights.read_bytes()[:99])}
    assert len(inodes) == 1
    for store in (mac.sshd.home, mac.cache):
        assert stored(store, b"second version") and not stored(store, b"first version")


def test_a_copy_goes_after_thirty_days_without_use_and_a_download_never(mac):
    mac.script("work", "echo 4")
    run(mac, write(mac.folder / "once.txt", "used only once"))
    kept = [write(mac.cache / name, "the user's") for name in ("models/a-0123456789ab/a.gguf", "inputs/notes.txt")]

    def age(days):
        for store in (mac.sshd.home, mac.cache):
            for path in store.rglob("*"):
                os.utime(path, (time.time() - days * 86400,) * 2, follow_symlinks=False)
        run(mac)
        return [bool(stored(store, b"used only once")) for store in (mac.sshd.home, mac.cache)]

    assert age(29) == [True, True]
    assert age(32) == [False, False]
    assert all(path.exists() for path in kept)


@pytest.mark.parametrize("files", [1, every_case(250)])
def test_a_private_file_outlives_the_run_on_neither_machine(mac, files):
    secret = write(mac.folder / "hf/token", "made-up-login", 0o600)
    fill(secret.parent, files)
    with secret.open() as redirected:
        mac.command('cat "$HF_HOME/token" - | wc -c', rounds=1, options=("--env", "HF_HOME=hf"), stdin=redirected)
    assert int(printed(mac, "unlocked")) == 26
    assert stored(mac.folder, b"made-up-login") == [secret]


def test_a_failed_copy_leaves_nothing(mac):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    mac.script("work", "echo 4")
    big = write(mac.folder / "big", b"cut short" + bytes(2 << 20))
    said = run(mac, big, status=3, preexec_fn=small_disk, restore_signals=False)
    assert "cannot write" in said.stderr and not stored(mac.cache, b"cut short")


def test_what_a_program_writes_in_a_folder_beside_itself_is_a_result(mac):
    mine = write(mac.folder / "app/results/r.json", "mine\n")
    fill(mac.folder / "app", 400)
    mac.script("app/work", 'cd "${0%/*}"; cat ./*.txt | wc -l; cat ../up.txt; echo $arm >results/r.json')
    write(mac.folder / "up.txt", "above\n")
    results = mac.json("run", *mac.guest, "--rounds", 2, "--out", "out", "--", "app/work", status=5)
    assert "results/r.json" in results["cause"] and printed(mac, "host").split() == ["400", "above"]
    assert mine.read_text() == "mine\n"


def test_a_script_that_is_the_program_brings_its_modules(mac):
    write(mac.folder / "app/helper.py", "answer = 42\n")
    write(mac.folder / "app/main.py", f"#!{sys.executable}\nimport helper\nprint(helper.answer)\n", 0o755)
    mac("run", *mac.guest, "--rounds", 1, "--arms", "stock", "--out", "out", "--", "app/main.py")
    assert printed(mac, "stock") == "42\n" and "program-imports" in manifest(mac.folder / "out")["plan"]["files"]
