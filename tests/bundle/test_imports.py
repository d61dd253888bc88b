"""Results as people really hand them in. ../shared/cases/README.md says where each kind was seen."""

import json

import pytest
from support import SHARED, files_of, reason_of, statuses, write

CASES = SHARED / "cases/imports"


pytestmark = [pytest.mark.parsers, pytest.mark.usefixtures("shared")]


def imported(mp, status=0, **files):
    words = [word for arm, name in files.items() for word in (f"--{arm}", CASES / name)]
    return mp.json("import", *words, "--out", "out", status=status)


@pytest.mark.parametrize("name", ["stray-number.txt", "glued-progress.txt", "ci-timestamps.txt"])
def test_a_capture_reads_like_the_clean_files(mp, name):
    results = imported(mp, stock="base-stock.json", unlocked=name)
    assert results["verdict"] == "partial"
    assert results["workloads"][0]["speedup"]["ratio"] == pytest.approx(12.4, abs=0.05)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("appended-runs.jsonl", "several processes"),
        ("two-models.json", "different models"),
        ("wrapped-rows.json", "not llama-bench's own output"),
        ("fork-gp-row.json", "-gp"),
    ],
)
def test_what_we_cannot_understand_makes_no_bundle(mp, name, cause):
    assert cause in imported(mp, 2, unlocked=name)["error"]
    assert not (mp.folder / "out").exists()


@pytest.mark.parametrize(
    ("files", "check", "status", "reason", "value"),
    [
        ({"host": "other-device.json"}, "gpu", "fail", "ran-on-other-device", "Vulkan0"),
        ({"host": "other-log.json"}, "gpu", "unknown", "log-of-another-device", "M2 Ultra"),
        ({"unlocked": "partial-offload.json"}, "gpu", "unknown", "partly-offloaded", "9 of 23"),
        ({"stock": "log-name.jsonl"}, "shim", "fail", "shim-where-none-belongs", "stock"),
        ({"host": "gpu-oom.json"}, "complete", "fail", "trial-failed", "GPU memory"),
        (
            {"unlocked": "shim-own-complaint.txt"},
            "shim",
            "fail",
            "shim-not-at-work",
            "hook installation was incomplete",
        ),
    ],
)
def test_no_check_passes_against_the_files_own_evidence(mp, files, check, status, reason, value):
    results = imported(mp, int(status == "fail"), **files)
    assert statuses(results)[check] == status
    assert reason_of(results, check, value) == reason


def test_a_forks_measurement_is_no_setting(mp):
    files = {arm: f"fork-memory-field.{arm}.json" for arm in ("stock", "unlocked")}
    assert imported(mp, **files)["verdict"] == "partial"


def test_a_host_that_lost_its_tensor_path_is_noted(mp):
    assert any("tensor" in note for note in imported(mp, host="tensor-lost.json")["notes"])


def test_mlx_lms_own_benchmark(mp):
    prompt, generation = imported(mp, host="mlx-benchmark.txt")["workloads"]
    assert (prompt["arms"]["host"]["median"], generation["arms"]["host"]["n"]) == (1519.069, 3)


def test_rows_without_times_are_unknown_and_the_missing_log_is_named(mp):
    rows = [
        {k: v for k, v in row.items() if k != "samples_ns"}
        for row in json.loads((CASES / "base-host.json").read_text())
    ]
    done = mp("import", "--host", write(mp.folder / "r.json", rows), "--out", "out")
    assert done.stdout.startswith("partial")
    assert "r.stderr.log" in done.stderr


@pytest.mark.parametrize(
    "line", ["jsmith@Johns-Studio ~ % llama-bench -m /Users/John Smith/m.gguf", "Johns-Studio:~ jsmith$ ls"]
)
def test_a_pasted_prompt_does_not_leak(mp, line):
    capture = write(mp.folder / "capture.txt", f"{line}\n{(CASES / 'stray-number.txt').read_text()}")
    mp("import", "--unlocked", capture, "--out", "out")
    everything = b"".join(files_of(mp.folder / "out").values()).lower()
    assert b"smith" not in everything
    assert b"john" not in everything


@pytest.mark.parametrize("name", ["ci-timestamps.txt", "mlx-benchmark.txt"])
def test_a_log_saved_by_gh_reads_like_the_clean_one(mp, name):
    lines = (CASES / name).read_text().splitlines()
    time = "" if name.startswith("ci") else "2026-10-01T10:00:00.1234567Z "
    saved = "".join(f"bench (macos)\tRun it\t{'' if i else chr(0xFEFF)}{time}{line}\n" for i, line in enumerate(lines))
    saved += 'bench (macos)\tLater\t2026-10-01T10:09:00.1234567Z {"status": "ok"}\n'
    results = mp.json("import", "--unlocked", write(mp.folder / "gh.txt", saved), "--out", "gh", status=(0, 1))
    assert results["workloads"] == imported(mp, status=(0, 1), unlocked=name)["workloads"]


@pytest.mark.parametrize("result", ["", "[\n", "[]\n"])
def test_an_empty_result_beside_a_log_that_ran_out_of_memory(mp, result):
    write(mp.folder / "r.stderr", (CASES / "gpu-oom.stderr").read_text())
    assert "ran out of memory" in mp.fails(2, "import", "--host", write(mp.folder / "r.json", result), "--out", "out")
