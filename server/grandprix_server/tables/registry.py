"""A node's tables: making them, and loading them from the store."""

from collections.abc import Sequence
from functools import partial

from grandprix import v1 as pb
from grandprix_server import ids, metrics
from grandprix_server.clock import Clock
from grandprix_server.concurrency import outcome_of
from grandprix_server.errors import TableNotFound, TableWrittenOff
from grandprix_server.eventlog.cache import LogCache
from grandprix_server.settings import Settings
from grandprix_server.storage.records import Request, Setup
from grandprix_server.storage.store import Store
from grandprix_server.storage.write_off import is_write_off
from grandprix_server.tables import seating
from grandprix_server.tables.change import Change
from grandprix_server.tables.commit import TableCommitter
from grandprix_server.tables.live import LiveTable, Surroundings
from grandprix_server.tables.lobby import Occupant
from grandprix_server.tables.table import Table
from grandprix_server.tables.timekeeper import Timekeeper

_IDLE_SECONDS = 60
_IDLE_SECONDS_AFTER_RACE = 2


class Tables(LogCache[LiveTable]):
    def __init__(self, store: Store, clock: Clock, settings: Settings) -> None:
        self.timekeeper = Timekeeper(clock, store.health)
        super().__init__(store, clock, self.timekeeper)
        self.committer = TableCommitter(store)
        self._node = Surroundings(store, clock, settings, self.committer.commit, self._after_commit)
        store.health.on_recovery = self._show_later_deadlines

    async def create(
        self,
        setup: Setup,
        options: pb.TableOptions,
        occupants: Sequence[Occupant | None],
        request: Request | None,
    ) -> LiveTable:
        """Raises Conflict if the request id, the pool or the invite code is taken."""
        change = seating.create(setup, options, occupants, self.clock.now(), self._node.settings)
        change.request = request
        # If the caller goes away now, the sweep finds the table when something is due.
        return self._keep_new(await outcome_of(partial(self.committer.commit, change)))

    def _keep_new(self, first: Change) -> LiveTable:
        live = self._keep(LiveTable(first.before, self._node))
        live.accept(first)
        return live

    def _after_commit(self, live: LiveTable, change: Change) -> None:
        if self.loaded.get(live.table_id) is live:
            self.timekeeper.take_charge(live)
        if change.rematch:
            self._keep_new(change.rematch)

    async def _load(self, log_id: str) -> LiveTable:
        setup = await self._store.tables.setup(log_id) if ids.is_id(log_id) else None
        rows = await self._store.logs.rows_from({log_id: 0}) if setup else []
        if not setup or not rows:
            raise TableNotFound
        if is_write_off(rows[-1][2]):
            raise TableWrittenOff
        live = self.loaded.get(log_id)  # someone may have loaded it meanwhile
        if not live:
            created = pb.Update.FromString(rows[0][2]).events[0]
            live = LiveTable(Table.before(setup, created), self._node)
        live.fold(rows)
        return live

    def _idle_seconds(self, live: LiveTable) -> float:
        lobby = live.table.lobby
        return _IDLE_SECONDS_AFTER_RACE if lobby.result or lobby.closed else _IDLE_SECONDS

    async def drop_idle(self) -> None:
        await super().drop_idle()
        metrics.TABLES_LOADED.set(len(self.loaded))

    def _show_later_deadlines(self) -> None:
        for live in self.loaded.values():
            live.wake_watchers()
