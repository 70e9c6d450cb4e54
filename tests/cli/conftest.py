import pytest

from grandprix import Client
from tests.support.commands import Commands


@pytest.fixture
def commands_for(tmp_path):
    made = []

    def commands_for(address):
        made.append(Commands(address, tmp_path))
        return made[-1]

    yield commands_for
    for commands in made:
        commands.close()


@pytest.fixture
def commands(commands_for, shared_server):
    return commands_for(shared_server.grpc)


@pytest.fixture
def rival(shared_server):
    with Client(shared_server.grpc) as client:
        client.id = client.register("Rival").player_id
        yield client
