"""A command in one line: it gets the same world in every arm, and all of its result is compared."""

import json
import os
import sys

import pytest
from support import (
    LINUX,
    TOOLS,
    details,
    files_of,
    is_alive,
    manifest,
    need,
    shell,
    statuses,
    wait_until,
    write,
)


def printed(mac, arm):
    return (mac.folder / f"out/raw/round01-{arm}.stdout").read_text()


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("stock", "unlocked", "host", "status", "correct", "words"),
    [
        ("echo 4", "echo 5", "echo 4", 1, "fail", 'at line 1 of stdout, stock and host gave "4" and unlocked gave "5"'),
        ("echo 3", "echo 5", "echo 4", 5, "unknown", 'host gave "4" and unlocked gave "5"'),
        ("echo 10.0.0.1", "echo 10.0.0.2", "echo 10.0.0.1", 1, "fail", "stdout from unlocked is not the same"),
        (r"printf 'a\0\r\n'", r"printf 'a?\n'", r"printf 'a\0\r\n'", 1, "fail", "stdout from unlocked is not the same"),
        ("echo 4 >a", "echo 4 >a; echo 4 >b", "echo 4 >a", 1, "fail", "the list of written files"),
        ("echo 4; echo 4 >a", "echo 4", "echo 4; echo 4 >a", 1, "fail", "the list of written files"),
        ("echo $$", "echo $$", "echo $$", 0, "unknown", "does not repeat"),
        ("echo; : >a", "echo; : >a", "echo; : >a", 0, "unknown", "blank"),
    ],
)
def test_every_byte_printed_or_written_is_compared(mac, stock, unlocked, host, status, correct, words):
    results = mac.command(f"case $arm in stock) {stock} ;; unlocked) {unlocked} ;; host) {host} ;; esac", status=status)
    assert statuses(results)["correct"] == correct
    assert words in details(results)["correct"]
    mac("verify", "out", status=int(status == 1))


def test_the_shim_that_mends_a_wrong_stock_certifies(mac):
    mac.script("work", "[ $arm = stock ] && echo garbage || echo 4")
    headline = mac("run", *mac.guest, "--quick", "--", "./work").stdout.splitlines()[0]
    assert headline.startswith("certified") and "the shim fixes it" in headline


def test_a_crash_of_stock_is_quoted_by_its_cause(mac):
    backtrace = 'for n in 0 1 2 3 4 5 6 7; do echo "$n  libwork.dylib  0x00000001000 report_error + 40" >&2; done'
    crash = f"echo \"ggml: error: unsupported op 'SOFT_MAX'\" >&2; {backtrace}; kill -ABRT $$"
    results = mac.command(f"if [ $arm = stock ]; then {crash}; fi; echo 4")
    assert "runs only with the shim" in results["cause"] and "SOFT_MAX" in results["cause"]


@pytest.mark.parametrize("stock", ["accepted 0.00", "nothing"])
def test_stock_that_scores_zero_or_nothing_runs_only_with_the_shim(mac, stock):
    work = mac.script("work", f'[ $arm = stock ] && echo "{stock}" || echo "accepted 0.44"')
    figure = {"name": "accepted", "unit": "share", "better": "higher", "pattern": "accepted ([0-9.]+)"}
    plan = {"name": "p", "engine": "command", "command": [str(work)], "stock_may_fail": True, "figures": [figure]}
    results = mac.json("run", write(mac.folder / "p.json", plan), *mac.guest, "--rounds", 1)
    assert "runs only with the shim" in results["cause"]


def test_a_wrong_first_run_is_not_passed_over(mac):
    cold = f"[ $arm = unlocked ] && [ ! -e {mac.folder}/warm ] && touch {mac.folder}/warm && echo wrong || echo 4"
    assert "untimed first run" in details(mac.command(cold, status=5))["correct"]


def test_on_an_m5_the_reference_is_the_host_without_its_tensor_path(mac):
    mac.become_m5()
    results = mac.command('[ $arm = host ] && [ -z "$GGML_METAL_TENSOR_DISABLE" ] && echo 5 || echo 4')
    assert (statuses(results)["correct"], printed(mac, "host")) == ("pass", "5\n")


@pytest.mark.parametrize(
    "line",
    [
        "[MetalproofShim] Staying stock in worker: LUME_METAL_APPLE_FAMILY_MAX is unset or 0",
        "dyld[9]: terminating because inserted dylib 'x' could not be loaded: (incompatible architecture)",
        "dyld: warning: could not load inserted library 'x' into hardened process",
    ],
)
def test_one_process_without_the_shim_is_no_pass(mac, line):
    results = mac.command(
        f'[ $arm != unlocked ] || echo "{line}" >&2', rounds=1, status=5, options=("--arms", "unlocked")
    )
    assert statuses(results)["shim"] == "unknown"
    assert "not active in every process" in details(results)["shim"]


def test_every_arm_gets_the_base_variables_and_what_is_named(mac):
    mac.script(
        "work", 'env | grep -v -e DYLD -e LUME -e ^_= -e PWD= -e SHLVL | cut -d = -f 1 | sort | xargs; echo "$A $B"'
    )
    options = ("--rounds", 1, "--env", "A=one two", "--out", "out")
    mac("run", *mac.guest, *options, "--", "B=$(three)", "./work", env={"OMP_NUM_THREADS": "1"})
    expected = "A B HOME LANG LOGNAME METALPROOF_TRIAL PATH TMPDIR USER\none two $(three)\n"
    assert [printed(mac, arm) for arm in ("stock", "unlocked", "host")] == [expected] * 3


def test_local_arms_inherit(mp):
    command = (sys.executable, "-c", "import os; print(os.environ['MINE'])")
    mp("run", "--rehearsal", "--rounds", 1, "--out", "out", "--", *command, env={"MINE": "kept"})
    assert printed(mp, "stock") == "kept\n"


def test_each_trial_has_its_own_copies_and_the_users_files_never_change(mac):
    mine = mac.folder / "mine"
    write(mine / "weights/.config", "hidden\n")
    write(mine / "weights/deep/train-00000-of-00001.parquet", "rows\n")
    write(mine / "shard-00002-of-00009.parquet", "more rows\n")
    write(mine / "log", "yesterday\n")
    write(mine / "old picture.png", "yesterday\n")
    (mine / "empty").mkdir()
    before = files_of(mine)
    body = """echo "failed to decode thumbnail; request failed with status 404" >&2
    ls -A . "$1"; ls -A "$TMPDIR"; cat "$1.config" "$1"deep/* "${2#--data=}"; echo today >>"$3"; cat "$3"
    echo cached >"$1/cache"; rm "$1.config"; echo cached >"$TMPDIR/cache"; mkdir -m 500 sealed
    seq 9 | tee "$4" "$5" "$6/result" >"$7"; echo "$@" """
    words = ("mine/weights/", f"--data={mine}/shard-00002-of-00009.parquet", "mine/log", mine / "old picture.png")
    results = mac.command(
        body, *words, mine / "new.png", "mine/empty", "mine/weights/deep/../../new.png", "{samples} {x}"
    )
    assert [statuses(results)[name] for name in ("pins", "same-work", "correct")] == ["pass"] * 3, details(results)
    assert files_of(mine) == before
    assert "hidden\nrows\nmore rows\nyesterday\ntoday\nmine/weights/ --data=../argument2/shard" in printed(mac, "host")
    written = [
        line.split(" ", 2)[2] for line in (mac.folder / "out/raw/round02-stock.written").read_text().splitlines()
    ]
    assert written == [
        "stdout",
        "../argument4/old picture.png",
        "../argument5/new.png",
        "../argument7/new.png",
        "../tmp/cache",
        "mine/empty/result",
        "mine/log",
        "mine/weights/cache",
    ]
    assert manifest(mac.folder / "out")["trials"][-1]["argv"][-1] == "{samples} {x}"


def test_an_input_that_is_only_read_is_copied_once(mac):
    write(mac.folder / "model.bin", "weights")
    mac.command(f'stat -c "%i %z" "$1" >>{mac.folder}/seen-$arm', "model.bin")
    stamps = [(mac.folder / f"seen-{arm}").read_text().splitlines() for arm in ("stock", "unlocked")]
    assert len(stamps[0] + stamps[1]) == 6 and len(set(stamps[0] + stamps[1])) == 1


def test_the_working_folder_itself_can_be_an_argument(mp):
    write(mp.folder / "project/input", "4\n")
    mp.folder = mp.folder / "project"
    results = mp.json(
        "run", "--rehearsal", "--rounds", 2, "--", sys.executable, "-c", "print(open('input').read())", "."
    )
    assert [statuses(results)[name] for name in ("pins", "correct")] == ["pass"] * 2


@pytest.mark.parametrize("detach", ["setsid sleep 300", "env -i setsid sleep 300", "setsid sleep 300 9>&-"])
def test_a_child_that_detaches_ends_with_its_trial(mac, detach):
    pids = mac.folder / "pids"
    body = f"for pid in $(cat {pids}); do ! grep -qs '^State:.[RS]' /proc/$pid/status || exit 1; done\n{detach} &\necho $! >>{pids}"
    mac.command(body, rounds=1, options=("--arms", "unlocked,host"))
    assert len(pids.read_text().split()) == 4
    assert not any(map(is_alive, pids.read_text().split()))


def test_a_detached_child_ends_with_a_killed_harness(mac):
    pids = mac.folder / "pids"
    mac.script("work", f"setsid sleep 300 &\necho $! >>{pids}; sleep 300")
    with mac.start("run", *mac.guest, "--", "./work") as process:
        wait_until(lambda: pids.exists() and pids.read_text(), "the child")
        process.kill()
    wait_until(lambda: not is_alive(int(pids.read_text())), "the child to end")


@pytest.mark.parametrize("verb", ["run", "doctor"])
@pytest.mark.parametrize("command", ["./work --fast", "LEVEL=2 ./work"])
def test_a_command_in_one_string_is_refused_with_the_fix(mac, verb, command):
    assert f"sh -c '{command}'" in mac.fails(2, verb, *mac.guest, "--", command)
    assert not mac.sshd.logins()


@pytest.mark.parametrize("verb", ["run", "doctor"])
@pytest.mark.parametrize("system", ["macos", "linux"])
def test_a_program_whose_libraries_will_not_travel_is_refused(mac, verb, system):
    write(mac.folder / "library.c", "int answer(void) { return 4; }")
    write(mac.folder / "main.c", "int answer(void); int main(void) { return answer(); }")
    compiler, library = ("gcc", "-fPIC"), ("-o", "libanswer.so")
    if system == "macos":
        compiler = (
            need((TOOLS / "zig/bin/zig").exists() and TOOLS / "zig/bin/zig", "zig"),
            "cc",
            "-target",
            "aarch64-macos",
        )
        library = ("-o", "libanswer.dylib", "-install_name", "@rpath/libanswer.dylib")
    shell(*compiler, "-shared", "library.c", *library, cwd=mac.folder)
    shell(*compiler, "main.c", "-L.", "-lanswer", "-o", "work", cwd=mac.folder)
    os.remove(mac.folder / library[1])
    said = mac.fails(3, verb, *mac.guest, "--", "./work")
    assert "libanswer" in said and "statically" in said


def test_doctor_takes_a_command(mac):
    mac.script("work", "echo 4")
    assert "nothing stands in the way of `run -- A=1 ./work`" in mac("doctor", *mac.guest, "--", "A=1", "./work").stdout


def test_a_fault_that_is_mended_is_not_put_down_to_the_shim(mp):
    fault = write(mp.folder / "fault", "")
    command = (sys.executable, write(mp.folder / "work.py", f"import os; assert not os.path.exists('{fault}')"))
    mp("run", "--rehearsal", "--rounds", 1, "--out", "out", "--", *command, status=3)
    fault.unlink()
    assert "stock" in mp.json("run", "--resume", "out")["workloads"][0]["arms"]


def test_a_real_command_over_ssh(mp, sshd):
    need(LINUX, "a Python that takes the injection")
    write(mp.folder / "work.py", "print(sum(range(1000)))")
    guest = sshd.guest
    results = mp.json("run", "--rehearsal", "--quick", *guest, "--", sys.executable, "work.py")
    assert statuses(results)["correct"] == "pass"


def test_paths_in_variables_are_copied_and_compared(mac):
    mine, model = write(mac.folder / "mine.txt", "mine"), write(mac.folder / "m.bin", "weights")
    mac.script("work", 'cat "$MODEL"; [ $arm = unlocked ] && echo wrong >"$OUT" || echo right >"$OUT"')
    words = ("--env", "MODEL=m.bin", "--", f"OUT={mine}", "./work")
    assert statuses(mac.json("run", *mac.guest, "--rounds", 2, "--out", "out", *words, status=1))["correct"] == "fail"
    assert mine.read_text() == "mine" and printed(mac, "stock") == model.read_text()


def test_a_folder_keeps_its_shape(mac):
    write(mac.folder / "d/in", "4")
    (mac.folder / "d/empty").mkdir()
    results = mac.command('echo 4 >"$2" && cat "$1/empty/r"', mac.folder / "d", mac.folder / "d/empty/r")
    assert statuses(results)["correct"] == "pass" and printed(mac, "unlocked") == "4\n"


def test_a_script_finds_what_it_names(mp):
    write(mp.folder / "main.py", "import helper\nprint(helper.ANSWER)\n")
    write(mp.folder / "helper.py", "from deep.er import ANSWER\n")
    write(mp.folder / "deep/er.py", "ANSWER = 42\n")
    write(mp.folder / "diary.py", "")
    write(mp.folder / "w", "#!/bin/sh\necho 42\n", 0o755)
    for out, words in (("a", (sys.executable, "main.py")), ("b", ("sh", "-c", "./w | sort"))):
        mp("run", "--rehearsal", "--arms", "stock", "--rounds", 1, "--out", out, "--", *words)
        assert (mp.folder / out / "raw/round01-stock.stdout").read_text() == "42\n"
        assert "diary" not in json.dumps(manifest(mp.folder / out))


HIDDEN_EDIT = 'touch -r "$1" "$TMPDIR/t"; printf %.1s $arm | tr s h 1<>"$1"; touch -r "$TMPDIR/t" "$1"; echo done'
WEIGHTS_ON_CPU = 'echo "load_tensors:   CPU_Mapped model buffer size =    85.77 MiB" >&2; echo 4'
DETECTOR = 'printf "whisper_vad_init_with_params: loading\\nwhisper_backend_init_gpu: no GPU found\\n" >&2; echo 4'


@pytest.mark.sampled
@pytest.mark.parametrize(
    ("body", "status", "check", "found"),
    [
        (HIDDEN_EDIT, 1, "correct", "fail"),
        ("head -c 5000 /dev/zero >picture; echo saved", 0, "correct", "unknown"),
        ('[ $arm != unlocked ] || ! mkdir "$HOME/$2" 2>/dev/null || kill -s ABRT $$; echo 4', 5, "complete", "unknown"),
        (WEIGHTS_ON_CPU, 5, "gpu", "unknown"),
        (DETECTOR, 0, "gpu", "pass"),
        ("echo 1 >a@b.png; echo 2 >c@d.png", 0, "correct", "pass"),
    ],
    ids=["hidden edit", "zeros", "first run crashes", "weights on the CPU", "voice detector", "private names"],
)
def test_what_a_result_or_a_log_really_shows(mac, body, status, check, found):
    write(mac.folder / "input", "x")
    results = mac.command(body.replace("$HOME/$2", f"{mac.folder}/crashed"), "input", status=status)
    assert statuses(results)[check] == found
