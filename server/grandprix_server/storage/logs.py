"""Logs: their rows, and for each open one its last position and what is due next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grandprix_server.storage.database import Database, Row, Transaction
from grandprix_server.storage.records import Conflict


@dataclass(slots=True)
class Append:
    """One command's row."""

    log_id: str
    position: int
    events: bytes
    due_at: float | None
    """None for a log's last row."""


class Stale(Conflict):
    """The command was decided on facts that have changed since. It can be decided again."""


class Spoiled(Exception):
    """One append met a conflict halfway, so the transaction must be run again without it."""

    def __init__(self, log_id: str, conflict: Conflict) -> None:
        self.log_id = log_id
        self.conflict = conflict


async def write_rows(sql: Transaction, appends: Sequence[Append]) -> set[str]:
    """Returns the logs whose position was free. Nothing is written for the others."""
    written = await sql.append_to_log([(it.log_id, it.position, it.events) for it in appends])
    heads = [(it.log_id, it.position, it.due_at) for it in appends if it.log_id in written]
    await sql.run_each(
        "INSERT INTO open_tables (table_id, position, due_at) VALUES ($1, $2, $3) ON CONFLICT "
        "(table_id) DO UPDATE SET position = excluded.position, due_at = excluded.due_at",
        [head for head in heads if head[2] is not None],
    )
    if ended := [head[:1] for head in heads if head[2] is None]:
        await sql.run_each("DELETE FROM open_tables WHERE table_id = $1", ended)
    return written


class LogRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def rows_from(self, positions: Mapping[str, int]) -> Sequence[Row]:
        """(log_id, position, events), for each log from that position on, in order."""
        return await self._database.run_each(
            "SELECT table_id, position, events FROM log "
            "WHERE table_id = $1 AND position >= $2 ORDER BY position",
            list(positions.items()),
        )

    async def heads(self, log_ids: list[str]) -> dict[str, int]:
        """The last position of each that is still open."""
        rows = await self._database.run(
            "SELECT table_id, position FROM open_tables WHERE table_id = ANY($1)", log_ids
        )
        return {row[0]: row[1] for row in rows}

    async def due_before(self, when: float) -> dict[str, int]:
        """The last position of each log with something due, the most overdue first."""
        rows = await self._database.run(
            "SELECT table_id, position FROM open_tables WHERE due_at < $1 ORDER BY due_at", when
        )
        return {row[0]: row[1] for row in rows}
