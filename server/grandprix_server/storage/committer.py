"""Group commit: the appends of all tables that are ready share one transaction."""

import asyncio
import time
from collections.abc import Callable, Iterable

import structlog

from grandprix_server import metrics
from grandprix_server.concurrency import Batcher, Then
from grandprix_server.errors import StoreUnavailable
from grandprix_server.storage.appends import Spoiled, write_batch
from grandprix_server.storage.database import Database
from grandprix_server.storage.records import Append, Conflict

log = structlog.get_logger()

_LARGEST_BATCH = 256
_LONGEST_GATHERING = 8  # pauses of a millisecond
_BUSY_SHARE = 0.65
_Waiting = tuple[Append, Then[None]]


class Committer:
    def __init__(
        self,
        database: Database,
        on_news: Callable[[Iterable[str]], None],
        on_failure: Callable[[StoreUnavailable], None],
    ) -> None:
        self._database = database
        self._on_news = on_news
        self._on_failure = on_failure
        self._batcher = Batcher(self._commit_all, self._gather)
        self._wall = self._cpu = 0.0

    def append(self, append: Append, then: Then[None]) -> None:
        """None means durable. After Conflict nothing was written; after other errors, maybe."""
        self._batcher.add((append, then))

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

    async def _commit_all(self, waiting: list[_Waiting]) -> None:
        while waiting:
            batch: dict[str, _Waiting] = {}
            later = []
            for entry in waiting:
                if len(batch) == _LARGEST_BATCH or entry[0].table_id in batch:
                    later.append(entry)
                else:
                    batch[entry[0].table_id] = entry
            await self._commit(batch)
            waiting = later

    async def _commit(self, batch: dict[str, _Waiting]) -> None:
        started = time.perf_counter()
        while batch:
            try:
                written, players = await self._write([append for append, _ in batch.values()])
            except Spoiled as spoiled:
                _tell(batch.pop(spoiled.table_id), Conflict(spoiled.__cause__))
                continue
            except Exception as error:
                await self._fail(batch, error)
                return
            metrics.COMMIT_SECONDS.observe(time.perf_counter() - started)
            metrics.COMMIT_BATCH.observe(len(batch))
            for table_id, entry in batch.items():
                _tell(entry, None if table_id in written else Conflict("position taken"))
            self._on_news(players)
            return

    async def _write(self, appends: list[Append]) -> tuple[set[str], set[str]]:
        return await self._database.write(lambda sql: write_batch(sql, appends))

    async def _fail(self, batch: dict[str, _Waiting], error: Exception) -> None:
        if isinstance(error, StoreUnavailable):
            self._on_failure(error)
        elif len(batch) > 1:  # one table's fault must not fail the others: find it
            for table_id, entry in batch.items():
                await self._commit({table_id: entry})
            return
        for entry in batch.values():
            _tell(entry, error)


def _tell(entry: _Waiting, outcome: Exception | None) -> None:
    append, then = entry
    try:
        then(outcome)
    except Exception:  # the batch's other tables must still be told
        log.exception("a table failed after its commit", table_id=append.table_id)
