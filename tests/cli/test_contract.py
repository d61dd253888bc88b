"""Scripts written against any release keep working."""

import json

import contract
from support import ROOT


def test_nothing_that_was_released_is_gone_or_renamed(mac):
    today = contract.observe(mac)
    for path in sorted(ROOT.glob("tests/fixtures/format-*/contract.json")):
        for subject, released in json.loads(path.read_text()).items():
            if subject.startswith("columns"):
                assert today[subject][: len(released)] == released, "new columns go at the end"
            assert set(released) - set(today[subject]) == set(), subject
