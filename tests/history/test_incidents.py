"""A month of nights on three stand-in hosts, and what is said of each."""

import json
import random
import re
import shutil
from xml.etree import ElementTree

import pytest
from support import BUILD, files_of, shell, write

NEW_OS = "ProductVersion: 27.0\nBuildVersion: 26A1\n"
SECRET = "s3cret-of-the-hook"


class Nightly:
    """Short nights, with up to 1% of luck each, that report to a loopback webhook."""

    def __init__(self, mac, hub):
        self.mac, self.hub, self.luck = mac, hub, random.Random(5)
        mac.change_plan(rounds=1, samples=1)
        mac.remove_scorer()
        post = f'curl -s -H "Outcome: $METALPROOF_OUTCOME" -H "Headline: $METALPROOF_HEADLINE" --data-binary @- {hub.url}/$1'
        self.notify = f"'{write(mac.folder / 'my hook', f'#!/bin/sh{chr(10)}{post}', 0o755)}' {SECRET}"

    def night(self, status=0, scale=None, guest="private-guest", **config):
        """What was printed, and the notification's outcome."""
        self.mac.configure(
            scale={
                arm: (scale or {}).get(arm, 1) * self.luck.uniform(0.99, 1.01) for arm in ("stock", "unlocked", "host")
            },
            **config,
        )
        self.hub.posts.clear()
        options = ("--history", "nights", "--notify", self.notify, "--junit", "junit.xml")
        shown = self.mac.fails(status, "run", *self.mac.options(guest), *options)
        for headers, body in self.hub.posts:
            assert f"{headers['Outcome']}**" in body or headers["Outcome"] == "recovered"
        return shown, "".join(headers["Outcome"] for headers, _ in self.hub.posts)

    def quiet_nights(self, count):
        for _ in range(count):
            assert self.night()[1] == ""

    def series(self, status):
        (series,) = self.mac.json("history", "nights", "--check", status=status)["series"]
        return series


@pytest.fixture
def nightly(mac, hub):
    return Nightly(mac, hub)


def test_a_bad_build_is_still_named_after_a_harmless_update(nightly, mac):
    nightly.quiet_nights(4)
    slow = {"scale": {"unlocked": 0.87, "host": 0.87}, "commit": "badbadbad"}
    assert nightly.night(0, **slow)[0].startswith("dipped"), "a new build does not decide the first slow night"
    for number in range(6, 9):
        if number == 7:
            write(mac.state / "host/sw_vers", NEW_OS)
        shown, outcome = nightly.night(4, **slow)
        assert outcome == "regressed"
        assert re.search(r"began on [-\d]+, when the build went from ee3d1b54c.* to badbadbad", shown.splitlines()[0])
        assert "the build, the settings or the host, and not to the shim" in shown
        assert ("made no difference: host OS" in shown) == (number >= 7)
    assert re.search(r"the exit code is 4; see \S+trend.html", shown)
    assert "1 of 1 needs attention" in (mac.folder / "nights/trend.html").read_text()

    shown, _ = nightly.night(4, **{**slow, "scale": {"unlocked": 0.7, "host": 0.87}})
    assert "A further change" in shown
    assert "Nothing on record changed on that night" in shown
    assert "To find the cause" in shown
    (incident,) = nightly.series(4)["incidents"]
    assert [(step["layer"], step["culprit"]) for step in incident["steps"]] == [
        ("build-or-host", "build"),
        ("shim", None),
    ]
    assert nightly.night()[1] == "recovered"
    assert mac("history", "nights").stdout.count("Change ") == 3
    assert not any(SECRET.encode() in content for content in files_of(mac.folder / "nights").values())


def test_a_guest_update_breaks_the_shim_and_is_rolled_back(nightly, mac):
    nightly.quiet_nights(4)
    update = write(mac.state / "guest/sw_vers", NEW_OS)
    for _ in range(3):
        shown, outcome = nightly.night(1, faults=[{"arm": "unlocked", "in": "metalproof-probe", "do": "ignore-shim"}])
        assert outcome == "rejected"
        assert "guest OS went from macOS 26.5.2 (25F84) to macOS 27.0 (26A1)" in shown.splitlines()[0]
    assert nightly.series(1)["cause"].startswith("guest OS")
    update.unlink()
    shown, outcome = nightly.night()
    assert outcome == "recovered"
    assert "is over" in shown
    nightly.quiet_nights(2)
    assert nightly.series(0)["incidents"][0]["bad_nights"] == 3


def test_a_missing_vm_a_dead_job_and_the_fleet(nightly, mac):
    nightly.quiet_nights(4)
    for _ in range(3):
        assert nightly.night(3, guest="lume:secret-name")[1] == "failed"
    assert "could not be done" in ElementTree.parse(mac.folder / "junit.xml").find(".//failure").get("message")
    records = [path.read_text() for path in mac.folder.glob("nights/*.failed.json")]
    assert len(records) == 3
    assert "secret-name" not in "".join(records)
    assert nightly.series(3)["state"] == "failed"
    shutil.copytree(mac.folder / "nights", mac.folder / "broken")
    assert nightly.night()[1] == "recovered"
    nightly.quiet_nights(2)

    shell(BUILD / "unit/redate", min(mac.folder.glob("nights/2*")), mac.folder / "dead", 3, -60, env=mac.env)
    fleet = json.loads(mac("history", "nights", "broken", "dead", "--json").stdout)["series"]
    assert [(row["machine"], row["state"]) for row in fleet] == [
        ("nights", "unchanged"),
        ("broken", "failed"),
        ("dead", "stale"),
    ]
    mac("history", "nights", "dead", "--check", "--max-age", 2, status=5)
    mac("history", "nights", "dead", "--check", "--max-age", 90)
    mac("history", "nights", "broken", "dead", "--check", status=3)


def test_a_notifier_that_fails_changes_no_exit_code(mp):
    said = mp.fails(3, "run", "--rehearsal", "--history", "nights", "--notify", "no-such-program", "--", "false")
    assert "--notify command failed" in said
    job = mp("schedule", "gemma", "muse", "--guest", "vm", "--history", "h", "--notify", "say 'it broke'").stdout
    assert "--notify" in job
    job = mp("schedule", "--guest", "vm", "--history", "h", "--notify", "./tell x", "--", "make", "check").stdout
    assert f"<string>{mp.folder}/tell x</string>" in job
    assert "<string>check</string>" in job


def test_a_hub_that_is_down_is_a_failed_night(mp, hub):
    hub.refusal = (404, {})
    mp("run", "hf:o/r/m.gguf", "--rehearsal", "--history", "nights", status=3, env={"HF_ENDPOINT": hub.url})
    assert mp.json("history", "nights")["series"][0]["state"] == "failed"
