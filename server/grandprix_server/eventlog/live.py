"""One log in memory, and the queue that its commands wait in.

The command at the head of the queue is decided against the state in memory. It ends in one of
three ways:

    a change    its row is durable, or it had nothing to add: the caller gets the change
    Stale       another writer's row came first: read that row, and decide again
    an error    the command refused, or the store failed: the caller gets the error
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

from grandprix_server.clock import Clock
from grandprix_server.concurrency import Then, outcome_of, spawn, spawn_then
from grandprix_server.eventlog.rows import Rows
from grandprix_server.storage.database import Row
from grandprix_server.storage.logs import LogRecords, Stale


class Decided(Protocol):
    """What a command writes its events in."""

    @property
    def position(self) -> int:
        """The log's length when the command was decided, and so the place of its row."""

    @property
    def is_empty(self) -> bool: ...


C = TypeVar("C", bound=Decided)


class LiveLog(ABC, Generic[C]):
    """It only ever holds committed rows. It may be behind the store, but never wrong."""

    def __init__(self, log_id: str, records: LogRecords, clock: Clock) -> None:
        self.log_id = log_id
        self.rows = Rows()
        self.watchers: dict[Callable[[], None], str | None] = {}
        """What to call when there is news, and whose watch it is."""
        self.used_at = clock.elapsed()
        self._records = records
        self._clock = clock
        self._queue: list[tuple[Callable[[C], None], Then[C]]] = []

    @property
    @abstractmethod
    def due_at(self) -> float | None:
        """When the server must next act by itself. None once the log has its last row."""

    @abstractmethod
    def _new_change(self) -> C:
        """An empty one, on the state in memory."""

    @abstractmethod
    def _commit(self, change: C, then: Then[C]) -> None:
        """Hand the change's row to the committer."""

    @abstractmethod
    def _apply(self, change: C) -> None:
        """Take the state from a committed change, and append its row."""

    @abstractmethod
    def _fold(self, row: bytes) -> None:
        """Work out the state from a row that another writer committed, and append the row."""

    @abstractmethod
    def _after_commit(self, change: C) -> None:
        """The node that commits a row takes charge of what is due next."""

    @property
    def busy(self) -> bool:
        return bool(self._queue or self.watchers)

    def submit(self, command: Callable[[C], None], reply: Then[C]) -> None:
        """Queue a command. `reply` gets its change once that is durable, or the error."""
        self._queue.append((command, reply))
        if len(self._queue) == 1:
            self._decide()

    async def run(self, command: Callable[[C], None]) -> C:
        return await outcome_of(lambda reply: self.submit(command, reply))

    def _decide(self) -> None:
        """Run the command at the head of the queue. Every way from here ends in `_conclude`."""
        change = self._new_change()
        try:
            self._queue[0][0](change)
            if change.is_empty:
                spawn_then(self._confirm(change), self._conclude)
            else:
                self._commit(change, self._conclude)
        except Exception as refusal:
            spawn_then(self._confirm(change, refusal), self._conclude)

    async def _confirm(self, change: C, refusal: Exception | None = None) -> C:
        """A refusal or a no-op appends nothing, so only a read can show that it is stale."""
        await self.catch_up()
        if change.position != len(self.rows):
            raise Stale
        if refusal:
            raise refusal
        return change

    def _conclude(self, outcome: C | Exception) -> None:
        if isinstance(outcome, Stale):
            spawn(self._decide_again())
            return
        try:
            if not isinstance(outcome, Exception) and not outcome.is_empty:
                self.accept(outcome)
        finally:  # whatever fails, the caller is answered and the queue moves on
            try:
                self._queue[0][1](outcome)
            finally:
                del self._queue[0]
                if self._queue:
                    self._decide()

    async def _decide_again(self) -> None:
        try:
            await self.catch_up()
        except Exception as error:
            self._conclude(error)
        else:
            self._decide()

    def accept(self, change: C) -> None:
        """Take in a change that this node has committed."""
        if change.position == len(self.rows):  # else a read of the store got here first
            self._apply(change)
            self.wake_watchers()
        self.used_at = self._clock.elapsed()
        self._after_commit(change)

    async def catch_up(self) -> None:
        self.fold(await self._records.rows_from({self.log_id: len(self.rows)}))

    def fold(self, rows: Iterable[Row]) -> None:
        """Take in rows read from the store, less those that have arrived meanwhile."""
        before = len(self.rows)
        for _, position, row in rows:
            if position > len(self.rows):
                raise ValueError(f"row {len(self.rows)} of {self.log_id} is missing")
            if position == len(self.rows):
                self._fold(row)
        if len(self.rows) > before:
            self.wake_watchers()

    def wake_watchers(self) -> None:
        for wake in self.watchers:
            wake()
