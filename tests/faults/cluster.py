"""Three real nodes and their PostgreSQL, with a proxy on each side of each node."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from tests.support.postgres import Postgres
from tests.support.process import ServerProcess
from tests.support.proxy import Proxy

NODES = 3


@dataclass
class Member:
    server: ServerProcess
    front: Proxy
    """Between the clients and the node."""
    back: Proxy
    """Between the node and PostgreSQL."""
    held: asyncio.Lock = field(default_factory=asyncio.Lock)
    """While it is dead or paused."""


@dataclass
class Cluster:
    postgres: Postgres
    members: list[Member]
    crashing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def addresses(self):
        return [member.front.address for member in self.members]

    def complaints(self):
        """What the nodes logged, or did, that no fault excuses."""
        for number, member in enumerate(self.members):
            if member.server.process.poll() is not None:
                yield f"node {number} has exited"
            for record in member.server.logs():
                if record["level"] == "error" and record["event"] != "the store is unavailable":
                    yield f"node {number} logged {record}"


@asynccontextmanager
async def running_cluster(folder):
    async with AsyncExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        url = postgres.new_database()

        async def start(number):
            back = await stack.enter_async_context(Proxy.before(url))
            server = ServerProcess(folder / f"node{number}", "--no-limits", database=back.url(url))
            stack.callback(lambda: server.process and server.kill())
            await asyncio.to_thread(server.start)
            return Member(server, await stack.enter_async_context(Proxy(server.grpc)), back)

        yield Cluster(postgres, await asyncio.gather(*map(start, range(NODES))))
