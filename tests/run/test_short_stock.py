"""A slow stock arm takes part in only three rounds."""

import pytest
from support import edit, manifest


def rounds_of(mac, arm, out="out"):
    trials = manifest(mac.folder / out)["trials"]
    return [trial["round"] for trial in trials if trial["arm"] == arm and not trial["discarded"]]


@pytest.mark.parametrize(
    ("options", "scale", "rounds"),
    [((), 1, 3), (("--rounds", 4), 1, 4), ((), 6, 4)],
    ids=["slow", "asked", "not so slow"],
)
def test_stock_stops_after_three_rounds_if_it_is_slow(mac, options, scale, rounds):
    mac.change_plan(rounds=4, samples=1)
    mac.configure(scale={"stock": scale})
    assert mac.run(*options)["verdict"] == "certified"
    assert (len(rounds_of(mac, "stock")), len(rounds_of(mac, "unlocked"))) == (rounds, 4)


def test_a_resumed_run_keeps_stock_short(mac):
    mac.change_plan(rounds=5, samples=1)
    mac.configure(faults=[{"arm": "host", "do": "crash", "calls": [4, 5]}])
    mac.run(status=3)
    assert mac.json("run", "--resume", "out")["verdict"] == "certified" and rounds_of(mac, "stock") == [1, 2, 3]


@pytest.mark.parametrize(("chip", "samples", "rounds"), [("Apple M1 Ultra", 10, 4), ("Apple M2", 1, 3)])
def test_tinyllama_takes_every_sample_only_where_it_can_match_the_table(mac, chip, samples, rounds):
    mac.remove_scorer()
    mac.change_plan(rounds=4, samples=10)
    mac.configure(chip=chip)
    for role in ("guest", "host"):
        mac.change_hardware(role, chip)
    assert mac.run()["workloads"][0]["arms"]["stock"]["n"] == samples * rounds


def test_a_short_stock_decides_a_comparison_only_when_it_has_clearly_regressed(mac):
    def deciding(name, status):
        mac("run", *mac.options(), "--out", name)
        figures = mac.json("compare", name, "--against", "first", status=status)["figures"]
        return {figure["arm"] for figure in figures if figure["decides"]}

    mac.remove_scorer()
    mac.change_plan(rounds=4, samples=1)
    edit(mac.llama / "llama-bench", 'CONFIG.get("wobble", 0.004)', 'CONFIG.get("wobble", 0.2) * (ARM == "stock")')
    assert deciding("first", 0) == {"unlocked", "host"}
    mac.configure(scale={"stock": 0.3})
    assert deciding("second", 4) == {"stock", "unlocked", "host"}


def test_a_change_of_speed_after_stock_has_stopped_is_not_in_the_speed_up(mac):
    mac.remove_scorer()
    mac.change_plan(rounds=7, samples=1)
    slower = {"config": repr({"scale": {"unlocked": 0.8, "host": 0.8}})}
    mac.configure(faults=[{"arm": "host", "calls": [4], "write": slower}])
    prompt = mac.run()["workloads"][0]
    assert prompt["arms"]["unlocked"]["min"] < 4000 and prompt["speedup"]["ratio"] == pytest.approx(12, rel=0.01)
