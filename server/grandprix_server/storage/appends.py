"""Writing a batch of appends within one transaction."""

from collections.abc import Sequence
from operator import attrgetter

from grandprix_server.storage.database import Sql, Transaction
from grandprix_server.storage.records import Append, Conflict, Listing, Request, Setup


class Spoiled(Exception):
    """One append met a conflict halfway, so the transaction must be run again without it."""

    def __init__(self, table_id: str) -> None:
        self.table_id = table_id


async def write_batch(sql: Transaction, batch: Sequence[Append]) -> tuple[set[str], set[str]]:
    """Returns the tables whose position was free, and the players whose listings changed.

    The batch has a table at most once. Locks are taken in one order: logs by table, then players.
    """
    batch = sorted(batch, key=attrgetter("table_id"))
    written = await _insert_rows(sql, batch)
    appends = [append for append in batch if append.table_id in written]
    if rematches := [append.rematch for append in appends if append.rematch]:
        await _insert_rows(sql, rematches)
    if rated := [rating.player_id for append in appends for rating in append.ratings]:
        await sql.run(
            "SELECT 1 FROM players WHERE player_id = ANY($1) ORDER BY player_id FOR UPDATE", rated
        )
    await sql.run_each(
        "INSERT INTO open_tables VALUES ($1, $2, $3) ON CONFLICT (table_id) "
        "DO UPDATE SET position = excluded.position, due_at = excluded.due_at",
        [(a.table_id, a.position, a.due_at) for a in appends + rematches if a.due_at is not None],
    )
    players: set[str] = set()
    for append in appends:
        if append.listing or append.request:
            try:
                players |= await _write_consequences(sql, append)
            except Conflict as conflict:
                raise Spoiled(append.table_id) from conflict
    await sql.announce((*written, *players))
    return written, players


async def _insert_rows(sql: Transaction, appends: Sequence[Append]) -> set[str]:
    return await sql.append_to_log([(it.table_id, it.position, it.events) for it in appends])


async def _write_consequences(sql: Sql, append: Append) -> set[str]:
    if append.request:
        await insert_request(sql, append.request, append.table_id, append.made_at)
    if not append.listing:
        return set()
    if append.setup:
        await _insert_table(sql, append.setup, append.listing)
    else:
        await sql.run(
            "UPDATE tables SET phase = $2, listed = $3, summary = $4, lineup = $5, "
            "started_at = $6, closed_at = $7 WHERE table_id = $1",
            append.table_id,
            *_columns(append.listing),
        )
    if append.due_at is None:
        await sql.run("DELETE FROM open_tables WHERE table_id = $1", append.table_id)
    for rating in append.ratings:
        if not await sql.run(
            "UPDATE players SET mu = $2, sigma = $3, rating = $4, rated_races = $5 "
            "WHERE player_id = $1 AND rated_races = $5 - 1 RETURNING 1",
            *rating,
        ):
            raise Conflict("another race changed the rating first")
    players = await _replace_members(sql, append, append.listing)
    if append.rematch:
        players |= await _write_consequences(sql, append.rematch)
    return players


async def insert_request(sql: Sql, request: Request, table_id: str, now: float) -> None:
    if not await sql.run(
        "INSERT INTO requests VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING 1",
        *request,
        table_id,
        now,
    ):
        raise Conflict("the request id is taken")


async def _insert_table(sql: Sql, setup: Setup, listing: Listing) -> None:
    if not await sql.run(
        "INSERT INTO tables VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13) "
        "ON CONFLICT DO NOTHING RETURNING 1",
        setup.table_id,
        setup.secret,
        setup.creator_id,
        ",".join(setup.invitees),
        setup.invite_code,
        setup.rematch,
        setup.pool,
        *_columns(listing),
    ):
        raise Conflict("the pool has a waiting table, or the invite code is taken")


def _columns(it: Listing) -> tuple[object, ...]:
    return it.phase, it.listed, it.summary, it.lineup, it.started_at, it.closed_at


async def _replace_members(sql: Sql, append: Append, listing: Listing) -> set[str]:
    table_id, closed = append.table_id, listing.closed_at is not None
    before = await sql.run("DELETE FROM members WHERE table_id = $1 RETURNING player_id", table_id)
    invited = dict.fromkeys(listing.members, False) | dict.fromkeys(listing.invited, True)
    await sql.run_each(
        "INSERT INTO members VALUES ($1, $2, $3, $4, $5)",
        [(table_id, player, invited[player], listing.phase, closed) for player in invited],
    )
    if listing.match_seats is not None:
        await sql.run(
            "DELETE FROM match_seats WHERE table_id = $1 AND NOT player_id = ANY($2)",
            table_id,
            list(listing.match_seats),
        )
        await sql.run_each(
            "INSERT INTO match_seats VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            [(table_id, player, append.made_at) for player in listing.match_seats],
        )
    return {row[0] for row in before} | invited.keys()
