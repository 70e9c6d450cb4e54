"""A reader that stops reading, until the server's write to it really blocks."""

import asyncio
import http.client
import json
import socket
import struct
from contextlib import asynccontextmanager, closing

from google.protobuf import json_format

from grandprix import v1 as pb
from tests.support.game import Game
from tests.support.probes import metric, narrow_channel
from tests.support.transports import connect, path_of
from tests.support.waiting import eventually


@asynccontextmanager
async def over_grpc(node, table_id):
    async with narrow_channel(node) as channel:
        ask = pb.StreamEventsRequest(table_id=table_id).SerializeToString()
        call = channel.unary_stream(path_of("StreamEvents"))(ask)

        async def read():
            return pb.StreamEventsResponse.FromString(await call.read()).update

        yield read


@asynccontextmanager
async def over_web(node, table_id):
    """In JSON, the bulkier form, and with small TCP buffers."""
    node.server.ports["web"]._listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    with closing(http.client.HTTPConnection(*node.settings.web)) as connection:
        connection.sock = socket.socket()
        connection.sock.settimeout(60)
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.sock.connect(node.settings.web)
        ask = json.dumps({"tableId": table_id}).encode()
        headers = {"content-type": "application/connect+json"}
        body = struct.pack(">BI", 0, len(ask)) + ask
        connection.request("POST", path_of("StreamEvents"), body, headers)
        response = await asyncio.to_thread(connection.getresponse)

        def read():
            message = response.read(int.from_bytes(response.read(5)[1:]))
            return json_format.Parse(message, pb.StreamEventsResponse()).update

        with response:
            yield lambda: asyncio.to_thread(read)


@asynccontextmanager
async def over_socket(node, table_id):
    node.server.ports["web"]._listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(node.settings.web)
    async with connect(node.transport.url, "grandprix.v1.json", sock=narrow, max_queue=1) as line:
        await line.send(json.dumps({"watches": [{"tableId": table_id}]}))

        async def read():
            while not (updates := json_format.Parse(await line.recv(), pb.PlayResponse()).updates):
                pass
            return updates[0]

        yield read


async def test_a_stalled_reader_holds_up_nobody_and_catches_up(node, history, transport):
    bulky = "🏁" * 256  # it is in every view
    game = await Game.start(node, 3, history, seed=bulky, distance_km=1000)
    reading = {"grpc": over_grpc, "web": over_web, "socket": over_socket}[transport]
    async with reading(node, game.id) as read:
        updates = [await read()]
        head = (await game.play_out()).seq
        node.clock.skip(6)
        await eventually(lambda: metric("streams_stalled") == 1)
        while updates[-1].seq < head:
            updates.append(await read())

    # Nothing was queued for it: all that it missed while blocked comes as one update.
    assert len(updates[-1].events) > 100
    for cursor, update in zip([0, *(it.seq for it in updates)], updates, strict=False):
        history.told(None, cursor, update)
    await history.check(node.spectator)
