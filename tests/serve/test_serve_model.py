"""`serve MODEL` checks the model when it must, and its address in the guest stays put."""

import signal
import socket
from pathlib import Path

from servers import free_port
from support import write


def served(mac, model, *options):
    """What it printed, until it was ready."""
    lines = []
    with mac.start("serve", model, *mac.guest, *options) as server:
        for line in server.stdout:
            lines.append(line)
            if line.startswith("For a client"):
                break
        server.send_signal(signal.SIGINT)
        errors = server.communicate()[1]
    assert lines and lines[-1].startswith("For a client"), errors
    return "".join(lines)


def test_a_model_is_checked_once_and_again_when_something_changes(mac):
    mac.serving("llama-server")
    options = ("--llama", mac.llama, "--port", free_port())
    first = served(mac, mac.model, *options)
    assert first.startswith("certified: ") and "export OPENAI_BASE_URL=http://127.0.0.1:" in first
    second = served(mac, mac.model, *options)
    assert second.startswith("Serving at ") and first.endswith(second)
    write(mac.model, b"GGUF" * 90000)
    third = served(mac, mac.model, *options)
    assert third.startswith("certified: ")
    assert len({line for text in (first, third) for line in text.splitlines() if "In the guest" in line}) == 1


def test_a_model_that_fails_its_check_is_not_served(mac):
    mac.serving("llama-server")
    mac.configure(faults=[{"in": "llama-perplexity", "arm": "unlocked", "do": "wrong"}])
    said = mac.fails(1, "serve", mac.model, *mac.guest, "--llama", mac.llama)
    assert "nothing is served" in said and "Serving at" not in said


def test_a_check_that_breaks_off_says_why(mac):
    mac.serving("llama-server")
    mac.configure(faults=[{"in": "llama-bench", "arm": "stock", "do": "crash"}])
    said = mac.fails(3, "serve", mac.model, *mac.guest, "--llama", mac.llama)
    assert said.index("metalproof: the stock benchmark") < said.index("nothing is served")


def test_ollama_at_a_chosen_port_in_the_guest(mac):
    mac.serving("ollama")
    port = free_port()
    options = ("--serve", "ollama", "--port", free_port(), "--guest-port", port)
    assert f"export OLLAMA_HOST=127.0.0.1:{port}\n" in served(mac, mac.model, *options)
    with socket.create_server(("127.0.0.1", port)):
        assert f"port {port} is in use in the guest" in mac.fails(3, "serve", mac.model, *mac.guest, *options)


def test_a_run_that_tried_settings_can_be_served(mac):
    mac.serving("llama-server")
    mac("run", mac.model, *mac.guest, "--llama", mac.llama, "--quick", "--try", "-t 1", "--out", "out")
    assert served(mac, mac.model, "--llama", mac.llama, "--port", free_port()).startswith("Serving at ")


def checks_first(mac, what, *options):
    printed = served(mac, what, "--llama", mac.llama, "--port", free_port(), *options)
    return not printed.startswith("Serving at ")


def test_a_name_that_now_means_other_bytes_is_checked_again(mac):
    mac.serving("llama-server")
    mac("models", "pin", "mine", mac.model)
    assert checks_first(mac, "mine") and not checks_first(mac, "mine")
    other = write(mac.folder / "other.gguf", b"GGUF" * 5000)
    mac("models", "pin", "mine", other)
    assert checks_first(mac, "mine")
    arguments = mac.calls("llama-server")[-1]["argv"]
    assert Path(arguments[arguments.index("-m") + 1]).name == other.name


def test_an_edited_plan_is_checked_again(mac):
    mac.serving("llama-server")
    files = ("--model", mac.model, "--lock", mac.lock)
    assert checks_first(mac, mac.plan, *files) and not checks_first(mac, mac.plan, *files)
    mac.change_plan(flags={"--poll": "0"})
    assert checks_first(mac, mac.plan, *files)


def test_a_later_rejection_counts_whatever_was_typed_and_force_overrides_it(mac):
    mac.serving("llama-server")
    options = (mac.model, *mac.guest, "--llama", mac.llama)
    mac("run", *options, "--quick")
    mac.configure(faults=[{"in": "llama-perplexity", "arm": "unlocked", "do": "wrong"}])
    mac("run", *options, "--quick", "--", "-t", 8, status=1)
    assert "a later run of this model was rejected" in mac.fails(1, "serve", *options)
    assert checks_first(mac, mac.model, "--force")


def test_the_variables_of_a_repeated_run_add_up(mac):
    mac.serving("llama-server")
    mac("run", mac.model, *mac.guest, "--llama", mac.llama, "--quick", "--env", "A=1", "--out", "first")
    mac("run", "first", "--env", "FAST=1")
    assert not checks_first(mac, mac.model, "--env", "FAST=1", "--env", "A=1")
    assert checks_first(mac, mac.model, "--env", "FAST=1")
