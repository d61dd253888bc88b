"""Faults that show in one process only, met in whole runs. test_fault_matrix.py has every cell of the table."""

import pytest
from support import edit, reasons, write

LOST_BUFFER = 'echo "ggml_metal_synchronize: error: command buffer 0 failed with status 5" >&2; echo rubbish; exit'


def once_under_the_shim(mac, what):
    count = f"echo >>{mac.state}/runs-$arm\nif [ $arm = unlocked ] && [ $(wc -l <{mac.state}/runs-$arm) = 3 ]"
    return mac.script("work", f"{count}; then {what}; fi\necho 42")


@pytest.mark.parametrize("what", [LOST_BUFFER, "kill -ABRT $$"], ids=["a lost buffer", "an abort"])
def test_one_failure_under_the_shim_is_adverse_and_is_run_again(mac, what):
    results = mac.json("run", *mac.guest, "--quick", "--", once_under_the_shim(mac, what), status=5)
    assert reasons(results) == {"complete": "failed-once-under-shim"}
    assert results["workloads"][0]["arms"]["unlocked"]["n"] == 3


@pytest.mark.parametrize(
    ("logged", "found"),
    [("error: cannot load", {}), ("GGML_ASSERT(rows) failed", {"complete": "failed-once-under-shim"})],
    ids=["a line that the host's cut log may lack", "a cause of its own"],
)
def test_a_failure_that_the_host_has_too_is_excused_unless_its_cause_differs(mac, logged, found):
    count = f"echo >>{mac.state}/runs-$arm\nif [ $arm != stock ] && [ $(wc -l <{mac.state}/runs-$arm) = 3 ]"
    work = mac.script("work", f"{count}; then [ $arm = host ] || echo '{logged}' >&2; exit 1; fi\necho 42")
    assert reasons(mac.json("run", *mac.guest, "--quick", "--", work, status=5 if found else 0)) == found


def test_a_worker_that_is_not_raised_is_seen_behind_its_launcher(mac):
    device = """device() {
    printf 'ggml_metal_device_init: %s\\n' "GPU name:   MTL0 ($device)" "GPU family: MTLGPUFamilyApple$1  (100$1)" >&2
}
case $arm in
host) device 7 && device 7 ;;
stock) device 5 && device 5 ;;
unlocked) device ${LUME_METAL_APPLE_FAMILY_MAX#100} && device 5 ;;
esac
echo 42"""
    results = mac.json("run", *mac.guest, "--quick", "--", mac.script("work", device), status=(1, 5))
    assert list(reasons(results)) == ["capabilities"]


def test_a_guest_far_ahead_of_its_host_is_doubted(mac):
    mac.configure(scale={"unlocked": 5})
    assert reasons(mac.run(status=5)) == {"same-work": "faster-than-host"}


def test_a_driver_that_goes_bad_after_the_first_scoring_is_caught(mac):
    bad = {"faults": [{"in": "llama-perplexity", "arm": "unlocked", "do": "garbage"}]}
    mac.configure(faults=[{"arm": "unlocked", "write": {"config": repr(bad)}}])
    assert reasons(mac.run(status=1)) == {"correct": "far-from-host"}


def test_a_drafter_that_loses_half_its_share_is_doubted(mac):
    mac.configure(drafts=True, poor_share=42, faults=[{"in": "llama-server", "arm": "unlocked", "do": "bad-drafts"}])
    draft = write(mac.folder / "draft.gguf", b"GGUF" * 100)
    results = mac.json("run", *mac.serving("llama-server"), "--quick", "--samples", 1, "--", "-md", draft, status=5)
    assert reasons(results) == {"correct": "output-differs"}


def test_replies_that_the_host_was_never_asked_for_are_not_identical(mac):
    mac.serving("ollama")
    plan = {"name": "mine", "engine": "server", "server": "ollama", "model": "standin", "rounds": 3}
    samples = {"stock": 1, "unlocked": 2, "host": 1}
    write(mac.plan, {**plan, "samples": samples, "workloads": [{"prompt": 64}, {"generate": 32}]})
    results = mac.json("run", mac.plan, *mac.guest, "--model", mac.model, "--lock", mac.lock)
    assert reasons(results) == {"correct": "result-not-compared"}


@pytest.mark.parametrize("faults", [[], ["ignore-shim"]], ids=["hooked", "the hook is gone"])
def test_the_first_line_says_when_the_shim_is_not_needed(mac, faults):
    for program in (mac.probe, mac.llama / "llama-bench", mac.llama / "llama-perplexity"):
        edit(program, "(1005 if GUEST", "(1009 if GUEST")
    everywhere = {"arm": "unlocked", "in": "metalproof-probe llama-bench llama-perplexity"}
    mac.configure(family=1009, faults=[{**everywhere, "do": fault} for fault in faults])
    shown = mac("run", *mac.options(), "--out", "out", status=len(faults)).stdout
    assert "not needed" in shown.splitlines()[0] and "this failure" not in shown


def test_a_servers_own_cause_is_quoted_above_its_backtrace(mac):
    mac.configure(faults=[{"in": "llama-server", "arm": "unlocked", "do": "no-library"}])
    results = mac.json("run", *mac.serving("llama-server"), "--quick", "--samples", 1, status=1)
    assert "failed to initialize the Metal library" in results["cause"]


def test_another_failure_in_stock_excuses_nothing(mac):
    first = f"[ $arm != stock ] || [ -e {mac.state}/once ] || {{ touch {mac.state}/once; echo 'download failed' >&2; exit 1; }}"
    work = once_under_the_shim(mac, f"{LOST_BUFFER} 1")
    edit(work, "echo 42", f"{first}\necho 42")
    assert reasons(mac.json("run", *mac.guest, "--quick", "--", work, status=5)) == {
        "complete": "failed-once-under-shim"
    }
