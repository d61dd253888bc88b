"""Today's llama.cpp under the stand-in Mac, with a back end that calls itself Metal. Its logs are its own."""

import signal

import pytest
from support import ROOT, details, every_case, need, real_llama, reasons, shell, statuses, trained, write

BUILDS = ["llama-b12651", every_case("llama-b10454")]
every_build = pytest.mark.parametrize("build", BUILDS)


def on_real(mac, build="llama-b12651"):
    """The options for that build. With more threads than free cores it all but stops, so the guest has one core."""
    if build != BUILDS[0]:
        need(real_llama(BUILDS[0]), "the tools that build llama.cpp")
        shell("sh", ROOT / "tests/standins/build-llama.sh", build.removeprefix("llama-"), timeout=1800)
    mac.change_hardware("guest", cores=1)
    return "--llama", real_llama(build), *mac.guest, "--out", "out"


def tiny_model(mac):
    return mac.json("models", "fetch", "rehearsal")["path"]


def logs(mac, pattern):
    return "".join(path.read_text(errors="replace") for path in (mac.folder / "out/raw").glob(f"{pattern}.stderr"))


def assert_certified(results):
    """Other tests share the cores, and may slow the host's trials far more than the guest's. No test is timed."""
    assert reasons(results) in ({}, {"same-work": "faster-than-host"}), results["cause"]
    assert results["output"] == "identical" and (results["verdict"] == "certified" or reasons(results))


SHORT = ("--quick", "--samples", 1, "--workloads", "pp32,tg8")


@every_build
def test_a_model_certifies_whatever_the_hosts_config_file_says(mac, build):
    write(mac.folder / "home/.config/llama.cpp/config.ini", "rope-freq-scale = 0.25\n")
    words = (tiny_model(mac), *on_real(mac, build), *SHORT)
    assert_certified(mac.json("run", *words, env={"LLAMA_KV_ROWS_DISABLE": "1"}, status=(0, 5)))
    assert "config file" not in logs(mac, "*")


@every_build
def test_a_server_certifies_with_harmless_flags_and_stocks_weights_on_the_cpu(mac, build):
    words = ("-lm", "mmap", "--cors-origins", "localhost", "--api-key", "-a-key", "-np", -1, "-cms", 256)
    options = ("--serve", "llama-server", *on_real(mac, build), *SHORT)
    # Older servers refuse the random bytes that the rehearsal's model gives.
    model = tiny_model(mac) if build == BUILDS[0] else trained("smol-Q4_0")
    assert_certified(mac.json("run", model, *options, "--", *words, status=(0, 5)))
    assert "kv_unified            = true" in logs(mac, "logits-unlocked-single")


@every_build
def test_kernels_certifies(mac, build):
    results = mac.json("run", "kernels", *on_real(mac, build))
    assert_certified(results)
    assert {kernel["status"] for kernel in results["kernels"]} == {"identical"}


def run_scorer(mac, build, *more):
    options, text = on_real(mac, build)[2:], write(mac.folder / "text", "The town grew by the sea. " * 20)
    scorer = f'{real_llama(build)}/llama-perplexity -m "$1" -f "$2" -c 32 -t 1 -lv 4 --kl-divergence-base logits >&2'
    program = write(mac.folder / "score", f"#!/bin/sh\nexec {scorer}\n", 0o755)
    return mac.json("run", *options, *more, "--quick", "--", program, tiny_model(mac), text)


@every_build
def test_a_command_certifies(mac, build):
    assert_certified(run_scorer(mac, build))


@pytest.mark.slow
def test_a_config_file_that_the_log_names_stops_a_certificate_and_a_server(mac):
    model, options = tiny_model(mac), (*on_real(mac), *SHORT)
    settings = f"XDG_CONFIG_HOME={write(mac.folder / 'all/llama.cpp/config.ini', 'keep = 1').parent.parent}"
    mac("run", model, *options, "--strict")
    with mac.start("serve", "out") as server:
        assert server.stdout.readline().startswith("Serving at")
        server.send_signal(signal.SIGINT)
        server.communicate()
    refused = mac("serve", "out", "--env", settings, status=3)
    assert "took settings from" in refused.stderr and not refused.stdout

    results = mac.json("run", model, *options, "--env", settings, "--out", "again", "--rounds", 1, status=5)
    assert statuses(results)["same-work"] == "unknown" and "config.ini" in details(results)["same-work"]


def test_a_cache_that_metal_declines_is_doubted_though_both_twins_agree(mac):
    options = ("--serve", "llama-server", *on_real(mac), *SHORT, "--arms", "unlocked,host", "--rounds", 2)
    results = mac.json("run", tiny_model(mac), *options, "--", "-ngl", 33, "-ctk", "q8_0", "-ctv", "q4_0", status=5)
    assert reasons(results)["gpu"] == "graph-is-split"


def test_a_pinned_config_file_is_an_input_of_a_command(mac):
    write(mac.folder / "settings/llama.cpp/config.ini", "keep = 1\n")
    assert_certified(run_scorer(mac, BUILDS[0], "--env", "XDG_CONFIG_HOME=settings"))
    assert "using config file" in logs(mac, "round01-unlocked")


def test_the_memory_that_a_context_needs_is_read_from_the_servers_log(mac):
    model, brief = (
        trained("smol-Q4_0"),
        ("--rounds", 1, "--samples", 1, "--workloads", "tg4", "--arms", "unlocked,host"),
    )
    memory = mac.json("run", model, *on_real(mac), *brief, "--context", 512, status=(0, 5))["memory"]
    # SmolLM2-135M caches 30 layers of 3 heads, each with 64 keys and 64 values of two bytes.
    cache = 512 * 30 * 3 * 128 * 2
    assert memory["needed_at_context"] == 512 and cache < memory["needed_bytes"] - model.stat().st_size < 400 << 20
