"""Copying a whole store into an empty one: a move to PostgreSQL, and the heart of a backup."""

from collections import Counter
from collections.abc import Set
from contextlib import aclosing
from pathlib import Path

from grandprix_server.core import schema
from grandprix_server.core.database import Batch, Database, Transaction
from grandprix_server.core.errors import OperatorError, StoreUnavailable
from grandprix_server.rpc.commands import existing_database

_ABOUT_RUNNING_NODES = frozenset({"nodes", "presence"})


async def copy_store(
    source: Database, target: Database, left_out: Set[str] = _ABOUT_RUNNING_NODES
) -> Counter[str]:
    """All or nothing, from one moment of the source. Returns the rows copied of each SQL table.

    The target must have no SQL tables, so don't migrate it first. It gets the source's format.
    Raises OperatorError.
    """

    async def fill(sql: Transaction) -> Counter[str]:
        if await sql.lock_schema():
            raise OperatorError(f"the database {target.name} is not empty: use a new one")
        await sql.lift_time_limits()
        copied: Counter[str] = Counter()
        async with aclosing(source.snapshot()) as batches:
            first = await anext(batches, None)
            if not first or first.table != "grandprix":
                raise OperatorError(f"the database {source.name} is not one of Grand Prix")
            stored_format = first.rows[0][0]
            schema.refuse_newer(stored_format, source.name)
            await schema.run_migrations(sql, 0, stored_format)
            ours = set(await sql.lock_schema())
            for table in ours:  # the source has its own version of any row that a migration made
                await sql.run(f"DELETE FROM {table}")
            await _insert(sql, first)
            async for batch in batches:
                if batch.table in ours - left_out:
                    await _insert(sql, batch)
                    copied[batch.table] += len(batch.rows)
        if target.dialect == "postgresql":  # or the first queries are planned as for empty tables
            await sql.run(f"ANALYZE {', '.join(ours)}")
        return copied

    try:
        return await target.write(fill)
    except StoreUnavailable as error:
        raise OperatorError(f"cannot copy {source.name} to {target.name}: {error.cause}") from error


async def _insert(sql: Transaction, batch: Batch) -> None:
    columns = ", ".join('"{}"'.format(name.replace('"', '""')) for name in batch.columns)
    values = ", ".join(f"${number + 1}" for number in range(len(batch.columns)))
    await sql.run_each(f"INSERT INTO {batch.table} ({columns}) VALUES ({values})", batch.rows)


async def copy_to_postgres(file: str, url: str) -> tuple[str, Counter[str]]:
    """Returns the target's name, and the rows copied."""
    if not Path(file).is_file():
        raise OperatorError(f"there is no database at {file}")
    # No server may have the file open, or it could add rows that the copy misses.
    async with existing_database(file, alone=True) as source, existing_database(url) as target:
        # The last heartbeat comes too: it says when the seats' clocks stopped.
        return target.name, await copy_store(source, target, _ABOUT_RUNNING_NODES - {"nodes"})
