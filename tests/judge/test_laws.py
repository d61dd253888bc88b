"""Whole runs for the laws that unit/test_laws.c tests on random cases."""

import pytest
from support import details, edit, manifest, reason_of, reasons, write

TWINS = ("--arms", "unlocked,host", "--rounds", 1)


def scorer_fault(do, arm, **more):
    return {"in": "llama-perplexity", "arm": arm, "do": do, **more}


def test_a_night_tries_the_default_context_afresh_and_must_keep_it(mac):
    def night(status, **config):
        mac.configure(**config)
        words = (mac.model, *mac.guest, "--llama", mac.llama, *TWINS, "--history", "nights")
        return mac.json("run", *words, status=status)["checked_context"]

    mac.serving("llama-server")
    assert [night(0, room=5000), night(0), night(5, room=5000)] == [4096, 8192, 4096]


def test_a_context_that_was_asked_for_does_not_lapse(mac):
    results = mac.run(*TWINS, "--context", 4096)
    assert (results["works"], reasons(results)["correct"]) == (None, "context-not-checkable")


@pytest.mark.parametrize(("probe", "context"), [("sound", 8192), ("sound", 32768), ("drift", 4096)])
def test_a_context_whose_bits_differ_rests_on_the_probe_of_attention(mac, probe, context):
    mac.serving("llama-server")
    tie = {"in": "llama-server", "arm": "unlocked", "do": "near-tie"}
    mac.configure(faults=[tie, scorer_fault(probe, "unlocked", models="head")])
    results = mac.run(*TWINS, "--context", context, status=0 if probe == "sound" else 5)
    assert results["checked_context"] == (context if probe == "sound" else None)
    labels = [process["label"] for process in manifest(mac.folder / "out")["proofs"]]
    assert f"head-128-context-{context}-4-rows" in labels


def test_with_no_probes_a_context_that_is_only_close_is_not_claimed(mac):
    mac.configure(faults=[{"in": "ollama", "arm": "unlocked", "do": "near-tie"}])
    results = mac.json("run", *mac.serving("ollama"), "--arms", "unlocked,host", "--rounds", 2, "--samples", 1)
    assert results["checked_context"] < 4096 and any("does not count as checked" in note for note in results["notes"])


@pytest.mark.parametrize("probes_too", [False, True])
def test_a_host_that_is_far_from_its_cpu_must_be_cleared_by_the_probes(mac, probes_too):
    mac.give_model_types()
    edit(mac.llama / "llama-perplexity", '"drift": 0.2', '"drift": 0.03 if on_cpu else 1.5')
    mac.configure(faults=[scorer_fault("drift", "unlocked host", models="" if probes_too else "model")])
    results = mac.run(*TWINS, status=5 if probes_too else 0)
    assert results["works"] is (None if probes_too else True)
    assert (reason_of(results, "correct") == "hosts-probe-differs") == probes_too


def test_a_mixed_model_that_is_not_finite_is_counted_and_named(mac):
    mac.configure(faults=[scorer_fault("nan", "unlocked host", models=("head-80-on", "head-40-on"))])
    shown = mac("run", "kernels", "--llama", mac.llama, *mac.guest, status=5).stdout
    assert "2 differ" in shown.splitlines()[0] and "in 3 cases: head 40, head 80" in shown
    assert "head 80 (flash attention off): its own kernel test passes" in shown


def test_an_accepted_kernel_may_not_get_worse(mac):
    def night(tilt, status):
        write(mac.llama / "llama-perplexity", scorer.replace('"drift": 0.2', f'"drift": {tilt}'))
        mac("run", "kernels", "--llama", mac.llama, *mac.guest, "--history", "nights", status=status)

    scorer = (mac.llama / "llama-perplexity").read_text()
    mac.configure(faults=[scorer_fault("drift", "unlocked", models="head-80")])
    night(0.12, 5)
    mac("history", "nights", "--accept", max(mac.folder.glob("nights/2*")).name)
    night(0.2, 5)


@pytest.mark.parametrize("rounds", [[1, 3, 4, 6], [2]])
def test_a_guest_that_is_far_faster_than_its_host_in_some_rounds_is_doubted(mac, rounds):
    mac.remove_scorer()
    edit(
        mac.llama / "llama-bench",
        "    wobble =",
        f'    speed *= 5 if ARM == "unlocked" and call in {rounds} else 1\n    wobble =',
    )
    assert reasons(mac.run("--arms", "unlocked,host", "--rounds", 6, status=5))["same-work"] == "faster-than-host"


def test_one_round_is_enough_to_see_a_commands_wrong_output(mac):
    work = mac.script("work", "[ $arm = unlocked ] && echo rubbish || echo 42")
    assert mac.json("run", *mac.guest, "--rounds", 1, "--", work, status=1)["works"] is False


@pytest.mark.parametrize(("folder", "works"), [(".tool", False), (".cache/tool", True)])
def test_a_result_in_a_dot_folder_of_the_home_is_compared_unless_it_is_a_cache(mac, folder, works):
    work = mac.script(
        "work",
        f"mkdir -p ~/{folder}; seq -f ~/{folder}/file%g 110 | xargs touch\n{{ [ $arm = unlocked ] && echo rubbish || echo 42; }} >~/{folder}/out; echo done",
    )
    assert mac.json("run", *mac.guest, "--rounds", 2, "--", work, status=0 if works else 1)["works"] is works


def test_stock_that_starts_to_crash_is_seen_on_the_night_that_a_host_is_added(mac):
    work = mac.script(
        "work", f"[ $arm != stock ] || [ ! -f {mac.state}/broken ] || exit 1\nsleep $(cat {mac.state}/seconds); echo 42"
    )
    write(mac.state / "seconds", "2")  # so that the second night is surely no slower
    mac("run", *mac.guest, "--rounds", 1, "--arms", "stock,unlocked", "--history", "nights", "--", work)
    write(mac.state / "broken", ""), write(mac.state / "seconds", "0")
    results = mac.json("run", *mac.guest, "--rounds", 1, "--history", "nights", "--", work, status=5)
    assert reason_of(results, "complete") == "stock-cannot-run"
    assert "complete" in results["night"]["detail"]


@pytest.mark.parametrize("probes_too", [False, True])
def test_kernels_sees_a_fault_that_the_host_shares(mac, probes_too):
    edit(mac.llama / "llama-perplexity", '"drift": 0.2', '"drift": 0.03 if on_cpu else 1.5')
    mac.configure(faults=[scorer_fault("drift", "unlocked host", models="head-80" if probes_too else "head-80-on.")])
    results = mac.json("run", "kernels", "--llama", mac.llama, *mac.guest, status=5 if probes_too else 0)
    assert ("llama.cpp or Metal is at fault" in details(results)["correct"]) == probes_too


def test_a_kernel_that_is_not_finite_does_not_hide_behind_one_that_drifts(mac):
    edit(mac.llama / "llama-perplexity", '"drift": 0.2', '"drift": 0.12')
    drift = scorer_fault("drift", "unlocked", models=("F16", "mixed."))
    mac.configure(faults=[drift, scorer_fault("nan", "unlocked", models="head-80")])
    kernels = mac.json("run", "kernels", "--llama", mac.llama, *mac.guest, status=1)["kernels"]
    assert {kernel["name"]: kernel["status"] for kernel in kernels}["head 80"] == "differs"


def test_accepting_one_wrong_output_accepts_no_second(mac):
    work = mac.script(
        "work",
        f"sleep $(cat {mac.state}/seconds)\n[ $arm = unlocked ] || exec echo 42\necho >>{mac.state}/runs\n"
        f"grep -qx $(wc -l <{mac.state}/runs) {mac.state}/wrong && echo rubbish || echo 42",
    )

    def night(wrong, seconds):
        write(mac.state / "seconds", seconds)
        write(mac.state / "runs", ""), write(mac.state / "wrong", wrong)
        words = (*mac.guest, "--rounds", 3, "--arms", "unlocked,host", "--history", "nights", "--", work)
        return mac.json("run", *words, status=5)["night"]["detail"]

    night("2\n", "1")  # so that the second night is surely no slower
    mac("history", "nights", "--accept", max(mac.folder.glob("nights/2*")).name)
    assert "rubbish" in night("2\n3\n", "0")
