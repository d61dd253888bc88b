"""The official OpenAI and Ollama clients, against the real servers, through `serve` with every default."""

import importlib.util
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import free_port, serving
from support import every_case, manifest, need, need_program, sha256, statuses, trained, write
from test_certified_server import LEAN, unscored_build
from test_ollama_store import pull

pytestmark = [pytest.mark.more, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
SIZES = [1300, every_case(3000)]
TEMPLATE = """<|im_start|>system
{{ .System }}{{ range .Tools }} You may call {{ .Function.Name }}.{{ end }}<|im_end|>
{{ range .Messages }}{{ if ne .Role "system" }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
TOOL = {"type": "function", "function": {"name": "look_up", "parameters": {"type": "object", "properties": {}}}}
BRIEF = (*LEAN, "--rounds", 1, "--arms", "unlocked", "--workloads", "pp8,tg4", "--out", "out")


def client_library(name):
    need(importlib.util.find_spec(name), f"the Python package {name}")
    return importlib.import_module(name)


def check_with_openai(served, tokens):
    libraries = client_library("openai")
    client = libraries.OpenAI(base_url=f"{served.url}/v1", api_key="none", max_retries=0)
    name = served.lines["Model"].split(",")[0]
    assert [model.id.removesuffix(":latest") for model in client.models.list()] == [name]
    read = client.completions.create(model=name, prompt="The sea." + " sea" * tokens, max_tokens=1).usage.prompt_tokens
    assert read >= tokens

    def streamed(_):
        chunks = client.chat.completions.create(model=name, messages=QUESTION, max_tokens=9, temperature=0, stream=True)
        return [choice.delta.content or "" for chunk in chunks for choice in chunk.choices]

    with ThreadPoolExecutor() as clients:
        assert all(len(parts) > 3 and "France" in "".join(parts) for parts in clients.map(streamed, range(3)))


@pytest.mark.parametrize("tokens", SIZES)
def test_llama_server(mp, sshd, tokens):
    options = ("--serve", "llama-server", *BRIEF, *sshd.guest, *unscored_build(mp.folder / "build"))
    mp("run", trained("smol-Q4_0"), *options)
    with serving(mp, "out", *sshd.guest, "--port", free_port()) as served:
        check_with_openai(served, tokens)


def pull_tuned(mp, **more):
    mp.env["PATH"] = f"{os.path.dirname(need_program('ollama'))}:{os.environ['PATH']}"
    texts = {
        "template": TEMPLATE,
        "system": "You are terse.",
        "messages": json.dumps([{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good day"}]),
        "params": json.dumps({"stop": ["<|im_end|>"], "num_thread": 1}),
    }
    layers = {kind: write(mp.folder / kind, text) for kind, text in texts.items()}
    place = "registry.ollama.ai/library/tuned/latest"
    pull(mp.folder / "home/.ollama/models", place, trained("smol-Q4_0"), **layers, **more)


@pytest.mark.parametrize("tokens", SIZES)
def test_ollama_with_a_modelfile(mp, tokens):
    pull_tuned(mp)
    mp("run", "ollama:tuned", *BRIEF)
    assert sha256(mp.folder / "template") in json.dumps(manifest(mp.folder / "out")["pins"])
    with serving(mp, "out", "--port", free_port()) as served:
        client = client_library("ollama").Client(served.url)
        assert client.show("tuned").template == TEMPLATE and "You are terse." in client.show("tuned").modelfile
        assert "Good day" in client.show("tuned").modelfile
        reply = client.chat("tuned", QUESTION, tools=[TOOL], options={"temperature": 0, "num_predict": 12})
        assert "France" in reply.message.content
        check_with_openai(served, tokens)


def random_adapter(path):
    import gguf
    import numpy as np
    from trained import finish

    writer, luck = gguf.GGUFWriter(path, "llama"), np.random.default_rng(1)
    writer.add_type("adapter")
    writer.add_string("adapter.type", "lora")
    writer.add_float32("adapter.lora.alpha", 4)
    for part, shape in (("a", (4, 576)), ("b", (576, 4))):
        writer.add_tensor(f"blk.3.attn_output.weight.lora_{part}", luck.normal(0, 0.5, shape).astype(np.float32))
    finish(writer)
    return path


@pytest.mark.slow
def test_ollama_computes_with_the_adapter_and_the_projector(mp):
    from trained import random_projector

    def sample(out):
        return json.loads((mp.folder / out / "raw/round01-host.stdout").read_text())

    pull_tuned(mp)
    mp("run", "ollama:tuned", *BRIEF, "--arms", "host", "--out", "plain")
    random_projector(mp.folder / "projector.gguf", seed=1)
    pull_tuned(mp, adapter=random_adapter(mp.folder / "adapter.gguf"), projector=mp.folder / "projector.gguf")
    results = mp.json("run", "ollama:tuned", *BRIEF, "--arms", "unlocked,host", "--rounds", 2, "--context", 512)
    assert results["workloads"][-1]["name"] == "image" and statuses(results)["pins"] == "pass"
    assert sample("out")["single"]["response"] != sample("plain")["single"]["response"]
    assert [proof["exit"] for proof in manifest(mp.folder / "out")["proofs"] if proof["kind"] == "context"] == [0, 0]
