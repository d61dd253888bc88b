"""Every way we can think of to break a check. None may be certified."""

import json
import re
import struct

import pytest
from support import (
    BUILD,
    add_flag,
    arm64_slice,
    copy_of,
    edit,
    fixture,
    manifest,
    reason_of,
    reasons,
    redo_sums,
    sha256,
    shell,
    statuses,
    write,
)

pytestmark = pytest.mark.parsers

UNLOCKED, STOCK, HOST = "round02-unlocked", "round02-stock", "round02-host"


def raw(bundle, pattern):
    (path,) = (bundle / "raw").glob(pattern)
    return path


def swap(name, old, new):
    return lambda bundle: edit(raw(bundle, name), old, new)


def append(name, text):
    return lambda bundle: write(raw(bundle, name), raw(bundle, name).read_text() + text)


def drop(name):
    return lambda bundle: (bundle / "raw" / name).unlink()


def compressed_under_pressure(bundle):
    after_trial(f"{HOST}.readings", "pressure_level: 1", "pressure_level: 2")(bundle)
    after_trial(f"{HOST}.readings", "compressor:   0.", "compressor:   99999.")(bundle)


def second_vm_with_no_load_read(bundle):
    swap(f"{HOST}.readings", "machines: 1", "machines: 2")(bundle)
    for path in bundle.glob("raw/*.readings"):
        path.write_text(path.read_text().replace("other vm cpu seconds", "unread"))


def after_trial(name, old, new):
    """Changes only the readings taken after the trial."""

    def change(bundle):
        before, mark, after = (bundle / "raw" / name).read_text().partition(" macOS after ")
        assert re.search(old, after)
        write(bundle / "raw" / name, before + mark + re.sub(old, new, after))

    return change


def rows(name, change):
    def apply(bundle):
        data = json.loads((bundle / "raw" / name).read_text())
        change(data)
        write(bundle / "raw" / name, data)

    return apply


def every_row(name, **fields):
    return rows(name, lambda data: [row.update(fields) for row in data])


def record(change):
    def apply(bundle):
        data = manifest(bundle)
        change(data)
        write(bundle / "manifest.json", data)

    return apply


def entry(kind, match, **fields):
    return record(lambda m: [item.update(fields) for item in m[kind] if match.items() <= item.items()])


def without(kind, match):
    return record(lambda m: m.update({kind: [item for item in m[kind] if not match.items() <= item.items()]}))


def library(change):
    """A different shim, pinned as if it had been the one that ran."""

    def apply(bundle):
        path = bundle / "shim/metalproof-shim.dylib"
        old = sha256(path)
        write(path, change(arm64_slice(path.read_bytes())))
        edit(bundle / "manifest.json", old, sha256(path))

    return apply


def both(*changes):
    return lambda bundle: [change(bundle) for change in changes]


def in_blocks(data):
    data["trials"].sort(key=lambda trial: trial["arm"])


def stock_always_first(data):
    data["trials"].sort(key=lambda trial: (trial["round"], trial["arm"]))


def logits(match, **fields):
    return record(lambda m: [p["logits"].update(fields) for p in m["proofs"] if match.items() <= p.items()])


def far_apart(data):
    for divergence in data["divergences"]:
        divergence["kld"] = 3


TWIN = {"id": "logits-unlocked-single"}
STATUS_LINE = "[LumeMetalCapabilities] Enabled for x (appleFamilyMax=1009 maxThreadgroupMemory=65536)\n"
METAL3 = "ggml_metal_device_init: GPU family: MTLGPUFamilyMetal3  (5001)\n"
OTHER = "ab" * 32
SCORE, SCORING = "score-unlocked-single", "*-unlocked-single"
FAIL, UNKNOWN = "fail", "unknown"

BREAKS = {
    "a trial exits 1": ("complete", FAIL, entry("trials", {"id": HOST}, exit=1)),
    "a trial has no exit": ("complete", FAIL, entry("trials", {"id": HOST}, exit=None)),
    "a trial timed out": ("complete", FAIL, entry("trials", {"id": STOCK}, stopped="timeout")),
    "a row is missing": ("complete", FAIL, rows(f"{STOCK}.stdout", lambda d: d.pop())),
    "a row is there twice": ("complete", FAIL, rows(f"{STOCK}.stdout", lambda d: d.append(d[0]))),
    "a row was not asked for": ("complete", FAIL, rows(f"{STOCK}.stdout", lambda d: d[0].update(n_depth=5))),
    "no samples": ("complete", FAIL, every_row(f"{HOST}.stdout", samples_ts=[], samples_ns=[])),
    "a slow sample is cut": ("complete", FAIL, rows(f"{HOST}.stdout", lambda d: (d[0]["samples_ts"].pop(), d[0]["samples_ns"].pop()))),
    "rates disagree with times": ("complete", FAIL, every_row(f"{UNLOCKED}.stdout", samples_ts=[9000, 9000, 9000])),
    "samples are text": ("complete", FAIL, every_row(f"{UNLOCKED}.stdout", samples_ts=["1", "1", "1"])),
    "the JSON is cut short": ("complete", FAIL, swap(f"{HOST}.stdout", "\n]", "")),
    "other threads than asked": ("complete", FAIL, every_row(f"{STOCK}.stdout", n_threads=1)),
    "a GPU error is logged": ("complete", FAIL, append(f"{UNLOCKED}.stderr", "command buffer 1 failed with status 5\n")),
    "a trial is missing": ("complete", UNKNOWN, without("trials", {"id": HOST})),
    "a trial counts twice": ("complete", FAIL, entry("trials", {"id": "round03-host"}, round=2)),
    "stopped early": ("complete", UNKNOWN, record(lambda m: m["plan"].update(rounds=6))),
    "went on for longer": ("complete", FAIL, record(lambda m: m["plan"].update(rounds=2))),
    "no host arm": ("complete", UNKNOWN, both(without("trials", {"arm": "host"}), record(lambda m: m["plan"].update(arms=["stock", "unlocked"])))),
    "the model is not the lock's": ("pins", FAIL, entry("pins", {"what": "model"}, locked=OTHER)),
    "the lock has no hash": ("pins", UNKNOWN, entry("pins", {"what": "model"}, locked=None)),
    "the model changed": ("pins", FAIL, entry("pins", {"what": "model", "machine": "guest"}, end=OTHER)),
    "the shim changed": ("pins", FAIL, entry("pins", {"what": "shim"}, end=OTHER)),
    "the builds differ": ("pins", FAIL, entry("pins", {"what": "build", "machine": "host"}, start=OTHER, end=OTHER, files={"x": OTHER})),
    "a library is left out": ("pins", FAIL, entry("pins", {"what": "build"}, files={"llama-bench": OTHER})),
    "no hash at the end": ("pins", UNKNOWN, entry("pins", {"what": "build"}, end=None)),
    "no pin on the host": ("pins", UNKNOWN, without("pins", {"machine": "host"})),
    "another shim is enclosed": ("pins", FAIL, lambda b: write(b / "shim/metalproof-shim.dylib", b"other")),
    "another chip": ("same-work", FAIL, every_row(f"{HOST}.stdout", cpu_info="Accelerate, Apple M4")),
    "another host": ("same-work", FAIL, entry("machines", {"name": "host"}, chip="Apple M4")),
    "another model": ("same-work", FAIL, every_row(f"{STOCK}.stdout", model_size=1)),
    "another build": ("same-work", FAIL, every_row(f"{STOCK}.stdout", build_commit="1234567")),
    "another batch size": ("same-work", FAIL, every_row(f"{STOCK}.stdout", n_batch=1)),
    "a setting on one side": ("same-work", FAIL, every_row(f"{STOCK}.stdout", no_kv_offload=True)),
    "stock is handicapped": ("same-work", FAIL, entry("trials", {"id": STOCK}, env=["GGML_METAL_NO_RESIDENCY=1"])),
    "stock: no Metal backend": ("gpu", UNKNOWN, every_row(f"{STOCK}.stdout", backends="BLAS")),
    "stock: no device found": ("gpu", UNKNOWN, every_row(f"{STOCK}.stdout", gpu_info="")),
    "stock: devices none": ("gpu", UNKNOWN, every_row(f"{STOCK}.stdout", devices="none")),
    "stock: no layer offloaded": ("gpu", UNKNOWN, append(f"{STOCK}.stderr", "load_tensors: offloaded 0/23 layers to GPU\n")),
    "the host is paravirtual": ("gpu", FAIL, swap(f"{HOST}.stderr", "(Apple M1 Ultra)", "(Apple Paravirtual device)")),
    "unlocked ran on the host": ("gpu", FAIL, every_row(f"{UNLOCKED}.stdout", gpu_info="Apple M1 Ultra")),
    "the guest is no VM": ("gpu", FAIL, entry("machines", {"name": "guest"}, vm=False)),
    "the host is a VM": ("gpu", FAIL, entry("machines", {"name": "host"}, vm=True)),
    "no GPU line": ("gpu", UNKNOWN, swap(f"{HOST}.stderr", "GPU name:", "")),
    "no status line": ("shim", FAIL, swap(f"{UNLOCKED}.stderr", "Enabled for", "Loaded into")),
    "stock is shimmed": ("shim", FAIL, append(f"{STOCK}.stderr", STATUS_LINE)),
    "stock is shimmed after a NUL": ("shim", FAIL, append(f"{STOCK}.stderr", "\0" + STATUS_LINE)),
    "the host is shimmed": ("shim", FAIL, append(f"{HOST}.stderr", STATUS_LINE)),
    "the stock probe is shimmed": ("shim", FAIL, append("probe-stock.stderr", STATUS_LINE)),
    "other settings": ("shim", FAIL, swap(f"{UNLOCKED}.stderr", "Memory=65536", "Memory=32768")),
    "a feature profile": ("shim", FAIL, swap(f"{UNLOCKED}.stderr", "=1009 ", "=1009 featureProfile=10 ")),
    "no stderr": ("shim", UNKNOWN, drop(f"{STOCK}.stderr")),
    "malformed is not stock": ("shim", FAIL, swap("probe-unlocked-malformed.stdout", "=32768", "=65536")),
    "malformed crashes": ("shim", FAIL, entry("proofs", {"label": "malformed"}, exit=134)),
    "malformed was not tried": ("shim", UNKNOWN, without("proofs", {"label": "malformed"})),
    "the library is not Mach-O": ("shim", FAIL, library(lambda b: b"\x7fELF" + b[4:])),
    "the library is cut short": ("shim", FAIL, library(lambda b: b[:200])),
    "the library is Intel": ("shim", FAIL, library(lambda b: b[:4] + struct.pack("<I", 0x01000007) + b[8:])),
    "the library is arm64e": ("shim", FAIL, library(lambda b: b[:8] + struct.pack("<I", 0x80000002) + b[12:])),
    "the library is unsigned": ("shim", FAIL, library(lambda b: b.replace(b"\xfa\xde\x0c\xc0", bytes(4)))),
    "the library interposes": ("shim", FAIL, library(lambda b: b.replace(b"__cstring\0\0", b"__interpose"))),
    "the library loads another": ("shim", FAIL, library(lambda b: b.replace(b"/usr/lib/libobjc", b"/tmp/lib/libobjc"))),
    "the library names a clock": ("shim", FAIL, library(lambda b: b + b"_mach_absolute_time")),
    "the library names ray tracing": ("shim", FAIL, library(lambda b: b + b"supportsRaytracing")),
    "the library names pipelines": ("shim", FAIL, library(lambda b: b + b"newComputePipelineStateWithFunction:")),
    "no library": ("shim", UNKNOWN, record(lambda m: m.update(shim=None))),
    "the family stays": ("capabilities", FAIL, swap(f"{UNLOCKED}.stderr", "Apple9  (1009)", "Apple5  (1005)")),
    "the family overshoots": ("capabilities", FAIL, swap(f"{UNLOCKED}.stderr", "Apple9  (1009)", "Apple21  (1021)")),
    "Metal3 is added": ("capabilities", FAIL, append(f"{UNLOCKED}.stderr", METAL3)),
    "Common is raised": ("capabilities", FAIL, swap(f"{UNLOCKED}.stderr", "Common3 (3003)", "Common6 (3006)")),
    "no matrices": ("capabilities", FAIL, swap(f"{UNLOCKED}.stderr", "mul. = true", "mul. = false")),
    "no bfloat": ("capabilities", FAIL, swap(f"{UNLOCKED}.stderr", "bfloat            = true", "bfloat = false")),
    "no family line": ("capabilities", UNKNOWN, swap(f"{UNLOCKED}.stderr", "MTLGPUFamilyApple", "")),
    "stock is silently raised": ("capabilities", FAIL, swap(f"{STOCK}.stderr", "Apple5  (1005)", "Apple9  (1009)")),
    "the probe has little memory": ("capabilities", FAIL, swap("probe-unlocked.stdout", "=65536", "=32768")),
    "the probe gains Metal": ("capabilities", FAIL, swap("probe-unlocked.stdout", "metal_family=0", "metal_family=5001")),
    "no probes": ("capabilities", UNKNOWN, without("proofs", {"kind": "probe"})),
    "scored without the shim": ("correct", UNKNOWN, swap(f"{SCORING}.stderr", "Enabled for", "Loaded into")),
    "scored without Metal": ("correct", UNKNOWN, swap(f"{SCORING}.stderr", "using device", "")),
    "scored on the host's GPU": ("correct", UNKNOWN, swap(f"{SCORING}.stderr", "Paravirtual device", "M1 Ultra")),
    "scored on the CPU": ("correct", UNKNOWN, swap(f"{SCORING}.stderr", "23/23", "0/23")),
    "scored as Apple5": ("correct", UNKNOWN, append(f"{SCORING}.stderr", "GPU family: MTLGPUFamilyApple5  (1005)\n")),
    "scored at another ceiling": ("correct", UNKNOWN, swap(f"{SCORING}.stderr", "Max=1009", "Max=1006")),
    "only batched": ("correct", UNKNOWN, without("proofs", {"label": "single"})),
    "swapping": ("memory", UNKNOWN, after_trial(f"{STOCK}.readings", "Swapouts:   0.", "Swapouts:   1025.")),
    "pressure": ("memory", UNKNOWN, compressed_under_pressure),
    "no swap counter": ("memory", UNKNOWN, swap(f"{STOCK}.readings", "Swapouts", "")),
    "no readings": ("memory", UNKNOWN, drop(f"{UNLOCKED}.readings")),
    "a busy GPU": ("quiet", UNKNOWN, swap(f"{HOST}.readings", '%"=3', '%"=60')),
    "no GPU counter": ("quiet", UNKNOWN, swap(f"{HOST}.readings", "Device Utilization", "")),
    "a second VM": ("quiet", UNKNOWN, second_vm_with_no_load_read),
    "the guest is on another Mac": ("quiet", UNKNOWN, swap(f"{HOST}.readings", "machines: 1", "machines: 0")),
    "a setting that is not scored": ("correct", UNKNOWN, record(lambda m: m["plan"]["flags"].update({"-nkvo": 1}))),
    "low power": ("quiet", UNKNOWN, swap(f"{HOST}.readings", "lowpowermode 0", "lowpowermode 1")),
    "this machine slept": ("quiet", UNKNOWN, entry("trials", {"id": HOST}, slept_seconds=30)),
    "a remote machine slept": ("quiet", UNKNOWN, after_trial(f"{HOST}.readings", "{ sec = 0", "{ sec = 99")),
    "launchd throttles": ("quiet", UNKNOWN, entry("machines", {"name": "host"}, priority=20)),
    "two rounds": ("rounds", UNKNOWN, both(without("trials", {"round": 3}), record(lambda m: m["plan"].update(rounds=2)))),
    "arms in blocks": ("rounds", FAIL, record(in_blocks)),
    "one order only": ("rounds", UNKNOWN, record(stock_always_first)),
    "a slow round is discarded": ("rounds", FAIL, entry("trials", {"round": 2}, discarded="too slow")),
    "one slow trial is discarded": ("rounds", FAIL, entry("trials", {"id": UNLOCKED}, discarded="too slow")),
    "NaN output": ("correct", UNKNOWN, logits(TWIN, perplexity=None)),
    "equal NaN on both twins": ("correct", UNKNOWN, logits({"kind": "logits"}, perplexity=None)),
    "another hash, never compared": ("correct", UNKNOWN, logits(TWIN, sha256=OTHER)),
    "equal files that are cut short": ("correct", UNKNOWN, logits({"kind": "logits"}, size=20)),
    "garbage on guest and host alike": ("correct", UNKNOWN, record(far_apart)),
    "no CPU reference": ("correct", UNKNOWN, without("proofs", {"kind": "cpu-float"})),
    "a GPU reference": ("correct", UNKNOWN, swap("cpu-float-host-c512.stderr", "0/23", "23/23")),
    "no small batch": ("correct", UNKNOWN, without("proofs", {"label": "batched-ub4"})),
    "load that starts late": ("quiet", UNKNOWN, after_trial(f"{STOCK}.readings", "other cpu seconds: ", "other cpu seconds: 9")),
    "heat": ("quiet", UNKNOWN, after_trial(f"{HOST}.readings", "pressurelevel 0", "pressurelevel 2")),
    "heat is unread": ("quiet", UNKNOWN, swap(f"{HOST}.readings", "pressurelevel 0", "pressurelevel: Failed with code 9")),
    "swapping in": ("memory", UNKNOWN, after_trial(f"{STOCK}.readings", "Swapins:   0.", "Swapins:   524288.")),
    "more threads than cores": ("same-work", UNKNOWN, entry("machines", {"name": "guest"}, cores=4)),
    "a guest larger than its host": ("same-work", FAIL, entry("machines", {"name": "guest"}, memory_bytes=1 << 38)),
    "a borrowed name": ("pins", UNKNOWN, record(lambda m: m["plan"].update(title="TinyLlama 1.1B Q4_K_M"))),
    "unlocked has no Metal backend": ("gpu", FAIL, every_row(f"{UNLOCKED}.stdout", backends="BLAS")),
    "unlocked found no device": ("gpu", FAIL, every_row(f"{UNLOCKED}.stdout", gpu_info="")),
    "unlocked was given no device": ("gpu", FAIL, every_row(f"{UNLOCKED}.stdout", devices="none")),
    "unlocked offloaded no layer": ("gpu", FAIL, append(f"{UNLOCKED}.stderr", "load_tensors: offloaded 0/23 layers to GPU\n")),
    "a mode that was never scored": ("correct", UNKNOWN, record(lambda m: m["modes"].append({**m["modes"][0], "id": "more"}))),
    "no modes": ("correct", UNKNOWN, record(lambda m: m.update(modes=[], kernels=[]))),
}  # fmt: skip

# Format 1 kept only each scorer's own figure. It proves nothing, but what is adverse in it counts.
ADVERSE_IN_FORMAT_1 = {
    "NaN output": ("correct", FAIL, "output-not-finite", "unlocked", swap(f"{SCORE}.stdout", "0.000603", "-nan")),
    "garbage output": ("correct", FAIL, "far-from-cpu", "unlocked", swap(f"{SCORE}.stdout", "0.000603", "3.000000")),
    "garbage on the host": ("correct", FAIL, "far-from-cpu", "host", swap("score-host-batched.stdout", "0.000603", "3.000000")),
    "over the limit": ("correct", UNKNOWN, "far-from-cpu", "0.0201", swap(f"{SCORE}.stdout", "0.000603", "0.020100")),
    "load that starts late": ("quiet", UNKNOWN, "cpu-busy", "guest", after_trial(f"{STOCK}.readings", "other cpu %: 7.4", "other cpu %: 99")),
    "heat": ("quiet", UNKNOWN, "throttled", "host", after_trial(f"{HOST}.readings", "Note: No thermal warning level", "Thermal Warning Level = 1")),
}  # fmt: skip


def judged(mp, bundle):
    return json.loads(shell(BUILD / "unit/rejudge", bundle, env=mp.env))


@pytest.mark.parametrize("name", BREAKS)
def test_a_broken_check_is_never_certified(mp, certified, name):
    check, status, change = BREAKS[name]
    bundle = copy_of(certified, mp.folder / "today")
    change(bundle)
    results = judged(mp, bundle)
    assert statuses(results)[check] == status
    assert results["verdict"] in (["rejected"] if status == FAIL else ["partial", "rejected"])
    redo_sums(bundle)
    assert "damaged" in mp.fails(1, "verify", bundle)

    write(bundle / "results.json", {**json.loads((bundle / "results.json").read_text()), "rules": 1})
    redo_sums(bundle)
    (found,) = mp.json("verify", bundle, "--strict", status=1)["bundles"]
    assert found["verdict"] != "certified" and not found["results_vouched"]


@pytest.mark.parametrize("name", [name for name in BREAKS if "mode" not in name.split() and name != "no modes"])
def test_the_oldest_certificate_that_stands_is_held_to_the_same_checks(mp, name):
    check, status, change = BREAKS[name]
    bundle = fixture(2, "certified", mp.folder)
    change(bundle)
    assert statuses(judged(mp, bundle))[check] == status


@pytest.mark.parametrize("name", ADVERSE_IN_FORMAT_1)
def test_what_is_adverse_in_format_1_counts(mp, name):
    check, status, reason, value, change = ADVERSE_IN_FORMAT_1[name]
    bundle = fixture(1, "certified", mp.folder)
    assert reason not in reasons(judged(mp, bundle)).values()
    change(bundle)
    results = judged(mp, bundle)
    assert (statuses(results)[check], reason_of(results, check, value)) == (status, reason)
    assert list(reasons(results).values()).count(reason) == 1


def test_the_untouched_bundles_are_certified_by_the_same_route(mp, certified):
    for bundle in (certified, fixture(2, "certified", mp.folder)):
        assert judged(mp, bundle)["verdict"] == "certified"


def test_a_flag_that_an_old_bundles_scorer_never_got_is_not_certified(mp):
    bundle = fixture(3, "llama-server", mp.folder)
    add_flag(bundle, "--shard", "extra")
    assert reasons(judged(mp, bundle)) == {"correct": "flag-not-scored"}
