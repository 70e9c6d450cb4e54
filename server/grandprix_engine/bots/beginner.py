"""A sensible opponent that a newcomer can beat."""

from grandprix_engine.bots.bot import Bot
from grandprix_engine.moves import Action, Move
from grandprix_engine.view import View


class Beginner(Bot):
    """Plays whenever it can, the longest distance first, and discards at random."""

    def choose(self, view: View) -> Move:
        if plays := [move for move in view.legal_moves if move.action is not Action.DISCARD]:
            return max(plays, key=lambda move: move.card.km if move.card else -1)
        return self.random.choice(view.legal_moves)
