"""Downloads, from a loopback hub that redirects, cuts off and lies."""

import hashlib
import json
import os
import random
import shutil

import pytest
from support import sha256, write

pytestmark = pytest.mark.parsers

WEIGHTS = random.Random(0).randbytes(600_000)
HASH = hashlib.sha256(WEIGHTS).hexdigest()
PATH = "/owner/repo/resolve/abc123/my%20model.gguf"
TOKEN = "hf_secretsecretsecretsecret"
FETCH = ("models", "fetch", "m", "--lock", "test.lock")


def pin(mp, **changes):
    entry = {
        "repository": "owner/repo",
        "revision": "abc123",
        "file": "my model.gguf",
        "size": len(WEIGHTS),
        "sha256": HASH.upper(),
    }
    write(mp.folder / "test.lock", {"models": {"m": {**entry, **changes}}})


@pytest.fixture(autouse=True)
def served(mp, hub):
    hub.files[PATH] = WEIGHTS
    mp.env["HF_ENDPOINT"] = hub.url + "/"
    pin(mp)


def test_a_cut_download_resumes_and_the_token_stays_with_the_hub(mp, hub):
    spy = f'#!/bin/sh\necho "$@" >>{mp.folder}/argv\nexec {shutil.which("curl")} "$@"\n'
    write(mp.folder / "bin/curl", spy, 0o755)
    write(mp.folder / "home/.curlrc", "location-trusted\n")
    hub.cuts = [100_000, 200_000]
    done = mp(*FETCH, "--json", env={"HF_TOKEN": TOKEN, "PATH": f"{mp.folder}/bin:{os.environ['PATH']}"})
    assert sha256(mp.folder / json.loads(done.stdout)["path"]) == HASH
    assert [headers.get("Range") for path, headers in hub.requests if path != PATH] == [
        None,
        "bytes=100000-",
        "bytes=300000-",
    ]
    assert all(
        headers.get("Authorization") == (f"Bearer {TOKEN}" if path == PATH else None) for path, headers in hub.requests
    )
    assert TOKEN not in done.stdout + done.stderr + (mp.folder / "argv").read_text()
    hub.requests.clear()
    mp(*FETCH)
    assert not hub.requests


def test_a_server_that_ignores_ranges_starts_again(mp, hub):
    hub.cuts, hub.honours_range = [100_000], False
    assert mp.json(*FETCH)["sha256"] == HASH


@pytest.mark.parametrize(
    ("body", "words"),
    [(WEIGHTS[::-1], "the lock pins"), (WEIGHTS[:9], "the lock pins"), (WEIGHTS * 2, "sent more than")],
    ids=["wrong", "short", "long"],
)
def test_a_lie_never_becomes_the_model(mp, hub, body, words):
    hub.files[PATH] = body
    assert words in mp.fails(3, *FETCH)
    assert not list(mp.cache.rglob("my model*"))


@pytest.mark.parametrize(
    ("status", "headers", "words"),
    [
        (401, {"X-Error-Code": "GatedRepo"}, "set HF_TOKEN"),
        (403, {"x-error-code": "GatedRepo"}, "granted access"),
        (401, {"X-Error-Code": "RepoNotFound"}, "is missing"),
        (404, {}, "is missing"),
        (429, {"Retry-After": "420"}, "rate-limited; try again in 420 seconds"),
        (503, {}, "try again later"),
    ],
)
def test_a_refusal_is_explained(mp, hub, status, headers, words):
    hub.refusal = (status, headers)
    assert words in mp.fails(3, *FETCH)


def test_a_passing_refusal_is_waited_out(mp, hub):
    hub.hiccups = [(408, {}), (502, {}), (429, {"RateLimit": '"resolvers";r=0;t=2', "Retry-After": "900"})]
    assert "HTTP 429; trying again in 2 s" in mp(*FETCH).stderr


def test_the_token_file_is_read(mp, hub):
    write(mp.folder / "home/.cache/huggingface/token", f"\ufeff{TOKEN}\r\n")
    mp(*FETCH)
    assert hub.requests[0][1]["Authorization"] == f"Bearer {TOKEN}"


def test_free_space_is_checked_first(mp, hub):
    pin(mp, size=10**15)
    assert "free; make room" in mp.fails(3, *FETCH)
    assert not hub.requests


def test_the_hugging_face_cache_is_used(mp, hub):
    blob = write(mp.folder / f"home/.cache/huggingface/hub/models--owner--repo/blobs/{HASH}", WEIGHTS)
    assert mp.json(*FETCH)["path"] == str(blob) and not hub.requests


def test_a_change_with_its_mtime_put_back_is_caught(mp):
    path = mp.folder / mp.json(*FETCH)["path"]
    (memory,) = (mp.cache / "hashes").iterdir()
    write(memory, memory.read_text().replace(HASH, "0" * 64))
    assert "0" * 64 in mp.fails(3, *FETCH), "an unchanged file's hash is recalled"
    mp(*FETCH, "--rehash")
    times = path.stat()
    path.write_bytes(WEIGHTS[::-1])
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert "is not the pinned model" in mp.fails(3, *FETCH)
    assert "is not the pinned model" in mp.fails(3, "models", "verify", "m", "--lock", "test.lock")


def test_a_folder_is_fetched_recorded_and_pinned_file_by_file(mp, hub):
    write(mp.folder / "test.lock", {"models": {"m": {"repository": "owner/repo", "revision": "abc123", "files": {}}}})
    names = ["config.json", "sub/weights", ".gitattributes", "../escape"]
    hub.files["/api/models/owner/repo/revision/abc123?blobs=true"] = json.dumps(
        {"siblings": [{"rfilename": n} for n in names]}
    ).encode()
    hub.files.update({f"/owner/repo/resolve/abc123/{name}": name.encode() for name in names})
    folder = mp.folder / mp.json(*FETCH)["path"]
    write(folder / "config.json", "changed....")
    assert "changed since its first use" in mp.fails(3, *FETCH)
    mp("models", "pin", "m", folder, "--lock", "test.lock")
    entry = json.loads((mp.folder / "test.lock").read_text())["models"]["m"]
    assert list(entry["files"]) == ["config.json", "sub/weights"] and entry["revision"] == "abc123"
    write(folder / "extra.py", "")
    assert "extra.py is not among its files" in mp.fails(3, "models", "verify", "m", "--lock", "test.lock")


def test_a_folder_of_your_own_never_becomes_the_hubs_model(mp):
    for name in ("mine", "other"):
        write(mp.folder / name / "config.json", name)
        mp("models", "verify", "mlx", name)
    assert not list(mp.cache.glob("first-use/*"))
    mp("models", "pin", "mlx", "mine")
    assert not json.loads((mp.folder / "models.lock").read_text())["models"]["mlx"].get("repository")
    said = mp("doctor", "mlx", "--lock", "models.lock", "--rehearsal", "--json", status=(0, 3)).stdout
    assert "name or title of the built-in mlx to another file" in said
    assert "needs a plan" in mp.fails(2, "run", "other", "--rehearsal")


def test_a_pinned_file_is_found_after_the_working_folder_moves(mp):
    model, here = write(mp.folder / "m.gguf", b"GGUF weights"), mp.folder / "here"
    here.mkdir()
    mp("models", "pin", "m", "here/../m.gguf")
    here.rmdir()
    mp("models", "fetch", "m", "--lock", "models.lock")
    model.unlink()
    assert f"Put it back at {model}" in mp.fails(3, "models", "fetch", "m", "--lock", "models.lock")
