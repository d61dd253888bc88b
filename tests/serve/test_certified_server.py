"""Certifying a server as people run it, and then serving or repeating what was certified."""

import json
import plistlib
import re
import shutil
import struct
import sys
import urllib.request
import zlib

import pytest
from servers import free_port, serving
from support import (
    BUILD,
    LAUNCH,
    ROOT,
    TOOLS,
    add_flag,
    details,
    every_case,
    files_of,
    fixture,
    manifest,
    real_llama,
    reason_of,
    redo_sums,
    sha256,
    shell,
    statuses,
    trained,
    write,
)

LEAN = ("--rehearsal", "--rounds", 2, "--samples", 1, "--workloads", "pp32,tg12", "--arms", "unlocked,host")


def larger(name, kind="Q8_0"):
    shell(sys.executable, ROOT / "tests/trained.py", TOOLS, name)
    return trained(f"{name}-{kind}")


def picture(path):
    """A red disc on white."""
    rows = b"".join(
        b"\0" + b"".join(b"\xe0\x10\x10" if (x - 64) ** 2 + (y - 64) ** 2 < 1600 else b"\xff" * 3 for x in range(128))
        for y in range(128)
    )
    chunks = [b"IHDR" + struct.pack(">2I5B", 128, 128, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"]
    return write(
        path,
        b"\x89PNG\r\n\x1a\n"
        + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks),
    )


def unscored_build(folder, script='exec "$REAL" "$@"'):
    """The real llama-server without a scorer beside it, since other tests have the logits."""
    write(folder / "llama-server", f"#!/bin/sh\nREAL={real_llama()}/llama-server\n{script}\n", 0o755)
    return "--llama", folder


def streamed_chat(url, **headers):
    body = {
        "model": "m",
        "stream": True,
        "temperature": 0,
        "max_tokens": 12,
        "messages": [{"role": "user", "content": "What is the capital of France?"}],
    }
    request = urllib.request.Request(
        f"{url}/v1/chat/completions", json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
    )
    events = [json.loads(line[5:]) for line in urllib.request.urlopen(request) if line.startswith(b"data: {")]
    assert len(events) > 3
    return "".join(choice["delta"].get("content") or "" for event in events for choice in event["choices"])


@pytest.mark.more
@pytest.mark.parametrize("model", [every_case("smol"), every_case("smol360")])
def test_a_real_drafter_is_measured_and_then_served(mp, sshd, model):
    build = ("--llama", real_llama()) if model == "smol360" else unscored_build(mp.folder / "build")
    words = ("-md", trained("smol-Q4_0"), "--spec-type", "draft-simple", "-c", 2048, "--api-key", "k3y-of-mine")
    options = ("--serve", "llama-server", *LEAN, *sshd.guest, *build, "--out", "out")
    results = mp.json("run", larger(model), *options, "--", *words, timeout=1200)
    accepted = next(workload for workload in results["workloads"] if workload["name"] == "accepted")
    assert 0.2 < accepted["arms"]["unlocked"]["median"] <= 1
    assert statuses(results)["correct"] == ("pass" if model == "smol360" else "unknown")
    assert sha256(trained("smol-Q4_0")) in json.dumps(manifest(mp.folder / "out")["pins"])
    assert not any(b"k3y-of-mine" in text for text in files_of(mp.folder / "out").values())
    with serving(mp, "out", *sshd.guest, "--port", free_port()) as served:
        assert "Paris" in streamed_chat(served.url, Authorization="Bearer k3y-of-mine")


def projectors(folder, model):
    """The model, its projector, and a copy of the projector with one row in 32 of its last matrix zeroed."""
    import gguf
    from trained import random_projector

    if model == "vlm":
        weights, sound = larger(model), trained("vlm-projector")
    else:
        weights, sound = trained("smol-Q4_0"), folder / "projector.gguf"
        random_projector(sound, seed=1)
    damaged = shutil.copy(sound, folder / "damaged.gguf")
    (matrix,) = (t for t in gguf.GGUFReader(damaged, "r+").tensors if re.match(r"mm\.(model\.fc|input_proj)", t.name))
    matrix.data[::32] = 0
    return weights, sound, damaged


# The real server, which reads another projector in the unlocked arm than the one that was pinned.
SWAP = """for word; do
    shift
    [ "${{previous-}}" != --mmproj ] || [ -z "${{LUME_METAL_APPLE_FAMILY_MAX-}}" ] || word={}
    set -- "$@" "$word"
    previous=$word
done
exec "$REAL" "$@"
"""


def show_picture(mp, sshd, weights, projector, *options, status=0):
    image = picture(mp.folder / "a disc.png")
    lean = (*LEAN, "--workloads", "pp8,tg10")
    options = ("--serve", "llama-server", *lean, *sshd.guest, *options, "--image", image, "--out", "out")
    return mp.json("run", weights, *options, "--", "--mmproj", projector, "-t", 1, status=status)


def reply_to_picture(mp, arm):
    sample = json.loads((mp.folder / f"out/raw/round01-{arm}.stdout").read_text())
    return sample["picture"]["choices"][0]["message"]["content"]


def assert_the_picture_was_measured(mp, results, projector):
    image = results["workloads"][-1]
    assert (image["name"], image["unit"], image["better"], image["arms"]["unlocked"]["n"]) == (
        "image",
        "ms",
        "lower",
        2,
    )
    pins = json.dumps(manifest(mp.folder / "out")["pins"])
    assert sha256(projector) in pins and sha256(mp.folder / "a disc.png") in pins


@pytest.mark.slow
def test_a_real_vision_model_sees_the_picture_alike_in_both_arms(mp, sshd):
    weights, projector, _ = projectors(mp.folder, "vlm")
    results = show_picture(mp, sshd, weights, projector, "--llama", real_llama())
    assert_the_picture_was_measured(mp, results, projector)
    assert statuses(results)["correct"] == "pass" and "circ" in reply_to_picture(mp, "unlocked")


@pytest.mark.slow
def test_a_server_is_served_without_the_picture_that_it_was_shown(mp, sshd):
    weights, projector, _ = projectors(mp.folder, "smol")
    show_picture(mp, sshd, weights, projector, *unscored_build(mp.folder / "build"), "--rounds", 1)
    (mp.folder / "a disc.png").unlink()
    with serving(mp, "out", *sshd.guest, "--port", free_port()) as served:
        assert json.load(urllib.request.urlopen(f"{served.url}/props"))["modalities"]["vision"]


@pytest.mark.more
@pytest.mark.parametrize("model", [every_case("smol"), every_case("vlm")])
def test_a_damaged_projector_in_the_unlocked_arm_is_caught(mp, sshd, model):
    weights, projector, damaged = projectors(mp.folder, model)
    build = unscored_build(mp.folder / "build", SWAP.format(damaged))
    results = show_picture(mp, sshd, weights, projector, *build, "--arms", "stock,unlocked,host", status=1)
    assert_the_picture_was_measured(mp, results, projector)
    assert reply_to_picture(mp, "stock") == reply_to_picture(mp, "host") != reply_to_picture(mp, "unlocked")
    assert statuses(results)["correct"] == "fail" and "the reply to picture request 1" in details(results)["correct"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--", "--port", 1), "leave out the server's --port"),
        (("--", "--host=0.0.0.0"), "leave out the server's --host"),
        (("--", "-m", "other.gguf"), "leave out the server's -m"),
        (("--", "--hf_repo", "a/b"), "what the server downloads is not pinned"),
        (("--", "--gpt-oss-20b-default"), "what the server downloads is not pinned"),
        (("--", "--slot-save-path", "slots"), "an absolute path"),
        (("--image", ".", "--", "--mmproj", "disc.png"), "is not a picture"),
        (("--image", "photo.png", "--", "--mmproj", "disc.png"), "sips -s format png"),
        (("--image", "disc.png"), "--image needs a projector"),
        (("--image", "absent.png", "--", "--mmproj", "disc.png"), "absent.png; check the path"),
        (("--serve", "ollama", "--", "-c", 4096), "Ollama takes no arguments"),
    ],
)
def test_arguments_that_the_harness_cannot_pass_on_are_refused_by_name(mp, words, said):
    picture(mp.folder / "disc.png")
    write(mp.folder / "photo.png", b"\0\0\0\x18ftypheic")  # renamed, and not converted
    assert said in mp.fails(2, "run", "tinyllama", "--serve", "llama-server", "--guest", "vm", "--dry-run", *words)


def test_a_drafter_that_never_drafts_is_not_the_work_asked_for(mac):
    mac.remove_scorer()
    assert "never drafted" in mac.fails(3, "run", *mac.serving("llama-server"), "--", "-md", mac.model)


def test_a_plan_keeps_its_settings_as_a_servers(mp):
    plan = {
        "name": "p",
        "model": "tinyllama",
        "build": "b10167",
        "rounds": 4,
        "flags": {"-fa": 1, "-ctk": "q8_0", "--delay": 1},
    }
    plan["workloads"] = [{"prompt": 64}, {"generate": 16}]
    done = mp(
        "run", write(mp.folder / "p.json", plan), "--serve", "llama-server", "--guest", "vm", "--dry-run", "--json"
    )
    shown = json.loads(done.stdout)
    assert len(shown["rounds"]) == 4 and "can't use these settings of the plan p: --delay" in done.stderr
    assert re.search(" 208 -- .*-fa on -ctk q8_0$", " ".join(shown["commands"][0]["argv"]))


def test_a_context_too_small_for_its_slots_is_refused(mp):
    run = ("run", "tinyllama", "--serve", "llama-server", "--guest", "vm", "--dry-run", "--", "-c", 2048)
    assert "add -np 1" in mp(*run, status=2).stderr
    assert "add -np 1" in mp(*run, "-kvu", status=2).stderr
    assert "-np 1" in mp(*run, "-np", 1).stdout
    assert "-c 2048" in mp(run[0], "--workloads", "pp32,tg12", *run[1:]).stdout


def test_the_output_check_repeats_the_arithmetic_or_names_what_it_cannot(mac):
    words = ("--cache-type-k", "f16", "-ctk", "q8_0", "--rope-scale", 2, "--jinja", "--brand-new-kernel")
    results = mac.json("run", *mac.serving("llama-server"), "--rounds", 2, "--arms", "unlocked,host", "--", *words)
    assert "--brand-new-kernel" in details(results)["correct"]
    assert all({"q8_0", "--rope-scale"} <= set(call["argv"]) for call in mac.calls("llama-perplexity"))


def test_a_scaled_adapter_is_scored_whole_and_each_scale_has_its_own_reference(mac):
    adapter = write(mac.folder / "lora.gguf", b"GGUF adapter")
    run = ("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--arms", "unlocked,host")
    references = []
    for number, words in enumerate(([f"{adapter}:1.0"], [f"{adapter}:0.5"], [f"{adapter}:0.5"], [adapter, 0.25])):
        mac(*run, "--out", number, "--", "--lora-scaled", *words, "--jinja")
        references.append(sum("-dev" in call["argv"] for call in mac.calls("llama-perplexity")))
    assert references == [references[0] * made for made in (1, 2, 2, 3)] and references[0]
    assert mac.calls("llama-perplexity")[-1]["argv"][-3::2] == ["--lora-scaled", "0.25"]


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("words", "status"),
    [
        (("-cmoe",), "unknown"),
        (("--n_cpu_moe", 2), "unknown"),
        (("-ot", "ffn_.*=CPU"), "unknown"),
        (("-nkvo",), "unknown"),
        (("-ngl", 5, "-lv", 1), "unknown"),
        (("-ngl", "auto", "-lv", 1), "unknown"),
        (("-ngl", -1, "-lv", 1), "unknown"),
        (("-ngl", "auto"), "pass"),
        (("-devd", "none"), "unknown"),
        (("-ncmoe", 0, "-ngl", 99), "pass"),
    ],
)
def test_a_flag_that_leaves_work_on_the_cpu_is_seen_without_the_log(mac, words, status):
    mac.remove_scorer()
    results = mac.json("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--", *words)
    assert statuses(results)["gpu"] == status
    assert (reason_of(results, "gpu") == "cpu-was-asked-for") == (status == "unknown")


def test_a_context_that_shrank_to_fit_one_machine_is_not_the_same_work(mac):
    mac.remove_scorer()
    mac.configure(faults=[{"arm": "stock unlocked", "in": "llama-server", "do": "shrinks-context"}])
    run = ("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--", "-c", 0)
    results = mac.json(*run, status=1)
    assert statuses(results)["same-work"] == "fail" and reason_of(results, "same-work", "context") == "setting-differs"


def test_a_fit_that_may_have_moved_work_or_shrunk_the_context_unseen_is_a_doubt(mac):
    mac.remove_scorer()
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-server", "do": "short-of-memory"}])
    run = ("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--")
    assert reason_of(mac.json(*run, "-ngl", "auto"), "gpu", "-ngl") == "cpu-was-asked-for"
    assert reason_of(mac.json(*run, "-ngl", "auto", "--gpu-layers", 99), "gpu") != "cpu-was-asked-for"
    assert reason_of(mac.json(*run, "-c", 0, "-lv", 1), "same-work") == "context-not-logged"


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("tokens", "correct"),
    [(["A", " red", " disc"], "pass"), (["G"] * 12, "unknown"), ([" the"] * 12, "unknown"), (["I"], "unknown")],
)
def test_a_reply_of_one_token_does_not_vouch_for_a_projector(mac, tokens, correct):
    mac.configure(picture=tokens)
    run = ("run", *mac.serving("llama-server"), "--rounds", 2, "--samples", 1, "--arms", "unlocked,host")
    results = mac.json(*run, "--image", picture(mac.folder / "disc.png"), "--", "--mmproj", mac.model)
    assert statuses(results)["correct"] == correct


@pytest.mark.slow
def test_many_slots_each_get_room_in_the_real_server(mp):
    write(mp.folder / "16", "left by a mistyped redirection")
    options = (*LEAN, "--rounds", 1, "--workloads", "pp300,tg4", "--arms", "host", *unscored_build(mp.folder / "build"))
    words = ("-np", 16, "-t", 1, "--spec-default")
    results = mp.json("run", trained("smol-Q4_0"), "--serve", "llama-server", *options, "--", *words)
    assert results["workloads"][0]["arms"]["host"]["n"] == 1


def test_ollama_gets_the_users_own_number_of_slots(mac):
    mac("run", *mac.serving("ollama"), "--rounds", 1, "--samples", 1, "--env", "OLLAMA_NUM_PARALLEL=1")
    assert {call["env"]["OLLAMA_NUM_PARALLEL"] for call in mac.calls("ollama")} == {"1"}


@pytest.mark.more
def test_the_real_server_keeps_flash_attention_off_where_llama_bench_had_it_off(mp):
    options = (*LEAN, "--rounds", 1, "--workloads", "pp8,tg4", *unscored_build(mp.folder / "build"))
    write(mp.folder / "build/llama-bench", f'#!/bin/sh\nexec {real_llama()}/llama-bench "$@"\n', 0o755)
    mp("run", trained("smol-Q4_0"), *options, "--out", "out")
    with serving(mp, "out", "--port", free_port()) as served:
        assert re.search("flash_attn += disabled", served.log.read_text())


@pytest.mark.parametrize("server", [False, True])
def test_a_variable_that_stands_for_a_flag_is_not_certified(mac, server):
    work = mac.serving("llama-server") if server else mac.options()
    done = mac("run", *work, "--quick", "--env", "LLAMA_ARG_UBATCH=8", "--json")
    results = json.loads(done.stdout)
    assert results["verdict"] == "partial"
    assert reason_of(results, "correct", "LLAMA_ARG_UBATCH") == "variable-not-scored"
    assert "so the run will be partial" in done.stderr


@pytest.mark.parametrize("flag", ["-t", "--threads-batch"])
def test_a_server_with_more_threads_than_cores_is_not_certified(mac, flag):
    mac.remove_scorer()
    results = mac.json("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--", flag, 64)
    assert statuses(results)["same-work"] == "unknown" and reason_of(results, "same-work", "threads") == "over-limit"


def test_attention_is_scored_as_it_was_timed_in_any_spelling(mac):
    run = ("run", *mac.serving("llama-server"), "--rounds", 1, "--samples", 1, "--arms", "unlocked,host")
    mac(*run, "--out", "plain")
    mac(*run, "--out", "out", "--", "-fa", "disabled")
    scored = [" ".join(proof["argv"]) for proof in manifest(mac.folder / "out")["proofs"] if proof["kind"] == "logits"]
    assert scored and all("-fa off" in line for line in scored)
    assert [run["label"] for run in mac.json("compare", "plain", "out")["bundles"]] == ["plain", "-fa disabled"]


def options_in_help(program):
    """Each option's spellings, and whether it takes a value."""
    rows = re.findall(r"^((?:-[-\w.]+, +)*-[-\w.]+)( \S)?", shell(program, "--help"), re.M)
    return [(re.split(", +", row), bool(value)) for row, value in rows if not row.startswith("---")]


@pytest.mark.more
@pytest.mark.parametrize("build", ["llama-b12651", every_case("llama-b10454"), "llama", "llama-b7423", "llama-b5649"])
def test_every_flag_of_a_real_server_has_one_row(build):
    options = options_in_help(real_llama(build) / "llama-server")
    of_scorer = {flag for flags, _ in options_in_help(real_llama(build) / "llama-perplexity") for flag in flags}
    assert len(options) > 100
    for flags, takes_value in options:
        for flag, line in zip(flags, shell(BUILD / "unit/flag_kinds", *flags).splitlines(), strict=True):
            rows, effect, value = line.split()
            assert rows == "1", f"{flag} has {rows} rows in llama_flags.def"
            assert value in ("either", "value" if takes_value else "none"), flag
            assert effect != "repeated" or flag in of_scorer, flag


def test_doctor_warns_of_a_flag_that_cannot_be_certified(mac):
    doctor = ("doctor", *mac.serving("llama-server"), "--json", "--", "--cache-type-k-draft", "q8_0", "-sm")
    assert "can't repeat -sm" in mac(*doctor, "row").stdout
    assert "can't repeat" not in mac(*doctor, "none", "--device", "MTL0").stdout
    assert "-cmoe leaves work on the CPU" in mac(*doctor, "none", "-cmoe").stdout


def test_a_resumed_repeat_is_still_compared_with_its_bundle(mac):
    mac.remove_scorer()
    mac.run()
    mac.configure(faults=[{"arm": "host", "do": "crash"}])
    mac("run", "out", "--out", "again", status=3)
    mac.configure()
    assert mac.json("run", "--resume", "again")["comparison"]["against"] == str(mac.folder / "out")


def test_doctor_takes_a_servers_arguments(mac):
    shown = mac("doctor", *mac.serving("llama-server"), "--", "-c", 8192).stdout
    assert shown.rstrip().endswith("--serve llama-server -- -c 8192`")
    assert "leave out the server's --port" in mac.fails(2, "doctor", *mac.serving("llama-server"), "--", "--port", 1)


@pytest.mark.parametrize("workloads", ["pp2048,tg128@d1024", "tg8,pp16", "pp32"])
def test_workloads_that_a_server_cannot_time_are_refused_in_the_options_own_spelling(mp, workloads):
    run = ("run", "tinyllama", "--serve", "llama-server", "--guest", "vm", "--dry-run", "--workloads", workloads)
    assert "Write --workloads pp512,tg128" in mp.fails(2, *run)


@pytest.mark.slow
def test_the_real_server_says_why_a_drafter_of_another_vocabulary_never_drafts(mp):
    """The key shows that one from a variable is sent with each request."""
    options = (*LEAN, *unscored_build(mp.folder / "build"), "--env", "LLAMA_API_KEY=k3y-of-mine")
    words = ("-md", trained("gpt2-Q4_0"), "--spec-type", "draft-simple", "-t", 1)
    said = mp.fails(3, "run", trained("smol-Q4_0"), "--serve", "llama-server", *options, "--", *words)
    assert "choose a drafter with the model's vocabulary" in said


def test_a_build_with_no_server_is_not_offered_for_serving(mac):
    assert "Next: share this result" in mac("run", *mac.options(), "--out", "out").stdout


def test_serve_refuses_what_is_not_as_certified(mac):
    mac.install("server", mac.llama / "llama-server")
    shown = mac("run", *mac.options("lume:private-vm"), "--out", "out").stdout
    assert shown.splitlines()[-1].strip() == f"Next: serve it: metalproof serve {mac.folder}/out"
    with serving(mac, "out", "--port", free_port()) as served:
        assert urllib.request.urlopen(f"{served.url}/health").status == 200
    assert not (mac.state / "vm/running").exists()
    job = plistlib.loads(mac("serve", "out", "--launchd", "--", "-c", 8192).stdout.encode())
    assert job["KeepAlive"] and job["ProgramArguments"][1:3] + job["ProgramArguments"][-2:] == [
        "serve",
        f"{mac.folder}/out",
        "-c",
        "8192",
    ]
    assert "leave out the server's --port" in mac.fails(2, "serve", "out", "--launchd", "--", "--port", 1)

    mac.configure(faults=[{"arm": "unlocked", "in": "llama-server", "do": "ignore-shim"}])
    assert "did not work in the server" in mac.fails(3, "serve", "out")
    mac.configure(faults=[{"arm": "unlocked", "in": mac.probe.name, "do": "ineffective"}])
    assert "does not report the capabilities" in mac.fails(3, "serve", "out")
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-server", "do": "part"}])
    assert "not wholly offloaded" in mac.fails(3, "serve", "out")
    mac.configure()
    write(mac.state / "guest/sw_vers", "ProductVersion: 27.0\nBuildVersion: 26A1\n")
    write(mac.llama / "llama-server", (mac.llama / "llama-server").read_text() + "\n")
    assert "the llama-server (" in mac.fails(3, "serve", "out")
    write(mac.llama / "libllama.dylib", "newer")
    said = mac.fails(3, "serve", "out")
    assert "the build (" in said and "the guest's OS (" in said and "metalproof run out --guest lume:private-vm" in said
    assert "the model (" in mac.fails(3, "serve", "out", "--model", write(mac.folder / "other.gguf", b"GGUF other"))
    with serving(mac, "out", "--force", "--port", free_port()):
        assert "not what was certified" in (mac.folder / "served.log").read_text()

    again = mac("run", "out", "--rounds", 1, "--out", "short").stdout
    assert "guest OS: macOS 26.5.2" in again and again.splitlines()[-1].endswith(
        "--arms stock,unlocked,host --rounds 3"
    )
    mac("run", "out", "--rounds", 1, "--arms", "stock,host", "--out", "no-shim")
    said = mac.fails(1, "serve", "no-shim")
    assert "does not show that the shim works" in said and "run no-shim --arms stock,unlocked,host" in said


def test_only_a_bundle_that_this_cache_sealed_is_acted_on(mp):
    marker = mp.folder / "ran"
    write(mp.folder / "in.txt", "4")
    script = write(mp.folder / "w.sh", f'cat "$1"; : >{marker}')
    mp("run", "--rehearsal", "--rounds", 1, "--out", "out", "--", "N=1", LAUNCH, "sh", script.name, "in.txt")
    again = mp.json("run", "out", "--arms", "host", "--out", "again")
    assert again["comparison"]["against"] == "out" and (mp.folder / "again/raw/round01-host.stdout").read_text() == "4"
    assert manifest(mp.folder / "again")["request"] == manifest(mp.folder / "out")["request"]
    assert "nothing to serve" in mp.fails(2, "serve", "out")
    marker.unlink()
    write(mp.folder / "in.txt", "5")
    assert re.search("in.txt has changed since .* type the command again", mp.fails(3, "run", "out"))
    shutil.rmtree(mp.cache)
    for args in (("run", "out"), ("serve", "out", "--force")):
        assert re.search(r"metalproof run --env N=1 --rehearsal -- \S+ sh w.sh in.txt", mp.fails(1, *args))
    assert not marker.exists()


@pytest.mark.parametrize("engine", ["llama-bench", "llama-server", "command"])
def test_a_dry_run_prints_what_a_run_runs(mac, engine):
    mac.remove_scorer()
    mac.change_hardware("host", cores=8, gibibytes=64)
    args = {
        "llama-bench": lambda: mac.options(),
        "llama-server": lambda: (*mac.serving(engine), "--", "--mmproj", mac.model),
        "command": lambda: (*mac.guest, "--", mac.script("work", "echo 4"), mac.model, "out/x.png"),
    }[engine]()
    foreseen = mac.json("run", "--rounds", 1, "--dry-run", *args)["commands"]
    mac("run", "--rounds", 1, "--out", "out", *args)

    def plain(words):
        return [
            re.sub(r"^(\w+=)*.*/(staged/|link\d+/|trial/|work$|model.gguf$)", r"\2", word).split("/")[-1]
            for word in words
        ]

    ran = {trial["arm"]: trial for trial in manifest(mac.folder / "out")["trials"]}
    for command in foreseen:
        assert plain(command["argv"]) == plain(ran[command["arm"]]["argv"])
        assert plain(command["env"]) == plain(ran[command["arm"]]["env"])


@pytest.mark.parametrize("words", [("--spec-synth-len", 3), ("--spec_synth_rates=0.5",), ("--rpc", "other:1")])
def test_a_flag_that_voids_the_replies_is_refused_by_name(mac, words):
    assert "leave out the server's --" in mac.fails(2, "run", *mac.serving("llama-server"), "--", *words)


def test_a_sealed_plan_with_a_flag_that_is_refused_today_still_opens(mp):
    bundle = fixture(3, "llama-server", mp.folder)
    add_flag(bundle, "--spec-synth-len", "3")
    redo_sums(bundle)
    (found,) = mp.json("verify", bundle)["bundles"]
    assert (found["intact"], found["verdict"]) == (True, "partial") and "--spec-synth-len" in found["detail"]


def test_a_flag_is_known_by_its_exact_name_alone(mac):
    doctor = ("doctor", *mac.serving("llama-server"), "--")
    assert "can't repeat --spec-draft-novelty" in mac(*doctor, "--spec-draft-novelty").stdout
    assert "-mmdev leaves work on the CPU" in mac(*doctor, "-mmdev", "none").stdout
    assert "on the CPU" not in mac(*doctor, "-mmdev", "none", "--mmproj-device", "MTL0").stdout


def test_a_prompt_too_long_for_an_argument_is_sent_whole(mac):
    lean = ("--arms", "unlocked", "--rounds", 1, "--samples", 2, "--workloads", "pp32768,tg8")
    mac.remove_scorer()
    mac("run", *mac.serving("llama-server"), *lean)
    prompts = [json.loads(line)["prompt"].split() for line in (mac.state / "requests").read_text().splitlines()]
    assert len({words[0] for words in prompts}) == len(prompts) == 13 and all(len(words) > 32740 for words in prompts)
