"""Bare calls over either port: no retries and no help, so that tests see what the server does."""

import base64
import json
import struct

import grpc
import httpx
from google.protobuf import message_factory
from google.rpc import error_details_pb2, status_pb2

from grandprix.v1 import (
    game_service_pb2,
    player_service_pb2,
    table_service_pb2,
    tournament_service_pb2,
)

METHODS = {
    method.name: method
    for module in (player_service_pb2, table_service_pb2, game_service_pb2, tournament_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}


def path_of(name):
    return f"/{METHODS[name].containing_service.full_name}/{name}"


def request_type(name):
    return message_factory.GetMessageClass(METHODS[name].input_type)


def response_type(name):
    return message_factory.GetMessageClass(METHODS[name].output_type)


def frame(message, flags=0, length=None):
    return struct.pack(">BI", flags, len(message) if length is None else length) + message


class Failed(Exception):
    """`code` is like "NOT_FOUND". `reason` is None if the server sent no ErrorInfo."""

    def __init__(self, code, message, details=()):
        self.code, self.message = code, message
        self.reason = self.limit = self.retry_after = None
        for name, value in details:
            if name.endswith("ErrorInfo"):
                info = error_details_pb2.ErrorInfo.FromString(value)
                assert info.domain == "grandprix" and self.reason is None
                self.reason, self.limit = info.reason, info.metadata.get("limit")
            elif name.endswith("RetryInfo"):
                delay = error_details_pb2.RetryInfo.FromString(value).retry_delay
                self.retry_after = delay.ToTimedelta().total_seconds()
        super().__init__(f"{code} {self.reason}: {message}")


class GrpcTransport:
    def __init__(self, address):
        options = [
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 200),
        ]
        self.channel = grpc.aio.insecure_channel(address, options)

    async def call(self, name, data, headers):
        try:
            return await self.channel.unary_unary(path_of(name))(data, metadata=[*headers.items()])
        except grpc.aio.AioRpcError as error:
            raise grpc_failure(error) from None

    async def stream(self, name, data, headers):
        """For Play, `data` is an async iterator of requests."""
        kind = self.channel.unary_stream if isinstance(data, bytes) else self.channel.stream_stream
        call = kind(path_of(name))(data, metadata=[*headers.items()])
        try:
            async for response in call:
                yield response
        except grpc.aio.AioRpcError as error:
            raise grpc_failure(error) from None
        finally:
            call.cancel()

    async def close(self):
        await self.channel.close()


def grpc_failure(error):
    trailer = dict([*(error.trailing_metadata() or ())]).get("grpc-status-details-bin", b"")
    details = [(it.type_url, it.value) for it in status_pb2.Status.FromString(trailer).details]
    return Failed(error.code().name, error.details(), details)


class WebTransport:
    """The Connect protocol, in binary."""

    def __init__(self, address):
        limits = httpx.Limits(max_connections=None)
        self.http = httpx.AsyncClient(
            base_url=f"http://{address}", timeout=None, limits=limits, trust_env=False, verify=False
        )

    async def call(self, name, data, headers):
        headers = {"content-type": "application/proto", **headers}
        try:
            response = await self.http.post(path_of(name), content=data, headers=headers)
        except httpx.TransportError as error:
            raise Failed("UNAVAILABLE", repr(error)) from None
        if response.status_code != 200:
            raise connect_failure(response.json())
        return response.content

    async def stream(self, name, data, headers):
        headers = {"content-type": "application/connect+proto", **headers}
        body, buffer = frame(data), b""
        try:
            async with self.http.stream("POST", path_of(name), content=body, headers=headers) as it:
                async for chunk in it.aiter_bytes():
                    buffer += chunk
                    while len(buffer) >= (end := 5 + int.from_bytes(buffer[1:5])):
                        last, message, buffer = buffer[0] & 2, buffer[5:end], buffer[end:]
                        if not last:
                            yield message
                        elif error := json.loads(message).get("error"):
                            raise connect_failure(error)
                        else:
                            return
        except httpx.TransportError as error:
            raise Failed("UNAVAILABLE", repr(error)) from None
        raise Failed("UNAVAILABLE", "the stream was cut")

    async def close(self):
        await self.http.aclose()


def connect_failure(error):
    details = [
        (it["type"], base64.b64decode(it["value"] + "==")) for it in error.get("details", ())
    ]
    return Failed(error["code"].upper(), error.get("message", ""), details)


TRANSPORTS = {"grpc": GrpcTransport, "web": WebTransport}
