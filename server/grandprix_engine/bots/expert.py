"""The strongest level: it counts cards, and weighs positions as self-play taught it to."""

from functools import cache
from importlib import import_module

from grandprix_engine.bots.bot import Bot
from grandprix_engine.bots.facts import facts_of
from grandprix_engine.bots.network import Network
from grandprix_engine.bots.outlook import Outlook
from grandprix_engine.moves import Action, Move
from grandprix_engine.view import View


class Expert(Bot):
    """Makes the move that leaves it the best chance of first place. It doesn't search."""

    def choose(self, view: View) -> Move:
        if view.decision and view.decision.attack:
            return view.legal_moves[0]  # the counter, if it holds one
        outlook = Outlook.of(view)
        moves = candidates(view, outlook)
        if len(moves) == 1:
            return moves[0]
        network = _network_for(len(outlook.rivals) + 1)
        return max(moves, key=lambda move: network.score(facts_of(outlook.after(move))))


def candidates(view: View, outlook: Outlook) -> list[Move]:
    """The moves worth weighing: a win, or else the plays and any discard not plainly worse."""
    plays = [move for move in view.legal_moves if move.action is Action.PLAY]
    to_go = outlook.distance_km - outlook.car.km
    if wins := [move for move in plays if move.card and move.card.km == to_go]:
        return wins
    cards, useful = sorted(set(view.hand)), outlook.useful()
    junk = [card for card in cards if useful[card] < outlook.hand[card]]
    spare = junk[:1] or [card for card in cards if not card.is_protection]
    return [*plays, *map(Move.discard, spare)]


@cache
def _network_for(cars: int) -> Network:
    """Read at first use, so that importing the engine stays quick."""
    return Network(import_module(f"grandprix_engine.bots.weights.cars_{cars}").WEIGHTS)
