"""The guides' printed examples are what metalproof prints today, and their scripts do what the guides say."""

import json
import os

import pytest
import transcripts
from support import ROOT, write

pytestmark = pytest.mark.more


@pytest.mark.parametrize("page", transcripts.WALKS)
def test_the_examples_are_current(page):
    current = transcripts.current(page)
    if os.environ.get("METALPROOF_TEST_REWRITE"):
        write(ROOT / page, current)
    assert (ROOT / page).read_text() == current, "set METALPROOF_TEST_REWRITE=1"


def test_the_readmes_table_is_that_of_the_plans():
    readme = (ROOT / "README.md").read_text()
    for name in ("tinyllama", "gemma", "muse"):
        for workload, row in json.loads((ROOT / f"plans/{name}.json").read_text())["published"]["medians"].items():
            assert f"| {workload} | {row['stock']:.1f} | {row['unlocked']:.1f} |" in readme
            assert f"| {row['unlocked'] / row['stock']:.1f}x |" in readme


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("exit 7", 7), (None, 3)])
def test_the_tart_job_exits_as_its_tests_do_and_deletes_its_vm(ending, status):
    with transcripts.reader() as mac:
        suite = transcripts.gpu_tests(mac)
        write(suite, "#!/bin/sh\n" if ending is None else f"{suite.read_text()}{ending}\n", 0o755)
        done = mac.example("tart-job.sh", "bench", f"./{suite.name}", status=status)
        assert ("12 tests passed" in done.stdout) == (ending is not None)
        assert (mac.state / "vm/name").read_text() == ""


def test_a_slower_image_is_not_rolled_out():
    with transcripts.reader() as mac:
        slower = {"speeds": transcripts.CUAS_SPEEDS, "scale": {"unlocked": 0.85}}
        write(mac.state / "slower", repr(slower))
        write(mac.state / "vm/pull", 'cd "$STANDIN"; [ ! -f pulled ] || cp slower config; : >pulled\n')
        done = mac.example("try-image.sh", "bench", "new", status=4)
        assert "ready to roll out" not in done.stdout
        assert (mac.state / "vm/name").read_text() == ""
