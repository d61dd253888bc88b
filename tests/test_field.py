"""The Macs, VM managers and mistakes that people really have."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from mac import SWAPPED
from support import (
    LAUNCH,
    ROOT,
    TOOLS,
    details,
    files_of,
    manifest,
    need,
    shell,
    statuses,
    wait_until,
    write,
)


def waited(mac):
    return sum(trial.get("waited_seconds", 0) for trial in manifest(mac.folder / "out")["trials"])


@pytest.mark.parametrize("counter", ["100\n", "100\n0\n100\n0\n0\n"], ids=["stuck", "jumping"])
def test_an_idle_mac_with_an_odd_gpu_counter_certifies_without_waiting(mac, counter):
    write(mac.state / "host/counter", counter)
    mac.change_plan(limits={"calm_seconds": 120})
    assert mac.run()["verdict"] == "certified"
    assert waited(mac) < 120


@pytest.mark.parametrize(
    ("files", "words", "culprit"),
    [({"load": "300"}, "CPU cores", "Private Diary"), ({"counter": "100\n", "gpu-load": "90"}, "GPU", "Private Game")],
    ids=["CPU", "GPU"],
)
def test_a_busy_mac_is_told_who_and_stops_waiting(mac, files, words, culprit):
    for name, text in files.items():
        write(mac.state / "host" / name, text)
    mac.change_plan(limits={"calm_seconds": 2, "retries": 0}, rounds=2, arms=["host"])
    done = mac("run", *mac.options(), "--out", "out", status=5)
    assert words in done.stdout.splitlines()[0]
    assert culprit in done.stderr
    assert done.stderr.count("not calm") == 1
    assert not any(culprit.encode() in content for content in files_of(mac.folder / "out").values())


def test_a_fanless_mac_that_heats_up(mac):
    mac.configure(faults=[{"arm": "unlocked", "calls": [2], "write": {"host/heat": "2"}}])
    mac.change_plan(limits={"retries": 1})
    results = mac.run(status=5)
    assert "throttl" in results["cause"] or "hot" in results["cause"]
    assert len(mac.calls()) <= 9 + 3


def test_a_default_vm_of_four_cores_certifies(mac):
    mac.change_hardware("guest", cores=4, gibibytes=8)
    results = mac.run()
    assert results["verdict"] == "certified"
    assert {call["argv"][call["argv"].index("-t") + 1] for call in mac.calls() + mac.calls("llama-perplexity")} == {"4"}
    assert any("4 threads" in note for note in results["notes"])


def test_a_guest_that_freezes_in_a_trial(mac):
    mac.configure(faults=[{"arm": "stock", "calls": [1], "write": {"guest/frozen": ""}}])
    mac.change_plan(rounds=1, limits={"retries": 0})
    assert "guest" in details(mac.run(status=5))["quiet"]


def test_a_guest_that_is_on_another_mac(mac):
    write(mac.state / "host/vm-load", "0")
    mac.configure(faults=[{"arm": "stock", "do": "work", "calls": [1]}])
    assert "--host" in details(mac.run("--rounds", 1))["quiet"]
    mac.change_hardware("guest", gibibytes=96)
    mac.change_hardware("host", cores=20, gibibytes=64)
    assert "--host" in mac.fails(3, "run", *mac.options())


def test_swapping_in_is_swapping(mac):
    swapped_in = SWAPPED.format(0).replace("Swapins: 0", "Swapins: 524288")
    mac.configure(faults=[{"arm": "stock", "calls": [1], "write": {"guest/vm_stat": swapped_in}}])
    mac.change_plan(rounds=1, limits={"retries": 0})
    assert "swapped in 8" in mac.run(status=5)["cause"]


def test_apple10_with_64_kib_is_warned_of_and_never_certified(mac):
    mac.change_plan(shim={"family_max": 1010}, rounds=1)
    done = mac("run", *mac.options(), "--json")
    assert "never certified" in done.stderr
    assert statuses(json.loads(done.stdout))["capabilities"] == "unknown"


def test_a_gpu_that_runs_out_of_memory_is_named(mac):
    mac.configure(faults=[{"arm": "stock", "do": "out-of-memory"}])
    assert "ran out of GPU memory" in mac.run(status=3)["error"]


def test_the_scripts_run_under_an_old_bash_as_sh(mac):
    bash = TOOLS / "bash/bin/bash"
    need(bash.exists(), "bash 4.4")
    (mac.state / "sh").symlink_to(bash)
    write(
        mac.sshd.home / ".zshenv",
        f'exec() {{ : >{mac.state}/used; while [ $1 != /bin/sh ]; do shift; done; shift; builtin exec {mac.state}/sh "$@" }}\n',
    )
    assert mac.run()["verdict"] == "certified"
    assert (mac.state / "used").exists()


def answer_get(mac, script):
    write(mac.state / "vm/get", script)


def manager_calls(mac):
    return (mac.state / "vm/calls").read_text()


def test_lumes_word_on_ssh_is_not_taken(mac):
    answer_get(mac, """echo '[{"status": "running", "ipAddress": "127.0.0.1", "sshAvailable": false}]'""")
    mac("exec", "--guest", "lume:private-vm", "--ssh-config", mac.sshd.config, "true")


def test_tart_cannot_describe_a_running_vm_with_an_asif_disk(mac):
    busy = "echo 'Resource temporarily unavailable' >&2; exit 1"
    answer_get(mac, f"""if [ -f {mac.state}/vm/running ]; then {busy}; fi; echo '{{"State": "stopped"}}'""")
    write(mac.state / "vm/looks", "\n\n\n")
    mac("exec", "--guest", "tart:private-vm", "--ssh-config", mac.sshd.config, "true")
    assert manager_calls(mac).endswith("tart stop private-vm\n")


@pytest.mark.parametrize(
    ("manager", "state", "words"),
    [("lume", '[{"status": "provisioning"}]', "provisioned"), ("tart", '{"State": "suspended"}', "suspended")],
)
def test_a_vm_that_must_not_be_started(mac, manager, state, words):
    answer_get(mac, f"echo '{state}'")
    for command in ("run", "doctor"):
        assert words in mac.fails(3, command, *mac.options(f"{manager}:private-vm"))
    assert f"{manager} run" not in manager_calls(mac)


def test_a_killed_run_that_is_resumed_stops_the_vm_that_it_started(mac):
    with mac.start("run", *mac.options("lume:private-vm"), "--rounds", 1, "--out", "out") as run:
        wait_until(mac.calls, "the first trial")
        run.kill()
    assert (mac.state / "vm/running").exists()
    mac("run", "--resume", "out")
    assert not (mac.state / "vm/running").exists()


def test_doctor_lists_the_vms_that_it_finds(mac):
    for guest in ((), ("--guest", "lume:wrong")):
        findings = mac.json("doctor", "tinyllama", *guest, status=(0, 3))["findings"]
        fix = next(finding["fix"] for finding in findings if finding["subject"] == "guest")
        assert "lume:private-vm, tart:private-vm" in fix
        assert "UTM" in fix


def test_doctor_gives_one_piece_of_advice_on_a_small_mac(mac):
    mac.change_hardware("guest", cores=4, gibibytes=8)
    mac.change_hardware("host", gibibytes=16)
    guest = ("--guest", "private-guest", "--ssh-config", mac.sshd.config)
    findings = mac.json("doctor", "gemma", *guest, status=3)["findings"]
    (size,) = (finding for finding in findings if "size" in finding["subject"] or "memory" in finding["subject"])
    assert size["status"] == "fail"
    assert "16 GiB" not in size["fix"]


def test_a_build_for_a_newer_macos_offers_an_older_one(mac):
    write(mac.llama / "llama-bench", "#!/bin/sh\necho 'built for macOS 26.0 which is newer' >&2; exit 134\n", 0o755)
    assert "--build b10359" in mac.run(status=3)["error"]


def test_first_mac_tries_each_assumption(mac):
    def first_mac():
        options = (mac.plan, *mac.options()[3:])
        argv = [str(word) for word in ("sh", ROOT / "scripts/first-mac.sh", mac.program, *options)]
        env = {**mac.env, "GUEST": "private-guest"}
        return subprocess.run(argv, cwd=mac.folder, env=env, capture_output=True, text=True)

    done = first_mac()
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["held"] * 17 + ["not"], done.stdout
    report = (mac.folder / "first-mac.txt").read_text()
    assert not any(private in report for private in ("privateuser", "Diary", "private-guest"))
    mac.configure(faults=[{"arm": "unlocked", "in": "metalproof-probe", "do": "ignore-shim"}])
    done = first_mac()
    assert done.returncode == 1
    assert "failed     dyld loads the shim" in done.stdout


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
    assert "may hold only about" in done.stderr
    mp("verify", "out")


def test_a_closed_stderr_takes_no_files_place(mp):
    script = '"$0" run --rehearsal --rounds 1 --out out -- "$1" true 2>&-'
    shell("sh", "-c", script, mp.program, LAUNCH, cwd=mp.folder, env=mp.env)
    assert "round" not in (mp.cache / "run.lock").read_text()


def test_a_guest_gets_the_pinned_release_when_homebrews_cannot_be_copied(mac):
    brewed = write(mac.folder / "Cellar/llama.cpp/1/bin/llama-bench", (mac.llama / "llama-bench").read_text(), 0o755)
    mac.env["PATH"] = f"{brewed.parent}:{mac.env['PATH']}"
    assert "Cellar" in mac("run", "rehearsal", "--dry-run").stdout
    said = mac.fails(0, "run", "rehearsal", "--guest", "lume:private-vm", "--dry-run")
    assert "b10167" in said
    assert "Cellar" not in said


def test_a_relative_guest_llama_is_scheduled_whole(mp):
    job = mp("schedule", "gemma", "--guest", "local", "--guest-llama", "build", "--history", "h").stdout
    assert f"<string>{mp.folder}/build</string>" in job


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
