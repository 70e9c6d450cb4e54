"""Open streams: waking them, their heartbeats, and ending them from outside."""

import asyncio
import math
import random
from collections.abc import Iterator
from contextlib import contextmanager

from grandprix_server import metrics
from grandprix_server.api.call import Call
from grandprix_server.api.limits import Limits
from grandprix_server.clock import Clock
from grandprix_server.errors import CallError, ShuttingDown
from grandprix_server.players.sessions import Sessions

_QUIET_SECONDS = (12, 13.5)  # under the promised 15 s; a range, so that they don't all coincide
_STALLED_SECONDS = 5


class Stream:
    """Its one writer loops: send what is ready, then `wait`."""

    __slots__ = ("_clock", "_error", "_loop", "_rung", "_waiter", "call", "quiet_limit", "sent_at")

    def __init__(self, call: Call, clock: Clock, heartbeats: bool) -> None:
        self.call = call
        self.sent_at = clock.elapsed()
        self.quiet_limit = random.uniform(*_QUIET_SECONDS) if heartbeats else math.inf
        self._clock = clock
        self._loop = asyncio.get_running_loop()  # a system call each time, before Python 3.12
        self._rung = False
        self._error: CallError | None = None
        self._waiter: asyncio.Future[None] | None = None

    @property
    def writing(self) -> bool:
        return self._waiter is None

    def ring(self, _source: object = None) -> None:
        self._rung = True
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def end(self, error: CallError) -> None:
        self._error = error
        self.ring()

    async def wait(self) -> None:
        """Until rung, if it hasn't been since the last wait. Raises what ended the stream."""
        if not self._rung:
            self._waiter = self._loop.create_future()
            try:
                await self._waiter
            finally:
                self._waiter = None
        self._rung = False
        self.check()

    def check(self) -> None:
        if self._error:
            raise self._error

    def should_send(self, *, news: bool) -> bool:
        """With news, or when a heartbeat is due."""
        now = self._clock.elapsed()
        if news or now - self.sent_at >= self.quiet_limit:
            self.sent_at = now
            return True
        return False


class Streams:
    def __init__(self, clock: Clock, limits: Limits) -> None:
        self.open: set[Stream] = set()
        self.closing = False
        self._clock = clock
        self._limits = limits

    @contextmanager
    def opening(self, call: Call, *, heartbeats: bool = True) -> Iterator[Stream]:
        if self.closing:
            raise ShuttingDown
        holding = self._limits.hold_stream(call.viewer_id, call.address)
        stream = Stream(call, self._clock, heartbeats)
        self.open.add(stream)
        metrics.STREAMS.inc()
        try:
            yield stream
        finally:
            metrics.STREAMS.dec()
            self.open.remove(stream)
            holding.release()

    def end_all(self, error: CallError) -> None:
        for stream in self.open:
            stream.end(CallError(error.reason, error.message))  # each gets its own traceback

    async def end_revoked(self, sessions: Sessions, player_ids: set[str]) -> None:
        """Those of these players' streams whose token no longer works."""
        for stream in [it for it in self.open if it.call.viewer_id in player_ids]:
            try:
                if stream.call.token_hash not in sessions.known:
                    await sessions.look_up(stream.call.token_hash)
            except CallError as error:
                stream.end(error)

    async def wake_the_quiet(self) -> None:
        now, stalled = self._clock.elapsed(), 0
        for stream in self.open:
            quiet = now - stream.sent_at
            if stream.writing:
                stalled += quiet > _STALLED_SECONDS
            elif quiet >= stream.quiet_limit:
                stream.ring()
        metrics.STREAMS_STALLED.set(stalled)
