"""The values that go into the store and come out of it."""

from collections.abc import Sequence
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
    tournament_id: str | None = None
    invitee_kinds: tuple[int, ...] = ()
    """For each seat, the kind of that player, or 0. Empty without invitees."""


class Listing(NamedTuple):
    """How a table shows in listings."""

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
    tournament_id: str | None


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


class Conflict(Exception):
    """Someone else got there first: the position, request id, pool or rating was taken."""
