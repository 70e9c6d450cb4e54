"""Rules of thumb, and no card counting."""

from grandprix_engine.bots.bot import Bot
from grandprix_engine.cards import Card
from grandprix_engine.moves import Action, Move
from grandprix_engine.view import View


class Intermediate(Bot):
    """Attacks the leader, mends its car, drives far, and discards what it will miss least."""

    def choose(self, view: View) -> Move:
        if view.decision and view.decision.attack:
            return view.legal_moves[0]  # the counter, if it holds one
        if plays := [move for move in view.legal_moves if move.action is Action.PLAY]:
            return max(plays, key=lambda move: _urgency(view, move))
        return Move.discard(min(view.hand, key=lambda card: _worth(view, card)))


def _urgency(view: View, move: Move) -> tuple[int, int]:
    card = move.card
    assert card
    if view.car.km + card.km == view.options.distance_km:
        return 5, 0
    if card.is_protection:
        return 4, 0
    if move.target is not None:
        return 2, view.seats[move.target].car.km - (card is Card.SLOW_ZONE)
    if card.km:  # in a pack, a rolling car is soon stopped, so it drives while it can
        return 3 if len(view.rivals) > 1 else 0, card.km
    return 1, card is not Card.CLEAR_TRACK


def _worth(view: View, card: Card) -> float:
    """How much the hand would miss one copy of the card."""
    car, copies = view.car, view.hand.count(card)
    if card.km:
        return 0 if car.km + card.km > view.options.distance_km else card.km / 25
    if card.is_attack:
        return 5
    if card is Card.GO:
        return 6 / copies
    return 3.5 if copies == 1 else 0.5
