"""FindMatch: a pool for each set of options, with at most one table waiting in each."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial

from grandprix import v1 as pb
from grandprix_server.concurrency import Locks
from grandprix_server.errors import CallError, StoreUnavailable
from grandprix_server.storage.database import Row
from grandprix_server.storage.records import Conflict, Request
from grandprix_server.storage.store import Store
from grandprix_server.tables import seating
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.lobby import Occupant
from grandprix_server.tables.registry import Tables
from grandprix_server.tables.table import GRACE_SECONDS

LAPSE_SECONDS = 30
_NO_LONGER_WAITING = (pb.ERROR_REASON_TABLE_FULL, pb.ERROR_REASON_WRONG_PHASE)

Room = Callable[[bool], AbstractAsyncContextManager[None]]
"""Holds room for one more table of the player's (True: a new table), or refuses."""


class Matchmaker:
    def __init__(self, store: Store, tables: Tables) -> None:
        self._records = store.tables
        self._health = store.health
        self._tables = tables
        self._clock = tables.clock
        self._pools = Locks()  # the store's unique index settles it; this spares the retries

    async def find(
        self, player: Occupant, options: pb.TableOptions, room: Room, request: Request | None
    ) -> LiveTable:
        """Raises Conflict if the pool's table changed meanwhile: ask again."""
        pool = hashlib.sha256(options.SerializeToString(deterministic=True)).hexdigest()
        async with self._pools.hold([pool]):
            if table_id := await self._records.waiting_in_pool(pool):
                return await self._join(table_id, player, request, room)
            async with room(True):
                setup = seating.new_setup(options, creator_id="", pool=pool)
                return await self._tables.create(setup, options, [player], request)

    async def _join(
        self, table_id: str, player: Occupant, request: Request | None, room: Room
    ) -> LiveTable:
        live = await self._tables.read(table_id)
        seated = live.table.lobby.seat_of(player.player_id) is not None
        if seated:
            live.watched_at[player.player_id] = self._clock.now()
        await self._review(await self._records.match_seats(table_id))
        if live.table.lobby.closed:
            raise Conflict("the last seat lapsed")
        try:
            async with nullcontext() if seated else room(False):
                await live.run(partial(seating.join, player=player), request)
        except CallError as error:
            if error.reason in _NO_LONGER_WAITING:
                raise Conflict("the table is no longer waiting") from error
            raise
        return live

    async def lapse_unwatched(self) -> None:
        """After an outage, players have time to come back, unless someone wants a match first."""
        just_back = self._clock.now() < self._health.recovered_at + GRACE_SECONDS
        await self._review(await self._records.match_seats(), spare=just_back)

    async def _review(self, match_seats: Sequence[Row], *, spare: bool = False) -> None:
        """Tell the store which seats this node sees watched, and free those that none does."""
        now, watched = self._clock.now(), []
        for table_id, player_id, stored in match_seats:
            here = self._watched_at(table_id, player_id, now)
            if max(here, stored) < now - LAPSE_SECONDS and not spare:
                await self._lapse(table_id, player_id, now - LAPSE_SECONDS)
            elif here > stored + 1:
                watched.append((table_id, player_id, here))
        if watched:
            await self._records.mark_watched(watched)

    def _watched_at(self, table_id: str, player_id: str, now: float) -> float:
        if not (live := self._tables.loaded.get(table_id)):
            return 0
        return now if player_id in live.watchers.values() else live.watched_at.get(player_id, 0)

    async def _lapse(self, table_id: str, player_id: str, unwatched_since: float) -> None:
        try:
            live = await self._tables.get(table_id)
            await live.run(lambda change: seating.lapse(change, player_id, unwatched_since))
        except StoreUnavailable:
            raise
        except Exception as error:
            self._tables.timekeeper.give_up(table_id, error)
