"""A bad night says what changed, what that means and what to do, wherever the user meets it."""

import re

from support import write


def night(mac, **more):
    return mac("run", *mac.options(), "--history", "nightly", **more).stdout


def test_an_update_that_breaks_the_shim(mac):
    night(mac)
    write(mac.state / "guest/sw_vers", "ProductVersion: 26.7\nBuildVersion: 25H12\n")
    mac.configure(
        faults=[{"in": "llama-bench llama-perplexity metalproof-probe", "arm": "unlocked", "do": "ignore-shim"}]
    )
    first, *_, last = night(mac, status=1).splitlines()
    assert re.match(
        r"rejected: the shim has stopped working\. .* from macOS 26\.5\.2.* to macOS 26\.7.* stock speed", first
    )
    assert last.startswith("Next: go back to a VM with macOS 26.5.2") and "doctor" not in last
    (line,) = (line for line in mac("history", "nightly").stdout.splitlines() if "pp512 4800" in line)
    assert re.search(r"guest macOS 26\.7.* On \d{4}-\d\d-\d\d, with host .*guest macOS 26\.5\.2", line)


def test_the_report_of_a_slow_night_leads_with_that(mac):
    night(mac)
    mac.configure(scale={"unlocked": 0.7})
    assert "about 30% slower" in night(mac, status=4).splitlines()[0]
    good, bad = sorted((mac.folder / "nightly").glob("2*"))
    banners = [re.search(r'class="banner (\w+)"', (each / "report.html").read_text())[1] for each in (good, bad)]
    assert banners == ["good", "bad"] and mac("show", bad).stdout.startswith("regressed: ")
    assert "metalproof submit" not in (bad / "report.html").read_text()
    assert mac.json("verify", bad)["bundles"][0]["intact"]


def test_a_silent_mac_raises_an_alarm(mp):
    notifier = write(mp.folder / "notify", '#!/bin/sh\necho "$METALPROOF_OUTCOME: $METALPROOF_HEADLINE" >told\n', 0o755)
    mp("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--history", "alive", "--", "echo", "4")
    mp("history", "alive", "--check", "--notify", notifier)
    assert not (mp.folder / "told").exists()
    mp("history", "alive", "silent", "--check", "--notify", notifier, status=5)
    assert (mp.folder / "told").read_text() == "stale: silent is stale: the history has no nights\n"
