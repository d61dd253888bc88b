"""compare, history and the places where a nightly runs."""

import csv
import io
import plistlib
import shutil
from xml.etree import ElementTree

import pytest
from support import BUILD, ROOT, copy_of, edit, need_program, shell, write

NEW_OS = "ProductVersion: 27.0\nBuildVersion: 26A1\n"


def night(mac, *args, status=0, **config):
    mac.configure(**config)
    mac.remove_scorer()
    return mac("run", *mac.options(), "--rounds", 1, "--history", "nights", *args, status=status).stdout


def names(mac):
    return [entry["name"] for entry in mac.json("history", "nights")["nights"]]


def test_a_regression_fails_every_night_until_it_is_accepted(mac):
    assert "no-baseline" in night(mac)
    assert "unchanged" in night(mac, "--arms", "unlocked,host")
    assert "unchanged" in night(mac, scale={"stock": 0.5})

    write(mac.state / "guest/sw_vers", NEW_OS)
    slow = {"scale": {"unlocked": 0.85}}
    shown = night(mac, "--junit", "ci/junit.xml", "--summary", "summary.md", status=4, **slow)
    assert shown.startswith("regressed: unlocked pp512 -1")
    assert "from macOS 26.5.2 (25F84) to macOS 27.0 (26A1)" in shown and "capabilities:" not in shown
    failures = [
        case.get("name")
        for case in ElementTree.parse(mac.folder / "ci/junit.xml").iter("testcase")
        if case.find("failure") is not None
    ]
    assert failures == ["unlocked pp512", "unlocked tg128"]
    assert "**regressed**" in (mac.folder / "summary.md").read_text()

    night(mac, "--keep", 1, status=4, **slow)
    assert len(names(mac)) == 5, "while the alarm is up, its whole baseline stays, and the night that raised it"
    latest = names(mac)[-1]
    mac("compare", f"nights/{latest}", "--against", "nights", status=4)
    again = mac("run", "--resume", f"nights/{latest}", status=4).stdout
    assert f"metalproof history {mac.folder}/nights --accept {latest}" in again
    assert "Accepted" in mac("history", "nights", "--accept", f"nights/{latest}/").stderr
    assert "unchanged" in night(mac, **slow)
    night(mac, **slow)

    assert "Change 1, at" in mac("history", "nights", "--format", "html").stdout
    assert "█" in mac("history", "nights").stdout
    rows = list(csv.DictReader(io.StringIO(mac("history", "nights", "--format", "csv").stdout)))
    assert {row["night"] for row in rows} == set(names(mac))

    mine = write(mac.folder / "nights/notes/keep.txt", "mine")
    newest = names(mac)[-1]
    mac("history", "nights", "--keep", 1)
    assert names(mac) == [latest, newest] and mine.exists()


def test_unsound_nights_never_become_the_baseline(mac):
    night(mac, status=1, faults=[{"arm": "unlocked", "do": "ignore-shim"}])
    night(mac, scale={"unlocked": 2})
    *_, damaged = names(mac)
    edit(mac.folder / "nights" / damaged / "results.csv", "pp512", "pp511")
    assert "can't be opened" in night(mac, status=5)
    mac("history", "nights", "--accept", names(mac)[-1])
    assert "unchanged" in night(mac, "--keep", 1)
    assert (mac.folder / "nights" / damaged).exists(), "what can't be verified is not ours to delete"
    assert "can't be a baseline" in mac.fails(1, "history", "nights", "--accept", damaged)


@pytest.mark.parametrize(
    ("speeds", "statuses"),
    [
        ([1, 0.88, 0.88, 0.93, 0.93], [0, 0, 4, 4, 4]),
        ([1, 1.3, 1.3, 1.3, 0, 0, 1.3, 1.3, 0.95], [0, 0, 0, 0, 1, 1, 0, 0, 4]),
    ],
    ids=["a standing alarm", "a gain, past rejected nights"],
)
def test_pruning_does_not_change_what_the_nights_say(mac, speeds, statuses):
    mac.change_plan(rounds=1, arms=["unlocked"])
    for speed, status in zip(speeds, statuses):
        faults = [] if speed else [{"arm": "unlocked", "do": "ignore-shim"}]
        night(mac, "--keep", 1, status=status, scale={"unlocked": speed or 1}, faults=faults)
    assert len(names(mac)) < len(speeds)


def test_unfinished_nights_are_pruned_but_never_the_one_just_sealed(mac):
    mac.change_plan(rounds=1)
    night(mac)
    for _ in range(2):
        night(mac, "--keep", 1, status=3, faults=[{"arm": "stock", "do": "crash"}])
    resumed, abandoned = sorted(mac.folder.glob("nights/*.partial"))
    night(mac)
    assert "is unfinished" in mac("history", "nights").stderr
    mac("run", "--resume", resumed)
    assert resumed.with_suffix("").exists() and not abandoned.exists()


def test_a_hurt_history_never_passes_a_regression(mac):
    mac.change_plan(rounds=1, arms=["unlocked"])
    night(mac)
    (first,) = mac.folder.glob("nights/2*")
    (first / ".gitattributes").unlink()
    half = {"scale": {"unlocked": 0.5}}
    night(mac, status=4, **half)
    shutil.rmtree(max(mac.folder.glob("nights/2*")))
    edit(first / "results.csv", "pp512", "pp511")
    night(mac, status=5, **half)
    night(mac, "--junit", "junit.xml", "--summary", "summary.md", status=5, **half)
    assert "can't be opened" in ElementTree.parse(mac.folder / "junit.xml").find(".//failure").get("message")
    assert "can't be opened" in (mac.folder / "summary.md").read_text()


def test_a_clock_that_was_set_back_hides_no_drop(mac):
    mac.change_plan(rounds=1, arms=["unlocked"])
    mac.remove_scorer()
    mac.run()
    shell(BUILD / "unit/redate", mac.folder / "out", mac.folder / "nights", 3, env=mac.env)
    for _ in range(2):
        night(mac, status=4, scale={"unlocked": 0.5})
    night(mac)


@pytest.mark.parametrize("line", ["first/", "/old/place/first", "\ufeff  first.tgz\r\n\r\n# why\r\n"])
@pytest.mark.parametrize("ending", ["tgz", "tar"])
def test_accepted_nights_as_people_name_and_pack_them(mp, certified, line, ending):
    write(mp.folder / "nights/accepted.txt", line)
    shell("tar", "-caf", mp.folder / f"nights/first.{ending}", certified)
    assert mp.json("history", "nights")["nights"][0]["accepted"]
    write(mp.folder / "nights/accepted.txt", "frist")
    assert 'names "frist"' in mp("history", "nights").stderr


def test_a_packed_night_stays_accepted(mp, certified):
    night = copy_of(certified, mp.folder / "nights/first")
    mp("history", "nights", "--accept", "first")
    mp("pack", night, "--out", "nights/first.tar.gz")
    shutil.rmtree(night)
    assert mp.json("history", "nights")["nights"][0]["accepted"]


def test_another_plan_is_another_series_and_another_model_is_a_change(mac):
    mac.change_plan(name="other")
    night(mac, scale={"unlocked": 2})
    mac.change_plan()
    assert "no-baseline" in night(mac)
    write(mac.model, b"another model")
    mac("models", "pin", "standin", mac.model, "--lock", mac.lock)
    assert "the model went from" in night(mac, scale={"unlocked": 0.5}, status=4)
    _, first, second = (f"nights/{name}" for name in names(mac))
    assert "the models differ" in mac.fails(5, "compare", second, "--against", first)


def test_one_bundle_against_another(mac, certified):
    def against(name, status, *args, **config):
        mac.configure(**config)
        mac("run", *mac.options(), "--out", name)
        return mac.json("compare", name, "--against", certified, *args, status=status)

    assert against("faster", 0, scale={"unlocked": 1.2})["outcome"] == "improved"
    write(mac.llama / "libllama.dylib", "newer")
    slower = against("slower", 4, scale={"unlocked": 0.9})
    assert [line.split(":")[0] for line in slower["changed"]] == ["build's files"]
    outcomes = {figure["arm"]: figure["outcome"] for figure in slower["figures"]}
    assert outcomes == {"stock": "unchanged", "unlocked": "regressed", "host": "unchanged", "speedup": "regressed"}
    assert mac.json("compare", "slower", "--against", certified, "--margin", 15)["outcome"] == "unchanged"
    assert "more round" in against("scattered", 5, wobble=0.2)["detail"]


def test_a_bundle_from_outside_is_held_against_the_whole_history(mp, certified):
    (mp.folder / "nights").mkdir()
    assert mp.json("compare", certified, "--against", "nights")["outcome"] == "no-baseline"
    copy_of(certified, mp.folder / "nights/first")
    mp("pack", certified, "--out", "nights/first.tar.gz")
    assert len(mp.json("history", "nights")["nights"]) == 1


def test_the_launchd_job(mp):
    shown = mp("schedule", "gemma", "--guest", "tart:a & <b>", "--history", "my nights", "--at", "2:30", "--keep", 9)
    job = plistlib.loads(shown.stdout.encode())
    history = str(mp.folder / "my nights")
    assert job["ProgramArguments"] == [
        str(mp.program),
        "run",
        "gemma",
        "--guest",
        "tart:a & <b>",
        "--history",
        history,
        "--keep",
        "9",
    ]
    assert (job["ProcessType"], job["StartCalendarInterval"]) == ("Interactive", {"Hour": 2, "Minute": 30})
    assert "24-hour" in mp.fails(2, "schedule", "gemma", "--guest", "vm", "--history", "h", "--at", "25:00")


@pytest.mark.more
def test_the_workflows_pass_actionlint():
    workflows = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/workflows/*.yml")]
    assert len(workflows) == 4
    shell(need_program("actionlint"), *workflows, cwd=ROOT)


def test_a_relative_guest_llama_is_scheduled_whole(mp):
    job = mp("schedule", "gemma", "--guest", "local", "--guest-llama", "build", "--history", "h").stdout
    assert f"<string>{mp.folder}/build</string>" in job
