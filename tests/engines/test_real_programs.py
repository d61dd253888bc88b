"""The command and MLX engines, each with real programs."""

import importlib.util
import json
import sys

import pytest
from support import LINUX, manifest, need, reason_of, shell, statuses, write

# Takes half the time under the shim.
PROGRAM = """
import json, os, sys
ms = 50 if "LUME_METAL_APPLE_FAMILY_MAX" in os.environ else 100
count = int(sys.argv[1])
print("starting")
print(json.dumps({"runs": [{"ms": ms + i} for i in range(count)], "text": open(sys.argv[2]).read()}, indent=1))
for i in range(count):
    print(f"speed: {1e5 / ms:.1e} items/s", file=sys.stderr)
"""
FIGURES = [
    {"name": "latency", "unit": "ms", "better": "lower", "json": "runs[*].ms"},
    {"name": "rate", "unit": "=<b>/s", "better": "higher", "from": "stderr", "pattern": "speed: ([0-9.e+]+) items"},
]


def command_plan(mp, command, figures, **more):
    plan = {"name": "own", "engine": "command", "rehearsal": True, "rounds": 3, "command": command, "figures": figures}
    return write(mp.folder / "plan.json", {**plan, **more})


def test_lower_is_better_in_every_ratio_and_comparison(mp):
    mp("models", "pin", "data", write(mp.folder / "my $(data), {samples}.txt", "hello"))

    def run(program, *args, **options):
        plan = command_plan(
            mp, [sys.executable, "-c", program, "{samples}", "{input}"], FIGURES, files={"input": "data"}
        )
        return mp.json("run", plan, "--lock", "models.lock", *args, **options)

    latency, rate = run(PROGRAM, "--history", "nights")["workloads"]
    assert (latency["arms"]["unlocked"]["median"], latency["arms"]["stock"]["median"]) == (51, 101)
    assert latency["speedup"]["ratio"] == latency["of_host"]["ratio"] == pytest.approx(101 / 51)
    assert rate["speedup"]["ratio"] == 2
    (first,) = mp.folder.glob("nights/2*")
    assert "'=<b>/s" in (first / "results.csv").read_text() and "<b>/s" not in (first / "report.html").read_text()

    run(PROGRAM.replace("= 50", "= 80"), "--history", "nights", status=4)
    second = max(mp.folder.glob("nights/2*"))
    figures = mp.json("compare", second, "--against", first, status=4)["figures"]
    slower = next(f for f in figures if (f["workload"], f["arm"]) == ("latency", "unlocked"))
    assert (slower["outcome"], slower["change"]["ratio"]) == ("regressed", pytest.approx(51 / 81))
    assert mp.json("compare", first, "--against", second)["outcome"] == "improved"


WALL = [{"name": "time", "unit": "s", "better": "lower", "from": "wall"}]


def test_wall_time_and_no_shell(mp):
    script = "import sys, time; time.sleep(0.05); print(sys.argv[1])"
    plan = command_plan(mp, [sys.executable, "-c", script, "$(touch x); *"], WALL, rounds=1)
    results = mp.json("run", plan, "--out", "out")
    assert results["workloads"][0]["arms"]["host"]["median"] == manifest(mp.folder / "out")["trials"][2]["seconds"]
    assert (mp.folder / "out/raw/round01-host.stdout").read_text() == "$(touch x); *\n"
    assert "Lower is better for: time." in mp("show", "out").stdout
    assert statuses(results)["correct"] == "unknown"


def test_a_figure_that_is_not_there_is_a_failure(mp):
    plan = command_plan(mp, ["echo", "speed: none"], FIGURES[1:])
    assert "rate has 0 samples: nothing on stderr matches" in mp.fails(3, "run", plan)


def test_a_program_of_the_build_shows_its_gpu_by_its_log(mac):
    command = ["{llama}/llama-perplexity", "--kl-divergence-base", "x", "-c", "8", "-ub", "8", "--chunks", "1"]
    figure = {"name": "ppl", "unit": "", "better": "lower", "from": "stderr", "pattern": "PPL = ([0-9.]+)"}
    command_plan(mac, command, [figure], rehearsal=False, model="standin")
    results = mac.run()
    assert [name for name, status in statuses(results).items() if status != "pass"] == ["correct"]
    assert reason_of(results, "gpu") == "all-on-metal"


MAKE_MODEL = """
import json, sys
import mlx.core as mx
from mlx.utils import tree_flatten
from mlx_lm.models import llama
from tokenizers import Tokenizer, models

folder = sys.argv[1]
config = dict(model_type="llama", hidden_size=32, num_hidden_layers=1, intermediate_size=64, num_attention_heads=2,
              rms_norm_eps=1e-5, vocab_size=4, eos_token_id=[0, 1, 2, 3])
json.dump(config, open(f"{folder}/config.json", "w"))
model = llama.Model(llama.ModelArgs.from_dict(config))
mx.save_safetensors(f"{folder}/model.safetensors", dict(tree_flatten(model.parameters())))
Tokenizer(models.WordLevel({"a": 0, "b": 1, "c": 2, "d": 3}, unk_token="a")).save(f"{folder}/tokenizer.json")
json.dump({"tokenizer_class": "PreTrainedTokenizerFast", "eos_token": "a"}, open(f"{folder}/tokenizer_config.json", "w"))
"""


@pytest.mark.more
def test_mlx_lm_on_its_cpu_backend(mp, sshd):
    """Every token of this model ends the text, so a full count shows that stopping is off."""
    need(LINUX and importlib.util.find_spec("mlx_lm"), "mlx-lm")
    (mp.folder / "tiny").mkdir()
    shell(sys.executable, "-c", MAKE_MODEL, mp.folder / "tiny")
    mp("models", "pin", "tiny", "tiny")
    plan = {"name": "m", "engine": "mlx", "rehearsal": True, "model": "tiny", "build": "mlx-lm-0.31.3", "rounds": 2}
    write(mp.folder / "plan.json", {**plan, "compare_output": True, "workloads": [{"prompt": 16}, {"generate": 8}]})
    guest = (*sshd.guest, "--guest-python", sys.executable)
    results = mp.json("run", "plan.json", "--lock", "models.lock", "--python", sys.executable, *guest, "--out", "out")
    assert [(w["name"], w["arms"]["unlocked"]["n"]) for w in results["workloads"]] == [("pp16", 6), ("tg8", 6)]
    assert (results["output"], results["checked_context"]) == ("identical", 24)
    assert {statuses(results)[name] for name in ("complete", "pins", "same-work", "shim")} == {"pass"}
    assert results["build_pinned"] and len(manifest(mp.folder / "out")["pins"][0]["files"]) == 4
    assert json.loads((mp.folder / "out/raw/round01-host.stdout").read_text())["runtime"]["metal"] is False


def test_doctor_prints_the_mlx_install_commands(mp):
    assert "pip install mlx==0.32.0 mlx-lm==0.31.3" in mp.fails(3, "doctor", "mlx")
