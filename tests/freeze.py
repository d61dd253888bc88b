"""Makes the fixtures of a new bundle format, once: tests/freeze.py FOLDER. CONTRIBUTING.md says when."""

import shutil
import sys
import tarfile
import tempfile
from contextlib import contextmanager
from pathlib import Path

import contract
from mac import SWAPPED, TITLE, Mac
from servers import make_key
from support import Harness, real_llama, wait_until, write


@contextmanager
def standin():
    with tempfile.TemporaryDirectory(prefix="standin-") as folder:
        mac = Mac(Path(folder))
        mac.change_plan(published=None)
        try:
            yield mac
        finally:
            mac.sshd.stop()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def keep(folder, name, into):
    with tarfile.open(into / f"{name}.tar.gz", "w:gz") as archive:
        archive.add(folder, name, filter=anonymous)


def bundles(mac, into):
    mac("run", *mac.options(), "--out", "certified")
    raw = mac.folder / "certified/raw"
    files = [(f"--{arm}", raw / f"round0{n}-{arm}.stdout") for arm in ("stock", "unlocked", "host") for n in (1, 2, 3)]
    for _, path in files:
        for suffix in (".stdout", ".stderr"):
            text = path.with_suffix(suffix).read_text().replace("llama 1B Q4_K - Medium", TITLE)
            write(mac.folder / "by-hand" / path.with_suffix(suffix).name, text)
    by_hand = [word for flag, path in files for word in (flag, mac.folder / "by-hand" / path.name)]
    mac("import", *by_hand, "--out", "imported")

    key = make_key(mac.folder / "key")
    keep(mac.folder / mac.json("submit", "certified", "--key", key)["path"], "signed", into)
    write(into / "allowed_signers", f"fixture {' '.join(key.with_suffix('.pub').read_text().split()[:2])}\n")

    mac.configure(faults=[{"arm": "unlocked", "do": "ignore-shim"}])
    mac("run", *mac.options(), "--out", "rejected", status=1)
    for name in ("certified", "imported", "rejected"):
        keep(mac.folder / name, name, into)
    shutil.copy(mac.plan, into / "plan.json")
    shutil.copy(mac.lock, into / "models.lock")


def engines(mac, into):
    with write(mac.folder / "question", "2 + 2\n").open() as question:
        options = ("--quick", "--out", "command", "--env", "LABEL=a1b2c3d4e5f6a7b8c9d0")
        mac("run", *mac.guest, *options, "--", mac.script("work", 'cat; echo 4 >"$HOME/answer"'), stdin=question)
    mac("run", *mac.serving("llama-server"), "--quick", "--out", "llama-server", "--", "-ctk", "q8_0")
    mac("run", "kernels", *mac.guest, "--llama", mac.llama, "--out", "kernels")
    for name in ("command", "llama-server", "kernels"):
        keep(mac.folder / name, name, into)


def settings(mac, into):
    mac.configure(settings={"-t 1": (1, 1.12)})
    tries = ("--try", "-t 1", "--try", "GGML_METAL_NO_RESIDENCY=1")
    mac("run", *mac.options(), *tries, "--strict", "--out", "settings", "--", "--poll", 0)
    keep(mac.folder / "settings", "settings", into)


def mlx(mac, into):
    mac("run", *mac.mlx(), "--strict", "--out", "mlx")
    keep(mac.folder / "mlx", "mlx", into)


def close(mac, into):
    """A guest that rounds otherwise, so that the kernel tests run."""
    mac.give_model_types()
    mac.configure(faults=[{"arm": "unlocked", "in": "llama-perplexity", "do": "last-bit", "models": "model"}])
    mac("run", *mac.options(), "--strict", "--out", "close")
    keep(mac.folder / "close", "close", into)


def history(mac, into):
    """A first night, one with a discarded round, a drop that is then accepted, and a night at the new level."""
    slow = {"scale": {"unlocked": 0.8}}
    swapping = {"faults": [{"arm": "stock", "calls": [5], "write": {"guest/vm_stat": SWAPPED.format(2000)}}]}
    for config, status in (({}, 0), (swapping, 0), (slow, 4), (slow, 0)):
        mac.configure(**config)
        mac("run", *mac.options(), "--history", "history", status=status)
        if status:
            mac("history", "history", "--accept", max((mac.folder / "history").glob("2*")))
    keep(mac.folder / "history", "history", into)
    write(into / "history.json", mac.json("history", "history"))


def unfinished(mac, into):
    mac.configure(faults=[{"arm": "stock", "do": "hang", "calls": [2]}])
    with mac.start("run", *mac.options(), "--out", "out") as run:
        wait_until(lambda: sum(call["arm"] == "stock" for call in mac.calls()) == 2, "the second round")
        run.terminate()
    keep(mac.folder / "out.partial", "unfinished", into)


def rehearsal(mac, into):
    real = Harness(mac.folder / "real")
    real("run", "rehearsal", "--llama", real_llama(), "--rounds", 1, "--out", "rehearsal")
    keep(real.folder / "rehearsal", "rehearsal", into)


def promises(mac, into):
    write(into / "contract.json", contract.observe(mac))


def main(into):
    into.mkdir(parents=True)  # fails if it exists, since a fixture is never remade
    for make in (bundles, engines, settings, mlx, close, history, unfinished, rehearsal, promises):
        with standin() as mac:
            make(mac, into)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
