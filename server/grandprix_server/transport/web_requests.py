"""Reading a request on the web port, so that connectrpc only meets well-formed ones.

Left to itself, it answers a header that isn't UTF-8, or plain gRPC, with UNKNOWN and an
exception's text; a compressed frame with INTERNAL; and a wrong path or type with no word at all.
"""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from grandprix_server.errors import InvalidField
from grandprix_server.transport.http_port import App, Receive, Scope, Send, respond

_GRPC_WEB = ("application/grpc-web", "application/grpc-web+proto", "application/grpc-web+json")
_PLAIN = ("application/json", "application/proto")
_FRAMED = ("application/connect+json", "application/connect+proto", *_GRPC_WEB)
_PREFIX_BYTES = 5

_badly_framed = ContextVar("badly_framed", default=False)


def check_framing() -> None:
    """For the gate to call as it decodes, so that the refusal is counted like any other."""
    if _badly_framed.get():
        raise InvalidField(
            "the request",
            "must be one uncompressed frame: a zero byte, the message's length in four "
            "big-endian bytes, then the message",
        )


def with_checked_requests(app: App, streaming: Mapping[str, bool], most_bytes: int) -> App:
    """`streaming` has each method's path. No more of a body is kept than the gate will refuse."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        scope["headers"] = [(name, _ascii(value)) for name, value in scope["headers"]]
        headers = dict(scope["headers"])
        kind = headers.get(b"content-type", b"").decode().partition(";")[0].strip().lower()
        if scope["path"] not in streaming:
            message = "POST to a method, such as /grandprix.v1.TableService/ListTables"
            return await _refuse(send, 404, "unimplemented", f"{message}; Play needs gRPC")
        if scope["method"] != "POST":
            return await _refuse(send, 405, "unimplemented", "every method takes POST")
        kinds = _FRAMED if streaming[scope["path"]] else _PLAIN + _GRPC_WEB
        if kind not in kinds:
            message = f"content-type must be one of {', '.join(kinds)}"
            return await _refuse(send, 415, "invalid_argument", message)
        others = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope["headers"] = [*others, (b"content-type", kind.encode())]

        body = await _read(receive, most_bytes + _PREFIX_BYTES + 1)
        if body is None:
            return None
        if kind in _FRAMED:
            message_bytes = body[_PREFIX_BYTES:]
            frame = b"\0" + len(message_bytes).to_bytes(4) + message_bytes
            _badly_framed.set(frame != body)
            body = frame
        else:
            _badly_framed.set(False)  # a connection's next request inherits the context
        return await app(scope, _replaying(body, receive), send)

    return serve


def _ascii(value: bytes) -> bytes:
    return value if value.isascii() else value.decode("latin-1").encode("ascii", "replace")


async def _read(receive: Receive, enough: int) -> bytes | None:
    """None if the client has gone."""
    body = bytearray()
    while (event := await receive())["type"] == "http.request":
        body += event.get("body", b"")
        if len(body) >= enough or not event.get("more_body"):
            return bytes(body[:enough])
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    events = [{"type": "http.request", "body": body}]

    async def replay() -> dict[str, Any]:
        return events.pop() if events else await receive()

    return replay


async def _refuse(send: Send, status: int, code: str, message: str) -> None:
    body = json.dumps({"code": code, "message": message}).encode()
    allow = [(b"allow", b"POST")] if status == 405 else []
    await respond(send, status, body, "application/json", *allow)
