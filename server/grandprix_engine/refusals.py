"""Why a move is refused."""

from enum import Enum


class Refusal(Enum):
    """Each name is also an error reason on the wire. No text depends on a hidden card."""

    WRONG_PHASE = "the race is over"
    NOT_YOUR_TURN = "the open decision is another seat's"
    WRONG_ACTION = (
        "on a turn, play or discard a card; "
        "when attacked, accept or counter with the matching protection"
    )
    CARD_NOT_IN_HAND = "that card is not in your hand"
    CAR_NOT_ROLLING = "your car must be rolling to drive"
    CAR_SLOWED = "a slowed car drives at most 50 km a card"
    PAST_THE_FINISH = "that would pass the finish, which must be reached exactly"
    KM_200_LIMIT = "a car may use only two 200 km cards"
    NOTHING_TO_REMEDY = "your car doesn't have the trouble that this card mends"
    INVALID_TARGET = "an attack, and only an attack, needs another seat as its target"
    TARGET_RETIRED = "the target has left the race"
    TARGET_NOT_ROLLING = "only a rolling car can be attacked"
    TARGET_PROTECTED = "the target has laid the matching protection"
    TARGET_ALREADY_SLOWED = "the target is already slowed"


class IllegalMove(ValueError):
    """The rules refuse a move. The race is as it was."""

    def __init__(self, reason: Refusal) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.reason.name}: {self.reason.value}"


def wrong_type(value: object, expected: str) -> TypeError:
    """Names the type in full, since the protocol's messages have the same names as our values."""
    given = f"{type(value).__module__}.{type(value).__qualname__}"
    return TypeError(f"expected {expected} from grandprix_engine, not {given}")
