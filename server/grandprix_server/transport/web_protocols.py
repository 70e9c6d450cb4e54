"""Connect and gRPC-Web: how each carries a message, a timeout and an error over HTTP/1.1.

A Connect call with one response is a plain POST. Everything else travels in frames: a byte of
flags, a length and a message. The response's last frame says how the call ended.
"""

import base64
import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote

from google.protobuf import json_format
from grpc import StatusCode

from grandprix_server.errors import CallError, InvalidField
from grandprix_server.transport.grpc_port import status_of

_PREFIX_BYTES = 5
_CONNECT_END, _GRPC_WEB_END = 0x02, 0x80
_SECONDS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}
HTTP_STATUS = {
    StatusCode.INVALID_ARGUMENT: 400,
    StatusCode.FAILED_PRECONDITION: 400,
    StatusCode.OUT_OF_RANGE: 400,
    StatusCode.UNAUTHENTICATED: 401,
    StatusCode.PERMISSION_DENIED: 403,
    StatusCode.NOT_FOUND: 404,
    StatusCode.ABORTED: 409,
    StatusCode.ALREADY_EXISTS: 409,
    StatusCode.RESOURCE_EXHAUSTED: 429,
    StatusCode.INTERNAL: 500,
    StatusCode.UNIMPLEMENTED: 501,
    StatusCode.UNAVAILABLE: 503,
    StatusCode.DEADLINE_EXCEEDED: 504,
}


class Refusal(CallError):
    """The protocol's own, which has a code but no reason."""

    def __init__(self, code: StatusCode, message: str) -> None:
        self.code, self.message = code, message

    def details(self) -> list[Any]:
        return []


class Protocol(NamedTuple):
    content_type: str
    """Of its responses."""
    compression_header: str
    framed: bool = True
    grpc_web: bool = False

    def timeout(self, headers: Mapping[str, str]) -> float | None:
        """In seconds. Raises Refusal."""
        if self.grpc_web:
            if (text := headers.get("grpc-timeout")) is None:
                return None
            if re.fullmatch(r"[0-9]{1,8}[HMSmun]", text):
                return int(text[:-1]) * _SECONDS[text[-1]]
            problem = "grpc-timeout must be up to 8 digits and a unit, such as 500m"
        elif headers.get("connect-protocol-version", "1") != "1":
            problem = "connect-protocol-version must be '1'"
        elif re.fullmatch(r"[0-9]{0,10}", text := headers.get("connect-timeout-ms", "")):
            return int(text) / 1000 if text else None
        else:
            problem = "connect-timeout-ms must be up to 10 digits"
        raise Refusal(StatusCode.INVALID_ARGUMENT, problem)

    def message_in(self, body: bytes, headers: Mapping[str, str], most: int) -> bytes:
        """One that is over `most` bytes may be cut short, but is still over. Raises CallError."""
        if (headers.get(self.compression_header) or "identity") != "identity":
            raise Refusal(StatusCode.UNIMPLEMENTED, "compression is not supported")
        message = body[_PREFIX_BYTES:] if self.framed else body
        if self.framed and len(message) <= most and body != _frame(0, message):
            raise InvalidField(
                "the request",
                "must be one uncompressed frame: a zero byte, the message's length in four "
                "big-endian bytes, then the message",
            )
        return message

    def frame(self, message: bytes, flags: int = 0) -> bytes:
        return _frame(flags, message) if self.framed else message

    def last_frame(self, error: CallError | None) -> bytes:
        if self.grpc_web:
            lines = (f"{name}: {value}\r\n" for name, value in grpc_trailers(error).items())
            return self.frame("".join(lines).encode(), _GRPC_WEB_END)
        end = b'{"error": %b}' % connect_error(error) if error else b"{}"
        return self.frame(end, _CONNECT_END) if self.framed else b""


def _protocols(prefix: str, compression_header: str, **traits: bool) -> dict[str, Protocol]:
    kinds = (f"application/{prefix}json", f"application/{prefix}proto")
    return {kind: Protocol(kind, compression_header, **traits) for kind in kinds}


_GRPC_WEB = _protocols("grpc-web+", "grpc-encoding", grpc_web=True)
_GRPC_WEB["application/grpc-web"] = _GRPC_WEB["application/grpc-web+proto"]
# By the content type of a request.
FOR_ONE_RESPONSE = _protocols("", "content-encoding", framed=False) | _GRPC_WEB
FOR_A_STREAM = _protocols("connect+", "connect-content-encoding") | _GRPC_WEB


def body_bytes(most: int) -> int:
    """Enough of a body to show that its message has over `most` bytes."""
    return _PREFIX_BYTES + most + 1


def _frame(flags: int, message: bytes) -> bytes:
    return flags.to_bytes() + len(message).to_bytes(4) + message


def connect_error(error: CallError) -> bytes:
    fields: dict[str, Any] = {"code": error.code.name.lower(), "message": error.message}
    for detail in error.details():
        debug = json_format.MessageToDict(detail)
        del debug["@type"]
        shown = {"type": detail.TypeName(), "value": _base64(detail.value), "debug": debug}
        fields.setdefault("details", []).append(shown)
    return json.dumps(fields, ensure_ascii=False).encode()


def grpc_trailers(error: CallError | None) -> dict[str, str]:
    if not error:
        return {"grpc-status": "0"}
    status = status_of(error)
    trailers = {"grpc-status": str(status.code), "grpc-message": quote(status.message, safe="")}
    if status.details:
        trailers["grpc-status-details-bin"] = _base64(status.SerializeToString())
    return trailers


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")
