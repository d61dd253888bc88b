"""Measures the margins that docs/internals/measurements.md quotes, with real programs: tests/margins.py probes|replies"""

import contextlib
import itertools
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import numpy as np
from damage import DAMAGES, damaged_copy
from servers import free_port
from support import ROOT, Harness, need_program, real_llama, shell, trained


def centred(path):
    context, tokens, chunks = np.fromfile(path, np.int32, 3, offset=8)
    rows = np.fromfile(path, np.uint16, offset=20 + 4 * context * chunks).reshape(-1, 2 * ((tokens + 1) // 2) + 4)
    values = rows[:, 4 : 4 + tokens] * rows[:, :2].copy().view(np.float32).astype(float)
    return values - values.mean(1, keepdims=True)


def error(base, other):
    return math.sqrt(((base - other) ** 2).mean(0).max() / (base**2).mean())


def scored(folder, model, *flags, build="llama"):
    text = folder / "text"
    text.write_text((ROOT / "harness/engines/llama/reference.txt").read_text() * 3)
    usual = ("-c", 128, "-b", 4352, "--chunks", 1, "-t", 1, "-fit", "off", "--no-warmup", "-dev", "none")
    logits = ("--kl-divergence-base", folder / "logits")
    context = flags[flags.index("-c") + 1] if "-c" in flags else 128
    shell(real_llama(build) / "llama-perplexity", "-m", model, "-f", text, *usual, "-b", context, *flags, *logits)
    return centred(folder / "logits")


def report(name, figures):
    print(f"{name}: {min(figures):.4f} to {max(figures):.4f}, of {len(figures)}", flush=True)


def probes(folder):
    """Floats through BLAS are the reference, as with no host. The sound others are 8-bit, and of another build."""
    models = Path(Harness(folder).json("models", "fetch", "kernels")["path"])
    for kind, pattern in (("dense", "[A-Z]*[!s].gguf"), ("experts", "*-experts.gguf")):
        sound, hurt = [], {name: [] for name in DAMAGES}
        for model in sorted(path for path in models.glob(pattern) if not path.name.startswith("Q2_0")):
            base = scored(folder, model, "--no-repack", "-fa", "off")
            sound.append(error(base, scored(folder, model, "-ub", 16, build="llama-b12651")))
            for name, figures in hurt.items():
                copy = damaged_copy(model, folder / "damaged.gguf", model.stem.replace("-", " "), name)
                figures.append(error(base, scored(folder, copy, "--no-repack", "-fa", "off")))
        report(f"{kind}, sound", sound)
        for name, figures in hurt.items():
            report(f"{kind}, {name}", figures)

    heads = [(path, ()) for path in models.glob("head*[0-9].gguf") if "-on-" not in path.name]
    usual = models / "head-128.gguf"
    cases = {"attention": [*heads, (usual, ("-c", 4352))]}
    for cache in ("f32", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0"):
        cases[f"{cache} cache"] = [(usual, ("-ctk", cache, "-ctv", cache))]
    for name, group in cases.items():
        sound, hurt = [], []
        for model, flags in group:
            base = scored(folder, model, *flags, "-fa", "on" if "cache" in name else "off", "--no-repack")
            for build, rows in itertools.product(("llama", "llama-b12651"), (16, 112)):
                sound.append(error(base, scored(folder, model, *flags, "-fa", "on", "-ub", rows, build=build)))
            copy = damaged_copy(model, folder / "damaged.gguf", "F16", "rows", only="attn_")
            hurt.append(error(base, scored(folder, copy, *flags, "-fa", "on")))
        report(f"{name}, sound", sound)
        report(f"{name}, rows", hurt)


def post(url, body=None):
    with urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode()), timeout=600) as reply:
        return json.load(reply)


@contextlib.contextmanager
def server(argv, url, **variables):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([str(word) for word in argv], env={**os.environ, **variables}, **quiet) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(OSError):
                    post(url)
                    break
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


ROAD = "The old road runs down from the hills to the sea and a small town has grown up where it ends " * 2
ENDINGS = [
    "Here are 500 facts about that town:\n1. It is old.\n2. It lies by the sea.\n3.",
    "Count on to 9999: 101, 102, 103,",
]
PROMPTS = [f"{label}{n} {ROAD}{ENDINGS[label == 'C']}" for label, n in (*zip("B" * 6, range(1, 7)), ("C", 1), ("C", 2))]
TOKENS = 64


def of_llama_server(_, model, flash="off", cache="f16"):
    port = free_port()
    flags = ("-fa", flash, "-ctk", cache, "-t", 1, "-c", 512, "-np", 1, "--no-repack", "-dev", "none")
    url, asked = f"http://127.0.0.1:{port}", {"temperature": 0, "n_predict": TOKENS, "n_probs": 5, "ignore_eos": True}
    with server([real_llama("llama-b12651") / "llama-server", "-m", model, "--port", port, *flags], f"{url}/health"):
        replies = (post(f"{url}/completion", {"prompt": prompt, "cache_prompt": False, **asked}) for prompt in PROMPTS)
        return [reply["completion_probabilities"] for reply in replies]


def of_ollama(folder, model, flash="off", cache="f16"):
    store, address, blob = folder / "ollama", f"127.0.0.1:{free_port()}", "1".zfill(64)
    shutil.rmtree(store, ignore_errors=True)
    (store / "blobs").mkdir(parents=True)
    shutil.copy(model, store / f"blobs/sha256-{blob}")
    variables = {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_MODELS": str(store), "OLLAMA_NOPRUNE": "1"}
    variables.update(OLLAMA_FLASH_ATTENTION=str(int(flash == "on")), OLLAMA_KV_CACHE_TYPE=cache, OLLAMA_NO_CLOUD="1")
    options = {"temperature": 0, "repeat_penalty": 1, "num_predict": TOKENS, "num_thread": 1}
    asked = {"model": "m", "raw": True, "stream": False, "logprobs": True, "top_logprobs": 5, "options": options}
    with server([need_program("ollama"), "serve"], f"http://{address}/api/version", **variables):
        post(f"http://{address}/api/create", {"model": "m", "files": {"m.gguf": f"sha256:{blob}"}, "stream": False})
        return [post(f"http://{address}/api/generate", {"prompt": p, **asked}).get("logprobs", []) for p in PROMPTS]


def parting(base, other):
    """The gap at which two replies part, and the drift until then. Without a parting, the gap is None."""

    def chance(entry, token):
        return next((rival["logprob"] for rival in entry["top_logprobs"] if rival["token"] == token), -math.inf)

    drift = 0
    for own, others in zip(base, other):
        drift = max(drift, abs(own["logprob"] - chance(others, own["token"])))
        if own["token"] != others["token"]:
            return own["logprob"] - chance(own, others["token"]), drift
    return None, drift


def replies(folder):
    for ask, name in ((of_llama_server, "smol-Q4_0"), (of_ollama, "smol-Q8_0")):
        model, kind = trained(name), name.partition("-")[2]
        sound = [ask(folder, model, **how) for how in ({}, {"flash": "on"})]
        # The same weights as F16 are multiplied in floats, where the quantised ones round to 8 bits.
        shell(real_llama() / "llama-quantize", "--allow-requantize", model, folder / "floats.gguf", "F16", 1)
        sound.append(ask(folder, folder / "floats.gguf"))
        cases = {
            "sound": [pair for one, other in itertools.permutations(sound, 2) for pair in zip(one, other)],
            "a q4_0 cache": zip(sound[1], ask(folder, model, flash="on", cache="q4_0")),
        }
        for damage in ("rows", "bytes"):
            copy = damaged_copy(model, folder / "damaged.gguf", kind, damage, only="blk.")
            cases[damage] = zip(sound[0], ask(folder, copy))
        for case, pairs in cases.items():
            found = [parting(*pair) for pair in pairs]
            parted = sorted((round(gap, 2), round(drift, 2)) for gap, drift in found if gap is not None)
            print(f"{ask.__name__} {name}, {case}: {len(parted)} of {len(found)} part; gaps and drifts {parted}")
            print(
                f"    drifts of the rest: {sorted(round(drift, 2) for gap, drift in found if gap is None)}", flush=True
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"probes": probes, "replies": replies}[sys.argv[1]](Path(temporary))
