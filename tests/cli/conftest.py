import shlex

import pytest

from grandprix import Client
from grandprix.cli import main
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


@pytest.fixture
def offline(capfd, tmp_path, monkeypatch):
    """Runs a command line that needs no server: (status, output, errors), its children's too."""
    monkeypatch.chdir(tmp_path)

    def offline(line):
        with pytest.raises(SystemExit) as ending:
            main(shlex.split(line), "grandprix")
        return (ending.value.code or 0, *capfd.readouterr())

    return offline
