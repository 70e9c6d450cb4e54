"""An HTTP port, for the web and for monitoring: uvicorn inside our own event loop."""

import asyncio
import math
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from grandprix_server.settings import Address
from grandprix_server.transport.listening import BACKLOG, Tls, listen

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

_PATIENCE_SECONDS = 75.0  # longer than a proxy's usual 60 s for an idle connection


async def respond(
    send: Send, status: int, body: bytes, kind: str = "text/plain", *more: tuple[bytes, bytes]
) -> None:
    headers = [(b"content-type", kind.encode()), (b"content-length", b"%d" % len(body)), *more]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


class _Connection(H11Protocol):
    """uvicorn times only the silence between requests. This times each request's arrival."""

    _overdue: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request(True)

    def handle_events(self) -> None:
        super().handle_events()
        self._await_request(self.conn.their_state in (h11.IDLE, h11.SEND_BODY))

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._await_request(False)

    def on_response_complete(self) -> None:
        self._await_request(False)
        super().on_response_complete()
        self._await_request(self.conn.their_state in (h11.IDLE, h11.SEND_BODY))

    def send_400_response(self, msg: str) -> None:
        """Bad bytes may come after the answer has begun, when uvicorn would raise."""
        if self.cycle and not self.cycle.response_complete:
            self.cycle.disconnected = True
        if self.conn.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            super().send_400_response(msg)
        else:
            self.transport.close()

    def _await_request(self, awaited: bool) -> None:
        if awaited and not self._overdue:
            self._overdue = self.loop.call_later(_PATIENCE_SECONDS, self.transport.abort)
        elif self._overdue and not awaited:
            self._overdue.cancel()
            self._overdue = None


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are ours


class HttpPort:
    def __init__(self, app: App, address: Address, flag: str, tls: Tls | None = None) -> None:
        config = uvicorn.Config(
            app,
            interface="asgi3",
            http=_Connection,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,  # the gate decides whom to believe
            timeout_keep_alive=math.ceil(_PATIENCE_SECONDS),
            backlog=BACKLOG,
        )
        config.load()
        config.ssl = tls.context if tls else None
        self._server = _Uvicorn(config)
        self._socket = listen(address, flag)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
        if hasattr(socket, "TCP_USER_TIMEOUT"):  # drops a peer that is dead, or never reads
            milliseconds = math.ceil(_PATIENCE_SECONDS) * 1000
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
        self._serving: asyncio.Task[None] | None = None
        self.address = Address(address.host, self._socket.getsockname()[1])

    async def start(self) -> None:
        self._serving = asyncio.create_task(self._server.serve([self._socket]))

    async def stop(self, grace: float) -> None:
        self._server.should_exit = True
        if self._serving and not (await asyncio.wait([self._serving], timeout=grace))[0]:
            for connection in list(self._server.server_state.connections):
                connection.transport.abort()  # a client that has stopped reading
            await asyncio.wait([self._serving], timeout=0.5)
        self._socket.close()
