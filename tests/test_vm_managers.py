"""Lume and Tart as they really answer."""

import pytest
from support import (
    wait_until,
    write,
)


def answer_get(mac, script):
    write(mac.state / "vm/get", script)


def manager_calls(mac):
    return (mac.state / "vm/calls").read_text()


def test_lumes_word_on_ssh_is_not_taken(mac):
    answer_get(mac, """echo '[{"status": "running", "ipAddress": "127.0.0.1", "sshAvailable": false}]'""")
    mac("exec", "--guest", "lume:private-vm", "--ssh-config", mac.sshd.config, "true")


def test_tart_cannot_describe_a_running_vm_with_an_asif_disk(mac):
    busy = "echo 'Resource temporarily unavailable' >&2; exit 1"
    answer_get(mac, f"""if [ -f {mac.state}/vm/running ]; then {busy}; fi; echo '{{"State": "stopped"}}'""")
    write(mac.state / "vm/looks", "\n\n\n")
    mac("exec", "--guest", "tart:private-vm", "--ssh-config", mac.sshd.config, "true")
    assert manager_calls(mac).endswith("tart stop private-vm\n")


@pytest.mark.parametrize(
    ("manager", "state", "words"),
    [("lume", '[{"status": "provisioning"}]', "provisioned"), ("tart", '{"State": "suspended"}', "suspended")],
)
def test_a_vm_that_must_not_be_started(mac, manager, state, words):
    answer_get(mac, f"echo '{state}'")
    for command in ("run", "doctor"):
        assert words in mac.fails(3, command, *mac.options(f"{manager}:private-vm"))
    assert f"{manager} run" not in manager_calls(mac)


def test_a_killed_run_that_is_resumed_stops_the_vm_that_it_started(mac):
    with mac.start("run", *mac.options("lume:private-vm"), "--rounds", 1, "--out", "out") as run:
        wait_until(mac.calls, "the first trial")
        run.kill()
    assert (mac.state / "vm/running").exists()
    mac("run", "--resume", "out")
    assert not (mac.state / "vm/running").exists()


def test_doctor_lists_the_vms_that_it_finds(mac):
    for guest in ((), ("--guest", "lume:wrong")):
        findings = mac.json("doctor", "tinyllama", *guest, status=(0, 3))["findings"]
        fix = next(finding["fix"] for finding in findings if finding["subject"] == "guest")
        assert "lume:private-vm, tart:private-vm" in fix
        assert "UTM" in fix
