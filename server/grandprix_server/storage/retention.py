"""Deleting closed tables once they are older than the operator wants to keep."""

import asyncio
from functools import partial

from grandprix_server.storage.database import Database, Transaction

_BATCH = 10  # tables, of a few hundred rows each at most: moves wait behind one batch
_PAUSE_SECONDS = 0.02


async def delete_closed_before(database: Database, when: float) -> int:
    """A table goes whole or not at all. Returns how many went."""
    deleted = 0
    while count := await database.write(partial(_delete_batch, when)):
        deleted += count
        await asyncio.sleep(_PAUSE_SECONDS)
    return deleted


async def _delete_batch(when: float, sql: Transaction) -> int:
    table_ids = await sql.run(
        "DELETE FROM tables WHERE table_id IN "
        "(SELECT table_id FROM tables WHERE closed_at < $1 ORDER BY closed_at LIMIT $2) "
        "RETURNING table_id",
        when,
        _BATCH,
    )
    await sql.run_each("DELETE FROM log WHERE table_id = $1", table_ids)
    await sql.run_each("DELETE FROM members WHERE table_id = $1", table_ids)
    await sql.run_each("DELETE FROM results WHERE table_id = $1", table_ids)
    return len(table_ids)
