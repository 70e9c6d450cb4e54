"""A sensible opponent that a newcomer can beat."""

from grandprix_engine.bots.bot import Bot
from grandprix_engine.moves import Action, Move
from grandprix_engine.view import View


class Beginner(Bot):
    """Plays whenever it can, the longest distance first, and discards anything but a 200."""

    def choose(self, view: View) -> Move:
        if view.decision and view.decision.attack:
            return view.legal_moves[0]  # the counter, if it holds one

        def appeal(move: Move) -> tuple[int, int]:
            assert move.card
            if view.car.km + move.card.km == view.options.distance_km:
                return 3, 0
            if move.target is not None:
                return 1, view.seats[move.target].car.km
            return (0, move.card.km) if move.card.km else (2, 0)

        if plays := [move for move in view.legal_moves if move.action is Action.PLAY]:
            return max(plays, key=appeal)
        spare = [card for card in view.hand if card.km < 200]
        return Move.discard(self.random.choice(spare or view.hand))
