"""A command has a home, a TMPDIR and an input of its own, and can't reach the user's."""

import json
import os
import subprocess

import pytest
from support import every_case, files_of, manifest, need_program, reasons, statuses, write
from test_commands import printed

WRONG_WHEN_UNLOCKED = "$([ $arm = unlocked ] && echo wrong || echo right)"


def test_no_arm_replays_what_another_cached(mac):
    cached = f"mkdir -p ~/.cache; [ -f ~/.cache/r ] || echo {WRONG_WHEN_UNLOCKED} >~/.cache/r; cat ~/.cache/r"
    assert statuses(mac.command(cached, status=1))["correct"] == "fail"


def test_the_untimed_run_warms_the_home_and_its_paths_read_alike_everywhere(mac):
    warm = f"[ -e ~/Library/shaders ] || {{ mkdir -p ~/Library; echo $$ >~/Library/shaders; echo $arm >>{mac.folder}/cold; }}"
    results = mac.command(
        warm + '\necho "$PWD $HOME $TMPDIR"; echo $$ >~/.history; echo $$ >"$TMPDIR/log"; : >"$TMPDIR/$$"'
    )
    assert statuses(results)["correct"] == "pass"
    assert sorted((mac.folder / "cold").read_text().split()) == ["host", "stock", "unlocked"]


@pytest.mark.parametrize("place", ["$HOME", "$TMPDIR"])
def test_a_file_left_aside_is_a_result(mac, place):
    results = mac.command(f'echo {WRONG_WHEN_UNLOCKED} >"{place}/picture"; echo saved', status=1)
    assert statuses(results)["correct"] == "fail"


def test_nothing_under_the_users_home_changes(mac):
    home = mac.folder / "home"
    write(home / "picture.png", "mine")
    write(home / "models/weights", "4")
    before = files_of(home)
    body = """eval "out=${1#--out=}"; cat "$out" "$HF_HOME/weights"; echo theirs | tee "$out" ~/new ~/.rc "$HF_HOME/weights"
    echo $$ >"$HF_HOME/log" """
    results = mac.command(body, "--out=~/picture.png", options=("--env", f"HF_HOME={home}/models"))
    assert [statuses(results)[name] for name in ("pins", "same-work", "correct")] == ["pass"] * 3
    assert printed(mac, "unlocked") == "mine4theirs\n"
    assert files_of(home) == before


def test_a_command_that_misses_its_cache_is_told_both_ways_out(mac):
    mac.script("work", f'[ "$HOME" = {mac.folder}/home ] || exit 1; echo 4')
    said = mac.fails(3, "run", *mac.guest, "--arms", "host", "--rounds", 2, "--", "./work")
    assert 0 < said.index("--env HF_HOME=DIR") < said.index("--real-home")
    results = mac.command("echo 4", options=("--real-home",))
    assert reasons(results)["same-work"] == "home-is-shared"


@pytest.mark.parametrize(
    "word",
    [
        *("-o{}", "-o/{}", "--set=out={}", "a.bin,{}", "@{}", "echo 4 > {}; echo done", "/tmp"),
        *("file://{}", "sqlite:///{}", "{.parent}/*.txt", "cat ../{.parent.name}/mine.txt"),
    ],
)
def test_a_path_that_cannot_be_copied_is_refused_before_anything_runs(mac, word):
    mine = write(mac.folder / "mine.txt", "mine")
    mac.script("work", "echo 4")
    assert '"unpinned"' in mac.fails(2, "run", *mac.guest, "--", "./work", word.format(mine))
    assert not mac.sshd.logins()


@pytest.mark.parametrize("tar", ["bsdtar", every_case("tar")])
def test_a_data_set_travels_whole_and_each_trial_finds_it_untouched(mac, tar):
    (mac.state / "bin/tar").symlink_to(need_program(tar))
    for number in range(1200):
        write(mac.folder / f"many/{number % 7}/{'long name ' * 12}é{number}", f"{number}\n")
    write(mac.folder / "many/log", "")
    before = files_of(mac.folder / "many")
    results = mac.command('echo again >>"$1/log"; find "$1" -type f -exec cat {} + | wc -l', "many")
    assert [statuses(results)[name] for name in ("pins", "same-work", "correct")] == ["pass"] * 3
    assert printed(mac, "stock") == "1201\n"
    assert files_of(mac.folder / "many") == before


def test_every_process_gets_a_redirected_file(mac):
    with write(mac.folder / "input", "the question\n").open() as redirected:
        results = mac.command(f"tee -a {mac.folder}/read", stdin=redirected)
    assert statuses(results)["correct"] == statuses(results)["pins"] == "pass"
    assert (mac.folder / "read").read_text() == "the question\n" * 9
    assert manifest(mac.folder / "out")["plan"]["stdin"] == "stdin"


def test_a_pipe_with_data_is_refused(mac):
    mac.script("work", "cat")
    assert "add <FILE" in mac.fails(2, "run", *mac.guest, "--", "./work", feed="the question")


def test_a_silent_pipe_and_the_list_of_a_loop_are_no_input(mp):
    words = ("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--json", "--", "wc", "-c")
    reader, writer = os.pipe()
    assert json.loads(mp(*words, stdin=reader).stdout)["verdict"] == "rehearsal"
    os.close(reader), os.close(writer)

    write(mp.folder / "list", "one\ntwo\n")
    loop = 'while read -r name; do "$0" run --rehearsal --arms stock --rounds 1 --out "$name" -- wc -c; done <list'
    subprocess.run(["sh", "-c", loop, mp.program], cwd=mp.folder, env=mp.env, check=True, capture_output=True)
    assert [int((mp.folder / name / "raw/round01-stock.stdout").read_text()) for name in ("one", "two")] == [0, 0]


def test_what_a_script_names_arrives(mac):
    for name in ("globbed/a.txt", "listed/a", "my notes", "home/in.txt", "top.csv"):
        write(mac.folder / name, "line\n")
    script = 'cat globbed/*.txt $(find listed -type f) "my notes" $HOME/in.txt *.csv | wc -l; stat -c %Y listed'
    prompt = "Write a script that cleans /tmp every night"
    results = mac.command('exec sh "$@"', "-c", script, prompt)
    assert statuses(results)["correct"] == "pass" and printed(mac, "unlocked").startswith("5\n")


def test_a_path_that_is_given_twice_has_one_place(mac):
    mac.command('echo hello >"$1"; cat "$2"', mac.folder / "new.bin", mac.folder / "new.bin")
    assert printed(mac, "unlocked") == "hello\n"


@pytest.mark.parametrize(("second", "status"), [("two", 0), (WRONG_WHEN_UNLOCKED, 1)])
def test_results_whose_names_are_withheld_stay_apart(mac, second, status):
    body = f'echo one >"$TMPDIR/$1"; echo {second} >"$TMPDIR/$2"; echo one >"$1"; echo two >"$2"'
    results = mac.command(body, "Zx81kQ0w7Zx81kQ0w7", "Zx81kQ0w7Zx81kQ0w8", status=status)
    assert statuses(results)["correct"] == ("fail" if status else "pass")
