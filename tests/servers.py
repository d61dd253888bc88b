"""Loopback servers: a real sshd, and a model hub that can redirect, cut off and lie."""

import glob
import http.server
import os
import re
import signal
import socket
import socketserver
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from support import LINUX, is_alive, need, need_program, shell, wait_until, write

USER = "privateuser"
PASSWORD = "private-pass-phrase"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def make_key(path):
    shell("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path)
    return path


class Sshd:
    """Serves a made-up account, whose login shell is a zsh that prints a banner.

    nss_wrapper supplies the account, so the machine's own users and passwords are never touched.
    """

    def __init__(self, folder, env=None, password_only=False, password=PASSWORD):
        need(LINUX, "Linux, for nss_wrapper")
        wrapper = need(glob.glob("/usr/lib/*/libnss_wrapper.so"), "nss_wrapper")[0]
        self.folder = folder
        self.home = folder / "guest's home, é"
        write(self.home / ".zshenv", "printf 'Welcome'; echo 'You have mail' >&2\n")
        self.key = make_key(folder / "key")
        self.host_key = make_key(folder / "host_key")
        hashed = shell("openssl", "passwd", "-6", "-salt", "salt", password).strip()
        account = f"{hashed}:{os.getuid()}:{os.getgid()}::{self.home}:{need_program('zsh')}"
        accounts = "".join(f"{name}:{account}\n" for name in (USER, "lume", "admin", "host", "10"))
        self.env = {
            "LD_PRELOAD": wrapper,
            "NSS_WRAPPER_PASSWD": str(write(folder / "passwd", accounts + "sshd:x:65534:65534::/:/bin/false\n")),
            "NSS_WRAPPER_GROUP": str(write(folder / "group", f"staff:x:{os.getgid()}:\n")),
        }
        variables = " ".join(f'"{name}={value}"' for name, value in {"GUEST": "1", **(env or {})}.items())
        self.settings = (
            f"HostKey {self.host_key}\nAuthorizedKeysFile {self.key}.pub\nPidFile none\nStrictModes no\nUsePAM no\n"
            f"PermitRootLogin yes\nKbdInteractiveAuthentication no\nSetEnv {variables}\n"
            f"PasswordAuthentication {'yes' if password_only else 'no'}\n"
            f"PubkeyAuthentication {'no' if password_only else 'yes'}\n"
        )
        self.config = folder / "ssh_config"
        self.guest = ("--guest", "private-guest", "--ssh-config", self.config)
        self.known_hosts = folder / "known_hosts"
        self.start()

    def start(self):
        log = self.folder / "sshd.log"
        for _ in range(5):  # another test may take the port first
            self.port = free_port()
            config = write(self.folder / "sshd_config", f"ListenAddress 127.0.0.1:{self.port}\n{self.settings}")
            write(log, "")
            self.process = subprocess.Popen([need_program("sshd"), "-D", "-f", config, "-E", log], env=self.env)
            wait_until(lambda: "listening" in log.read_text() or self.process.poll() is not None, "sshd")
            if self.process.poll() is None:
                break
        assert self.process.poll() is None, log.read_text()
        write(self.known_hosts, f"[127.0.0.1]:{self.port} {self.host_key.with_suffix('.pub').read_text()}")
        write(
            self.config,
            f"Host private-guest\n User {USER}\nHost *\n HostName 127.0.0.1\n Port {self.port}\n"
            f" IdentityFile {self.key}\n UserKnownHostsFile {self.known_hosts}\n KexAlgorithms curve25519-sha256\n",
        )

    def logins(self):
        return (self.folder / "sshd.log").read_text().count("Accepted ")

    def cut_connections(self):
        """Ends the sshd processes that this one forked, and nothing that they run."""
        parents = [self.process.pid]
        for parent in parents:
            listing = subprocess.run(["pgrep", "-P", str(parent), "sshd"], capture_output=True, text=True).stdout
            parents += [int(pid) for pid in listing.split()]
        for pid in filter(is_alive, reversed(parents[1:])):
            subprocess.run(["kill", "-KILL", str(pid)], capture_output=True)

    def stop(self):
        self.process.terminate()
        self.process.wait()


class Hub(socketserver.ThreadingTCPServer):
    """Serves `files` by path. Like the real one, it redirects each to a CDN under another name.

    It is no HTTPServer, whose start looks up this machine's name: that takes 35 s on a hosted Mac.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), HubHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.files = {}
        self.requests = []
        self.cuts = []  # bytes to send before hanging up, for each next download
        self.refusal = None
        self.hiccups = []  # a status and headers for each next request
        self.redirects = {}
        self.posts = []
        self.honours_range = True
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()


class HubHandler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, headers, body=b"", cut=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut])

    def do_POST(self):
        self.server.posts.append((dict(self.headers), self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.reply(200, {})

    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, dict(self.headers)))
        if hub.hiccups:
            return self.reply(*hub.hiccups.pop(0))
        if self.path in hub.redirects:
            return self.reply(302, {"Location": hub.redirects[self.path]})
        if hub.refusal:
            return self.reply(*hub.refusal)
        if self.path in hub.files:
            return self.reply(302, {"Location": f"http://localhost:{hub.server_address[1]}/cdn{self.path}"})
        body = hub.files.get(self.path.removeprefix("/cdn"))
        if body is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound"})
        cut = hub.cuts.pop(0) if hub.cuts else None
        if "Range" not in self.headers or not hub.honours_range:
            return self.reply(200, {}, body, cut)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        if start >= len(body):
            return self.reply(416, {"Content-Range": f"bytes */{len(body)}"})
        return self.reply(206, {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}, body[start:], cut)


@contextmanager
def serving(mp, *args, **options):
    """Runs `serve`, and gives its URL, its other lines by name, and its process. Nothing may outlive it."""
    messages = mp.folder / "served.log"
    with messages.open("a") as log, mp.start("serve", *args, stderr=log, **options) as run:
        try:
            first = run.stdout.readline()
            assert first.startswith("Serving at http://127.0.0.1:"), messages.read_text()
            lines = dict(re.split("  +", run.stdout.readline().strip()) for _ in range(4))
            yield SimpleNamespace(url=first.split()[-1], lines=lines, log=Path(lines["Log"]), process=run)
        finally:
            run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    for url in (first.split()[-1], lines["In the guest"]):
        wait_until(lambda url=url: not is_listening(url), "the server's end")


def is_listening(url):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2])))
