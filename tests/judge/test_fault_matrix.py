"""Refutes and silences each fact of the judge's table, in every kind of process, arm and engine.

What stays certified must be excused by the table. tests/fault_matrix/ENGINE.txt lists those cells with their reasons.
"""

import json
import os
import re
from collections import defaultdict

import pytest
from support import BUILD, ROOT, manifest, shell, write

STATUS_LINE = "[MetalproofShim] Enabled for x (appleFamilyMax=1009 maxThreadgroupMemory=65536)"


def on_log(change):
    return lambda process, files: files.update(stderr=change(files["stderr"], process))


def logs(line):
    return on_log(lambda text, process: text + (line(process) if callable(line) else line) + "\n")


def without_lines(pattern):
    return on_log(lambda text, _: re.sub(f".*({pattern}).*\n", "", text))


def all_of(*faults):
    return lambda process, files: [fault(process, files) for fault in faults]


def on_cpu(process):
    return process.get("kind", "").startswith("cpu")


def other_device(process, files):
    device = "Apple Paravirtual device" if process["arm"] == "host" else "Apple M1 Ultra"
    if process.get("kind") == "probe":
        files["stdout"] = re.sub("device=.*", f"device={device}", files["stdout"])
    files["stderr"] += f"llama_model_load_from_file_impl: using device MTL0 ({device}) - 9000 MiB free\n"


def other_family(process):
    family = 9 if process["arm"] == "stock" else 5
    return f"ggml_metal_device_init: GPU name:   MTL0\nggml_metal_device_init: GPU family: MTLGPUFamilyApple{family}  (100{family})"


def renaming(old, new):
    return lambda _, files: files.update(stdout=re.sub(old, new, files["stdout"]))


# For each fact, what refutes it, and what leaves it unsaid. A silent log is what proves the last fact.
FAULTS = {
    "the ending": (lambda process, _: process.update(exit=134), lambda process, _: process.update(exit=None)),
    "the layers": (
        all_of(without_lines("offloaded"), logs("load_tensors: offloaded 1/23 layers to GPU")),
        all_of(without_lines("offloaded|inference compute"), renaming('"(backends|size_vram|metal)"', '"other"')),
    ),
    "the device": (other_device, None),
    "the graph": (
        all_of(without_lines("graph splits"), logs("load_tensors: offloaded 23/23 layers to GPU\ngraph splits = 48")),
        without_lines("graph splits"),
    ),
    "the shim": (
        logs(lambda p: "[MetalproofShim] Staying stock in x: bad setting" if p["arm"] == "unlocked" else STATUS_LINE),
        lambda _, files: files.update(stderr=None),
    ),
    "the family": (logs(other_family), without_lines("GPU family")),
    "the arguments": (
        lambda process, _: process["argv"].extend(["-m", "other.gguf"]),
        lambda process, _: process.update(argv=[]),
    ),
    "the variables": (lambda process, _: process["env"].append("GGML_METAL_BF16_DISABLE=1"), None),
    "the settings": (logs("using config file: /etc/llama.cpp/config.ini"), None),
}


def measure(mac, engine):
    """On an M5, whose host has the most kinds of process. Ollama's replies differ, so it is asked for their odds."""
    mac.become_m5(faults=[{"in": "ollama", "arm": "unlocked", "do": "near-tie"}])
    short = ("--quick", "--samples", 1, "--out", "out")
    if engine == "llama-bench":
        return mac.run()
    if engine == "kernels":
        return mac.json("run", "kernels", *mac.guest, "--llama", mac.llama, "--out", "out")
    if engine == "command":
        return mac.json("run", *mac.guest, *short, "--", mac.script("work", "echo 4"))
    return mac.json("run", *(mac.mlx() if engine == "mlx" else mac.serving(engine)), *short)


def verdict_with(mac, fault, ids):
    bundle, data = mac.folder / "out", manifest(mac.folder / "out")
    paths = [bundle / "manifest.json", *(bundle / f"raw/{name}.{s}" for name in ids for s in ("stdout", "stderr"))]
    saved = {path: path.read_text() for path in paths}
    for process in data["trials"] + data["proofs"]:
        if process["id"] in ids:
            files = {s: saved[bundle / f"raw/{process['id']}.{s}"] for s in ("stdout", "stderr")}
            fault(process, files)
            for stream, text in files.items():
                path = bundle / f"raw/{process['id']}.{stream}"
                path.unlink() if text is None else write(path, text)
    write(bundle / "manifest.json", data)
    verdict = json.loads(shell(BUILD / "unit/rejudge", bundle, env=mac.env))["verdict"]
    for path, text in saved.items():
        write(path, text)
    return verdict


@pytest.mark.parametrize("engine", ["llama-bench", "llama-server", "ollama", "command", "mlx", "kernels"])
def test_only_what_the_table_excuses_stays_certified(mac, engine):
    assert measure(mac, engine)["verdict"] == "certified"
    for path in (mac.folder / "out").rglob("*"):
        path.chmod(0o755)
    cells = defaultdict(list)
    for line in shell(BUILD / "unit/fact_table", mac.folder / "out", env=mac.env).splitlines():
        name, *cell = line.split("\t")
        cells[tuple(cell)].append(name)

    survivors, holes = defaultdict(list), []
    for (kind, arm, fact, duty, why), ids in sorted(cells.items()):
        refuting, silencing = FAULTS[fact]
        for how, fault, excused in (("refuted", refuting, duty == "exempt"), ("unsaid", silencing, duty != "proven")):
            if fault and verdict_with(mac, fault, ids[:1]) == "certified":
                if excused:
                    survivors[f"{arm} {kind}: {why}"].append(f"{fact.removeprefix('the ')} {how}")
                else:
                    holes.append(f"{arm} {kind}: {fact} {how}")
    assert not holes
    listing = "".join(f"{cell}\n    {', '.join(facts)}\n" for cell, facts in sorted(survivors.items()))
    path = ROOT / f"tests/fault_matrix/{engine}.txt"
    if os.environ.get("METALPROOF_TEST_REWRITE"):
        write(path, listing)
    assert listing == path.read_text(), "if the table was meant to change, set METALPROOF_TEST_REWRITE=1"
