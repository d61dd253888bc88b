"""Where macOS differs from Linux. The stand-in Mac's harness has Apple's behaviours; see standins/darwin-libc.c."""

import hashlib
import time

import pytest
from support import BUILD, LINUX, ROOT, files_of, need, shell, write

ONCE = ("--rehearsal", "--arms", "stock", "--rounds", 1)


@pytest.fixture
def darwin(mp):
    need(LINUX, "Linux, where Apple's C library is imitated")
    for name in ("metalproof-shim.so", "metalproof-probe", "metalproof-device.so"):
        write(mp.folder / "prefix" / name, (BUILD / name).read_bytes(), 0o755)
    mp.program = write(mp.folder / "prefix/metalproof", (BUILD / "unit/metalproof-on-darwin").read_bytes(), 0o755)
    return mp


def test_pruning_deletes_a_failed_night_and_spares_what_a_link_leads_to(darwin):
    def night(script, *options):
        write(darwin.folder / "work.sh", script)
        darwin("run", *ONCE, "--history", "nights", *options, "--", "sh", "work.sh", status=(0, 3, 4))

    for script in ("exit 1", *["echo done"] * 4):
        night(script)
    nights, archive = darwin.folder / "nights", darwin.folder / "archive"
    archive.mkdir()
    links = [path.parent for path in sorted(nights.glob("*/SHA256SUMS"))[:-1]]
    for link in links:
        link.symlink_to(link.rename(archive / link.name))
    before = files_of(archive)
    assert list(nights.glob("*.failed.json"))
    darwin("history", "nights", "--accept", sorted(set(nights.glob("2*")) - set(links))[-1].name)
    darwin("history", "nights", "--keep", 1)
    assert files_of(archive) == before and not all(link.is_symlink() for link in links)
    assert [*nights.glob("*.failed.json"), *nights.glob(".metalproof.*")] == []


def test_a_disk_with_more_blocks_than_32_bits_count_has_room(darwin, hub):
    hub.files["/o/r/resolve/v/m.gguf"] = model = b"GGUF" * 100000
    write(
        darwin.folder / "models.lock",
        {
            "models": {
                "m": {
                    "repository": "o/r",
                    "revision": "v",
                    "file": "m.gguf",
                    "size": len(model),
                    "sha256": hashlib.sha256(model).hexdigest(),
                }
            }
        },
    )
    assert darwin.json("models", "fetch", "m", env={"HF_ENDPOINT": hub.url})["name"] == "m"


def test_a_long_name_is_not_cut_inside_a_character(darwin):
    darwin("run", *ONCE, "--out", "測" * 70, "--", "echo", "done")
    assert (darwin.folder / ("測" * 70) / "SHA256SUMS").exists()


def test_a_command_may_name_its_own_streams(darwin):
    with write(darwin.folder / "input", "the input\n").open() as stdin, (darwin.folder / "log").open("w") as log:
        darwin("run", *ONCE, "--out", "out", "--", "dd", "if=/dev/stdin", "of=/dev/stdout", stdin=stdin, stdout=log)
        darwin("run", *ONCE, "--out", "cat", "--", "cat", "/dev/stdin", stdin=stdin)
    for name in ("out", "cat"):
        assert (darwin.folder / name / "raw/round01-stock.stdout").read_text() == "the input\n"
    assert "can be read only once" in darwin.fails(2, "run", *ONCE, "--", "cat", "/dev/fd/63")


@pytest.mark.parametrize("pattern", [r"\<rate ([0-9]+)", r"it\'s ([0-9]+)"])
def test_a_pattern_that_the_two_systems_read_differently_is_refused(mp, pattern):
    figure = {"name": "rate", "unit": "n", "better": "higher", "from": "stdout", "pattern": pattern}
    plan = write(mp.folder / "p.json", {"name": "p", "engine": "command", "command": ["echo"], "figures": [figure]})
    assert "differently" in mp.fails(2, "run", plan, *ONCE)


def test_a_slow_reader_gets_all_that_a_workload_printed(mp, sshd):
    with mp.start("exec", *sshd.guest, "--quiet", "head", "-c", 190000, "/dev/zero", text=False, bufsize=0) as run:
        size = 0
        while chunk := run.stdout.read(16384):
            size += len(chunk)
            time.sleep(0.6 if size < 130000 else 0)
    assert size == 190000


def test_nothing_that_a_trial_needs_lies_where_macos_cleans_up_each_night(mp, sshd):
    script = 'for folder in "$PWD" "$HOME" "$TMPDIR"; do echo "in $folder"; done'
    mp("run", *ONCE, *sshd.guest, "--out", "out", "--", "sh", "-c", script)
    folders = (mp.folder / "out/raw/round01-stock.stdout").read_text().splitlines()
    assert [line.startswith("in /var/tmp/") for line in folders] == [True] * 3


def test_exec_finds_a_guests_program_where_a_run_does(mp, sshd):
    write(mp.folder / "brew/bin/true", "#!/bin/sh\necho brewed\n", 0o755)
    write(sshd.home / ".zshenv", f"export HOMEBREW_PREFIX={mp.folder}/brew PATH=/usr/bin:/bin\n")
    assert mp("exec", *sshd.guest, "env", "true").stdout == "brewed\n"


@pytest.mark.parametrize(
    ("path", "how", "found"),
    [
        ("/usr/bin:/bin:/usr/sbin:/sbin", "", "{}/homebrew/bin/sh"),
        ("/usr/bin:{}/own folder", "", "{}/own folder/sh"),
        ("/bin:{}/homebrew/bin", "as-typed", "/bin/sh"),
    ],
)
def test_a_program_is_found_as_the_trial_would_find_it(tmp_path, path, how, found):
    for folder in ("homebrew/bin", "own folder"):
        write(tmp_path / folder / "sh", "#!/bin/sh\n", 0o755)
    script = "".join((ROOT / f"harness/{name}.sh").read_text() for name in ("remote/prelude", "prepare/machine"))
    script = script.replace("/opt/homebrew", f"{tmp_path}/homebrew")
    said = shell("/bin/sh", "-c", script, "metalproof", "which", "sh", how, env={"PATH": path.format(tmp_path)})
    assert said.splitlines()[-1] == found.format(tmp_path)
