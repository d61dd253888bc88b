"""The manual is short, its links lead somewhere, and its lists are the code's."""

import os
import re
from collections import defaultdict

from support import ROOT, write
from test_cli import verbs

MANUAL = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def rows(text, title):
    return re.findall(
        r"^  (\S+(?:, \S+| [A-Z]\S*| \S*\|\S+)?) +(.*)", text.split(f"\n{title}:\n")[1].split("\n\n")[0], re.M
    )


def generated(mp):
    commands, takers = [], defaultdict(list)
    for verb in verbs(mp):
        shown = mp(verb, "--help").stdout
        usage, summary = shown.split("\n\n")[:2]
        commands.append(f"- `{usage.split('metalproof ')[1].replace(' [OPTIONS]', '').strip()}`: {summary}")
        for option in rows(shown, "Options")[:-1]:
            takers[option].append(verb)
    groups = defaultdict(list)
    for (option, meaning), names in takers.items():
        groups[", ".join(f"`{name}`" for name in names)].append(f"- `{option}`: {meaning}")
    parts = [commands]
    for names, options in groups.items():
        parts += [[f"For {names}:"], options]
    for title in ("Environment", "Exit codes"):
        parts += [[f"### {title}"], [f"- `{name}`: {meaning}" for name, meaning in rows(mp("--help").stdout, title)]]
    return "\n\n".join("\n".join(part) for part in parts)


def test_the_references_options_are_those_of_the_code(mp):
    path = ROOT / "docs/reference.md"
    before, _, after = re.split(r"(?s)(?<=--help -->\n)(.*)(?=<!-- end)", path.read_text())
    current = f"{before}\n{generated(mp)}\n\n{after}"
    if os.environ.get("METALPROOF_TEST_REWRITE"):
        write(path, current)
    assert path.read_text() == current, "set METALPROOF_TEST_REWRITE=1"


def test_it_has_at_most_9000_words():
    assert sum(len(page.read_text().split()) for page in MANUAL) <= 9000


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], f"{page.name}: {anchor}"


def test_the_method_names_each_variable_that_is_removed():
    script, method = ((ROOT / path).read_text() for path in ("harness/remote/supervise.sh", "docs/internals/method.md"))
    scrubbed = " ".join(re.findall(r"^ *scrub (.*)", script, re.M)).split()
    assert len(scrubbed) > 20 and [name for name in scrubbed if f"`{name}`" not in method] == []
