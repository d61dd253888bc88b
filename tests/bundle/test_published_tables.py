"""Cua's samples give Cua's tables. This needs none of their files."""

import pytest
from cua import write_results

pytestmark = pytest.mark.parsers

# As their post has them: the speed-ups, and then the shares of the host.
TABLES = {
    "tinyllama": "11.08x 16.36x 98.25% 72.06%",
    "gemma": "7.20x 14.54x 99.59% 94.82%",
    "muse": "7.55x 8.87x",
}


@pytest.mark.parametrize("plan", TABLES)
def test_the_samples_give_the_table_and_the_built_in_plan_agrees(mp, plan):
    files = [word for arm, stem in write_results(plan, mp.folder).items() for word in (f"--{arm}", f"{stem}.json")]
    shown = mp("import", *files, "--out", "out").stdout
    assert [figure for figure in TABLES[plan].split() if figure not in shown] == []
    compared = mp.json("compare", "out", "--against", "published", status=5)
    assert [figure["change"]["ratio"] for figure in compared["figures"]] == pytest.approx(
        [1] * len(compared["figures"])
    )
    assert len(compared["figures"]) >= 6 and compared["changed"] == []
