"""From a bare Mac to a certificate and a pull request."""

import json
import os
import re
import shutil
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
from mac import STANDINS, SWAPPED
from support import (
    LAUNCH,
    ROOT,
    arm64_slice,
    manifest,
    need_program,
    real_llama,
    reason_of,
    sha256,
    shell,
    without_users_programs,
    write,
)
from test_create import IMAGES, changes

# From the moment that the VM starts: a burst, a lull of a few seconds, and another burst.
BOOT = """read -r now _ </proc/uptime; now=${now%.*}00
printf '%s\\n' "$now $((now + 400))" "$((now + 900)) $((now + 1200))" >"$STANDIN/guest/bursts"
date +%s >"$STANDIN/guest/booted"
"""


def commands_of(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.S)


def stand_in_for_github(mac, hub):
    """A copy of this project whose lock pins a tiny model and the real llama.cpp, built to meet Apple's C library."""
    real, weights = real_llama("llama-b12651"), Path(mac.json("models", "fetch", "rehearsal")["path"])
    upstream = mac.folder / "upstream/metalproof"
    shutil.copytree(ROOT, upstream, ignore=shutil.ignore_patterns("build", ".git", "tests"))
    with tarfile.open(mac.folder / "release.tar.gz", "w:gz") as release:
        release.add(real, "llama-b10167")
    lock = json.loads((ROOT / "models.lock").read_text())
    model, build = lock["models"]["tinyllama"], lock["builds"]["b10167"]
    hub.files["/b.tar.gz"] = (mac.folder / "release.tar.gz").read_bytes()
    hub.files[f"/{model['repository']}/resolve/{model['revision']}/{model['file']}"] = weights.read_bytes()
    for name in ("models.lock", "plans/tinyllama.json", "harness/judge/identity.c"):
        text = (upstream / name).read_text().replace(model["sha256"], sha256(weights))
        text = text.replace(build["executable_sha256"], sha256(real / "llama-bench"))
        text = text.replace(build["url"], f"{hub.url}/b.tar.gz").replace(build["version"], "f5e6915c2")
        write(upstream / name, text.replace(str(model["size"]), str(weights.stat().st_size)))
    for words in ("init -q -b main", "add .", "-c user.name=t -c user.email=t@example.org commit -qm first"):
        shell("git", *words.split(), cwd=upstream)
    darwin = f"LDFLAGS=-D_GNU_SOURCE {STANDINS}/darwin-libc.c"
    shell("make", "-s", "-j2", "BUILD=build", "CFLAGS=-O0", darwin, "build/metalproof", cwd=upstream)
    shutil.copytree(mac.folder / "prefix/macos", upstream / "build/macos")
    for name in ("metalproof-shim.dylib", "metalproof-probe"):
        shutil.copy(upstream / "build/macos" / name, upstream / "build")
    return upstream


@pytest.mark.parametrize("mac", [{"password_only": True, "password": "admin"}], indirect=True)
def test_the_readmes_own_commands(mac, hub):
    to_certificate = commands_of("README.md")[1]
    to_pull_request = "PATH=$PWD/build:$PATH\n" + "".join(commands_of("docs/submit.md")[1:])
    assert "&&" not in to_certificate + to_pull_request
    upstream, tools = stand_in_for_github(mac, hub), mac.state / "bin"
    for manager in ("lume", "tart"):
        (tools / manager).rename(mac.state / f"not-yet-{manager}")
    scripts = {
        "brew": f'case "$*" in --prefix) echo /nowhere ;; *tart*) mv {mac.state}/not-yet-tart {tools}/tart ;; esac',
        "gh": f'echo "$*" >>{mac.state}/gh-calls',
        "xcode-select": "",
        "ssh": f'exec /usr/bin/ssh -F {mac.sshd.config} "$@"',
    }
    for name, body in scripts.items():
        write(tools / name, f"#!/bin/sh\n{body}\n", 0o755)
    write(mac.state / "vm/name", "")
    write(mac.state / "vm/boot", BOOT)
    mac.change_hardware("host", cores=10, gibibytes=16)
    mac.change_hardware("guest", cores=1, gibibytes=5)  # llama.cpp crawls with more threads than free cores
    write(mac.folder / "home/.gitconfig", "[user]\nname = t\nemail = t@example.org\n")

    # Linux can't link for a Mac, so the clone is given the build before `make` looks for it.
    checkout = mac.folder / "metalproof"
    shell("git", "clone", "-q", upstream, checkout)
    shell("sh", "-c", f"cp -R {upstream}/build . && find build -type f -exec touch -r build {{}} +", cwd=checkout)
    began = time.time()
    done = subprocess.run(
        [need_program("zsh"), "-f", "-i", "-e"],
        cwd=checkout,
        env={**mac.env, "HF_ENDPOINT": hub.url},
        input=to_certificate + to_pull_request,
        capture_output=True,
        text=True,
        start_new_session=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\ncertified: " in "\n" + done.stdout and "27 GB" in done.stderr
    assert changes(mac) == [f"tart {IMAGES['tart']} bench", "tart set bench --cpu 8 --memory 5120"]
    record = manifest(checkout / "runs/mine")
    calm_from = int((mac.state / "guest/booted").read_text()) + 11
    assert began < calm_from < record["began"] + record["trials"][0]["started"] - 14
    assert not any(trial["discarded"] for trial in record["trials"])
    changed = shell("git", "diff", "--name-only", "main", cwd=checkout).split()
    assert all(name.startswith("evidence/") for name in changed) and any(name.endswith(".sig") for name in changed)
    assert "**certified**" in shell("git", "log", "-1", "--format=%b", cwd=checkout)
    assert (mac.state / "gh-calls").read_text().splitlines()[-1] == "pr create --fill"


def test_with_no_manager_the_one_command_installs_it(mp):
    wanted = "brew install openai/tools/softnet openai/tools/tart && metalproof run tinyllama --quick --guest tart:bench --create"
    assert wanted in mp.fails(2, "run", "tinyllama", "--quick")


def test_the_tests_are_kept_from_the_users_own_programs(tmp_path):
    for name in ("lume", "tart", "ollama", "harmless"):
        write(tmp_path / name, "#!/bin/sh\n", 0o755)
    path = without_users_programs(str(tmp_path))
    assert [name for name in os.listdir(tmp_path) if shutil.which(name, path=path)] == ["harmless"]


def test_a_host_that_is_short_of_memory_is_told_the_size_that_fits(mac):
    mac.give_model_types()
    mac.change_hardware("host", cores=10, gibibytes=16)
    mac.change_hardware("guest", cores=4, gibibytes=8)
    mac.change_plan(rounds=1, arms=["unlocked"], limits={"retries": 0})
    mac.configure(faults=[{"arm": "unlocked", "write": {"host/vm_stat": SWAPPED.format(9999)}}])
    done = mac("run", *mac.options("lume:private-vm"), status=5)
    assert "lume set private-vm --cpu 4 --memory 5GB" in done.stdout.splitlines()[-1]


def test_a_disturbed_round_is_followed_by_lasting_calm(mac):
    mac.remove_scorer()
    mac.change_plan(rounds=1, arms=["host"], limits={"calm_seconds": 3})
    mac.configure(faults=[{"arm": "host", "calls": [1], "write": {"guest/vm_stat": SWAPPED.format(9999)}}])
    assert mac("run", *mac.options(), "--out", "out").stderr.count("has been idle for 15 s") == 1
    assert manifest(mac.folder / "out")["trials"][1]["waited_seconds"] >= 3


def test_a_system_program_is_told_why_the_shim_never_spoke(mac, key):
    results = mac.json("run", *mac.guest, "--rounds", 1, "--out", "out", "--", "/bin/echo", "4", status=1)
    assert "System Integrity Protection" in results["cause"]
    assert "fault of the experiment" in mac.fails(1, "submit", "out", "--key", key)
    assert "System Integrity Protection" in mac("exec", *mac.guest, "true").stderr


def test_a_launcher_works_after_dashes_and_a_plan_is_told_what_it_needs(mac):
    start = '[ -z "$DYLD_INSERT_LIBRARIES" ] || echo "[MetalproofShim] Loaded into python3" >&2'
    leave = '[ -z "$METALPROOF_SHIM_NO_INHERIT" ] || unset DYLD_INSERT_LIBRARIES'
    launcher = write(
        mac.folder / "python3", f"#!/bin/sh\n{start}\n{leave}\nexec {mac.script('work', 'echo 4')}\n", 0o755
    )
    assert mac.json("run", *mac.guest, "--quick", "--", launcher)["verdict"] == "certified"
    figure = {"name": "t", "unit": "s", "better": "lower", "from": "wall"}
    plan = write(
        mac.plan, {"name": "p", "engine": "command", "command": [str(launcher)], "figures": [figure], "rounds": 1}
    )
    assert "inject_children" in mac.json("run", plan, *mac.guest, status=1)["cause"]


def test_the_real_shim_follows_a_launcher(mp):
    mp("run", "--rehearsal", "--rounds", 1, "--out", "out", "--", LAUNCH, LAUNCH, "true")
    assert (mp.folder / "out/raw/round01-unlocked.stderr").read_text().count("Loaded into launch") == 2


def test_doctor_warns_of_a_shim_without_arm64e(mac):
    thin = write(mac.folder / "thin.dylib", arm64_slice(Path(mac.shim).read_bytes()))
    assert "no arm64e slice" in mac("doctor", *mac.options(), "--shim", thin).stdout


def test_a_build_that_names_the_gpu_even_on_the_cpu_certifies(mac):
    mac.configure(names_gpu_early=True)
    assert reason_of(mac.run("--strict"), "correct") == "identical-to-host"


def test_no_command_that_is_shown_or_printed_has_a_comment():
    """An interactive zsh takes the words after a # as arguments."""
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("evidence/*.md")]
    blocks = [block for page in pages for block in page.read_text().split("```")[1::2]]
    assert len(blocks) > 15 and [block for block in blocks if re.search(r"(^|\s)#", block)] == []
    sources = [*ROOT.glob("harness/**/*.c"), *ROOT.glob("harness/**/*.def")]
    texts = [text for source in sources for text in re.findall(r'"(?:[^"\\\n]|\\.)*"', source.read_text())]
    texts.remove('"# taken back: "')  # a line of accepted.txt
    assert len(texts) > 1000 and [text for text in texts if re.search(r'( |\\n|^")# \w\w', text)] == []


@pytest.mark.parametrize("plan", sorted(path.stem for path in ROOT.glob("plans/*.json")))
def test_every_built_in_plan_gets_as_far_as_its_guest(mp, plan):
    for place in (("--out", "runs/mine"), ("--history", "nights")):
        said = mp.fails(3, "run", plan, "--guest", "lume:bench", *place)
        assert "lume is not on PATH" in said
        assert f"metalproof run {plan} --guest lume:bench {place[0]} {mp.folder}/{place[1]} --create" in said
    assert "<plist" in mp("schedule", plan, "--guest", "lume:bench", "--history", "nights").stdout


def test_a_failure_that_stops_every_run_is_told_once_and_names_each_run(mp):
    done = mp("run", "tinyllama", "gemma", "--guest", "lume:bench", status=3)
    assert done.stderr.count("lume is not on PATH") == 1
    assert done.stdout.count("lume is not on PATH") == 1 and re.search("gemma +failed +as for tinyllama", done.stdout)


def test_the_way_from_a_rehearsal_to_a_vm_leaves_out_the_rehearsal(mp):
    command = ("--rehearsal", "--", "echo", "done")
    assert "metalproof run --guest tart:bench --create -- echo done" in mp("doctor", *command).stdout
    assert "in place of --rehearsal" in mp("run", "--arms", "host", "--rounds", 1, *command).stdout.splitlines()[-1]


def test_a_rejected_rehearsal_is_not_offered_to_submit(mp):
    command = ("sh", "-c", 'echo "family $LUME_METAL_APPLE_FAMILY_MAX"')
    last = mp("run", "--rehearsal", "--rounds", 2, "--", *command, status=1).stdout.splitlines()[-1]
    assert ", then: metalproof run " in last
