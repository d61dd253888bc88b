"""The manual's links lead somewhere, and its lists are the code's."""

import os
import re
from collections import defaultdict

from support import ROOT, write
from test_cli import verbs


def sections(shown):
    """The rows of a help text, under each of its titles. A row's meaning may be wrapped, or start on the next line."""
    found = {}
    for title, body in re.findall(r"^([A-Z].*):\n((?:  .*\n)+)", shown, re.M):
        if not title.startswith("Example"):
            rows = re.findall(r"^  (\S.*?)(?:  +|\n   +)(.*(?:\n   .*)*)", body, re.M)
            found[title] = [(name, " ".join(meaning.split())) for name, meaning in rows if name != "--help"]
    return found


def table(titles, rows):
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [titles, *rows]]
    return "\n".join([f"| {lines[0]} |", "|---" * len(titles) + "|", *(f"| {line} |" for line in lines[1:])])


def generated(mp):
    """Each option is listed once, in the group of the first command that takes it."""
    commands, takers, groups = [], defaultdict(list), defaultdict(list)
    for verb in verbs(mp):
        shown = mp(verb, "--help").stdout
        usage, summary = shown.split("\n\n")[:2]
        commands.append((f"`{usage.split('metalproof ')[1].replace(' [OPTIONS]', '').strip()}`", summary))
        for title, options in sections(shown).items():
            for option in options:
                if option not in takers:
                    groups[title if verb == "run" else "Options that run does not take"].append(option)
                takers[option].append(f"`{verb}`")
    parts = [table(("Command", "What it does"), commands)]
    for title, options in groups.items():
        rows = [(f"`{name}`", meaning, ", ".join(takers[name, meaning])) for name, meaning in options]
        parts += [f"### {title}", table(("Option", "Meaning", "Taken by"), rows)]
    general = sections(mp("--help").stdout)
    for title, column in (("Environment", "Variable"), ("Exit codes", "Code")):
        parts += [f"### {title}", table((column, "Meaning"), [(f"`{name}`", text) for name, text in general[title]])]
    return "\n\n".join(parts)


def test_the_references_options_are_those_of_the_code(mp):
    path = ROOT / "docs/reference.md"
    before, _, after = re.split(r"(?s)(?<=--help -->\n)(.*)(?=<!-- end)", path.read_text())
    current = f"{before}\n{generated(mp)}\n\n{after}"
    if os.environ.get("METALPROOF_TEST_REWRITE"):
        write(path, current)
    assert path.read_text() == current, "set METALPROOF_TEST_REWRITE=1"
    in_completions = set(re.findall(r"--[a-z-]+", mp("completions", "bash").stdout)) - {"--help", "--version"}
    assert set(re.findall(r"^\| `(--[a-z-]+)", current, re.M)) == in_completions


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert anchor in anchors, f"{page.name}: {anchor}"


def test_the_method_names_each_variable_that_is_removed():
    script, method = ((ROOT / path).read_text() for path in ("harness/remote/supervise.sh", "docs/internals/method.md"))
    scrubbed = " ".join(re.findall(r"^ *scrub (.*)", script, re.M)).split()
    assert len(scrubbed) > 20 and [name for name in scrubbed if f"`{name}`" not in method] == []
