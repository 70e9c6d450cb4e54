"""What one seat may know. `view_of` is the only way that a race's state reaches a player."""

from collections import Counter
from random import Random
from typing import NamedTuple

from grandprix_engine.car import Car
from grandprix_engine.cards import COPIES, Card
from grandprix_engine.events import Sight
from grandprix_engine.legality import legal_moves
from grandprix_engine.moves import Decision, Move
from grandprix_engine.options import Options
from grandprix_engine.result import Result
from grandprix_engine.seat import Seat
from grandprix_engine.state import State


class View(NamedTuple):
    options: Options
    seats: tuple[Seat, ...]
    deck_size: int
    discards: tuple[Card, ...]
    decision: Decision | None
    result: Result | None
    my_seat: int | None = None
    """None for a spectator."""
    hand: tuple[Card, ...] = ()
    legal_moves: tuple[Move, ...] = ()
    """Empty unless the open decision is this seat's. Plays come before discards."""
    past: tuple[Sight, ...] = ()
    """Who laid which card, which attacks landed, and who retired: the events, in order."""

    @property
    def car(self) -> Car:
        """This seat's own car."""
        if self.my_seat is None:
            raise ValueError("a spectator has no car")
        return self.seats[self.my_seat].car

    @property
    def rivals(self) -> tuple[int, ...]:
        """The other seats that are still in the race."""
        return tuple(seat for seat in self._km_by_seat() if seat != self.my_seat)

    @property
    def leaders(self) -> tuple[int, ...]:
        """The seats furthest ahead among those still in the race: several if they are level."""
        km = self._km_by_seat()
        furthest = max(km.values())
        return tuple(seat for seat in km if km[seat] == furthest)

    @property
    def unseen(self) -> Counter[Card]:
        """How many of each card are in the deck or in other hands, those of retired cars too."""
        piles = (self.hand, self.discards, *(seat.played for seat in self.seats))
        seen = b"".join(map(bytes, piles))  # bytes count quickly
        left = {card: copies - seen.count(card) for card, copies in COPIES.items()}
        return Counter({card: count for card, count in left.items() if count > 0})

    def _km_by_seat(self) -> dict[int, int]:
        return {number: seat.car.km for number, seat in enumerate(self.seats) if not seat.retired}


def view_of(state: State, seat: int | None) -> View:
    decision = state.decision
    return View(
        state.options,
        tuple(state.seats),
        len(state.deck),
        state.discards,
        decision,
        state.result,
        seat,
        () if seat is None else state.hands[seat],
        legal_moves(state, decision) if decision and decision.seat == seat else (),
        state.past,
    )


def state_behind(view: View, random: Random) -> State:
    """A state that gives this view. The unseen cards left over went with the retired cars."""
    cards = list(view.unseen.elements())
    random.shuffle(cards)
    in_hands = sum(seat.hand_size for seat in view.seats) - len(view.hand)
    if in_hands + view.deck_size > len(cards):
        raise ValueError("the view hides more cards than the standard deck has left")
    hands = [
        view.hand if number == view.my_seat else tuple(cards.pop() for _ in range(seat.hand_size))
        for number, seat in enumerate(view.seats)
    ]
    # A view doesn't say who retired first, which only orders the last places.
    retired = [number for number, seat in enumerate(view.seats) if seat.retired]
    return State(
        view.options,
        deck=tuple(cards[: view.deck_size]),
        hands=hands,
        seats=list(view.seats),
        timeouts=[0] * len(hands),
        discards=view.discards,
        retirements=tuple(retired),
        decisions_opened=view.decision.number if view.decision else 0,
        decision=view.decision,
        result=view.result,
        past=view.past,
    )
