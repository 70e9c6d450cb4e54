"""A table in memory: a cache of its log, and the queue that its commands wait in."""

import asyncio
from collections.abc import Callable, Iterable

from grandprix import v1 as pb
from grandprix_server.concurrency import Batcher, settle
from grandprix_server.errors import CallError
from grandprix_server.storage.database import Row
from grandprix_server.storage.records import Conflict, Request
from grandprix_server.tables.change import Change, Command
from grandprix_server.tables.log import Log
from grandprix_server.tables.picture import Picture
from grandprix_server.tables.scribe import Scribe
from grandprix_server.tables.table import Table

Reply = Callable[[Change | Exception], None]


class LiveTable:
    """It only ever holds committed rows. It may be behind the store, but never wrong."""

    def __init__(
        self, table: Table, scribe: Scribe, on_commit: Callable[["LiveTable", Change], None]
    ) -> None:
        self.table = table
        self.table_id = table.lobby.setup.table_id
        self.log = Log()
        self.picture = Picture(self.table_id)
        self.watchers: dict[Callable[[], None], str | None] = {}
        """What to call when there is news, and whose watch it is."""
        self.watched_at: dict[str, float] = {}
        """When each player waiting for a match last stopped watching."""
        self.used_at = scribe.clock.now()
        self._scribe = scribe
        self._pulse = scribe.store.pulse
        self._on_commit = on_commit
        self._queue = Batcher(self._run_in_turn)

    @property
    def busy(self) -> bool:
        return self._queue.busy or bool(self.watchers)

    @property
    def deadline(self) -> float:
        """Of the open decision, as viewers are shown it; 0 if there is none."""
        return self.table.deadline(self._pulse.recovered_at) if self.table.decision else 0

    def submit(self, command: Command, reply: Reply, request: Request | None = None) -> None:
        """Queue a command. `reply` gets its change once that is durable, or the error."""
        self._queue.add((command, reply, request))

    async def run(self, command: Command, request: Request | None = None) -> Change:
        done: asyncio.Future[Change] = asyncio.get_running_loop().create_future()
        self.submit(command, lambda outcome: settle(done, outcome), request)
        return await done

    async def _run_in_turn(self, queued: list[tuple[Command, Reply, Request | None]]) -> None:
        for command, reply, request in queued:
            outcome: Change | Exception
            try:
                outcome = await self._decide_and_commit(command, request)
            except Exception as error:
                outcome = error
            reply(outcome)

    async def _decide_and_commit(self, command: Command, request: Request | None) -> Change:
        scribe = self._scribe
        while True:
            change = Change(self.table, self.log, scribe.clock.now(), scribe.settings.idle_limit)
            change.request = request
            # A refusal or a no-op appends nothing, so only a read can show that it is stale.
            try:
                command(change)
            except CallError:
                if await self._was_stale(change):
                    continue
                raise
            if change.is_empty:
                if await self._was_stale(change):
                    continue
                if request:
                    await scribe.store.tables.keep_request(request, self.table_id, change.now)
                return change
            try:
                await scribe.commit(change)
            except Conflict:
                if request and await scribe.store.tables.find_request(request):
                    raise
                await self.catch_up()
                continue
            self.accept(change)
            return change

    async def _was_stale(self, change: Change) -> bool:
        await self.catch_up()
        return self.table is not change.before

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

    def view(self, player_id: str | None) -> pb.View:
        return pb.View.FromString(self.picture.view(self.table, self.deadline, player_id))
