"""A table in memory: a log whose state is a `Table`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from grandprix import v1 as pb
from grandprix.verifier import final_view
from grandprix_server.clock import Clock, set_time
from grandprix_server.concurrency import Then
from grandprix_server.eventlog.live import LiveLog
from grandprix_server.players.presence import Presence
from grandprix_server.settings import Settings
from grandprix_server.storage.names import Renaming
from grandprix_server.storage.records import Request
from grandprix_server.storage.store import Store
from grandprix_server.storage.write_off import is_write_off
from grandprix_server.tables import history
from grandprix_server.tables.attendance import Absence, Attendance
from grandprix_server.tables.change import Change, Command
from grandprix_server.tables.table import Table
from grandprix_server.tables.views import Views


class Surroundings(NamedTuple):
    """What all of a node's tables share."""

    store: Store
    clock: Clock
    settings: Settings
    presence: Presence
    commit: Callable[[Change, Then[Change]], None]
    after_commit: Callable[["LiveTable", Change], None]


class LiveTable(LiveLog[Change]):
    def __init__(self, table: Table, node: Surroundings) -> None:
        self.table_id = table.lobby.setup.table_id
        super().__init__(self.table_id, node.store.logs, node.clock)
        self.table = table
        self.views = Views(self.table_id)
        self.place = node.presence.place(self.table_id)
        self.attendance = Attendance(self.place)
        self._node = node
        self._health = node.store.health

    @property
    def due_at(self) -> float | None:
        return self.table.due_at(self._health.outages)

    @property
    def deadline(self) -> float:
        """Of the open decision, as viewers are shown it; 0 if there is none."""
        return self.table.deadline(self._health.outages) if self.table.decision else 0

    def absence(self, now: float) -> Absence:
        return self.attendance.absence(self.table, self.rows, now, self._health.recovered_at)

    async def run(self, command: Command, request: Request | None = None) -> Change:
        """With a request, raises Conflict if that has been carried out already."""

        def with_request(change: Change) -> None:
            change.request = request
            command(change)

        change = await super().run(with_request if request else command)
        if request and change.is_empty:  # a repeat mustn't act on a later state
            await self._node.store.tables.keep_request(request, self.table_id, change.now)
        return change

    def _new_change(self) -> Change:
        return Change(self.table, self.rows, self._clock.now(), self._node.settings)

    def _commit(self, change: Change, then: Then[Change]) -> None:
        self._node.commit(change, then)

    def _apply(self, change: Change) -> None:
        self.table = change.table
        self.rows.append(change.row, change.table.seq)

    def _fold(self, row: bytes) -> None:
        update = pb.Update.FromString(row)
        events = update.events
        if not events and (renaming := Renaming.in_row(update)):
            self._rename(renaming)
            return
        if events and not events[0].seq and is_write_off(row):
            # This node read the log while it was sound, so it can tell its watchers.
            events[0].seq = self.table.seq + 1
            row = pb.Update(events=events).SerializeToString()
        if not events or events[0].seq != self.table.seq + 1:
            raise ValueError(f"row {len(self.rows)} of {self.table_id} is damaged")
        self.table = self.table.after(events)
        self.rows.append(row, self.table.seq)

    def _rename(self, renaming: Renaming) -> None:
        """The store's rows have been rewritten. Do the same here, and draw the views afresh."""
        self.rows.rewrite(renaming.of_row)
        self.rows.append(b"", self.table.seq)
        self.table = replace(self.table, lobby=self.table.lobby.renamed(renaming))
        self.views = Views(self.table_id)

    def _after_commit(self, change: Change) -> None:
        self._node.after_commit(self, change)

    def events(self) -> Sequence[pb.Event]:
        """All of them, with nothing hidden."""
        return history.events(self.rows)

    def view(self, player_id: str | None) -> pb.View:
        absence = self.absence(self._clock.now())
        return pb.View.FromString(self.views.view(self.table, self.deadline, absence, player_id))

    def replay(self) -> pb.Replay:
        """Of a finished race. Its view is the verifier's own, so a new field of View stays out."""
        events, lobby = self.events(), self.table.lobby
        assert self.table.race
        view = final_view(events, self.table.race)
        view.table_id, view.creator_id = self.table_id, lobby.setup.creator_id
        if lobby.closes_at is not None:
            set_time(view.closes_at, lobby.closes_at)
        for number, seat in enumerate(view.seats):
            seat.wants_rematch = lobby.wants_rematch(number)
        return pb.Replay(view=view, events=events)
