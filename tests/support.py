"""Runs the product as a user would, and edits bundles as a forger would."""

import atexit
import hashlib
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("METALPROOF_TEST_BUILD", ROOT / "build"))
TOOLS = Path(os.environ.get("METALPROOF_TEST_TOOLS", Path.home() / ".cache/metalproof/tools"))
SHARED = ROOT.parent / "shared"
FORMATS = sorted(int(path.name.removeprefix("format-")) for path in ROOT.glob("tests/fixtures/format-*"))
# With `make test SIP=1`, Linux runs a Mac's tests and no others, with a shim that system programs drop.
SIP = bool(os.environ.get("METALPROOF_TEST_SIP"))
LINUX = sys.platform == "linux" and not SIP
LAUNCH = BUILD / "unit/launch"
TINY, GEMMA, MUSE = (
    SHARED / "published" / name
    for name in ("2026-08-09-m1-ultra", "2026-08-10-m1-ultra-gemma4", "2026-08-11-m1-ultra-muse-glimmer-64g")
)
TINY_ARMS = {"stock": "tiny-stock-minimal", "unlocked": "tiny-safe-shim-10x-final", "host": "tiny-host-minimal"}


def without_users_programs(path):
    """That PATH, less the VM managers and Ollama. They would find the user's own VMs and models, whatever HOME says."""
    hidden, folders = {"lume", "tart", "ollama"}, []
    for folder in map(Path, filter(os.path.isdir, path.split(":"))):
        if any(os.path.lexists(folder / name) for name in hidden):
            links = Path(tempfile.mkdtemp(prefix="metalproof-path-"))
            atexit.register(shutil.rmtree, links)
            for program in folder.iterdir():
                if program.name not in hidden:
                    (links / program.name).symlink_to(program.absolute())
            folder = links
        folders.append(str(folder))
    return ":".join(folders)


# No program that a test starts gets the user's own VMs, models or keys.
SYSTEM_PATH = without_users_programs("/usr/bin:/bin")
os.environ.update(
    PATH=without_users_programs(os.environ["PATH"]), GIT_CONFIG_GLOBAL="/dev/null", GIT_CONFIG_NOSYSTEM="1"
)
for variable in [name for name in os.environ if name.startswith(("SSH_AUTH", "OLLAMA_", "TART_", "LUME_", "HF_TOKEN"))]:
    del os.environ[variable]


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("METALPROOF_TEST_NO_SKIPS") and not SIP else pytest.skip)(f"needs {what}")
    return present


def every_case(*values):
    """A slow case, which runs with `make test-all ARGS='-m slow -n 0'`."""
    return pytest.param(*values, marks=pytest.mark.slow)


def need_program(name):
    return need(shutil.which(name, path=f"{TOOLS}/{name}/bin:{os.environ['PATH']}:/usr/sbin"), name)


def real_llama(name="llama"):
    """The folder of a real llama-bench."""
    path = f"{TOOLS}/{name}/bin" + (f":{os.environ['PATH']}" if name == "llama" else "")
    return Path(need(shutil.which("llama-bench", path=path), f"a real llama-bench ({name})")).parent


def software_gpu():
    """The variables that give llama.cpp Mesa's Vulkan device. Its shaders are kept, as they take half an hour."""
    drivers = need(list(TOOLS.glob("lavapipe/share/vulkan/icd.d/*.json")), "conda-forge's lavapipe")
    return {"VK_DRIVER_FILES": str(drivers[0]), "MESA_SHADER_CACHE_DIR": str(TOOLS / "lavapipe/shaders")}


def trained(name):
    """A model that tests/trained.py made, such as smol-Q4_0."""
    path = TOOLS / f"models/{name}.gguf"
    need(path.exists(), "the trained models, which `make test-all` fetches when it is online")
    return path


def arm64_slice(library):
    if library[:4] != b"\xca\xfe\xba\xbe":
        return library
    entries = struct.iter_unpack(">5I", library[8 : 8 + 20 * library[7]])
    offset, size = next(entry[2:4] for entry in entries if entry[:2] == (0x0100000C, 0))
    return library[offset : offset + size]


def fixture(version, name, into):
    """Unpacks a frozen fixture."""
    shell("tar", "-xzf", ROOT / f"tests/fixtures/format-{version}/{name}.tar.gz", "-C", into)
    return into / name


def shell(*argv, timeout=600, **options):
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def objc_program(name, folder):
    """Builds tests/objc/NAME.m against the rehearsal's device."""
    link = (BUILD / "metalproof-device.so", f"-Wl,-rpath,{BUILD}", "-lobjc", "-pthread", "-o", folder / name)
    shell("gcc", "-std=gnu11", "-O2", "-Wall", "-Werror", ROOT / f"tests/objc/{name}.m", *link)
    return folder / name


def write(path, content, mode=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, (dict, list)):
        content = json.dumps(content, indent=1)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    if mode:
        path.chmod(mode)
    return path


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def wait_until(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.01)


def is_alive(pid):
    state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def files_of(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def copy_of(bundle, path):
    shutil.copytree(bundle, path)
    for item in [path, *path.rglob("*")]:
        item.chmod(0o755 if item.is_dir() else 0o644)
    return path


def redo_sums(bundle):
    names = [name for name in files_of(bundle) if not name.startswith("SHA256SUMS")]
    write(bundle / "SHA256SUMS", "".join(f"{sha256(bundle / name)}  {name}\n" for name in names))


def edit(path, old, new):
    text = path.read_text()
    assert old in text, f"{old} is not in {path}"
    path.write_text(text.replace(old, new))


def statuses(results):
    return {check["id"]: check["status"] for check in results["checks"]}


def reasons(results):
    """Of each check that did not pass."""
    return {check["id"]: check["reason"] for check in results["checks"] if check["status"] in ("unknown", "fail")}


def details(results):
    return {check["id"]: check["detail"] for check in results["checks"]}


def reason_of(results, name, *values):
    """Of that check, whatever its status. Its sentence must have each value, such as a flag or an arm."""
    (check,) = (check for check in results["checks"] if check["id"] == name)
    for value in values:
        assert re.search(rf"(?<!\w){re.escape(value)}(?!\w)", check["detail"]), f"{value} is not in {check}"
    return check["reason"]


def cause_of(results, *values):
    """The reason of the check that the verdict rests on."""
    quoted = [name for name in reasons(results) if details(results)[name] in results["cause"]]
    assert quoted, f"no check found this: {results['cause']}"
    return reason_of(results, quoted[0], *values)


def manifest(bundle):
    return json.loads((bundle / "manifest.json").read_text())


def add_flag(bundle, *flag):
    """As if the plan had had it, and every trial."""
    data = manifest(bundle)
    for words in (data["plan"]["arguments"], *(trial["argv"] for trial in data["trials"])):
        words += flag
    write(bundle / "manifest.json", data)


class Process(subprocess.Popen):
    """Ends the program if its `with` block fails. A failed test would otherwise wait for a server for ever."""

    def __exit__(self, error, *rest):
        if error:
            self.terminate()
        return super().__exit__(error, *rest)


class Harness:
    """The program, with a home, a cache and a working folder of its own."""

    def __init__(self, folder, program=BUILD / ("sip/metalproof" if SIP else "metalproof")):
        self.folder = folder
        self.program = program
        self.cache = folder / "cache"
        (folder / "home").mkdir(parents=True, exist_ok=True)
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder / "home"),
            "METALPROOF_CACHE": str(self.cache),
            "HOMEBREW_PREFIX": str(folder / "no-homebrew"),
            # Nothing listens here, so no test can reach a real hub by accident.
            "HF_ENDPOINT": "http://127.0.0.1:9",
            "ASAN_OPTIONS": "exitcode=99:verify_asan_link_order=0",
            "UBSAN_OPTIONS": "halt_on_error=1:exitcode=99:print_stacktrace=1",
        }

    def start(self, *args, env=None, **options):
        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        defaults["start_new_session"] = True  # so that it does not share the terminal of whoever runs the tests
        argv = [str(word) for word in (self.program, *args)]
        return Process(argv, cwd=self.folder, env={**self.env, **(env or {})}, **{**defaults, **options})

    def __call__(self, *args, status=0, feed=None, timeout=300, **options):
        if feed is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*args, **options) as process:
            try:
                out, err = process.communicate(feed, timeout=timeout)
            finally:
                process.kill()
        assert process.returncode in (status if isinstance(status, tuple) else (status,)), f"{out}\n{err}"
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def json(self, *args, **options):
        end = args.index("--") if "--" in args else len(args)
        return json.loads(self(*args[:end], "--json", *args[end:], **options).stdout)

    def fails(self, status, *args, **options):
        """Everything that it printed."""
        done = self(*args, status=status, **options)
        return done.stdout + done.stderr
