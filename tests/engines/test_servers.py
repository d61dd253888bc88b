"""A model behind llama-server or Ollama: the work asked for, and all of its replies."""

import json
import os
import sys

import pytest
from support import (
    details,
    every_case,
    is_alive,
    manifest,
    need_program,
    real_llama,
    reason_of,
    reasons,
    statuses,
    trained,
    wait_until,
    write,
)


def serve(mac, server, *faults, status=0, rounds=2, samples=("--samples", 1), arms="stock,unlocked,host"):
    """Each fault is its arms and its name."""
    mac.configure(faults=[{"in": server, "arm": arm, "do": do} for arm, do in faults])
    return mac.json(
        "run", *mac.serving(server), "--rounds", rounds, *samples, "--arms", arms, "--out", "out", status=status
    )


def requests(mac):
    return [json.loads(line) for line in (mac.state / "requests").read_text().splitlines()]


def test_ollama_gets_its_batch_size_no_prompt_cache_and_its_model_once(mac):
    results = serve(mac, "ollama")
    assert sum(request["path"] == "/api/create" for request in requests(mac)) == 2  # once on each machine
    assert {request["parameters"]["num_batch"] for request in requests(mac) if "files" in request} == {512}
    assert [call["env"].get("LLAMA_ARG_CACHE_RAM") for call in mac.calls("ollama")] == ["0"] * 6 + [None] * 2
    # The stand-in takes 5 ms for each step after the first token.
    assert results["workloads"][1]["arms"]["unlocked"]["median"] == 200
    assert [workload["effect"] for workload in results["workloads"][:2]] == ["unclear"] * 2


@pytest.mark.slow
def test_llama_server_has_its_logits_checked_with_several_sequences(mac):
    mac.configure(faults=[{"in": "llama-perplexity", "arm": "unlocked", "do": "garbage", "calls": [5, 6]}])
    results = mac.json("run", *mac.serving("llama-server"), "--rounds", 2, "--samples", 1, status=1)
    assert "sequences-4" in results["cause"]
    words = [call["argv"] for call in mac.calls("llama-perplexity") if call["arm"] == "unlocked"][4]
    assert [words[words.index(flag) + 1] for flag in ("-c", "-b", "-ub")] == ["128", "512", "4"]


@pytest.mark.parametrize("fault", ["less-work", "less-work-together"])
def test_a_short_reply_is_no_sample(mac, fault):
    error = serve(mac, "ollama", ("stock unlocked host", fault), status=3)["error"]
    assert "stopped after 1 of the 128 tokens" in error and "Ollama can't be told to go on" in error


def test_a_request_that_stock_was_never_sent_is_not_blamed_on_the_shim(mac):
    results = serve(mac, "ollama", ("unlocked", "wrong-at-second"), samples=(), status=5)
    assert statuses(results)["correct"] == "unknown"
    assert "the reply to request 2" in details(results)["correct"]


def test_a_model_that_stops_at_a_later_request_is_not_blamed_on_the_shim(mac):
    assert (
        "stopped after 1"
        in serve(mac, "ollama", ("stock unlocked host", "stops-at-second"), samples=(), status=3)["error"]
    )


@pytest.mark.parametrize("server", ["ollama", every_case("llama-server")])
@pytest.mark.parametrize(
    ("faults", "config", "words"),
    [
        (["near-tie"], {}, None),
        (["near-tie"], {"gap": 3}, "tokens are 3"),
        (["near-tie", "other-odds"], {}, "log-probabilities differ by 1"),
        (["near-tie"], {"no_odds": True}, "gave no probabilities"),
        (["miscounts"], {}, "not among the likeliest"),
    ],
    ids=["a near tie", "no tie", "other probabilities", "none", "concurrent replies go astray"],
)
def test_a_reply_is_close_only_if_it_parts_at_a_near_tie(mac, server, faults, config, words):
    mac.configure(faults=[{"in": server, "arm": "unlocked", "do": do} for do in faults], **config)
    status = 0 if not words else 5 if "no_odds" in config else 1
    results = mac.json("run", *mac.serving(server), "--rounds", 2, "--samples", 1, status=status)
    assert results["output"] == (None if words else "close")
    if server == "ollama":
        reason = {0: "same-but-for-ties", 1: "shim-changes-output", 5: "output-differs"}[status]
        # Why it was no near tie has no name in the JSON.
        assert reason_of(results, "correct") == reason and (words or "") in details(results)["correct"]


def test_a_tie_that_both_timed_replies_took_alike_explains_nothing(mac):
    mac.configure(faults=[{"in": "ollama", "arm": "unlocked", "do": "rubbish-after-tie"}], early_tie=True)
    results = mac.json("run", *mac.serving("ollama"), "--rounds", 2, "--samples", 1, status=(0, 5))
    assert reasons(results)["correct"] == "race-not-explained"


def test_a_stock_that_only_rounds_otherwise_is_not_mended(mac):
    assert not any("shim fixes" in note for note in serve(mac, "ollama", ("stock", "near-tie"))["notes"])


def test_on_an_m5_the_replies_are_held_against_the_host_without_its_tensor_path(mac):
    mac.become_m5()
    results = mac.json("run", *mac.serving("ollama"), "--rounds", 1, "--samples", 1)
    assert (statuses(results)["correct"], results["checked_context"]) == ("pass", 8192)


def test_a_split_model_is_refused_for_ollama_before_anything_starts(mac):
    first, _ = (write(mac.folder / f"m-0000{part}-of-00002.gguf", b"GGUF") for part in (1, 2))
    assert "llama-gguf-split --merge" in mac.fails(2, "run", first, *mac.serving("ollama")[1:])
    assert not mac.sshd.logins()


def two_ollamas(mac):
    """The guest has the host's launcher, with other kernels."""
    options = mac.serving("ollama")
    write(mac.state / "lib/ollama/libggml-base.dylib", "the host's bottle")
    mac.install("server", mac.folder / "guest-brew/bin/ollama")
    write(mac.folder / "guest-brew/lib/ollama/libggml-base.dylib", "the guest's bottle")
    write(mac.sshd.home / ".zshenv", f"export PATH={mac.folder}/guest-brew/bin:$PATH\n")
    return options


def test_one_version_of_ollama_with_other_kernels_is_partial_and_doctor_says_so(mac):
    options = two_ollamas(mac)
    (finding,) = (f for f in mac.json("doctor", *options)["findings"] if f["subject"] == "ollama")
    assert "will be partial" in finding["detail"] and "copy the host's ollama" in finding["fix"]
    results = mac.json("run", *options, "--rounds", 1, "--samples", 1, "--out", "out")
    assert (results["verdict"], statuses(results)["pins"]) == ("partial", "unknown")
    build = next(pin for pin in manifest(mac.folder / "out")["pins"] if pin["what"] == "build")
    assert (build["reported"], list(build["files"])) == ("0.24.0", ["ollama", "lib/libggml-base.dylib"])


def test_two_versions_of_ollama_are_refused(mac):
    options = two_ollamas(mac)
    mac.configure(ollama={"guest": "0.23.1"})
    assert "the guest has version 0.23.1" in mac.fails(3, "run", *options)


def test_a_hardened_ollama_is_named_with_the_fix(mac):
    write(mac.state / "guest/codesign", "flags=0x10000(runtime)")
    findings = mac.json("doctor", *mac.serving("ollama"), status=3)["findings"]
    assert "Homebrew" in next(finding["fix"] for finding in findings if finding["subject"] == "guest ollama")


def rehearse(mp, server, *args, **options):
    lean = ("--rehearsal", "--workloads", "pp16,tg4", "--samples", 1)
    return mp.json("run", trained("smol-Q4_0"), "--serve", server, *lean, *args, **options)


@pytest.mark.more
@pytest.mark.parametrize("server", [every_case("llama-server"), "ollama"])
def test_a_real_server_over_ssh(mp, sshd, server):
    folder = real_llama() if server == "llama-server" else os.path.dirname(need_program("ollama"))
    path = f"{folder}:{os.environ['PATH']}"
    write(sshd.home / ".zshenv", f"export PATH={path}\n")
    builds = ("--llama", folder, "--guest-llama", folder) if server == "llama-server" else ()
    guest = sshd.guest
    results = rehearse(mp, server, *guest, *builds, "--rounds", 2, "--arms", "unlocked,host", env={"PATH": path})
    assert [workload["name"] for workload in results["workloads"]] == ["pp16", "tg4", "first token", "tg4 x4"]
    checks = ("pins", "same-work", "shim", "correct")
    assert [statuses(results)[name] for name in checks] == ["pass"] * 4, details(results)
    assert not list(sshd.home.glob(".ollama"))
    assert not list(mp.folder.glob("home/.ollama"))


@pytest.mark.more
@pytest.mark.parametrize("model", [every_case("smol-Q4_0"), every_case("gpt2-Q8_0")])
def test_the_real_ollama_goes_on_with_our_prompts(mp, model):
    path = f"{os.path.dirname(need_program('ollama'))}:{os.environ['PATH']}"
    options = ("--serve", "ollama", "--rehearsal", "--arms", "host", "--rounds", 1, "--workloads", "pp64,tg128")
    assert mp.json("run", trained(model), *options, env={"PATH": path})["workloads"][1]["arms"]["host"]["n"] == 3


FAILING_SERVER = """#!{python}
import http.server, os, socketserver, sys
if "--port" not in sys.argv:
    sys.exit()
print("pid", os.getpid(), "loading", file=sys.stderr, flush=True)
open("{pids}", "a").write(f"{{os.getpid()}}\\n")

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response({health})
        self.end_headers()

    def do_POST(self):
        {post}

    def log_message(self, *_):
        pass

socketserver.TCPServer.allow_reuse_address = True
socketserver.TCPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


def failing_server(mp, health, post):
    script = FAILING_SERVER.format(python=sys.executable, pids=mp.folder / "pids", health=health, post=post)
    model = write(mp.folder / "m.gguf", b"GGUF")
    folder = write(mp.folder / "build/llama-server", script, 0o755).parent
    return model, "--serve", "llama-server", "--rehearsal", "--llama", folder, "--arms", "host"


@pytest.mark.parametrize(
    ("health", "post", "words"),
    [(503, "pass", "hung"), (200, "os._exit(1)", "died"), (200, "self.send_error(500, 'no memory')", "HTTP 500")],
)
def test_a_failing_server_gives_its_last_lines(mp, health, post, words):
    error = mp.json("run", *failing_server(mp, health, post), "--timeout", 5, status=3)["error"]
    assert words in error
    assert "loading" in error
    wait_until(lambda: not any(map(is_alive, (mp.folder / "pids").read_text().split())), "the server to end")


def test_the_server_ends_with_a_killed_harness(mp):
    with mp.start("run", *failing_server(mp, 503, "pass")) as run:
        wait_until(lambda: (mp.folder / "pids").exists() and (mp.folder / "pids").read_text(), "the server")
        run.kill()
    wait_until(lambda: not is_alive(int((mp.folder / "pids").read_text())), "the server to end")


@pytest.mark.more
@pytest.mark.slow
@pytest.mark.parametrize(
    ("server", "context", "reason"), [("llama-server", 8192, None), ("ollama", 512, "context-only-close")]
)
def test_a_real_server_that_rounds_otherwise_is_close(mp, server, context, reason):
    """Only the unlocked arm has the shim's variable, and only its server gets flash attention. A close reply
    needs kernel tests, and Ollama has no program that runs them."""
    real = real_llama() / server if server == "llama-server" else need_program("ollama")
    switch = '[ -z "$LUME_METAL_APPLE_FAMILY_MAX" ] && on=0 || on=1'
    variables = "LLAMA_ARG_FLASH_ATTN=$on OLLAMA_FLASH_ATTENTION=$on"
    folder = write(mp.folder / "build" / server, f'#!/bin/sh\n{switch}\n{variables} exec {real} "$@"\n', 0o755).parent
    options = ("--workloads", "pp32,tg8", "--context", context, "--rounds", 2, "--arms", "unlocked,host")
    if server == "llama-server":
        write(folder / "llama-perplexity", f'#!/bin/sh\nexec {real_llama()}/llama-perplexity "$@"\n', 0o755)
        options += ("--llama", folder)
    path = {"PATH": f"{folder}:{os.environ['PATH']}"}
    results = rehearse(mp, server, *options, "--out", "out", env=path, timeout=900)
    guest, host = (
        json.loads((mp.folder / f"out/raw/context-{arm}-{context}.stdout").read_text())["reply"]
        for arm in ("unlocked", "host")
    )
    key = "logprobs" if server == "ollama" else "completion_probabilities"
    assert guest[key][0]["logprob"] != host[key][0]["logprob"]
    assert reasons(results).get("correct") == reason, details(results)
    assert (results["checked_context"] == context) == (reason is None)
