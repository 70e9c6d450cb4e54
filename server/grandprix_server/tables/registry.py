"""The tables in memory: loaded on first use, kept in step with the store, dropped when idle."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby

from grandprix import v1 as pb
from grandprix_server import ids, metrics
from grandprix_server.clock import Clock
from grandprix_server.concurrency import Batcher, outcome_of
from grandprix_server.errors import StoreUnavailable, TableNotFound
from grandprix_server.settings import Settings
from grandprix_server.storage.records import Request, Setup
from grandprix_server.storage.store import Store
from grandprix_server.tables import seating
from grandprix_server.tables.change import Change
from grandprix_server.tables.commit import Scribe
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.lobby import Occupant
from grandprix_server.tables.table import Table
from grandprix_server.tables.timekeeper import Timekeeper

_IDLE_SECONDS = 60
_IDLE_SECONDS_AFTER_RACE = 2
_HEAD_START_SECONDS = 1
_LOOK_AHEAD_SECONDS = 1.5
_SWEPT_AT_ONCE = 16


class Tables:
    def __init__(self, store: Store, clock: Clock, settings: Settings) -> None:
        self.loaded: dict[str, LiveTable] = {}
        self.timekeeper = Timekeeper(clock, store.health)
        self._store = store
        self.clock = clock
        self._scribe = Scribe(store, clock, settings)
        self._behind = Batcher(self._catch_up)
        store.subscribe(self._hear)
        store.health.on_recovery = self._show_later_deadlines

    async def get(self, table_id: str) -> LiveTable:
        """It may be behind the store: enough to submit a command to, not to read from."""
        live = self.loaded.get(table_id) or await self._load(table_id)
        live.used_at = self.clock.now()
        return live

    async def read(self, table_id: str) -> LiveTable:
        """With everything that was committed before this call."""
        while True:
            live = await self.get(table_id)
            await live.catch_up()
            if self.loaded.get(table_id) is live:  # else it was dropped, and would hear no news
                return live

    async def create(
        self,
        setup: Setup,
        options: pb.TableOptions,
        occupants: Sequence[Occupant | None],
        request: Request | None,
    ) -> LiveTable:
        """Raises Conflict if the request id, the pool or the invite code is taken."""
        idle_limit = self._scribe.settings.idle_limit
        change = seating.create(setup, options, occupants, self.clock.now(), idle_limit)
        change.request = request
        # If the caller goes away now, the sweep finds the table when something is due.
        await outcome_of(partial(self._scribe.commit, change))
        live = self._keep(LiveTable(change.before, self._scribe, self._on_commit))
        live.accept(change)
        return live

    async def _load(self, table_id: str) -> LiveTable:
        setup = await self._store.tables.setup(table_id) if ids.is_id(table_id) else None
        rows = await self._store.tables.rows_from({table_id: 0}) if setup else []
        if not setup or not rows:
            raise TableNotFound
        live = self.loaded.get(table_id)  # someone may have loaded it meanwhile
        if not live:
            created = pb.Update.FromString(rows[0][2]).events[0]
            live = LiveTable(Table.before(setup, created), self._scribe, self._on_commit)
        live.fold(rows)
        return self._keep(live)

    def _keep(self, live: LiveTable) -> LiveTable:
        return self.loaded.setdefault(live.table_id, live)

    def _on_commit(self, live: LiveTable, change: Change) -> None:
        if self.loaded.get(live.table_id) is live:
            self.timekeeper.take_charge(live)
        if rematch := change.rematch:
            sequel = self._keep(LiveTable(rematch.before, self._scribe, self._on_commit))
            sequel.accept(rematch)

    def _hear(self, changed: Iterable[str]) -> None:
        """A table just used may be about to get a watcher, whose read this news has missed."""
        lately = self.clock.now() - 1
        for table_id in changed:
            if (live := self.loaded.get(table_id)) and (live.watchers or live.used_at > lately):
                self._behind.add(live)

    async def _catch_up(self, behind: list[LiveTable]) -> None:
        tables = {live.table_id: live for live in behind}
        with suppress(StoreUnavailable):  # the next poll finds them again
            positions = {table_id: len(live.log) for table_id, live in tables.items()}
            rows = await self._store.tables.rows_from(positions)
            for table_id, its_rows in groupby(rows, key=lambda row: row[0]):
                try:
                    tables[table_id].fold(its_rows)
                except Exception as error:
                    self.timekeeper.give_up(table_id, error)

    def _show_later_deadlines(self) -> None:
        for live in self.loaded.values():
            live.wake_watchers()

    async def poll(self) -> None:
        """Find what watchers have missed: a lost announcement, or an operator's command."""
        watched = [it for it in self.loaded.values() if it.watchers and not it.table.lobby.closed]
        heads = await self._store.tables.heads([live.table_id for live in watched])
        for live in watched:
            if heads.get(live.table_id, len(live.log)) >= len(live.log):
                self._behind.add(live)

    async def sweep(self) -> None:
        """Take charge of tables with something due that nobody is acting on.

        Among several nodes, the one in charge gets a head start. Alone, look ahead to be on time.
        """
        margin = -_HEAD_START_SECONDS if self._store.database.shared else _LOOK_AHEAD_SECONDS
        due = await self._store.tables.due_before(self.clock.now() + margin)
        orphans = [it for it in due if self.timekeeper.needs_sweeping(it, due[it])]
        for start in range(0, len(orphans), _SWEPT_AT_ONCE):
            await asyncio.gather(*map(self._adopt, orphans[start : start + _SWEPT_AT_ONCE]))

    async def _adopt(self, table_id: str) -> None:
        try:
            self.timekeeper.take_charge(await self.read(table_id))
        except StoreUnavailable:
            raise
        except Exception as error:
            self.timekeeper.give_up(table_id, error)

    async def drop_idle(self) -> None:
        now = self.clock.now()
        for live in list(self.loaded.values()):
            lobby = live.table.lobby
            patience = _IDLE_SECONDS_AFTER_RACE if lobby.result or lobby.closed else _IDLE_SECONDS
            if now - live.used_at > patience and not live.busy:
                del self.loaded[live.table_id]
                self.timekeeper.release(live.table_id)
        metrics.TABLES_LOADED.set(len(self.loaded))
