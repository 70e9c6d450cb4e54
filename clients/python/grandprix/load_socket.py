"""Play over a WebSocket, for the load generator. A break ends the run, so nothing is resumed."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from pathlib import Path

import aiohttp

from grandprix import v1 as pb
from grandprix.errors import GrandPrixError

_PATH = "/grandprix.v1.GameService/Play"


class SocketSession:
    """As much of `AsyncPlaySession` as the load needs."""

    def __init__(self, http: aiohttp.ClientSession, url: str, token: str) -> None:
        self._http = http
        self._url = url
        self._unsent: asyncio.Queue[pb.PlayRequest] = asyncio.Queue()
        self._unsent.put_nowait(pb.PlayRequest(token=token))

    def watch(self, table_id: str, *, after_seq: int = 0) -> None:
        watch = pb.Watch(table_id=table_id, after_seq=after_seq)
        self._unsent.put_nowait(pb.PlayRequest(watches=[watch]))

    def unwatch(self, table_id: str) -> None:
        self._unsent.put_nowait(pb.PlayRequest(unwatches=[table_id]))

    def move(self, table_id: str, decision: int, move: pb.Move) -> None:
        ask = pb.SubmitMoveRequest(table_id=table_id, decision=decision, move=move)
        self._unsent.put_nowait(pb.PlayRequest(moves=[ask]))

    async def __aiter__(self) -> AsyncIterator[pb.PlayResponse]:
        protocols = ["grandprix.v1.proto"]
        try:
            async with self._http.ws_connect(self._url + _PATH, protocols=protocols) as socket:
                writer = asyncio.create_task(self._write(socket))
                try:
                    while (frame := await socket.receive()).type is aiohttp.WSMsgType.BINARY:
                        yield pb.PlayResponse.FromString(frame.data)
                finally:
                    if not writer.cancel():
                        writer.exception()  # the socket broke, which the reader reports
        except (aiohttp.ClientError, TimeoutError) as error:
            raise GrandPrixError(f"cannot open a WebSocket to {self._url}: {error}") from None
        closing = f"{socket.close_code} {frame.extra or ''}".strip()
        raise GrandPrixError(f"the WebSocket to {self._url} was closed: {closing}")

    async def _write(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        while True:
            await socket.send_bytes((await self._unsent.get()).SerializeToString())


def http_session(ca_file: Path | None = None) -> aiohttp.ClientSession:
    trusted = ssl.create_default_context(cafile=ca_file)
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0, ssl=trusted))
