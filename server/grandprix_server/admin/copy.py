"""Copying a whole store into an empty one: the `copy` command, and the heart of a backup."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import AsyncExitStack, aclosing
from pathlib import Path

import click

from grandprix_server.errors import OperatorError, StoreUnavailable
from grandprix_server.storage.database import Database, Row, Transaction
from grandprix_server.storage.schema import MIGRATIONS
from grandprix_server.storage.store import is_url, open_database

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
            ours = await _create_tables(sql, rows[0][0], source.name)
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


async def _create_tables(sql: Transaction, stored_format: int, source_name: str) -> set[str]:
    if stored_format > len(MIGRATIONS):
        raise OperatorError(
            f"the database {source_name} has format {stored_format}, from a newer release; "
            f"this one reads up to format {len(MIGRATIONS)}"
        )
    for migration in MIGRATIONS[:stored_format]:
        for statement in migration.split(";\n"):
            await sql.run(statement)
    return set(await sql.lock_schema())


async def _insert(sql: Transaction, table: str, rows: Sequence[Row]) -> None:
    values = ", ".join(f"${number + 1}" for number in range(len(rows[0])))
    await sql.run_each(f"INSERT INTO {table} VALUES ({values})", rows)


@click.command()
@click.argument("file")
@click.argument("url")
def copy(file: str, url: str) -> None:
    """Copy a SQLite database into an empty PostgreSQL one.

    Stop FILE's server first. FILE is left as it is.
    """
    if is_url(file) or not is_url(url):
        raise click.UsageError("give the SQLite file first, then the postgresql:// URL")
    if not Path(file).is_file():
        raise OperatorError(f"there is no database at {file}")
    copied = asyncio.run(_move(file, url))
    click.echo(f"Copied to PostgreSQL. Players: {copied['players']}. Tables: {copied['tables']}.")


async def _move(file: str, url: str) -> Counter[str]:
    async with AsyncExitStack() as opened:
        # Opened as by a server, so that none can add what the copy would miss.
        source = await open_database(file, serving=True)
        opened.push_async_callback(source.close)
        target = await open_database(url, serving=False)
        opened.push_async_callback(target.close)
        return await copy_store(source, target)
