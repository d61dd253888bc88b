"""Lume, Tart, passwords and doctor."""

import os
import pty
import struct
import tarfile
from pathlib import Path

import pytest
from cua import write_results
from servers import PASSWORD, make_key
from support import (
    arm64_slice,
    files_of,
    manifest,
    sha256,
    write,
)

DIGEST = "sha256:ed1783e80e08e888889b54a8c0387105a37fbcfc995079f76db48e2280081487"
password_only = pytest.mark.parametrize("mac", [{"password_only": True}], indirect=True)


def manager_calls(mac):
    return [" ".join(line.split()[:2]) for line in (mac.state / "vm/calls").read_text().splitlines()]


@password_only
@pytest.mark.parametrize("manager", ["lume", pytest.param("tart", marks=pytest.mark.quick)])
def test_from_an_empty_cache_to_the_published_figures(mac, hub, manager):
    mac.configure(replay=write_results("tinyllama", mac.folder))
    with tarfile.open(mac.folder / "release.tar.gz", "w:gz") as release:
        release.add(mac.llama, mac.llama.name)
    hub.files = {
        "/o/r/resolve/v/model.gguf": mac.model.read_bytes(),
        "/b.tar.gz": (mac.folder / "release.tar.gz").read_bytes(),
    }
    build = {
        "url": f"{hub.url}/b.tar.gz",
        "version": "ee3d1b54c",
        "executable_sha256": sha256(mac.llama / "llama-bench"),
    }
    write(
        mac.lock,
        {"models": {"standin": {**mac.pin, "repository": "o/r", "revision": "v"}}, "builds": {"mirror": build}},
    )
    write(
        mac.folder / "home/.config/lume/config.yaml",
        'vmLocations:\n  - name: "home"\n    path: "~/.lume"\n  - name: "disk"\n    path: "~/vms"\n',
    )
    write(
        mac.folder / "home" / {"lume": "vms", "tart": ".tart/vms"}[manager] / "private-vm/.manifest-digest",
        f"image@{DIGEST}\n",
    )
    mac.env.update(HF_ENDPOINT=hub.url, METALPROOF_SSH_PASSWORD=PASSWORD)
    mac.change_plan(build="mirror")
    known_hosts = mac.sshd.known_hosts.read_text()
    run = (
        "run",
        mac.plan,
        "--guest",
        f"{manager}:private-vm",
        "--ssh-config",
        mac.sshd.config,
        "--lock",
        mac.lock,
        "--samples",
        10,
    )

    first = mac(*run, "--out", "first")
    assert "reproduced: every figure" in first.stdout and "build ee3d1b54c (mirror)" in first.stdout
    assert "Downloading" in first.stderr and "Copying" in first.stderr
    assert manager_calls(mac)[-1] == f"{manager} stop" and mac.sshd.known_hosts.read_text() == known_hosts
    guest = manifest(mac.folder / "first")["machines"][0]
    assert (guest["manager"], guest["manager_version"], guest["image"]) == (manager, "0.5.3", DIGEST)
    assert next(mac.sshd.home.rglob("libggml-metal.dylib")).is_symlink()
    everything = b"".join(files_of(mac.folder / "first").values()).decode(errors="replace") + str(mac.calls())
    assert not any(private in everything for private in (PASSWORD, "VNCSECRET", "private-vm"))

    # This time the VM is already running, so it is left running.
    hub.requests.clear()
    write(mac.state / "vm/running", "")
    second = mac(*run, "--out", "second")
    assert not hub.requests and "Copying" not in second.stderr and (mac.state / "vm/running").exists()

    mac.sshd.stop()
    for path in mac.sshd.folder.glob("host_key*"):
        path.unlink()
    make_key(mac.sshd.host_key)
    mac.sshd.start()
    assert "its host key has changed" in mac.fails(3, *run)


@password_only
def test_passwords_are_asked_for_and_explained(mac):
    guest = mac.sshd.guest
    assert "set METALPROOF_SSH_PASSWORD" in mac.fails(3, "exec", *guest, "true")
    assert "password was refused" in mac.fails(3, "exec", *guest, "true", env={"METALPROOF_SSH_PASSWORD": "wrong"})
    master, terminal = pty.openpty()
    name = os.ttyname(terminal)
    with mac.start("exec", *guest, "echo", "in", stdin=terminal, preexec_fn=lambda: open(name).close()) as run:
        assert os.read(master, 100).startswith(b"Password for private-guest")
        os.write(master, PASSWORD.encode() + b"\n")
        assert run.communicate()[0] == "in\n" and PASSWORD.encode() not in os.read(master, 100)


def test_a_vm_that_is_missing_or_will_not_start(mac):
    assert "lume ls" in mac.fails(3, "run", *mac.options("lume:other"))
    write(mac.state / "vm/broken", "")
    assert "keychain" in mac.fails(3, "run", *mac.options("tart:private-vm"))
    assert "tart stop" not in manager_calls(mac)


def findings(mac, *args, status=0, guest="private-guest"):
    found = mac.json("doctor", *mac.options(guest), *args, status=status)["findings"]
    return {f["subject"]: f"{f['status']} {f['detail']} {f['fix']}" for f in found if f["status"] != "ok"}


def test_doctor_changes_nothing_and_saves_redacted_readings(mac):
    before = files_of(mac.sshd.home)
    found = findings(mac, "--save", "report.txt")
    # Only the tools of `make test-all` can give the shim its arm64e slice.
    is_universal = Path(mac.shim).read_bytes().startswith(b"\xca\xfe\xba\xbe")
    assert ["no arm64e slice" in finding for finding in found.values()] == ([] if is_universal else [True])
    assert files_of(mac.sshd.home) == before and not mac.cache.exists()
    report = (mac.folder / "report.txt").read_text()
    assert all(raw in report for raw in ("Swapouts:", "WindowServer", "gpu-core-count", "max_threadgroup_memory=65536"))
    assert not any(private in report for private in ("Diary", "C02PRIVATE", "privateuser", "Privates-"))
    assert "stopped" in findings(mac, guest="lume:private-vm")["guest"] and "lume run" not in manager_calls(mac)


def test_doctor_only_warns_of_the_preference_and_a_small_guest(mac):
    write(mac.state / "host/defaults", "The domain/default pair of (a, b) does not exist")
    write(mac.state / "guest/hardware", "hw.ncpu: 4\nhw.memsize: 8589934592\n")
    write(mac.state / "vm/running", "")
    write(mac.state / "vm/looks", "\n\n\n")
    write(mac.sshd.home / ".zshenv", "export DYLD_INSERT_LIBRARIES=/x.dylib")
    found = findings(mac, guest="tart:private-vm")
    assert "-bool true\nthen restart the VM: tart stop private-vm" in found["host preference"]
    assert "tart set private-vm --cpu 8 --memory 16384" in found["guest size"]
    assert "already injects /x.dylib" in found["guest login"]


def intel(data):
    data = arm64_slice(data)
    return data[:4] + struct.pack("<I", 0x01000007) + data[8:]


MISSES = {
    "hardened": (lambda mac: write(mac.state / "host/codesign", "flags=0x10000(runtime)"), "guest llama-bench", "codesign --force"),
    "quarantined": (lambda mac: write(mac.state / "host/xattr", "0083;66a1;Safari;"), "host llama-bench", "xattr -dr"),
    "intel build": (lambda mac: write(mac.llama / "llama-bench", intel(b"\xcf\xfa\xed\xfe" + bytes(60))), "guest llama-bench", "Intel"),
    "intel shim": (lambda mac: write(mac.folder / mac.shim, intel((mac.folder / mac.shim).read_bytes())), "shim", "x86_64"),
    "shimmed stock": (lambda mac: mac.configure(faults=[{"arm": "stock", "in": "metalproof-probe", "do": "shimmed"}]), "stock probe", "already shimmed"),
    "dead shim": (lambda mac: mac.configure(faults=[{"arm": "unlocked", "in": "metalproof-probe", "do": "ignore-shim"}]), "unlocked probe", "did not work"),
    "wrong model": (lambda mac: write(mac.model, "x"), "model", "not the pinned model"),
    "unreachable": (lambda mac: mac.sshd.stop(), "guest", "Remote Login"),
}  # fmt: skip


@pytest.mark.parametrize("miss", MISSES)
def test_doctor_gives_the_fix_for_each_miss(mac, miss):
    spoil, subject, words = MISSES[miss]
    spoil(mac)
    found = findings(mac, status=3)[subject]
    assert found.startswith("fail") and words in found
    if miss in ("quarantined", "shimmed stock", "wrong model", "unreachable"):
        assert words in mac.fails(3, "run", *mac.options()) and not mac.calls()
