"""`run ollama:NAME`: a model that Ollama has pulled."""

import json
import os
import subprocess

import pytest
from servers import free_port
from support import manifest, need_program, sha256, shell, trained, wait_until, write


def pull(store, name, model, **more):
    """Lays out one model as `ollama pull` does. The test with the real Ollama shows that this is its layout."""
    layers = []
    for kind, path in {"model": model, **more}.items():
        write(store / f"blobs/sha256-{sha256(path)}", path.read_bytes())
        layers.append({"mediaType": f"application/vnd.ollama.image.{kind}", "digest": f"sha256:{sha256(path)}"})
    write(store / "manifests" / name, {"layers": layers})
    return store / f"blobs/sha256-{sha256(model)}"


def state_of(store):
    return {path: (path.stat().st_mtime_ns, path.is_file() and sha256(path)) for path in store.rglob("*")}


@pytest.mark.more
def test_a_model_in_the_real_ollamas_store_is_measured_and_left_alone(mp):
    ollama, model, home = need_program("ollama"), trained("smol-Q4_0"), mp.folder / "home"
    env = {"HOME": str(home), "OLLAMA_HOST": f"127.0.0.1:{free_port()}", "OLLAMA_NO_CLOUD": "1"}
    with subprocess.Popen([ollama, "serve"], env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: not subprocess.run([ollama, "list"], env=env, capture_output=True).returncode, "Ollama")
            shell(ollama, "create", "smol:tiny", "-f", write(mp.folder / "Modelfile", f"FROM {model}\n"), env=env)
        finally:
            server.terminate()
    before = state_of(home / ".ollama")
    lean = ("--rehearsal", "--arms", "host", "--rounds", 1, "--samples", 1, "--workloads", "pp16,tg4", "--out", "out")
    results = mp.json("run", "ollama:smol:tiny", *lean, env={"PATH": f"{os.path.dirname(ollama)}:{os.environ['PATH']}"})
    assert results["workloads"][1]["arms"]["host"]["median"] > 0
    pins = {pin["what"]: pin for pin in manifest(mp.folder / "out")["pins"]}
    blob = max((home / ".ollama/models/blobs").iterdir(), key=lambda path: path.stat().st_size)
    assert sha256(blob) in json.dumps(pins["model"])
    assert pins["build"]["reported"] == shell(ollama, "--version", env=env).split()[-1]
    assert state_of(home / ".ollama") == before


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("gemma3", "registry.ollama.ai/library/gemma3/latest"),
        ("someone/tuned:4b", "registry.ollama.ai/someone/tuned/4b"),
        ("hf.co/someone/tuned:Q4_K_M", "hf.co/someone/tuned/Q4_K_M"),
    ],
)
def test_ollama_serves_its_model_unless_another_server_is_named(mp, name, place):
    pull(mp.folder / "store", place, write(mp.folder / "m.gguf", b"GGUF weights"))
    for options, server in (((), "ollama"), (("--serve", "llama-server"), "llama-server")):
        run = ("run", f"ollama:{name}", *options, "--guest", "vm", "--dry-run")
        assert mp.json(*run, env={"OLLAMA_MODELS": str(mp.folder / "store")})["commands"][0]["argv"][2] == server


def test_a_model_that_is_absent_or_damaged_is_refused_with_the_fix(mp):
    run = ("run", "ollama:gemma3", "--guest", "vm", "--dry-run")
    assert "ollama pull gemma3" in mp.fails(2, *run)
    model = write(mp.folder / "m.gguf", b"GGUF weights")
    blob = pull(mp.folder / "home/.ollama/models", "registry.ollama.ai/library/gemma3/latest", model)
    write(blob, b"GGUF damaged")
    assert "does not have the hash in its name" in mp.fails(3, *run)
    blob.unlink()
    assert "cloud model" in mp.fails(2, *run)


def test_a_new_ollama_is_a_change_in_a_nightly(mac):
    pull(mac.folder / "home/.ollama/models", "registry.ollama.ai/library/gemma3/latest", mac.model)
    night = ("run", "ollama:gemma3", *mac.serving("ollama")[3:], "--rounds", 1, "--samples", 1, "--history", "nights")
    mac(*night)
    mac.configure(ollama={"guest": "0.25.0", "host": "0.25.0"})
    mac(*night, status=(0, 4))  # curl's clock times two of the workloads, so the night may be slower
    assert "build: 0.24.0 (unpinned) -> 0.25.0 (unpinned)" in mac("history", "nights").stdout


def blob(store, content):
    path = write(store / "blobs/new", content)
    digest = sha256(path)
    path.rename(store / f"blobs/sha256-{digest}")
    return f"sha256:{digest}"


def layers(store, kind, content):
    return {"layers": [{"mediaType": f"application/vnd.ollama.image.{kind}", "digest": blob(store, content)}]}


def tag_as_ollama_0_40_does(store, manifest):
    tag = store / "manifests-v2/ollama.com/library/small/latest"
    tag.parent.mkdir(parents=True, exist_ok=True)
    tag.unlink(missing_ok=True)
    tag.symlink_to("../../../../blobs/" + blob(store, manifest).replace(":", "-"))


def test_the_newer_store_comes_first_and_a_model_for_mlx_alone_is_refused_as_that(mp):
    store, run = mp.folder / "home/.ollama/models", ("run", "ollama:small", "--guest", "vm", "--dry-run")
    pull(store, "registry.ollama.ai/library/small/latest", write(mp.folder / "stale.gguf", b"GGUF stale"))
    gguf, mlx = layers(store, "model", b"GGUF fresh"), layers(store, "tensor", b"weights")
    for_mlx = {"runner": "mlx", "format": "safetensors", "digest": blob(store, mlx)}
    for_llama = {"runner": "llamacpp", "format": "gguf", "digest": blob(store, gguf)}
    not_pulled = {"runner": "ggml", "format": "gguf", "digest": "sha256:" + "0" * 64}
    no_weights = {"layers": [{**gguf["layers"][0], "digest": not_pulled["digest"]}]}
    half_pulled = {**for_llama, "digest": blob(store, no_weights)}
    for tagged in (gguf, {"manifests": [for_mlx, not_pulled, for_llama, half_pulled]}):
        tag_as_ollama_0_40_does(store, tagged)
        assert gguf["layers"][0]["digest"].replace(":", "-") in mp(*run).stdout
    for tagged in (mlx, {"manifests": [for_mlx, not_pulled]}):
        tag_as_ollama_0_40_does(store, tagged)
        said = mp.fails(2, *run)
        assert "MLX" in said and "pull" not in said


@pytest.mark.parametrize(
    ("server", "kind", "status"),
    [("llama-server", "adapter", 0), ("llama-server", "template", 2), ("ollama", "draft", 2)],
)
def test_a_layer_is_used_or_refused(mp, server, kind, status):
    model, layer = write(mp.folder / "m.gguf", b"GGUF weights"), write(mp.folder / "layer", b"GGUF more")
    pull(mp.folder / "home/.ollama/models", "registry.ollama.ai/library/tuned/latest", model, **{kind: layer})
    said = mp.fails(status, "run", "ollama:tuned", "--serve", server, "--guest", "vm", "--dry-run")
    assert (f"has a {kind} layer" if status else "--lora") in said


def test_an_ollama_that_refuses_adapters_is_quoted_plainly(mac):
    adapter = write(mac.folder / "layer", b"GGUF more")
    pull(mac.folder / "home/.ollama/models", "registry.ollama.ai/library/tuned/latest", mac.model, adapter=adapter)
    mac.configure(refuses_adapters=True)
    said = mac.fails(3, "run", "ollama:tuned", *mac.serving("ollama")[1:], "--quick")
    assert "refuses this model's LoRA adapter" in said and "--serve llama-server" in said
