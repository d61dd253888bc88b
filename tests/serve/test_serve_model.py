"""`serve MODEL` checks the model when it must, and its address in the guest stays put."""

import signal
import socket

from servers import free_port
from support import write


def served(mac, model, *options):
    """What it printed, until it was ready."""
    lines = []
    with mac.start("serve", model, *mac.guest, *options) as server:
        for line in server.stdout:
            lines.append(line)
            if line.startswith("  Log "):
                break
        server.send_signal(signal.SIGINT)
        errors = server.communicate()[1]
    assert lines and lines[-1].startswith("  Log "), errors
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
