"""A table in memory: a cache of its log, and the queue that its commands wait in."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from grandprix import v1 as pb
from grandprix_server.concurrency import Then, outcome_of, spawn_then
from grandprix_server.storage.database import Row
from grandprix_server.storage.records import Conflict, Request
from grandprix_server.tables.change import Change, Command
from grandprix_server.tables.commit import Scribe
from grandprix_server.tables.log import Log
from grandprix_server.tables.table import Table
from grandprix_server.tables.views import Views


class LiveTable:
    """It only ever holds committed rows. It may be behind the store, but never wrong."""

    def __init__(
        self, table: Table, scribe: Scribe, on_commit: Callable[["LiveTable", Change], None]
    ) -> None:
        self.table = table
        self.table_id = table.lobby.setup.table_id
        self.log = Log()
        self.views = Views(self.table_id)
        self.watchers: dict[Callable[[], None], str | None] = {}
        """What to call when there is news, and whose watch it is."""
        self.watched_at: dict[str, float] = {}
        """When each player waiting for a match last stopped watching."""
        self.used_at = scribe.clock.now()
        self._scribe = scribe
        self._health = scribe.store.health
        self._on_commit = on_commit
        self._queue: list[tuple[Command, Then[Change], Request | None]] = []

    @property
    def busy(self) -> bool:
        return bool(self._queue or self.watchers)

    @property
    def deadline(self) -> float:
        """Of the open decision, as viewers are shown it; 0 if there is none."""
        return self.table.deadline(self._health.recovered_at) if self.table.decision else 0

    def submit(self, command: Command, reply: Then[Change], request: Request | None = None) -> None:
        """Queue a command. `reply` gets its change once that is durable, or the error."""
        self._queue.append((command, reply, request))
        if len(self._queue) == 1:
            self._decide()

    async def run(self, command: Command, request: Request | None = None) -> Change:
        return await outcome_of(lambda reply: self.submit(command, reply, request))

    def _decide(self) -> None:
        """Run the command at the head of the queue. Every way from here ends in `_conclude`."""
        command, _, request = self._queue[0]
        scribe = self._scribe
        change = Change(self.table, self.log, scribe.clock.now(), scribe.settings.idle_limit)
        change.request = request
        try:
            command(change)
            if change.is_empty:
                spawn_then(self._confirm(change), self._conclude)
            else:
                scribe.commit(change, partial(self._committed, change))
        except Exception as refusal:
            spawn_then(self._confirm(change, refusal), self._conclude)

    def _committed(self, change: Change, error: Exception | None) -> None:
        if isinstance(error, Conflict):
            spawn_then(self._give_way(change, error), self._conclude)
            return
        try:
            if not error:
                self.accept(change)
        finally:
            self._conclude(error or change)

    async def _confirm(self, change: Change, refusal: Exception | None = None) -> Change | None:
        """A refusal or a no-op appends nothing, so only a read can show that it is stale."""
        await self.catch_up()
        if self.table is not change.before:
            return None
        if refusal:
            raise refusal
        if change.request:
            await self._scribe.store.tables.keep_request(change.request, self.table_id, change.now)
        return change

    async def _give_way(self, change: Change, conflict: Conflict) -> None:
        """Someone else committed first. If it was this very request, the caller must look it up."""
        if change.request and await self._scribe.store.tables.find_request(change.request):
            raise conflict
        await self.catch_up()

    def _conclude(self, outcome: Change | Exception | None) -> None:
        """Answer the command at the head, or with None decide it again on the fresher table."""
        if outcome is None:
            self._decide()
            return
        _, reply, _ = self._queue[0]
        try:
            reply(outcome)
        finally:
            del self._queue[0]
            if self._queue:
                self._decide()

    def accept(self, change: Change) -> None:
        """Take in a change that this node has committed."""
        if change.position == len(self.log):  # else a read of the store got here first
            self._extend(change.row, change.table)
            self.wake_watchers()
        self.used_at = change.now
        self._on_commit(self, change)

    async def catch_up(self) -> None:
        self.fold(await self._scribe.store.tables.rows_from({self.table_id: len(self.log)}))

    def fold(self, rows: Iterable[Row]) -> None:
        """Take in rows read from the store, less those that have arrived meanwhile."""
        before = self.table
        for _, position, row in rows:
            if position < len(self.log):
                continue
            events = pb.Update.FromString(row).events
            if position > len(self.log) or not events or events[0].seq != self.table.seq + 1:
                raise ValueError(f"row {len(self.log)} of {self.table_id} is missing or damaged")
            self._extend(row, self.table.after(events))
        if self.table is not before:
            self.wake_watchers()

    def _extend(self, row: bytes, table: Table) -> None:
        decision = table.decision
        self.log.append(row, table.seq, decision.number if decision else None)
        self.table = table

    def wake_watchers(self) -> None:
        for wake in self.watchers:
            wake()

    def events(self) -> Sequence[pb.Event]:
        return self.log.events()

    def view(self, player_id: str | None) -> pb.View:
        return pb.View.FromString(self.views.view(self.table, self.deadline, player_id))
