"""Fetches two small trained models and makes GGUF files of them, once: tests/trained.py TOOLS.

SmolLM2-135M-Instruct is Hugging Face's (Apache 2.0), and GPT-2 is OpenAI's (MIT).
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORIES = {"smol": "HuggingFaceTB/SmolLM2-135M-Instruct", "gpt2": "openai-community/gpt2"}
QUANTISATIONS = ("Q8_0", "Q4_0")
# For each architecture, a setter of the writer and the key of config.json that feeds it.
SHAPES = {
    "llama": {
        "block_count": "num_hidden_layers",
        "embedding_length": "hidden_size",
        "feed_forward_length": "intermediate_size",
        "head_count": "num_attention_heads",
        "head_count_kv": "num_key_value_heads",
        "context_length": "max_position_embeddings",
        "layer_norm_rms_eps": "rms_norm_eps",
        "rope_freq_base": "rope_theta",
    },
    "gpt2": {
        "block_count": "n_layer",
        "embedding_length": "n_embd",
        "feed_forward_length": "n_inner",
        "head_count": "n_head",
        "context_length": "n_ctx",
        "layer_norm_eps": "layer_norm_epsilon",
    },
}


def add_tokenizer(writer, tokenizer, splitter):
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    controls = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in controls else gguf.TokenType.NORMAL for t in tokens])
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )


def llama_tensors(weights, config):
    half_head = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in weights.items():
        if ".q_proj." in name or ".k_proj." in name:
            # The checkpoint has each head's two rotary halves apart, and llama.cpp wants them in pairs.
            order = np.arange(len(tensor)).reshape(-1, 2, half_head).transpose(0, 2, 1).ravel()
            tensor = tensor[order]
        yield name, tensor


def gpt2_tensors(weights, _):
    for name, tensor in weights.items():
        if not name.endswith(".attn.bias"):  # the causal mask
            yield f"transformer.{name}", tensor.T if ".c_" in name else tensor


def convert(fetch, path):
    config = json.loads(fetch("config.json").read_text())
    architecture = config["model_type"]
    config["n_inner"] = 4 * config.get("n_embd", 0)
    writer = gguf.GGUFWriter(path, architecture)
    for setter, key in SHAPES[architecture].items():
        getattr(writer, f"add_{setter}")(config[key])
    add_tokenizer(
        writer, json.loads(fetch("tokenizer.json").read_text()), "smollm" if architecture == "llama" else "gpt-2"
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], config[SHAPES[architecture]["block_count"]])
    tensors = llama_tensors if architecture == "llama" else gpt2_tensors
    for name, tensor in tensors(load_file(fetch("model.safetensors")), config):
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), np.ascontiguousarray(tensor, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def make(name, tools, scratch):
    convert(lambda file: Path(hf_hub_download(REPOSITORIES[name], file, cache_dir=scratch)), scratch / "whole.gguf")
    quantize = shutil.which("llama-quantize", path=tools / "llama/bin") or "llama-quantize"
    for kind in QUANTISATIONS:
        subprocess.run([quantize, scratch / "whole.gguf", scratch / kind, kind], check=True, capture_output=True)
        (scratch / kind).rename(tools / f"models/{name}-{kind}.gguf")


def main(tools):
    (tools / "models").mkdir(exist_ok=True)
    for name in REPOSITORIES:
        if not all((tools / f"models/{name}-{kind}.gguf").exists() for kind in QUANTISATIONS):
            with tempfile.TemporaryDirectory(dir=tools / "models") as scratch:
                make(name, tools, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
