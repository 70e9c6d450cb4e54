"""One command's effect on a table, before it is committed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import Decision, DecisionOpened, Event, Race, RaceFinished, RaceStarted
from grandprix_server.clock import serialised_time, set_time
from grandprix_server.encoding import bytes_field, number_field
from grandprix_server.storage.records import Rating, Request, Setup
from grandprix_server.tables.lobby import Lobby
from grandprix_server.tables.log import Log
from grandprix_server.tables.table import Table

_event = bytes_field(pb.Update.EVENTS_FIELD_NUMBER)
_seq = number_field(pb.Event.SEQ_FIELD_NUMBER)
_time = bytes_field(pb.Event.TIME_FIELD_NUMBER)
_opened = bytes_field(pb.Event.DECISION_OPENED_FIELD_NUMBER)
_deadline = bytes_field(pb.DecisionOpened.DEADLINE_FIELD_NUMBER)
_RECORDED_APART = (RaceStarted, RaceFinished)


class Change:
    """A command reads `table` and records events, or raises CallError. Recording none is a no-op.

    A command has no other effect, so it can be run again if someone else commits first.
    """

    __slots__ = (
        "_time",
        "before",
        "idle_limit",
        "log",
        "now",
        "position",
        "ratings",
        "rematch",
        "request",
        "row",
        "seq",
        "table",
    )

    def __init__(self, table: Table, log: Log, now: float, idle_limit: float) -> None:
        self.before = table
        self.table = table
        """As the events so far leave it."""
        self.log = log
        self.position = len(log)
        """The row's place in the log. If it is taken, the table has moved on."""
        self.now = round(now * 1000) / 1000
        self._time = _time(serialised_time(now))
        self.idle_limit = idle_limit
        self.row = b""
        """A serialised Update with only the events."""
        self.seq = table.seq
        """What to acknowledge: the last event recorded, or for a repeat the first answer."""
        self.request: Request | None = None
        self.ratings: Sequence[Rating] = ()
        self.rematch: Change | None = None

    @classmethod
    def creating(
        cls, setup: Setup, created: pb.TableCreated, now: float, idle_limit: float
    ) -> "Change":
        table = Table(Lobby.create(setup, created.options, round(now, 3)))
        change = cls(table, Log(), now, idle_limit)
        change.record(pb.Event(table_created=created))
        return change

    @property
    def is_empty(self) -> bool:
        return self.table is self.before

    def record(self, event: pb.Event) -> None:
        """An event of the lobby."""
        self._add(event.SerializeToString())
        set_time(event.time, self.now)
        self.table = replace(self.table, lobby=self.table.lobby.after(event), seq=self.seq)

    def advance(self, race: Race) -> None:
        """The engine's latest step, but for the start and the finish, which `racing` records."""
        lobby, asked_at, deadline = self.table.lobby, self.table.asked_at, self.table.first_deadline
        for step in race.events:
            if isinstance(step, DecisionOpened):
                timers = lobby.timers
                timer = timers.counter if step.decision.attack else timers.move or self.idle_limit
                asked_at, deadline = self.now, round((self.now + timer) * 1000) / 1000
                self._add(
                    _opened(_opening_of(step.decision) + _deadline(serialised_time(deadline)))
                )
            elif not isinstance(step, _RECORDED_APART):
                self._add(_kind(step))
        self.table = Table(lobby, self.seq, race, asked_at, deadline)

    def _add(self, kind: bytes) -> None:
        self.seq += 1
        self.row += _event(_seq(self.seq) + self._time + kind)


@lru_cache(4096)
def _kind(step: Event) -> bytes:
    return wire.event_to_wire(step).SerializeToString()


@cache  # a race has under 150 decisions, so there are few
def _opening_of(decision: Decision) -> bytes:
    return wire.event_to_wire(DecisionOpened(decision)).decision_opened.SerializeToString()


Command = Callable[[Change], None]
