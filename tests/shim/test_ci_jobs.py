"""The shim under a whole CI job: exec's guarantees, the profiles, other shims and the GitHub Action."""

import os
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, LINUX, ROOT, details, edit, is_alive, need, reason_of, statuses, wait_until, write

PROBE = BUILD / "metalproof-probe"
RUNNER = """
import subprocess, sys
raised = subprocess.run([sys.argv[1], "1009"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout
print("lines:", len(raised.splitlines()))
open(sys.argv[2], "w").write(raised)
print("combined:", subprocess.run("echo a; echo b >&2", shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout)
sys.stderr.write("no newline")
"""


@pytest.fixture(autouse=True)
def linux():
    need(LINUX, "the rehearsal's device")


@pytest.fixture(params=["here", "guest"])
def where(request):
    if request.param == "here":
        return ()
    return request.getfixturevalue("sshd").guest


def test_a_tree_of_processes_prints_the_same_bytes(mp, where):
    seen = mp.folder / "seen"
    tree = ("sh", "-c", shlex.join([sys.executable, "-c", RUNNER, str(PROBE), str(seen)]) + "; echo done")
    plain = subprocess.run(tree, capture_output=True, text=True)
    assert "supports_family=false" in seen.read_text()
    mp("exec", *where, "true")  # copies the shim, and says so
    shimmed = mp("exec", *where, "--require", "--quiet", "--", *tree)
    assert (shimmed.stdout, shimmed.stderr) == (plain.stdout, plain.stderr)
    assert "supports_family=true" in seen.read_text()


def test_a_broken_shim_stops_the_job_before_it_starts(mp, where):
    library = (BUILD / "metalproof-shim.so").read_bytes().replace(b"initGPUFamilySupport", b"initGPUFamilySuppor_")
    broken = ("--shim", write(mp.folder / "broken.so", library))
    said = mp.fails(3, "exec", *where, *broken, "--require", "--quiet", "--", "touch", mp.folder / "started")
    assert "left the device unchanged" in said
    assert not (mp.folder / "started").exists()


def test_a_job_that_never_meets_the_device(mp, where):
    assert "the command succeeded, but the shim" in mp.fails(3, "exec", *where, "--require", "--quiet", "true")
    earlier = {"METALPROOF_SHIM_LOG": str(mp.folder / "log")}
    mp("exec", *where, "--require", PROBE, env=earlier)
    mp("exec", *where, "--require", "true", env=earlier, status=3)
    mp("exec", *where, "--require", "--quiet", "sh", "-c", "exit 7", status=7)
    assert "no effect" in mp("exec", *where, "--quiet", "true").stderr


def test_dylds_refusal_is_quoted(mp):
    line = "dyld[1]: terminating because inserted dylib 'x' could not be loaded: incompatible architecture"
    said = mp("exec", "sh", "-c", f'echo "{line}" >&2; exit 134', status=134).stderr
    assert said.count("could not be loaded") == 2
    assert "built for another architecture" in said and said.count("warning") == 1


def test_the_native_profile_takes_the_hosts_family(mac):
    mac.configure(family=1008)
    results = mac.run("--profile", "native")
    assert (results["verdict"], results["profile"]) == ("certified", "native")
    assert reason_of(results, "capabilities", "Apple5", "Apple8") == "capabilities-raised"
    assert details(results)["capabilities"].count("32 KiB") == 2, "in stock and unlocked alike"


@pytest.mark.parametrize(("chip", "family"), [("Apple M2 Pro", 1008), ("Apple M4", 1009), ("Apple M9", 1011)])
def test_without_a_host_the_chips_name_gives_it(mac, chip, family):
    mac.change_hardware("guest", chip)
    done = mac("exec", "--profile", "native", "env", env={"STANDIN_ROLE": "guest"})
    assert f"FAMILY_MAX={family}\n" in done.stdout
    assert ("newer than" in done.stderr) == (chip == "Apple M9")
    outputs = action(mac.folder, f"echo '{chip}'")
    assert f"family={family}\n" in outputs.stdout


def test_veertus_shim_gets_its_own_variables_and_is_not_blamed_for_its_silence(mac):
    with open(mac.shim, "rb") as ours:
        theirs = write(mac.folder / "libAnka.dylib", ours.read() + b"VEERTU_ANKA_GPU_APPLE_FAMILY_MAX")
    mac.configure(prefix="VEERTU_ANKA_GPU_", silent=True)
    results = mac.run("--shim", theirs, "--rounds", 1)
    assert (statuses(results)["capabilities"], statuses(results)["shim"]) == ("pass", "unknown")


def test_veertus_status_line_is_read(mac):
    theirs = write(mac.folder / "libAnka.dylib", Path(mac.shim).read_bytes() + b"VEERTU_ANKA_GPU_APPLE_FAMILY_MAX")
    mac.configure(prefix="VEERTU_ANKA_GPU_")
    for path in (mac.probe, mac.llama / "llama-bench", mac.llama / "llama-perplexity"):
        edit(path, "[MetalproofShim] Enabled for", "2026-01-02 03:04:05.678 x[12:34] [AnkaGpuFamilyBoost] active in")
        edit(path, "appleFamilyMax={family} maxThreadgroupMemory", "appleFamilyCeiling={family} threadgroupMemoryMin")
        edit(path, '"MAX_THREADGROUP_MEMORY"', '"THREADGROUP_MEMORY_MIN"')
    assert statuses(mac.run("--shim", theirs, "--rounds", 1))["shim"] == "pass"


def action(folder, sysctl="echo Apple M1", profile="native"):
    write(folder / "tools/sysctl", f"#!/bin/sh\n{sysctl}\n", 0o755)
    argv = ("sh", ROOT / "scripts/action.sh", folder / "temp", profile)
    return subprocess.run(argv, env={"PATH": f"{folder}/tools:/usr/bin:/bin"}, capture_output=True, text=True)


def test_the_action_proves_the_shim_and_gives_its_settings(tmp_path):
    outputs = dict(line.split("=", 1) for line in action(tmp_path, profile="published").stdout.splitlines())
    assert (outputs["raised"], outputs["family"], outputs["threadgroup-memory"]) == ("true", "1009", "65536")
    assert all(f"steps.shim.outputs.{name} " in (ROOT / "action.yml").read_text() for name in outputs)
    assert not (tmp_path / "temp/build/metalproof").exists()

    probe = tmp_path / "temp/build/metalproof-probe"
    write(probe, "#!/bin/sh\necho device=Apple Paravirtual device; echo supports_family=false\n", 0o755)
    assert action(tmp_path).returncode == 3
    write(probe, "#!/bin/sh\necho device=Apple M4\n", 0o755)
    assert action(tmp_path).stdout.startswith("raised=false\nlibrary=\n")


def test_exec_injects_and_passes_streams_and_status(mp, where):
    probed = mp("exec", *where, "--", BUILD / "metalproof-probe", "1008", env={"LUME_METAL_APPLE_FAMILY_MAX": "1008"})
    assert (
        "supports_family=true" in probed.stdout
        and "appleFamilyMax=1008" in probed.stderr
        and "warning" not in probed.stderr
    )
    script = 'cat; echo "$1" >&2; exit 255'
    done = mp("exec", *where, "--", "sh", "-c", script, "sh", "it's $(a) --json", feed="line\n" * 600_000, status=255)
    assert done.stdout == "line\n" * 600_000 and "it's $(a) --json\n" in done.stderr and "no effect" in done.stderr
    missing = mp.fails(127, "exec", *where, "--", "no-such-program")
    assert "PATH" in missing and "warning" not in missing


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_exec_passes_signals_on(mp, where, number):
    script = f"trap 'exit 7' {int(number)}; echo $$; for i in $(seq 600); do sleep 0.1; done"
    with mp.start("exec", *where, "--", "sh", "-c", script) as run:
        workload = int(run.stdout.readline())
        run.send_signal(number)
        run.communicate()
    assert run.returncode == 7
    wait_until(lambda: not is_alive(workload), "the workload to end")


def test_under_nohup_a_job_survives_a_hang_up(mp, where):
    options = {"stdin": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)}
    with mp.start(
        "exec", *where, "--", "sh", "-c", "echo began; read -r _; sleep 0.5; echo finished", **options
    ) as run:
        assert run.stdout.readline() == "began\n"
        os.killpg(run.pid, signal.SIGHUP)
        assert (run.communicate("\n")[0], run.returncode) == ("finished\n", 0)


def test_ctrl_c_reaches_a_local_workload_once(mp):
    counting = """
import signal, sys, time
seen = []
signal.signal(signal.SIGINT, lambda *_: seen.append(1))
print("ready", flush=True)
while not seen:
    time.sleep(0.01)
time.sleep(0.5)
print(len(seen))
"""
    keyboard, terminal = pty.openpty()
    name = os.ttyname(terminal)
    with mp.start("exec", sys.executable, "-c", counting, stdin=terminal, preexec_fn=lambda: open(name).close()) as run:
        assert run.stdout.readline() == "ready\n"
        os.write(keyboard, b"\x03")
        assert run.communicate()[0] == "1\n"


def test_exec_sets_the_variables_that_it_is_given(mp):
    assert mp("exec", "--env", "ONE=a b", "--env", "TWO=$x", "--", "printenv", "ONE", "TWO").stdout == "a b\n$x\n"


def test_exec_starts_in_the_folder_that_it_is_given(mp, where):
    folder = write(mp.folder / "my tests/data", "found\n").parent
    assert mp("exec", *where, "--cwd", folder, "--", "cat", "data").stdout == "found\n"
    assert "check --cwd" in mp("exec", *where, "--cwd", folder / "missing", "--", "true", status=2).stderr
