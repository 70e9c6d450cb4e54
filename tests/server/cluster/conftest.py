from contextlib import AsyncExitStack

import pytest

from tests.support.node import Node
from tests.support.proxy import Proxy


@pytest.fixture
def store():
    return "postgres"


@pytest.fixture
def database(store, postgres, tmp_path):
    """A new one for each test, since some change its settings."""
    return postgres.new_database() if store == "postgres" else str(tmp_path / "grandprix.db")


@pytest.fixture
async def start_node(database, clock):
    """Each node reaches the database through a proxy of its own, `node.link`."""
    async with AsyncExitStack() as stack:

        async def start(**settings):
            node = Node(database, clock, **settings)
            if database.startswith("postgresql://"):
                link = await stack.enter_async_context(Proxy.before(database))
                node = Node(link.url(database), clock, **settings)
                node.link = link
            stack.push_async_callback(node.close)
            return await node.start()

        yield start


@pytest.fixture
async def nodes(start_node):
    return await start_node(), await start_node()


@pytest.fixture
async def players(nodes):
    """Ann on the first node, and Bob on the second."""
    return await nodes[0].register("Ann"), await nodes[1].register("Bob")
