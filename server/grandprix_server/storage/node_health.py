"""A node's heartbeat in the store. It tells whether the store works, when the last outage
ended, and who is online.

Beats are in real time, not the game's clock: they measure the machines.
"""

import time
from collections import Counter
from collections.abc import Callable

import structlog

from grandprix_server.clock import Clock
from grandprix_server.concurrency import SharedWork
from grandprix_server.errors import StoreUnavailable
from grandprix_server.ids import new_id
from grandprix_server.storage.database import Database, Transaction

log = structlog.get_logger()

OUTAGE_SECONDS = 3
"""If no node has beaten for this long, nobody could have moved."""
_STALLED_SECONDS = OUTAGE_SECONDS - 1  # a stall may begin a second before the beat that meets it
ALIVE_SECONDS = 5
_FORGOTTEN_SECONDS = 60


class NodeHealth:
    def __init__(self, database: Database, clock: Clock) -> None:
        self.healthy = False
        self.recovered_at = clock.now()
        """When the last outage ended. A node's start, or its return to the store, counts as one."""
        self.on_recovery: Callable[[], None] = lambda: None
        self._failed = self._stalled = False
        self._database = database
        self._clock = clock
        self._node_id = new_id("n")
        self._online: Counter[str] = Counter()
        self._stored_online: set[str] | None = None  # None: unknown, so write it all again
        self._beats = SharedWork(self._beat_until_prompt)

    async def beat(self) -> None:
        """Returns after a beat that began after this call. Callers share beats."""
        await self._beats.ask()

    def fail(self, error: StoreUnavailable) -> None:
        if self.healthy:
            log.error("the store is unavailable", cause=error.cause)
        self.healthy, self._failed, self._stored_online = False, True, None

    def arrive(self, player_id: str) -> None:
        """Online from the next beat."""
        self._online[player_id] += 1

    def depart(self, player_id: str) -> None:
        self._online[player_id] -= 1
        if not self._online[player_id]:
            del self._online[player_id]
            self._beats.ask().cancel()  # nobody waits for this beat

    async def finish(self) -> None:
        await self._beats.finish()

    async def _beat_until_prompt(self) -> None:
        try:
            await self._beat()
            while self._stalled:
                await self._beat()
        except StoreUnavailable as error:
            self.fail(error)
            raise

    async def _beat(self) -> None:
        """One that stalls has met an outage, whose end the next one records."""
        started, online = time.monotonic(), set(self._online)
        recovered_at = await self._database.write(lambda sql: self._write(sql, online))
        if self._failed:
            log.info("the store is back")
        self.healthy, self._failed, self._stored_online = True, False, online
        if recovered_at != self.recovered_at:
            self.recovered_at = recovered_at
            self.on_recovery()
        self._stalled = time.monotonic() - started > _STALLED_SECONDS

    async def _write(self, sql: Transaction, online: set[str]) -> float:
        now, stored = time.time(), self._stored_online
        nodes = await sql.run("SELECT node_id, beat_at, recovered_at FROM nodes")
        beats = {node_id: beat_at for node_id, beat_at, _ in nodes}
        recovered_at: float = max((row[2] for row in nodes), default=0)
        unserved = now - max(beats.values(), default=0) > OUTAGE_SECONDS
        # A time in the future, from a wrong clock, would be handed on and hold every deadline.
        if not self.healthy or self._stalled or unserved or recovered_at > self._clock.now():
            recovered_at = self._clock.now()
        await sql.run(
            "INSERT INTO nodes VALUES ($1, $2, $3) ON CONFLICT (node_id) "
            "DO UPDATE SET beat_at = excluded.beat_at, recovered_at = excluded.recovered_at",
            self._node_id,
            now,
            recovered_at,
        )

        patience = _FORGOTTEN_SECONDS if self._database.shared else 0
        gone = [node for node in beats if node != self._node_id and now - beats[node] > patience]
        await sql.run_each("DELETE FROM nodes WHERE node_id = $1", [(node,) for node in gone])
        if stored is None or now - beats.get(self._node_id, 0) > ALIVE_SECONDS:
            gone, stored = [*gone, self._node_id], set()
        await sql.run_each("DELETE FROM presence WHERE node_id = $1", [(node,) for node in gone])
        await sql.run_each(
            "DELETE FROM presence WHERE player_id = $1 AND node_id = $2",
            [(player_id, self._node_id) for player_id in stored - online],
        )
        await sql.run_each(
            "INSERT INTO presence VALUES ($1, $2) ON CONFLICT DO NOTHING",
            [(player_id, self._node_id) for player_id in online - stored],
        )
        return recovered_at
