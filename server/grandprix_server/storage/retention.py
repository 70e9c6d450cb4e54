"""Deleting closed tables and tournaments once they are older than the operator wants to keep."""

import asyncio
from functools import partial

from grandprix_server.storage.database import Database, Transaction

_BATCH = 10  # tables, of a few hundred rows each at most: moves wait behind one batch
_PAUSE_SECONDS = 0.02


async def delete_closed_before(database: Database, when: float) -> int:
    """A table goes whole or not at all, and not before its tournament. Returns how many went."""
    while await database.write(partial(_delete_tournament, when)):
        await asyncio.sleep(_PAUSE_SECONDS)
    deleted = 0
    while count := await database.write(partial(_delete_batch, when)):
        deleted += count
        await asyncio.sleep(_PAUSE_SECONDS)
    return deleted


async def _delete_tournament(when: float, sql: Transaction) -> bool:
    found = await sql.run(
        "DELETE FROM tournaments WHERE tournament_id IN "
        "(SELECT tournament_id FROM tournaments WHERE closed_at < $1 ORDER BY closed_at LIMIT 1) "
        "RETURNING tournament_id",
        when,
    )
    for part in ("entrants", "rounds", "round_races"):
        await sql.run_each(f"DELETE FROM {part} WHERE tournament_id = $1", found)
    return bool(found)


async def _delete_batch(when: float, sql: Transaction) -> int:
    table_ids = await sql.run(
        "DELETE FROM tables WHERE table_id IN "
        "(SELECT table_id FROM tables WHERE closed_at < $1 AND NOT EXISTS "
        "(SELECT 1 FROM tournaments WHERE tournaments.tournament_id = tables.tournament_id) "
        "ORDER BY closed_at LIMIT $2) "
        "RETURNING table_id",
        when,
        _BATCH,
    )
    await sql.run_each("DELETE FROM log WHERE table_id = $1", table_ids)
    await sql.run_each("DELETE FROM members WHERE table_id = $1", table_ids)
    await sql.run_each("DELETE FROM sitters WHERE table_id = $1", table_ids)
    await sql.run_each("DELETE FROM results WHERE table_id = $1", table_ids)
    return len(table_ids)
