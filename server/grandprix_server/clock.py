"""The one source of game time, so that a test can skip ahead instead of sleeping."""

import asyncio
import time
from collections.abc import Callable
from functools import lru_cache

from google.protobuf.duration_pb2 import Duration
from google.protobuf.timestamp_pb2 import Timestamp

_MILLISECONDS = [Timestamp(nanos=each * 1_000_000).SerializeToString() for each in range(1000)]


class Clock:
    def now(self) -> float:
        """Seconds since the epoch."""
        return time.time()

    def elapsed(self) -> float:
        """Seconds since some fixed moment, for intervals. The wall clock has no say in it."""
        return time.monotonic()

    def call_at(self, when: float, callback: Callable[[], None]) -> asyncio.TimerHandle:
        return asyncio.get_running_loop().call_later(when - self.now(), callback)

    async def sleep(self, seconds: float) -> None:
        woken = asyncio.Event()
        timer = self.call_at(self.now() + seconds, woken.set)
        try:
            await woken.wait()
        finally:
            timer.cancel()


def set_time(field: Timestamp, when: float) -> None:
    """To the millisecond."""
    field.seconds, milliseconds = divmod(round(when * 1000), 1000)
    field.nanos = milliseconds * 1_000_000


def serialised_time(when: float) -> bytes:
    """A Timestamp, to the millisecond."""
    seconds, milliseconds = divmod(round(when * 1000), 1000)
    return _whole_seconds(seconds) + _MILLISECONDS[milliseconds]


@lru_cache(256)
def _whole_seconds(seconds: int) -> bytes:
    return Timestamp(seconds=seconds).SerializeToString()


def seconds_of(value: Timestamp | Duration) -> float:
    return value.seconds + value.nanos / 1e9


def duration_of(seconds: float) -> Duration:
    whole, microseconds = divmod(round(seconds * 1e6), 1_000_000)
    return Duration(seconds=whole, nanos=microseconds * 1000)
