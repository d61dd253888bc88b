"""`gpu` passes on the program's own log, or on GPU time that the host counted."""

import json
import os
import shutil
import struct
import wave

import pytest
from support import (
    ROOT,
    TOOLS,
    cause_of,
    details,
    manifest,
    need,
    need_program,
    real_llama,
    reason_of,
    software_gpu,
    statuses,
    trained,
    write,
)

ALL = "stock unlocked host"


def draw(mac, *faults, status=0, rounds=1, arms="stock,unlocked,host"):
    """Each fault is its arms, its name, and any calls."""
    mac.configure(
        faults=[{"in": "draw", "arm": arm, "do": do, **({"calls": c} if c else {})} for arm, do, *c in faults]
    )
    mac.install("command", mac.folder / "draw")
    write(mac.folder / "sketch", "a lighthouse")
    options = ("--rounds", rounds, "--arms", arms, "--out", "out")
    return mac.json("run", *mac.guest, *options, "--", "./draw", "sketch", "picture", status=status)


def test_a_short_silent_command_is_seen_in_its_untimed_run(mac):
    results = draw(mac, (ALL, "no-log"), (ALL, "uses-gpu", 1), rounds=3)
    assert results["verdict"] == "certified", results["cause"]
    assert reason_of(results, "gpu") == "gpu-time-counted" and details(results)["gpu"].count("9") == 2, "9 trials of 9"
    assert [
        proof["arm"] for proof in manifest(mac.folder / "out")["proofs"] if proof["kind"] == "warm-up"
    ] == ALL.split()
    assert all(arm["processes"] == 3 for arm in results["workloads"][0]["arms"].values())


@pytest.mark.parametrize("arm", ["unlocked", "host"])
def test_opening_the_device_is_not_using_it(mac, arm):
    results = draw(mac, (arm, "no-log"), (arm, "opens-gpu"))
    assert statuses(results)["gpu"] == "unknown"
    assert reason_of(results, "gpu", f"{arm} trial") == "gpu-use-unshown"


def test_a_log_that_says_cpu_fails_whatever_was_counted(mac):
    results = draw(mac, ("unlocked", "cpu"), ("unlocked", "uses-gpu"), status=1)
    assert cause_of(results) == "fell-back-to-cpu"


def test_a_gpu_task_that_was_there_before_is_not_the_trials(mac):
    write(mac.state / f"gpu/{os.getpid()}", "guest 9000000000\n")
    assert statuses(draw(mac, ("unlocked", "no-log"), ("unlocked", "opens-gpu")))["gpu"] == "unknown"


def test_stock_alone_on_the_cpu_is_a_finding_about_stock(mac):
    results = draw(mac, ("stock", "cpu"), rounds=3)
    assert (results["verdict"], statuses(results)["gpu"]) == ("partial", "unknown")
    assert cause_of(results) == "stock-fell-back"


@pytest.mark.parametrize(
    ("log", "status"),
    [
        ("ggml_metal_device_init: GPU name: MTL0 ($device)", "unknown"),
        ("load_tensors: offloaded 23/23 layers to GPU", "unknown"),
        ("whisper_backend_init_gpu: using Metal backend", "pass"),
        (
            "whisper_backend_init: using Metal backend\nMetal GPU does not support family 7 - falling back to CPU",
            "fail",
        ),
        ("x: using device RPC0 (10.0.0.9) - 9 MiB free\nload_tensors: offloaded 23/23 layers to GPU", "fail"),
    ],
)
def test_what_a_log_shows(mac, log, status):
    write(mac.folder / "work", f'#!/bin/sh\ndevice="Apple M1 Ultra"\necho "{log}" >&2\n', 0o755)
    results = mac.json("run", *mac.guest, "--rounds", 1, "--arms", "host", "--", "./work", status=int(status == "fail"))
    assert statuses(results)["gpu"] == status


def under_the_shim(mac, path, real):
    """The real program, with the status line that the shim would print in it on a Mac."""
    return write(path, f'#!/bin/sh\n{mac.probe} 1007 >/dev/null\nexec {real} "$@"\n', 0o755)


@pytest.mark.sampled
@pytest.mark.parametrize("server", ["llama-server", "ollama"])
def test_a_real_server_on_this_cpu_is_rejected(mac, server):
    options = mac.serving(server)[1:]
    if server == "ollama":
        under_the_shim(mac, mac.state / "bin/ollama", need_program("ollama"))
    else:
        under_the_shim(mac, mac.llama / server, real_llama() / server)
    mac.change_hardware("guest", cores=1)
    lean = ("--workloads", "pp16,tg4", "--samples", 1, "--rounds", 1, "--arms", "unlocked")
    results = mac.json("run", trained("smol-Q4_0"), *options, *lean, status=1)
    assert (statuses(results)["shim"], statuses(results)["gpu"]) == ("pass", "fail")
    assert cause_of(results) == "fell-back-to-cpu"


def tiny_whisper_model(path):
    """The smallest file that whisper.cpp loads: a header, mel filters, one token and no tensors."""
    shape = (51864, 1500, 8, 1, 1, 448, 8, 1, 1, 80, 1)
    header = struct.pack("<I11i2i", 0x67676D6C, *shape, 80, 201)
    return write(path, header + bytes(4 * 80 * 201) + struct.pack("<2i", 1, 1) + b" ")


@pytest.mark.parametrize("flags", [(), ("--no-gpu",)])
def test_the_real_whisper_on_this_cpu_is_rejected(mac, flags):
    whisper = need(shutil.which("whisper-cli", path=TOOLS / "whisper-cli/bin"), "whisper.cpp")
    under_the_shim(mac, mac.folder / "whisper", whisper)
    tiny_whisper_model(mac.folder / "model.bin")
    with wave.open(str(mac.folder / "silence.wav"), "wb") as sound:
        sound.setparams((1, 2, 16000, 0, "NONE", ""))
        sound.writeframes(bytes(32000))
    command = ("./whisper", "-t", 1, "-m", "model.bin", "-f", "silence.wav", *flags)
    results = mac.json("run", *mac.guest, "--rounds", 1, "--arms", "unlocked", "--", *command, status=1)
    assert (statuses(results)["shim"], statuses(results)["gpu"]) == ("pass", "fail")
    assert "no GPU found" in results["cause"] or "use gpu" in results["cause"]


@pytest.mark.slow
def test_a_long_trial_that_leaves_the_gpu_alone_is_not_covered_by_the_untimed_run(mac):
    faults = ((ALL, "no-log"), (ALL, "uses-gpu", 1), (ALL, "lingers"))
    assert statuses(draw(mac, *faults, arms="unlocked"))["gpu"] == "unknown"


def test_an_extra_arm_says_what_it_really_ran_on(mac):
    mac.give_model_types()
    mac.change_plan(extra_arms=[{"name": "other", "target": "private-guest"}], rounds=1, arms=["unlocked", "other"])
    mac.configure(faults=[{"arm": "stock", "do": "cpu"}])
    results = mac.run()
    assert results["extra_arms"] == [
        {"name": "other", "device": "CPU", "device_kind": "cpu", "build": "ee3d1b54c (b10167)"}
    ]
    assert {"The other arm computed on the CPU, and not on a GPU.", "The output of extra arms was not checked."} <= set(
        results["notes"]
    )


@pytest.mark.slow
def test_the_linux_guests_example_on_real_vulkan(mp, sshd):
    """One guest has Mesa's software device, and the other finds no GPU at all."""
    plan = json.loads((ROOT / "examples/linux-guests.json").read_text())
    vulkan, remoting = plan["extra_arms"]
    vulkan["env"] = {**software_gpu(), "GGML_VK_VISIBLE_DEVICES": "0"}
    remoting["env"] = {"VK_DRIVER_FILES": "/nowhere"}
    for arm in (vulkan, remoting):
        build = sshd.home / arm["llama"].removeprefix("~/")
        build.parent.mkdir(parents=True)
        build.symlink_to(real_llama())
    write(sshd.config, "Host *-guest\n User privateuser\n" + sshd.config.read_text())
    write(mp.folder / "plan.json", {**plan, "model": "rehearsal", "title": "Linux guests", "max_threads": 1})
    options = (
        "--rehearsal",
        "--rounds",
        1,
        "--workloads",
        "pp16,tg4",
        "--llama",
        real_llama(),
        "--ssh-config",
        sshd.config,
    )
    results = mp.json("run", "plan.json", *options)
    assert [arm["device_kind"] for arm in results["extra_arms"]] == ["software", "cpu"]
    assert "llvmpipe" in results["extra_arms"][0]["device"]
    assert any("software renderer" in note for note in results["notes"])
