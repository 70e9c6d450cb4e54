"""What every call passes through, on either port: token, limits, CPU time, errors, metrics."""

import asyncio
import functools
import hmac
import secrets
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, closing, suppress
from typing import Any, NamedTuple, Protocol, cast

import structlog
from google.protobuf.message import DecodeError, Message

from grandprix import v1 as pb
from grandprix_server.core import ids, metrics
from grandprix_server.core.errors import CallError, InvalidField, LimitExceeded, ShuttingDown
from grandprix_server.core.logs import Seldom
from grandprix_server.rpc.call import Call, Caller, NotOperator
from grandprix_server.rpc.cpu import CpuMeter
from grandprix_server.rpc.methods import Cost, Method, Who
from grandprix_server.rpc.node import Node
from grandprix_server.rpc.session import Read, Session, Sink

log = structlog.get_logger()
_refusals = Seldom(seconds=10)

# In bytes, even for JSON.
_CHEAP_TO_PARSE, _CHEAP_TO_ENCODE = 1024, 4096
_OPENED_AT_ONCE = 32


def parse_binary(request_type: type[Message], data: bytes) -> Message:
    try:
        return request_type.FromString(data)
    except DecodeError:
        raise InvalidField("the request", f"is not a valid {request_type.__name__}") from None


def encode_binary(_response_type: type[Message], response: bytes) -> bytes:
    return response


class Envelope(NamedTuple):
    """What a transport knows of a call."""

    address: str
    """The client's, as the limits count it."""
    authorization: str | None
    parse: Callable[[type[Message], bytes], Message] = parse_binary
    encode: Callable[[type[Message], bytes], bytes] = encode_binary
    """Turns a serialised response into what the client is sent."""


def explain(call: Call, error: Exception) -> CallError:
    """What the client is told. The text of any other exception stays in the log."""
    if isinstance(error, CallError):
        if error.limit:
            metrics.LIMITS_HIT.labels(error.limit).inc()
            if count := _refusals.count(error.limit):
                log.info(
                    "limit hit",
                    limit=error.limit,
                    count=count,
                    **_about(call),
                    address=call.address,
                )
        return error
    about = _about(call)
    log.error("a call failed", **about, exc_info=error)
    message = f"internal error, logged as call {about['call_id']}: the same call again is safe"
    return CallError(pb.ERROR_REASON_INTERNAL, message)


def _about(call: Call) -> dict[str, str | None]:
    call.call_id = call.call_id or secrets.token_hex(6)
    return {
        "call_id": call.call_id,
        "method": call.method,
        "player_id": call.viewer_id,
        "table_id": call.table_id if ids.is_id(call.table_id) else None,
    }


def _bearer_of(authorization: str | None) -> str | None:
    scheme, _, token = (authorization or "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def _hash_of(authorization: str | None) -> bytes:
    """Empty unless it is a bearer token."""
    return b"" if (token := _bearer_of(authorization)) is None else ids.hash_token(token)


async def _first_of(responses: AsyncIterator[bytes]) -> bytes | None:
    return await anext(responses, None)


_calls = functools.cache(metrics.CALLS.labels)
_call_seconds = functools.cache(metrics.CALL_SECONDS.labels)


class Callers(Protocol):
    known: dict[bytes, Caller]
    """By the hash of their token."""

    async def look_up(self, token_hash: bytes, *, suspended_too: bool) -> Caller: ...


class Gate:
    """Takes serialised requests and gives encoded responses, or raises CallError."""

    def __init__(self, node: Node, sessions: Callers) -> None:
        self._settings = settings = node.settings
        self._sessions = sessions
        self.limits = node.limits
        self._streams = node.streams
        self._door = asyncio.Semaphore(_OPENED_AT_ONCE)
        self._need_a_token = [Who.PLAYERS, Who.ACCOUNT_HOLDERS]
        self._need_a_token += [Who.SPECTATORS] if settings.members_only else []
        self._small = min(_CHEAP_TO_PARSE, settings.max_request_bytes)
        self._log_every_call = settings.log_level == "debug"

    async def unary(self, method: Method, envelope: Envelope, data: bytes) -> bytes:
        started, call = time.perf_counter(), Call(method.name, envelope.address)
        try:
            await self._admit(method, call, envelope)
            if method.cost is Cost.MOVE:
                response = await self._answer(method, call, envelope, data)
            else:
                meter = await self._take_turn(method, call, envelope)
                response = await meter.timing(self._answer(method, call, envelope, data))
        except (Exception, asyncio.CancelledError) as error:
            raise self._failed(method, call, error) from None
        finally:
            _call_seconds(method.name).observe(time.perf_counter() - started)
        self._ended(method, call, "OK")
        return response

    async def _answer(self, method: Method, call: Call, envelope: Envelope, data: bytes) -> bytes:
        self.limits.pay_for_request(call, len(data))
        response = await self._serve(method, call, self._parse(method, envelope, data))
        if not isinstance(response, bytes):
            response = response.SerializeToString()
        return self._encode(method, call, envelope, response)

    async def stream(
        self, method: Method, envelope: Envelope, data: bytes
    ) -> AsyncGenerator[bytes]:
        """For one request with many responses."""
        call = Call(method.name, envelope.address)
        try:
            meter = await self._admit_stream(method, call, envelope)
            self.limits.pay_for_request(call, len(data))
            with meter:
                request = self._parse(method, envelope, data)
            async with aclosing(self._serve(method, call, request)) as responses:
                if (response := await meter.timing(_first_of(responses))) is not None:
                    with meter:
                        response = self._encode(method, call, envelope, response)
                    yield response
                    del response  # or a quiet stream would keep it
                async for response in responses:
                    if method.cost is Cost.READ:
                        with await self.limits.wait_for_cpu(call, method.cost):
                            response = self._encode(method, call, envelope, response)
                        yield response
                    elif len(response) > _CHEAP_TO_ENCODE and envelope.encode is not encode_binary:
                        with meter:
                            response = envelope.encode(method.response_type, response)
                        yield response
                    else:
                        yield envelope.encode(method.response_type, response)
                    del response
        except (Exception, asyncio.CancelledError, GeneratorExit) as error:
            raise self._failed(method, call, error) from None
        self._ended(method, call, "OK")

    async def converse(
        self, method: Method, envelope: Envelope, first: bytes | None, read: Read, sink: Sink
    ) -> None:
        """For many requests, until they end. `first` may hold the token, if no header does."""
        call = Call(method.name, envelope.address)
        try:
            if envelope.authorization is None and first is not None:
                envelope = await self._with_token_of(first, method, call, envelope)
            await self._admit_stream(method, call, envelope)
            session: Session = self._serve(method, call, sink)
            with closing(session), suppress(TimeoutError):
                async with asyncio.timeout(None) as reading:
                    session.on_end = lambda: reading.reschedule(0)
                    sink.on_request = self._offering(method, envelope, session)
                    data = await read() if first is None else first
                    while isinstance(data, bytes):
                        if len(data) < self._small:
                            await session.receive(envelope.parse(method.request_type, data))
                        else:
                            await session.receive(
                                await self._parse_large(method, call, envelope, data)
                            )
                        data = await read()
                    await session.finish()
            session.check()
        except (Exception, asyncio.CancelledError) as error:
            raise self._failed(method, call, error) from None
        self._ended(method, call, "OK")

    def _offering(
        self, method: Method, envelope: Envelope, session: Session
    ) -> Callable[[bytes], bool]:
        def offer(data: bytes) -> bool:
            try:
                request = len(data) < self._small and envelope.parse(method.request_type, data)
            except Exception:  # `converse` will meet it too, and end the call
                return False
            return request is not False and session.receive_at_once(request)

        return offer

    async def _admit_stream(self, method: Method, call: Call, envelope: Envelope) -> CpuMeter:
        # After a restart all streams come back at once. Opened together, none would be ready
        # before the last, and no move would be judged meanwhile. Nobody works while in the door.
        async with self._door:
            await asyncio.sleep(0)
        await self._admit(method, call, envelope)
        return await self._take_turn(method, call, envelope)

    async def _take_turn(self, method: Method, call: Call, envelope: Envelope) -> CpuMeter:
        """The wait can be long, and a token that has ended meanwhile must open nothing."""
        meter = await self.limits.wait_for_cpu(call, method.cost)
        await self._identify(method, call, envelope)
        return meter

    async def _admit(self, method: Method, call: Call, envelope: Envelope) -> None:
        if self._streams.closing:
            raise ShuttingDown
        call.token_hash = _hash_of(envelope.authorization)
        await self._identify(method, call, envelope)
        self.limits.pay_for_call(call, method.cost)

    async def _identify(self, method: Method, call: Call, envelope: Envelope) -> None:
        if method.who is Who.OPERATOR:
            await self._admit_operator(call, _bearer_of(envelope.authorization) or "")
        elif envelope.authorization is not None:
            known = self._sessions.known.get(call.token_hash)
            call.caller = known or await self._look_up(call, method.who is Who.ACCOUNT_HOLDERS)

    async def admit_to_reflection(self, envelope: Envelope) -> None:
        """gRPC's own code serves it, but a server for members only wants a token there too."""
        if not self._settings.members_only:
            return
        call = Call("Reflection", envelope.address, _hash_of(envelope.authorization))
        if not call.token_hash:
            raise call.token_required()
        try:
            await self._look_up(call)
        except CallError as error:
            if error.reason != pb.ERROR_REASON_TOKEN_INVALID or not self._settings.admin_key:
                raise
            self._check_admin_key(call)

    async def _admit_operator(self, call: Call, bearer: str) -> None:
        """The role is read from the store each time, so it ends at once on every node.

        A token is no guess at the key, so a guesser at the same address shuts no operator out.
        """
        key = ids.hash_token(self._settings.admin_key or "")
        if not ids.is_token(bearer) or hmac.compare_digest(call.token_hash, key):
            self._check_admin_key(call)
            return
        call.caller, call.needs_role = await self._look_up(call), True
        if not call.caller.operator:
            self.limits.pay_for_call(call, Cost.CALL)
            raise NotOperator

    def _check_admin_key(self, call: Call) -> None:
        """Once the guesses are spent the right key is refused too, so a refusal tells nothing."""
        if not (key := self._settings.admin_key):
            message = "AdminService needs an operator's token, or a server with --admin-key"
            raise CallError(pb.ERROR_REASON_NOT_ENABLED, message)
        self.limits.admin_key_guesses.check(call.address)
        if not hmac.compare_digest(call.token_hash, ids.hash_token(key)):
            if call.token_hash:
                self.limits.admin_key_guesses.take(call.address)
                if count := _refusals.count("admin key"):
                    log.warning("wrong admin key", count=count, address=call.address)
            message = (
                f"{call.method} needs 'authorization: Bearer <an operator's token, or the key>'"
            )
            raise CallError(pb.ERROR_REASON_ADMIN_KEY_INVALID, message)

    async def _look_up(self, call: Call, suspended_too: bool = False) -> Caller:
        """A wrong token counts against the address."""
        self.limits.address_calls.take(call.address)
        player = await self._sessions.look_up(call.token_hash, suspended_too=suspended_too)
        self.limits.address_calls.give_back(call.address)
        return player

    def _serve(self, method: Method, call: Call, request: object) -> Any:
        if not call.caller and method.who in self._need_a_token:
            raise call.token_required()
        return method.serve(call, request)

    def _encode(self, method: Method, call: Call, envelope: Envelope, response: bytes) -> bytes:
        encoded = envelope.encode(method.response_type, response)
        self.limits.pay_for_response(call, len(encoded))
        return encoded

    def _parse(self, method: Method, envelope: Envelope, data: bytes) -> Message:
        if len(data) > (most := self._settings.max_request_bytes):
            raise LimitExceeded("max-request-bytes", f"a request may have {most:.0f} bytes")
        return envelope.parse(method.request_type, data)

    async def _parse_large(
        self, method: Method, call: Call, envelope: Envelope, data: bytes
    ) -> Message:
        if envelope.parse is parse_binary:
            return self._parse(method, envelope, data)
        self.limits.pay_for_request(call, len(data))
        with await self.limits.wait_for_cpu(call, Cost.MOVE):
            return self._parse(method, envelope, data)

    async def _with_token_of(
        self, first: bytes, method: Method, call: Call, envelope: Envelope
    ) -> Envelope:
        self.limits.address_calls.take(call.address)  # kept if the request can't be read
        if len(first) < _CHEAP_TO_PARSE:
            request = self._parse(method, envelope, first)
        else:
            request = await self._parse_large(method, call, envelope, first)
        self.limits.address_calls.give_back(call.address)
        token = cast(pb.PlayRequest, request).token
        return envelope._replace(authorization=f"Bearer {token}") if token else envelope

    def _failed(self, method: Method, call: Call, error: BaseException) -> BaseException:
        if not isinstance(error, Exception):
            self._ended(method, call, "CANCELLED")
            return error
        refusal = explain(call, error)
        if method.cost is Cost.MOVE:
            metrics.MOVE_REFUSALS.labels(refusal.name).inc()
        self._ended(method, call, refusal.code.name, refusal.name)
        return refusal

    def _ended(self, method: Method, call: Call, code: str, reason: str | None = None) -> None:
        _calls(call.method, code).inc()
        if code == "OK" and method.logged:
            log.info("call", **_about(call), code=code, address=call.address)
        elif self._log_every_call:
            log.debug("call", **_about(call), code=code, address=call.address, reason=reason)
