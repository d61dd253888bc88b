"""Load, heat, memory and sleep on the machines, and the wait for calm."""

import pytest
from mac import SWAPPED
from support import (
    cause_of,
    details,
    files_of,
    write,
)


@pytest.mark.parametrize("counter", ["100\n", "100\n0\n100\n0\n0\n"], ids=["stuck", "jumping"])
def test_an_idle_mac_with_an_odd_gpu_counter_certifies_without_waiting(mac, counter):
    write(mac.state / "host/counter", counter)
    mac.change_plan(limits={"calm_seconds": 120})
    done = mac("run", *mac.options(), "--strict", "--out", "out")
    assert "waiting" not in done.stderr


@pytest.mark.parametrize(
    ("files", "words", "culprit"),
    [({"load": "900"}, "CPU cores", "Private Diary"), ({"counter": "100\n", "gpu-load": "90"}, "GPU", "Private Game")],
    ids=["CPU", "GPU"],
)
def test_a_busy_mac_is_told_who_and_stops_waiting(mac, files, words, culprit):
    for name, text in files.items():
        write(mac.state / "host" / name, text)
    mac.change_plan(limits={"calm_seconds": 2, "retries": 0}, rounds=2, arms=["host"])
    done = mac("run", *mac.options(), "--out", "out", status=5)
    assert words in done.stdout.splitlines()[0]
    assert culprit in done.stderr
    assert done.stderr.count("not idle") == 1
    assert not any(culprit.encode() in content for content in files_of(mac.folder / "out").values())


def test_a_fanless_mac_that_heats_up(mac):
    mac.configure(faults=[{"arm": "unlocked", "calls": [2], "write": {"host/heat": "2"}}])
    mac.change_plan(limits={"retries": 1})
    results = mac.run(status=5)
    assert cause_of(results) == "throttled"
    assert len(mac.calls()) <= 9 + 3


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
    assert cause_of(mac.run(status=5), "8 GiB") == "swapped-in"
