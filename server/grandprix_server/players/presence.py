"""Who is online through this node."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from grandprix_server.concurrency import SharedWork
from grandprix_server.storage import presence
from grandprix_server.storage.store import Store


class Presence:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._online: Counter[str] = Counter()
        self._stored: set[str] | None = None  # None: unknown
        self._returns = 0
        self._saves = SharedWork(self._save)

    @contextmanager
    def online(self, player_id: str) -> Iterator[None]:
        """Others see it after the next `save`."""
        self._online[player_id] += 1
        try:
            yield
        finally:
            self._online[player_id] -= 1
            if not self._online[player_id]:
                del self._online[player_id]
                self._saves.ask().cancel()  # nobody waits for this one

    async def save(self) -> None:
        await self._saves.ask()

    async def finish(self) -> None:
        await self._saves.finish()

    async def _save(self) -> None:
        health, online = self._store.health, set(self._online)
        stored = self._stored if self._returns == health.returns else None
        if stored != online:
            self._stored, self._returns = None, health.returns
            await self._store.database.write(
                lambda sql: presence.save(sql, health.node_id, stored, online)
            )
            self._stored = online
