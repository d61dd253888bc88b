"""What a run says at its end, on a terminal and in a log."""

import csv
import fcntl
import io
import os
import pty
import re
import struct
import termios
from pathlib import Path

import pytest
from support import copy_of, fixture, sha256, write


def on_terminal(mac, *args):
    """The states of the progress bar, and the lines from the verdict on."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    shown = b""
    with mac.start(*args, stdout=terminal, stderr=terminal, env={"TERM": "xterm", "NO_COLOR": "1"}):
        os.close(terminal)
        try:
            while chunk := os.read(screen, 65536):
                shown += chunk
        except OSError:
            os.close(screen)
    text = shown.decode()
    return re.findall(r"\r\[[# ]+\] +(\d+)%(.*?)\x1b", text), text[text.index("certified: ") :].splitlines()


@pytest.mark.parametrize("work", ["model", "server"])
def test_a_healthy_run_has_one_bar_and_its_ending_fits_a_screen(mac, work):
    words = mac.options() if work == "model" else (*mac.serving("llama-server"), "--quick", "--samples", 1)
    bars, ending = on_terminal(mac, "run", *words, "--out", "out")
    shares = [int(share) for share, _ in bars]
    assert shares == sorted(shares) and shares[-1] > 50
    assert all(any("left" in rest and step in rest for _, rest in bars) for step in ("output", "round 2/3"))
    assert len(ending) <= 24 and all(len(line) <= 80 or str(mac.folder) in line for line in ending), "\n".join(ending)
    assert re.search(rf"metalproof \w+ {mac.folder}/out$", ending[-1])
    assert "capabilities" in mac("run", "--resume", "out", "--verbose").stdout


def test_a_night_of_several_ends_with_its_status_and_what_to_do(mac):
    mac.remove_scorer()
    other = write(mac.folder / "other.gguf", b"GGUF" * 90000)
    lean = ("--llama", mac.llama, "--rounds", 1, "--arms", "unlocked,host", "--history", "nights")
    night = ("run", mac.model, other, *mac.guest, *lean)
    assert mac(*night).stdout.endswith("Next: nothing needs doing\n")
    mac.configure(scale={"unlocked": 0.5})
    shown = mac(*night, status=4).stdout
    status, _, first, second = shown.splitlines()[-4:]
    assert status.startswith("regressed: 2 of 2") and "--accept" in first and "--accept" in second
    assert "submit" not in shown and len(shown.splitlines()) < 40

    bundles = sorted(mac.folder.glob("nights/2*"))
    rows = list(csv.DictReader(io.StringIO(mac("compare", bundles[0], bundles[3], "--format", "csv").stdout)))
    assert [(row["model_size"], row["of_first"][:3]) for row in rows[::2]] == [("400000", "1"), ("360000", "0.5")]
    assert "Nothing on record" not in mac("compare", bundles[1], "--against", bundles[0], status=5).stdout


def test_the_advice_fits_the_finding(mac):
    mac.remove_scorer()
    mac.change_plan(limits={"retries": 0})
    write(mac.state / "host/power", "Currently in use:\n lowpowermode 1\n")
    assert "Next: turn Low Power Mode off" in mac("run", *mac.options(), "--rounds", 1, status=5).stdout


def test_every_csv_says_which_run_a_row_is_from(mp, certified):
    first, second = (copy_of(certified, mp.folder / name) for name in ("nights/first", "second"))
    origin = {
        "model": "standin",
        "chip": "Apple M1 Ultra",
        "host_os": "26.6.1",
        "guest_os": "26.5.2",
        "build": "b10167",
    }
    for words in (
        ("show", first),
        ("compare", first, second),
        ("compare", first, "--against", second),
        ("history", "nights"),
    ):
        row = next(csv.DictReader(io.StringIO(mp(*words, "--format", "csv").stdout)))
        assert {**origin, "bundle": "first"}.items() <= row.items() and row["created"].endswith("Z")


def test_accepting_keeps_the_users_lines_and_the_fleet_puts_the_worst_first(mp):
    history = fixture(3, "history", mp.folder)
    nights = sorted(path.name for path in history.glob("2*"))
    own = f"# agreed in review\n\naway-on-another-disk\n{nights[2]}  # slower build\n"
    write(history / "accepted.txt", own)
    assert mp.json("history", history, "--max-age", 99999)["nights"][2]["accepted"]
    assert mp.json("history", history, "--accept", nights[3], "--max-age", 99999)["series"][0]["state"] == "accepted"
    assert (history / "accepted.txt").read_text() == f"{own}{nights[3]}\n"
    (mp.folder / "empty").mkdir()
    lines = mp("history", "history", "empty", "--max-age", 99999, "--format", "md").stdout.splitlines()
    assert lines[0] == "# 1 of 2 needs attention" and lines[4].startswith("| empty")


@pytest.mark.parametrize("fault", ["no name", "cut short"])
def test_a_bad_line_of_allowed_signers_is_named(mp, certified, key, fault):
    public = key.with_suffix(".pub").read_text()
    line = public if fault == "no name" else f"me {public[:60]}"
    signers = write(mp.folder / "signers", f"# ours\nyou {public}{line}")
    assert "signers:3: this line has" in mp.fails(1, "verify", certified, "--signers", signers)


def test_a_stranger_is_told_the_build_that_ran_and_the_models_hash(mac):
    mac.remove_scorer()
    shim = write(mac.folder / "theirs.dylib", Path(mac.shim).read_bytes() + b"\0")
    mac("run", mac.model, *mac.guest, "--llama", mac.llama, "--shim", shim, "--rounds", 1, "--out", "out")
    said = mac.fails(1, "run", "out", env={"METALPROOF_CACHE": str(mac.folder / "another")})
    assert "--build b10167" in said.splitlines()[-1] and sha256(mac.model) in said
    assert "--shim shim.dylib" in said.splitlines()[-1] and sha256(shim) in said


def test_the_map_opens_with_a_grid_in_which_a_failure_shows(mp):
    (mp.folder / "map").mkdir()
    for name in ("certified", "rejected"):
        fixture(3, name, mp.folder / "map")
    mp("index", "map")
    grid = (mp.folder / "map/README.md").read_text().split("\n\n")[1]
    assert re.search(
        r"\| M1 Ultra \|.*\[rejected: standin \(guest 26.5.2 on 26.6.1\)\]\(rejected/.*<br>\[certified: ", grid
    )
