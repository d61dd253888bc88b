"""`run --create`: a long download that may be cut off at any moment."""

import re
import signal

import pytest
from support import wait_until, write

IMAGES = {"lume": "pull macos-tahoe-cua:26.5.2", "tart": "clone ghcr.io/cirruslabs/macos-tahoe-base:latest"}
TART_DISK = '"$HOME/.tart/tmp/0f3c/disk.img"'
TART_CACHE = "home/.tart/cache/OCIs/ghcr.io/cirruslabs/macos-tahoe-base"


def changes(mac):
    """What the VM manager was asked to make or change."""
    calls = (mac.state / "vm/calls").read_text().splitlines()
    return [call for call in calls if call.split()[1] in ("pull", "clone", "set", "delete")]


@pytest.mark.parametrize(("manager", "size"), [("lume", "16GB"), ("tart", "16384")])
def test_create_can_be_run_again_and_never_changes_a_vm_that_exists(mac, manager, size):
    mac.change_plan(rounds=1, arms=["unlocked"])
    mac.remove_scorer()
    mac("run", *mac.options(f"{manager}:private-vm"), "--create")
    assert changes(mac) == []

    write(mac.state / "vm/name", "")
    args = mac.options(f"{manager}:new")
    for verb in ("doctor", "run"):
        assert re.search(rf"metalproof run \S+ --guest {manager}:new .*--create\n", mac.fails(3, verb, *args))
    for obstacle in ("offline", "locked"):
        path = write(mac.state / "vm" / obstacle, "")
        assert "run this again" in mac.json("run", *args, "--create", status=3)["error"]
        path.unlink()
    for _ in range(2):
        mac("run", *args, "--create")
    assert changes(mac) == [f"{manager} {IMAGES[manager]} new"] * 2 + [f"{manager} set new --cpu 8 --memory {size}"] * 2


def test_create_leaves_a_vm_that_the_manager_lists_but_cannot_describe(mac):
    write(mac.state / "vm/get", "exit 1")
    assert "--create" not in mac.fails(3, "run", *mac.options("tart:private-vm"), "--create")
    assert changes(mac) == []


def test_create_pulls_nothing_for_a_run_that_cannot_work(mac):
    write(mac.state / "vm/name", "")
    mac("run", *mac.options("tart:new"), "--model", "typo.gguf", "--create", status=3)
    assert "check --llama" in mac.fails(3, "run", *mac.options("tart:new"), "--llama", "typo", "--create")
    write(mac.state / "host/sw_vers", "ProductVersion: 15.7\nBuildVersion: 24G1\n")
    assert "macOS 26" in mac.fails(3, "run", *mac.options("tart:new"), "--create")
    assert changes(mac) == []


def without_a_vm(mac, pull, manager="tart"):
    """`pull` is a script that the manager runs as its download. Gives the words of a short run."""
    mac.change_plan(rounds=1, arms=["unlocked"])
    mac.remove_scorer()
    write(mac.state / "vm/name", "")
    write(mac.state / "vm/pull", pull)
    return ("run", *mac.options(f"{manager}:new"), "--out", "out")


def test_the_download_keeps_the_mac_awake_and_spares_other_images(mac):
    awake = 'for _ in $(seq 300); do [ -f "$STANDIN/host/caffeinated" ] && exit; sleep 0.1; done; exit 1'
    mac(*without_a_vm(mac, f'[ -n "$TART_NO_AUTO_PRUNE" ] || exit 1; {awake}'), "--create")
    assert "tart run new --no-graphics --no-audio --no-clipboard\n" in (mac.state / "vm/calls").read_text()


def test_no_command_of_ours_loses_a_cut_download(mac):
    finish = f'mkdir -p "$HOME/../{TART_CACHE}/latest"; rm -r "$HOME/.tart/tmp"'
    cut = f"mkdir -p $(dirname {TART_DISK}); : >{TART_DISK}; exit 1"
    cached = f'[ ! -d "$HOME/../{TART_CACHE}" ] || exit 0'
    run = without_a_vm(mac, f"{cached}; if [ -f {TART_DISK} ]; then {finish}; else {cut}; fi")
    mac(*run, "--create", status=3)
    assert "--create" in mac.fails(3, *run)
    mac("doctor", *mac.options("tart:new"), status=3)
    mac("doctor", "tinyllama", status=(0, 3))
    mac("run", "tinyllama", status=2)
    assert "here already" in mac(*run, "--create").stderr
    assert [call.split()[1] for call in changes(mac)] == ["clone", "pull", "clone", "set"]


@pytest.mark.parametrize("manager", ["tart", "lume"])
@pytest.mark.parametrize("again", ["as typed", "as typed, at once", "resumed", "plain"])
def test_a_download_that_outlives_its_run_is_sized(mac, manager, again):
    pulling, finish = mac.state / "pulling", mac.state / "finish"
    wait = f": >{pulling}; for _ in $(seq 600); do [ -f {finish} ] && exit; sleep 0.1; done"
    run = (*without_a_vm(mac, wait, manager), "--create")
    with open(mac.folder / "log", "w") as log:
        with mac.start(*run, stderr=log) as first:
            wait_until(pulling.exists, "the download")
            first.kill()
        if "at once" not in again:
            write(finish, "")
        with mac.start(
            *{"resumed": ("run", "--resume", "out", "--create"), "plain": run[:-1]}.get(again, run), stderr=log
        ) as second:
            if "at once" in again:
                wait_until(lambda: "still going" in (mac.folder / "log").read_text(), "the second run to wait")
                write(finish, "")
            second.communicate()
    assert second.returncode == 0, (mac.folder / "log").read_text()
    assert [call.split()[1] for call in changes(mac)] == [IMAGES[manager].split()[0], "set"]


def test_a_vm_that_the_user_made_after_a_cut_download_is_theirs(mac):
    run = (*without_a_vm(mac, ': >"$STANDIN/pulling"; sleep 60'), "--create")
    with mac.start(*run) as first:
        wait_until((mac.state / "pulling").exists, "the download")
        first.send_signal(signal.SIGINT)
    write(mac.state / "vm/name", "new")
    mac(*run)
    assert [call.split()[1] for call in changes(mac)] == ["clone"]


def test_an_image_that_is_here_needs_no_room(mac):
    write(mac.state / "host/room", "1000000\n")
    run = (*without_a_vm(mac, ""), "--create")
    assert "make room" in mac.fails(3, *run)
    (mac.folder / TART_CACHE / "latest").mkdir(parents=True)
    mac(*run)
