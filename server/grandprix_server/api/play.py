"""One Play stream: a task reads requests, and the one writer batches whatever is ready."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from functools import partial

from grandprix import v1 as pb
from grandprix_server import encoding, metrics
from grandprix_server.api import moves, validation
from grandprix_server.api.access import Access, Watch
from grandprix_server.api.call import Call
from grandprix_server.api.gate import explain
from grandprix_server.api.limits import Limits
from grandprix_server.api.methods import Cost
from grandprix_server.api.streams import Stream, Streams
from grandprix_server.api.turns import Turn
from grandprix_server.clock import duration_of
from grandprix_server.errors import LimitExceeded
from grandprix_server.tables.change import Change
from grandprix_server.tables.feed import Feed

_UNANSWERED = 512
"""Moves and failures that the client hasn't been sent, past which reading stops."""
_FULL_BYTES = 1 << 20
"""A response takes no more updates past this, which leaves it far under gRPC's 4 MB."""
_LONGEST_ECHO = 128
_HEARTBEAT = pb.PlayResponse(heartbeat=True).SerializeToString()


class PlaySession:
    _stream: Stream

    def __init__(self, call: Call, access: Access, limits: Limits) -> None:
        self._call = call
        self._access = access
        self._limits = limits
        self._watches: dict[str, Watch] = {}
        self._news: dict[str, Feed] = {}
        self._catching_up: dict[str, Turn] = {}  # watches whose first update is yet to be made
        self._answers: list[bytes] = []  # waiting to be sent
        self._deciding = 0  # moves waiting for an answer
        self._room = asyncio.Event()
        self._pause = 0.0

    async def serve(
        self, streams: Streams, requests: AsyncIterator[pb.PlayRequest]
    ) -> AsyncGenerator[bytes]:
        with streams.opening(self._call) as self._stream:
            reader = asyncio.create_task(self._read(requests))
            reader.add_done_callback(self._stream.ring)
            try:
                while not reader.done() or self._deciding or self._answers or self._news:
                    await self._stream.wait()
                    response = self._collect()
                    if self._stream.should_send(news=bool(response)):
                        yield response or _HEARTBEAT
                reader.result()
            finally:
                if not reader.cancel() and not reader.cancelled():
                    reader.exception()  # seen, or asyncio would log it
                for table_id in list(self._watches):
                    self._unwatch(table_id)

    def _collect(self) -> bytes:
        parts, size = [], 0
        while self._news and size < _FULL_BYTES:
            table_id = next(iter(self._news))
            feed = self._news.pop(table_id)
            if table_id in self._catching_up:
                with self._catching_up.pop(table_id):
                    update = feed.take()
                self._limits.pay_for_response(self._call, len(update or b""))
            else:
                update = feed.take()
            if update:
                parts.append(encoding.play_update(update))
                size += len(update)
            if feed.ended:
                self._unwatch(table_id)
        if self._news:
            self._stream.ring()
        if self._answers:
            parts += self._answers
            self._answers.clear()
            self._room.set()
        return b"".join(parts)

    async def _read(self, requests: AsyncIterator[pb.PlayRequest]) -> None:
        async for request in requests:
            # Lists are quicker to go through than protobuf's own containers.
            unwatches, watches, asks = request.unwatches[:], request.watches[:], request.moves[:]
            if not (unwatches or watches or asks):
                await self._waste()
            for table_id in unwatches:
                if table_id not in self._watches:
                    await self._waste()
                self._unwatch(table_id)
            for watch in watches:
                await self._wait_to_read()
                await self._watch(watch)
            for ask in asks:
                await self._wait_to_read()
                await self._move(ask)

    async def _wait_to_read(self) -> None:
        """Past the rate limit, or with too many answers unsent, reading pauses."""
        if self._pause:
            pause, self._pause = self._pause, 0
            await asyncio.sleep(pause)
        while self._deciding + len(self._answers) >= _UNANSWERED:
            self._room.clear()
            await self._room.wait()
        self._stream.check()  # the writer may be stuck, and not see that the token is revoked

    async def _waste(self) -> None:
        """What does nothing costs a call too, or it would be a way round the rate limit."""
        with suppress(LimitExceeded):
            self._pay(Cost.CALL)
        await self._wait_to_read()

    def _pay(self, cost: Cost) -> None:
        try:
            self._limits.pay_for_call(self._call, cost)
        except LimitExceeded as refusal:
            self._pause = refusal.retry_after or 0
            raise

    async def _watch(self, ask: pb.Watch) -> None:
        self._unwatch(ask.table_id)
        try:
            self._pay(Cost.FOLLOW)
            validation.table_id(ask.table_id)
            turn = await self._limits.take_turn(self._call, Cost.FOLLOW)
            watch = await turn.timing(self._access.watch(self._call, ask, self._on_news))
        except Exception as error:
            self._fail(ask.table_id, 0, error)
            return
        self._watches[ask.table_id] = watch
        self._catching_up[ask.table_id] = turn
        self._on_news(watch.feed)

    def _unwatch(self, table_id: str) -> None:
        if watch := self._watches.pop(table_id, None):
            watch.close()
            self._news.pop(table_id, None)
            self._catching_up.pop(table_id, None)

    def _on_news(self, feed: Feed) -> None:
        if feed.live.table_id in self._watches:  # else it is still opening
            self._news[feed.live.table_id] = feed
            self._stream.ring()

    async def _move(self, ask: pb.SubmitMoveRequest) -> None:
        table_id = ask.table_id
        answer = partial(self._answer, table_id, ask.decision)
        self._deciding += 1
        try:
            self._pay(Cost.MOVE)
            command = moves.command_for(self._call, ask)
            live = await self._access.for_move(self._call, table_id)
        except Exception as error:
            answer(error)
        else:
            live.submit(command, answer)

    def _answer(self, table_id: str, decision: int, outcome: Change | Exception) -> None:
        self._deciding -= 1
        if isinstance(outcome, Exception):
            metrics.MOVE_REFUSALS.labels(self._fail(table_id, decision, outcome)).inc()
            return
        moves.count(self._call, outcome, self._limits)
        self._answers.append(encoding.play_ack(table_id, decision, outcome.seq))
        self._stream.ring()

    def _fail(self, table_id: str, decision: int, cause: Exception) -> str:
        """Returns the reason's name."""
        self._call.table_id = table_id
        error = explain(self._call, cause)
        failure = pb.Failure(
            table_id=table_id[:_LONGEST_ECHO],
            decision=decision,
            code=error.code.value[0],
            reason=error.reason,
            message=error.message,
            retry_after=duration_of(error.retry_after) if error.retry_after else None,
        )
        self._answers.append(pb.PlayResponse(failures=[failure]).SerializeToString())
        self._stream.ring()
        return error.name
