"""A stand-in Mac: this machine as the host, and a guest behind a real sshd."""

import ast
import json
import os
import shutil
import struct
import sys

from servers import Sshd
from support import BUILD, LINUX, ROOT, SYSTEM_PATH, Harness, need, sha256, write

STANDINS = ROOT / "tests/standins"
TOOLS = """uname sw_vers sysctl vm_stat ps ioreg pmset notifyutil csrutil defaults codesign xattr caffeinate
system_profiler"""
TITLE = "Stand-in Mac: not a measurement"
SWAPPED = "Mach Virtual Memory Statistics: (page size of 16384 bytes)\nSwapins: 0.\nSwapouts: {}.\n"
# A VM's image needs more room than the machine that runs the tests may have.
DF = """#!/bin/sh
read -r kib 2>/dev/null <"$STANDIN/$STANDIN_ROLE/room" || kib=900000000
echo "disk 999000000 1 $kib 1% /"
"""


SCRIPT = """#!/bin/sh
arm=host device=$($PROBE 1007 | sed -n 's/^device=//p')
case $device in *Paravirtual*) arm=stock ;; esac
[ -z "${DYLD_INSERT_LIBRARIES-}" ] || arm=unlocked
echo "llama_model_load_from_file_impl: using device MTL0 ($device) - 9000 MiB free" >&2
echo "load_tensors: offloaded 23/23 layers to GPU" >&2
"""


class Mac(Harness):
    def __init__(self, folder, **login):
        need(LINUX, "Linux, where the stand-in Mac runs")
        super().__init__(folder, folder / "prefix/metalproof")
        self.state = folder / "state"
        for name in ("guest", "host", "vm", "bin", "gpu"):
            (self.state / name).mkdir(parents=True)
        for tool in TOOLS.split():
            (self.state / "bin" / tool).symlink_to(STANDINS / "mac-tool.sh")
        for tool in ("lume", "tart"):
            (self.state / "bin" / tool).symlink_to(STANDINS / "vm-manager.sh")
        write(self.state / "bin/df", DF, 0o755)
        self.configure()

        # An installed harness that meets Apple's C library, with the real Mach-O shim and a probe that Linux can run.
        script = f"#!{os.path.realpath(sys.executable)} -IS\n{(STANDINS / 'metal.py').read_text()}"
        self.probe = write(folder / "prefix/macos/metalproof-probe", script, 0o755)
        self.shim = shutil.copy(BUILD / "macos/metalproof-shim.dylib", folder / "prefix/macos")
        shutil.copy(BUILD / "unit/metalproof-on-darwin", self.program)
        self.llama = folder / "llama-b10167"
        for name in ("llama-bench", "llama-perplexity"):
            write(self.llama / name, script, 0o755)
        write(self.llama / "libllama.dylib", "llama")
        write(self.llama / "libggml-metal.0.dylib", "kernels")
        (self.llama / "libggml-metal.dylib").symlink_to("libggml-metal.0.dylib")

        self.model = write(folder / "model.gguf", b"GGUF" * 100000)
        self.pin = {"file": "model.gguf", "size": 400000, "sha256": sha256(self.model)}
        self.lock = write(folder / "test.lock", {"models": {"standin": self.pin}})
        self.plan = folder / "plan.json"
        self.change_plan()

        shared = {"STANDIN": str(self.state), "PATH": f"{self.state}/bin:{SYSTEM_PATH}"}
        self.env.update(shared, STANDIN_ROLE="host")
        (folder / "sshd").mkdir()
        self.sshd = Sshd(folder / "sshd", {**shared, "STANDIN_ROLE": "guest"}, **login)
        self.guest = self.sshd.guest

    def install(self, standin, path):
        """Puts tests/standins/STANDIN.py at `path`, as a program."""
        start = f"import sys\nsys.dont_write_bytecode = True\nsys.path.insert(0, {str(STANDINS)!r})\n"
        script = f"#!{os.path.realpath(sys.executable)} -IS\n{start}import {standin}\n{standin}.main()\n"
        return write(path, script, 0o755)

    def serving(self, server):
        """Installs a stand-in server, and returns what `run` needs to measure it."""
        self.install("server", self.state / "bin/ollama" if server == "ollama" else self.llama / server)
        return (self.model, "--serve", server, *self.guest, *(() if server == "ollama" else ("--llama", self.llama)))

    def give_model_types(self, *tensors, context=None):
        """Makes the model a GGUF header with those names and numbers of types, so that only those are probed."""
        entries = (
            struct.pack(f"<Q{len(name)}sI2QIQ", len(name), name.encode(), 2, 32, 32, kind, 0)
            for name, kind in tensors or [("output.weight", 2)]
        )
        limit = struct.pack("<Q20s2I", 20, b"llama.context_length", 4, context) if context else b""
        write(self.model, struct.pack("<4sI2Q", b"GGUF", 3, len(tensors) or 1, bool(limit)) + limit + b"".join(entries))
        self.pin.update(size=self.model.stat().st_size, sha256=sha256(self.model))
        write(self.lock, {"models": {"standin": self.pin}})

    def mlx(self):
        """Installs a stand-in for MLX's Python, and returns what `run` needs to measure it."""
        self.change_plan("mlx", build=None, published=None)
        python = self.install("mlx_python", self.folder / "python")
        return (*self.options(), "--python", python, "--guest-python", python)

    def command(self, body, *words, rounds=2, status=0, options=(), **more):
        """Certifies a shell script with that body."""
        self.script("work", body)
        return self.json(
            "run",
            *self.guest,
            "--rounds",
            rounds,
            "--out",
            "out",
            *options,
            "--",
            "./work",
            *words,
            status=status,
            **more,
        )

    def script(self, name, body):
        """A command that opens the device and logs as a ggml program does. $arm is its arm."""
        return write(self.folder / name, SCRIPT.replace("$PROBE", str(self.probe)) + body + "\n", 0o755)

    def become_m5(self, **config):
        self.configure(chip="Apple M5", tensor=True, family=1010, **config)
        for role in ("guest", "host"):
            self.change_hardware(role, "Apple M5")

    def configure(self, **config):
        write(self.state / "config", repr(config))

    def change_plan(self, base="tinyllama", **changes):
        plan = json.loads((ROOT / f"plans/{base}.json").read_text())
        plan["published"]["model_sha256"] = self.pin["sha256"]
        limits = {"calm_seconds": 0, **changes.pop("limits", {})}
        ours = {"name": "standin", "model": "standin", "title": TITLE, "rounds": 3, "samples": 3, "limits": limits}
        write(self.plan, {**plan, **ours, **changes})

    def change_hardware(self, role, chip="Apple M1 Ultra", cores=8, gibibytes=16):
        lines = (f"machdep.cpu.brand_string: {chip}", f"hw.ncpu: {cores}", f"hw.memsize: {gibibytes << 30}")
        write(self.state / role / "hardware", "\n".join(lines) + f"\nkern.hv_vmm_present: {int(role == 'guest')}\n")

    def remove_scorer(self):
        """Makes runs shorter, and partial."""
        (self.llama / "llama-perplexity").unlink(missing_ok=True)

    def options(self, guest="private-guest"):
        local = ("--llama", self.llama, "--model", self.model, "--lock", self.lock)
        return (self.plan, "--guest", guest, "--ssh-config", self.sshd.config, *local)

    def run(self, *args, **options):
        """The results of a run into ./out."""
        return self.json("run", *self.options(), "--out", "out", *args, **options)

    def calls(self, name="llama-bench"):
        path = self.state / "calls"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [call for call in map(ast.literal_eval, lines) if call["name"] == name]
