"""Whose fault a failure is. It is tried once more, and only what metalproof saw for itself excuses it."""

import pytest
from support import edit, manifest, reason_of, reasons, wait_until, write


def fail_with(mac, code, **fault):
    for program in ("llama-bench", "llama-perplexity"):
        edit(
            mac.llama / program,
            '    if "crash" in names:',
            f'    if "own" in names:\n        {code}\n    if "crash" in names:',
        )
    mac.give_model_types()
    mac.configure(faults=[{"arm": "unlocked", "do": "own", **fault}])


@pytest.mark.parametrize("arm", ["stock", "host"])
def test_one_failure_without_the_shim_is_tried_again_and_a_second_ends_the_run(mac, arm):
    mac.configure(faults=[{"arm": arm, "calls": [2], "do": "crash"}])
    assert any("Not counted" in note for note in mac.run("--strict")["notes"])
    mac.configure(faults=[{"arm": arm, "do": "crash"}])
    before = len(mac.calls())
    assert "my last words" in mac.fails(3, "run", *mac.options())
    assert [call["arm"] for call in mac.calls()[before:]].count(arm) == 2


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("os.kill(os.getpid(), 15)", "failed-once-under-shim"),
        ("os.kill(os.getpid(), 9)", "short-of-memory-under-shim"),
        ('log("failed to allocate buffer"); os.abort()', "short-of-memory-under-shim"),
    ],
)
def test_what_only_the_guest_says_excuses_nothing(mac, code, reason):
    fail_with(mac, code, calls=[2])
    results = mac.run(status=5)
    assert (results["works"], reasons(results)) == (None, {"complete": reason})


@pytest.mark.parametrize(("machine", "works"), [("host", True), ("guest", None)])
def test_only_the_hosts_sleep_excuses_a_failure(mac, machine, works):
    woke = "kern.memorystatus_vm_pressure_level: 1\nkern.waketime: { sec = 9, usec = 0 }\n"
    fail_with(mac, "os.abort()", calls=[2], write={f"{machine}/sysctl": woke})
    assert mac.run(status=0 if works else 5)["works"] is works


@pytest.mark.parametrize("programs", ["llama-bench", "llama-bench llama-perplexity"])
def test_running_out_of_memory_never_rejects_the_shim_and_says_how_much_would_do(mac, programs):
    says = 'log("error: Insufficient Memory" * ("-v" in sys.argv or "-lv" in sys.argv) + "\\nfailed to decode"); sys.exit(1)'
    fail_with(mac, says, **{"in": programs})
    results = mac.run(status=5)
    assert results["works"] is None
    assert reason_of(results, "complete", "guest", "16 GiB", "20 GiB") == "short-of-memory-under-shim"


@pytest.mark.parametrize(("cuts", "works"), [(1, True), (2, None)])
def test_one_lost_connection_is_a_note_and_a_second_is_adverse(mac, cuts, works):
    mac.configure(faults=[{"arm": "unlocked", "calls": [2, 3][:cuts], "do": "hang"}])
    for cut in range(cuts):
        with mac.start("run", *(("--resume", "out") if cut else (*mac.options(), "--out", "out"))) as run:
            wait_until(lambda cut=cut: [call["arm"] for call in mac.calls()].count("unlocked") == 2 + cut, "the trial")
            mac.sshd.cut_connections()
            run.communicate()
        assert run.returncode == 3
    results = mac.json("run", "--resume", "out", status=0 if works else 5)
    assert results["works"] is works and any("lost its connection" in note for note in results["notes"])
    assert [trial["stopped"] for trial in manifest(mac.folder / "out")["trials"]].count("connection") == cuts


def test_work_that_is_too_long_is_tried_once_in_each_arm(mp):
    work = write(mp.folder / "work", f"#!/bin/sh\necho >>{mp.folder}/starts; sleep 30\n", 0o755)
    assert "raise --timeout" in mp.fails(3, "run", "--rehearsal", "--timeout", 1, "--", work)
    assert len((mp.folder / "starts").read_text()) == 3
