"""The real llama.cpp, the real shim and a real sshd."""

import getpass
import json
import os
import random
import shutil

import pytest
from support import (
    LINUX,
    ROOT,
    cause_of,
    files_of,
    manifest,
    need,
    real_llama,
    reason_of,
    sha256,
    shell,
    statuses,
    write,
)


def rehearse(mp, *args, llama=None, plan="rehearsal", **options):
    return mp.json("run", plan, "--llama", llama or real_llama(), "--out", "out", *args, **options)


def small_plan(mp, **changes):
    plan = {"name": "small", "rehearsal": True, "model": "rehearsal", "rounds": 1, "samples": 2, "flags": {"-t": 1}}
    return write(mp.folder / "plan.json", {**plan, "workloads": [{"prompt": 8}], **changes})


def wrapped_build(mp, perplexity=""):
    """A movable build whose programs hand over to the real ones."""
    for name, prelude in (("llama-bench", ""), ("llama-perplexity", perplexity)):
        write(mp.folder / "wrapped" / name, f'#!/bin/sh\n{prelude}\nexec {real_llama() / name} "$@"\n', 0o755)
    return mp.folder / "wrapped"


def test_three_arms_with_the_guest_behind_sshd(mp, sshd):
    results = rehearse(mp, *sshd.guest, "--rounds", 3)
    assert results["verdict"] == "rehearsal"
    skipped = {"gpu", "capabilities", "memory", "quiet"}
    assert all(status == ("skipped" if name in skipped else "pass") for name, status in statuses(results).items())
    for workload in results["workloads"]:
        assert [(arm["n"], arm["processes"]) for arm in workload["arms"].values()] == [(9, 3)] * 3
        assert workload["speedup"]["low"] <= workload["speedup"]["ratio"] <= workload["speedup"]["high"]
    assert sshd.logins() == 1
    out = mp.folder / "out"
    shell("shasum", "-a", "256", "-c", "SHA256SUMS", cwd=out)
    assert (out / "shim/source/shim.c").read_bytes() == (ROOT / "shim/shim.c").read_bytes()
    assert "intact" in mp("verify", out).stdout
    assert mp.fails(1, "verify", out, "--strict")
    assert "the bundle is a rehearsal" in mp.fails(1, "submit", out)


@pytest.mark.more
@pytest.mark.parametrize("build", ["llama-b5649", "llama-b7423", "llama"])
def test_flags_adapt_to_each_build_and_rows_keep_apart(mp, build):
    workloads = [
        {"prompt": 16},
        {"prompt": 8},
        {"prompt": 8, "generate": 4},
        {"generate": 4, "depth": 8},
        {"name": "flash", "prompt": 16, "flags": {"-fa": "on", "-b": 16, "-ub": 8}},
    ]
    plan = small_plan(mp, workloads=workloads, flags={"-t": 1, "-ngl": -1}, arms=["unlocked"])
    results = rehearse(mp, plan=plan, llama=real_llama(build))
    assert [w["name"] for w in results["workloads"]] == ["pp16", "pp8", "pp8+tg4", "tg4 @ d8", "flash"]
    assert statuses(results)["correct"] == "pass"
    assert {d["mode"] for d in results["divergences"]} == {
        "batched-ub16",
        "batched-ub8",
        "batched-ub8-fa-on",
        "batched-ub4",
        "single",
    }
    raw = json.loads((mp.folder / "out/raw/round01-unlocked.3.stdout").read_text())[0]
    assert raw["flash_attn"] and raw["n_ubatch"] == 8
    assert results["workloads"][4]["arms"]["unlocked"]["max"] == max(raw["samples_ts"])


@pytest.mark.more
def test_a_real_plan_on_the_cpu_is_rejected(mp):
    need(LINUX, "a machine without Metal")
    plan = small_plan(mp, rehearsal=False, limits={"calm_seconds": 0, "retries": 0})
    results = rehearse(mp, "--guest", "local", plan=plan, status=1)
    assert results["verdict"] == "rejected"
    assert cause_of(results) == "fell-back-to-cpu"
    assert set(results["workloads"][0]["arms"]) == {"stock", "unlocked"}


@pytest.mark.parametrize(("damage", "reason"), [("zeros", "far-from-host"), ("nan", "output-not-finite")])
@pytest.mark.more
def test_damaged_weights_in_one_arm_are_rejected(mp, damage, reason):
    need(LINUX, "a wrapper script that takes the injection")
    weights = bytearray((mp.folder / mp.json("models", "fetch", "rehearsal")["path"]).read_bytes())
    weights[500_000:700_000] = (b"\0" if damage == "zeros" else b"\xff") * 200_000
    broken = write(mp.folder / "broken.gguf", bytes(weights))
    swap = f'[ -z "$LUME_METAL_APPLE_FAMILY_MAX" ] || {{ shift 2; set -- -m {broken} "$@"; }}'
    results = rehearse(mp, plan=small_plan(mp), llama=wrapped_build(mp, swap), status=1)
    assert results["verdict"] == "rejected"
    assert reason_of(results, "correct", "unlocked") == reason


@pytest.mark.more
def test_any_path_works_and_is_copied_once(mp, sshd):
    model = mp.folder / 'a, "b" é: $(x)' / "it's, a model.gguf"
    write(model, (mp.folder / mp.json("models", "fetch", "rehearsal")["path"]).read_bytes())
    llama = wrapped_build(mp).rename(mp.folder / "llama, 'é' build")
    mp.env["METALPROOF_CACHE"] = str(mp.folder / "my cache: one, two")
    args = ("run", small_plan(mp), "--llama", llama, "--model", model, "--ssh-config", sshd.config)
    assert "Copying rehearsal.gguf" in mp(*args, "--guest", f"ssh://privateuser@127.0.0.1:{sshd.port}").stderr
    assert "Copying" not in mp(*args, "--guest", "private-guest").stderr
    assert mp("run", small_plan(mp), "--llama", llama, "--model", model).stdout.startswith("rehearsal:")

    staged = next(sshd.home.rglob("rehearsal.gguf"))
    times = staged.stat()
    staged.write_bytes(random.Random(1).randbytes(times.st_size))
    os.utime(staged, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "Copying rehearsal.gguf" in mp(*args, "--guest", "private-guest").stderr


@pytest.mark.more
def test_a_homebrew_build_is_not_copied(mp, sshd):
    cellar = shutil.copytree(wrapped_build(mp), mp.folder / "Cellar/llama.cpp/1/bin")
    write(mp.folder / "Cellar/llama.cpp/1/lib/libllama.dylib", "llama")
    write(mp.folder / "opt/ggml/libexec/libggml-metal.so", "kernels")
    guest = sshd.guest
    assert "--guest-llama" in mp.fails(3, "run", "rehearsal", "--llama", cellar, *guest)
    rehearse(mp, *guest, "--guest-llama", cellar, plan=small_plan(mp), llama=cellar)
    pin = next(pin for pin in manifest(mp.folder / "out")["pins"] if pin["what"] == "build")
    assert {"lib/libllama.dylib", "ggml/libexec/libggml-metal.so"} <= set(pin["files"])


def test_a_wrong_model_is_refused_before_any_trial(mp):
    right = (mp.folder / mp.json("models", "fetch", "rehearsal")["path"]).read_bytes()
    for content, words in ((right[:-1], "the size"), (right[:-1] + b"?", "the hash")):
        wrong = write(mp.folder / "wrong.gguf", content)
        assert words in mp.fails(3, "run", "rehearsal", "--llama", real_llama(), "--model", wrong, "--out", "out")
    assert not list(mp.folder.glob("out*"))


@pytest.mark.more
def test_every_part_of_a_split_model_is_pinned_and_copied(mp, sshd):
    whole = mp.json("models", "fetch", "rehearsal")["path"]
    shell(real_llama() / "llama-gguf-split", "--split-max-tensors", 8, whole, mp.folder / "my m")
    first, *_, last = sorted(mp.folder.glob("my m-0*.gguf"))
    mp("models", "pin", "split", first)
    options = ("--lock", "models.lock", *sshd.guest)
    results = rehearse(mp, *options, plan=small_plan(mp, model="split"))
    assert statuses(results)["pins"] == statuses(results)["correct"] == "pass"
    assert {sha256(first), sha256(last)} <= {sha256(path) for path in sshd.home.rglob("staged/*/*")}

    write(last, last.read_bytes()[:-1] + b"?")
    assert last.name in mp.fails(3, "models", "verify", "split", "--lock", "models.lock")
    assert "name its first part" in mp.fails(2, "models", "pin", "other", last)
    lock = json.loads((mp.folder / "models.lock").read_text())
    del lock["models"]["split"]["parts"]
    assert "pin it again" in mp.fails(2, "models", "verify", "split", "--lock", write(mp.folder / "old.lock", lock))


def test_dry_run_shows_the_real_commands_and_changes_nothing(mp):
    plan = small_plan(mp, rounds=6)
    shown = mp.json("run", plan, "--llama", real_llama(), "--dry-run")
    assert len({tuple(order) for order in shown["rounds"]}) == 6
    assert not mp.cache.exists() and not files_of(mp.folder / "runs")
    rehearse(mp, "--rounds", 1, plan=plan)
    ran = manifest(mp.folder / "out")["trials"]
    for command, trial in zip(shown["commands"], ran):
        recorded = [word.replace("<user>", getpass.getuser()) for word in trial["env"] + trial["argv"][1:]]
        assert command["env"] + command["argv"][1:] == recorded
    published = mp("run", "gemma", "--guest", "lume:VM", "--dry-run").stdout
    assert "-p 512 -n 128 -r 1 -t " in published


@pytest.mark.more
def test_the_speculative_example_runs_on_the_real_tool(mp):
    model = mp.json("models", "fetch", "rehearsal")["path"]
    for name in ("target", "draft"):
        mp("models", "pin", name, model)
    plan = json.loads((ROOT / "examples/speculative.json").read_text())
    plan.update(rehearsal=True, command=[*plan["command"], "-t", "1", "-td", "1"])
    # On a model this small, later builds can exit before their log is written.
    options = ("--llama", real_llama("llama-b7423"), "--lock", "models.lock", "--rounds", 1, "--out", "out")
    results = mp.json("run", write(mp.folder / "plan.json", plan), *options)
    assert statuses(results)["complete"] == statuses(results)["pins"] == "pass"
    assert (
        f"{results['workloads'][0]['arms']['host']['median']:.3f} t/s"
        in (mp.folder / "out/raw/round01-host.stderr").read_text()
    )
