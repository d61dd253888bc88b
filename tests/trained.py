"""Fetches small trained models and makes GGUF files of them, once: tests/trained.py TOOLS [NAME...].

SmolLM2 and SmolVLM are Hugging Face's (Apache 2.0), and GPT-2 is OpenAI's (MIT). The slow tests ask for the larger ones.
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

REPOSITORIES = {
    "smol": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "gpt2": "openai-community/gpt2",
    "smol360": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "vlm": "HuggingFaceTB/SmolVLM-256M-Instruct",
}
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
    numbers = {**tokenizer["model"]["vocab"], **{added["content"]: added["id"] for added in tokenizer["added_tokens"]}}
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


def finish(writer):
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write_projector(path, kind, vision, scale, width, tensors):
    """A SigLIP encoder, and one matrix that maps its patches to `width` numbers."""
    writer = gguf.GGUFWriter(path, "clip")
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(kind)
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_preproc_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(4 * vision["hidden_size"])
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_block_count(vision["layers"])
    writer.add_vision_projection_dim(width)
    writer.add_vision_projector_scale_factor(scale)
    writer.add_vision_attention_layernorm_eps(1e-6)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)
    writer.add_vision_use_gelu(True)
    for name, tensor in tensors:
        writer.add_tensor(name, np.ascontiguousarray(tensor, np.float32))
    finish(writer)


def random_projector(path, seed):
    """A tiny one for SmolLM2-135M. It sees nothing, but the reply depends on every weight of it."""
    luck, size = np.random.default_rng(seed), 32
    shapes = {
        "v.patch_embd.weight": (size, 3, 16, 16),
        "v.position_embd.weight": (16, size),
        "mm.input_projection.weight": (size, 576),
        "mm.soft_emb_norm.weight": (size,),
    }
    shapes |= {f"v.blk.0.attn_{part}.weight": (size, size) for part in ("q", "k", "v", "out")}
    shapes |= {"v.blk.0.ffn_up.weight": (4 * size, size), "v.blk.0.ffn_down.weight": (size, 4 * size)}
    shapes |= {f"v.blk.0.{norm}.weight": (size,) for norm in ("ln1", "ln2")}
    vision = {"image_size": 64, "patch_size": 16, "hidden_size": size, "num_attention_heads": 2, "layers": 1}
    write_projector(
        path,
        "gemma3",
        vision,
        2,
        576,
        ((name, luck.normal(len(shape) == 1, 0.05, shape)) for name, shape in shapes.items()),
    )


def split_vision_model(config, weights, path):
    """Writes SmolVLM's projector, and returns the settings and weights of its language model."""
    layers = 1 + max(int(name.split(".")[4]) for name in weights if "vision_model.encoder" in name)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers)
    seeing = [name for name in weights if "vision_model" in name or "connector" in name]
    tensors = [(names.get_name(name, (".weight", ".bias")), weights.pop(name)) for name in seeing]
    text = {"bos_token_id": 1, "eos_token_id": 49279, **config["text_config"]}
    write_projector(
        path,
        "idefics3",
        {**config["vision_config"], "layers": layers},
        config["scale_factor"],
        text["hidden_size"],
        tensors,
    )
    return text, {name.replace("text_model.", ""): tensor for name, tensor in weights.items()}


def convert(fetch, path, projector):
    config, weights = json.loads(fetch("config.json").read_text()), load_file(fetch("model.safetensors"))
    sees = "vision_config" in config
    if sees:
        config, weights = split_vision_model(config, weights, projector)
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
    if sees:
        writer.add_chat_template(json.loads(fetch("chat_template.json").read_text())["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[architecture.upper()], config[SHAPES[architecture]["block_count"]])
    tensors = llama_tensors if architecture == "llama" else gpt2_tensors
    for name, tensor in tensors(weights, config):
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), np.ascontiguousarray(tensor, np.float32))
    finish(writer)


def make(name, tools, scratch):
    def fetch(file):
        return Path(hf_hub_download(REPOSITORIES[name], file, cache_dir=scratch))

    convert(fetch, scratch / "whole.gguf", tools / f"models/{name}-projector.gguf")
    quantize = shutil.which("llama-quantize", path=tools / "llama/bin") or "llama-quantize"
    for kind in QUANTISATIONS:
        subprocess.run([quantize, scratch / "whole.gguf", scratch / kind, kind], check=True, capture_output=True)
        (scratch / kind).rename(tools / f"models/{name}-{kind}.gguf")


def main(tools, names):
    (tools / "models").mkdir(exist_ok=True)
    for name in names or ("smol", "gpt2"):
        if not all((tools / f"models/{name}-{kind}.gguf").exists() for kind in QUANTISATIONS):
            with tempfile.TemporaryDirectory(dir=tools / "models") as scratch:
                make(name, tools, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
