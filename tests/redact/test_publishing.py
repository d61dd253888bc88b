"""What is published holds nothing private, and what is printed can still be used."""

import hashlib
import json
import sys

import pytest
from support import BUILD, ROOT, files_of, manifest, redo_sums, shell, statuses, write

RANDOM = "Zx81kQ0w7Pq3vT9bLm"


def sealed(folder):
    return b"".join(files_of(folder).values()).decode(errors="replace")


def test_replies_that_differ_only_in_an_address_still_differ(mac):
    mac.configure(ending={"stock": " ann@example.com", "host": " ann@example.com", "unlocked": " bob@example.org"})
    results = mac.json("run", *mac.serving("ollama"), "--rounds", 2, "--samples", 1, "--out", "out", status=1)
    assert statuses(results)["correct"] == "fail"
    assert "@example" not in sealed(mac.folder / "out")


@pytest.mark.parametrize(
    ("word", "is_kept"),
    [
        *(
            (name, True)
            for name in (
                "Llama-3.2-3B-Instruct",
                "generated_picture.png",
                "IMG_20240101_123456.JPG",
                "tokens_per_second",
            )
        ),
        *((name, True) for name in ("Qwen/Qwen2.5-Coder-7B-Q4_K_M", "gemma-3-27b-it-Q8_0", "DeepSeek-R1-Distill:8x7B")),
        *((name, False) for name in (RANDOM, f"key_{RANDOM}", "9f86d081884c7d659a2f-eaa0c55a", "AB3D-9XK2-77QP-M4ZT")),
    ],
)
def test_an_ordinary_name_is_no_secret(mp, word, is_kept):
    assert (word in mp("run", "--rehearsal", "--dry-run", "--", "echo", word).stdout) == is_kept


def test_a_printed_command_can_be_pasted(mp):
    # Only the stock VM, since macOS keeps the shim out of a system program such as echo.
    run = ("run", "--rehearsal", "--arms", "stock", "--rounds", 1)
    said = mp.fails(0, *run, "--out", f"runs/{RANDOM}", "--", "echo", RANDOM)
    assert f"--resume {mp.folder}/runs/{RANDOM}" in said
    assert f"no program x{RANDOM}" in mp.fails(3, "run", "--rehearsal", "--", f"x{RANDOM}")


def test_a_night_that_redacts_less_has_the_same_settings(mp):
    night = ("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--history", "nights")
    words = ("--", "echo", "Llama-3.2-3B-Instruct")
    mp(*night, *words)
    (first,) = (mp.folder / "nights").glob("2*")
    path = first / "manifest.json"
    write(path, path.read_text().replace(words[-1], "<withheld>").replace('"format": 5', '"format": 4'))
    write(first / "results.json", shell(BUILD / "unit/rejudge", first))
    redo_sums(first)
    night = mp.json(*night, *words, status=(0, 4, 5))["night"]
    assert night["figures"] and "settings" not in json.dumps(night)


def test_a_bundle_names_no_folder_below_home(mac):
    mac.remove_scorer()
    model = write(mac.folder / "home/Clients/Acme Merger/plans/m.gguf", b"GGUF" * 1000)
    build = (mac.folder / "home/Clients/Initech").absolute()
    mac.llama.rename(build)
    mac("run", model, *mac.guest, "--llama", build, "--rounds", 1, "--out", "out")
    text = sealed(mac.folder / "out")
    assert "m.gguf" in text and [name for name in ("Clients", "Acme", "Merger", "Initech") if name in text] == []


def test_pages_name_neither_the_home_nor_the_mac_and_a_notification_names_the_mac(mac):
    mac.remove_scorer()
    history = mac.folder / "home/nightly"
    notifier = write(mac.folder / "notify", f"#!/bin/sh\nenv >{mac.folder}/notice\n", 0o755)
    night = ("run", *mac.options(), "--history", history, "--summary", "s.md", "--junit", "j.xml", "--notify", notifier)
    mac(*night)
    mac.configure(scale={"unlocked": 0.4})
    mac(*night, status=4)
    pages = [path.read_text() for path in (history / "trend.html", mac.folder / "s.md", mac.folder / "j.xml")]
    pages.append(mac("history", history, "--format", "html").stdout)
    assert "~/nightly" in pages[1]
    assert [page[:40] for page in pages if str(history.parent) in page or "Privates-host" in page] == []
    assert "Privates-host" in (mac.folder / "notice").read_text()


def test_a_private_file_is_pinned_by_a_keyed_hash(mac):
    write(mac.folder / "app/pw.txt", "hunter2\n", 0o600)
    write(mac.folder / "app/config.txt", "steps=1\n")
    results = mac.command('cp "$1/pw.txt" copy; sha256sum "$1/pw.txt" >&2; echo 4', "app")
    assert [statuses(results)[name] for name in ("pins", "correct")] == ["pass"] * 2
    text = sealed(mac.folder / "out")
    assert hashlib.sha256(b"hunter2\n").hexdigest()[:12] not in text
    assert hashlib.sha256(b"steps=1\n").hexdigest() in text
    assert manifest(mac.folder / "out")["pins"][0]["scheme"] == "private"


def test_inherited_values_are_private_unless_their_names_are_harmless(mac):
    mac.script("work", "env >&2; echo 4")
    inherited = {"CLIENT": "Acme Merger", "HOOK": f"https://example.org/{RANDOM}", "N": "q7", "LANG": "C.UTF-8"}
    words = ("run", "--guest", "local", "--rounds", 1, "--out", "out", "--", "./work")
    results = mac.json(*words, env={**inherited, "STANDIN_ROLE": "guest"})
    assert statuses(results)["correct"] == "pass"
    text = sealed(mac.folder / "out")
    assert "LANG=C.UTF-8" in text and [value for value in ("Acme", RANDOM, "N=q7") if value in text] == []


@pytest.mark.parametrize("name", ["fleet", "hosted"])
def test_a_workflow_uploads_no_key(name):
    text = (ROOT / f"examples/workflows/{name}.yml").read_text()
    assert "--exclude private.key" in text or "!history/private.key" in text


def test_inherited_values_are_found_in_a_printed_dictionary(mac):
    mac.script(
        "work", f"{sys.executable} -c 'import os, json; e = dict(os.environ); print(e, json.dumps(e))' >&2; echo 4"
    )
    inherited = {
        "DB": "hunter2",
        "CLIENT": 'M\u00fcller "Co"',
        "PEM": "first-line-x\nsecond-line-y",
        "STANDIN_ROLE": "guest",
    }
    mac("run", "--guest", "local", "--rounds", 1, "--out", "out", "--", "./work", env=inherited)
    text = sealed(mac.folder / "out")
    assert '"DB": "<inherited>"' in text and [part for part in ("hunter2", "ller", "-line-") if part in text] == []


def test_redaction_alone_does_not_change_a_nights_result(mac):
    mac.script("work", "echo mode: production ready")
    for inherited in ({}, {}, {"NODE_ENV": "production"}):
        words = ("run", "--guest", "local", "--rounds", 2, "--history", "nights", "--", "./work")
        night = mac.json(*words, env={**inherited, "STANDIN_ROLE": "guest"}, status=(0, 4, 5))["night"]
        assert "result has changed" not in night["detail"] and night["against"]
