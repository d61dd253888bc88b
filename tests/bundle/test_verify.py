"""verify, show and pack, on honest bundles and hostile ones."""

import csv
import gzip
import io
import os
import re
import tarfile

import pytest
from support import copy_of, edit, files_of, need_program, redo_sums, shell, write

pytestmark = pytest.mark.parsers


@pytest.fixture
def bundle(mp, certified):
    return copy_of(certified, mp.folder / "bundle")


def test_verify_names_the_changed_missing_or_added_file(mp, bundle):
    write(bundle / ".DS_Store", "finder")
    write(bundle / "raw/._round01-host.stdout", "finder")
    mp("verify", bundle)
    write(bundle / "raw/extra", "x")
    assert "raw/extra was added" in mp.fails(1, "verify", bundle)
    redo_sums(bundle)
    assert "raw/extra was added" in mp.fails(1, "verify", bundle)
    (bundle / "raw/extra").unlink()
    assert "raw/extra is missing" in mp.fails(1, "verify", bundle)
    redo_sums(bundle)
    edit(bundle / "raw/round01-host.stderr", "GPU", "gpu")
    assert "raw/round01-host.stderr was changed" in mp.fails(1, "verify", bundle)
    assert "damaged" in mp.fails(1, "show", bundle)


@pytest.mark.parametrize("name", ["results.json", "results.csv", "samples.csv"])
def test_an_edited_figure_is_caught_with_the_sums_redone(mp, bundle, name):
    edit(bundle / name, "400", "300")
    redo_sums(bundle)
    assert f"{name} does not follow from raw/" in mp.fails(1, "verify", bundle)


def test_sums_as_people_save_them(mp, bundle):
    lines = [f"{line[:64].upper()} *./{line[66:]}" for line in (bundle / "SHA256SUMS").read_text().splitlines()]
    write(bundle / "SHA256SUMS", "\ufeff" + "\r\n\r\n".join(lines))
    assert mp("verify", bundle).stdout.startswith("certified")


def test_show_in_every_format(mp, bundle):
    for form, name in (("json", "results.json"), ("html", "report.html")):
        assert mp("show", bundle, "--format", form).stdout == (bundle / name).read_text()
    sealed = re.sub(r",[-\dT]+Z-standin,", ",bundle,", (bundle / "results.csv").read_text())
    assert mp("show", bundle, "--format", "csv").stdout == sealed
    assert "| pp512 | tokens/s |" in mp("show", bundle, "--format", "md").stdout
    assert "\033" not in mp("show", bundle).stdout
    readings = list(csv.DictReader(io.StringIO((bundle / "telemetry.csv").read_text())))
    assert len(readings) == 54 and readings[0]["swapped_out_bytes"] == "0" and readings[0]["gpu_percent"] == ""


@pytest.mark.parametrize(
    "kind", ["link", "folder link", "fifo", "sums path", "manifest path", "deep", "nested", "huge", "case"]
)
def test_a_hostile_folder_is_refused(mp, bundle, kind):
    outside = write(mp.folder / "outside", "x")
    {
        "link": lambda: (bundle / "link").symlink_to(outside),
        "folder link": lambda: (bundle / "link").symlink_to(mp.folder),
        "fifo": lambda: os.mkfifo(bundle / "fifo"),
        "sums path": lambda: write(bundle / "SHA256SUMS", f"{'0' * 64}  ../outside\n"),
        "manifest path": lambda: (
            edit(bundle / "manifest.json", '"round01-host"', '"../../outside"'),
            redo_sums(bundle),
        ),
        "deep": lambda: (bundle / ("d/" * 20)).mkdir(parents=True),
        "nested": lambda: (write(bundle / "manifest.json", "[" * 100000), redo_sums(bundle)),
        "huge": lambda: os.truncate(write(bundle / "huge", ""), 1 << 40),
        "case": lambda: write(bundle / "Results.json", "{}"),
    }[kind]()
    assert mp.fails(1, "verify", bundle).startswith("damaged")


def test_pack_is_reproducible_and_opens_in_both_tars(mp, bundle, certified):
    mp("pack", bundle, "--out", "one.tar.gz")
    mp("pack", certified, "--out", "two.tar.gz")
    mp("pack", "one.tar.gz", "--out", "three.tar.gz")
    assert len({(mp.folder / f"{name}.tar.gz").read_bytes() for name in ("one", "two", "three")}) == 1
    assert "never overwritten" in mp.fails(2, "pack", bundle, "--out", "one.tar.gz")
    for tar in ("tar", need_program("bsdtar")):
        into = mp.folder / os.path.basename(tar)
        into.mkdir()
        shell(tar, "-xzf", mp.folder / "one.tar.gz", "-C", into)
        (top,) = into.iterdir()
        assert top.name.endswith("-m1-ultra-standin") and files_of(top) == files_of(bundle)
    assert mp.json("compare", "one.tar.gz", "--against", "two.tar.gz")["outcome"] == "unchanged"


@pytest.mark.parametrize("form", ["tar --format=gnu", "tar --format=posix", "bsdtar --format=pax", "bsdtar"])
@pytest.mark.parametrize("inside", [True, False])
def test_a_repacked_archive_verifies(mp, bundle, form, inside):
    write(bundle / "._README.md", "finder")
    folder = bundle.rename(mp.folder / ("é long name " * 8))
    program, *flags = form.split()
    where = ("-C", folder, ".") if inside else ("-C", mp.folder, f"./{folder.name}")
    shell(
        need_program(program),
        *flags,
        "-czf",
        mp.folder / "again.tgz",
        *where,
        env={"LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]},
    )
    assert mp("verify", "again.tgz").stdout.startswith("certified")


def archive_with(bundle, *extras):
    raw = io.BytesIO()
    with tarfile.open(fileobj=raw, mode="w") as tar:
        tar.add(bundle, "b")
        for name, fields, content in extras:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            for field, value in fields.items():
                setattr(member, field, value)
            tar.addfile(member, io.BytesIO(content))
    return gzip.compress(raw.getvalue(), 1)


HOSTILE = {
    "escape": ("leads out", lambda b: archive_with(b, ("b/../../x", {}, b"x"))),
    "absolute": ("leads out", lambda b: archive_with(b, ("/tmp/x", {}, b"x"))),
    "pax escape": ("leads out", lambda b: archive_with(b, ("b/x", {"pax_headers": {"path": "../x"}}, b"x"))),
    "symlink": ("is a link", lambda b: archive_with(b, ("b/x", {"type": tarfile.SYMTYPE, "linkname": "/"}, b""))),
    "hard link": ("is a link", lambda b: archive_with(b, ("b/x", {"type": tarfile.LNKTYPE, "linkname": "b/README.md"}, b""))),
    "device": ("is a link", lambda b: archive_with(b, ("b/x", {"type": tarfile.CHRTYPE}, b""))),
    "duplicate": ("twice", lambda b: archive_with(b, ("b/README.md", {}, b"x"))),
    "cut short": ("cut short", lambda b: archive_with(b)[:5000]),
    "no checksum": ("cut short", lambda b: archive_with(b)[:-4]),
    "a second archive": ("past its end", lambda b: archive_with(b) * 2),
    "one bomb": ("over the limit", lambda b: archive_with(b, ("b/x", {}, bytes(40 << 20)))),
    "many bombs": ("over the limit", lambda b: archive_with(b, *[(f"b/{n}", {}, bytes(4 << 20)) for n in range(12)])),
    "litter bombs": ("over the limit", lambda b: archive_with(b, *[("b/._x", {}, bytes(24 << 20))] * 3)),
    "many files": ("over the limit", lambda b: archive_with(b, *[(f"b/{n}", {}, b"") for n in range(10001)])),
}  # fmt: skip


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_archive_is_refused(mp, certified, kind):
    words, make = HOSTILE[kind]
    write(mp.folder / "x.tar.gz", make(certified))
    assert words in mp.fails(1, "verify", "x.tar.gz")


def test_what_is_no_bundle_is_bad_input(mp, certified):
    for path in ("absent", "home", write(mp.folder / "notes.txt", "hello")):
        assert "bundle" in mp.fails(2, "verify", path)
    assert [found["intact"] for found in mp.json("verify", certified, "absent", status=2)["bundles"]] == [True, False]
