"""Sockets, TLS, and uvicorn inside our own event loop."""

import asyncio
import math
import socket
import ssl
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from grandprix_server.errors import OperatorError
from grandprix_server.settings import Address, Settings

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
App = Callable[[Scope, Receive, Send], Awaitable[None]]

_BACKLOG = 4096
_PATIENCE_SECONDS = 75.0  # longer than a proxy's usual 60 s for an idle connection


class Tls(NamedTuple):
    certificate: bytes
    key: bytes
    context: ssl.SSLContext


def load_tls(settings: Settings) -> Tls | None:
    certificate, key = settings.tls_cert, settings.tls_key
    if not (certificate or key):
        return None
    if not (certificate and key):
        raise OperatorError("--tls-cert and --tls-key go together")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(certificate, key, password="")
        return Tls(Path(certificate).read_bytes(), Path(key).read_bytes(), context)
    except OSError as error:
        problem = "must be a PEM certificate and its own unencrypted key"
        raise OperatorError(f"--tls-cert and --tls-key {problem}: {error.strerror}") from None


def cannot_listen(address: Address, flag: str, cause: str) -> OperatorError:
    return OperatorError(f"cannot listen on {address}: {cause}; choose another with {flag}")


def listen(address: Address, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            address, family=family, backlog=_BACKLOG, dualstack_ipv6=address.host == "::"
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise cannot_listen(address, flag, cause.partition(" (while")[0].lower()) from None


def is_loopback(address: Address) -> bool:
    try:
        return ip_address(address.host).is_loopback
    except ValueError:
        return address.host == "localhost"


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
            backlog=_BACKLOG,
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
