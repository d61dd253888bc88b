"""A run that is cut off, by anything, leaves nothing running and can be resumed."""

import os
import random
import signal
import subprocess
import time

import pytest
from support import cause_of, every_case, is_alive, manifest, shell, wait_until, write


def start_and_hang(mac, arm="stock"):
    """Returns the run and its hung benchmark's process id, in round 2."""
    mac.configure(faults=[{"arm": arm, "do": "hang", "calls": [2]}])
    run = mac.start("run", *mac.options(), "--out", "out")
    wait_until(lambda: sum(call["arm"] == arm for call in mac.calls()) == 2, "the second round")
    return run, mac.calls()[-1]["pid"]


def finish(mac, before):
    results = mac.json("run", "--resume", "out")
    assert results["verdict"] == "certified" and not (mac.folder / "out.partial").exists()
    after = {trial["id"]: trial for trial in manifest(mac.folder / "out")["trials"]}
    assert all(after[trial["id"]]["started"] == trial["started"] for trial in before)
    assert len({trial["round"] for trial in after.values() if trial["discarded"]}) <= 1
    mac("verify", "out", "--strict")
    return after


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("number", "arm"),
    [
        pytest.param(signal.SIGINT, "stock", marks=pytest.mark.quick),
        (signal.SIGTERM, "host"),
        (signal.SIGKILL, "stock"),
        (signal.SIGKILL, "host"),
    ],
)
def test_a_signal_leaves_no_benchmark_and_can_be_resumed(mac, number, arm):
    run, benchmark = start_and_hang(mac, arm)
    helpers = [int(pid) for pid in shell("pgrep", "-P", run.pid).split()]
    run.send_signal(number)
    assert "metalproof run --resume" in run.communicate()[1]
    assert run.returncode == (-number if number == signal.SIGKILL else 128 + number)
    wait_until(lambda: not any(map(is_alive, [benchmark, *helpers])), "the benchmark and every helper to die")
    assert "unfinished" in mac.fails(1, "verify", "out.partial")
    after = finish(mac, manifest(mac.folder / "out.partial")["trials"])
    assert not any(trial["discarded"] for trial in after.values() if trial["round"] == 1)


def test_a_shell_that_takes_readings_is_started_again(mac):
    run, benchmark = start_and_hang(mac, "unlocked")
    gauges = [int(pid) for pid in shell("pgrep", "-P", run.pid, "-f", "metalproof read (guest|host)$").split()]
    assert len(gauges) == 2
    for pid in (*gauges, benchmark):
        os.kill(pid, signal.SIGKILL)
    said = run.communicate()[1]
    assert (mac.folder / "out").exists(), said
    for trial in manifest(mac.folder / "out")["trials"]:
        readings = (mac.folder / f"out/raw/{trial['id']}.readings").read_text()
        assert readings.count(" macOS after ") == 2 and readings.count("Swapouts") == readings.count("== ")


def test_a_reading_whose_shell_dies_is_taken_once_more(mac):
    fatal = write(mac.state / "host/fatal", "always")
    assert "the shell that monitors load and memory on local ended early" in mac.run(status=3)["error"]
    write(fatal, "")
    finish(mac, [])
    assert not fatal.exists()


def test_a_rebooted_guest_can_be_resumed(mac):
    run, benchmark = start_and_hang(mac)
    mac.sshd.cut_connections()
    mac.sshd.stop()
    said = run.communicate()[1]
    assert run.returncode == 3 and "lost the connection" in said
    assert "To go on with the same plan: metalproof run --resume" in said
    wait_until(lambda: not is_alive(benchmark), "the benchmark to die")
    assert "cannot reach private-guest" in mac.fails(3, "run", "--resume", "out")
    mac.sshd.start()
    finish(mac, manifest(mac.folder / "out.partial")["trials"])


@pytest.mark.parametrize(("fault", "words"), [("crash", "| ggml_metal: my last words"), ("hang", "hung")])
def test_a_failing_stock_benchmark_is_a_setup_failure(mac, fault, words):
    mac.configure(faults=[{"arm": "stock", "do": fault, "calls": [2, 3]}])
    assert words in mac.fails(3, "run", *mac.options(), "--out", "out", "--timeout", 4)
    assert not is_alive(mac.calls()[-1]["pid"])
    finish(mac, manifest(mac.folder / "out.partial")["trials"])


@pytest.mark.parametrize("kibibytes", [160, 300])
def test_a_full_disk_can_be_resumed(mac, kibibytes):
    """The first size fills during the rounds, and the second while sealing."""
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk")
    script = f"""mkdir disk && mount -t tmpfs -o size={kibibytes}k none disk || exit
        "$0" "$@"; echo "exit $?"; ls -A disk
        mount -o remount,size=9m disk && "$0" run --resume disk/out >/dev/null && cp -R disk/out ."""
    argv = ["unshare", "-rm", "sh", "-c", script, mac.program, "run", *mac.options(), "--out", "disk/out"]
    done = subprocess.run(argv, cwd=mac.folder, env=mac.env, capture_output=True, text=True)
    assert done.stdout.split() == ["exit", "3", "out.partial"]
    assert "free some disk space" in done.stderr and "To go on" in done.stderr
    mac("verify", "out", "--strict")


@pytest.mark.sampled
@pytest.mark.parametrize("what", ["model", "build", "shim", "OS"])
def test_resume_refuses_a_changed_setup(mac, what):
    run, _ = start_and_hang(mac)
    run.terminate()
    run.communicate()
    changed = {
        "model": mac.model,
        "build": mac.llama / "libllama.dylib",
        "shim": mac.folder / "prefix/macos/metalproof-shim.dylib",
        "OS": mac.state / "guest/sw_vers",
    }[what]
    old = changed.read_bytes() if changed.exists() else b""
    write(changed, old + b"ProductVersion: 27.0\n")
    assert what in mac.fails(3, "run", "--resume", "out").splitlines()[-2]
    write(changed, old) if old else changed.unlink()
    finish(mac, manifest(mac.folder / "out.partial")["trials"])


def test_resuming_does_not_hide_that_the_first_half_was_throttled(mac):
    priority = write(mac.state / "host/priority", "4\n")
    run, _ = start_and_hang(mac)
    run.terminate()
    run.communicate()
    priority.unlink()
    preference = write(mac.state / "host/defaults", "0\n")
    assert "the preference on the host has changed" in mac.fails(3, "run", "--resume", "out")
    preference.unlink()
    assert cause_of(mac.json("run", "--resume", "out", status=5)) == "launchd-throttled"


@pytest.mark.sampled
@pytest.mark.parametrize("seed", [0, 3, 5, every_case(1), every_case(2), every_case(4)])
def test_a_kill_at_any_point_loses_no_finished_round(mac, seed):
    # The points are spread over the run by its own progress, so they don't depend on this machine's speed.
    chance = random.Random(seed)
    processes = seed * 4
    work, calls = mac.folder / "out.partial", mac.state / "calls"
    with mac.start("run", *mac.options(), "--out", "out") as run:
        wait_until(lambda: work.exists() or run.poll() is not None, "the run to begin")
        wait_until(lambda: not processes or (calls.exists() and calls.read_text().count("\n") >= processes), "progress")
        time.sleep(chance.uniform(0, 0.12))
        run.kill()
    sealed = (mac.folder / "out").exists()
    before = manifest(mac.folder / "out" if sealed else work)["trials"]
    if not sealed:
        assert "unfinished" in mac.fails(1, "verify", work)
    after = finish(mac, before)
    finished = [number for number in (1, 2, 3) if sum(trial["round"] == number for trial in before) == 3]
    assert not any(trial["discarded"] for trial in after.values() if trial["round"] in finished)
    assert not any(is_alive(call["pid"]) for call in mac.calls())
