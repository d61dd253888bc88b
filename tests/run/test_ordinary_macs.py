"""The Macs that people really have: small, in use, or rented. Each must get a clear answer, and noise must hide no fault."""

import struct

import pytest
from support import details, every_case, manifest, reasons, sha256, wait_until, write

PRESSURE = "kern.memorystatus_vm_pressure_level: 2\nkern.waketime: { sec = 0, usec = 0 }\n"
COMPRESSED = (
    "Mach Virtual Memory Statistics: (page size of 16384 bytes)\nCompressions: {}.\nSwapins: 0.\nSwapouts: 0.\n"
)


def lay(mac, files):
    for name, text in files.items():
        write(mac.state / name, text)


def small_mac(mac, host, guest):
    """Sizes in GiB. Gemma is too large to copy here, but beside a guest of 12 even our tiny model does not fit in 16."""
    mac.change_hardware("host", cores=10, gibibytes=host)
    mac.change_hardware("guest", cores=8, gibibytes=guest)
    return mac.options("tart:private-vm")


def in_use(files):
    return lambda mac: lay(mac, files) or mac.options()


def hosted_runner(mac):
    mac.env["STANDIN_ROLE"] = "guest"
    mac.change_hardware("guest", cores=3, gibibytes=7)
    lay(mac, {"guest/load": "180"})
    return mac.options("local")


def young_vm(mac):
    mac.change_plan(limits={"calm_seconds": 2})
    lay(mac, {"vm/boot": 'date +%s >"$STANDIN/guest/booted"', "guest/load": "300"})
    return mac.options("tart:private-vm")


MACS = {
    "a 16 GB mini with Gemma": (lambda mac: small_mac(mac, 16, 12), "clean"),
    "an 8 GB Air with TinyLlama": (lambda mac: small_mac(mac, 8, 4), "clean"),
    "a desktop in use": (in_use({"host/gpu-load": "42", "host/counter": "54\n65\n"}), "rough"),
    "a Mac with Docker": (in_use({"host/other-vm-load": "1"}), "clean"),
    "a busy hosted runner": (hosted_runner, "rough"),
    "a VM in its first minutes": (young_vm, "rough"),
}
FAULTS = {
    "a wrong output": {"in": "llama-perplexity", "do": "garbage"},
    "a lost shim": {"do": "ignore-shim", "calls": [2]},
    "a fall-back to the CPU": {"do": "cpu", "calls": [2]},
}


@pytest.mark.parametrize("name", MACS)
def test_a_sound_shim_works(mac, name):
    mac.give_model_types()
    become, speeds = MACS[name]
    results = mac.json("run", *become(mac), "--out", "out", status=0 if speeds == "clean" else 5)
    assert (results["works"], results["speeds"]) == (True, speeds)
    assert results["verdict"] == ("certified" if speeds == "clean" else "partial")
    assert not any(trial["discarded"] for trial in manifest(mac.folder / "out")["trials"])
    if speeds == "rough":
        for text in (mac("show", "out").stdout, (mac.folder / "out/README.md").read_text()):
            assert "the shim works on this Apple M1 Ultra" in text and "The speeds are rough, because" in text


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("name", MACS)
def test_a_fault_does_not(mac, name, fault):
    mac.give_model_types()
    mac.configure(faults=[{"arm": "unlocked", **FAULTS[fault]}])
    results = mac.json("run", *MACS[name][0](mac), "--rounds", 2, status=1)
    assert (results["works"], results["speeds"]) == (False, None)


@pytest.mark.parametrize(
    ("words", "works", "speeds"),
    [
        (("--arms", "unlocked", "--rounds", 1), True, "rough"),
        (("--arms", "unlocked,host"), True, "clean"),
        (("--arms", "stock,host"), None, "clean"),
    ],
)
def test_the_answers_need_fewer_arms_and_rounds_than_a_certificate(mac, words, works, speeds):
    mac.give_model_types()
    results = mac.run(*words)
    assert (results["verdict"], results["works"], results["speeds"]) == ("partial", works, speeds)


def test_an_unchecked_output_is_no_yes(mac):
    mac.remove_scorer()
    results = mac.run()
    assert (results["works"], results["speeds"]) == (None, "clean")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"host/load": "100"}, None),
        ({"host/load": "900"}, "cpu-busy"),
        ({"host/other-vm-load": "900"}, "cpu-busy"),
        ({"guest/load": "150"}, "cpu-busy"),
    ],
)
def test_load_counts_against_the_cores_that_are_left_free(mac, files, reason):
    mac.remove_scorer()
    lay(mac, files)
    assert reasons(mac.run("--rounds", 1, status=5 if reason else 0)).get("quiet") == reason


@pytest.mark.parametrize("pages", [0, 99999])
def test_memory_pressure_counts_only_when_memory_is_compressed(mac, pages):
    mac.remove_scorer()
    mac.change_plan(limits={"retries": 0})
    lay(mac, {"host/sysctl": PRESSURE, "host/vm_stat": COMPRESSED.format(0)})
    mac.configure(faults=[{"arm": "unlocked", "write": {"host/vm_stat": COMPRESSED.format(pages)}}])
    results = mac.run("--rounds", 1, status=5 if pages else 0)
    assert reasons(results).get("memory") == ("memory-pressure" if pages else None)
    assert any("reported memory pressure" in note for note in results["notes"])


def test_a_reading_that_fails_once_is_taken_again(mac):
    tool, once = mac.state / "bin/notifyutil", mac.state / "once"
    tool.unlink()
    answer = 'echo "com.apple.system.thermalpressurelevel 0"'
    write(tool, f'#!/bin/sh\nif rm {once} 2>/dev/null; then echo "Failed with code 9"; else {answer}; fi\n', 0o755)
    mac.configure(faults=[{"arm": "stock", "calls": [2], "write": {"once": ""}}])
    assert mac.run()["verdict"] == "certified" and not once.exists()


def test_a_mac_that_is_never_calm_is_waited_for_once_and_its_program_is_named_only_at_the_terminal(mac):
    mac.remove_scorer()
    mac.change_plan(limits={"calm_seconds": 120})
    lay(mac, {"host/gpu-load": "60", "host/counter": "70\n"})
    done = mac("run", *mac.options(), "--rounds", 2, "--out", "out", status=5)
    assert (
        done.stderr.count("waiting up to 20 s for the machine to be idle") == 1
        and "busiest: Private Game" in done.stderr
    )
    assert len(manifest(mac.folder / "out")["trials"]) == 6
    assert not any(b"Private Game" in path.read_bytes() for path in (mac.folder / "out").rglob("*") if path.is_file())


def arms_of_trials(mac):
    return "".join(call["arm"][0] for call in mac.calls())


def test_where_both_do_not_fit_the_host_works_while_the_vm_is_stopped(mac):
    mac.give_model_types()
    mac.serving("llama-server")
    mac.configure(faults=[{"arm": "host", "calls": [3], "do": "crash"}])
    results = mac.json("run", *small_mac(mac, 16, 12), "--rounds", 4, "--context", 8192, "--out", "out", "--strict")
    assert arms_of_trials(mac).replace("s", "u") == "hh" + "u" * 8 + "hhh"
    work = [call for name in ("llama-bench", "llama-perplexity", "llama-server") for call in mac.calls(name)]
    assert all(call["vm_is_up"] == (call["arm"] != "host") for call in work)
    assert (mac.state / "vm/calls").read_text().count("tart run") == 3 and not (mac.state / "vm/running").exists()
    assert any("unpaired" in note for note in results["notes"])
    assert results["checked_context"] == 8192 and results["workloads"][0]["of_host"]["low"]
    mac("verify", "out", "--strict")


def test_such_a_run_resumes_from_the_hosts_last_rounds(mac):
    mac.give_model_types()
    mac.configure(faults=[{"arm": "host", "calls": [3], "do": "hang"}])
    with mac.start("run", *small_mac(mac, 16, 12), "--out", "out") as run:
        wait_until(lambda: arms_of_trials(mac).count("h") == 3, "the host's last round")
        run.terminate()
        run.communicate()
    mac("run", "--resume", "out", "--strict")
    assert arms_of_trials(mac).replace("s", "u") == "hh" + "u" * 6 + "hh"


def test_a_vm_that_someone_else_started_is_never_stopped(mac):
    mac.remove_scorer()
    lay(mac, {"vm/running": ""})
    mac("run", *small_mac(mac, 16, 12), "--rounds", 1, "--out", "out")
    assert "tart stop" not in (mac.state / "vm/calls").read_text() and not manifest(mac.folder / "out")["host_apart"]


@pytest.mark.parametrize(
    ("plan", "gib", "size"), [("gemma", 16, 11), ("tinyllama", 8, 4), ("gemma", 8, None), ("muse", 16, None)]
)
def test_doctor_and_create_agree_on_what_fits(mac, plan, gib, size):
    mac.change_hardware("host", cores=10, gibibytes=gib)
    mac.change_hardware("guest", gibibytes=size or 4)
    lay(mac, {"vm/name": ""})
    words = (plan, "--guest", "tart:bench", "--llama", mac.llama, "--ssh-config", mac.sshd.config)
    advice = [found for found in mac.json("doctor", *words, status=3)["findings"] if found["subject"] == "guest size"]
    said = mac.fails(3, "run", *words, "--create")  # at the latest for want of a hub
    assert (f"--memory {1024 * size}" if size else "These built-in plans fit: tinyllama") in said
    assert [found["fix"] in said for found in advice] == ([] if size else [True])
    assert ("fit: tinyllama, gemma" in said) == (plan == "muse")


@pytest.mark.parametrize(
    ("key", "kind", "value"), [("bert.pooling_type", 4, b"\1\0\0\0"), ("bert.attention.causal", 7, b"\0")]
)
def test_an_embedding_model_is_refused_before_any_vm_starts(mac, key, kind, value):
    write(mac.model, struct.pack(f"<4sI3Q{len(key)}sI", b"GGUF", 3, 0, 1, len(key), key.encode(), kind) + value)
    assert "is an embedding model" in mac.fails(2, "run", mac.model, "--guest", "tart:private-vm")
    assert not (mac.state / "vm/calls").exists()
    mac.pin.update(size=mac.model.stat().st_size, sha256=sha256(mac.model))
    write(mac.lock, {"models": {"standin": mac.pin}})
    assert "is an embedding model" in mac.fails(2, "run", *mac.options())


@pytest.mark.parametrize("wrong", [False, every_case(True)])
def test_mlx_on_an_m5_is_compared_with_a_host_that_has_a_guests_kernels(mac, wrong):
    mac.become_m5(faults=[{"arm": "unlocked", "in": "python", "do": "wrong"}] * wrong)
    results = mac.json("run", *mac.mlx(), status=int(wrong))
    assert results["works"] == (not wrong), details(results)


def test_pressure_that_costs_nothing_hides_no_crash(mac):
    mac.give_model_types()
    lay(mac, {"host/sysctl": PRESSURE, "host/vm_stat": COMPRESSED.format(0)})
    mac.configure(faults=[{"arm": "unlocked", "do": "crash"}])
    assert mac.run(status=1)["works"] is False
    mac.serving("llama-server")
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-server", "do": "crash"}])
    assert mac.json("run", mac.model, *mac.guest, "--llama", mac.llama, "--quick", status=5)["works"] is None


def test_a_hang_within_a_shorter_limit_excuses_none_within_a_longer(mac):
    mac.give_model_types()
    hangs = {"stock": [1, 2], "unlocked": [2]}
    mac.configure(faults=[{"arm": arm, "calls": calls, "do": "hang"} for arm, calls in hangs.items()])
    mac.fails(3, "run", *mac.options(), "--timeout", 3, "--out", "out")
    assert mac.json("run", "--resume", "out", "--timeout", 15, status=5)["works"] is None


def test_a_scorer_that_hangs_is_tried_twice_and_not_in_every_mode(mac):
    mac.give_model_types()
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-perplexity", "do": "hang"}])
    assert not mac.run("--timeout", 4, status=(1, 5))["works"]
    assert sum(call["arm"] == "unlocked" for call in mac.calls("llama-perplexity")) == 2
