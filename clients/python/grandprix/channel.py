"""One gRPC channel to one address, and the calls that are open on it."""

import asyncio
import os
import re
import ssl
from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from grandprix import v1 as pb
from grandprix.errors import error_of_call, unavailable

T = TypeVar("T")

MAX_CA_FILE_BYTES = 4 * 2**20

_ADDRESS = re.compile(r"(\[[0-9a-fA-F:.]+(%\w+)?\]|[\w.-]+):(?P<port>[0-9]{1,5})", re.ASCII)
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\]):")
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----")
_FILES = {it.DESCRIPTOR.file for name, it in vars(pb).items() if name.endswith("Request")}
_METHODS = {
    method.input_type.name: method
    for file in _FILES
    for service in file.services_by_name.values()
    for method in service.methods
}


def checked_address(address: str) -> str:
    match = _ADDRESS.fullmatch(address.strip())
    if not match or not 0 < int(match["port"]) < 2**16:
        raise ValueError(f"an address is HOST:PORT, such as 127.0.0.1:50051, not {address!r}")
    return match[0].lower()


def tls_credentials(ca_file: str | os.PathLike[str] | None) -> grpc.ChannelCredentials:
    """Trusts that file's authorities, or else the system's."""
    if ca_file is None:
        system = ssl.get_default_verify_paths().cafile  # without one, gRPC has a list of its own
        return grpc.ssl_channel_credentials(Path(system).read_bytes() if system else None)
    with Path(ca_file).open("rb") as file:
        data = file.read(MAX_CA_FILE_BYTES + 1)
    if len(data) > MAX_CA_FILE_BYTES:
        raise ValueError(f"{ca_file} is over {MAX_CA_FILE_BYTES >> 20} MiB: not a CA file")
    text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "ascii", "ignore")
    try:  # gRPC would only say, at each connection, that the handshake failed
        certificates = map(ssl.PEM_cert_to_DER_cert, _CERTIFICATE.findall(text))
        pem = "".join(map(ssl.DER_cert_to_PEM_cert, certificates))
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, ValueError):
        raise ValueError(f"{ca_file} holds no certificate in PEM form") from None
    return grpc.ssl_channel_credentials(pem.encode())


class Channel:
    """Thrown away when it fails: a new one has no hung socket, stale DNS or backoff to sit out."""

    def __init__(self, address: str, credentials: grpc.ChannelCredentials | None) -> None:
        options = [
            ("grpc.use_local_subchannel_pool", 1),  # or a new channel inherits the old backoff
            ("grpc.enable_retries", 0),
            # A window that any response fits, in place of the pings that would search for one.
            ("grpc.http2.bdp_probe", 0),
            ("grpc.http2.lookahead_bytes", 1 << 22),
            ("grpc.enable_http_proxy", int(not _LOOPBACK.match(address))),
        ]
        target = f"dns:///{address}"
        self.address = address
        self._calls: set[Any] = set()
        self._stubs: dict[type[Message], Any] = {}
        self._channel = (
            grpc.aio.secure_channel(target, credentials, options)
            if credentials
            else grpc.aio.insecure_channel(target, options)
        )

    def start(
        self,
        request_type: type[Message],
        request: Message | None,
        token: str,
        timeout: float | None = None,
    ) -> Any:
        """Start the method that takes such a request. Pass the call to `end` afterwards."""
        stub = self._stubs.get(request_type) or self._new_stub(request_type)
        metadata = (("authorization", f"Bearer {token}"),) if token else ()
        call = stub(request, metadata=metadata, timeout=timeout)
        self._calls.add(call)
        return call

    def end(self, call: Any) -> None:
        self._calls.discard(call)
        call.cancel()

    async def outcome(self, step: Awaitable[T]) -> T:
        """Await a call or a read, turning each way in which it can fail into a GrandPrixError."""
        task = asyncio.current_task()
        assert task
        cancellations = task.cancelling()
        try:
            return await step
        except grpc.aio.AioRpcError as error:
            raise error_of_call(error) from None
        except asyncio.CancelledError:
            if task.cancelling() > cancellations:
                raise
            raise unavailable("the connection was closed") from None  # the call, not the task

    async def read(self, call: Any, limit: asyncio.Timeout, *, may_end: bool = False) -> Any:
        """A stream's next message. An end fails, unless it `may_end`: then it is None."""
        try:
            async with limit:
                response = await self.outcome(call.read())
        except TimeoutError:
            raise unavailable("the server fell silent") from None
        if response is grpc.aio.EOF:
            if may_end:
                return None
            raise unavailable("the server ended the stream")
        return response

    async def close(self) -> None:
        for call in list(self._calls):
            self.end(call)
        await self._channel.close(None)

    def _new_stub(self, request_type: type[Message]) -> Any:
        method = _METHODS[request_type.__name__]
        shape = "_".join(
            "stream" if streams else "unary"
            for streams in (method.client_streaming, method.server_streaming)
        )
        self._stubs[request_type] = stub = getattr(self._channel, shape)(
            f"/{method.containing_service.full_name}/{method.name}",
            request_serializer=request_type.SerializeToString,
            response_deserializer=getattr(pb, method.output_type.name).FromString,
        )
        return stub
