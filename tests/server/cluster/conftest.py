import pytest


@pytest.fixture
def store():
    return "postgres"


@pytest.fixture
async def nodes(start_node):
    """Two, on one database."""
    return await start_node(), await start_node()
