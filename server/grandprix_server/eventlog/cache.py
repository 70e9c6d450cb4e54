"""The logs in memory: loaded on first use, kept in step with the store, dropped when idle."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from typing import Generic

from grandprix_server.clock import Clock
from grandprix_server.concurrency import Batcher
from grandprix_server.errors import StoreUnavailable
from grandprix_server.eventlog.scheduler import L, Scheduler
from grandprix_server.storage.store import Store

_HEAD_START_SECONDS = 1
_LOOK_AHEAD_SECONDS = 1.5
_SWEPT_AT_ONCE = 16


class LogCache(ABC, Generic[L]):
    def __init__(self, store: Store, clock: Clock, scheduler: Scheduler[L]) -> None:
        self.loaded: dict[str, L] = {}
        self.clock = clock
        self._store = store
        self._scheduler = scheduler
        self._behind = Batcher(self._catch_up)
        store.subscribe(self._hear)

    @abstractmethod
    async def _load(self, log_id: str) -> L:
        """Read a log from the store and fold it, or raise."""

    @abstractmethod
    def _idle_seconds(self, live: L) -> float:
        """How long the log stays in memory unused."""

    async def get(self, log_id: str) -> L:
        """It may be behind the store: enough to submit a command to, not to read from."""
        live = self.loaded.get(log_id) or self._keep(await self._load(log_id))
        live.used_at = self.clock.elapsed()
        return live

    async def read(self, log_id: str) -> L:
        """With everything that was committed before this call."""
        while True:
            live = await self.get(log_id)
            await live.catch_up()
            if self.loaded.get(log_id) is live:  # else it was dropped, and would hear no news
                return live

    def _keep(self, live: L) -> L:
        """Someone may have loaded the same log meanwhile. There is only ever one."""
        return self.loaded.setdefault(live.log_id, live)

    def _hear(self, changed: Iterable[str]) -> None:
        """A log just used may be about to get a watcher, whose read this news has missed."""
        lately = self.clock.elapsed() - 1
        for log_id in changed:
            if (live := self.loaded.get(log_id)) and (live.watchers or live.used_at > lately):
                self._behind.add(live)

    async def _catch_up(self, behind: list[L]) -> None:
        logs = {live.log_id: live for live in behind}
        with suppress(StoreUnavailable):  # the next poll finds them again
            positions = {log_id: len(live.rows) for log_id, live in logs.items()}
            rows = await self._store.logs.rows_from(positions)
            for log_id, its_rows in groupby(rows, key=lambda row: row[0]):
                try:
                    logs[log_id].fold(its_rows)
                except Exception as error:
                    self._scheduler.give_up(log_id, error)

    async def poll(self) -> None:
        """Find what watchers have missed: a lost announcement, or an operator's command."""
        watched = [it for it in self.loaded.values() if it.watchers and it.due_at is not None]
        heads = await self._store.logs.heads([live.log_id for live in watched])
        for live in watched:
            if heads.get(live.log_id, len(live.rows)) >= len(live.rows):
                self._behind.add(live)

    async def sweep(self) -> None:
        """Take charge of logs with something due that nobody is acting on.

        Among several nodes, the one in charge gets a head start. Alone, look ahead to be on time.
        """
        margin = -_HEAD_START_SECONDS if self._store.database.shared else _LOOK_AHEAD_SECONDS
        due = await self._store.logs.due_before(self.clock.now() + margin)
        orphans = [it for it in due if self._scheduler.needs_sweeping(it, due[it])]
        for start in range(0, len(orphans), _SWEPT_AT_ONCE):
            await asyncio.gather(*map(self._adopt, orphans[start : start + _SWEPT_AT_ONCE]))

    async def _adopt(self, log_id: str) -> None:
        try:
            self._scheduler.take_charge(await self.read(log_id))
        except StoreUnavailable:
            raise
        except Exception as error:
            self._scheduler.give_up(log_id, error)

    async def drop_idle(self) -> None:
        now = self.clock.elapsed()
        for live in list(self.loaded.values()):
            if now - live.used_at > self._idle_seconds(live) and not live.busy:
                del self.loaded[live.log_id]
                self._scheduler.release(live.log_id)
