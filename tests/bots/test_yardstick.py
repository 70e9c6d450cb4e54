import hashlib

from grandprix_engine import Race
from tests.benchmarks.yardstick.bot import Yardstick
from tests.engine.positions import ALL_OPTIONS

MOVES_OF_THE_RELEASE = "d0c76e4d19a24794"  # this digest, of the Expert of commit 0ea7de1


def test_the_yardstick_moves_as_the_released_expert_did():
    """If this fails, a fact or the candidates changed: give the yardstick the old ones."""
    digest = hashlib.sha256()
    for options in ALL_OPTIONS[::2]:
        race = Race.start("yardstick", options)
        while race.decision:
            move = Yardstick().choose(race.view(race.decision.seat))
            digest.update(repr(move).encode())
            race = race.play(move)
    assert digest.hexdigest()[:16] == MOVES_OF_THE_RELEASE
