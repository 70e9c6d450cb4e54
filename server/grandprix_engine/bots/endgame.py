"""The end of a race of two. Once the deck is out, the unseen cards are the rival's hand."""

from dataclasses import replace
from random import Random

from grandprix_engine.bots.outlook import Outlook, counts_of
from grandprix_engine.car import STOPPED_BY
from grandprix_engine.cards import PROTECTION_FOR, REMEDY_FOR, Card
from grandprix_engine.legality import legal_moves
from grandprix_engine.moves import Move
from grandprix_engine.options import CounterAttack
from grandprix_engine.referee import Referee
from grandprix_engine.state import State
from grandprix_engine.view import View, state_behind

MAX_STEPS = 200
"""How many moves a search may try: a server's bots think while its players wait."""


class _OutOfSteps(Exception):
    pass


def is_open(view: View) -> bool:
    """Whether two cars are left, and each can tell the other's hand."""
    if view.deck_size or len(view.rivals) != 1:
        return False
    return view.unseen.total() == view.seats[view.rivals[0]].hand_size


def best_of(moves: list[Move], view: View) -> Move:
    """The first of the moves that does best against perfect play, of those it has steps for."""
    state = state_behind(view, Random(0))  # there is only one
    if state.options.counter_attack is CounterAttack.ASK:  # both will counter if they can
        state.options = replace(state.options, counter_attack=CounterAttack.AUTOMATIC)
    search, best, most = _Search(MAX_STEPS), moves[0], 0.0
    try:
        for move in moves:
            if (share := search.share_after(state, move)) > most:
                best, most = move, share
            if most == 1:
                break
    except _OutOfSteps:
        pass
    return best


class _Search:
    """Minimax over shares of first place: 1, a half or 0."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._known: dict[object, float] = {}

    def share_after(self, state: State, move: Move) -> float:
        """What the seat that makes the move can be sure of."""
        assert state.decision
        if not self._steps:
            raise _OutOfSteps
        self._steps -= 1
        seat, referee = state.decision.seat, Referee(state)
        referee.answer(state.decision, move)
        after = referee.state
        if after.result:
            return (seat in after.result.winners) / len(after.result.winners)
        assert after.decision
        key = after.decision.seat, *after.hands, *(each.car for each in after.seats)
        if key not in self._known:
            self._known[key] = self._share_of_the_mover(after)
        return self._known[key] if after.decision.seat == seat else 1 - self._known[key]

    def _share_of_the_mover(self, state: State) -> float:
        assert state.decision
        me = state.decision.seat
        [rival] = (n for n, seat in enumerate(state.seats) if n != me and not seat.retired)
        lead = state.seats[me].car.km - state.seats[rival].car.km
        ceiling = _share_for(lead + _most_km(state, me))
        most = _share_for(lead - _most_km(state, rival))
        if most == ceiling:
            return most
        outlook = Outlook(
            distance_km=state.options.distance_km,
            counters=False,
            deck_size=0,
            car=state.seats[me].car,
            rivals={rival: state.seats[rival]},
            hand=counts_of(state.hands[me]),
            unseen=counts_of(state.hands[rival]),
            guesses={},
            by_rank=[rival],
            totals={},
        )
        for move in outlook.candidates(legal_moves(state, state.decision)):
            most = max(most, self.share_after(state, move))
            if most == ceiling:
                break
        return most


def _most_km(state: State, seat: int) -> int:
    """No less than the seat can still drive."""
    car, hand = state.seats[seat].car, state.hands[seat]
    stop = STOPPED_BY.get(car.status)
    if stop and REMEDY_FOR[stop] not in hand and PROTECTION_FOR[stop] not in hand:
        return 0
    if not car.rolling and stop is not Card.RED_FLAG and Card.GO not in hand:
        return 0
    return sum(card.km for card in hand)


def _share_for(lead: int) -> float:
    return 1 if lead > 0 else 0 if lead < 0 else 0.5
