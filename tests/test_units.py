"""The cmocka suites in tests/unit."""

import pytest
from support import BUILD, ROOT, need_shared, shell


@pytest.mark.parametrize("suite", sorted(path.stem for path in (ROOT / "tests/unit").glob("test_*.c")))
def test_unit_suite(suite):
    if suite == "test_samples":
        need_shared()
    assert "[       OK ]" in shell(BUILD / "unit" / suite, cwd=ROOT)
