"""The strongest level: it counts cards, and weighs moves as self-play taught it to."""

import math
from collections.abc import Mapping
from random import Random
from statistics import fmean

from grandprix_engine.bots import endgame
from grandprix_engine.bots.bot import Bot
from grandprix_engine.bots.chances import chances
from grandprix_engine.bots.facts import total_of
from grandprix_engine.bots.network import SHIPPED, Network, network_for
from grandprix_engine.bots.outlook import Outlook
from grandprix_engine.moves import Move
from grandprix_engine.race import Race
from grandprix_engine.refusals import wrong_type
from grandprix_engine.view import View

LOG_ODDS_PER_SCORE = 0.25
"""What training makes a difference of 1 between two of a network's scores stand for."""

DEALS = 32
"""The chances in a view are the mean over this many deals of the cards that it doesn't show."""

_PLAINLY_WORSE = 0.01


class Expert(Bot):
    """Makes the move that its network likes best, unless a search to the finish finds a better."""

    networks: Mapping[str, Network] = SHIPPED
    """A subclass may give its own, by names such as `moves_2`. The others stay the expert's."""

    def choose(self, view: View) -> Move:
        if view.decision and view.decision.attack:
            return view.legal_moves[0]  # the counter, if it holds one
        outlook = Outlook.of(view)
        moves = outlook.candidates(view.legal_moves)
        if len(moves) == 1:
            return moves[0]
        moves.sort(key=lambda move: -self._score(outlook, move))
        return endgame.best_of(moves, view) if endgame.is_open(view) else moves[0]

    def scores(self, view: View) -> dict[Move, float]:
        """For each legal move, roughly what it does to the log-odds of first place.

        The move that the expert makes scores 0, and none scores more.
        """
        if not isinstance(view, View):
            raise wrong_type(view, "a View")
        if not (view.decision and view.legal_moves):
            return {}
        if view.decision.attack:
            scores = {move: self._log_odds_after(view, move) for move in view.legal_moves}
        else:
            outlook = Outlook.of(view)
            scores = {
                move: LOG_ODDS_PER_SCORE * self._score(outlook, move) for move in view.legal_moves
            }
            # The network has learned nothing about the moves that the expert never weighs.
            weighed = outlook.candidates(view.legal_moves)
            ceiling = min(scores[move] for move in weighed) - _PLAINLY_WORSE
            scores |= {move: min(scores[move], ceiling) for move in scores if move not in weighed}
        best = scores[Expert.choose(self, view)]
        return {move: min(score - best, 0.0) for move, score in scores.items()}

    def chances(self, position: Race | View) -> tuple[float, ...]:
        """Each seat's expected share of first place, if experts race on. They add up to 1.

        A Race is judged with every hand open, though not the deck. A View, by what it shows.
        """
        if isinstance(position, Race):
            return chances(position, self.networks)
        if not isinstance(position, View):
            raise wrong_type(position, "a Race or a View")
        each = (chances(race, self.networks) for race in _races_behind(position))
        return tuple(map(fmean, zip(*each, strict=True)))

    def _score(self, outlook: Outlook, move: Move) -> float:
        network = network_for("moves", len(outlook.rivals) + 1, self.networks)
        return network.score_of(total_of(outlook.after(move), network.add_up))

    def _log_odds_after(self, view: View, move: Move) -> float:
        if len(view.legal_moves) == 1:
            return 0.0
        races = (race.play(move) for race in _races_behind(view))
        chance = fmean(chances(race, self.networks)[view.my_seat or 0] for race in races)
        return math.log((chance + 1e-6) / (1 - chance + 1e-6))


def _races_behind(view: View) -> list[Race]:
    dice = Random(0)
    return [Race.from_view(view, dice) for _ in range(DEALS)]
