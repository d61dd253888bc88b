"""Makes the printed examples of the README and the guides, by running metalproof on the stand-in Mac.

A page marks the place of an example with `<!-- transcript NAME -->` and `<!-- end -->`. Each function in WALKS does
what one page tells its reader to do, and yields what was printed under those names. Whatever differs between two runs,
such as a path or a date, is replaced by a fixed value. Nothing here depends on the wording of a message.

    python tests/transcripts.py [PAGE...]    rewrites those pages, or all of them
    python tests/transcripts.py --report DIR makes the bundle that scripts/draw-report.sh draws
"""

import datetime
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

from mac import Mac
from servers import free_port, make_key
from support import ROOT, sha256, shell, write

MARKED = re.compile(r"(<!-- transcript (\S+) -->\n).*?(<!-- end -->)", re.S)
NIGHT = r"\d{4}-\d\d-\d\dT\d{6}Z"
WIDTH = 110
GUEST = ("--guest", "tart:bench")
MEDIANS = json.loads((ROOT / "plans/tinyllama.json").read_text())["published"]["medians"]
CUAS_SPEEDS = {arm: (MEDIANS["pp512"][arm], MEDIANS["tg128"][arm]) for arm in ("stock", "unlocked", "host")}
MADE_UP_SPEEDS = {"stock": (130, 9), "unlocked": (1450, 100), "host": (1480, 125)}


class Reader(Mac):
    """The stand-in Mac as the guides describe it, with a Tart VM named bench."""

    def __init__(self, folder):
        super().__init__(folder)
        write(self.state / "bin/ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F {self.sshd.config} "$@"\n', 0o755)
        write(self.state / "vm/name", "bench")
        write(self.state / "vm/running", "")
        write(self.state / "vm/looks", "\n" * 3)
        self.configure(speeds=CUAS_SPEEDS)
        write(self.state / "guest/free-percent", "85")
        # These stand for what a real run would download.
        self.build = ("--llama", self.llama)
        self.downloads = (*self.build, "--model", self.model, "--lock", self.lock)
        self.nights = []
        self.ports = {}

    def change_plan(self, **changes):
        # The judge doubts another file under TinyLlama's name. This name is as long, so tables stay aligned.
        write(self.lock, {"models": {"tinymodel": self.pin}})
        super().change_plan(name="tinymodel", model="tinymodel", rounds=6, samples=10, **changes)

    def become_m4(self, **config):
        self.configure(chip="Apple M4", family=1009, speeds=MADE_UP_SPEEDS, **config)
        self.change_hardware("host", "Apple M4", cores=10, gibibytes=32)
        self.change_hardware("guest", "Apple M4")

    def port(self, shown):
        port = free_port()
        while str(port) in self.ports:
            port = free_port()
        self.ports[str(port)] = str(shown)
        return port

    def prints(self, *words, stream="stdout", **options):
        # The stand-in's scatter follows from the number of its calls.
        (self.state / "calls").unlink(missing_ok=True)
        return self.fixed(getattr(self(*words, **options), stream))

    def measures(self, *words, **options):
        return self.prints("run", self.plan, *GUEST, *self.downloads, *words, **options)

    def serves(self, *words):
        """What `serve` prints. The server is stopped as soon as it has said where it is."""
        port = self.port(8080)
        with self.start("serve", *words, "--port", port) as server:
            lines = []
            for line in server.stdout:
                lines.append(line)
                if "export " in line:
                    break
            server.send_signal(signal.SIGINT)
            errors = server.communicate()[1]
        assert f":{port}" in "".join(lines), errors
        return self.fixed("".join(lines))

    def example(self, name, *words, status=0):
        """Runs a script of examples/, with the stand-in's files in place of downloads and of the shared folder."""
        wrapper = f"""#!/bin/sh
case "$1 $2" in
'run tinyllama') shift 2 && set -- run {self.plan} --quick {" ".join(map(str, self.downloads))} "$@" ;;
'run kernels') set -- "$@" --llama {self.llama} ;;
esac
exec {self.program} "$@"
"""
        write(self.state / "bin/metalproof", wrapper, 0o755)
        for name_of_state in ("running", "looks"):
            (self.state / "vm" / name_of_state).unlink(missing_ok=True)
        script = (ROOT / "examples" / name).read_text().replace("/Volumes/My Shared Files/work", str(self.folder))
        command = ["sh", write(self.folder / name, script), *words]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def night_name(self, found):
        if found[0] not in self.nights:
            self.nights.append(found[0])
        return f"2026-09-{self.nights.index(found[0]) + 1:02}T030000Z"

    def fixed(self, text):
        text = re.sub(r" --(llama|model|lock) /\S+", "", text)
        paths = {
            self.plan: "tinyllama",
            self.sshd.home: "/Users/admin",
            self.cache: "~/Library/Caches/metalproof",
            self.folder / "home": "~",
            f"{self.folder}/": "",
        }
        for path, shown in paths.items():
            text = text.replace(str(path), shown)
        text = text.replace("tinymodel", "tinyllama").replace("391 KiB", "638 MiB")
        text = re.sub(r"build \w+ \((b10167, )?unpinned\)", "build ee3d1b54c (b10167)", text)
        for night in sorted(self.folder.glob("home/nightly/2*")):
            re.sub(NIGHT, self.night_name, night.name)
        text = re.sub(NIGHT, self.night_name, text)
        for days in (-1, 0, 1):
            day = datetime.date.today() + datetime.timedelta(days)
            text = re.sub(rf"{day}(?!T)", f"2026-09-{len(self.nights) or 1:02}", text)
        text = re.sub(r"(?<=[:-])\d{4,5}\b(?!-)", lambda found: self.ports.get(found[0], found[0]), text)
        text = re.sub(r"images-[\d-]+", "images-2026-09-03-020000", text)
        text = re.sub(r"SHA256:[\w+/]{43}", "SHA256:" + "x" * 43, text)
        ours = sha256(Path(self.shim))
        text = re.sub(rf"\b{ours[:8]}[0-9a-f]*", lambda found: ("0123456789abcdef" * 4)[: len(found[0])], text)
        return "\n".join(map(folded, text.strip("\n").split("\n")))


def folded(line):
    """Folds a long line of prose, so that a page needs no scrolling. Tables and commands stay whole."""
    if re.search(r"\S   +\S|^\||metalproof \w+ .*--", line):
        return line.rstrip()
    return textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)


@contextmanager
def reader():
    # Tables are laid out before their paths are replaced, so the folder's name always has the same length.
    folder = Path(tempfile.mkdtemp(prefix="guide-", dir="/tmp"))
    mac = Reader(folder)
    try:
        yield mac
    finally:
        mac.sshd.stop()
        shell("chmod", "-R", "u+w", folder)
        shutil.rmtree(folder)


def without_comments(name):
    return re.sub(r"^#.*\n", "", (ROOT / "examples" / name).read_text(), flags=re.M).strip()


def readme(mac):
    yield "rehearsal", mac.prints("run", "rehearsal", *mac.build)


def first_run(mac):
    yield "doctor", mac.prints("doctor", mac.plan, *GUEST, *mac.downloads)
    yield "run", mac.measures("--out", "runs/first")
    yield "compare", mac.prints("compare", "runs/first", "--against", "published")
    yield "verify", mac.prints("verify", "runs/first")


def submit(mac):
    mac.become_m4()
    yield "run", mac.measures("--quick", "--out", "runs/mine")
    write(mac.folder / "home/.gitconfig", "[user]\nname = You\nemail = you@example.org\n")
    write(mac.folder / "docs/submit.md", "")
    shutil.copy(ROOT / "evidence/allowed_signers", write(mac.folder / "evidence/allowed_signers", ""))
    mac("index", "evidence")
    for words in ("init -q -b main", "add docs evidence", "commit -qm First"):
        shell("git", *words.split(), cwd=mac.folder, env=mac.env)
    key = make_key(mac.folder / "home/key")
    printed = mac.prints("submit", "runs/mine", "--key", key, "--commit", stream="stderr")
    yield "submit", re.sub(r"\b[0-9a-f]{8}\b", "0123abcd", printed)


def nightly(mac):
    history = mac.folder / "home/nightly"
    yield "schedule", mac.prints("schedule", "tinyllama", *GUEST, "--history", history, stream="stderr")
    yield "first", mac.measures("--quick", "--history", history)
    write(mac.state / "guest/sw_vers", "ProductVersion: 26.7\nBuildVersion: 25H12\n")
    mac.configure(speeds=CUAS_SPEEDS, scale={"unlocked": 0.7})
    yield "slow", mac.measures("--quick", "--history", history, status=4)
    # The overview is the first paragraph.
    yield "check", mac.prints("history", history, "--check", status=4).split("\n\n")[0]
    shutil.rmtree(max(history.glob("2*")))
    mac.nights.pop()
    everywhere = "llama-bench llama-perplexity metalproof-probe"
    mac.configure(speeds=CUAS_SPEEDS, faults=[{"in": everywhere, "arm": "unlocked", "do": "ignore-shim"}])
    yield "broken", mac.measures("--quick", "--history", history, status=1)
    yield "try-image.sh", without_comments("try-image.sh")
    mac.configure(speeds=CUAS_SPEEDS)
    tried = mac.example("try-image.sh", "bench-good", "ghcr.io/cirruslabs/macos-tahoe-base:latest")
    yield "image", mac.fixed(tried.stdout[tried.stdout.rindex("\nunchanged") :])


def own_work(mac):
    mac.become_m4(settings={"-t 1": (1, 1.12), "--poll 0": (0.9, 1.05)})
    model = (shutil.copy(mac.model, mac.folder / "my-model.gguf"), *GUEST, *mac.build)
    mac.serving("llama-server")
    yield "model", mac.prints("run", *model, "--quick", "--out", "runs/my-model")
    tried = mac.prints("run", *model, "--quick", "--out", "runs/tries", "--try", "-t 1", "--try", "--poll 0")
    yield "try", "\n\n".join(tried.split("\n\n")[3:])
    mac("run", *model, "--quick", "--strict", "--out", "runs/tuned", "--", "-t", "1")
    yield "serve", mac.serves("runs/tuned", "--guest-port", mac.port(15080))


def ci(mac):
    yield "kernels", mac.prints("run", "kernels", *GUEST, *mac.build, "--profile", "native")
    yield "tart-job.sh", without_comments("tart-job.sh")
    suite = gpu_tests(mac)
    under_shim = ("exec", *GUEST, "--require", "--quiet", "--profile", "native", "--")
    yield "passed", mac.prints(*under_shim, suite)
    yield "dropped", mac.prints(*under_shim, "true", status=3, stream="stderr")


def gpu_tests(mac):
    """A test program that opens the device. It passes only if the shim has raised that."""
    raised = f'{mac.probe} 1007 2>>"${{METALPROOF_SHIM_LOG:-/dev/stderr}}" | grep -q supports_family=true'
    return write(mac.folder / "gpu-tests", f"#!/bin/sh\n{raised} && echo '12 tests passed'\n", 0o755)


WALKS = {
    "README.md": readme,
    "docs/first-run.md": first_run,
    "docs/submit.md": submit,
    "docs/nightly.md": nightly,
    "docs/own-work.md": own_work,
    "docs/ci.md": ci,
}


def current(page):
    """The text of that page, with fresh examples."""
    with reader() as mac:
        printed = dict(WALKS[page](mac))
    text = (ROOT / page).read_text()
    assert sorted(found[2] for found in MARKED.finditer(text)) == sorted(printed), f"the markers of {page}"

    def filled(found):
        language = "sh" if found[2].endswith(".sh") else "text"
        return f"{found[1]}```{language}\n{printed[found[2]]}\n```\n{found[3]}"

    return MARKED.sub(filled, text)


def replay_report(out):
    """A whole run at Cua's speeds, with a model of TinyLlama's size and a title that says what it is."""
    with reader() as mac:
        size = json.loads((ROOT / "models.lock").read_text())["models"]["tinyllama"]["size"]
        os.truncate(mac.model, size)
        mac.pin.update(size=size, sha256=sha256(mac.model))
        mac.change_plan(title="Not a measurement: Cua's figures, replayed on a stand-in")
        mac.measures("--out", out)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--report"]:
        replay_report(Path(sys.argv[2]).resolve())
    else:
        for name in sys.argv[1:] or WALKS:
            write(ROOT / name, current(name))
