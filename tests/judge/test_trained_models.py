"""The output check, with the real llama.cpp and trained models doing the work under the stand-in Mac."""

import pytest
from support import (
    cause_of,
    details,
    edit,
    every_case,
    manifest,
    real_llama,
    reason_of,
    reasons,
    statuses,
    trained,
    write,
)


def run_real(mac, model, build="llama", *, instead=(), status=0, arms="stock,unlocked,host", rounds=3):
    """`instead` has further arguments for the unlocked arm's scorer."""
    mac.configure(real=str(real_llama(build)), instead={"unlocked": [str(word) for word in instead]})
    mac.model = trained(model)
    mac("models", "pin", "standin", mac.model, "--lock", mac.lock)
    mac.change_plan(workloads=[{"prompt": 32}], max_threads=1, samples=1, published=None, build=None, rounds=rounds)
    return mac.run("--arms", arms, status=status)


def damaged(mac, model, change):
    """Arguments for a copy in which `change` has been applied to one matrix of a middle layer."""
    import gguf  # only `make test-all` installs it

    weights = bytearray(trained(model).read_bytes())
    tensor = next(t for t in gguf.GGUFReader(trained(model)).tensors if t.name == "blk.5.ffn_down.weight")
    change(weights, tensor.data_offset)
    return "-m", write(mac.folder / "damaged.gguf", bytes(weights))


def zero_20_kb(weights, at):
    weights[at : at + 20480] = bytes(20480)


def zero_200_kb(weights, at):
    weights[at : at + 204800] = bytes(204800)


def nan_scale(weights, at):
    weights[at : at + 2] = b"\xff\x7f"


def flip_a_scale_bit(weights, at):
    weights[at] ^= 0x80


@pytest.mark.parametrize(
    ("model", "build"),
    [
        every_case("gpt2-Q4_0", "llama"),
        every_case("gpt2-Q8_0", "llama"),
        every_case("smol-Q4_0", "llama"),
        every_case("smol-Q8_0", "llama"),
        every_case("smol-Q8_0", "llama-b7423"),
        every_case("smol-Q8_0", "llama-b5649"),
    ],
)
def test_a_healthy_model_is_certified_as_identical(mac, model, build):
    results = run_real(mac, model, build)
    print(results["divergences"])
    assert (results["verdict"], results["output"]) == ("certified", "identical"), results["cause"]
    assert sum(path.stat().st_size for path in (mac.folder / "out").rglob("*")) < 2 << 20


@pytest.mark.parametrize(
    ("model", "change", "allowed"),
    [
        every_case("smol-Q4_0", zero_20_kb, {"pass", "unknown"}),
        every_case("smol-Q4_0", zero_200_kb, {"fail", "unknown"}),
        every_case("smol-Q8_0", nan_scale, {"fail"}),
        every_case("smol-Q8_0", flip_a_scale_bit, {"pass", "unknown"}),
    ],
)
def test_damage_in_the_unlocked_arm_is_never_identical(mac, model, change, allowed):
    results = run_real(
        mac, model, instead=damaged(mac, model, change), status=(0, 1, 5), arms="unlocked,host", rounds=1
    )
    print(statuses(results)["correct"], results["divergences"])
    assert statuses(results)["correct"] in allowed
    assert results["output"] != "identical"


@pytest.mark.parametrize(
    "flags", [every_case(("-ub", 16)), every_case(("-fa", "on"))], ids=["8 bits against floats", "flash attention"]
)
def test_a_guest_that_only_rounds_otherwise_certifies(mac, flags):
    results = run_real(mac, "smol-Q4_0", instead=flags)
    print(results["divergences"])
    assert (results["verdict"], results["output"]) == ("certified", "close"), results["cause"]


@pytest.mark.parametrize(("model", "correct"), [every_case("smol-Q4_0", "pass"), every_case("gpt2-Q4_0", "unknown")])
def test_with_no_host_a_healthy_model_is_never_rejected(mac, model, correct):
    results = run_real(mac, model, arms="stock,unlocked", rounds=1, status=(0, 5))
    print(results["divergences"])
    assert statuses(results)["correct"] == correct


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [("last-bit", 0, None), ("drift", 5, "unlike-the-host"), ("garbage", 1, "far-from-host")],
)
def test_twins_that_differ_are_run_again_and_judged_by_how_far(mac, fault, status, reason):
    mac.give_model_types()
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-perplexity", "do": fault}])
    results = mac.run("--rounds", 1, status=status)
    assert (reasons(results).get("correct"), results["output"]) == (reason, None if reason else "close")
    assert models_scored(mac).count("model.gguf") == 2 * 4 + 1


def models_scored(mac):
    return [call["argv"][2].rpartition("/")[2] for call in mac.calls("llama-perplexity") if call["arm"] == "unlocked"]


LAST_BIT = {"arm": "unlocked", "in": "llama-perplexity", "do": "last-bit", "models": "model"}


def test_the_probes_of_the_models_own_types_decide_whether_it_is_close(mac):
    mac.give_model_types(("blk.0.attn_q.weight", 14), ("blk.0.ffn_up_exps.weight", 12))
    mac.configure(faults=[LAST_BIT, {**LAST_BIT, "do": "drift", "models": "Q6_K."}])
    results = mac.run("--rounds", 1, status=5)
    assert reason_of(results, "correct", "Q6_K") == "probe-differs" and "experts" not in details(results)["correct"]
    assert set(models_scored(mac)) == {"model.gguf", "Q4_K-experts.gguf", "Q6_K.gguf"}


def test_a_type_with_no_probe_is_never_close(mac):
    mac.give_model_types(("blk.0.attn_q.weight", 2), ("output.weight", 40))
    mac.configure(faults=[LAST_BIT])
    assert reasons(mac.run("--rounds", 1))["correct"] == "type-not-probed"


def test_a_fault_in_a_batch_that_is_no_multiple_of_32_is_seen(mac):
    ragged = 'def perplexity(faults):\n    faults = {"wrong"} if ARM == "unlocked" and int(option("-ub")) % 32 > 8 else faults\n'
    edit(mac.llama / "llama-perplexity", "def perplexity(faults):\n", ragged)
    assert "batched-ub45" in mac.run("--rounds", 1, status=1)["cause"]


def test_a_scorer_that_read_a_settings_file_does_not_reject_the_shim(mac):
    mac.give_model_types()
    line = 'def perplexity(faults):\n    GUEST or log("using config file: /etc/llama.cpp/config.ini")\n'
    edit(mac.llama / "llama-perplexity", "def perplexity(faults):\n", line)
    mac.configure(faults=[{**LAST_BIT, "do": "garbage"}])
    assert cause_of(mac.run("--rounds", 1, status=5), "config.ini") == "settings-file-read"


def scored(mac, *faults, status=0):
    """Each fault is its arms, its name, and any calls."""
    each = [{"in": "llama-perplexity", "arm": arm, "do": do, **({"calls": c} if c else {})} for arm, do, *c in faults]
    mac.configure(faults=each)
    return mac.run("--rounds", 1, status=status)


@pytest.mark.parametrize("fault", ["garbage", "nan"])
def test_the_shim_that_mends_stock_is_not_rejected(mac, fault):
    results = scored(mac, ("stock", fault))
    assert (statuses(results)["correct"], results["checked_context"]) == ("pass", 512)
    assert any(note.startswith("The shim fixes the output") for note in results["notes"])


def test_a_host_far_from_the_cpu_with_an_identical_guest_is_unknown(mac):
    results = scored(mac, ("stock unlocked host", "garbage-on-gpu"), status=5)
    assert statuses(results)["correct"] == "unknown"
    assert reason_of(results, "correct") == "host-far-from-cpu"


@pytest.mark.parametrize(("calls", "status"), [((1,), "unknown"), ((1, 2), "fail")])
def test_a_nan_is_run_again_before_anyone_is_blamed(mac, calls, status):
    assert statuses(scored(mac, ("unlocked", "nan", *calls), status=1 if status == "fail" else 5))["correct"] == status


def test_the_cpu_reference_is_made_once(mac):
    for name in ("first", "second"):
        mac("run", *mac.options(), "--rounds", 1, "--out", name)
    assert sum("none" in call["argv"] for call in mac.calls("llama-perplexity")) == 2
    assert any(proof.get("cached") for proof in manifest(mac.folder / "second")["proofs"])


def test_a_context_past_the_texts_end_is_unknown(mac):
    mac.change_plan(rounds=1, workloads=[{"prompt": 4096}])
    assert "2304" in details(mac.run())["correct"]


def test_an_m5_host_is_a_twin_without_its_tensor_path(mac):
    mac.become_m5()
    results = mac.run()
    assert results["verdict"] == "certified"
    on_device = [call for call in mac.calls("llama-perplexity") if call["arm"] == "host" and "none" not in call["argv"]]
    assert ["GGML_METAL_TENSOR_DISABLE" in call["env"] for call in on_device] == [True, False] * 4
    assert any("tensor" in note for note in results["notes"])


def test_a_full_disk_is_named_at_once(mac):
    write(mac.state / "host/room", "500\n")
    mac.model.write_bytes(b"GGUF")
    mac("models", "pin", "standin", mac.model, "--lock", mac.lock)
    assert "checking the output needs" in mac.run(status=3)["error"]
    assert not mac.calls("llama-perplexity")
