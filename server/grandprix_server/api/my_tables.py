"""WatchMyTables: a player's invitations and open tables, read again whenever they may differ."""

import asyncio
from collections.abc import AsyncGenerator, Iterable

from grandprix import v1 as pb
from grandprix_server.api.call import Call
from grandprix_server.api.streams import Stream, Streams
from grandprix_server.concurrency import SharedWork
from grandprix_server.players.presence import Presence
from grandprix_server.storage.listings import Listings
from grandprix_server.storage.store import Store

_MOST_TABLES = 1000  # keeps a response under gRPC's 4 MB
_PAUSE_PER_TABLE = 0.001
_HEARTBEAT = pb.WatchMyTablesResponse(heartbeat=True).SerializeToString()


class _Reader:
    """One player's streams share their reads, and a long list is read less often."""

    def __init__(self, listings: Listings, player_id: str) -> None:
        self.streams: set[Stream] = set()
        self._listings = listings
        self._player_id = player_id
        self._pause = 0.0
        self.read = SharedWork(self._read, rest=lambda: asyncio.sleep(self._pause)).ask

    async def _read(self) -> bytes:
        self._pause = 0
        invitations, tables = await self._listings.open_tables_of(self._player_id, _MOST_TABLES)
        self._pause = (len(invitations) + len(tables)) * _PAUSE_PER_TABLE
        return pb.WatchMyTablesResponse(invitations=invitations, tables=tables).SerializeToString()


class MyTables:
    def __init__(self, store: Store, streams: Streams, presence: Presence) -> None:
        self._presence = presence
        self._store = store
        self._streams = streams
        self._readers: dict[str, _Reader] = {}
        store.subscribe(self._hear)

    def _hear(self, changed: Iterable[str]) -> None:
        for player_id in changed:
            if reader := self._readers.get(player_id):
                for stream in reader.streams:
                    stream.ring()

    async def watch(self, call: Call) -> AsyncGenerator[bytes]:
        player_id = call.player.player_id
        with self._streams.opening(call) as stream, self._presence.online(player_id):
            reader = self._readers.setdefault(player_id, _Reader(self._store.listings, player_id))
            reader.streams.add(stream)
            try:
                await self._presence.save()  # online by the time of the first response
                sent = None
                while True:  # reading at each heartbeat too makes up for a lost announcement
                    response = await reader.read()
                    if stream.should_send(news=response != sent):
                        yield _HEARTBEAT if response == sent else response
                        sent = response
                    await stream.wait()
            finally:
                reader.streams.remove(stream)
                if not reader.streams:
                    del self._readers[player_id]
