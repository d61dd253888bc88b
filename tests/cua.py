"""Cua's published samples, as the results that llama-bench would print for them.

The figures are those of Francesco Bonacci and Johnny Franks, on an M1 Ultra: evidence/lume-metal-capability-shim in
github.com/trycua/cua at b296ec9. Everything around the figures is made up here. bundle/test_published.py reads their real files.
"""

import json

from support import ROOT, write

# Plan, arm, workload, and each sample in tokens a second.
SAMPLES = """
tinyllama stock pp512 433.539 432.314 429.524 432.82 433.785 432.767 431.411 429.43 427.898 429.738
tinyllama stock tg128 12.0054 12.6872 10.7939 12.6502 12.3166 12.7428 12.7323 12.6112 12.7865 8.63801
tinyllama unlocked pp512 4786 4787.4 4791.32 4831.85 4762.77 4766.76 4807.15 4809.53 4755.47 4759.99
tinyllama unlocked tg128 200.665 206.681 208.639 200.802 197.968 206.512 211.278 191.309 211.416 214.089
tinyllama host pp512 4851.91 4874.27 4872.8 4845.63 4874.67 4881.12 4871.18 4876.18 4869.85 4866.88
tinyllama host tg128 285.845 286.878 288.155 287.859 288.176 286.411 284.806 285.074 286.733 286.678
gemma stock pp512 69.9397 71.098 72.5601 72.0384 72.7693 72.5395 70.4377 70.9954 71.2751 72.5706
gemma stock tg128 3.44128 3.42181 3.4585 3.50324 3.49668 3.37423 3.40606 3.39985 3.38019 3.40785
gemma unlocked pp512 514.352 514.978 516.163 515.668 515.852 514.137 515.967 515.674 516.536 516.454
gemma unlocked tg128 49.6644 49.6695 49.6872 49.5169 49.6537 49.7381 49.7704 49.5807 49.591 49.7903
gemma host pp512 517.857 517.902 518.251 518.17 517.898 516.331 517.613 517.436 518.291 517.514
gemma host tg128 52.4602 51.9151 52.278 52.4969 52.4196 52.382 52.3721 52.517 52.31 52.3816
muse stock pp512 25.7641 26.0987 25.8328
muse stock tg128 2.41391 2.14729 2.37551
muse unlocked pp512 194.971 194.565 195.331
muse unlocked tg128 21.0729 21.0823 21.0954
"""


def log_of(arm):
    device, family = (
        "Apple M1 Ultra" if arm == "host" else "Apple Paravirtual device",
        {"stock": 5, "unlocked": 9}.get(arm, 7),
    )
    lines = [f"GPU name:   MTL0 ({device})", f"GPU family: MTLGPUFamilyApple{family}  ({1000 + family})"]
    lines += ["GPU family: MTLGPUFamilyCommon3 (3003)"]
    for path in ("simdgroup reduction  ", "simdgroup matrix mul.", "has bfloat           "):
        lines.append(f"{path} = {str(family >= 7).lower()}")
    shim = "[MetalproofShim] Enabled for llama-bench (appleFamilyMax=1009 maxThreadgroupMemory=65536)\n"
    return device, shim * (arm == "unlocked") + "".join(f"ggml_metal_device_init: {line}\n" for line in lines)


def write_results(plan, folder):
    """Writes ARM.json and ARM.stderr for each arm that was published, and returns those paths without their endings."""
    published, rows = json.loads((ROOT / f"plans/{plan}.json").read_text())["published"], {}
    for name, arm, workload, *samples in map(str.split, SAMPLES.strip().splitlines()):
        if name != plan:
            continue
        rates, tokens = [float(sample) for sample in samples], int(workload[2:])
        row = {
            "build_commit": published["build"],
            "cpu_info": "Accelerate, Apple M1 Ultra" + " (Virtual)" * (arm != "host"),
            "gpu_info": log_of(arm)[0],
            "backends": "MTL,BLAS",
            "model_size": int(published["model"].split()[0]),
            **published["settings"],
            "n_prompt": tokens * (workload == "pp512"),
            "n_gen": tokens * (workload == "tg128"),
            "samples_ns": [round(1e9 * tokens / rate) for rate in rates],
            "samples_ts": rates,
        }
        rows.setdefault(arm, []).append(row)
    for arm in rows:
        write(folder / f"{arm}.json", rows[arm])
        write(folder / f"{arm}.stderr", log_of(arm)[1])
    return {arm: str(folder / arm) for arm in rows}
