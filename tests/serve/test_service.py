"""`serve` as a service: its defaults, its URL, its successors, and the VM that it shares."""

import json
import plistlib
import shutil
import signal
import socket
import urllib.request
from pathlib import Path

from servers import free_port, serving
from support import wait_until, write

LEAN = ("--rounds", 1, "--samples", 1, "--arms", "unlocked", "--out", "out")
NEWER_MACOS = "ProductVersion: 27.0\nBuildVersion: 26A1\n"


def measured(mac, server="llama-server", *options):
    """No certificate, so that it is quick. Gives the words that serve it."""
    mac.remove_scorer()
    mac("run", *mac.serving(server), *LEAN, *options)
    return "out", "--force", "--port", free_port()


def last_call(mac, name="llama-server"):
    call = mac.calls(name)[-1]
    return {**call["env"], **dict(zip(call["argv"], call["argv"][1:], strict=False))}


def test_the_defaults_are_for_work_and_the_users_own_settings_win(mac):
    words = measured(mac)
    with serving(mac, *words) as first:
        call = last_call(mac)
        assert call["-c"] == "4096" and not {"-np", "LLAMA_ARG_CACHE_RAM"} & set(call)
    with serving(mac, *words, "--port", free_port(), "--env", "LLAMA_ARG_CTX_SIZE=9000") as second:
        assert "-c" not in last_call(mac) and second.lines["Context"].startswith("9000 tokens")
    assert first.lines["In the guest"] == second.lines["In the guest"] and first.lines["Model"].startswith("model,")


def test_servers_side_by_side_get_their_ports_in_the_guest_back_in_any_order(mac):
    words, ports, seen = measured(mac), (free_port(), free_port()), []
    for early, late in (ports, ports[::-1]):
        with serving(mac, *words, "--port", early) as first, serving(mac, *words, "--port", late) as second:
            seen.append({early: first.lines["In the guest"], late: second.lines["In the guest"]})
    assert seen[0] == seen[1] and len(set(seen[0].values())) == 2


def test_no_url_is_printed_for_a_server_that_fails_or_is_not_on_the_gpu(mac):
    mac("run", *mac.serving("llama-server"), "--quick", "--samples", 1, "--out", "out", "--strict")
    with serving(mac, "out", "--port", free_port()) as served:
        assert served.lines["Context"] == "8192 tokens for a request, and 8192 checked"
    mac.configure(room=10000)
    for words, said in ((("-c", 262144), "Compute error"), (("-dev", "none"), "on the CPU")):
        done = mac("serve", "out", "--port", free_port(), "--", *words, status=3)
        assert said in done.stderr and not done.stdout


def test_a_port_that_answers_is_taken(mac):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "is in use" in mac.fails(3, "serve", *measured(mac), "--port", other.getsockname()[1])


def test_the_log_is_bounded_whatever_is_in_it(mac):
    words = measured(mac)
    mac.configure(faults=[{"in": "llama-server", "arm": "unlocked", "do": "chatty"}])
    with serving(mac, *words) as served:
        for _ in range(2):
            urllib.request.urlopen(f"{served.url}/completion", json.dumps({"prompt": "a", "n_predict": 2}).encode())
    assert 0 < sum(path.stat().st_size for path in served.log.parent.iterdir()) <= 16 << 20


def test_after_an_update_a_job_waits_for_the_next_certificate_and_serves_that(mac):
    mac.install("server", mac.llama / "llama-server")
    mac("run", *mac.options("tart:private-vm"), "--history", "nights", "--strict")
    (old,) = (mac.folder / "nights").glob("*standin")
    job = plistlib.loads(mac("serve", "nights", "--launchd", "--port", free_port()).stdout.encode())["ProgramArguments"]
    write(mac.state / "guest/sw_vers", NEWER_MACOS)
    advice = mac.fails(3, *job[1:]).partition("To certify again: metalproof ")[2].splitlines()[0]
    calls = (mac.state / "vm/calls").read_text()
    assert "not tried again yet" in mac.fails(3, *job[1:]) and (mac.state / "vm/calls").read_text() == calls

    mac(*advice.split())
    (new,) = set((mac.folder / "nights").glob("*standin")) - {old}
    with serving(mac, *job[2:]) as served:
        assert str(new) in served.process.stdout.readline()
    assert f"metalproof serve {new}" in mac.fails(3, "serve", old)
    (mac.state / "guest/sw_vers").unlink()
    with serving(mac, *job[2:]) as served:
        assert str(old) in served.process.stdout.readline()


def test_a_job_warns_of_a_folder_that_launchd_is_denied(mac):
    measured(mac)
    moved = shutil.copytree(mac.folder / "out", mac.folder / "home/Documents/out")
    assert "macOS denies ~/Documents/" in mac("serve", moved, "--force", "--launchd").stderr
    assert "denies" not in mac("serve", "out", "--force", "--launchd").stderr


def test_notes_outlive_the_cache_and_old_ones_are_moved(mac):
    del mac.env["METALPROOF_CACHE"]
    cache, notes = mac.folder / "home/.cache/metalproof", mac.folder / "home/.local/state/metalproof/sealed"
    measured(mac)
    notes.rename(cache / "sealed")
    mac("serve", "out", "--force", "--launchd")
    shutil.rmtree(cache)
    mac("serve", "out", "--force", "--launchd")


def test_the_last_user_stops_the_vm_even_if_the_first_was_killed(mac):
    words, running = measured(mac, "llama-server", "--guest", "tart:private-vm"), mac.state / "vm/running"
    with mac.start("serve", *words) as first:
        assert first.stdout.readline()
        with serving(mac, *words, "--port", free_port()):
            mac("run", "out", "--out", "again")
            assert running.exists()
            first.send_signal(signal.SIGKILL)
            first.communicate()
            with serving(mac, *words, "--port", free_port()):
                pass
            assert running.exists()
    assert not running.exists()


def test_a_dropped_connection_leaves_no_copy_of_the_model_for_good(mac):
    words = measured(mac, "ollama")
    with mac.start("serve", *words) as dropped:
        assert dropped.stdout.readline()
        store = Path(last_call(mac, "ollama")["OLLAMA_MODELS"]).resolve()
        assert list(store.glob("blobs/*"))
        mac.sshd.cut_connections()
        dropped.communicate()
    with serving(mac, *words):
        wait_until(lambda: not store.exists(), "the old copy to go")
