"""Times MLX-LM's prompt processing and generation, and prints one JSON document."""

from __future__ import annotations

import argparse
import json
import os
import sys
from importlib.metadata import version
from typing import Any

WARMUP_PROMPT_TOKENS = 64
WARMUP_GENERATION_TOKENS = 16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="the model's folder")
    for flag in ("--prompt-tokens", "--generation-tokens", "--repeats", "--seed"):
        parser.add_argument(flag, type=int, required=True)
    return parser.parse_args()


def measure(arguments: argparse.Namespace) -> dict[str, Any]:
    import mlx.core as mx
    from mlx_lm.generate import stream_generate
    from mlx_lm.utils import load

    model, tokenizer = load(arguments.model)[:2]
    # Stopping at the end of a text would make samples of unequal length.
    tokenizer.eos_token_ids = set()
    mx.random.seed(arguments.seed)
    prompt = mx.random.randint(0, tokenizer.vocab_size, (arguments.prompt_tokens,))

    def sample(tokens: mx.array, count: int) -> dict[str, Any]:
        mx.clear_cache()
        responses = list(stream_generate(model, tokenizer, tokens, max_tokens=count))
        last = responses[-1]
        return {
            "prompt_tokens": last.prompt_tokens,
            "prompt_tps": last.prompt_tps,
            "generation_tokens": last.generation_tokens,
            "generation_tps": last.generation_tps,
            "peak_memory_gb": last.peak_memory,
            "tokens": [response.token for response in responses],
        }

    warmup_prompt = min(WARMUP_PROMPT_TOKENS, arguments.prompt_tokens)
    warmup_generation = min(WARMUP_GENERATION_TOKENS, arguments.generation_tokens)
    sample(prompt[:warmup_prompt], warmup_generation)
    on_metal = mx.metal.is_available() and mx.default_device().type == mx.DeviceType.gpu
    return {
        "runtime": {
            "python": sys.version.split()[0],
            "mlx": version("mlx"),
            "mlx_lm": version("mlx-lm"),
            "metal": on_metal,
            "device": mx.device_info().get("device_name") if on_metal else None,
        },
        "configuration": {
            "prompt_tokens": arguments.prompt_tokens,
            "generation_tokens": arguments.generation_tokens,
            "repeats": arguments.repeats,
            "warmup_prompt_tokens": warmup_prompt,
            "warmup_generation_tokens": warmup_generation,
            "seed": arguments.seed,
            "eos_stopping": False,
        },
        "samples": [sample(prompt, arguments.generation_tokens) for _ in range(arguments.repeats)],
    }


def main() -> None:
    # The shim is in this process by now. Libraries start Apple's own programs, which it would abort.
    for name in ("DYLD_INSERT_LIBRARIES", "LD_PRELOAD"):
        os.environ.pop(name, None)
    os.environ["HF_HUB_OFFLINE"] = "1"

    # Libraries print too, and stdout is for the result alone.
    with os.fdopen(os.dup(1), "w") as result:
        os.dup2(2, 1)
        json.dump(measure(parse_arguments()), result, indent=2)
        result.write("\n")


if __name__ == "__main__":
    main()
