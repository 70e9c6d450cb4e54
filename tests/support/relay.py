"""A TCP relay on loopback, to lose a client's replies and cut its connections."""

import asyncio
import socket
from contextlib import contextmanager


@contextmanager
def dead_address():
    """A port of our own that refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@contextmanager
def hung_address():
    """A port of our own that takes connections and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield f"127.0.0.1:{held.getsockname()[1]}"


class Relay:
    def __init__(self, target):
        self.target = target.split(":")
        self.connections = 0
        self._writers, self._deaf = set(), set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()
        await asyncio.sleep(0)

    def lose_replies(self):
        """On the connections that are open now, requests arrive and nothing comes back."""
        self._deaf |= self._writers

    def cut(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _serve(self, from_client, to_client):
        self.connections += 1
        self._writers.add(to_client)
        from_server, to_server = await asyncio.open_connection(*self.target)
        await asyncio.gather(self._pump(from_client, to_server), self._pump(from_server, to_client))
        self._writers.discard(to_client)

    async def _pump(self, reader, writer):
        try:
            while (data := await reader.read(2**16)) and not writer.is_closing():
                if writer not in self._deaf:
                    writer.write(data)
        except OSError:
            pass
        finally:
            writer.transport.abort()
