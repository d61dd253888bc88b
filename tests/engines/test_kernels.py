"""`run kernels`: every type and shape, on generated models."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from support import (
    BUILD,
    ROOT,
    details,
    every_case,
    fixture,
    manifest,
    real_llama,
    reason_of,
    reasons,
    shell,
    software_gpu,
    statuses,
    wait_until,
    write,
)

TYPES = """F32 F16 BF16 Q8_0 Q4_0 Q4_1 Q5_0 Q5_1 Q2_K Q3_K Q4_K Q5_K Q6_K IQ1_S IQ1_M IQ2_XXS IQ2_XS IQ2_S IQ3_XXS IQ3_S
IQ4_NL IQ4_XS MXFP4 Q1_0 Q2_0 TQ2_0"""
KERNELS = [name + kind for name in TYPES.split() for kind in ("", " experts")]

# The real scorer, which takes a damaged copy of a model in the unlocked arm. It repeats itself to the bit, so what
# it gave once for the same bytes and flags is given again.
SCORER = """#!/bin/sh
[ "$1" = -m ] || exec {real} "$@"
model=$2 shimmed=$LUME_METAL_APPLE_FAMILY_MAX
unset LD_PRELOAD
shift 2
[ -z "$shimmed" ] || [ ! -f "{damaged}/${{model##*/}}" ] || model={damaged}/${{model##*/}}
flags='' previous=''
for word; do
    case $word in /*) ;; *) flags="$flags $word" ;; esac
    [ "$previous" != --kl-divergence-base ] || logits=$word
    previous=$word
done
kept={kept}/$(echo "$flags" | cat - "$model" | cksum | tr ' ' -)
if [ ! -f "$kept" ]; then
    {real} -m "$model" "$@" 2>"$kept.log" || exit
    cp "$logits" "$kept"
fi
cat "$kept.log" >&2 && cp "$kept" "$logits"
"""


def named(results, status):
    return [kernel["name"] for kernel in results["kernels"] if kernel["status"] == status]


def kernels(mac, *args, status=0):
    return mac.json("run", "kernels", *mac.guest, "--llama", mac.llama, *args, status=status)


def fault(do, *models, arm="unlocked"):
    return {"arm": arm, "in": "llama-perplexity", "do": do, "models": models}


def test_the_lock_pins_what_the_writer_makes():
    pinned = json.loads((ROOT / "models.lock").read_text())["models"]["kernels"]["files"]
    assert pinned == json.loads("{" + shell(BUILD / "unit/pin_kernels") + "}")
    assert sum(file["size"] for file in pinned.values()) <= 150e6


@pytest.mark.slow
def test_a_guest_that_rounds_to_8_bits_passes_against_a_host_that_uses_floats(mac):
    """Small batches also make the CPU sum attention in 16 bits, which a long context shows: see measurements.md."""
    mac.configure(real=str(real_llama()), instead={"unlocked": ["-ub", "16"]}, spared="4352")
    with mac.start("run", "kernels", *mac.guest, "--llama", mac.llama, "--json") as run:
        results = json.loads(run.communicate()[0])
    print({kernel["name"]: max(shape["error"] or 0 for shape in kernel["shapes"]) for kernel in results["kernels"]})
    assert (results["verdict"], results["output"]) == ("certified", "close"), results["cause"]
    assert named(results, "not run") == ["Q2_0", "Q2_0 experts"], "which that build lacks"


@pytest.mark.slow
def test_every_kernel_on_real_vulkan(mp):
    """On Mesa's device, cooperative matrices are wrong and 16-bit floats are too coarse: see measurements.md."""
    variables = ("GGML_VK_VISIBLE_DEVICES=0", "GGML_VK_DISABLE_COOPMAT=1", "GGML_VK_DISABLE_F16=1")
    options = ("--llama", real_llama(), *(f"--env={pair}" for pair in variables), "--timeout", 7200, "--out", "out")
    with mp.start("run", "kernels", "--rehearsal", "--json", *options, env=software_gpu()) as run:
        results = json.loads(run.communicate()[0])
    lacking = ["Q2_0", "Q2_0 experts", "TQ2_0", "TQ2_0 experts", "bf16 KV cache"]
    assert named(results, "not run") == lacking, "which that build lacks, or has only on the CPU"
    assert len(named(results, "identical")) == len(results["kernels"]) - len(lacking)
    assert statuses(results)["correct"] == "pass"
    # Every other kernel ran wholly on the GPU. In the names of the logs, "q2-0-" matches both Q2_0 and TQ2_0.
    paths = (mp.folder / "out/raw").glob("logits-*.stderr")
    logs = [path.read_text() for path in paths if "q2-0-" not in path.name and "-bf16-fa-" not in path.name]
    assert logs and all("using device Vulkan0" in log and "graph splits = 2\n" in log for log in logs)


def with_damage(mp, kept, name, damage):
    """`kept` has what the real scorer gave before."""
    from damage import damaged_copy

    damaged, build, real = mp.folder / "damaged", mp.folder / "build", real_llama("llama-b12651")
    shutil.rmtree(damaged, ignore_errors=True)
    for path in Path(mp.json("models", "fetch", "kernels")["path"]).glob("*.gguf"):
        damaged_copy(path, damaged / path.name, name, damage)
    write(build / "llama-bench", f'#!/bin/sh\nexec {real}/llama-bench "$@"\n', 0o755)
    write(build / "llama-perplexity", SCORER.format(real=real / "llama-perplexity", damaged=damaged, kept=kept), 0o755)
    with mp.start("run", "kernels", "--rehearsal", "--llama", build, "--json") as run:
        return json.loads(run.communicate()[0])


@pytest.mark.slow
@pytest.mark.parametrize("name", KERNELS)
def test_one_damaged_type_is_named_and_no_other(mp, tmp_path_factory, name):
    from damage import DAMAGES

    kept = tmp_path_factory.getbasetemp() / "scored"
    kept.mkdir(exist_ok=True)
    for damage in DAMAGES:
        results = with_damage(mp, kept, name, damage)
        assert (statuses(results)["correct"] != "pass", named(results, "differs")) == (True, [name]), damage
    shutil.rmtree(mp.cache)


def test_a_healthy_mac_certifies_submits_and_runs_nightly(mac, key):
    assert kernels(mac, "--history", "nights")["verdict"] == "certified"
    assert {call["arm"] for call in mac.calls("llama-perplexity")} == {"host", "unlocked"}
    assert len(mac.calls("llama-perplexity")) <= 180
    (bundle,) = mac.folder.glob("nights/2*")
    assert "| identical" in mac("submit", bundle, "--key", key).stdout
    assert "78 identical" in (mac.folder / "evidence/README.md").read_text()
    mac.configure(faults=[fault("drift", "mixed-recent", "Q1_0.", "head-80")])
    night = kernels(mac, "--history", "nights", status=5)["night"]
    assert "the kernel Q1_0 (1 row) passed before" in night["detail"]
    shown = mac("show", max(mac.folder.glob("nights/2*")), "--format", "csv").stdout
    rows = list(csv.DictReader(shown.splitlines()))
    assert len(rows) == 242 and {row["kernel"] for row in rows if row["status"] == "differs"} == {"Q1_0", "head 80"}


@pytest.mark.slow
def test_a_kernel_that_stops_running_in_both_arms_is_a_bad_night_until_accepted(mac):
    kernels(mac, "--history", "nights")
    mac.configure(faults=[fault("crash", "mixed-recent", "MXFP4", arm="unlocked host")])
    results = kernels(mac, "--history", "nights", status=5)
    assert results["verdict"] == "certified" and "the kernel MXFP4 (1 row) passed before" in results["night"]["detail"]
    first, second = sorted(mac.folder.glob("nights/2*"))
    mac("history", "nights", "--check", status=5)
    again = mac("run", "kernels", *mac.guest, "--llama", mac.llama, "--history", "nights", status=5).stdout
    assert "--accept" in again.splitlines()[-1]
    assert "MXFP4 (1 row) passed before" in mac("compare", second, "--against", first, status=5).stdout
    table = mac("compare", first, second, "--format", "md").stdout
    assert "| 78 identical |" in table and "| 76 identical, 2 not run |" in table
    assert ',"76 identical, 2 not run",' in mac("compare", first, second, "--format", "csv").stdout.splitlines()[-1]
    mac("history", "nights", "--accept", second.name)
    mac("history", "nights", "--check")


@pytest.mark.parametrize("arms", ["stock", "host", "stock,host"])
def test_a_run_that_would_check_no_kernel_is_refused(mp, arms):
    assert "would check nothing" in mp.fails(2, "run", "kernels", "--rehearsal", "--arms", arms, "--out", "out")
    assert not list(mp.folder.glob("out*"))


def test_options_for_speed_do_not_keep_kernels_out_of_a_batch(mp):
    done = mp("run", "kernels", "tinyllama", "--workloads", "pp16,tg4", "--guest", "vm", "--dry-run")
    assert "kernels measures no speed" in done.stderr and "-p 16" in done.stdout


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("faults", "verdict", "reason", "value"),
    [
        ([fault("crash", "mixed-recent", "MXFP4", arm="unlocked host")], "certified", "kernels-agree", "2"),
        ([fault("split", "mixed-recent", "MXFP4")], "partial", "kernel-split", "unlocked"),
    ],
    ids=["neither arm", "only the host"],
)
def test_what_did_not_run_is_no_pass(mac, faults, verdict, reason, value):
    mac.configure(faults=faults)
    results = kernels(mac)
    assert (results["verdict"], named(results, "not run")) == (verdict, ["MXFP4", "MXFP4 experts"])
    assert reason_of(results, "correct", value) == reason


@pytest.mark.slow
def test_a_shape_that_stops_running_is_a_bad_night_though_the_run_was_partial_before(mac):
    splits = fault("split", "mixed-recent", "MXFP4")
    mac.configure(faults=[splits])
    assert kernels(mac, "--history", "nights")["verdict"] == "partial"
    mac.configure(faults=[splits, fault("split", "head-96")])
    assert (
        "head 96 (flash attention on) passed before" in kernels(mac, "--history", "nights", status=5)["night"]["detail"]
    )


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("faults", "reason", "values"),
    [
        ([fault("hang", "head-256", arm="unlocked host")], "kernel-refused", ["--timeout"]),
        ([fault("crash", "head-256"), fault("blank", "head-256", arm="host")], "kernel-refused", ["signal 6"]),
        every_case([fault("crash", "mixed", "Q", "I", arm="unlocked host")], "most-kernels-not-run", []),
    ],
    ids=["timeouts", "unlike failures", "most kernels"],
)
def test_failures_in_both_arms_that_prove_too_little_do_not_certify(mac, faults, reason, values):
    mac.configure(faults=faults)
    results = kernels(mac, *(("--timeout", 3) if "--timeout" in values else ()), status=5)
    assert results["verdict"] == "partial" and reason_of(results, "correct", *values) == reason


@pytest.mark.slow
@pytest.mark.parametrize(("arms", "correct", "status"), [("unlocked", "unknown", 5), ("stock unlocked", "pass", 0)])
def test_with_no_host_a_kernel_may_fail_only_if_it_fails_on_the_cpu(mac, arms, correct, status):
    mac.configure(faults=[fault("crash", "Q4_K", arm=arms)])
    results = kernels(mac, "--arms", "unlocked", status=status)
    assert statuses(results)["correct"] == correct and named(results, "not run") == ["Q4_K", "Q4_K experts"]


@pytest.mark.parametrize("host", [False, True])
def test_a_kernel_that_the_build_lacks_is_named_as_not_run_unless_the_host_has_it(mac, host):
    mac.configure(faults=[fault("no-kernel", "TQ2_0", "heads-96-64")])
    where = mac.guest if host else ("--guest", "local")
    env = {} if host else {"STANDIN_ROLE": "guest"}
    done = mac("run", "kernels", *where, "--llama", mac.llama, "--out", "out", env=env, status=5 if host else 0)
    results = mac.json("show", "out")
    assert statuses(results)["correct"] == ("unknown" if host else "pass")
    if not host:
        assert named(results, "not run") == ["TQ2_0", "TQ2_0 experts", "head 96/64"]
        assert "TQ2_0, TQ2_0 experts, head 96/64: " in done.stdout and "has no Metal kernel" in done.stdout


def test_one_crash_under_the_shim_is_adverse_though_the_second_try_is_identical(mac):
    mac.configure(faults=[{**fault("crash", ""), "calls": [1]}])
    assert reasons(kernels(mac, status=5)) == {"complete": "failed-once-under-shim"}


def test_kernels_need_a_scorer_and_take_no_arguments(mac):
    assert "takes no --image and no arguments" in mac.fails(2, "run", "kernels", *mac.guest, "--", "-fa", "on")
    mac.remove_scorer()
    assert "would check nothing" in kernels(mac, status=3)["error"]


@pytest.mark.slow
def test_a_run_resumes(mac):
    mac.configure(faults=[fault("hang", "head-64")])
    with mac.start("run", "kernels", *mac.guest, "--llama", mac.llama, "--out", "out") as run:
        wait_until(
            lambda: any("head-64" in str(call) and call["arm"] == "unlocked" for call in mac.calls("llama-perplexity")),
            "a head",
        )
        run.terminate()
    mac.configure()
    assert mac.json("run", "--resume", "out")["verdict"] == "certified"
    # Each of four modes ran once in the VM, once on the host's GPU and once on its CPU.
    calls = [call for call in mac.calls("llama-perplexity") if "mixed.gguf" in str(call["argv"])]
    places = sorted("cpu" if "-dev" in call["argv"] else call["arm"] for call in calls)
    assert places == ["cpu"] * 4 + ["host"] * 4 + ["unlocked"] * 4


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("faults", "status", "reason"),
    [
        ([fault("garbage", "head-64-on")], 0, None),
        ([fault("nan", "head-64-on")], 5, "kernels-differ"),
        ([fault("crash", "head-64-on")], 5, "kernels-differ"),
    ],
    ids=["differs", "is not finite", "crashes"],
)
def test_a_mixed_models_divergence_decides_nothing_but_its_failure_does(mac, faults, status, reason):
    mac.configure(faults=faults)
    results = kernels(mac, status=status)
    assert reasons(results).get("correct") == reason
    # The finding's cause has no name in the JSON.
    assert not reason or "in the mixed model" in details(results)["correct"]


def test_an_old_bundle_that_was_only_close_is_not_shown(mp):
    bundle = fixture(3, "kernels", mp.folder)
    data = manifest(bundle)
    proofs = [proof for proof in data["proofs"] if (proof["label"] or "").startswith("head-64-on-q4-0-fa-on")]
    host, guest = (proof["logits"] for proof in proofs)
    guest["sha256"] = "ab" * 32
    data["divergences"].append({"base": host["sha256"], "other": guest["sha256"], "kld": 1e-6})
    for proof in proofs:
        data["proofs"].append({**proof, "id": f"{proof['id']}-try2"})
        for stream in ("stdout", "stderr"):
            shutil.copy(bundle / f"raw/{proof['id']}.{stream}", bundle / f"raw/{proof['id']}-try2.{stream}")
    write(bundle / "manifest.json", data)
    checks = json.loads(shell(BUILD / "unit/rejudge", bundle, env=mp.env))["checks"]
    assert [check["class"] for check in checks if check["class"]] == ["not-shown"]
