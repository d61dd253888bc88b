"""llama-bench's flags after --, and the settings that --try ranks."""

import ast
import os
import shlex

import pytest
from support import ROOT, reasons, wait_until, write


def own_model(mac, *words, **more):
    return mac("run", mac.model, *mac.guest, "--llama", mac.llama, *words, **more)


def values_of(calls, flag):
    return {call["argv"][call["argv"].index(flag) + 1] for call in calls if flag in call["argv"]}


def test_flags_reach_every_arm_and_the_output_check(mac):
    own_model(mac, "--quick", "--out", "out", "--strict", "--", "--threads", 2)
    assert values_of(mac.calls(), "--threads") == values_of(mac.calls("llama-perplexity"), "-t") == {"2"}
    assert not values_of(mac.calls(), "-t")
    assert "-- --threads 2" in (mac.folder / "out/README.md").read_text()
    assert mac.json("show", "out")["notes"] == []


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--", "-p", "64"), "--workloads"),
        (("--", "-t", "1,2"), "--try once for each"),
        (("--", "-c", "4096"), "--serve llama-server"),
        (("--try", "t 1"), "neither a flag"),
        (("--try", "LUME_METAL_APPLE_FAMILY_MAX=1007"), "--profile"),
        (("--env", "LUME_METAL_APPLE_FAMILY_MAX=1007"), "--profile"),
        (("--env", "CACHE_KEY=<secret>"), "Write the real value"),
        (("--try", "--quick"), "needs a value"),
        (("--try", "-t 1", "--arms", "host"), "add unlocked"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_trial(mac, words, said):
    assert said in mac.fails((2, 3), "run", mac.model, *mac.guest, "--llama", mac.llama, *words)
    assert not mac.calls()


def test_the_winner_is_named_and_its_command_certifies_it(mac):
    mac.configure(settings={"FAST=1": (1, 1.3), "--poll 0": (0.5, 1.4), "-t 1": (0.8, 0.8)})
    tries = ("--try", "-t 1", "--try", "--poll 0", "--try", "FAST=1 -t 2", "--try", "-t 1")
    shown = own_model(mac, "--quick", "--out", "out", *tries).stdout
    results = mac.json("show", "out")
    ranking = [(each["setting"], each["outcome"]) for each in results["settings"]]
    assert ranking == [("FAST=1 -t 2", "faster"), ("--poll 0", "mixed"), ("-t 1", "slower")]
    assert results["fastest_setting"] == "FAST=1 -t 2" and results["verdict"] == "certified"
    assert results["settings"][0]["of_unlocked"]["tg128"]["ratio"] == pytest.approx(1.3, abs=0.02)
    (mac.state / "calls").unlink()
    _, *words = shlex.split(shown.splitlines()[-1].partition(": metalproof ")[2])
    assert mac.json("run", "--out", "fresh", *words)["verdict"] == "certified"
    assert {(call["env"]["FAST"], *values_of([call], "-t")) for call in mac.calls()} == {("1", "2")}


def test_a_setting_that_fails_or_changes_nothing_wins_nothing(mac):
    mac.configure(settings={"FAST=1": (2, 2)}, faults=[{"arm": "unlocked", "do": "crash", "calls": [2]}])
    shown = own_model(mac, "--quick", "--arms", "unlocked", "--out", "out", "--try", "FAST=1", "--try", "SAME=1").stdout
    assert [each["outcome"] for each in mac.json("show", "out")["settings"]] == ["unclear", "failed"]
    assert "No setting is clearly faster" in shown


def test_a_setting_that_leaves_the_gpu_wins_nothing(mac):
    mac.configure(settings={"FAST=1": (2, 2)}, faults=[{"arm": "unlocked", "do": "cpu", "calls": [2]}])
    own_model(mac, "--quick", "--arms", "unlocked", "--out", "out", "--try", "FAST=1")
    assert [each["outcome"] for each in mac.json("show", "out")["settings"]] == ["off-gpu"]


def test_the_winners_command_adds_the_host_and_spells_out_the_home_folder(mac):
    mac.configure(settings={"FAST": (2, 2)})
    shown = own_model(mac, "--quick", "--arms", "unlocked", "--try", f"FAST={mac.env['HOME']}/shaders").stdout
    assert shown.endswith(' --arms stock,unlocked,host --env FAST="$HOME"/shaders\n')


def test_tune_is_built_in(mac):
    mac.configure(settings={"GGML_METAL_NO_RESIDENCY=1": (1, 1.2)})
    tune = (ROOT / "plans/tune.json").read_text().replace('"tinyllama"', '"standin"').replace("TinyLlama", "Stand-in")
    write(mac.plan, tune)
    results = mac.run("--quick")
    assert (results["works"], results["fastest_setting"]) == (True, "GGML_METAL_NO_RESIDENCY=1")
    assert "--poll 0" in mac("run", "tune", "--guest", "tart:vm", "--dry-run").stdout


def test_a_cold_gpu_is_warmed_before_its_first_trial(mac):
    mac.configure(cold=True)
    speedup = mac.run()["workloads"][0]["speedup"]
    assert speedup["high"] / speedup["low"] < 1.05
    assert sorted(call["arm"] for call in mac.calls("warm-up")) == ["host", "stock", "unlocked"]


def test_a_crash_in_the_warm_up_counts_against_the_shim(mac):
    mac.configure(faults=[{"in": "warm-up", "arm": "unlocked", "do": "crash"}])
    assert reasons(mac.run(status=5)) == {"complete": "failed-once-under-shim"}


def test_the_cpus_references_are_made_before_the_guest_is_first_probed(mac):
    assert mac.run()["verdict"] == "certified"
    calls = [ast.literal_eval(line) for line in (mac.state / "calls").read_text().splitlines()]
    on_cpu = [number for number, call in enumerate(calls) if "-dev" in call["argv"]]
    assert on_cpu == [0, 1]


def test_the_work_on_the_cpu_ends_when_the_run_is_killed(mac):
    mac.configure(faults=[{"in": "llama-perplexity", "arm": "host", "do": "hang"}])
    with mac.start("run", *mac.options()) as run:
        wait_until(lambda: mac.calls("llama-perplexity"), "the CPU's reference")
        run.kill()
    scorer = mac.calls("llama-perplexity")[0]["pid"]
    wait_until(lambda: not os.path.exists(f"/proc/{scorer}"), "the scorer to end")
