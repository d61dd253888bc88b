"""A night has one status, and a request has one name."""

import json
import random
import re
import signal
from xml.etree import ElementTree

import pytest
from support import every_case, files_of, fixture, manifest, wait_until, write

WORDS = {0: "", 1: "rejected", 3: "failed", 4: "regressed", 5: "inconclusive"}
# What goes wrong, and the exit code that it must bring once a good night has been seen.
NIGHTS = {
    "good": ({}, 0),
    "slow": ({"scale": {"unlocked": 0.5}}, 4),
    "drifting": ({"faults": [{"arm": "unlocked", "in": "llama-perplexity", "do": "drift"}]}, 5),
    "unscored": ({"faults": [{"arm": "unlocked stock", "in": "llama-perplexity", "do": "crash"}]}, 5),
    "unshimmed": ({"faults": [{"arm": "unlocked", "do": "ignore-shim"}]}, 1),
    "failed": ({}, 3),
    "terminated": ({"faults": [{"arm": "unlocked", "do": "hang"}]}, 3),
    "killed": ({"faults": [{"arm": "unlocked", "do": "hang"}]}, 3),
}


def reporting(folder):
    hook = write(folder / "hook", '#!/bin/sh\n{ echo "$METALPROOF_OUTCOME $METALPROOF_HEADLINE"; cat; } >told\n', 0o755)
    for name in ("told", "junit.xml", "summary.md"):
        (folder / name).unlink(missing_ok=True)
    return "--history", "nights", "--junit", "junit.xml", "--summary", "summary.md", "--notify", hook


def start_hanging(mac, *args):
    before = len(mac.calls())
    run = mac.start("run", *args)
    wait_until(lambda: any(call["arm"] == "unlocked" for call in mac.calls()[before:]), "the benchmark to hang")
    return run


def series(mp, status, *args):
    return mp.json("history", "nights", "--check", *args, status=status)["series"]


def assert_all_agree(mp, shown, status, recovers=False):
    told = (mp.folder / "told").read_text() if (mp.folder / "told").exists() else ""
    summary = (mp.folder / "summary.md").read_text()
    assert (ElementTree.parse(mp.folder / "junit.xml").find(".//failure") is not None) == (status != 0)
    assert told.partition(" ")[0] == ("recovered" if recovers else WORDS[status])
    if status:
        assert shown.startswith(f"{WORDS[status]}: ") and f"**{WORDS[status]}**" in summary.splitlines()[0]
        assert "history nights)" in told.splitlines()[0]
    assert [row["exit"] for row in series(mp, status)] == [status]
    assert (mp.folder / "nights/trend.html").exists()


@pytest.mark.parametrize("seed", [1, every_case(2), every_case(3), every_case(4)])
def test_every_output_agrees_on_every_night_of_a_random_history(mac, seed):
    mac.change_plan(rounds=1, samples=1, arms=["unlocked", "host"])
    luck, weights, previous = random.Random(seed), mac.model.read_bytes(), 0
    kinds = [*NIGHTS, "good", *luck.choices(list(NIGHTS), k=2)]
    luck.shuffle(kinds)
    for kind in ["good", *kinds, "good"]:
        config, status = NIGHTS[kind]
        mac.configure(**config)
        write(mac.model, b"" if kind == "failed" else weights)
        args = (*mac.options(), *reporting(mac.folder))
        if kind in ("terminated", "killed"):
            run = start_hanging(mac, *args)
            series(mac, previous)  # a night that is still running is no failure
            run.send_signal(signal.SIGKILL if kind == "killed" else signal.SIGTERM)
            shown = run.communicate()[0]
        else:
            shown = mac("run", *args, status=status).stdout
        if kind == "killed":
            assert "cut off" in json.dumps(mac.json("history", "nights", "--check", status=3)["nights"][-1])
        else:
            assert_all_agree(mac, shown, status, recovers=previous and not status)
        previous = status


def test_a_lost_check_is_bad_until_it_is_accepted_unless_the_options_left_it_out(mac):
    def night(status, *args):
        return mac("run", *mac.options(), *reporting(mac.folder), "--keep", 1, *args, status=status).stdout

    assert night(0).startswith("certified")
    night(0, "--arms", "unlocked,host", "--rounds", 1)
    mac.configure(**NIGHTS["drifting"][0])
    night(5, "--arms", "unlocked,host", "--rounds", 1)
    shown = night(5, "--rounds", 1)
    assert 'the check "correct" passed before' in shown.splitlines()[0]
    mac("history", "nights", "--accept", re.search(r"--accept (\S+)", shown)[1])
    night(0, "--rounds", 1)
    assert night(1, "--rounds", 1, "--strict").startswith("partial: --strict")
    assert series(mac, 1)[0]["state"] == "partial"


def test_a_command_whose_output_differs_fails_everywhere(mac):
    script = mac.script("work", "if [ $arm = host ]; then echo 1.5; else echo nan; fi")
    shown = mac("run", *mac.guest, "--rounds", 2, *reporting(mac.folder), "--", script, status=5).stdout
    assert_all_agree(mac, shown, 5)


@pytest.mark.parametrize(
    "args",
    [
        ("empty.gguf",),
        ("gone.gguf", "--serve", "llama-server"),
        ("hf:o/r/renamed.gguf",),
        ("broken.json",),
        ("--", "./x y"),
    ],
)
def test_any_failure_past_the_command_line_is_a_failed_night(mp, args):
    write(mp.folder / "empty.gguf", "")
    write(mp.folder / "broken.json", "{")
    assert_all_agree(mp, mp("run", "--rehearsal", *reporting(mp.folder), *args, status=3).stdout, 3)


def test_a_night_that_a_full_disk_left_empty_still_counts(mp):
    write(mp.folder / "nights/2026-01-01T030000Z-gemma.failed.json", "")
    (row,) = series(mp, 3)
    assert row["name"] == "gemma" and "disk" in row["cause"]


def test_a_plan_that_failed_to_load_recovers_under_its_own_name(mac):
    mac.give_model_types()
    mac.change_plan(rounds=1, arms=["unlocked"])
    whole = mac.plan.read_text()
    write(mac.plan, whole[:20])
    mac("run", *mac.options(), *reporting(mac.folder), status=3)
    write(mac.plan, whole)
    assert_all_agree(mac, mac("run", *mac.options(), *reporting(mac.folder)).stdout, 0, recovers=True)


def test_two_scripts_are_two_requests_and_an_edit_is_a_change(mp):
    def night(script, key="first-key-12345"):
        words = ("--", "sh", script, "--api-key", key)
        return mp.json("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--history", "nights", *words)

    for name in ("train.sh", "infer.sh"):
        write(mp.folder / name, "echo done")
    labels = [
        mp.json("schedule", "--rehearsal", "--history", "h", "--", "sh", name)["label"]
        for name in ("train.sh", "infer.sh") * 2
    ]
    assert labels[0] == labels[2] == "metalproof.command-sh" != labels[1] == labels[3]
    train, infer = night("train.sh"), night("infer.sh")
    assert train["plan"] == "command-sh" and infer["plan"].startswith("command-sh-")
    write(mp.folder / "infer.sh", "echo done  # edited")
    edited = night("./infer.sh", key="second-key-12345")
    assert edited["plan"] == infer["plan"] and edited["night"]["changed"][0].startswith("argument1: ")
    assert len(series(mp, 0)) == 2


def test_two_quantisations_with_one_long_name_are_two_requests(mac):
    mac.remove_scorer()
    models = [write(mac.folder / f"{'long-name-' * 4}{kind}.gguf", f"GGUF{kind}") for kind in ("Q4_K_M", "Q8_0")]
    args = (*mac.guest, "--llama", mac.llama, "--rounds", 1, "--arms", "unlocked", "--history", "nights")
    plans = [run["plan"] for run in mac.json("run", *models, *args)["runs"]]
    assert plans[0] != plans[1]
    write(models[1], "")
    mac("run", models[1], *args, status=3)
    assert mac.json("run", models[0], *args)["plan"] == plans[0]
    assert [row["state"] for row in series(mac, 3)] == ["unchanged", "failed"]


def test_a_released_night_joins_the_request_that_its_manifest_shows(mac):
    (mac.folder / "nights").mkdir()
    assert manifest(fixture(2, "command", mac.folder / "nights"))["format"] == 2
    args = (*mac.guest, "--rounds", 1, "--history", "nights", "--", mac.script("work", "echo right"))
    other = mac.json("run", *args, "other-work")
    assert other["plan"] != "command-work" and other["night"]["outcome"] == "no-baseline"
    same = mac.json("run", *args, status=(0, 4))
    assert same["plan"] == "command-work" and same["night"]["against"] == "1 night since command"


def test_a_failed_night_keeps_no_secret(mp):
    script = write(mp.folder / "work", '#!/bin/sh\necho "cannot log in with $2 or $DB_PASSWORD" >&2\nexit 1\n', 0o755)
    words = ("--", "DB_PASSWORD=second-secret", script, "--api-key", "first-secret")
    mp("run", "--rehearsal", *reporting(mp.folder), *words, status=3)
    texts = [(mp.folder / name).read_bytes() for name in ("told", "junit.xml", "summary.md")]
    texts += [text for name, text in files_of(mp.folder / "nights").items() if ".partial" not in str(name)]
    assert all(b"cannot log in" in text and b"-secret" not in text for text in texts)


def test_resuming_a_batch_finishes_all_of_it(mac):
    mac.remove_scorer()
    first, second = (write(mac.folder / f"{name}.gguf", f"GGUF{name}") for name in ("z", "a"))
    args = (*mac.guest, "--llama", mac.llama, "--rounds", 1, "--arms", "unlocked", "--out", "both")
    mac.configure(faults=[{"arm": "unlocked", "do": "hang", "calls": [2]}])
    run = mac.start("run", first, second, "hf:o/r/m.gguf", *args)
    wait_until(lambda: len(mac.calls()) == 2, "the second model to hang")
    run.kill()
    run.communicate()
    assert (mac.folder / "both/z.partial").exists() and (mac.folder / "both/z").exists()
    runs = mac.json("run", "--resume", "both", status=3)["runs"]
    assert [(run["plan"], "error" in run) for run in runs] == [("z", False), ("a", False), ("m", True)]


def test_keep_spares_the_checkpoint_that_the_same_run_kept(mac):
    mac.remove_scorer()
    models = [write(mac.folder / f"{name}.gguf", f"GGUF{name}") for name in ("z", "a")]
    mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [2, 3, 4]}])
    args = (*mac.guest, "--llama", mac.llama, "--rounds", 1, "--arms", "stock", "--history", "nights", "--keep", 1)
    kept = re.search(r"run --resume (\S+)\n", mac("run", *models, *args, status=3).stderr.rpartition("is kept")[2])[1]
    mac.configure()
    mac("run", "--resume", kept)
    assert [row["exit"] for row in series(mac, 0)] == [0, 0]


def test_the_next_night_stops_the_vm_that_a_killed_night_started(mac):
    mac.change_plan(rounds=1, arms=["unlocked"])
    mac.remove_scorer()
    args = (*mac.options("lume:private-vm"), "--history", "nights")
    mac.configure(**NIGHTS["killed"][0])
    run = start_hanging(mac, *args)
    run.kill()
    run.communicate()
    assert (mac.state / "vm/running").exists()
    mac.configure()
    mac("run", *args)
    assert not (mac.state / "vm/running").exists()


def test_only_a_night_that_measures_the_fault_can_end_it(mac):
    mac.change_plan(rounds=1)
    mac.remove_scorer()
    args = ("run", *mac.options(), "--history", "nights")
    mac(*args)
    mac(*args, "--arms", "host")
    mac.configure(scale={"unlocked": 0.5})
    mac(*args, status=4)
    assert "did not measure it" in mac(*args, "--arms", "host", status=5).stdout.splitlines()[0]
    mac.configure()
    mac("run", *mac.options("lume:absent"), "--history", "nights", status=3)
    mac(*args, "--rehearsal", "--arms", "host")
    series(mac, 3)


def test_a_mended_quoting_mistake_recovers_and_leaves_no_secret(mp):
    write(mp.folder / "w.sh", "echo done")
    args = ("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--history", "nights", "--")
    said = mp.fails(3, *args, "sh w.sh --api-key first-secret")
    assert "first-secret" not in said + "".join(map(str, files_of(mp.folder / "nights").items()))
    mp(*args, "sh", "w.sh", "--api-key", "first-secret")
    assert len(series(mp, 0)) == 1
