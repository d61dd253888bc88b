"""A model in one line, several at once, and the table."""

import csv
import io
import json
import tarfile

import pytest
from support import (
    real_llama,
    sha256,
    write,
)


def test_two_files_need_no_plan_and_end_in_one_table(mac):
    files = [write(mac.folder / name, b"GGUF" + name.encode()) for name in ("My Model-Q4_0.gguf", "tinyllama.gguf")]
    options = ("--guest", "lume:private-vm", "--ssh-config", mac.sshd.config, "--llama", mac.llama, "--quick")
    shown = mac("run", *files, *options, "--out", "out").stdout
    assert (mac.state / "vm/calls").read_text().count("lume run") == 1
    table = shown.split("All 2 runs")[1]
    assert max(len(line) for line in shown.splitlines() if line.startswith("  ") and line[2] != "-") <= 80
    assert table.partition("Bundle")[0].count("certified") == 4
    bundles = sorted((mac.folder / "out").iterdir())
    assert [bundle.name for bundle in bundles] == ["my-model-q4-0", "own-tinyllama"]
    results = mac.json("show", bundles[0])
    assert (results["model_sha256"], results["profile"]) == (sha256(files[0]), "native")
    assert [arm["n"] for arm in results["workloads"][0]["arms"].values()] == [3, 9, 9]
    rows = list(csv.DictReader(io.StringIO(mac("compare", *bundles, "--format", "csv").stdout)))
    assert [(row["label"], row["workload"]) for row in rows[:2]] == [
        ("my-model-q4-0", "pp512"),
        ("my-model-q4-0", "tg128"),
    ]


def test_a_batch_goes_on_past_a_failure_and_resumes_as_one(mac):
    small, large = (write(mac.folder / name, b"GGUF" + name.encode()) for name in ("small.gguf", "large.gguf"))
    mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [1, 2]}])
    options = (*mac.sshd.guest, "--llama", mac.llama, "--rounds", 1, "--out", "out", "--junit", "junit.xml")
    first, second = mac.json("run", large, small, *options, status=3)["runs"]
    assert (first["exit"], second["verdict"]) == (3, "partial")
    assert (mac.folder / "junit.xml").read_text().count("<testsuite ") == 2
    assert [run["model"] for run in mac.json("run", "--resume", "out")["runs"]] == ["large", "small"]


def test_a_mistake_in_any_of_them_starts_nothing(mac):
    assert "not a GGUF file" in mac.fails(
        2, "run", mac.model, *mac.sshd.guest, write(mac.folder / "page.gguf", "<html>")
    )
    assert not mac.sshd.logins()


def small_run(mp, *args):
    return mp.json("run", *args, "--rehearsal", "--rounds", 1, "--workloads", "pp8+tg2@d4", "--arms", "unlocked")


def test_a_name_just_pinned_and_a_file_on_the_hub(mp, hub):
    model = mp.folder / mp.json("models", "fetch", "rehearsal")["path"]
    mp("models", "pin", "mine", model)
    assert small_run(mp, "mine", "--llama", real_llama())["workloads"][0]["name"] == "pp8+tg2 @ d4"

    content = write(mp.folder / "changed", model.read_bytes()[:-1] + b"\0")
    stored = {"rfilename": "q/m.gguf", "lfs": {"sha256": sha256(content), "size": content.stat().st_size}}
    hub.files = {
        "/api/models/o/r/revision/main?blobs=true": json.dumps({"sha": "c0ffee", "siblings": [stored]}).encode(),
        "/o/r/resolve/c0ffee/q/m.gguf": content.read_bytes(),
    }
    mp.env["HF_ENDPOINT"] = hub.url
    assert "q/m.gguf" in mp.fails(2, "run", "hf:o/r/other.gguf", "--rehearsal")
    assert small_run(mp, "hf:o/r/q/m.gguf", "--llama", real_llama())["model_sha256"] == sha256(content)


@pytest.mark.parametrize(
    "address",
    [
        "hf://o/r/m-Q4_K_M.gguf@refs/pr/3",
        "hf:o/r:q4_k_m@refs/pr/3",
        "hf://o/r@refs/pr/3/m-Q4_K_M.gguf",
        "hf:o/r:Q4_K_M@refs%2Fpr%2F3",
    ],
)
def test_a_model_on_the_hub_as_people_write_it(mp, hub, address):
    names = ["m-UD-Q4_K_M.gguf", "mmproj-Q4_K_M.gguf", "m-Q4_K_M.gguf", "m-IQ4_K_M.gguf", "a-Q8_0.gguf", "b-Q8_0.gguf"]
    listing = {
        "sha": "c0ffee",
        "siblings": [{"rfilename": name, "lfs": {"sha256": "ab" * 32, "size": 5}} for name in names],
    }
    hub.files["/api/models/o/r/revision/refs%2Fpr%2F3?blobs=true"] = json.dumps(listing).encode()
    mp.env["HF_ENDPOINT"] = hub.url
    assert "/m-Q4_K_M.gguf" in mp("run", address, "--guest", "vm", "--dry-run").stdout
    assert "a-Q8_0.gguf, b-Q8_0.gguf" in mp.fails(2, "run", "hf:o/r:Q8_0@refs/pr/3", "--guest", "vm", "--dry-run")


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["Q8_0/A-Very-Long-Name-Of-A-Model-0731-Instruct-Abliterated-Q8_0.gguf"], 0),
        (["eagle3-m-Q8_0.gguf", "m-DFlash-Q8_0.gguf", "MTP/m-Q8_0.gguf", "m-mtp-Q8_0.gguf", "m.Q8_0.gguf"], 4),
        (["mtp-m-Q8_0.gguf", "m-MTP-Q8_0.gguf"], 1),
        (["m-mtp-q8_0.gguf", "m-mtp-q4_0.gguf", "mmproj-Q8_0.gguf"], 0),
        (["m_q8_0-it.gguf", "m-Q8_0_L.gguf"], 0),
        (["Q8_0/m-00001-of-00001.gguf"], 0),
        (["m-MXFP4.gguf", "eagle-3-m-Q8_0.gguf", "m-DFlash2-Q8_0.gguf", "m-it-assistant-Q8_0.gguf"], None),
    ],
)
def test_a_quantisation_is_the_model_itself_however_long_its_name(mp, hub, names, chosen):
    siblings = [{"rfilename": name, "lfs": {"sha256": "ab" * 32, "size": 5}} for name in names]
    hub.files["/api/models/o/r/revision/main?blobs=true"] = json.dumps({"sha": "c0ffee", "siblings": siblings}).encode()
    run, env = ("run", "hf:o/r:Q8_0", "--guest", "vm", "--dry-run"), {"HF_ENDPOINT": hub.url}
    if chosen is None:
        assert "has 0 models" in mp.fails(2, *run, env=env)
    else:
        assert names[chosen] in mp(*run, env=env).stdout


def test_every_command_uses_the_lock_in_the_working_folder_or_refuses_it(mp):
    model = write(mp.folder / "mine.gguf", b"GGUF weights")
    write(mp.folder / "plan.json", {"name": "mine", "model": "gemma", "workloads": [{"prompt": 512}]})
    for name in ("mine", "gemma"):
        mp("models", "pin", name, model)
    dry = ("--guest", "vm", "--dry-run")
    commands = [("models", "list"), ("models", "verify", "mine"), ("run", "mine", *dry), ("run", "plan.json", *dry)]
    for command in commands:
        assert "mine.gguf" in mp(*command, "--json").stdout
    write(model, b"GGUF other weights")
    named_as_a_file = mp("run", "mine.gguf", *dry).stdout
    write(mp.folder / "models.lock", "{")
    for command in commands:
        assert "./models.lock" in mp.fails(2, *command)
    (mp.folder / "models.lock").unlink()
    assert mp("run", "mine.gguf", *dry).stdout == named_as_a_file


def test_a_plan_finds_the_lock_in_the_working_folder(mac):
    mac("models", "pin", "standin", mac.model)
    assert (
        mac.json("run", mac.plan, *mac.guest, "--llama", mac.llama, "--model", mac.model, "--rounds", 1)["plan"]
        == "standin"
    )


@pytest.mark.parametrize("build", ["latest", "v0.7.0"])
def test_a_release_is_fetched_and_labelled_unpinned(mac, hub, build):
    with tarfile.open(mac.folder / "release.tar.gz", "w:gz") as release:
        release.add(mac.llama, "llama-b10999")
    hub.files = {"/download/b10999/llama-b10999-bin-macos-arm64.tar.gz": (mac.folder / "release.tar.gz").read_bytes()}
    hub.files["/download/v0.7.0/nightly-tag.txt"] = b"b10999\r\n"
    hub.redirects = {"/latest": "/tag/v0.7.0"}
    mac.configure(build_number=10999)
    options = (*mac.sshd.guest, "--build", build, "--rounds", 1)
    assert "Name the build itself" in mac.fails(
        3, "run", mac.model, *mac.sshd.guest, "--build", "v0.1.0", env={"METALPROOF_RELEASES": hub.url}
    )
    assert "(b10999, unpinned)" in mac("run", mac.model, *options, env={"METALPROOF_RELEASES": hub.url}).stdout


def test_rows_are_labelled_by_what_differs(mac, certified):
    mac.change_hardware("guest", cores=4, gibibytes=8)
    mac.configure(faults=[{"arm": "unlocked", "do": "ignore-shim"}])
    mac.run(status=1)
    healthy, broken = mac.json("compare", certified, "out")["bundles"]
    assert (healthy["label"], broken["label"]) == ("8-core 16 GiB VM", "4-core 8 GiB VM")
    assert broken["workloads"][0]["speedup"] is None
    assert "the shim did not work" in mac("compare", certified, "out", "--format", "html").stdout


def test_a_reproduction_says_so_in_its_pages_and_another_chip_is_a_new_result(mac, certified):
    assert "**reproduced**" in (certified / "README.md").read_text()
    mac.configure(chip="Apple M4")
    for role in ("guest", "host"):
        mac.change_hardware(role, "Apple M4")
    shown = mac("run", *mac.options(), "--rounds", 1, "--out", "out").stdout
    assert shown.splitlines()[1].startswith("a new result")
    assert "Next: measure all that a certificate needs" in shown
    assert "not-comparable" not in shown
