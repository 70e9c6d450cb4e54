"""Acting on a log when something falls due.

The node that commits a row takes charge of whatever is due next. If it dies, or lets the log leave
memory, `LogCache.sweep` finds the log again. Two nodes may both try; the log's key lets one
succeed.
"""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from grandprix_server.clock import Clock
from grandprix_server.errors import StoreUnavailable
from grandprix_server.eventlog.live import LiveLog

L = TypeVar("L", bound=LiveLog[Any])

_REST_AFTER_FAULT = 30


@dataclass(slots=True)
class _Charge:
    position: int
    """The log's length when this node took charge. Any more, and another node has."""
    timer: asyncio.TimerHandle | None = None
    rings_at: float = 0


class Scheduler(ABC, Generic[L]):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._charges: dict[str, _Charge] = {}
        self._resting: dict[str, float] = {}
        self._stopped = False

    @abstractmethod
    def _act(self, live: L, due_at: float) -> None:
        """Submit the command that is due. After a no-op `carry_on`, after a failure `give_up`."""

    @abstractmethod
    def _report_fault(self, log_id: str, error: Exception) -> None: ...

    def take_charge(self, live: L) -> None:
        due_at = live.due_at
        if due_at is None or self._stopped:
            self.release(live.log_id)
            return
        charge = self._charges.get(live.log_id)
        if charge is None:
            charge = self._charges[live.log_id] = _Charge(0)
        charge.position = len(live.rows)
        if charge.timer and charge.rings_at <= due_at:
            return  # cheaper to ring early once than to set a timer at every move
        if charge.timer:
            charge.timer.cancel()
            charge.timer = None
        if due_at > self._clock.now() + 0.001:  # an event's time may be rounded up
            charge.rings_at = due_at
            charge.timer = self._clock.call_at(due_at, lambda: self._ring(live))
        else:
            self._act(live, due_at)

    def needs_sweeping(self, log_id: str, last_position: int) -> bool:
        charge = self._charges.get(log_id)
        if charge and charge.position > last_position:
            return False
        if log_id in self._resting and self._resting[log_id] > self._clock.elapsed():
            return False
        self._resting.pop(log_id, None)
        return True

    def release(self, log_id: str) -> None:
        if (charge := self._charges.pop(log_id, None)) and charge.timer:
            charge.timer.cancel()

    def give_up(self, log_id: str, error: Exception) -> None:
        """Leave the log to a later sweep: the next, or for a faulty log one after a rest."""
        self.release(log_id)
        if not isinstance(error, StoreUnavailable):
            self._resting[log_id] = self._clock.elapsed() + _REST_AFTER_FAULT
            self._report_fault(log_id, error)

    def stop(self) -> None:
        self._stopped = True
        for log_id in list(self._charges):
            self.release(log_id)

    def _ring(self, live: L) -> None:
        if charge := self._charges.get(live.log_id):
            charge.timer = None
        self.carry_on(live)

    def carry_on(self, live: L) -> None:
        """Look again at what is due, unless another node has taken charge."""
        charge = self._charges.get(live.log_id)
        if charge and charge.position == len(live.rows):
            self.take_charge(live)
        else:
            self.release(live.log_id)
