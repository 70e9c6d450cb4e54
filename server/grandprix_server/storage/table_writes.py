"""What commits together with a table's row: its listing, a request id, ratings and the result."""

from collections.abc import Sequence
from dataclasses import dataclass

from grandprix_server.storage import erasures, results
from grandprix_server.storage.database import Sql, Transaction
from grandprix_server.storage.logs import Append, Spoiled, Stale, write_rows
from grandprix_server.storage.names import Renaming
from grandprix_server.storage.records import Conflict, Listing, Rating, Request, Setup


@dataclass(slots=True)
class TableAppend(Append):
    made_at: float
    request: Request | None = None
    setup: Setup | None = None
    """With a table's first row."""
    listing: Listing | None = None
    """With a row that changes how the table is listed. The fields below come only with one."""
    finishes: bool = False
    seated: Sequence[Renaming] = ()
    """The players who sit down in this row, and the names that it gives them."""
    finishers: Sequence[tuple[str, int]] = ()
    """With the finish: each player, and 1 for a winner or else 0."""
    ratings: Sequence[Rating] = ()
    rematch: "TableAppend | None" = None


class Renamed(Conflict):
    """A player who sits down has another name by now."""


async def write_consequences(sql: Transaction, appends: Sequence[TableAppend]) -> set[str]:
    """Returns the players whose listings changed, and the tournaments whose tables closed.

    Locks are taken in one order: the logs, the players, and last the count of results.
    """
    appends = [append for append in appends if append.listing or append.request]
    if rematches := [append.rematch for append in appends if append.rematch]:
        await write_rows(sql, rematches)
    every = [*appends, *rematches]
    if involved := [player[0] for it in every for player in (*it.seated, *it.finishers)]:
        await sql.run(
            "SELECT 1 FROM players WHERE player_id = ANY($1) ORDER BY player_id FOR UPDATE",
            involved,
        )
    players: set[str] = set()
    for append in appends:
        try:
            players |= await _write_one(sql, append)
        except Conflict as conflict:
            raise Spoiled(append.log_id, conflict) from conflict
    if finished := [append.log_id for append in appends if append.finishes]:
        await results.record(sql, finished)
    return players


async def _write_one(sql: Sql, append: TableAppend) -> set[str]:
    if append.request:
        await insert_request(sql, append.request, append.log_id, append.made_at)
    if not append.listing:
        return set()
    if append.setup:
        await _insert_table(sql, append.setup, append.listing)
    else:
        await sql.run(
            "UPDATE tables SET phase = $2, listed = $3, summary = $4, lineup = $5, "
            "started_at = $6, closed_at = $7 WHERE table_id = $1",
            append.log_id,
            *_columns(append.listing),
        )
    for player_id, name in append.seated:
        await _note_sitter(sql, append.log_id, player_id, name)
    await sql.run_each(
        "UPDATE players SET races = races + 1, wins = wins + $2 WHERE player_id = $1",
        append.finishers,
    )
    for rating in append.ratings:
        if not await sql.run(
            "UPDATE players SET mu = $2, sigma = $3, rating = $4, rated_races = $5 "
            "WHERE player_id = $1 AND rated_races = $5 - 1 RETURNING 1",
            *rating,
        ):
            raise Stale("another race changed the rating first")
    players = await _replace_members(sql, append, append.listing)
    if append.listing.tournament_id and append.listing.closed_at is not None:
        players.add(append.listing.tournament_id)
    if append.rematch:
        players |= await _write_one(sql, append.rematch)
    return players


async def _note_sitter(sql: Sql, table_id: str, player_id: str, name: str) -> None:
    """The player is locked, so an erasure either finds this seat, or came before this check."""
    for current, deleted in await sql.run(
        "SELECT name, deleted FROM players WHERE player_id = $1", player_id
    ):
        if current != name:
            raise Renamed
        if deleted:  # by a call that was under way, or by a rematch
            await erasures.begin(sql, player_id)
    await sql.run(
        "INSERT INTO sitters (table_id, player_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        table_id,
        player_id,
    )


async def insert_request(sql: Sql, request: Request, table_id: str, now: float) -> None:
    if not await sql.run(
        "INSERT INTO requests (request_key, content, table_id, made_at) VALUES ($1, $2, $3, $4) "
        "ON CONFLICT DO NOTHING RETURNING 1",
        *request,
        table_id,
        now,
    ):
        raise Conflict("the request id is taken")


async def _insert_table(sql: Sql, setup: Setup, listing: Listing) -> None:
    if not await sql.run(
        "INSERT INTO tables (table_id, secret, creator_id, invitees, invite_code, rematch, pool, "
        "phase, listed, summary, lineup, started_at, closed_at, tournament_id) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) "
        "ON CONFLICT DO NOTHING RETURNING 1",
        setup.table_id,
        setup.secret,
        setup.creator_id,
        ",".join(setup.invitees),
        setup.invite_code,
        setup.rematch,
        setup.pool,
        *_columns(listing),
        setup.tournament_id,
    ):
        raise Conflict("the pool has a waiting table, or the invite code is taken")


def _columns(it: Listing) -> tuple[object, ...]:
    return it.phase, it.listed, it.summary, it.lineup, it.started_at, it.closed_at


async def _replace_members(sql: Sql, append: TableAppend, listing: Listing) -> set[str]:
    table_id, closed = append.log_id, listing.closed_at is not None
    before = await sql.run("DELETE FROM members WHERE table_id = $1 RETURNING player_id", table_id)
    invited = dict.fromkeys(listing.members, False) | dict.fromkeys(listing.invited, True)
    await sql.run_each(
        "INSERT INTO members (table_id, player_id, invited, phase, closed, listed) "
        "VALUES ($1, $2, $3, $4, $5, $6)",
        [(table_id, it, invited[it], listing.phase, closed, listing.listed) for it in invited],
    )
    if listing.match_seats is not None:
        await sql.run(
            "DELETE FROM match_seats WHERE table_id = $1 AND NOT player_id = ANY($2)",
            table_id,
            list(listing.match_seats),
        )
        await sql.run_each(
            "INSERT INTO match_seats (table_id, player_id, asked_at) VALUES ($1, $2, $3) "
            "ON CONFLICT DO NOTHING",
            [(table_id, player, append.made_at) for player in listing.match_seats],
        )
    return {row[0] for row in before} | invited.keys()
