import asyncio
import os
from typing import NamedTuple

import click
import pytest

from grandprix_server import cli


class Outcome(NamedTuple):
    status: int
    out: list[str]
    err: list[str]

    @property
    def error(self):
        """The one line of a command that must fail."""
        [line] = self.err
        assert self.status and line.startswith("grandprix-server: ")
        return line


@pytest.fixture
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GRANDPRIX_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def command(monkeypatch, tmp_path, no_variables):
    """`await command("check")`: `grandprix-server` in a thread, with connections of its own."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        printed = {False: [], True: []}
        monkeypatch.setattr(click, "echo", lambda line, err=False: printed[err].append(line))
        with pytest.raises(SystemExit) as exit:
            cli.main([str(argument) for argument in arguments])
        return Outcome(exit.value.code or 0, printed[False], printed[True])

    return lambda *arguments: asyncio.to_thread(run, *arguments)


@pytest.fixture
def operate(command, database):
    """A command on the test's database, which must succeed. Gives its lines."""

    async def run(*arguments):
        outcome = await command(*arguments, "--database", database)
        assert (outcome.status, outcome.err) == (0, [])
        return outcome.out

    return run
