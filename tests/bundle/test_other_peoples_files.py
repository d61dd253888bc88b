"""Results that others made by hand, with one arm and their own settings."""

import re

from support import write


def row(generate, speed, **settings):
    times = [round(1e9 * generate / speed * (1 + 0.002 * i)) for i in range(3)]
    rates = [float(f"{1e9 * generate / ns:.6g}") for ns in times]
    return {
        "n_prompt": 0,
        "n_gen": generate,
        "model_size": 1000,
        "backends": "MTL",
        "samples_ns": times,
        "samples_ts": rates,
        **settings,
    }


def imported(mp, name, rows):
    return mp.json("import", "--stock", write(mp.folder / f"{name}.json", rows), "--out", name)


def test_imports_of_one_arm_are_compared_by_their_speeds_and_settings(mp):
    imported(mp, "on", [row(128, 91, flash_attn=1)])
    imported(mp, "off", [row(128, 66, flash_attn=0)])
    assert re.search(r"flash_attn 1 +90\.8.*\n +flash_attn 0 +65\.8", mp("compare", "on", "off").stdout)
    assert mp.json("compare", "off", "--against", "on", status=5)["changed"] == ["flash_attn: 1 -> 0"]


def test_one_process_may_repeat_a_row(mp):
    stock = imported(mp, "thrice", [row(32, speed) for speed in (60, 61, 62)])["workloads"][0]["arms"]["stock"]
    assert (stock["n"], stock["processes"]) == (9, 1)
