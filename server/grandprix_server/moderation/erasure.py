"""Carrying out erasures: a deleted player leaves their tables, and earlier names leave the logs.

The change to the account stores an erasure, and any node may then work on it. Every step is safe
to repeat, so after a crash the next server simply goes on.
"""

import asyncio
from contextlib import suppress
from functools import partial

import structlog

from grandprix import v1 as pb
from grandprix_server.errors import StoreUnavailable
from grandprix_server.storage import erasures
from grandprix_server.storage.listings import AFTER_EVERY_ID
from grandprix_server.storage.logs import Stale
from grandprix_server.storage.store import Store
from grandprix_server.storage.tournaments import Locked
from grandprix_server.tables import lifecycle, racing, rematch, seating
from grandprix_server.tables.change import Change
from grandprix_server.tables.registry import Tables
from grandprix_server.tournaments import lifecycle as tournament_lifecycle

log = structlog.get_logger()

WAIT_SECONDS = 3
"""How long a call waits for its erasure: less than clients wait for an answer."""
_PAUSE_SECONDS = 0.01  # between batches, for the moves
_AT_ONCE = 16


class Erasures:
    def __init__(self, store: Store, tables: Tables) -> None:
        self._store = store
        self._tables = tables
        self._running: dict[str, asyncio.Task[bool]] = {}

    async def wait_for(self, player_id: str) -> bool:
        """False if the player's erasure needs longer, and goes on by itself."""
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while await erasures.find(self._store.database, player_id):
                    task = self._start(player_id)
                    await asyncio.wait([task])
                    if task.cancelled() or not task.result():
                        return False
                return True
        return False

    async def resume(self) -> None:
        """Take up those that a crash, a failure or another process has left."""
        for player_id in await erasures.oldest(self._store.database, _AT_ONCE):
            self._start(player_id)

    def stop(self) -> None:
        for task in self._running.values():
            task.cancel()

    def _start(self, player_id: str) -> asyncio.Task[bool]:
        if player_id not in self._running:
            self._running[player_id] = asyncio.create_task(self._try(player_id))
        return self._running[player_id]

    async def _try(self, player_id: str) -> bool:
        try:
            await self.finish(player_id)
        except StoreUnavailable:
            return False
        except Exception:
            log.exception("an erasure failed", player_id=player_id)
            return False
        finally:
            del self._running[player_id]
        log.info("erasure finished", player_id=player_id)
        return True

    async def finish(self, player_id: str) -> None:
        """However long it takes."""
        withdrawn = None
        while erasure := await erasures.find(self._store.database, player_id):
            if erasure.deleted and erasure != withdrawn:
                await self._withdraw(player_id)
                withdrawn = erasure
            with suppress(Stale):
                batch = partial(erasures.advance, erasure=erasure)
                self._store.tell(await self._store.players.write(batch))
            await asyncio.sleep(_PAUSE_SECONDS)

    async def _withdraw(self, player_id: str) -> None:
        """From everything that a deleted player is still part of."""
        records, now = self._store.tournaments, self._tables.clock.now()
        phases, before = (pb.PHASE_WAITING, pb.PHASE_RACING), AFTER_EVERY_ID
        while page := await records.page(phases, player_id, before, _AT_ONCE):
            for before in (it.tournament_id for it in page):
                await records.change(before, partial(_drop_out, player_id=player_id, now=now))
        table_ids = await erasures.open_tables_of(self._store.database, player_id)
        for start in range(0, len(table_ids), _AT_ONCE):
            some = table_ids[start : start + _AT_ONCE]
            await asyncio.gather(*(self._withdraw_from(it, player_id) for it in some))

    async def _withdraw_from(self, table_id: str, player_id: str) -> None:
        try:
            live = await self._tables.get(table_id)
            while not (await live.run(partial(_step_out, player_id=player_id))).is_empty:
                pass
        except StoreUnavailable:
            raise
        except Exception as error:  # a damaged table mustn't stop the erasure
            self._tables.timekeeper.give_up(table_id, error)


async def _drop_out(locked: Locked, player_id: str, now: float) -> None:
    """A tournament that waits for its organizer's word would wait in vain."""
    it = locked.tournament
    if not it.is_over:
        await tournament_lifecycle.leave(locked, player_id, now)
    if it.organizer_id == player_id and it.phase == pb.PHASE_WAITING and not it.next_round_at:
        await tournament_lifecycle.cancel(locked, now)


def _step_out(change: Change, player_id: str) -> None:
    """The command for whatever the player has yet to give up at a table."""
    lobby = change.table.lobby
    seated = lobby.seat_of(player_id) is not None
    if lobby.closed:
        return
    if lobby.phase == pb.PHASE_WAITING:
        if seated or player_id in lobby.reserved:
            seating.leave(change, player_id)
        elif player_id == lobby.setup.creator_id and not lobby.player_ids:
            lifecycle.close(change, pb.CLOSE_REASON_CANCELLED)
    elif seated and lobby.phase == pb.PHASE_RACING:
        racing.resign(change, player_id)
    elif seated:
        rematch.answer(change, player_id, accept=False)
