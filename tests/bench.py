"""`make bench`: each cost beside its peer, in one run. It reports, and fails only if something breaks."""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from mac import Mac
from servers import Sshd
from support import BUILD, LINUX, ROOT, Harness, manifest, objc_program, real_llama, shell, wait_until, write

TICK = 1 / os.sysconf("SC_CLK_TCK")
ONE_ROW = '[{"n_prompt": 1, "samples_ns": [1000000000], "samples_ts": [1]}]'


def row(work, ours, peer, ratio="", target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"| {work} | {ours} | {peer} | {ratio} | {target} | {verdict} |", flush=True)


def ratio_row(work, ours, peer_name, peer, most):
    row(work, f"{ours:.3f} s", f"{peer_name}: {peer:.3f} s", f"{ours / peer:.3f}x", f"{most:g}x", ours / peer <= most)


def memory_row(work, mp, most, *args):
    report = mp.folder / "peak"
    shell("/usr/bin/time", "-f", "%M", "-o", report, mp.program, *args, env=mp.env, cwd=mp.folder)
    peak = int(report.read_text()) / 1024
    row(f"Peak memory: {work}", f"{peak:.1f} MiB", "", "", f"{most} MiB", peak < most)


def best(tries, *works):
    """The shortest time of each. They take turns, so that a busy moment falls on all alike."""
    times = [[] for _ in works]
    for _ in range(tries):
        for work, seconds in zip(works, times):
            began = time.perf_counter()
            work()
            seconds.append(time.perf_counter() - began)
    return [min(seconds) for seconds in times]


def standin(mp, seconds, model="rehearsal", **plan):
    """Options for a run of a llama-bench that sleeps. It has no scorer, and a rehearsal waits for nothing."""
    script = f"#!/bin/sh\n[ \"$1\" != -h ] || exit 0\n: >{mp.folder}/started\nsleep {seconds}\necho '{ONE_ROW}'\n"
    plan = {"name": "bench", "rehearsal": True, "model": model, "samples": 1, "workloads": [{"prompt": 1}], **plan}
    return write(mp.folder / "plan.json", plan), "--llama", write(mp.folder / "standin/llama-bench", script, 0o755)


def hashing(mp, sshd):
    model, block = mp.folder / "model.gguf", os.urandom(1 << 20)
    with model.open("wb") as file:
        file.writelines(block for _ in range(2048))
        os.fsync(file.fileno())
    mp("models", "pin", "big", model)
    lock = ("--lock", "models.lock")
    ours, again, openssl = best(
        3,
        lambda: mp("models", "fetch", "big", "--rehash", *lock),
        lambda: mp("models", "fetch", "big", *lock),
        lambda: shell("openssl", "dgst", "-sha256", model),
    )
    ratio_row("Hash a 2 GiB model", ours, "`openssl dgst`", openssl, 1)
    ratio_row("The same model again", again, "the first time", ours, 0.01)
    memory_row(
        "a run that hashes and copies 2 GiB", mp, 16, "run", *standin(mp, 0, "big"), *lock, *sshd.guest, "--rehash"
    )
    mp("models", "verify", "rehearsal")
    (generated,) = mp.cache.glob("models/rehearsal-*/*")
    generated.unlink()
    memory_row("a run that generates its model", mp, 16, "run", *standin(mp, 0))


def staging(mp, sshd):
    def seconds_to_stage(folder):
        out = Path(tempfile.mkdtemp(dir=mp.folder)) / "out"
        began = time.time()
        mp("run", "--rehearsal", "--arms", "stock", "--rounds", 1, *sshd.guest, "--out", out, "--", "true", folder)
        sealed = manifest(out)
        return sealed["began"] + sealed["proofs"][0]["started"] - began

    def in_guest():
        files = (path for path in sshd.home.rglob("staged/*/*") if path.is_file())
        return {(path, path.stat().st_ctime_ns): path.stat().st_size for path in files}

    def rsync():
        shell("rsync", "-a", "-e", f"ssh -F {sshd.config}", folder, f"private-guest:{mp.folder}/synced")

    folder = mp.folder / "weights"
    for number in range(8):
        write(folder / f"part{number}", os.urandom(1 << 20) * 256)
    banner = write(sshd.home / ".zshenv", "")  # rsync can't pass over one
    seconds_to_stage(folder), rsync()
    ours, theirs, sent = [], [], 0
    for version in range(3):
        write(folder / "config", f"{version}\n")
        before = in_guest()
        ours.append(seconds_to_stage(folder))
        sent = max(sent, sum(size for key, size in in_guest().items() if key not in before))
        theirs += best(1, rsync)
    write(banner, "echo Welcome\n")
    ratio_row("Stage 2 GiB again, with one small file edited", min(ours), "`rsync -a`", min(theirs), 2)
    row("The bytes that this sends", sent, "", f"{sent / 2**31:.4%}", "1%", sent < 2**31 / 100)
    for count in (2_000, 20_000):
        for number in range(count):
            write(mp.folder / f"{count}/{number % 50}/{number}", f"{count} {number}\n" * 50)
    few, many = (seconds_to_stage(mp.folder / str(count)) for count in (2_000, 20_000))
    ratio_row("Stage 20,000 small files", many, "2,000", few, 12)


def overhead(mp, sshd):
    for work, where, peer, most in (("18 local", (), "a shell loop", 1.03), ("18 ssh", sshd.guest, "plain `ssh`", 1)):
        options = (*standin(mp, 1), *where)
        first = mp.folder / work
        mp("run", *options, "--out", first)  # copies and hashes, as any earlier run would have
        lines = []
        for trial in manifest(first)["trials"]:
            # The bundle's paths are redacted, so these are the same files where they came from.
            env = [f"LD_PRELOAD={BUILD}/metalproof-shim.so", *trial["env"][1:]] if trial["env"] else []
            line = shlex.join(["env", *env, str(options[2]), *trial["argv"][1:]])
            remote = where and trial["arm"] != "host"
            lines.append(f"ssh -F {sshd.config} private-guest {shlex.quote(line)}" if remote else line)
        ours, loop = best(2, partial(mp, "run", *options), partial(shell, "sh", "-ec", "\n".join(lines)))
        ratio_row(f"{work} trials of 1 s, sealed", ours, peer, loop, most)


def cpu_seconds(pid):
    """Of a process and all its descendants, living or reaped."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        children = [c for task in Path(f"/proc/{pid}/task").iterdir() for c in (task / "children").read_text().split()]
    except OSError:
        return 0
    return TICK * sum(map(int, fields[11:15])) + sum(map(cpu_seconds, children))


def load(mp, sshd):
    started = mp.folder / "started"
    started.unlink(missing_ok=True)
    with mp.start("run", *standin(mp, 32, rounds=1, arms=["stock"]), *sshd.guest) as run:
        sides = {"host": run.pid, "guest": sshd.process.pid}
        wait_until(started.exists, "the trial")
        time.sleep(1)
        before = {side: cpu_seconds(pid) for side, pid in sides.items()}
        time.sleep(30)
        used = {side: cpu_seconds(pid) - before[side] for side, pid in sides.items()}
        errors = run.communicate()[1]
    assert run.returncode == 0, errors
    for side, seconds in used.items():
        share = seconds / 30
        row(
            f"CPU in 30 s of a trial, {side} side",
            f"{seconds:.2f} s",
            "one core: 30 s",
            f"{share:.2%}",
            "0.5%",
            share < 0.005,
        )


def reading(mp, _):
    mp("run", "rehearsal", "--llama", real_llama(), "--out", "real")
    scoring = sum(proof["seconds"] for proof in manifest(mp.folder / "real")["proofs"] if proof["kind"] != "probe")
    for count in (100, 1000):
        shell(BUILD / "unit/redate", mp.folder / "real", mp.folder / str(count), count)
    few, many = (sorted((mp.folder / name).iterdir()) for name in ("100", "1000"))
    loop = 'for bundle; do cd "$bundle" && sha256sum --quiet -c SHA256SUMS || exit; done'
    hundred, thousand, sums, short, long = best(
        5,
        lambda: mp("verify", *few),
        lambda: mp("verify", *many),
        lambda: shell("sh", "-c", loop, "sh", *many),
        lambda: mp("history", "100"),
        lambda: mp("history", "1000"),
    )
    ratio_row("`verify` 1,000 bundles", thousand, "`sha256sum -c` loop", sums, 1)
    ratio_row("`verify` 1,000 bundles", thousand, "100 bundles", hundred, 12)
    ratio_row("`history` of 1,000 bundles", long, "100 bundles", short, 12)
    quick = ("run", "--rehearsal", "--arms", "stock", "--rounds", 1)
    alone, night, one = best(
        3,
        lambda: mp(*quick, "--", "echo", "done"),
        lambda: mp(*quick, "--history", "1000", "--keep", 2000, "--", "echo", "done", status=(0, 4)),
        lambda: mp("history", "1000"),
    )
    ratio_row("What `--history --keep` adds to a run, at 1,000 nights", night - alone, "one `history`", one, 1.3)
    memory_row("`history` of 1,000 bundles", mp, 64, "history", "1000", "--format", "html")
    row("Left out above: `correct` in the rehearsal", f"{scoring:.1f} s", "")


def kernels(mp, _):
    mp("run", "kernels", "--rehearsal", "--llama", real_llama(), "--out", "kernels")
    kinds = [proof["kind"] for proof in manifest(mp.folder / "kernels")["proofs"]]
    count, size = kinds.count("logits"), sum(path.stat().st_size for path in mp.cache.glob("models/kernels-*/*"))
    row("Processes of `kernels` that test the VM or the host", count, "", "", 120, count <= 120)
    row("Further processes of `kernels`, for the CPU references", sum(kind.startswith("cpu-") for kind in kinds), "")
    row("Models of `kernels`", f"{size / 1e6:.0f} MB", "", "", "150 MB", size <= 150e6)


@contextmanager
def standin_mac(mp):
    mac = Mac(mp.folder / "mac")
    try:
        yield mac
    finally:
        mac.sshd.stop()


def process_seconds(bundle):
    record = manifest(bundle)
    return sum(process["seconds"] for process in record["trials"] + record["proofs"] if not process.get("cached"))


def against_by_hand(mp, name, time_scale, targets):
    """On another chip than Cua's, at Cua's speeds."""
    plan = json.loads((ROOT / f"plans/{name}.json").read_text())
    medians = plan["published"]["medians"]
    speeds = {arm: (medians["pp512"][arm], medians["tg128"][arm]) for arm in medians["pp512"]}
    with standin_mac(mp) as mac:
        mac.configure(speeds=speeds, time_scale=time_scale, chip="Apple M2")
        for role in ("guest", "host"):
            mac.change_hardware(role, "Apple M2")
        mac.change_plan(name, rounds=6, samples=plan["samples"])
        injection = {"DYLD_INSERT_LIBRARIES": str(mac.shim), "LUME_METAL_APPLE_FAMILY_MAX": "1009"}
        began = time.perf_counter()
        for env in ({"STANDIN_ROLE": "guest"}, {"STANDIN_ROLE": "guest", **injection}, {}):
            shell(mac.llama / "llama-bench", "-m", mac.model, "-p", 512, "-n", 128, "-r", 10, env={**mac.env, **env})
        by_hand = time.perf_counter() - began
        for kind, most in targets.items():
            # With --rehash the CPU references are made within the run, so they count in full.
            warm_ups = write(mac.state / "warm-up-seconds", "")
            mac("run", *mac.options(), *(["--quick"] * (kind == "quick")), "--strict", "--rehash", "--out", kind)
            ours = process_seconds(mac.folder / kind) + sum(map(float, warm_ups.read_text().split()))
            work = f"Benchmark and scoring processes of a {kind} `{name}`"
            ratio_row(work, ours, "Cua's three commands", by_hand, most)


def gemma(mp, _):
    against_by_hand(mp, "gemma", 0.2, {"default": 0.65, "quick": 0.5})


def tinyllama(mp, _):
    against_by_hand(mp, "tinyllama", 0.8, {"default": 0.6})


def rest(mp, _):
    with standin_mac(mp) as mac:
        mac.change_plan(rounds=6, full_stock=True, limits={"calm_seconds": 120})
        mac("run", *mac.options(), "--rounds", 1)
        (whole,) = best(1, mac.run)
        each = (whole - process_seconds(mac.folder / "out")) / 18
        row("Everything else that a run adds, for each trial", f"{each:.2f} s", "", "", "1.5 s", each <= 1.5)


def scaling(mp, _):
    def own_cpu_seconds(rounds):
        options = standin(mp, 0, rounds=rounds, extra_arms=[{"name": f"extra{n}"} for n in range(5)])
        with mp.start("run", *options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT)
            ticks = Path(f"/proc/{run.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        assert run.returncode == 0
        return TICK * sum(map(int, ticks))

    own_cpu_seconds(1)
    ratio_row(
        "The harness's CPU time for 100 rounds of 8 arms", own_cpu_seconds(100), "10 rounds", own_cpu_seconds(10), 12
    )


def lengthen(path, seconds):
    """Gives a trial the readings of a longer one."""
    head, mark, tail = path.read_text().partition("== guest macOS after ")
    after = mark + tail

    def later(text, by):
        return re.sub(r"^(== \w+ macOS \w+) (\S+)", lambda m: f"{m[1]} {float(m[2]) + by:.3f}", text, flags=re.M)

    during = (later(after.replace(" after ", " during "), by) for by in range(0, seconds, 5))
    write(path, head + "".join(during) + later(after, seconds))


def sealing(mp, _):
    with standin_mac(mp) as mac:
        mac.change_plan(rounds=7, full_stock=True)
        mac.configure(faults=[{"arm": "stock", "do": "crash", "calls": [7, 8]}])
        mac.run(status=3)
        for path in mac.folder.glob("out.partial/raw/round0[1-6]*.readings"):
            lengthen(path, 6 * 3600 // 18)
        memory_row("sealing six hours of readings", mac, 32, "run", "--resume", "out")


def redacting(mp, _):
    """Every letter of a.a.a. starts a word, which is the worst that redaction meets."""

    def run(unit):
        write(mp.folder / "print.py", f"import sys; sys.stderr.write({unit!r} * (2000000 // {len(unit)}))")
        mp("run", "--rehearsal", "--arms", "host", "--rounds", 2, "--", sys.executable, "print.py")

    dotted, prose = best(3, partial(run, "a."), partial(run, "a small town\n"))
    ratio_row("Sealing 6 MB of `a.a.a.`", dotted, "as much prose", prose, 3)


def hook(mp, _):
    program = objc_program("calls", mp.folder)
    injection = {"LD_PRELOAD": str(BUILD / "metalproof-shim.so"), "LUME_METAL_APPLE_FAMILY_MAX": "1009"}
    tries = [[shell(program, 50_000_000, env=env).split() for env in (injection, {})] for _ in range(5)]
    for column, family in enumerate(("a claimed family", "any other family")):
        hooked, plain = (min(float(pair[side][column]) for pair in tries) for side in (0, 1))
        work = f"Hooked `supportsFamily:`, {family}"
        row(work, f"{hooked:.2f} ns", f"unhooked: {plain:.2f} ns", f"{hooked / plain:.2f}x", "2x", hooked <= 2 * plain)


def main(names):
    groups = {
        group.__name__: group
        for group in (
            gemma,
            tinyllama,
            rest,
            scaling,
            sealing,
            hashing,
            staging,
            overhead,
            load,
            reading,
            redacting,
            kernels,
            hook,
        )
    }
    if not LINUX or set(names) - set(groups):
        sys.exit(f"The benchmark runs on Linux, and takes any of: {' '.join(groups)}")
    print("| Work | metalproof | Peer | Ratio | At most | |\n|---|---:|---|---:|---:|---|")
    for name in names or groups:
        with tempfile.TemporaryDirectory(prefix="metalproof-bench.") as folder:
            (Path(folder) / "sshd").mkdir()
            sshd = Sshd(Path(folder) / "sshd")
            try:
                groups[name](Harness(Path(folder)), sshd)
            finally:
                sshd.stop()


if __name__ == "__main__":
    main(sys.argv[1:])
