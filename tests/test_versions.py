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


@every_format
@pytest.mark.parametrize("name", ["certified", "rejected", "imported", "signed"])
def test_a_fixture_verifies_with_its_figures(mp, version, name):
    bundle = fixture(version, name, mp.folder)
    sealed = json.loads((bundle / "results.json").read_text())
    (found,) = mp.json("verify", bundle, status=int(name == "rejected"))["bundles"]
    assert found["intact"]
    assert found["sealed_verdict"] == sealed["verdict"]
    assert holds(mp.json("show", bundle, status=(0, 1))["workloads"], sealed["workloads"])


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
const Check check_novelty = {.id = "novelty", .since = RULES_TODAY, .run = run};
"""


def test_a_later_release_opens_every_fixture(tmp_path):
    """Builds one that has a new check, default, sentence, field and column."""
    source = tmp_path / "later"
    for name in ("harness", "shim", "scripts", "plans"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("Makefile", "models.lock"):
        shutil.copy(ROOT / name, source)
    code = source / "harness"
    edit(code / "plan/rules.h", "RULES_TODAY = ", "RULES_TODAY = 1 + ")
    edit(code / "judge/checks.h", "ROW(rounds)", "ROW(rounds) ROW(novelty)")
    write(code / "judge/check_novelty.c", NEW_CHECK)
    edit(code / "plan/plan.c", ".swap_out_mib = 16", ".swap_out_mib = 99")
    edit(code / "judge/reasons.def", " the ", " the very ")
    edit(code / "report/json.c", "put_checks(root, j);", 'put_checks(root, j); put_bool(root, "novelty", true);')
    edit(code / "base/csv.c", '? "\\n" :', '? ",novelty\\n" :')
    shell("make", "-j2", "CFLAGS=-O0", "build/metalproof", cwd=source, env={"PATH": Harness(tmp_path).env["PATH"]})
    later = Harness(tmp_path, source / "build/metalproof")
    for version in FORMATS:
        (found,) = later.json("verify", frozen(version, "certified.tar.gz"), status=1)["bundles"]
        assert (found["intact"], found["sealed_verdict"], found["verdict"]) == (True, "certified", "rejected")


@pytest.mark.parametrize("name", ["command", "llama-server", "kernels"])
def test_the_other_engines_of_format_3_stay_certified(mp, name):
    mp("verify", frozen(3, f"{name}.tar.gz"), "--strict")
