import time
from types import SimpleNamespace

import pytest

import tests.support.clock


@pytest.fixture
def time_stands_still(monkeypatch):
    """But for `clock.skip`, so that waits are exact on a machine of any speed."""
    wall, elapsed = time.time(), time.monotonic()
    stopped = SimpleNamespace(time=lambda: wall, monotonic=lambda: elapsed)
    monkeypatch.setattr(tests.support.clock, "time", stopped)
