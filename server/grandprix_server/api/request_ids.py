"""Request ids: a call that isn't harmless to repeat by its nature takes effect once."""

import hashlib
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from grandprix import v1 as pb
from grandprix_server.api import validation
from grandprix_server.api.call import Call
from grandprix_server.concurrency import Locks
from grandprix_server.errors import CallError
from grandprix_server.storage.records import Conflict, Request
from grandprix_server.storage.tables import TableRecords

KEPT_SECONDS = 25 * 60 * 60
_LONGEST = 128

Repeatable = (
    pb.CreateTableRequest
    | pb.JoinTableRequest
    | pb.AddBotRequest
    | pb.LeaveTableRequest
    | pb.FindMatchRequest
    | pb.CreateTournamentRequest
)
T = TypeVar("T")
Attempt = Callable[[Request | None], Awaitable[T]]


class RequestIds(Generic[T]):
    def __init__(self, records: TableRecords, read: Callable[[str], Awaitable[T]]) -> None:
        """`read` finds what an earlier request acted on: a table, or a tournament."""
        self._records = records
        self._read = read
        self._twins = Locks()  # or one would count against the caps that the other must pass

    async def once(self, call: Call, message: Repeatable, attempt: Attempt[T]) -> T:
        """`attempt` commits the request with its change. After a Conflict it is tried again."""
        request = _request_of(call, message)
        async with self._twins.hold([request.key.hex()] if request else []):
            return await self._settle(request, attempt)

    async def _settle(self, request: Request | None, attempt: Attempt[T]) -> T:
        done = await self._earlier(request)
        while not done:
            try:
                done = await attempt(request)
            except Conflict:
                done = await self._earlier(request)
            except CallError:
                # A twin on another node may have just taken the last seat, or table allowed.
                if not (done := await self._earlier(request)):
                    raise
        return done

    async def _earlier(self, request: Request | None) -> T | None:
        if not request or not (found := await self._records.find_request(request)):
            return None
        content, its_id = found
        if content != request.content:
            message = "request_id was used for a different request: choose a new one for each"
            raise CallError(pb.ERROR_REASON_REQUEST_ID_REUSED, message)
        return await self._read(its_id)


def _request_of(call: Call, message: Repeatable) -> Request | None:
    if not message.request_id:
        return None
    validation.check_length("request_id", message.request_id, _LONGEST)
    key = f"{call.player.player_id} {call.method} {message.request_id}".encode()
    content = message.SerializeToString(deterministic=True)
    return Request(hashlib.sha256(key).digest(), hashlib.sha256(content).digest())
