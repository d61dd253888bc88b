"""The HTML pages, in a real browser."""

import html
import json
import re
from xml.etree import ElementTree

import pytest
from support import BUILD, copy_of, need_program, shell, write

# The pages allow no script, so a frame around them does the measuring.
FRAME = """<iframe src="{page}" width="{width}" height="800" onload="
    const page = this.contentDocument, root = page.documentElement;
    document.body.textContent = JSON.stringify({{
        overflow: root.scrollWidth - root.clientWidth,
        background: getComputedStyle(page.body).backgroundColor,
        samples: page.querySelectorAll('.samples circle').length,
        paths: page.querySelectorAll('polyline').length,
        foreign: page.querySelectorAll('script, link, img, iframe, [src]').length,
        text: page.body.innerText}})"></iframe>"""


def look_at(mp, page, width=375, dark=False):
    frame = write(mp.folder / "frame.html", FRAME.format(page=page.as_uri(), width=width))
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]
    flags += [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={mp.folder}/browser",
    ]
    dom = shell(
        need_program("chromium"), *flags, f"--blink-settings=preferredColorScheme={int(not dark)}", frame.as_uri()
    )
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))


@pytest.mark.more
@pytest.mark.parametrize(
    ("width", "dark", "background"), [(375, True, "rgb(13, 17, 23)"), (1200, False, "rgb(255, 255, 255)")]
)
def test_the_report(mp, certified, width, dark, background):
    seen = look_at(mp, certified / "report.html", width, dark)
    assert (seen["overflow"], seen["foreign"], seen["background"]) == (0, 0, background)
    assert seen["samples"] == 2 * 3 * 9 and seen["paths"] == 7 and seen["text"].startswith("Certified")
    assert len(ElementTree.parse(certified / "chart.svg").findall(".//{*}rect")) == 1 + 2 * 3


@pytest.mark.more
def test_the_history_and_the_index_fit_a_phone(mp, certified):
    copy_of(certified, mp.folder / "bundles/first")
    history = look_at(mp, write(mp.folder / "history.html", mp("history", "bundles", "--format", "html").stdout))
    assert (history["overflow"], history["foreign"], history["paths"]) == (0, 0, 2 * 3)
    shell(BUILD / "unit/redate", certified, mp.folder / "many", 40, env=mp.env)
    table = write(mp.folder / "table.html", mp("compare", *mp.folder.glob("many/*"), "--format", "html").stdout)
    assert look_at(mp, table)["overflow"] == 0
    mp("index", "bundles")
    index = look_at(mp, mp.folder / "bundles/index.html")
    assert (index["overflow"], index["foreign"]) == (0, 0) and "unsigned" in index["text"]
