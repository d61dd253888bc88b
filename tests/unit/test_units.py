"""The cmocka suites in tests/unit."""

import pytest
from support import BUILD, ROOT, shell

pytestmark = pytest.mark.parsers

NEED_SHARED = ["test_samples", "test_real_series"]
SUITES = sorted({path.stem for path in (ROOT / "tests/unit").glob("test_*.c")} - set(NEED_SHARED))


@pytest.mark.parametrize("suite", SUITES)
def test_unit_suite(suite):
    assert "[       OK ]" in shell(BUILD / "unit" / suite, cwd=ROOT)


@pytest.mark.parametrize("suite", NEED_SHARED)
def test_unit_suite_on_outside_data(suite, shared):
    test_unit_suite(suite)
