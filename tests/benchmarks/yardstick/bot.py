"""The expert of release 1.0, which later ones are measured against, and trained from.

    grandprix arena expert tests/benchmarks/yardstick/bot.py:Yardstick

Its weights are beside this file. It borrows today's facts, since a network ignores those that it
has no weights for. tests/bots/test_yardstick.py holds it to the moves that the release made.
"""

from functools import cache
from pathlib import Path

from grandprix_engine import Bot
from grandprix_engine.bots.facts import facts_of
from grandprix_engine.bots.network import Network
from grandprix_engine.bots.outlook import Outlook


class Yardstick(Bot):
    def choose(self, view):
        if view.decision.attack:
            return view.legal_moves[0]
        outlook = Outlook.of(view)
        moves = outlook.candidates(view.legal_moves)
        if len(moves) == 1:
            return moves[0]
        network = network_for(len(outlook.rivals) + 1)
        return max(moves, key=lambda move: network.score(facts_of(outlook.after(move))))


@cache
def network_for(cars):
    return Network(Path(__file__).with_name(f"cars_{cars}.txt").read_text())
