"""The values that go into the store and come out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Setup(NamedTuple):
    """What is fixed at a table's creation and is in no event."""

    table_id: str
    secret: bytes
    creator_id: str
    invitees: tuple[str, ...]
    """For each seat, the player that it starts out reserved for, or ""."""
    invite_code: str
    rematch: int
    pool: str | None


class Listing(NamedTuple):
    """How a table shows in the lobby."""

    phase: int
    listed: bool
    summary: bytes
    lineup: str | None
    started_at: float | None
    closed_at: float | None
    members: Sequence[str]
    invited: Sequence[str]
    match_seats: Sequence[str] | None
    """Who is waiting for a match; None unless FindMatch made the table."""


class Request(NamedTuple):
    """A call with a request id, as two hashes."""

    key: bytes
    content: bytes


class Rating(NamedTuple):
    player_id: str
    mu: float
    sigma: float
    rating: float
    rated_races: int


@dataclass(slots=True)
class Append:
    """One command's row, and all that follows from it. They commit together or not at all."""

    table_id: str
    position: int
    events: bytes
    made_at: float
    due_at: float | None
    """None once the table is closed."""
    setup: Setup | None = None
    listing: Listing | None = None
    request: Request | None = None
    ratings: Sequence[Rating] = ()
    rematch: "Append | None" = None


class Conflict(Exception):
    """Someone else got there first: the position, request id, pool or rating was taken."""
