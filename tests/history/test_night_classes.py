"""What makes a night red, and what clears it. unit/test_classes.c goes through every reason."""

import re
import shlex
from xml.etree import ElementTree

import pytest
from support import details, edit, fixture, reason_of, reasons, shell, write

DRIFT = {"in": "llama-perplexity", "arm": "unlocked", "do": "drift"}
ONE_ROUND = ("--rounds", 1, "--history", "nights")


def accept_last(mac):
    mac("history", "nights", "--accept", mac.json("history", "nights")["nights"][-1]["name"])


def test_wrong_output_is_red_with_no_host(mac):
    mac.give_model_types()
    edit(mac.llama / "llama-perplexity", '"drift": 0.2', '"drift": 2')
    args = ("run", *mac.options(), "--arms", "stock,unlocked", *ONE_ROUND)
    mac(*args)
    mac.configure(faults=[DRIFT])
    mac(*args, status=(1, 5))


def test_a_check_that_the_options_keep_unknown_is_still_watched(mac):
    args = ("run", *mac.options(), "--arms", "unlocked,host", *ONE_ROUND)
    mac.change_plan(env={"LLAMA_ARG_MLOCK": "0"}, samples=1)
    assert reasons(mac.json(*args))["correct"] == "variable-not-scored"
    mac.configure(faults=[DRIFT])
    mac(*args, status=5)
    mac.configure()
    mac(*args)
    mac.remove_scorer()
    mac(*args, status=5)


def steady_plan(mac, body, **keys):
    """A plan for a command whose figure never moves."""
    work = mac.script("work", f"{body}\necho 'rate: 100' >&2")
    figure = {"name": "rate", "unit": "x/s", "better": "higher", "from": "stderr", "pattern": "rate: ([0-9]+)"}
    plan = {"name": "steady", "engine": "command", "command": [str(work)], "compare_output": True, "rounds": 2}
    return write(mac.plan, {**plan, "limits": {"calm_seconds": 0}, "figures": [figure], **keys})


def test_a_stock_that_starts_to_crash_is_red_and_is_tried_again(mac):
    body = f"[ $arm != stock ] || [ ! -f {mac.state}/broken ] || exit 1\necho 42"
    args = ("run", steady_plan(mac, body, stock_may_fail=True), *mac.guest, "--history", "nights")
    mac(*args)
    broken = write(mac.state / "broken", "")
    results = mac.json(*args, status=5)
    assert reason_of(results, "complete") == "stock-cannot-run"
    assert details(results)["complete"] in results["night"]["detail"]
    broken.unlink()
    assert "stock" in mac.json("run", max(mac.folder.glob("nights/2*")), "--out", "again")["workloads"][0]["arms"]


def test_the_same_words_are_the_same_series_and_so_is_the_same_model_elsewhere(mac):
    def night(model, status):
        options = ("--llama", mac.llama, *mac.guest, "--arms", "unlocked", *ONE_ROUND)
        return mac.json("run", model, *options, status=status)["night"]

    mac.remove_scorer()
    night(mac.model, 0)
    write(mac.model, b"GGUF" * 100001)
    mac.configure(scale={"unlocked": 1 / 16})
    assert night(mac.model, 4)["changed"][0].startswith("model: ")
    night(write(mac.folder / "moved/model.gguf", mac.model.read_bytes()), 4)
    assert night(write(mac.folder / "other/model.gguf", b"GGUF other"), 0)["outcome"] == "no-baseline"
    assert len(mac.json("history", "nights")["series"]) == 2


def test_two_models_with_one_path_ending_stay_apart_in_any_order(mac):
    mac.remove_scorer()
    models = [write(mac.folder / f"{name}/gguf/model.gguf", f"GGUF{name}") for name in "ab"]
    options = ("--llama", mac.llama, *mac.guest, "--arms", "unlocked", *ONE_ROUND)
    plans = [run["plan"] for run in mac.json("run", *models, *options)["runs"]]
    again = mac.json("run", *reversed(models), *options)["runs"]
    assert [(run["plan"], run["night"]["changed"]) for run in reversed(again)] == [(plan, []) for plan in plans]
    assert len(mac.json("history", "nights")["series"]) == 2


def test_a_released_history_keeps_its_baseline(mac):
    fixture(3, "history", mac.folder)
    mac.remove_scorer()
    mac.configure(scale={"unlocked": 0.5})
    night = mac.json("run", *mac.options(), "--rounds", 1, "--history", "history", status=4)["night"]
    assert night["against"].startswith("2 nights since")


def nights_with_results(mac):
    """Gives a function that runs a night whose command prints that result, with the machine as a hosted runner."""
    mac.env["STANDIN_ROLE"] = "guest"
    steady_plan(mac, f"cat {mac.state}/result")

    def night(result, status):
        write(mac.state / "result", result)
        return mac("run", mac.plan, "--guest", "local", "--history", "nights", "--keep", 1, status=status).stdout

    return night


def test_a_result_that_changes_in_every_arm_is_red_until_it_is_accepted(mac):
    night = nights_with_results(mac)
    for result, status in (("12", 0), ("12", 0), ("12", 0), ("0", 5), ("1", 5), ("1", 5)):
        night(result, status)
    accept_last(mac)
    night("1", 0)
    night("2", 5)
    accept_last(mac)
    night("1", 5)
    edit(mac.folder / "work", "rate: 100", "rate: 101")
    night("3", 0)


def test_a_result_with_the_date_in_it_is_no_longer_compared(mac):
    night = nights_with_results(mac)
    night("Monday", 0)
    night("Tuesday", 5)
    accept_last(mac)
    for day in ("Wednesday", "Thursday", "Thursday", "Friday"):
        assert "not compared between nights" in night(day, 0)
    edit(mac.folder / "work", "rate: 100", "rate: 101")
    for result, status in (("12", 0), ("12", 0), ("0", 5)):
        night(result, status)


@pytest.mark.slow
def test_an_accepted_bad_kernel_alarms_no_more_and_a_further_one_does(mac):
    def night(status, *bad):
        mac.configure(faults=[{**DRIFT, "do": "garbage", "models": bad}])
        options = ("--llama", mac.llama, *mac.guest, "--history", "nights", "--junit", "junit.xml", "--keep", 1)
        return mac.json("run", "kernels", *options, status=status)

    assert night(1, "head-80")["verdict"] == "rejected"
    accept_last(mac)
    mac("history", "nights", "--check")
    assert night(0, "head-80")["verdict"] == "rejected"
    assert ElementTree.parse(mac.folder / "junit.xml").find(".//failure") is None
    assert "the kernel head 96" in night(1, "head-80", "head-96")["night"]["detail"]


def test_a_mistyped_model_is_dropped_by_the_command_that_is_shown(mac):
    mac.remove_scorer()
    for model, status in (("mo dle.gguf", 3), (mac.model, 0)):
        mac("run", model, "--llama", mac.llama, *mac.guest, "--arms", "unlocked", *ONE_ROUND, status=status)
    shown = mac("history", "nights", "--check", status=3).stdout
    shell(*shlex.split(re.search(r"drop the series: (.*)", shown)[1]), cwd=mac.folder)
    mac("history", "nights", "--check")
