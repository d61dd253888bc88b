"""A run answers what people came to ask: how it stands beside Cua's, and what the VM costs in time and memory."""

import re

import pytest
from support import write


def test_another_chip_is_shown_beside_the_published_one(mac):
    mac.configure(chip="Apple M4")
    for role in ("guest", "host"):
        mac.change_hardware(role, "Apple M4")
    shown = mac("run", *mac.options(), "--out", "out").stdout
    assert "Cua's M1 Ultra: pp512 11.1x at 98% of its host, tg128 16.4x at 72% of its host." in shown
    assert f"Report: {mac.folder}/out/report.html" in shown
    compared = mac("compare", "out", "--against", "published", status=5).stdout
    assert compared.count("not-comparable") == 1 and re.search(r"tg128 +16\.7x +16\.4x +69% +72%", compared)
    assert "tg128, Cua&#39;s M1 Ultra: 16.4x</text>" in (mac.folder / "out/report.html").read_text()


def test_the_time_added_to_a_token(mac):
    shown = mac("run", *mac.options(), "--out", "out").stdout
    prompt, generate = (each["added_ms_per_token"] for each in mac.json("show", "out")["workloads"])
    assert prompt is None and generate["ms"] == pytest.approx(1000 / 200 - 1000 / 290, abs=0.01)
    assert generate["low"] <= generate["ms"] <= generate["high"] < generate["low"] + 0.2
    assert re.search(r"adds 1\.55 ms to each generated token.* 1\.\d+ to 1\.\d+\); Cua's adds 1\.35 ms", shown)


def test_the_memory_that_was_used(mac):
    memory = mac.run()["memory"]
    assert memory["guest_bytes"] == 16 << 30 and 0 < memory["most_used_bytes"] < 16 << 30
    assert (memory["needed_bytes"], memory["smallest_vm_bytes"], memory["swapped_out_bytes"]) == (400000, 4 << 30, 0)


def test_several_models_have_intervals_and_sizes(mac):
    other = write(mac.folder / "other.gguf", b"GGUF" * 1000)
    shown = mac("run", mac.model, other, *mac.guest, "--llama", mac.llama, "--quick").stdout
    assert re.search(r"other .* 16\.\d+x +16\.\d-1[67]\.\d ", shown) and re.search(
        r"Smallest VM.*\n.* 4(\.0)? GiB", shown
    )


def test_a_report_quotes_no_home_and_shows_no_backticks(mac):
    mac.configure(chip="Apple M4")
    for role in ("guest", "host"):
        mac.change_hardware(role, "Apple M4")
    mac.run()
    assert "'~" not in (mac.folder / "out/README.md").read_text()
    assert "`" not in (mac.folder / "out/report.html").read_text()
