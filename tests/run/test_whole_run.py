"""Whole runs against the stand-in Mac."""

import json
import shutil
import subprocess

import pytest
from mac import SWAPPED
from servers import PASSWORD, USER
from support import (
    TINY,
    TINY_ARMS,
    cause_of,
    details,
    edit,
    files_of,
    manifest,
    reason_of,
    sha256,
    statuses,
    wait_until,
    write,
)


def test_replaying_cuas_logs_gives_the_published_table(mac, shared):
    mac.configure(replay={arm: str(TINY / name) for arm, name in TINY_ARMS.items()})
    shown = mac("run", *mac.options(), "--samples", 10, "--out", "out").stdout
    for words in ("11.08x", "16.36x", "98.25%", "72.06%", "4871.99", "reproduced: every figure"):
        assert words in shown
    assert (
        shown.startswith("certified: with the shim, pp512 is 11.1x faster")
        and "macOS 26.6.1 (25G76)" in shown.splitlines()[0]
    )
    assert "the samples of stock tg128 range from 8.638 to 12.79" in mac("show", "out").stdout
    assert "llama-bench[2738" not in (mac.folder / "out/raw/round01-unlocked.stderr").read_text()


def test_only_the_unlocked_benchmark_gets_the_injection(mac):
    inherited = {"GGML_METAL_BF16_DISABLE": "1", "LUME_METAL_APPLE_FAMILY_MAX": "1003", "TART_METAL_X": "a b"}
    inherited.update(DYLD_INSERT_LIBRARIES=mac.shim, DYLD_LIBRARY_PATH="/x", LLAMA_ARG_THREADS="1", HF_TOKEN="t0ken")
    write(mac.sshd.home / ".zshenv", "".join(f"export {name}='{value}'\n" for name, value in inherited.items()))
    mac.change_plan(env={"GGML_METAL_NO_RESIDENCY": "it's $(1)"})
    assert mac.run(env=inherited)["verdict"] == "certified"
    assert [call["arm"] for call in mac.calls()].count("unlocked") == 3
    for call in mac.calls():
        ours = {"DYLD_INSERT_LIBRARIES", "LUME_METAL_APPLE_FAMILY_MAX"} if call["arm"] == "unlocked" else set()
        assert set(inherited) & set(call["env"]) == ours
        assert call["env"]["GGML_METAL_NO_RESIDENCY"] == "it's $(1)"
    assert all((mac.state / role / "caffeinated").exists() for role in ("guest", "host"))


@pytest.mark.parametrize("user", ["host", "10"])
def test_a_user_with_an_everyday_name_corrupts_nothing(mac, certified, user):
    results = mac.json("run", *mac.options(f"{user}@private-guest"), "--out", "out")
    assert results["verdict"] == "certified" and results["workloads"] == mac.json("show", certified)["workloads"]


def test_a_bundle_holds_nothing_private(mac):
    mac.change_plan(env={"MY_API_KEY": "sesame-1234", "NOTE": f"{USER} at 192.168.64.3 in /Users/someone/x"})
    mac.run()
    everything = b"".join(files_of(mac.folder / "out").values()).decode(errors="replace")
    for private in (
        USER,
        "private-guest",
        "Privates-",
        "Diary",
        "C02PRIVATE",
        "sesame",
        "192.168",
        "someone",
        PASSWORD,
    ):
        assert private not in everything
    assert {"process lists", "secrets", "home paths", "addresses"} <= set(manifest(mac.folder / "out")["redacted"])


EVERYWHERE = "llama-bench llama-perplexity metalproof-probe"


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("fault", "reason", "values", "trials"),
    [
        ({"do": "ignore-shim", "in": EVERYWHERE}, "shim-not-at-work", ["unlocked probe"], 0),
        ({"do": "ineffective", "in": EVERYWHERE}, "wrong-family", ["Apple5", "Apple9"], 0),
        ({"do": "crash", "in": EVERYWHERE}, "shim-breaks-probe", ["signal 6"], 0),
        ({"do": "lenient", "in": EVERYWHERE}, "malformed-not-refused", [], 0),
        ({"do": "ignore-shim"}, "shim-not-at-work", ["unlocked trial of round 1"], 3),
        ({"do": "ignore-shim", "calls": [2]}, "shim-not-at-work", ["unlocked trial of round 2"], 6),
        ({"do": "crash"}, "fails-only-under-shim", ["signal 6"], 4),
        ({"do": "hang"}, "fails-only-under-shim", ["--timeout"], 4),
        ({"do": "no-rows"}, "fails-only-under-shim", ["no row for pp512"], 4),
        ({"do": "flood"}, "fails-only-under-shim", ["2 MiB"], 4),
        ({"do": "nan", "in": "llama-perplexity", "calls": [2, 3]}, "output-not-finite", ["unlocked"], 9),
        ({"do": "crash", "in": "llama-perplexity"}, "scoring-fails-under-shim", ["signal 6"], 9),
    ],
)
def test_a_broken_shim_is_a_sealed_finding(mac, key, fault, reason, values, trials):
    mac.configure(faults=[{"arm": "unlocked", **fault}])
    timeout = ("--timeout", 4) if fault["do"] == "hang" else ()
    first_line = mac("run", *mac.options(), "--history", "nights", *timeout, status=1).stdout.splitlines()[0]
    (bundle,) = mac.folder.glob("nights/2*")
    results = json.loads((bundle / "results.json").read_text())
    assert cause_of(results, *values) == reason
    assert first_line.startswith("rejected: ") and results["cause"] in first_line
    assert len(manifest(bundle)["trials"]) == trials
    assert "intact" in mac.fails(1, "verify", bundle)
    assert mac.json("submit", bundle, "--key", key)["verdict"] == "rejected"
    mac("index", "evidence", "--check")


def test_discarding_a_round_does_not_discard_its_evidence(mac):
    fault = {"arm": "unlocked", "calls": [1], "do": "ignore-shim", "write": {"guest/vm_stat": SWAPPED.format(9999)}}
    mac.configure(faults=[fault])
    assert cause_of(mac.run(status=1), "unlocked trial of round 1") == "shim-not-at-work"
    assert manifest(mac.folder / "out")["trials"][1]["discarded"]


def test_a_short_night_still_catches_a_scorer_that_the_shim_crashes(mac):
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-perplexity", "do": "crash"}])
    assert cause_of(mac.run("--arms", "unlocked,host", status=1)) == "scoring-fails-under-shim"


def test_crashes_for_lack_of_memory_are_not_blamed_on_the_shim(mac):
    write(mac.state / "guest/sysctl", "kern.memorystatus_vm_pressure_level: 4\n")
    pages = "Mach Virtual Memory Statistics: (page size of 16384 bytes)\nCompressions: {}.\nSwapins: 0.\nSwapouts: 0.\n"
    write(mac.state / "guest/vm_stat", pages.format(0))
    squeezes = [{"calls": [call], "write": {"guest/vm_stat": pages.format(99999 * call)}} for call in (1, 2)]
    mac.configure(faults=[{"arm": "unlocked", "do": "crash", **squeeze} for squeeze in squeezes])
    mac.give_model_types()
    assert cause_of(mac.run("--arms", "unlocked", status=5), "signal 6") == "short-of-memory-under-shim"


def test_arms_get_one_thread_count_when_the_plan_has_none(mac):
    mac.change_plan(flags={}, rounds=1)
    mac.run()
    assert [call["argv"][call["argv"].index("-t") + 1] for call in mac.calls()] == ["8"] * 3


@pytest.mark.parametrize("what", ["build", "chip"])
def test_arms_that_cannot_agree_are_refused_before_any_trial(mac, what):
    theirs = shutil.copytree(mac.llama, mac.folder / "theirs", symlinks=True)
    write(
        theirs / "libllama.dylib" if what == "build" else mac.state / "host/hardware", "machdep.cpu.brand_string: M2\n"
    )
    assert f"the {what} differs" in mac.run("--guest-llama", theirs, status=3)["error"] and not mac.calls()


def test_one_crash_under_the_shim_is_run_again_and_doubted(mac):
    mac.configure(faults=[{"arm": "unlocked", "do": "crash", "calls": [2]}])
    results = mac.run(status=5)
    assert results["verdict"] == "partial" and results["workloads"][0]["arms"]["unlocked"]["processes"] == 3
    assert "Round 2 was discarded: the unlocked trial crashed with signal 6." in results["notes"]


def test_crashes_that_stock_shares_are_not_blamed_on_the_shim(mac):
    mac.configure(faults=[{"arm": "stock unlocked", "do": "crash", "calls": [2, 3]}])
    assert "my last words" in mac.fails(3, "run", *mac.options(), "--out", "out")
    mac.configure()
    assert mac.json("run", "--resume", "out")["verdict"] == "certified"


def test_swapping_discards_the_round_which_stays_on_record(mac):
    mac.configure(faults=[{"arm": "stock", "calls": [2], "write": {"guest/vm_stat": SWAPPED.format(2000)}}])
    results = mac.run()
    assert results["verdict"] == "certified"
    assert "Round 2 was discarded: the guest swapped out 31.2 MiB." in results["notes"]
    assert results["workloads"][0]["arms"]["stock"]["processes"] == 3
    assert "stock,2,1,false,pp512" in (mac.folder / "out/samples.csv").read_text()
    assert "Discarded rounds are shaded" in (mac.folder / "out/report.html").read_text()


def test_a_real_cpu_hog_makes_the_run_inconclusive(mac):
    # Other tests share the cores, so the limit is tightened to what a hog surely gets.
    mac.change_plan(rounds=1, limits={"retries": 1, "other_cpu_cores": 0.1})
    mac.change_hardware("host", cores=8, gibibytes=128)
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as hog:
        try:
            write(mac.state / "host/pid", str(hog.pid))
            results = mac.run(status=5)
        finally:
            hog.kill()
    assert (results["verdict"], results["noisy"], statuses(results)["quiet"]) == ("partial", True, "unknown")
    assert reason_of(results, "quiet", "the host") == "cpu-busy" and "the guest" not in details(results)["quiet"]
    assert [trial["attempt"] for trial in manifest(mac.folder / "out")["trials"]] == [1, 1, 1], (
        "retrying would not help"
    )


def test_a_trial_waits_for_calm(mac):
    mac.change_plan(limits={"calm_seconds": 100})
    busy = write(mac.state / "host/ioreg", '"Device Utilization %"=80\n')
    with mac.start("run", *mac.options(), "--out", "out", "--json") as run:
        assert any("waiting up to" in line and "80% busy" in line for line in run.stderr)
        assert not mac.calls()
        busy.unlink()
        results = json.loads(run.communicate()[0])
    assert results["verdict"] == "certified" and len(mac.calls()) == 9


def test_a_long_trial_is_read_while_it_runs(mac):
    mac.configure(faults=[{"arm": "host", "do": "hang", "calls": [1]}])
    mac("run", *mac.options(), "--arms", "host", "--timeout", 8, "--out", "out")
    readings = (mac.folder / "out/raw/round01-host.readings").read_text()
    assert "== guest macOS during" in readings and "== host macOS during" in readings


def test_a_library_that_changes_under_the_run_is_rejected(mac):
    mac.configure(faults=[{"arm": "host", "write": {str(mac.llama / "libggml-extra.dylib"): "new"}}])
    assert cause_of(mac.run(status=1)) == "changed-during-run"
    assert "fault of the experiment" in mac.fails(1, "submit", "out")


def test_a_loosened_limit_can_only_be_partial(mac):
    mac.change_plan(limits={"kld": 0.5})
    results = mac.run("--strict", status=1)
    assert results["verdict"] == "partial" and set(statuses(results).values()) == {"pass"}


def test_tarts_shim_gets_tarts_variables(mac):
    with open(mac.shim, "rb") as ours:
        theirs = write(mac.folder / "TartMetal.dylib", ours.read() + b"TART_METAL_APPLE_FAMILY_MAX")
    mac.configure(prefix="TART_METAL_")
    results = mac.run("--shim", theirs)
    assert (results["verdict"], results["shim_sha256"]) == ("certified", sha256(theirs))
    assert list(files_of(mac.folder / "out/shim")) == ["TartMetal.dylib"]


def test_muse_runs_each_workload_in_its_own_process(mac):
    mac.change_plan("muse")
    assert mac.run()["verdict"] == "certified"
    assert {" ".join(call["argv"][3:7]) for call in mac.calls()} == {"-p 512 -n 0", "-p 0 -n 128"}
    assert len(mac.calls()) == 18


def test_extra_arms_are_reported_but_take_no_part_in_the_certificate(mac):
    extras = [
        {"name": "apple6", "shim": {"family_max": 1006}},
        {"name": "other", "target": "private-guest", "env": {"A": "1"}},
    ]
    mac.change_plan(extra_arms=extras, rounds=4)
    mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [2]}])
    results = mac.run()
    assert results["verdict"] == "certified"
    assert "Not counted: the other trial of round 1 crashed with signal 6." in results["notes"]
    arms = results["workloads"][0]["arms"]
    assert arms["apple6"]["speedup"]["ratio"] == pytest.approx(1, abs=0.01)
    assert arms["other"]["of_host"]["ratio"] == pytest.approx(400 / 4900, rel=0.01)
    assert "private-guest" not in (mac.folder / "out/manifest.json").read_text()


def test_from_inside_a_guest_there_is_no_host_arm(mac):
    mac.give_model_types()
    results = mac.json("run", *mac.options("local"), env={"STANDIN_ROLE": "guest"})
    assert set(results["workloads"][0]["arms"]) == {"stock", "unlocked"}
    assert results["verdict"] == "partial" and reason_of(results, "quiet") == "host-out-of-sight"


def test_the_published_comparison_names_what_differs(mac):
    mac.configure(scale={"unlocked": 0.7})
    edit(mac.plan, '"max_threads": 8', '"max_threads": 4')
    mac.run()
    compared = mac.json("compare", "out", "--against", "published", status=4)
    outcomes = {(f["workload"], f["arm"]): f["outcome"] for f in compared["figures"]}
    assert (outcomes["pp512", "host"], outcomes["pp512", "unlocked"]) == ("reproduced", "different")
    assert "n_threads: 8 -> 4" in compared["changed"]


def test_a_second_run_is_refused_at_once(mac):
    mac.configure(faults=[{"arm": "stock", "do": "hang"}])
    with mac.start("run", *mac.options(), "--out", "first") as first:
        wait_until(mac.calls, "the first run")
        assert f"process {first.pid} " in mac.fails(3, "run", *mac.options(), "--out", "second")
        first.kill()
    mac.configure()
    assert "--resume" in mac.fails(2, "run", *mac.options(), "--out", "first")
    assert mac.run()["verdict"] == "certified"
    assert "never overwritten" in mac.fails(2, "run", *mac.options(), "--out", "out")


@pytest.mark.parametrize(
    ("stock", "effect", "words"),
    [
        (300, "faster", "pp512 is 16.0x faster"),
        (4800, "flat", "pp512 is flat"),
        (6000, "slower", "pp512 is 1.25x slower"),
    ],
)
def test_the_headline_says_whether_the_shim_helped(mac, stock, effect, words):
    mac.configure(speeds={"stock": (stock, 12), "unlocked": (4800, 200), "host": (4900, 290)})
    headline = mac("run", *mac.options(), "--out", "out").stdout.splitlines()[0]
    assert headline.startswith(f"certified: with the shim, {words}") and "up to 512 tokens of context" in headline
    assert mac.json("show", "out")["workloads"][0]["effect"] == effect
