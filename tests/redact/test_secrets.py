"""Made-up secrets, planted in variables, flags and output, reach no shared file and none of our messages."""

import hashlib
import json
import random
import signal
import stat
import string
from pathlib import Path

import pytest
from support import every_case, files_of, manifest, statuses, wait_until, write

VARIABLES = "API_KEY PGPASS DB_PASS MYSQL_PWD GITHUB_PAT AUTH SECRET_KEY_BASE ENDPOINT SETTING"
FLAGS = "--token -hft --passphrase --api-key --whatever"
SHAPES = (
    "{}{}",
    "{}&{}",
    "{}/{}+=",
    "https://hooks.example.test/services/{}/{}",
    "postgres://bob:{}{}@db",
    "eyJ{}.eyJ{}.sig",
    "{}'\"{}",
)
HEADERS = ("Cookie: a={}; b={}", "Authorization: Bearer {}{}", "X-Api-Key: {}{}")
ECHO = 'env | sort | grep -v -e DYLD -e LUME -e METALPROOF -e USER= -e LOGNAME=; echo "$@"; env >&2; echo "$@" >&2'


class Planted:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.parts = [str(self.random.randrange(10**7, 10**8))]
        names = self.random.sample(VARIABLES.split(), 4)
        self.variables = [f"PASSWORD={self.parts[0]}", *(f"{name}={self.secret(SHAPES)}" for name in names)]
        self.options = [word for variable in self.variables[:3] for word in ("--env", variable)]
        first, second = self.random.sample(FLAGS.split(), 2)
        flags = (first, self.secret(SHAPES), f"{second}={self.secret(SHAPES)}", "-H", self.secret(HEADERS))
        self.command = ["--", *self.variables[3:], "./work", *flags]

    def secret(self, shapes):
        parts = ["".join(self.random.choices(string.ascii_letters + string.digits, k=9)) + "7" for _ in range(2)]
        self.parts += parts
        return self.random.choice(shapes).format(*parts)

    def found_in(self, *folders, said=""):
        texts = {"what it said": said.encode()}
        for folder in folders:
            texts.update({f"{folder.name}/{name}": text for name, text in files_of(folder).items()})
        return [(name, part) for name, text in texts.items() for part in self.parts if part.encode() in text]


def night(mac, planted):
    notifier = write(mac.folder / "notify", f"#!/bin/sh\n{{ cat; env; }} >{mac.folder}/reports/notice\n", 0o755)
    (mac.folder / "reports").mkdir()
    reports = ("--junit", "reports/junit.xml", "--summary", "reports/summary.md", "--notify", notifier)
    return ("run", *mac.guest, "--rounds", 3, "--history", "nights", *reports, *planted.options)


SEEDS = [1, *map(every_case, range(2, 12))]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("ending", ["exit 0", "exit 1"])
def test_a_night_keeps_its_secrets(mac, seed, ending):
    planted = Planted(f"{seed} {ending}")
    mac.script("work", f"{ECHO}; {ending}")
    said = mac.fails(0 if ending == "exit 0" else 3, *night(mac, planted), *planted.command)
    for words in (("doctor",), ("doctor", "--json"), ("run", "--dry-run")):
        said += mac.fails(0, *words, *mac.guest, *planted.options, *planted.command)
    assert not planted.found_in(mac.folder / "nights", mac.folder / "reports", said=said)
    assert ending != "exit 0" or "certified" in said


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("differs", [False, True])
def test_redaction_changes_no_result(mac, seed, differs):
    """The arms print the same but for one private value, and the figure is read from beside a secret."""
    planted = Planted(seed)
    first, second = (planted.secret(SHAPES[:3]) for _ in range(2))
    one, other = planted.random.choice(
        [("$API_KEY", "$DB_PASS"), ("ann@example.com", "bob@example.org"), ("/Users/ann/a/x", "/Users/bob/b/x")]
    )
    body = f'[ $arm = unlocked ] && echo "{other if differs else one}" || echo "{one}"; echo "$2: 41.5 $API_KEY" >&2'
    name = planted.secret(SHAPES[:1])
    plan = {
        "name": "mine",
        "engine": "command",
        "rounds": 2,
        "compare_output": True,
        "limits": {"calm_seconds": 0},
        "env": {"API_KEY": first, "DB_PASS": second},
        "command": [str(mac.script("work", body)), "--metric", name],
        "figures": [
            {"name": "speed", "unit": "t", "better": "higher", "from": "stderr", "pattern": f"{name}: ([0-9.]+)"}
        ],
    }
    results = mac.json("run", write(mac.folder / "mine.json", plan), *mac.guest, "--out", "out", status=int(differs))
    assert statuses(results)["correct"] == ("fail" if differs else "pass")
    assert {arm["median"] for arm in results["workloads"][0]["arms"].values()} == {41.5}
    sealed = b"".join(files_of(mac.folder / "out").values())
    assert [text for text in (first, second, "example.com", "/Users/") if text.encode() in sealed] == []
    assert hashlib.sha256(f"{first}\n".encode()).hexdigest().encode() not in sealed


def arguments_of_every_process():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            yield int(path.parent.name), path.read_bytes()
        except OSError:
            continue


@pytest.mark.parametrize("seed", SEEDS)
def test_a_killed_run_keeps_them_too_and_resumes_with_them(mac, seed):
    planted = Planted(seed)
    hang, waiting = write(mac.folder / "hang", ""), mac.folder / "waiting"
    mac.script("work", f"{ECHO}; [ $arm != unlocked ] || [ ! -e {hang} ] || {{ touch {waiting}; sleep 300; }}")
    with mac.start("run", *mac.guest, "--rounds", 2, "--out", "out", *planted.options, *planted.command) as process:
        wait_until(waiting.exists, "the unlocked arm")
        lists = b"".join(words for pid, words in arguments_of_every_process() if pid != process.pid)
        process.send_signal(signal.SIGKILL)
        said = "".join(process.communicate())
    assert b"hft" in lists or b"-H" in lists
    assert not [variable for variable in planted.variables if variable.split("=", 1)[1].encode() in lists]
    partial = mac.folder / "out.partial"
    assert stat.S_IMODE(partial.stat().st_mode) == 0o700
    assert not planted.found_in(partial, said=said)

    hang.unlink()
    done = mac("run", "--resume", "out", "--json")
    assert [statuses(json.loads(done.stdout))[name] for name in ("same-work", "correct")] == ["pass"] * 2
    assert not planted.found_in(mac.folder / "out", said=done.stdout + done.stderr)


def test_a_secret_that_only_the_output_shows_is_known_by_its_shape(mac):
    mac.command("""echo '{"api_key": "sesame5"}' sk-proj_sesame6_0123456789 "Bearer sesame7sesame7" 'x?sig=sesame8'""")
    assert b"sesame" not in b"".join(files_of(mac.folder / "out").values())


def test_what_is_plainly_no_secret_is_kept_and_spoils_no_evidence(mac):
    write(mac.folder / "a-model-with-a-long-name.bin", "weights")
    words = ["--a-flag-with-a-long-name", "12345678901234567890", "Describe the photosynthesis, briefly.", "fast"]
    named = ("--input-key", "data", "--stop-token", "to", "a-model-with-a-long-name.bin")
    results = mac.command("echo 4", *words, *named, options=("--env", "CACHE_KEY=layers"))
    assert statuses(results)["correct"] == statuses(results)["gpu"] == "pass"
    argv = manifest(mac.folder / "out")["trials"][-1]["argv"]
    assert argv[1:5] == words and argv[-1] == named[-1]


def test_a_nightly_sees_withheld_values_change(mp):
    def compared(token, model):
        options = ("--rehearsal", "--arms", "stock", "--rounds", 1, "--history", "nights", "--env", f"TOKEN={token}")
        return mp.json("run", *options, "--", "echo", model, status=(0, 4, 5))

    first = compared("sesame-one", "Zx81kQ0w7Zx81kQ0w7")
    assert "withheld values" in json.dumps(compared("sesame-two", "Zx81kQ0w7Zx81kQ0w7")["night"])
    assert compared("sesame-two", "Zx81kQ0w7Zx81kQ0w9")["plan"] != first["plan"]
    shared = b"".join(text for name, text in files_of(mp.folder / "nights").items())
    assert b"sesame" not in shared and b"Zx81" not in shared


def test_a_private_file_does_not_stay_in_the_guest(mac):
    write(mac.folder / "key.txt", "sesame-in-a-file", 0o600)
    mac.command(f'stat -c %a "$1" >>{mac.folder}/modes; echo 4', "key.txt")
    assert set((mac.folder / "modes").read_text().split()) == {"700"}
    copies = [name for name, text in files_of(mac.folder).items() if text == b"sesame-in-a-file"]
    assert [name for name in copies if not (mac.folder / name).is_symlink()] == ["key.txt"]


def test_a_job_says_that_it_holds_a_secret(mac):
    mac.script("work", "echo 4")
    job = ("schedule", *mac.guest, "--history", "nights")
    done = mac(*job, "--env", "HF_TOKEN=sesame-0123456789", "--", "./work")
    assert "sesame" in done.stdout and "sesame" not in done.stderr and "chmod 600" in done.stderr
    assert "chmod" not in mac(*job, "--", "./work").stderr


def test_short_secrets_in_other_spellings(mac):
    secrets = [f"madeUp{number}" for number in range(10, 17)]
    variables = (f"DB_PASSWORD_PROD={secrets[0]}", f"TOKEN_GITLAB={secrets[1]}", f"PASSWORD={secrets[2]}ü")
    words = (
        f"--user=bob:{secrets[3]}",
        f"redis://:{secrets[4]}?x@db",
        f"login --pw 'a {secrets[5]}'",
        "0x" + "4c" * 32,
    )
    escaped = "python3 -c 'import json, os; print(json.dumps(dict(os.environ)))' >&2; echo 4"
    mac.command(escaped, *words, options=[word for variable in variables for word in ("--env", variable)])
    sealed = b"".join(files_of(mac.folder / "out").values())
    assert [secret for secret in (*secrets, "4c4c4c") if secret.encode() in sealed] == []
    assert secrets[6] not in mac.fails(2, "run", f"API_KEY={secrets[6]}", "--", "./work")
