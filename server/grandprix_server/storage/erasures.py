"""Erasures under way: each takes a player's earlier names out of their tables, a few at a time."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from google.protobuf.message import DecodeError

from grandprix_server import ids
from grandprix_server.storage.database import Row, Sql, Transaction
from grandprix_server.storage.listings import AFTER_EVERY_ID
from grandprix_server.storage.logs import Stale
from grandprix_server.storage.names import Renaming
from grandprix_server.storage.write_off import is_write_off

_BATCH = 10  # tables: moves wait behind one batch


class Erasure(NamedTuple):
    player_id: str
    erasure_id: str
    deleted: bool


async def begin(sql: Sql, player_id: str) -> None:
    """One that is under way starts over."""
    await sql.run(
        "INSERT INTO erasures (player_id, erasure_id, done_down_to) VALUES ($1, $2, $3) "
        "ON CONFLICT (player_id) DO UPDATE "
        "SET erasure_id = excluded.erasure_id, done_down_to = excluded.done_down_to",
        player_id,
        ids.new_id("e"),
        AFTER_EVERY_ID,
    )


async def oldest(sql: Sql, count: int) -> list[str]:
    """Their players."""
    rows = await sql.run("SELECT player_id FROM erasures ORDER BY erasure_id LIMIT $1", count)
    return [row[0] for row in rows]


async def find(sql: Sql, player_id: str) -> Erasure | None:
    rows = await sql.run(
        "SELECT player_id, erasure_id, deleted FROM erasures JOIN players USING (player_id) "
        "WHERE player_id = $1",
        player_id,
    )
    return Erasure(*rows[0]) if rows else None


async def open_tables_of(sql: Sql, player_id: str) -> list[str]:
    rows = await sql.run(
        "SELECT table_id FROM members WHERE player_id = $1 AND NOT closed", player_id
    )
    return [row[0] for row in rows]


async def advance(sql: Transaction, erasure: Erasure) -> set[str]:
    """Do the next batch, unless the erasure has ended or started over. Returns who has news.

    Raises Stale if retention deletes one of the tables meanwhile.
    """
    player_id = erasure.player_id
    progress = await sql.run(
        "SELECT done_down_to FROM erasures WHERE player_id = $1 AND erasure_id = $2 FOR UPDATE",
        player_id,
        erasure.erasure_id,
    )
    if not progress:
        return set()
    [(name,)] = await sql.run("SELECT name FROM players WHERE player_id = $1", player_id)
    batch = await sql.run(  # a range, for the reason given in `listings`
        "SELECT table_id FROM sitters WHERE (player_id, table_id) < ($1, $2) AND player_id >= $1 "
        "ORDER BY player_id DESC, table_id DESC LIMIT $3",
        player_id,
        progress[0][0],
        _BATCH,
    )
    news: set[str] = set()
    for (table_id,) in reversed(batch):  # in the order in which commits take the logs
        news |= await _rename_at(sql, table_id, Renaming(player_id, name))
    if len(batch) < _BATCH:
        await sql.run("DELETE FROM erasures WHERE player_id = $1", player_id)
    else:
        await sql.run(
            "UPDATE erasures SET done_down_to = $2 WHERE player_id = $1", player_id, batch[-1][0]
        )
    await sql.announce(news)
    return news


async def _rename_at(sql: Transaction, table_id: str, renaming: Renaming) -> set[str]:
    while True:  # until no move takes the next position first
        rows = await sql.run(
            "SELECT position, events FROM log WHERE table_id = $1 ORDER BY position", table_id
        )
        if not (rewritten := _rewrite(rows, renaming)):
            return set()
        if await _append(sql, table_id, rows[-1], renaming):
            break
    listed = await sql.run("SELECT summary FROM tables WHERE table_id = $1 FOR UPDATE", table_id)
    if not listed:
        raise Stale("the table has been deleted")
    with suppress(DecodeError):
        summary = renaming.of_summary(listed[0][0])
        await sql.run("UPDATE tables SET summary = $2 WHERE table_id = $1", table_id, summary)
    await sql.run_each(
        "UPDATE log SET events = $3 WHERE table_id = $1 AND position = $2",
        [(table_id, *row) for row in rewritten],
    )
    members = await sql.run(
        "SELECT player_id FROM members WHERE table_id = $1 AND NOT closed", table_id
    )
    return {table_id, *(row[0] for row in members)}


async def _append(sql: Transaction, table_id: str, last: Row, renaming: Renaming) -> bool:
    """False if the position is taken."""
    with suppress(DecodeError):
        if is_write_off(last[1]):
            return True  # which has to stay the last row
    position = last[0] + 1
    if not await sql.append_to_log([(table_id, position, renaming.as_row())]):
        return False
    await sql.run(
        "UPDATE open_tables SET position = $2 WHERE table_id = $1 AND position < $2",
        table_id,
        position,
    )
    return True


def _rewrite(rows: Sequence[Row], renaming: Renaming) -> list[tuple[int, bytes]]:
    """Those that change. A damaged one that may hold the name is emptied."""
    rewritten = []
    for position, row in rows:
        try:
            if (renamed := renaming.of_row(row)) is not row:
                rewritten.append((position, renamed))
        except DecodeError:
            rewritten.append((position, b""))
    return rewritten
