"""Usage, plans and locks as people write them, and installing."""

import json
import os
import re
import shutil

import pytest
from support import ROOT, Harness, files_of, need, need_program, real_llama, shell, write


def verbs(mp):
    return re.findall(r"^  ([a-z]+) ", mp("--help").stdout.split("Exit codes")[0], re.M)


def test_every_verb_has_help_with_an_example(mp):
    assert re.fullmatch(r"metalproof \d+\.\d+\.\d+\n", mp("--version").stdout)
    assert len(verbs(mp)) == 16
    assert all(re.search(f"Examples?:\n  metalproof {verb} ", mp(verb, "--help").stdout) for verb in verbs(mp))


def test_the_help_of_run_is_grouped_and_fits_a_terminal(mp):
    lines = mp("run", "--help").stdout.split("\nExamples:")[0].splitlines()[1:]
    assert max(map(len, lines)) <= 80
    assert lines[lines.index("Common options:") + 1].startswith("  --guest ") and "Nightly runs and CI:" in lines


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("verfy x", 'did you mean "verify"'),
        ("run rehearsal --round 3", "did you mean --rounds"),
        ("run rehearsal --rounds 0", "whole number from 1 to 100"),
        ("run rehearsal --rounds 3x", "whole number"),
        ("run rehearsal --out", "needs a value"),
        ("run rehearsal --out a --history b", "not both"),
        ("run rehearsal --arms stock,turbo", 'no arm "turbo"'),
        ("run tinylama", 'did you mean "tinyllama"'),
        ("run tinyllama", "needs a guest"),
        ("run tinyllama --guest=-oProxyCommand", "does not name a machine"),
        ("run tinyllama --guest lume:image:latest", "does not name a machine"),
        ("run tinyllama --guest local --arms host", "needs --host"),
        ("run --resume nowhere", "no unfinished run"),
        ("run rehearsal --resume x", "leave out all options except"),
        ("import --stock a b", "again for each file"),
        ("show a b", "one argument too many"),
        ("show a --format pdf", "text md csv json html"),
        ("compare a --against b --margin lots", "percentage"),
        ("compare a --against b --margin 1.2.3", "percentage"),
        ("run a.gguf --rehearsal", "there is no file a.gguf"),
        ("run rehearsal --workloads pp8,tx4", '"tx4" is not a workload'),
        ("run rehearsal --build 10359", "not a llama.cpp release"),
        ("run hf:owner/file.gguf --rehearsal", "hf:OWNER/REPO/FILE.gguf"),
        ("run rehearsal -- true", "For a command, leave out the model"),
        ("run rehearsal --notify 'a", "quotes closed"),
        ("run rehearsal --out .", "the working folder"),
        ("compare a", "several bundles"),
        ("models fetch nothing", "the lock has no model"),
    ],
)
def test_wrong_usage_names_the_fix(mp, args, words):
    done = mp(*args.split(), status=2)
    assert words in done.stderr and done.stdout == ""


def test_a_dry_run_finds_builds_as_the_run_does(mp):
    shown = mp.json("run", "mlx", "--guest", "vm", "--python", "/opt/py", "--dry-run")["commands"]
    assert [command["argv"][0] == "/opt/py" for command in shown] == [False, False, True]
    write(mp.folder / "p.json", PLAN.replace("true", 'true, "build": "b1"'))
    assert "the lock has no build" in mp.fails(2, "run", "p.json", "--dry-run")


def test_a_word_after_dashes_is_a_command_even_if_a_plan_has_that_name(mp):
    assert "llama-bench" not in mp("run", "--rehearsal", "--dry-run", "--", "rehearsal").stdout


def test_an_error_is_json_too(mp):
    assert mp.json("show", "absent", status=2)["exit"] == 2


PLAN = '{\n  "name": "p",\n  "model": "rehearsal",\n  "rehearsal": true,\n  "workloads": [\n    {"prompt": 8}\n  ]\n}\n'


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"rehearsal": true', '"rehersal": true', 'p.json:4: unknown key "rehersal"; did you mean "rehearsal"?'),
        ('"prompt"', '"promt"', 'p.json:6: unknown key "promt"; did you mean "prompt"?'),
        ("8}", '"8"}', 'p.json:6: "prompt" must be a number'),
        ("8}", "8.5}", 'p.json:6: "prompt" must be a whole number'),
        ("8}", "8},", "p.json:7: not valid JSON"),
        ("]", "],", 'p.json:8: not valid JSON near "}"'),
        ("8}", '8},\n{"prompt": 8}', 'p.json:7: two entries are called "pp8"'),
        ("8}", '8, "flags": {"-t": "1,2"}}', "p.json:6: -t takes one value"),
        ("8}", '8, "flags": {"-r": 0}}', "p.json:6: metalproof sets -r itself"),
        ("true", 'true, "rounds": 1,\n"rounds": 2', 'p.json:5: "rounds" is given twice'),
        ("true", 'true, "limits": {"swap_out_mb": 1}', 'did you mean "swap_out_mib"'),
        ("true", 'true, "samples": {"stok": 1}', 'did you mean "stock"'),
        ("true", 'true, "shim": {"family_max": 5001}', "must be from 1001 to 1020"),
        ("true", 'true, "engine": "command"', '"workloads" means nothing to the command engine'),
        ("true", 'true, "title": "a\\u001b"', 'p.json:4: "a?" has a control character or is not UTF-8'),
        ("8}", '8, "flags": {"-t": 1e999}}', "p.json:6: this number is too large"),
        ("true", "[" * 40 + "]" * 40, "over the limit of 32 levels"),
        ("true", "true" + " " * 300_000, "over the limit of 256 KiB"),
    ],
    ids=range(18),
)
def test_a_plan_error_gives_file_line_and_cause(mp, old, new, message):
    write(mp.folder / "p.json", PLAN.replace(old, new))
    assert message in mp.fails(2, "run", "p.json", "--dry-run")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_plans_and_locks_as_editors_save_them(mp, encoding):
    def save(name, text):
        marked = "\ufeff" * (encoding == "utf-16-be") + "\n" + text
        return write(mp.folder / name, marked.replace("\n", "\r\n").encode(encoding))

    clean = mp.json("run", write(mp.folder / "clean.json", PLAN), "--dry-run")
    lock = re.sub("[0-9a-f]{64}", lambda found: found[0].upper(), (ROOT / "models.lock").read_text())
    assert mp.json("run", save("p.json", PLAN), "--lock", save("l.lock", lock), "--dry-run") == clean


def test_a_lock_error_points_at_its_line_and_pin_keeps_the_file(mp):
    lock = write(mp.folder / "l.lock", '{"models": {"m": {"file": "m", "size": 1,\n"sha256": "abc"}}}')
    before = lock.read_text()
    assert 'l.lock:2: "sha256" must be 64 hex digits' in mp.fails(2, "models", "pin", "n", lock, "--lock", "l.lock")
    assert lock.read_text() == before


@pytest.mark.parametrize("example", sorted(path.name for path in ROOT.glob("examples/*.json")))
def test_each_example_plan_is_valid_and_balanced(mp, example):
    plan = json.loads((ROOT / "examples" / example).read_text())
    for name in {plan["model"], *plan.get("files", {}).values()}:
        mp("models", "pin", name, write(mp.folder / name, name))
    rounds = mp.json("run", ROOT / "examples" / example, "--guest", "vm", "--lock", "models.lock", "--dry-run")[
        "rounds"
    ]
    firsts = [order[0] for order in rounds]
    assert len({firsts.count(arm) for arm in rounds[0]}) == 1


def test_the_manual_page_and_completions(mp):
    shell(need_program("mandoc"), "-T", "lint", "-W", "warning", write(mp.folder / "metalproof.1", mp("manual").stdout))
    scripts = {name: write(mp.folder / f"_{name}", mp("completions", name).stdout) for name in ("bash", "zsh", "fish")}
    complete = (
        f"source {scripts['bash']}; COMP_WORDS=(metalproof run --gu); COMP_CWORD=2; _metalproof; echo ${{COMPREPLY[@]}}"
    )
    assert shell("bash", "-c", complete).split() == ["--guest", "--guest-llama", "--guest-python"]
    shown = shell(
        need_program("fish"), "-c", f"source {scripts['fish']}; complete -C 'metalproof show --format h'", env=mp.env
    )
    assert [line.split("\t")[0] for line in shown.splitlines()] == ["html"]
    spy = f'_arguments() {{ print -l -- "$@" }}; f() {{ source {scripts["zsh"]} }}; words=(metalproof verify -); CURRENT=3; f'
    assert "--signers[" in shell(need_program("zsh"), "-c", spy)


@pytest.mark.more
def test_an_install_from_the_archive_survives_a_move(tmp_path):
    need((ROOT / ".git").exists(), "a git checkout")
    env = {
        name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "CFLAGS", "LDFLAGS", "BUILD"))
    }
    shell("git", "clone", "-q", f"file://{ROOT}", tmp_path / "clone")
    shell("make", "dist", cwd=tmp_path / "clone", env=env)
    shell("tar", "-xzf", next((tmp_path / "clone/build").glob("metalproof-*.tar.gz")), "-C", tmp_path)
    (source,) = tmp_path.glob("metalproof-*")
    for root in ("stage", "again"):
        shell(
            "make",
            "-j2",
            "CFLAGS=-O0",
            "install",
            "PREFIX=/opt/my tools",
            f"DESTDIR={tmp_path / root}",
            cwd=source,
            env=env,
        )
    shell("make", "uninstall", "PREFIX=/opt/my tools", f"DESTDIR={tmp_path / 'again'}", cwd=source, env=env)
    assert not files_of(tmp_path / "again")
    shell("make", "install", "PREFIX=~/.local", cwd=source, env={**env, "HOME": str(tmp_path / "home")})
    assert (tmp_path / "home/.local/bin/metalproof").exists()
    for checkout in (source, tmp_path / "clone"):
        shutil.rmtree(checkout)

    prefix = (tmp_path / "stage/opt/my tools").rename(tmp_path / "moved here")
    assert (prefix / "share/man/man1/metalproof.1").exists() and (
        prefix / "share/zsh/site-functions/_metalproof"
    ).exists()
    (tmp_path / "link").symlink_to(prefix / "bin/metalproof")
    installed = Harness(tmp_path / "elsewhere", tmp_path / "link")
    results = installed.json("run", "rehearsal", "--rounds", 1, env={"PATH": f"{real_llama()}:{os.environ['PATH']}"})
    assert results["verdict"] == "rehearsal"


def test_the_projects_own_evidence_is_sound(mp):
    assert mp.json("index", ROOT / "evidence", "--check")["problems"] == []
