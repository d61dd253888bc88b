"""A model, a command or a server in one line, several at once, and the table."""

import csv
import io
import json
import os
import sys
import tarfile

import pytest
from support import (
    LINUX,
    details,
    is_alive,
    manifest,
    need,
    need_program,
    real_llama,
    sha256,
    statuses,
    trained,
    wait_until,
    write,
)


def guest(sshd):
    return "--guest", "private-guest", "--ssh-config", sshd.config


def test_two_files_need_no_plan_and_end_in_one_table(mac):
    files = [write(mac.folder / name, b"GGUF" + name.encode()) for name in ("My Model-Q4_0.gguf", "tinyllama.gguf")]
    options = ("--guest", "lume:private-vm", "--ssh-config", mac.sshd.config, "--llama", mac.llama, "--quick")
    shown = mac("run", *files, *options, "--out", "out").stdout
    assert (mac.state / "vm/calls").read_text().count("lume run") == 1
    table = shown.split("All 2 runs")[1]
    assert max(len(line) for line in shown.splitlines() if line.startswith("  ") and line[2] != "-") <= 80
    assert table.count("certified") == 4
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
    mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [1]}])
    options = (*guest(mac.sshd), "--llama", mac.llama, "--rounds", 1, "--out", "out", "--junit", "junit.xml")
    first, second = mac.json("run", large, small, *options, status=3)["runs"]
    assert (first["exit"], second["verdict"]) == (3, "partial")
    assert (mac.folder / "junit.xml").read_text().count("<testsuite ") == 2
    assert [run["model"] for run in mac.json("run", "--resume", "out")["runs"]] == ["large", "small"]


def test_a_mistake_in_any_of_them_starts_nothing(mac):
    assert "no GGUF file" in mac.fails(2, "run", mac.model, *guest(mac.sshd), write(mac.folder / "page.gguf", "<html>"))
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


def test_the_latest_release_is_fetched_and_labelled_unpinned(mac, hub):
    with tarfile.open(mac.folder / "release.tar.gz", "w:gz") as release:
        release.add(mac.llama, "llama-b10999")
    hub.files = {"/download/b10999/llama-b10999-bin-macos-arm64.tar.gz": (mac.folder / "release.tar.gz").read_bytes()}
    hub.redirects = {"/latest": "/tag/b10999"}
    mac.configure(build_number=10999)
    options = (*guest(mac.sshd), "--build", "latest", "--rounds", 1)
    assert "(b10999, unpinned)" in mac("run", mac.model, *options, env={"METALPROOF_RELEASES": hub.url}).stdout


# Uses the stand-in's device, then prints its arm's entry of the script's argument.
COMMAND = """#!/bin/sh
"$PROBE" 1007 >/dev/null
arm=host
[ "$STANDIN_ROLE" = host ] || arm=stock
[ -z "${DYLD_INSERT_LIBRARIES-}" ] || arm=unlocked
cat "$1"
eval "$(grep "^$arm " "$2" | cut -d ' ' -f 2-)"
"""


@pytest.mark.parametrize(
    ("stock", "unlocked", "host", "status", "verdict", "words"),
    [
        ("echo 4", "echo 4", "echo 4", 0, "certified", "identical to the host"),
        ("echo 4", "echo 5", "echo 4", 1, "rejected", 'at line 2, stock and host print "4" and unlocked "5"'),
        ("echo 3", "echo 5", "echo 4", 5, "partial", 'differs at line 2: host prints "4" and unlocked "5"'),
        ("echo 10.0.0.1", "echo 10.0.0.2", "echo 10.0.0.1", 1, "rejected", "the shim changes the output"),
        ("echo $1; mkdir x", "echo $1; mkdir x", "echo $1; mkdir x", 0, "certified", "identical to the host"),
        ("echo $$", "echo $$", "echo $$", 0, "partial", "does not repeat"),
        ("exit 134", "echo 4", "echo 4", 0, "partial", "runs only with the shim"),
    ],
)
def test_a_command_is_timed_and_its_output_compared(mac, stock, unlocked, host, status, verdict, words):
    probe = mac.folder / "prefix/macos/metalproof-probe"
    write(mac.folder / "work", COMMAND.replace('"$PROBE"', str(probe)), 0o755)
    write(mac.folder / "input.txt", "the same everywhere\n")
    write(mac.folder / "arms", f"stock {stock}\nunlocked {unlocked}\nhost {host}\n")
    command = ("./work", "input.txt", "arms", "{samples} {x}")
    first_line = mac("run", *guest(mac.sshd), "--quick", "--out", "out", "--", *command, status=status).stdout.split(
        "\n"
    )[0]
    assert first_line.startswith(verdict)
    assert words in first_line
    assert manifest(mac.folder / "out")["trials"][-1]["argv"][-1] == "{samples} {x}"
    assert next(mac.sshd.home.rglob("input.txt"))
    mac("verify", "out", status=int(status == 1))


def test_a_fault_that_is_mended_is_not_put_down_to_the_shim(mp):
    fault = write(mp.folder / "fault", "")
    mp("run", "--rehearsal", "--rounds", 1, "--out", "out", "--", "sh", "-c", f"! test -e {fault}", status=3)
    fault.unlink()
    assert "stock" in mp.json("run", "--resume", "out")["workloads"][0]["arms"]


def test_a_real_command_over_ssh(mp, sshd):
    need(LINUX, "a Python that takes the injection")
    write(mp.folder / "work.py", "print(sum(range(1000)))")
    done = mp("run", "--rehearsal", "--quick", *guest(sshd), "--json", "--", sys.executable, "work.py")
    assert statuses(json.loads(done.stdout))["correct"] == "pass"


def serve(mp, server, *args, **options):
    model = trained("smol-Q4_0")
    return mp.json(
        "run", model, "--serve", server, "--rehearsal", "--workloads", "pp16,tg4", "--samples", 1, *args, **options
    )


@pytest.mark.parametrize("server", ["llama-server", "ollama"])
def test_a_real_server_over_ssh(mp, sshd, server):
    folder = real_llama() if server == "llama-server" else os.path.dirname(need_program("ollama"))
    path = f"{folder}:{os.environ['PATH']}"
    write(sshd.home / ".zshenv", f"export PATH={path}\n")
    builds = ("--llama", folder, "--guest-llama", folder) if server == "llama-server" else ()
    results = serve(
        mp, server, *guest(sshd), *builds, "--rounds", 2, "--arms", "unlocked,host", "--out", "out", env={"PATH": path}
    )
    assert [workload["name"] for workload in results["workloads"]] == ["pp16", "tg4", "first token", "tg4 x4"]
    assert [statuses(results)[name] for name in ("same-work", "shim", "correct")] == ["pass"] * 3, details(results)
    assert not list(sshd.home.glob(".ollama"))
    assert not list(mp.folder.glob("home/.ollama"))


SERVER = """#!{python}
import http.server, os, sys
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

http.server.HTTPServer(("127.0.0.1", int(sys.argv[sys.argv.index("--port") + 1])), Handler).serve_forever()
"""


def fake_server(mp, health, post):
    script = SERVER.format(python=sys.executable, pids=mp.folder / "pids", health=health, post=post)
    return "--llama", write(mp.folder / "build/llama-server", script, 0o755).parent, "--arms", "host"


@pytest.mark.parametrize(
    ("health", "post", "words"),
    [(503, "pass", "hung"), (200, "os._exit(1)", "died"), (200, "self.send_error(500, 'no memory')", "HTTP 500")],
)
def test_a_failing_server_gives_its_last_lines(mp, health, post, words):
    error = serve(mp, "llama-server", *fake_server(mp, health, post), "--timeout", 5, status=3)["error"]
    assert words in error
    assert "loading" in error
    wait_until(lambda: not any(map(is_alive, (mp.folder / "pids").read_text().split())), "the server to end")


def test_the_server_ends_with_a_killed_harness(mp):
    with mp.start(
        "run", trained("smol-Q4_0"), "--serve", "llama-server", "--rehearsal", *fake_server(mp, 503, "pass")
    ) as run:
        wait_until(lambda: (mp.folder / "pids").exists() and (mp.folder / "pids").read_text(), "the server")
        run.kill()
    wait_until(lambda: not is_alive(int((mp.folder / "pids").read_text())), "the server to end")


def test_a_hardened_ollama_is_named_with_the_fix(mac):
    write(mac.state / "bin/ollama", "#!/bin/sh\n", 0o755)
    write(mac.state / "guest/codesign", "flags=0x10000(runtime)")
    findings = mac.json("doctor", mac.model, "--serve", "ollama", *guest(mac.sshd), status=3)["findings"]
    assert "Homebrew" in next(finding["fix"] for finding in findings if finding["subject"] == "guest ollama")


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
    assert shown.splitlines()[2].startswith("a new result")
    assert "metalproof submit" in shown
    assert "not-comparable" not in shown
