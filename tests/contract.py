"""What scripts can rely on: commands, options, JSON fields and CSV columns, as one build shows them."""

import json
import re

from servers import make_key

# The members of these objects are named by the user or the machine, not by us.
MAPS = {"arms", "models", "builds", "environment", "files", "settings", "medians", "samples"}


def fields(value, path=""):
    """Every path in a JSON value, with its type where it is not null."""
    kind = "number" if type(value) in (int, float) else type(value).__name__
    found = set() if value is None else {f"{path}: {kind}"}
    if isinstance(value, list):
        for item in value:
            found |= fields(item, f"{path}[]")
    if isinstance(value, dict):
        for key, item in value.items():
            found |= fields(item, f"{path}.{'*' if path.rpartition('.')[2] in MAPS else key}")
    return found


def options(mac):
    verbs = re.findall(r"^  ([a-z]+) ", mac("--help").stdout.split("Exit codes")[0], re.M)
    return {f"options of {verb}": re.findall(r"^  (--[a-z-]+)", mac(verb, "--help").stdout, re.M) for verb in verbs}


def documents(mac):
    key = make_key(mac.folder / "contract-key")
    mac("run", *mac.options(), "--history", "nights")
    mac("history", "nights", "--accept", next(mac.folder.glob("nights/2*")))
    mac.configure(wobble=0.3)  # so that the import has a note
    mac("run", *mac.options(), "--rounds", 1, "--out", "scattered")
    mac.configure()
    raw = mac.folder / "scattered/raw"
    imports = [word for arm in ("stock", "unlocked", "host") for word in (f"--{arm}", raw / f"round01-{arm}.stdout")]
    printed = {
        "run": mac.json("run", *mac.options(), "--history", "nights"),
        "run --dry-run": mac.json("run", *mac.options(), "--dry-run"),
        "doctor": mac.json("doctor", *mac.options()),
        "import": mac.json("import", *imports, "--out", "imported"),
        "history": mac.json("history", "nights"),
        "schedule": mac.json("schedule", *mac.options(), "--history", "nights"),
        "models list": mac.json("models", "list"),
        "models fetch": mac.json("models", "fetch", "rehearsal"),
        "an error": mac.json("show", "absent", status=2),
    }
    first, second = sorted((mac.folder / "nights").glob("2*"))
    printed["show"] = mac.json("show", second)
    printed["compare"] = mac.json("compare", second, "--against", first)
    printed["pack"] = mac.json("pack", second, "--out", "packed.tar.gz")
    printed["submit"] = mac.json("submit", second, "--key", key)
    printed["verify"] = mac.json("verify", printed["submit"]["path"])
    printed["index"] = mac.json("index", "evidence")
    printed["index.json"] = json.loads((mac.folder / "evidence/index.json").read_text())
    printed["manifest.json"] = json.loads((second / "manifest.json").read_text())
    printed["manifest.json"]["plan"] = {}

    tables = {name: (second / name).read_text() for name in ("results.csv", "samples.csv", "telemetry.csv")}
    tables["history"] = mac("history", "nights", "--format", "csv").stdout
    return {
        **{f"fields of {name}": sorted(fields(value)) for name, value in printed.items()},
        **{f"columns of {name}": text.splitlines()[0].split(",") for name, text in tables.items()},
    }


def observe(mac):
    return {**options(mac), **documents(mac)}
