"""What a seat is asked, and how it answers."""

from typing import NamedTuple

from grandprix_engine.cards import Card, Named


class DecisionKind(Named):
    TURN = 1
    COUNTER = 2


class Decision(NamedTuple):
    """The one question that a race is waiting on. A counter decision names the attack."""

    number: int
    seat: int
    kind: DecisionKind
    attack: Card | None = None
    attacker: int | None = None


class Action(Named):
    PLAY = 1
    DISCARD = 2
    COUNTER = 3
    ACCEPT = 4


class Move(NamedTuple):
    """An answer to a decision. Only an attack that is played has a target."""

    action: Action
    card: Card | None = None
    target: int | None = None

    @property
    def km(self) -> int:
        """How far the move drives: 0 unless it plays a distance card."""
        return self.card.km if self.card and self.action is Action.PLAY else 0

    @staticmethod
    def play(card: Card, target: int | None = None) -> "Move":
        return Move(Action.PLAY, card, target)

    @staticmethod
    def discard(card: Card) -> "Move":
        return Move(Action.DISCARD, card)

    @staticmethod
    def counter(protection: Card) -> "Move":
        return Move(Action.COUNTER, protection)

    @staticmethod
    def accept() -> "Move":
        return Move(Action.ACCEPT)

    def __repr__(self) -> str:
        """As it would be typed: `Move.play(Card.GO)`."""
        arguments = ", ".join(repr(part) for part in (self.card, self.target) if part is not None)
        if isinstance(self.action, Action):
            return f"Move.{self.action.name.lower()}({arguments})"
        return f"Move{tuple(self)!r}"
