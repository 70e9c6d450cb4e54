"""Everything about a race, hidden cards included, and how each event changes it.

Nothing here judges: a stored race folds the same way even after a rule is corrected.
"""

from dataclasses import dataclass
from functools import partial

from grandprix_engine import events
from grandprix_engine.cards import Card
from grandprix_engine.moves import Decision, DecisionKind
from grandprix_engine.options import Options
from grandprix_engine.refusals import wrong_type
from grandprix_engine.result import Result
from grandprix_engine.seat import Seat

_seat = partial(tuple.__new__, Seat)  # twice as quick as `Seat(...)`, which is Python


@dataclass(slots=True)
class State:
    options: Options
    deck: tuple[Card, ...]
    hands: list[tuple[Card, ...]]
    seats: list[Seat]
    timeouts: list[int]
    """Each seat's timed-out turns in a row."""
    discards: tuple[Card, ...] = ()
    retirements: tuple[int, ...] = ()
    decisions_opened: int = 0
    decision: Decision | None = None
    result: Result | None = None
    past: tuple[events.Sight, ...] = ()

    @classmethod
    def before_the_deal(cls, options: Options, deck: tuple[Card, ...]) -> "State":
        count = options.seats
        return cls(options, deck, [()] * count, [Seat()] * count, [0] * count)

    def copy(self) -> "State":
        return State(
            self.options,
            self.deck,
            self.hands.copy(),
            self.seats.copy(),
            self.timeouts.copy(),
            self.discards,
            self.retirements,
            self.decisions_opened,
            self.decision,
            self.result,
            self.past,
        )

    def apply(self, event: events.Event) -> None:
        match event:  # the commonest first
            case events.DecisionOpened():
                self.decision = event.decision
                self.decisions_opened = event.decision.number
            case events.CardsDrawn():
                self.deck = self.deck[len(event.cards) :]
                self._set_hand(event.seat, self.hands[event.seat] + event.cards)
            case events.CardDiscarded():
                self._end_turn(event.seat)
                self._set_hand(event.seat, _without(self.hands[event.seat], event.card))
                self.discards += (event.card,)
                self.past += (event,)
            case events.CardPlayed():
                self._end_turn(event.seat)
                self._lay(event.seat, event.card, on_own_car=event.target is None)
                self.past += (event,)
            case events.AttackLanded():
                self.decision = None
                victim = self.seats[event.seat]
                self.seats[event.seat] = victim._replace(car=victim.car.after(event.card))
                self.past += (event,)
            case events.AttackCountered():
                self.decision = None
                self._lay(event.seat, event.card, on_own_car=True)
                self.past += (event,)
            case events.DecisionTimedOut():
                if self.decision and self.decision.kind is DecisionKind.TURN:
                    self.timeouts[event.seat] += 1
                self.decision = None
            case events.CarRetired():
                self._set_hand(event.seat, ())
                self.seats[event.seat] = self.seats[event.seat]._replace(retired=event.reason)
                self.retirements += (event.seat,)
                self.past += (event,)
            case events.RaceFinished():
                self.decision = None
                self.result = event.result
            case events.RaceStarted() | events.AttackDropped():
                pass
            case _:
                raise wrong_type(event, "an Event")

    def _end_turn(self, seat: int) -> None:
        if self.decision:  # still open, so the seat answered it itself
            self.timeouts[seat] = 0
        self.decision = None

    def _set_hand(self, seat: int, hand: tuple[Card, ...]) -> None:
        car, _, played, retired = self.seats[seat]
        self.hands[seat] = hand
        self.seats[seat] = _seat((car, len(hand), played, retired))

    def _lay(self, seat: int, card: Card, *, on_own_car: bool) -> None:
        car, _, played, retired = self.seats[seat]
        hand = self.hands[seat] = _without(self.hands[seat], card)
        car = car.after(card) if on_own_car else car
        self.seats[seat] = _seat((car, len(hand), (*played, card), retired))


def _without(hand: tuple[Card, ...], card: Card) -> tuple[Card, ...]:
    """Of equal cards, the oldest leaves."""
    oldest = hand.index(card)
    return hand[:oldest] + hand[oldest + 1 :]
