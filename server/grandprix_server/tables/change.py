"""One command's effect on a table, before it is committed."""

from collections.abc import Callable, Sequence

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import DecisionOpened, Race, RaceFinished, RaceStarted
from grandprix_server.clock import set_time
from grandprix_server.storage.records import Rating, Request, Setup
from grandprix_server.tables.log import Log
from grandprix_server.tables.table import Table


class Change:
    """A command reads `table` and records events, or raises CallError. Recording none is a no-op.

    A command has no other effect, so it can be run again if someone else commits first.
    """

    __slots__ = (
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
        self.now = round(now, 3)
        self.idle_limit = idle_limit
        self.row = pb.Update()
        self.seq = table.seq
        """What to acknowledge: the last event recorded, or for a repeat the first answer."""
        self.request: Request | None = None
        self.ratings: Sequence[Rating] = ()
        self.rematch: Change | None = None

    @classmethod
    def creating(
        cls, setup: Setup, created: pb.TableCreated, now: float, idle_limit: float
    ) -> "Change":
        event = pb.Event(table_created=created)
        set_time(event.time, now)
        change = cls(Table.before(setup, event), Log(), now, idle_limit)
        change.record(event)
        return change

    @property
    def is_empty(self) -> bool:
        return self.table is self.before

    def record(self, event: pb.Event) -> None:
        """An event of the lobby."""
        self._stamp(event)
        self.table = self.table._replace(lobby=self.table.lobby.after(event), seq=self.seq)

    def advance(self, race: Race) -> None:
        """The engine's latest step, but for the start and the finish, which `racing` records."""
        lobby, _, _, asked_at, deadline = self.table
        for step in race.events:
            if type(step) in (RaceStarted, RaceFinished):
                continue
            event = wire.event_to_wire(step)
            if type(step) is DecisionOpened:
                timers = lobby.timers
                timer = timers.counter if step.decision.attack else timers.move or self.idle_limit
                asked_at, deadline = self.now, round(self.now + timer, 3)
                set_time(event.decision_opened.deadline, deadline)
            self._stamp(event)
        self.table = Table(lobby, self.seq, race, asked_at, deadline)

    def _stamp(self, event: pb.Event) -> None:
        self.seq = event.seq = self.seq + 1
        set_time(event.time, self.now)
        self.row.events.append(event)


Command = Callable[[Change], None]
