"""A node's tables: making them, and loading them from the store."""

from collections.abc import Iterable, Sequence
from functools import partial

from grandprix import v1 as pb
from grandprix_server import ids, metrics
from grandprix_server.clock import Clock
from grandprix_server.concurrency import outcome_of
from grandprix_server.errors import StoreUnavailable, TableNotFound, TableWrittenOff
from grandprix_server.eventlog.cache import LogCache
from grandprix_server.players.presence import THERE, Presence
from grandprix_server.settings import Settings
from grandprix_server.storage.records import Request, Setup
from grandprix_server.storage.store import Store
from grandprix_server.storage.write_off import is_write_off
from grandprix_server.tables import lifecycle, racing, seating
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
        self.presence = Presence(store, clock)
        self._node = Surroundings(
            store, clock, settings, self.presence, self.committer.commit, self._after_commit
        )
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
        lifecycle.report_mishaps(change)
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
        if not live.table.lobby.closed:
            await self.presence.read([live.place])
        return live

    async def read_many(self, table_ids: Sequence[str]) -> list[LiveTable]:
        """As `read`, and with who is there, less any table that is gone or damaged."""
        found = []
        for table_id in table_ids:
            try:
                found.append(await self.get(table_id))
            except StoreUnavailable:
                raise
            except Exception:  # one table mustn't spoil a listing; a call about it will tell
                continue
        if found and self._store.database.shared:
            await self._catch_up(found)
            await self.look_elsewhere(found)
        return found

    async def look_elsewhere(self, tables: Iterable[LiveTable]) -> None:
        """Find out whether the players who aren't at these tables here are through other nodes."""
        if self._store.database.shared:
            places = [live.place for live in tables if _has_player_missing(live)]
            if places:
                await self.presence.read(places)

    async def poll(self) -> None:
        await super().poll()
        await self.look_elsewhere(self.loaded.values())  # a node that dies announces nothing

    async def claim(self, live: LiveTable, player_id: str, number: int) -> Change:
        """A race is at stake, so it is judged on all that the store knows."""
        await live.catch_up()
        if 0 < live.absence(self.clock.now()).claimable_at <= self.clock.now() + 1:
            await self._store.health.beat()  # an outage that has just ended starts the count again
        await self.look_elsewhere([live])
        return await live.run(
            lambda it: racing.claim(it, player_id, number, live.absence(it.now).claimable_at)
        )

    def _idle_seconds(self, live: LiveTable) -> float:
        lobby = live.table.lobby
        return _IDLE_SECONDS_AFTER_RACE if lobby.result or lobby.closed else _IDLE_SECONDS

    async def drop_idle(self) -> None:
        await super().drop_idle()
        metrics.TABLES_LOADED.set(len(self.loaded))

    def _show_later_deadlines(self) -> None:
        for live in self.loaded.values():
            live.wake_watchers()


def _has_player_missing(live: LiveTable) -> bool:
    lobby, place = live.table.lobby, live.place
    return not lobby.closed and any(place.seen_here(each) < THERE for each in lobby.player_ids)
