"""Stands in for a Mac's Python as it runs mlx_driver.py. metal.py has the faults."""

import json
import os

from metal import CONFIG, DEVICE, GUEST, load_metal, log_offload, misbehave, option, record_call, speed_of


def main():
    faults = misbehave(record_call())
    load_metal(faults)
    if "part" in faults:
        log_offload(faults)
    prompt, generate, repeats, seed = (
        int(option(flag)) for flag in ("--prompt-tokens", "--generation-tokens", "--repeats", "--seed")
    )
    tokens = [] if "blank" in faults else [*range(generate - 1), 7 if "wrong" in faults else 0]
    if CONFIG.get("tensor") and not GUEST and "MLX_METAL_GPU_ARCH" not in os.environ:
        tokens.reverse()
    sample = {
        "prompt_tokens": prompt,
        "prompt_tps": speed_of("host", True),
        "generation_tokens": 1 if "less-work" in faults else generate,
        "generation_tps": speed_of("host", False),
        "tokens": tokens,
    }
    configuration = {"prompt_tokens": prompt, "generation_tokens": generate, "repeats": repeats}
    configuration["seed"] = seed + ("other-input" in faults)
    runtime = {"mlx": "0.32.0", "mlx_lm": "0.31.3", "metal": "cpu" not in faults, "device": DEVICE}
    print(json.dumps({"runtime": runtime, "configuration": configuration, "samples": [sample] * repeats}))
