"""The strongest level: it counts cards, and weighs moves as self-play taught it to."""

from grandprix_engine.bots import endgame
from grandprix_engine.bots.bot import Bot
from grandprix_engine.bots.facts import facts_of
from grandprix_engine.bots.network import shipped
from grandprix_engine.bots.outlook import Outlook
from grandprix_engine.moves import Move
from grandprix_engine.view import View


class Expert(Bot):
    """Makes the move that its network likes best, unless a search to the finish finds a better."""

    def choose(self, view: View) -> Move:
        if view.decision and view.decision.attack:
            return view.legal_moves[0]  # the counter, if it holds one
        outlook = Outlook.of(view)
        moves = outlook.candidates(view.legal_moves)
        if len(moves) == 1:
            return moves[0]
        network = shipped(f"moves_{len(outlook.rivals) + 1}")
        moves.sort(key=lambda move: -network.score(facts_of(outlook.after(move))))
        return endgame.best_of(moves, view) if endgame.is_open(view) else moves[0]
