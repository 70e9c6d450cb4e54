import subprocess

from tests.release import surface
from tests.support.docs import ROOT
from tests.support.process import BIN

IMAGE = ROOT / "tests/release/protos.binpb"


def test_nothing_public_has_changed_or_gone():
    assert sorted(surface.frozen() - surface.current()) == []


def test_nothing_becomes_public_by_accident():
    assert sorted(surface.current() - surface.frozen()) == [], "if it is meant, run `make freeze`"


def test_the_protos_break_no_released_client():
    breaking = subprocess.run(
        [BIN / "buf", "breaking", "--against", IMAGE], cwd=ROOT, capture_output=True, text=True
    )
    assert (breaking.returncode, breaking.stdout + breaking.stderr) == (0, "")
