"""Finished work is never thrown away, and a file that we did not write is never replaced."""

import json
import subprocess

import pytest
from support import fixture, manifest, reasons, wait_until, write

ONCE = ("--rehearsal", "--arms", "stock", "--rounds", 1)


def typed_during_a_run(mp, keys):
    work = write(
        mp.folder / "work",
        f"#!/bin/sh\n: >{mp.folder}/began; until [ -f {mp.folder}/typed ]; do sleep 0.02; done; echo 4\n",
        0o755,
    )
    with mp.start("run", *ONCE, "--out", "out", "--", work, stdin=subprocess.PIPE) as run:
        wait_until((mp.folder / "began").exists, "the command")
        run.stdin.write(keys)
        run.stdin.flush()
        write(mp.folder / "typed", "")
        return run.communicate()[1], run.returncode


def test_enter_pressed_over_ssh_changes_nothing(mp):
    assert typed_during_a_run(mp, "\n\r\n")[1] == 0
    assert len(manifest(mp.folder / "out")["trials"]) == 1


def test_data_that_comes_late_leaves_the_rounds_sealed_and_in_doubt(mp):
    assert typed_during_a_run(mp, "\nthe input\n")[1] == 5
    assert reasons(mp.json("show", "out"))["same-work"] == "input-came-late"


def test_a_report_on_our_own_stdout_spares_the_log_that_it_is_appended_to(mp):
    with write(mp.folder / "log", "earlier\n").open("a") as log:
        mp(
            "run",
            *ONCE,
            "--junit",
            "/dev/stdout",
            "--summary",
            "new/folder/s.md",
            "--",
            "echo",
            "4",
            stdout=log,
            feed="\n",
        )
    assert (mp.folder / "log").read_text().startswith("earlier\nrehearsal") and "<testsuites" in (
        mp.folder / "log"
    ).read_text()
    assert "one file" in mp.fails(2, "run", *ONCE, "--junit", "both", "--summary", "./both", "--", "echo", "4")


OTHER_FILES = {
    "q4.gguf": b"GGUF\3\0\0\0",
    "plan.json": b'{"name": "mine"}',
    "pom.xml": b'<?xml version="1.0"?>\n<project/>',
    "Modelfile": b"# Mine\nFROM smol\n",
    "notes.txt": b"metalproof is to be tried\n",
}


@pytest.mark.parametrize("words", [("run", *ONCE, "--junit"), ("run", *ONCE, "--summary"), ("doctor", "--save")])
def test_an_output_option_refuses_a_file_of_another_kind_before_any_work(mp, words):
    for name, content in OTHER_FILES.items():
        said = mp.fails(2, *words, write(mp.folder / name, content), "--", "echo", "4")
        assert "left as it is" in said and (mp.folder / name).read_bytes() == content
    assert "is a folder" in mp.fails(2, *words, "home", "--", "echo", "4")
    assert not (mp.folder / "runs").exists()


def test_an_output_option_takes_a_file_that_is_new_empty_or_of_its_kind(mp):
    bundle = fixture(4, "certified", mp.folder)
    write(mp.folder / "junit", "")
    for words in (("--against", bundle), (bundle,)):
        for _ in range(2):
            mp("compare", bundle, *words, "--junit", "junit", "--summary", f"summary{len(words)}.txt")
    assert (mp.folder / "junit").read_text().count("<testsuites") == 1
    for name, env in (("job.md", {}), ("step", {"GITHUB_STEP_SUMMARY": "step"})):
        mp("compare", bundle, bundle, "--summary", write(mp.folder / name, "An earlier step\n"), env=env)
        assert (mp.folder / name).read_text().startswith("An earlier step\n#")
    for _ in range(2):
        mp("doctor", "--rehearsal", "--save", "saved", "--", "echo", "4")


def test_pins_that_are_made_at_once_are_all_kept(mp):
    names = [f"m{n}" for n in range(24)]
    models = [write(mp.folder / f"{name}.gguf", f"GGUF{name}") for name in names]
    runs = [mp.start("models", "pin", name, model) for name, model in zip(names, models)]
    assert [(run.communicate()[1], run.returncode) for run in runs] == [("", 0)] * len(names)
    assert set(json.loads((mp.folder / "models.lock").read_text())["models"]) == set(names)
