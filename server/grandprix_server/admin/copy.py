"""Copying a whole store into an empty one: a move to PostgreSQL, and the heart of a backup."""

from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage import schema
from grandprix_server.storage.database import Database, Row, Transaction
from grandprix_server.storage.store import open_database

_ABOUT_RUNNING_NODES = {"nodes", "presence"}


async def copy_store(source: Database, target: Database) -> Counter[str]:
    """All or nothing, from one moment of the source. Returns the rows copied of each SQL table.

    The target must have no SQL tables, so don't migrate it first. It gets the source's format.
    Raises OperatorError.
    """

    async def fill(sql: Transaction) -> Counter[str]:
        if await sql.lock_schema():
            raise OperatorError(f"the database {target.name} is not empty: use a new one")
        if target.shared:  # the wait for the source is not a frozen node's
            await sql.run("SET LOCAL idle_in_transaction_session_timeout = 0")
        copied: Counter[str] = Counter()
        async with aclosing(source.snapshot()) as batches:
            first = await anext(batches, None)
            if not first or first[0] != "grandprix":
                raise OperatorError(f"the database {source.name} is not one of Grand Prix")
            table, rows = first
            stored_format = rows[0][0]
            schema.refuse_newer(stored_format, source.name)
            await schema.run_migrations(sql, 0, stored_format)
            ours = set(await sql.lock_schema())
            await _insert(sql, table, rows)
            async for table, rows in batches:
                if table in ours - _ABOUT_RUNNING_NODES:
                    await _insert(sql, table, rows)
                    copied[table] += len(rows)
        if target.shared:  # or the first queries are planned as for empty tables
            await sql.run(f"ANALYZE {', '.join(ours)}")
        return copied

    try:
        return await target.write(fill)
    except StoreUnavailable as error:
        raise OperatorError(f"cannot copy {source.name} to {target.name}: {error.cause}") from error


async def _insert(sql: Transaction, table: str, rows: Sequence[Row]) -> None:
    values = ", ".join(f"${number + 1}" for number in range(len(rows[0])))
    await sql.run_each(f"INSERT INTO {table} VALUES ({values})", rows)


async def copy_to_postgres(file: str, url: str) -> Counter[str]:
    if not Path(file).is_file():
        raise OperatorError(f"there is no database at {file}")
    async with AsyncExitStack() as opened:
        # Opened as by a server, so that none can add what the copy would miss.
        source = await open_database(file, serving=True)
        opened.push_async_callback(source.close)
        target = await open_database(url, serving=False)
        opened.push_async_callback(target.close)
        return await copy_store(source, target)
