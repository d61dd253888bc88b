"""A model's server is checked at the far end of the context that it will be served with."""

import json

import pytest
from support import cause_of, every_case, manifest, real_llama, reasons, statuses, trained, write
from test_real_metal import SHORT, on_real, tiny_model

TWINS = ("--arms", "unlocked,host", "--rounds", 2, "--samples", 1)


def own_model(mac, *options, status=0):
    """Through llama-bench, with a server beside it."""
    mac.install("server", mac.llama / "llama-server")
    return mac.json("run", mac.model, *mac.guest, "--llama", mac.llama, *options, status=status)


def contexts_tried(mac):
    return [(p["arm"], int(p["label"])) for p in manifest(mac.folder / "out")["proofs"] if p["kind"] == "context"]


def test_an_own_model_is_checked_at_8192_with_a_varied_prompt_that_nearly_fills_it(mac):
    results = own_model(mac, "--quick", "--out", "out")
    assert (results["verdict"], results["checked_context"]) == ("certified", 8192)
    assert [call["arm"] for call in mac.calls("llama-server")] == ["unlocked", "host"]
    words = json.loads((mac.state / "requests").read_text().splitlines()[-1])["prompt"].split()
    assert 7700 < len(words) < 8192 - 32 and len(set(words)) > 800
    mac("verify", "out", "--strict")


@pytest.mark.parametrize("server", ["ollama", every_case("llama-server")])
def test_a_fault_past_4096_tokens_is_caught(mac, server):
    mac.configure(faults=[{"in": server, "arm": "unlocked", "do": "wrong-past-4096"}])
    assert cause_of(mac.json("run", *mac.serving(server), *TWINS, status=1)) == "output-differs"
    assert mac.json("run", *mac.serving(server), *TWINS, "--context", 4096)["checked_context"] == 4096


def test_the_same_text_with_other_probabilities_is_a_doubt(mac):
    mac.configure(faults=[{"in": "ollama", "arm": "unlocked", "do": "other-odds"}])
    assert reasons(mac.json("run", *mac.serving("ollama"), *TWINS, status=5))["correct"] == "output-differs"


@pytest.mark.sampled
@pytest.mark.parametrize(("server", "room", "checked"), [("llama-server", 5000, 4096), ("ollama", 5000, 4096)])
def test_short_memory_lowers_the_default_for_that_night_alone(mac, server, room, checked):
    mac.configure(room=room)
    night = ("run", *mac.serving(server), "--quick", "--samples", 1, "--history", "nights")
    first = mac.json(*night)
    assert (first["verdict"], first["checked_context"]) == ("certified", checked), first["cause"]
    mac.configure()
    assert mac.json(*night, "--arms", "unlocked,host", status=(0, 4))["checked_context"] == 8192


def test_a_context_that_was_asked_for_is_not_lowered(mac):
    mac.configure(room=5000)
    assert reasons(own_model(mac, *TWINS, "--context", 8192, status=5))["correct"] == "context-failed"


def test_the_models_own_limit_counts(mac):
    mac.give_model_types(context=2048)
    assert own_model(mac, *TWINS)["checked_context"] == 2048
    assert "--context 2048 or less" in own_model(mac, *TWINS, "--context", 4096, status=2)["error"]


def test_a_long_workload_certifies_once_the_server_reaches_as_far(mac):
    mac.install("server", mac.llama / "llama-server")
    results = mac.run("--workloads", "pp4096,tg8")
    assert results["verdict"] == "certified" and contexts_tried(mac) == [("unlocked", 4608), ("host", 4608)]


def test_a_built_in_plan_pays_only_when_asked_and_no_server_leaves_what_was_scored(mac):
    assert mac.run()["checked_context"] == 512
    mac.install("server", mac.llama / "llama-server")
    mac.json("run", *mac.options(), *TWINS)
    assert not mac.calls("llama-server")


@pytest.mark.parametrize(("words", "context"), [(("-c", 32768), 32768), (("-c", 32768, "-np", 2), 16384)])
def test_the_servers_own_context_is_checked(mac, words, context):
    mac.remove_scorer()
    mac("run", *mac.serving("llama-server"), *TWINS, "--out", "out", "--", *words)
    assert contexts_tried(mac) == [("unlocked", context), ("host", context)]


def test_a_certificate_owes_the_context_that_it_set_out_to_check(mac):
    own_model(mac, "--quick", "--out", "out")
    from test_fault_matrix import verdict_with

    (mac.folder / "out/manifest.json").chmod(0o644)
    assert verdict_with(mac, lambda process, _: process.update(label="256"), ["context-host-8192"]) == "partial"


def test_the_real_server_is_checked_at_its_models_limit(mac):
    results = mac.json("run", tiny_model(mac), *on_real(mac), *SHORT, *TWINS)
    assert (statuses(results)["correct"], results["checked_context"]) == ("pass", 4096)


@pytest.mark.slow
def test_a_real_fault_past_4096_tokens_is_caught(mac):
    write(mac.folder / "build/llama-server", f'#!/bin/sh\nexec {real_llama("llama-b12651")}/llama-server "$@"\n', 0o755)
    options = ("--serve", "llama-server", *on_real(mac), *SHORT, *TWINS, "--llama", mac.folder / "build")
    run = ("run", trained("smol-Q4_0"), *options, "--context", 4608, "--env", "WRONG_PAST=4096")
    assert "after a prompt of 4" in mac.json(*run, status=(1, 5), timeout=1500)["checks"][6]["detail"]
