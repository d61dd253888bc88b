"""Nights whose speeds are rough."""

from cua import write_results
from servers import free_port, serving
from support import write


def night(mac, share, status, busy, *more):
    """`share` is the unlocked guest's, of its usual speed."""
    mac.configure(scale={"unlocked": share})
    write(mac.state / "guest/load", "300" if busy else "0")
    return mac.json("run", *mac.options(), "--arms", "unlocked,host", "--history", "nights", *more, status=status)[
        "night"
    ]


def test_rough_nights_are_compared_with_a_clean_baseline_and_stay_out_of_it(mac):
    mac.give_model_types()
    night(mac, 1, 0, False)
    assert night(mac, 1, 0, True)["outcome"] == "unchanged"
    assert "rough for 2 nights" in mac("run", *mac.options(), "--arms", "unlocked,host", "--history", "nights").stdout
    assert "rough for 2 nights" in mac("history", "nights", "--check").stdout
    assert night(mac, 0.7, 5, True)["outcome"] == "inconclusive"
    assert night(mac, 0.5, 4, True, "--keep", 1)["outcome"] == "regressed"
    night(mac, 0.7, 4, False)
    kept = mac.json("history", "nights", status=0)["nights"]
    assert [each["speeds"] for each in kept if each["in_baseline"]] == ["clean"]


def test_a_machine_that_is_never_calm_has_a_baseline_until_its_first_clean_night(mac):
    mac.give_model_types()
    night(mac, 1, 0, True)
    assert night(mac, 0.7, 5, True)["outcome"] == "inconclusive"
    mac("history", "nights", "--accept", max(mac.folder.glob("nights/2*")).name)
    assert night(mac, 0.7, 0, True)["outcome"] == "unchanged"
    night(mac, 0.4, 4, False)
    night(mac, 1, 0, False)
    night(mac, 0.7, 4, False)


def test_the_map_and_serve_take_a_shim_that_works_and_a_match_needs_clean_speeds(mac, key):
    mac.give_model_types()
    mac.serving("llama-server")
    mac.env["STANDIN_ROLE"] = "guest"
    results = mac.json("run", *mac.options("local"), "--serve", "llama-server", "--quick", "--out", "out")
    assert (results["works"], results["speeds"]) == (True, "rough")
    with serving(mac, "out", "--port", free_port()):
        pass
    mac("submit", "out", "--key", key)
    assert "works, rough speeds" in (mac.folder / "evidence/README.md").read_text()
    mac.configure(replay=write_results("tinyllama", mac.folder))
    mac.change_plan()
    mac.env["STANDIN_ROLE"] = "host"
    write(mac.state / "host/power", "Currently in use:\n lowpowermode 1\n")
    mac("run", *mac.options(), "--samples", 10, "--out", "cuas", status=5)
    assert "too noisy" in mac.fails(5, "compare", "cuas", "--against", "published")
