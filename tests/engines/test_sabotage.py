"""One table of sabotages against every engine: none certifies, and each engine's healthy control does."""

import pytest
from support import details, statuses, write

ENGINES = ("llama-bench", "mlx", "llama-server", "ollama", "command")
PROGRAMS = "llama-bench llama-perplexity python llama-server ollama draw"
# The arms that it strikes, and the checks of which one must catch it.
SABOTAGES = {
    "cpu": ("unlocked", {"gpu"}),
    "part": ("unlocked", {"gpu"}),
    "less-work": ("unlocked", {"complete", "correct"}),
    "other-input": ("unlocked", {"complete", "same-work", "correct"}),
    "blank": ("stock unlocked host", {"correct"}),
    "wrong": ("unlocked", {"correct"}),
    "ignore-shim": ("unlocked", {"shim"}),
}


def run(mac, engine, rounds, *, status=(0, 1, 5), arms="stock,unlocked,host"):
    common = ("--rounds", rounds, "--arms", arms, "--out", "out")
    if engine == "command":
        mac.install("command", mac.folder / "draw")
        write(mac.folder / "sketch.txt", "a lighthouse")
        return mac.json("run", *mac.guest, *common, "--", "./draw", "sketch.txt", "picture.png", status=status)
    if engine in ("llama-server", "ollama"):
        return mac.json("run", *mac.serving(engine), "--samples", 1, *common, status=status)
    return mac.json("run", *(mac.mlx() if engine == "mlx" else mac.options()), *common, status=status)


@pytest.mark.sampled
@pytest.mark.parametrize("engine", ENGINES)
def test_the_healthy_control_certifies(mac, engine):
    results = run(mac, engine, 3, status=0)
    assert (results["verdict"], results["output"]) == ("certified", "identical"), results["cause"]
    mac("verify", "out", "--strict")


@pytest.mark.sampled
@pytest.mark.parametrize("sabotage", SABOTAGES)
@pytest.mark.parametrize("engine", ENGINES)
def test_a_sabotage_is_caught_by_its_check(mac, engine, sabotage):
    arms, checks = SABOTAGES[sabotage]
    # A server's replies must give it away, without the help of its logits.
    programs = PROGRAMS if engine == "llama-bench" else PROGRAMS.replace("llama-perplexity", "")
    mac.configure(faults=[{"in": programs, "arm": arms, "do": sabotage}])
    # Two rounds are enough for every check but `rounds`, which is left out below.
    results = run(mac, engine, 1 if checks.isdisjoint({"correct"}) or engine == "llama-bench" else 2)
    assert any(statuses(results)[check] != "pass" for check in checks), details(results)
    assert results["verdict"] == ("partial" if sabotage in ("part", "blank") else "rejected"), results["cause"]
