"""Group commit: the rows of all logs that are ready share one transaction."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

import structlog

from grandprix_server import metrics
from grandprix_server.concurrency import Batcher, Then
from grandprix_server.errors import StoreUnavailable
from grandprix_server.storage.database import Transaction
from grandprix_server.storage.logs import Append, Spoiled, Stale, write_rows
from grandprix_server.storage.store import Store

log = structlog.get_logger()

A = TypeVar("A", bound=Append)
C = TypeVar("C")

_LARGEST_BATCH = 256
_LONGEST_GATHERING = 8  # pauses of a millisecond
_BUSY_SHARE = 0.65
_Waiting = tuple[A, C, Then[C]]


class Committer(Generic[A, C]):
    def __init__(
        self,
        store: Store,
        write_consequences: Callable[[Transaction, Sequence[A]], Awaitable[set[str]]],
    ) -> None:
        """`write_consequences` adds what must commit with the rows, and gives ids to announce."""
        self._store = store
        self._write_consequences = write_consequences
        self._batcher = Batcher(self._commit_all, self._gather)
        self._wall = self._cpu = 0.0

    def append(self, append: A, change: C, then: Then[C]) -> None:
        """`then` gets `change` once the row is durable, or an error.

        After a Conflict nothing was written. After any other error, the row may have been.
        """
        self._batcher.add((append, change, then))

    async def finish(self) -> None:
        await self._batcher.finish()

    async def _gather(self) -> None:
        """While the event loop has other work, waiting costs little and makes for fewer commits."""
        for _ in range(_LONGEST_GATHERING):
            wall, cpu = time.monotonic(), time.thread_time()
            busy = cpu - self._cpu > _BUSY_SHARE * (wall - self._wall)
            self._wall, self._cpu = wall, cpu
            if not busy:
                return
            await asyncio.sleep(0.001)

    async def _commit_all(self, waiting: list[_Waiting[A, C]]) -> None:
        while waiting:
            batch: dict[str, _Waiting[A, C]] = {}
            later = []
            for entry in waiting:
                if len(batch) == _LARGEST_BATCH or entry[0].log_id in batch:
                    later.append(entry)
                else:
                    batch[entry[0].log_id] = entry
            await self._commit(batch)
            waiting = later

    async def _commit(self, batch: dict[str, _Waiting[A, C]]) -> None:
        started = time.perf_counter()
        while batch:
            try:
                written, news = await self._write([batch[log_id][0] for log_id in sorted(batch)])
            except Spoiled as spoiled:
                _tell(batch.pop(spoiled.log_id), spoiled.conflict)
                continue
            except Exception as error:
                await self._fail(batch, error)
                return
            metrics.COMMIT_SECONDS.observe(time.perf_counter() - started)
            metrics.COMMIT_BATCH.observe(len(batch))
            for log_id, entry in batch.items():
                _tell(entry, entry[1] if log_id in written else Stale())
            self._store.tell(news)
            return

    async def _write(self, appends: list[A]) -> tuple[set[str], set[str]]:
        """Every node takes the logs in the order of their ids, so none waits in a circle."""

        async def write(sql: Transaction) -> tuple[set[str], set[str]]:
            written = await write_rows(sql, appends)
            news = await self._write_consequences(sql, [a for a in appends if a.log_id in written])
            await sql.announce((*written, *news))
            return written, news

        return await self._store.database.write(write)

    async def _fail(self, batch: dict[str, _Waiting[A, C]], error: Exception) -> None:
        if isinstance(error, StoreUnavailable):
            self._store.health.fail(error)
        elif len(batch) > 1:  # one log's fault must not fail the others: find it
            for log_id, entry in batch.items():
                await self._commit({log_id: entry})
            return
        for entry in batch.values():
            _tell(entry, error)


def _tell(entry: _Waiting[A, C], outcome: C | Exception) -> None:
    try:
        entry[2](outcome)
    except Exception:  # the batch's other logs must still be told
        log.exception("a table failed after its commit", table_id=entry[0].log_id)
