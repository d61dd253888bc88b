import collections
import os

import pytest
from mac import Mac
from servers import Hub, Sshd, make_key
from support import SHARED, Harness, need


@pytest.fixture
def mp(tmp_path):
    return Harness(tmp_path)


@pytest.fixture
def sshd(tmp_path):
    (tmp_path / "sshd").mkdir()
    server = Sshd(tmp_path / "sshd")
    yield server
    server.stop()


@pytest.fixture
def hub():
    with Hub() as server:
        yield server
        server.shutdown()


@pytest.fixture
def mac(tmp_path, request):
    standin = Mac(tmp_path, **getattr(request, "param", {}))
    yield standin
    standin.sshd.stop()


@pytest.fixture
def shared():
    need(SHARED.is_dir(), "the outside test data in ../shared")


@pytest.fixture
def key(tmp_path):
    return make_key(tmp_path / "signing-key")


@pytest.fixture(scope="session")
def certified(tmp_path_factory):
    """A certified bundle from the stand-in Mac. Tests copy it before they change it."""
    standin = Mac(tmp_path_factory.mktemp("certified"))
    try:
        assert standin.run()["verdict"] == "certified"
    finally:
        standin.sshd.stop()
    return standin.folder / "out"


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and "PYTEST_XDIST_WORKER" not in os.environ:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(k, [])) for k in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))


def pytest_collection_modifyitems(items):
    cases = collections.Counter()
    for item in items:
        cases[item.function] += 1
        if item.get_closest_marker("sampled") and cases[item.function] % 3 != 1:
            item.add_marker("slow")
        # `make test` needs nothing outside the clone, and has time for only a few runs of the stand-in Mac.
        if "shared" in item.fixturenames or ("mac" in item.fixturenames and not item.get_closest_marker("quick")):
            item.add_marker("more")
