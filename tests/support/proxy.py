"""A TCP proxy on loopback that cuts, stalls and loses replies.

It knows enough of PostgreSQL's protocol to pick its moment.
"""

import asyncio
import re
from contextlib import contextmanager, suppress
from dataclasses import dataclass


@dataclass(eq=False)
class _Link:
    to_client: asyncio.StreamWriter
    to_server: asyncio.StreamWriter
    mute: bool = False
    listens: bool = False
    appends: bool = False
    """Its transaction has announced rows, so it is no mere heartbeat."""
    matched: list | None = None
    """The traps that are aimed at its transaction."""
    lost_reply: asyncio.Future | None = None
    stranded: bool = False


class Proxy:
    def __init__(self, target):
        self.target = target.split(":")
        self.connections = 0
        self.deaf = False
        """Notifications are lost, and their connection seems well."""
        self._links = set()
        self._stalls, self._flowing = 0, asyncio.Event()
        self._flowing.set()
        self._commit_traps, self._strand_traps = [], []
        self._aimed_traps = {}

    @classmethod
    def before(cls, url):
        return cls(re.search(r"@(.*)/", url)[1])

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._flowing.set()
        self._server.close()
        self.cut()
        await asyncio.sleep(0)
        while self._links:
            self.cut()
            await asyncio.sleep(0.01)

    def url(self, direct):
        return direct.replace(":".join(self.target), self.address)

    @contextmanager
    def stalled(self):
        """Nothing passes, and nothing is lost."""
        self._stalls += 1
        self._flowing.clear()
        try:
            yield
        finally:
            self._stalls -= 1
            if not self._stalls:
                self._flowing.set()

    def lose_replies(self):
        """On the connections that are open now, requests arrive and nothing comes back."""
        for link in self._links:
            link.mute = True

    def cut(self):
        for link in self._links:
            link.to_client.transport.abort()
            link.to_server.transport.abort()

    def cut_listeners(self):
        listeners = [link for link in self._links if link.listens]
        for link in listeners:
            link.to_client.transport.abort()
        return len(listeners)

    def lose_commit_reply(self, pattern=None):
        """The next append commits, and its node never hears. Gives a future of that moment.

        With a pattern, it is the next transaction that sends a match.
        """
        traps = self._aimed_traps.setdefault(pattern, []) if pattern else self._commit_traps
        traps.append(asyncio.get_running_loop().create_future())
        return traps[-1]

    def strand_transaction(self):
        """The next append's node is cut off within a statement, while PostgreSQL keeps its end
        open, locks and all. Gives a future of that moment."""
        self._strand_traps.append(asyncio.get_running_loop().create_future())
        return self._strand_traps[-1]

    async def _serve(self, from_client, to_client):
        self.connections += 1
        try:
            from_server, to_server = await asyncio.open_connection(*self.target)
        except OSError:
            to_client.transport.abort()
            return
        link = _Link(to_client, to_server)
        self._links.add(link)
        await asyncio.gather(
            self._carry(link, from_client, to_server, self._request),
            self._carry(link, from_server, to_client, self._reply),
        )
        to_server.transport.abort()
        self._links.remove(link)

    async def _carry(self, link, reader, writer, inspect):
        with suppress(OSError):
            while data := await reader.read(2**16):
                await self._flowing.wait()
                if writer.is_closing() and not link.stranded:
                    break
                if not link.stranded and (data := inspect(link, data)):
                    writer.write(data)
        await self._flowing.wait()
        if not link.stranded:
            writer.close()

    def _request(self, link, data):
        link.listens |= b"LISTEN" in data
        announces = b"\0\0\0\x09grandprix" in data  # the channel, as an argument
        link.appends = announces or (link.appends and b"BEGIN" not in data)
        if link.appends and b"COMMIT" in data:
            link.lost_reply = _next_of(self._commit_traps)
        for pattern, traps in self._aimed_traps.items():
            if pattern.search(data):
                link.matched = traps
        if b"BEGIN" in data:
            link.matched = None
        if link.matched and b"COMMIT" in data:
            link.lost_reply = link.lost_reply or _next_of(link.matched)
        if announces and data.endswith(_SYNC) and (trap := _next_of(self._strand_traps)):
            link.stranded = True
            link.to_client.transport.abort()
            trap.set_result(None)
            return data.removesuffix(_SYNC)
        return data

    def _reply(self, link, data):
        if link.mute:
            return b""
        if link.lost_reply:
            link.to_client.transport.abort()
            if not link.lost_reply.done():
                link.lost_reply.set_result(None)
            return b""
        return _without_notifications(data) if self.deaf and link.listens else data


_SYNC = b"S\0\0\0\4"


def _next_of(traps):
    traps[:] = [trap for trap in traps if not trap.done()]
    return traps.pop(0) if traps else None


def _without_notifications(data):
    kept = b""
    while data:
        size = 1 + int.from_bytes(data[1:5])
        kept, data = kept + (b"" if data[:1] == b"A" else data[:size]), data[size:]
    return kept
