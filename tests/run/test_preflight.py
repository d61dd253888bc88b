"""Sizes, builds and settings that the preflight adapts to or warns of."""

import json

from support import (
    statuses,
    write,
)


def test_a_default_vm_of_four_cores_certifies(mac):
    mac.change_hardware("guest", cores=4, gibibytes=8)
    results = mac.run()
    assert results["verdict"] == "certified"
    assert {call["argv"][call["argv"].index("-t") + 1] for call in mac.calls() + mac.calls("llama-perplexity")} == {"4"}
    assert any("4 threads" in note for note in results["notes"])


def test_apple10_with_64_kib_is_warned_of_and_never_certified(mac):
    mac.change_plan(shim={"family_max": 1010}, rounds=1)
    done = mac("run", *mac.options(), "--json")
    assert "never certified" in done.stderr
    assert statuses(json.loads(done.stdout))["capabilities"] == "unknown"


def test_a_gpu_that_runs_out_of_memory_is_named(mac):
    mac.configure(faults=[{"arm": "stock", "do": "out-of-memory"}])
    assert "ran out of GPU memory" in mac.run(status=3)["error"]


def test_doctor_gives_one_piece_of_advice_on_a_small_mac(mac):
    mac.change_hardware("guest", cores=4, gibibytes=8)
    mac.change_hardware("host", gibibytes=16)
    guest = mac.sshd.guest
    findings = mac.json("doctor", "gemma", *guest, status=3)["findings"]
    (size,) = (finding for finding in findings if "size" in finding["subject"] or "memory" in finding["subject"])
    assert size["status"] == "fail"
    assert "16 GiB" not in size["fix"]


def test_a_build_for_a_newer_macos_offers_an_older_one(mac):
    write(mac.llama / "llama-bench", "#!/bin/sh\necho 'built for macOS 26.0 which is newer' >&2; exit 134\n", 0o755)
    assert "--build b10359" in mac.run(status=3)["error"]


def test_a_guest_gets_the_pinned_release_when_homebrews_cannot_be_copied(mac):
    brewed = write(mac.folder / "Cellar/llama.cpp/1/bin/llama-bench", (mac.llama / "llama-bench").read_text(), 0o755)
    mac.env["PATH"] = f"{brewed.parent}:{mac.env['PATH']}"
    assert "Cellar" in mac("run", "rehearsal", "--dry-run").stdout
    said = mac.fails(0, "run", "rehearsal", "--guest", "lume:private-vm", "--dry-run")
    assert "b10167" in said
    assert "Cellar" not in said
