"""Opening a database for a command: it must exist, and is neither created nor upgraded."""

import asyncio
import functools
import sqlite3
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from grandprix_server.core import schema
from grandprix_server.core.clock import Clock
from grandprix_server.core.database import Database
from grandprix_server.core.errors import CallError, OperatorError, StoreUnavailable
from grandprix_server.core.store import Store, is_url, open_database
from grandprix_server.rpc.node import Features, Node
from grandprix_server.settings import Settings, not_blank


class Invocation(NamedTuple):
    """What `cli` gives every command, as its context's object."""

    settings: Settings
    features: Features


def database_command(run: Callable[..., Coroutine[Any, Any, None]]) -> click.Command:
    """`run` gets the database, whether it was named before the command or after it."""

    @click.command()
    @click.option("--database", type=not_blank, metavar="PATH|URL", help="As for serving.")
    @functools.wraps(run)
    def command(database: str | None, **arguments: Any) -> None:
        database = database or click.get_current_context().obj.settings.database
        try:
            asyncio.run(run(database, **arguments))
        except CallError as error:
            raise OperatorError(error.message) from error
        except sqlite3.DatabaseError as error:  # damage too deep for opening to have found
            raise OperatorError(f"the database {database} is corrupt: {error}") from error

    return command


def full_name(database: Database) -> str:
    """For saying what a command has changed, in a shell that may not be the server's."""
    return str(Path(database.name).resolve()) if database.dialect == "sqlite" else database.name


def database_is_named() -> bool:
    """By a flag or its variable, and not just by default."""
    context = click.get_current_context()
    sources = [it.get_parameter_source("database") for it in (context, context.find_root())]
    return any(source is not ParameterSource.DEFAULT for source in sources)


@asynccontextmanager
async def existing_database(location: str, *, alone: bool = False) -> AsyncIterator[Database]:
    """`alone` opens a SQLite file as a server does, which keeps every server out."""
    if not is_url(location) and not (Path(location).is_file() and Path(location).stat().st_size):
        raise OperatorError(f"there is no database at {location}: name yours with --database")
    database = await open_database(location, serving=alone)
    try:
        yield database
    except StoreUnavailable as error:
        raise OperatorError(f"the database {database.name} failed: {error.cause}") from error
    finally:
        await database.close()


@asynccontextmanager
async def existing_node(location: str) -> AsyncIterator[Node]:
    async with existing_database(location) as database:
        yield node_for_command(database, await schema.require_newest(database))


def node_for_command(database: Database, page_key: bytes) -> Node:
    (settings, features), clock = click.get_current_context().obj, Clock()
    return Node(Store(database, page_key, clock), clock, settings, features, serving=False)
