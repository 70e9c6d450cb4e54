"""Opening a database for a command: it must exist, and is neither created nor upgraded."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from grandprix_server.clock import Clock
from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.settings import Settings
from grandprix_server.storage import schema
from grandprix_server.storage.database import Database
from grandprix_server.storage.store import Store, is_url, open_database
from grandprix_server.tables.registry import Tables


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
async def existing_store(location: str) -> AsyncIterator[Store]:
    async with existing_database(location) as database:
        yield Store(database, await schema.require_newest(database), Clock())


def tables_of(store: Store) -> Tables:
    """The server's own tables, but with no bots' moves and no deadlines: a server sees to those."""
    tables = Tables(store, Clock(), Settings())
    tables.timekeeper.stop()
    return tables
