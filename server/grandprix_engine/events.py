"""The facts that a race is made of. Folding them in order gives its state."""

from dataclasses import dataclass

from grandprix_engine.cards import Card
from grandprix_engine.moves import Decision
from grandprix_engine.result import Result
from grandprix_engine.seat import RetireReason


@dataclass(frozen=True, slots=True)
class RaceStarted:
    first_seat: int


@dataclass(frozen=True, slots=True)
class CardsDrawn:
    """The only event with a secret: the cards are for that seat's eyes."""

    seat: int
    cards: tuple[Card, ...]


@dataclass(frozen=True, slots=True)
class DecisionOpened:
    decision: Decision


@dataclass(frozen=True, slots=True)
class DecisionTimedOut:
    """The forced move or retirement comes next."""

    seat: int


@dataclass(frozen=True, slots=True)
class CardPlayed:
    """An attack has no effect until it lands."""

    seat: int
    card: Card
    target: int | None = None


@dataclass(frozen=True, slots=True)
class CardDiscarded:
    seat: int
    card: Card


@dataclass(frozen=True, slots=True)
class AttackCountered:
    """Names the victim and the protection."""

    seat: int
    card: Card


@dataclass(frozen=True, slots=True)
class AttackLanded:
    """Names the victim and the attack."""

    seat: int
    card: Card


@dataclass(frozen=True, slots=True)
class AttackDropped:
    """Names the attack and its victim, who retired instead of answering."""

    seat: int
    card: Card


@dataclass(frozen=True, slots=True)
class CarRetired:
    seat: int
    reason: RetireReason


@dataclass(frozen=True, slots=True)
class RaceFinished:
    result: Result


Event = (
    RaceStarted
    | CardsDrawn
    | DecisionOpened
    | DecisionTimedOut
    | CardPlayed
    | CardDiscarded
    | AttackCountered
    | AttackLanded
    | AttackDropped
    | CarRetired
    | RaceFinished
)

Sight = CardPlayed | CardDiscarded | AttackCountered | AttackLanded | CarRetired
"""An event that everyone sees whole, and that changes the cards or the cars on the table."""


def seen_by(event: Event, seat: int | None) -> Event:
    """What a seat, or with None a spectator, may know of an event. A public one is not copied."""
    if isinstance(event, CardsDrawn) and event.seat != seat:
        return CardsDrawn(event.seat, ())
    return event
