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


@pytest.mark.parametrize("manager", ["lume", "tart"])
def test_a_vm_that_does_not_start_has_its_managers_words_quoted_in_the_nights_record_too(mac, manager):
    write(
        mac.state / "vm/boot", "echo 'VNC at vnc://:VNCSECRET@127.0.0.1:1'; echo 'Error: the storage is locked' >&2\n"
    )
    write(mac.state / "vm/broken", "")
    assert "the storage is locked" in mac.fails(3, "run", *mac.options(f"{manager}:private-vm"), "--history", "nights")
    record = next(mac.folder.glob("nights/*.failed.json")).read_text()
    assert "the storage is locked" in record and "VNCSECRET" not in record


def refusing_ssh(mac, said, times):
    """An ssh whose first so many connections fail with those words."""
    count = mac.state / "dialled"
    refuse = f'echo >>{count}; [ "$(wc -l <{count})" -gt {times} ] || {{ echo "{said}" >&2; exit 255; }}'
    write(mac.state / "bin/ssh", f'#!/bin/sh\ncase "$*" in *" -M "*) {refuse} ;; esac\nexec /usr/bin/ssh "$@"\n', 0o755)
    return ("exec", "--guest", "tart:private-vm", "--ssh-config", mac.sshd.config, "true")


def test_a_refused_login_is_tried_again_only_on_the_first_boot(mac):
    mac(*refusing_ssh(mac, "Permission denied (publickey,password).", 2))
    (mac.state / "dialled").unlink()
    assert "login was refused" in mac.fails(3, *refusing_ssh(mac, "Permission denied (publickey,password).", 1))


def test_no_route_names_the_app_at_once_and_is_not_waited_out(mac):
    words = refusing_ssh(mac, "ssh: connect to host 192.0.2.1 port 22: No route to host", 1000)
    said = mac.fails(3, *words, env={"TERM_PROGRAM": "ghostty"})
    assert said.count("Allow Ghostty under") == 2
    assert len((mac.state / "dialled").read_text()) < 12
    assert "Allow iTerm" in mac.fails(3, "exec", *mac.guest, "true", env={"TERM_PROGRAM": "iTerm.app"})
    assert "Local Network" not in mac.fails(3, "exec", *mac.guest, "true", env={"TERM_PROGRAM": "Apple_Terminal"})


def test_a_moment_with_no_route_is_part_of_a_boot(mac):
    mac(*refusing_ssh(mac, "No route to host", 2))
