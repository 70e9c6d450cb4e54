"""The web port: Connect and gRPC-Web, as a thin adapter over the gate."""

from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any, NamedTuple, cast

import protobuf.wkt
from connectrpc.code import Code
from connectrpc.errors import ConnectError, ErrorDetail
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf import any_pb2, json_format, message_factory
from google.protobuf.message import Message

from grandprix_server.api.gate import Envelope, Gate, Method, parse_binary
from grandprix_server.errors import CallError, InvalidField
from grandprix_server.settings import Settings
from grandprix_server.transport.addresses import client_address
from grandprix_server.transport.cors import with_cors
from grandprix_server.transport.http_port import App
from grandprix_server.transport.web_requests import check_framing, with_checked_requests

_LONGEST_COMPLAINT = 400


class _Request(NamedTuple):
    data: bytes
    is_json: bool


class _Undecoded:
    """A codec that leaves the decoding to the gate, so that errors are the same on both ports."""

    def __init__(self, name: str) -> None:
        self._name = name

    def name(self) -> str:
        return self._name

    def encode(self, message: bytes) -> bytes:
        return message

    def decode(self, data: bytes | bytearray, message_class: Any) -> Any:
        return _Request(bytes(data), self._name != "proto")


def web_app(gate: Gate, methods: Sequence[Method], settings: Settings) -> App:
    served = {
        f"/{method.descriptor.containing_service.full_name}/{method.name}": method
        for method in methods
        if not method.descriptor.client_streaming
    }
    connect = _Connect({path: _endpoint(gate, method, settings) for path, method in served.items()})
    streaming = {path: method.descriptor.server_streaming for path, method in served.items()}
    checked = with_checked_requests(cast(App, connect), streaming, int(settings.max_request_bytes))
    return with_cors(checked, settings.cors_origin)


class _Connect(ConnectASGIApplication[None]):
    def __init__(self, endpoints: dict[str, Any]) -> None:
        super().__init__(
            service=None,
            endpoints=lambda _: endpoints,
            read_max_bytes=None,  # the body is bounded before it gets here
            compressions=(),  # updates are small, and each would be compressed for each viewer
            codecs=[_Undecoded("proto"), _Undecoded("json")],
        )

    @property
    def path(self) -> str:
        return "/"


def _endpoint(gate: Gate, method: Method, settings: Settings) -> Endpoint[_Request, bytes]:
    response_type = message_factory.GetMessageClass(method.descriptor.output_type)

    def encode(request: _Request, response: bytes) -> bytes:
        return _to_json(response_type.FromString(response)) if request.is_json else response

    async def unary(request: _Request, context: RequestContext[_Request, bytes]) -> bytes:
        try:
            response = await gate.unary(method, _envelope(request, context, settings), request.data)
        except CallError as error:
            raise _connect_error(error) from None
        return encode(request, response)

    async def stream(
        request: _Request, context: RequestContext[_Request, bytes]
    ) -> AsyncIterator[bytes]:
        context.response_headers["x-accel-buffering"] = "no"  # or nginx would hold updates back
        try:
            responses = gate.stream(method, _envelope(request, context, settings), request.data)
            async with aclosing(responses):
                async for response in responses:
                    yield encode(request, response)
        except CallError as error:
            raise _connect_error(error) from None

    streams = method.descriptor.server_streaming
    info = MethodInfo(
        name=method.name,
        service_name=method.descriptor.containing_service.full_name,
        input=_Request,
        output=bytes,
        idempotency_level=IdempotencyLevel.UNKNOWN,
        stream_type=StreamType.SERVER_STREAM if streams else StreamType.UNARY,
    )
    return Endpoint.server_stream(info, stream) if streams else Endpoint.unary(info, unary)


def _envelope(
    request: _Request, context: RequestContext[_Request, bytes], settings: Settings
) -> Envelope:
    headers = context.request_headers
    peer = (context.client_address or "").rpartition(":")[0]
    return Envelope(
        client_address(peer, ",".join(headers.getall("x-forwarded-for")), settings.trusted_proxy),
        headers.get("authorization"),
        _parse_json if request.is_json else _parse_binary,
    )


def _parse_binary(request_type: type[Message], data: bytes) -> Message:
    check_framing()
    return parse_binary(request_type, data)


def _parse_json(request_type: type[Message], data: bytes) -> Message:
    check_framing()
    try:
        text = data.decode("utf-8-sig").strip() or "{}"
        if not text.startswith("{"):
            raise ValueError("it must be a JSON object")
        return json_format.Parse(text, request_type())
    except (json_format.Error, ValueError, RecursionError) as error:
        complaint = " ".join(str(error)[:_LONGEST_COMPLAINT].split())
        complaint = complaint.encode(errors="replace").decode()  # it may quote a lone surrogate
        problem = f"is not a valid {request_type.__name__}: {complaint}"
        raise InvalidField("the request", problem) from None


def _to_json(message: Message) -> bytes:
    """Zero values are written out: seat 0 is a seat."""
    return json_format.MessageToJson(
        message, always_print_fields_with_no_presence=True, indent=None, ensure_ascii=False
    ).encode()


class _Detail(ErrorDetail):
    """connectrpc takes details only as messages of its own protobuf library."""

    def __init__(self, detail: any_pb2.Any) -> None:
        super().__init__(protobuf.wkt.Any(type_url=detail.type_url, value=detail.value))
        self._detail = detail

    def value(self, *_: Any) -> Any:
        """What a JSON error shows as `debug`, beside the detail's base 64."""
        fields = json_format.MessageToDict(self._detail)
        del fields["@type"]
        return protobuf.wkt.Struct.from_python(fields)


def _connect_error(error: CallError) -> ConnectError:
    return ConnectError(Code[error.code.name], error.message, map(_Detail, error.details()))
