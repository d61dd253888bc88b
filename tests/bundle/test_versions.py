"""A bundle outlives the release that sealed it, and nothing that it says switches a check off."""

import json
import re
import shutil

import pytest
from support import (
    FORMATS,
    ROOT,
    Harness,
    copy_of,
    edit,
    files_of,
    fixture,
    manifest,
    redo_sums,
    shell,
    statuses,
    write,
)

pytestmark = pytest.mark.parsers

every_format = pytest.mark.parametrize("version", FORMATS)


def frozen(version, name):
    return ROOT / f"tests/fixtures/format-{version}" / name


def change_json(path, **changes):
    write(path, {**json.loads(path.read_text()), **changes})
    redo_sums(path.parent)


def holds(new, old):
    """Whether `new` has all that `old` has."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


BUNDLES = [
    (int(path.parent.name.removeprefix("format-")), path.name.removesuffix(".tar.gz"))
    for path in sorted(ROOT.glob("tests/fixtures/format-*/*.tar.gz"))
    if path.name not in ("history.tar.gz", "unfinished.tar.gz")
]
# Their rate of generation had one token too many.
COUNTED_OTHERWISE = [(2, "llama-server"), (2, "ollama-on-cpu")]


def sealed_results(bundle):
    return json.loads((bundle / "results.json").read_text())


@pytest.mark.parametrize(("version", "name"), BUNDLES)
def test_a_fixture_opens_with_its_figures_and_is_vouched_for_only_if_we_agree(mp, version, name):
    fixture(version, name, mp.folder)
    bundle = next(mp.folder.glob("**/results.json")).parent
    sealed = sealed_results(bundle)
    (found,) = mp.json("verify", bundle, status=(0, 1))["bundles"]
    assert (found["intact"], found["sealed_verdict"]) == (True, sealed["verdict"])
    today = mp.json("show", bundle, status=(0, 1))
    assert today["verdict"] == sealed["verdict"] or not found["results_vouched"]
    shown = today["workloads"]
    if (version, name) in COUNTED_OTHERWISE:
        now, then = (workloads.pop(1)["arms"]["host"]["median"] for workloads in (shown, sealed["workloads"]))
        assert now == pytest.approx(then * 127 / 128) and any("first token" in note for note in found["notes"])
    assert holds(shown, sealed["workloads"])


def raise_last_number(path, column):
    *rows, last = (line.split(",") for line in path.read_text().splitlines())
    last[rows[0].index(column)] = str(float(last[rows[0].index(column)]) * 1.01)
    write(path, "".join(",".join(row) + "\n" for row in (*rows, last)))


def raise_median(bundle):
    results = sealed_results(bundle)
    results["workloads"][1]["arms"]["unlocked"]["median"] *= 1.01
    write(bundle / "results.json", results)


def drop_a_round(bundle):
    lines = (bundle / "samples.csv").read_text().splitlines(keepends=True)
    write(bundle / "samples.csv", "".join(line for line in lines if not line.startswith("stock,2,")))


EDITS = {
    "a sample": lambda bundle: raise_last_number(bundle / "samples.csv", "value"),
    "a median in the table": lambda bundle: raise_last_number(bundle / "results.csv", "median"),
    "a reading": lambda bundle: raise_last_number(bundle / "telemetry.csv", "free_bytes"),
    "a median": raise_median,
    "a trial's samples": drop_a_round,
}


@pytest.mark.parametrize("what", EDITS)
@pytest.mark.parametrize(
    ("version", "name"), [(1, "certified"), (2, "llama-server"), (3, "certified"), (4, "certified"), (5, "certified")]
)
def test_an_edited_figure_is_damage_whatever_stamp_the_bundle_names(mp, version, name, what):
    bundle = fixture(version, name, mp.folder)
    EDITS[what](bundle)
    today = mp.json("show", frozen(4, "certified.tar.gz"))
    for rules, stamp in ((1, None), (version, None), (today["rules"], today["stamp"])):
        change_json(bundle / "results.json", rules=rules, stamp=stamp)
        assert "the bundle was edited" in mp.fails(1, "verify", bundle)


def test_a_trial_that_only_todays_judge_fails_is_no_damage(mp):
    """Format 2 counted a reply that stopped early."""
    bundle = fixture(2, "llama-server", mp.folder)
    sample = (bundle / "raw/round02-host.stdout").read_text()
    before, mark, rest = sample.partition('"together":')
    for tokens in (1, 255):  # their sum, and so the figure, stays
        rest = rest.replace('"predicted_n": 128', f'"predicted_n": {tokens}', 1)
    write(bundle / "raw/round02-host.stdout", before + mark + rest)
    redo_sums(bundle)
    (found,) = mp.json("verify", bundle, status=1)["bundles"]
    assert (found["intact"], found["verdict"]) == (True, "rejected") and "stopped after 1 of" in found["detail"]


def test_an_old_claim_is_replaced_by_submit_and_never_indexed(mp, key):
    bundle = fixture(2, "llama-server", mp.folder / "home")
    mp("index", "home")
    assert "certified" not in json.dumps(json.loads((mp.folder / "home/index.json").read_text())["bundles"])
    (found,) = mp.json("verify", mp.json("submit", bundle, "--key", key)["path"])["bundles"]
    assert (found["results_vouched"], found["pages_vouched"], found["sealed_verdict"]) == (True, True, "partial")


@pytest.mark.parametrize("name", ["certified", "llama-server", "kernels"])
def test_the_migration_writes_the_modes_that_format_3_scored(mp, name):
    bundle = fixture(3, name, mp.folder)
    sealed, shown = sealed_results(bundle), mp.json("show", bundle)
    for kernel in shown.get("kernels", []):
        for shape in kernel["shapes"]:
            del shape["error"], shape["detail"]
    assert (shown["divergences"], shown.get("kernels")) == (sealed["divergences"], sealed.get("kernels"))


@pytest.mark.parametrize(
    ("name", "verdict", "words"),
    [
        ("certified", "certified", "identical to the host"),
        ("command", "partial", "did not record the files that it wrote"),
        ("llama-server", "partial", "nothing shows that"),
        ("ollama-on-cpu", "rejected", "library=cpu"),
    ],
)
def test_a_certificate_of_rules_2_is_judged_on_what_it_holds(mp, name, verdict, words):
    bundle = frozen(2, f"{name}.tar.gz")
    (found,) = mp.json("verify", bundle, status=int(verdict == "rejected"))["bundles"]
    assert (found["intact"], found["sealed_verdict"], found["verdict"]) == (True, "certified", verdict)
    assert words in mp("show", bundle, status=(0, 1)).stdout.splitlines()[0]


@every_format
def test_a_signature_a_plan_and_a_lock_still_hold(mp, version):
    checked = mp.json("verify", frozen(version, "signed.tar.gz"), "--signers", frozen(version, "allowed_signers"))
    assert checked["bundles"][0]["signer"] == "fixture"
    options = ("--lock", frozen(version, "models.lock"), "--guest", "vm", "--dry-run")
    assert len(mp.json("run", frozen(version, "plan.json"), *options)["rounds"]) == 3


@every_format
def test_each_night_keeps_its_place(mp, version):
    def places(history):
        return [(n["name"], n["accepted"], n["in_baseline"]) for n in history["nights"]]

    then = json.loads(frozen(version, "history.json").read_text())
    assert places(mp.json("history", fixture(version, "history", mp.folder))) == places(then)


@every_format
def test_an_old_history_is_tonights_baseline(mac, version):
    mac.configure(scale={"unlocked": 0.6})
    history = fixture(version, "history", mac.folder)
    assert "unlocked pp512 -25.0%" in mac.fails(4, "run", *mac.options(), "--history", history)


@every_format
def test_an_unfinished_run_resumes(mac, version):
    folder = fixture(version, "unfinished", mac.folder).rename(mac.folder / "out.partial")
    request = folder / "request.json"
    request.write_text(re.sub(r"/tmp/standin-\w+", str(mac.folder), request.read_text()))
    shutil.copy(fixture(version, "certified", mac.folder) / "shim/metalproof-shim.dylib", mac.shim)
    # The stand-in programs hold this machine's paths, so their pins are made those of today's.
    old = manifest(folder)
    mac("run", *mac.options(), "--rounds", 1, "--out", "today")
    today = {(pin["what"], pin["machine"]): pin for pin in manifest(mac.folder / "today")["pins"]}
    for pin in old["pins"]:
        if pin["what"] in ("build", "probe"):
            pin.update({key: today[pin["what"], pin["machine"]][key] for key in ("start", "files")})
    write(folder / "manifest.json", old)

    results = mac.json("run", "--resume", "out")
    assert statuses(results)["complete"] == "pass"
    assert manifest(mac.folder / "out")["trials"][0]["started"] == old["trials"][0]["started"]
    mac("verify", "out")


@pytest.fixture
def bundle(mp, certified):
    return copy_of(certified, mp.folder / "bundle")


@pytest.mark.parametrize(("name", "key"), [("results.json", "rules"), ("manifest.json", "format")])
def test_a_later_version_is_neither_intact_nor_damaged(mp, bundle, key, name):
    change_json(bundle / name, **{key: 99})
    for command in ("verify", "show", "submit"):
        assert "upgrade metalproof" in mp.fails(2, command, bundle)


def test_the_stamp_only_tells_an_edit_from_another_judges_opinion(mp, bundle):
    def is_vouched(**changes):
        change_json(bundle / "results.json", **changes)
        return mp.json("verify", bundle)["bundles"][0]["results_vouched"]

    stamp = sealed_results(bundle)["stamp"]
    assert is_vouched(stamp="another") and is_vouched(rules=4)
    assert not is_vouched(verdict="partial")
    change_json(bundle / "results.json", stamp=stamp, rules=5)
    assert "the bundle was edited" in mp.fails(1, "verify", bundle)


def test_a_later_plan_key_asks_for_an_upgrade(mp, bundle):
    change_json(bundle / "manifest.json", plan={**manifest(bundle)["plan"], "novelty": 1})
    assert "upgrade metalproof" in mp.fails(2, "verify", bundle)


def test_a_later_field_column_or_sentence_is_no_damage(mp, bundle):
    checks = [{**check, "detail": "Worded otherwise."} for check in mp.json("show", bundle)["checks"]]
    write(bundle / "results.csv", (bundle / "results.csv").read_text().replace("\n", ",novelty\n"))
    change_json(bundle / "results.json", novelty=1, checks=checks)
    mp("verify", bundle, "--strict")


@pytest.mark.parametrize("page", ["README.md", "report.html", "chart.svg"])
def test_an_edited_page_is_never_vouched_for(mp, bundle, key, page):
    honest = (bundle / page).read_bytes()
    edit(bundle / page, "400", "300")
    redo_sums(bundle)
    assert re.search(f"NOT vouched for.*{page}", mp("verify", bundle).stdout)
    copy_of(bundle, mp.folder / "folder/edited")
    mp("index", "folder")
    assert not re.search("edited/(README|report)", b"".join(files_of(mp.folder / "folder").values()).decode("latin-1"))
    assert (mp.folder / mp.json("submit", bundle, "--key", key)["path"] / page).read_bytes() == honest


def test_a_built_in_models_name_belongs_to_its_hash(mac, key):
    write(mac.lock, {"models": {"tinyllama": mac.pin}})
    mac.change_plan(name="tinyllama", model="tinyllama", title="TinyLlama 1.1B Q4_K_M")
    results = mac.run("--strict", status=1)
    assert statuses(results)["pins"] == "unknown"
    assert "TinyLlama 1.1B" not in (mac.folder / "out/README.md").read_text()
    assert "tinyllama" in mac.fails(1, "submit", "out", "--key", key)


def test_the_judge_knows_every_built_in_model():
    reserved = (ROOT / "harness/judge/identity.c").read_text()
    models = json.loads((ROOT / "models.lock").read_text())["models"]
    for path in ROOT.glob("plans/*.json"):
        plan = json.loads(path.read_text())
        if not plan.get("rehearsal") and plan.get("engine") != "kernels":  # these two generate their models
            assert plan["title"] in reserved
            assert models[plan["model"]].get("sha256", models[plan["model"]]["revision"]) in reserved


NEW_CHECK = """#include "judge/checks.h"
static void run(Judgement *j, CheckResult *c) { (void)j; FAILS(c, NOTHING_TO_JUDGE); }
const Check check_novelty = {.id = "novelty", .run = run};
"""


@pytest.mark.more
def test_a_later_release_opens_every_fixture(tmp_path, certified):
    """Builds one that has a new check, mode, default, sentence, field and column."""
    source = tmp_path / "later"
    for name in ("harness", "shim", "scripts", "plans"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("Makefile", "models.lock"):
        shutil.copy(ROOT / name, source)
    code = source / "harness"
    edit(code / "engines/llama/perplexity.h", "SMALL_BATCH = 4", "SMALL_BATCH = 5")
    edit(code / "judge/checks.h", "ROW(rounds)", "ROW(rounds) ROW(novelty)")
    write(code / "judge/check_novelty.c", NEW_CHECK)
    edit(code / "plan/plan.c", ".swap_out_mib = 16", ".swap_out_mib = 99")
    edit(code / "judge/reasons.def", " the ", " the very ")
    edit(code / "report/json.c", "put_checks(root, j);", 'put_checks(root, j); put_bool(root, "novelty", true);')
    edit(code / "base/csv.c", '? "\\n" :', '? ",novelty\\n" :')
    shell("make", "-j2", "CFLAGS=-O0", "build/metalproof", cwd=source, env={"PATH": Harness(tmp_path).env["PATH"]})
    later = Harness(tmp_path, source / "build/metalproof")
    for bundle in (*(frozen(version, "certified.tar.gz") for version in FORMATS), certified):
        (found,) = later.json("verify", bundle, status=1)["bundles"]
        assert (found["intact"], found["sealed_verdict"], found["verdict"]) == (True, "certified", "rejected")
        assert statuses(found)["correct"] == ("unknown" if "format-1" in str(bundle) else "pass")


@pytest.mark.parametrize(
    ("version", "name"),
    [
        (version, name)
        for version, name in BUNDLES
        if version >= 3 and name not in ("imported", "rehearsal", "rejected")
    ],
)
def test_a_certificate_of_format_3_or_later_stays_one(mp, version, name):
    mp("verify", frozen(version, f"{name}.tar.gz"), "--strict")


def test_an_unfinished_run_is_not_called_damaged(mp):
    fixture(3, "unfinished", mp.folder).rename(mp.folder / "out.partial")
    for command in ("show", "submit"):
        said = mp.fails(1, command, "out")
        assert said.endswith("metalproof run --resume out\n") and "damaged" not in said
