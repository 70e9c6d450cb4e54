import pytest

from tests.support.process import ServerProcess


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"--no-skips: {report.longrepr}"
    return report


@pytest.fixture
def server_process(tmp_path):
    """A server of the test's own, to kill and start again."""
    with ServerProcess(tmp_path / "server", "--no-limits") as server:
        yield server


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """A server for tests that neither stop it nor mind other tests' tables."""
    with ServerProcess(tmp_path_factory.mktemp("server"), "--no-limits") as server:
        yield server
