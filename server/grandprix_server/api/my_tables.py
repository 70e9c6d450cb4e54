"""WatchMyTables: a player's invitations and open tables, read again whenever they may differ."""

import asyncio
from collections.abc import AsyncGenerator, Iterable

from grandprix import v1 as pb
from grandprix_server.api.call import Call
from grandprix_server.api.streams import Stream, Streams
from grandprix_server.storage.store import Store

_MOST_TABLES = 1000  # keeps a response under gRPC's 4 MB
_PAUSE_PER_TABLE = 0.001
_HEARTBEAT = pb.WatchMyTablesResponse(heartbeat=True).SerializeToString()


class MyTables:
    def __init__(self, store: Store, streams: Streams) -> None:
        self._store = store
        self._streams = streams
        self._watching: dict[str, set[Stream]] = {}
        store.subscribe(self._hear)

    def _hear(self, changed: Iterable[str]) -> None:
        for player_id in changed:
            for stream in self._watching.get(player_id, ()):
                stream.ring()

    async def watch(self, call: Call) -> AsyncGenerator[bytes]:
        player_id, pulse = call.player.player_id, self._store.pulse
        with self._streams.opening(call) as stream:
            self._watching.setdefault(player_id, set()).add(stream)
            pulse.arrive(player_id)
            try:
                await pulse.beat()  # online by the time of the first response
                sent = None
                while True:  # reading at each heartbeat too makes up for a lost announcement
                    response, count = await self._read(player_id)
                    if stream.should_send(news=response != sent):
                        yield _HEARTBEAT if response == sent else response
                        sent = response
                    await asyncio.sleep(count * _PAUSE_PER_TABLE)  # a long list is costly to read
                    await stream.wait()
            finally:
                pulse.depart(player_id)
                self._watching[player_id].remove(stream)
                if not self._watching[player_id]:
                    del self._watching[player_id]

    async def _read(self, player_id: str) -> tuple[bytes, int]:
        invitations, tables = await self._store.listings.open_tables_of(player_id, _MOST_TABLES)
        response = pb.WatchMyTablesResponse(invitations=invitations, tables=tables)
        return response.SerializeToString(), len(invitations) + len(tables)
