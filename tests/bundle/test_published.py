"""Cua's published evidence: imported, verified and compared."""

import json

import pytest
from support import GEMMA, MUSE, SHARED, TINY, TINY_ARMS, cause_of, copy_of, edit, redo_sums, statuses, write

pytestmark = [pytest.mark.parsers, pytest.mark.usefixtures("shared")]


def flags(folder, **arms):
    return [
        word for arm, names in arms.items() for name in names.split() for word in (f"--{arm}", folder / f"{name}.json")
    ]


SETS = {
    "tinyllama": (
        flags(TINY, **TINY_ARMS),
        {"pp512": (431.8625, 4786.7, 4871.99, "11.08x"), "tg128": (12.6307, 206.5965, 286.7055, "16.36x")},
    ),
    "gemma": (
        flags(GEMMA, stock="gemma4-stock-10x", unlocked="gemma4-safe-shim-10x", host="gemma4-host-10x"),
        {"pp512": (71.65675, 515.763, 517.8775, "7.20x"), "tg128": (3.41483, 49.66695, 52.3818, "14.54x")},
    ),
    "muse": (
        flags(MUSE, stock="clean-stock-pp512 clean-stock-tg128", unlocked="clean-unlocked-tg128 clean-unlocked-pp512"),
        {"pp512": (25.8328, 194.971, "7.55x"), "tg128": (2.37551, 21.0823, "8.87x")},
    ),
    "mlx": (
        flags(TINY, stock="mlx-stock-10x", unlocked="mlx-safe-shim-10x"),
        {"pp512": (1656.553891, 1665.467059, "1.005x"), "tg128": (172.0881803, 170.8605, "0.993x")},
    ),
}


@pytest.mark.parametrize("name", SETS)
def test_each_set_imports_with_its_published_figures(mp, name):
    files, expected = SETS[name]
    shown = mp("import", *files, "--out", "out").stdout
    results = mp.json("show", "out")
    assert results["verdict"] == "partial" and "fail" not in statuses(results).values()
    for workload in results["workloads"]:
        *medians, ratio = expected[workload["name"]]
        assert [arm["median"] for arm in workload["arms"].values()] == (
            pytest.approx(medians, abs=1e-4) if name == "mlx" else medians
        )
        assert ratio in shown and workload["speedup"]["low"] is None
    assert "/Users/" not in (mp.folder / "out/raw/stock-1.stdout").read_text()

    # The built-in table is the same one. A single process can't settle a match, and MLX's files name no chip.
    compared = mp.json("compare", "out", "--against", "published", status=5)
    assert {figure["outcome"] for figure in compared["figures"]} == {
        "not-comparable" if name == "mlx" else "inconclusive"
    }
    assert all(figure["change"]["ratio"] == pytest.approx(1, abs=1e-5) for figure in compared["figures"])
    assert compared["changed"] == []


@pytest.mark.parametrize(
    ("files", "reason", "value"),
    [
        (flags(TINY, stock=TINY_ARMS["unlocked"], unlocked=TINY_ARMS["stock"]), "shim-where-none-belongs", "stock"),
        (
            flags(TINY, unlocked=TINY_ARMS["unlocked"], stock=TINY_ARMS["host"], host=TINY_ARMS["stock"]),
            "not-a-guests-gpu",
            "stock",
        ),
        (
            flags(TINY, stock=TINY_ARMS["stock"]) + flags(GEMMA, unlocked="gemma4-safe-shim-10x"),
            "trials-differ",
            "model",
        ),
        (flags(TINY, stock=TINY_ARMS["unlocked"], unlocked=TINY_ARMS["unlocked"]), "shim-where-none-belongs", "stock"),
        (flags(TINY, stock=TINY_ARMS["stock"], unlocked="tiny-hooked-minimal"), "shim-too-broad", "feature profile"),
    ],
)
def test_a_wrong_import_is_rejected_with_its_reason(mp, files, reason, value):
    assert cause_of(mp.json("import", *files, "--out", "out", status=1), value) == reason


def test_one_commit_may_be_abbreviated_to_two_lengths(mp):
    host = write(mp.folder / "h.json", (TINY / "tiny-host-minimal.json").read_text().replace("ee3d1b54c", "ee3d1b5"))
    results = mp.json("import", *flags(TINY, stock=TINY_ARMS["stock"]), "--host", host, "--out", "out")
    assert statuses(results)["same-work"] == "pass"


def test_a_cpu_fallback_is_rejected(mp):
    cpu = write(mp.folder / "cpu.json", (TINY / "tiny-stock-minimal.json").read_text().replace("MTL,BLAS", "BLAS"))
    assert cause_of(mp.json("import", "--stock", cpu, "--out", "out", status=1)) == "fell-back-to-cpu"


FORMS = {
    "bom and crlf": lambda text, log: ("\ufeff" + log + text).replace("\n", "\r\n").encode(),
    "utf-16": lambda text, log: (log + text).encode("utf-16"),
    "log between rows": lambda text, log: text.replace("[\n", "[\n" + log, 1).encode(),
    "json lines": lambda text, log: (log + "\n\n".join(map(json.dumps, json.loads(text)))).encode(),
    "one line": lambda text, log: (f"$ llama-bench -o json\n{log}{json.dumps(json.loads(text))}\n$ ").encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_keep_them_read_like_clean_ones(mp, form):
    stem = TINY / TINY_ARMS["unlocked"]
    kept = write(
        mp.folder / "kept.txt",
        FORMS[form](stem.with_suffix(".json").read_text(), stem.with_suffix(".stderr").read_text()),
    )
    stock = flags(TINY, stock=TINY_ARMS["stock"])
    clean = mp.json("import", *stock, "--unlocked", stem.with_suffix(".json"), "--out", "clean")
    messy = mp.json("import", *stock, "--unlocked", kept, "--out", "messy")
    assert (messy["workloads"], messy["checks"]) == (clean["workloads"], clean["checks"])


def test_a_file_that_is_cut_short_is_bad_input(mp):
    cut = write(mp.folder / "cut.json", (TINY / "tiny-stock-minimal.json").read_text()[:-200])
    assert "cut.json is cut short" in mp.fails(2, "import", "--stock", cut, "--out", "out")
    assert not (mp.folder / "out").exists()


def test_a_table_says_how_to_run_again(mp):
    for table in (
        SHARED / "samples/llama/metal-b4153.md",
        write(mp.folder / "r.csv", 'n_prompt,avg_ts\n"512","1.0"\n'),
    ):
        assert "-o json" in mp.fails(2, "import", "--stock", table, "--out", "out")


def test_another_chip_is_shown_but_not_comparable(mp):
    other = write(mp.folder / "m4.json", (TINY / "tiny-host-minimal.json").read_text().replace("M1 Ultra", "M4"))
    mp("import", "--host", other, "--out", "out")
    shown = mp.fails(5, "compare", "out", "--against", "published")
    assert shown.startswith("not-comparable: this chip is Apple M4") and "4871.99" in shown


def test_cuas_own_folders_verify(mp):
    bundles = mp.json("verify", TINY, GEMMA, MUSE)["bundles"]
    assert [bundle["intact"] for bundle in bundles] == [True] * 3
    assert "all 16 figures" in bundles[0]["detail"] and "results.csv" in bundles[0]["notes"][1]
    mp("verify", TINY, "--strict", status=1)


@pytest.mark.parametrize(
    ("folder", "old", "new"),
    [
        (TINY, "4786.7,", "4786.8,"),
        (TINY, "4786.7,11.0839", "4825.04,11.1726"),  # the superseded shim's median
        (TINY, "1.0054", "1.0055"),
        (TINY, "1656.5539,1665.4671,1.0054", "1665.4671,1656.5539,0.9946"),
        (GEMMA, "99.591699", "99.691699"),
        (MUSE, "25.7641-26.0987", "25.7641-25.8328"),
        (MUSE, "194.565;", "194.566;"),
    ],
)
def test_an_edited_figure_fails_even_with_its_sums_redone(mp, folder, old, new):
    forged = copy_of(folder, mp.folder / "forged")
    edit(forged / "results.csv", old, new)
    redo_sums(forged)
    assert "results.csv gives" in mp.fails(1, "verify", forged)
