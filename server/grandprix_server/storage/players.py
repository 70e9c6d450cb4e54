"""Players, their tokens and their ratings."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from grandprix import v1 as pb
from grandprix_server.concurrency import uninterrupted
from grandprix_server.storage.database import Database, Row, Sql, T, Transaction
from grandprix_server.storage.presence import ONLINE
from grandprix_server.storage.records import Rating

_UNUSED_TOKENS_KEPT = 16
_SELECT = (
    f"SELECT player_id, name, kind, EXISTS ({ONLINE} AND player_id = players.player_id), "
    "rating, rated_races FROM players"
)


class Credential(NamedTuple):
    player_id: str
    name: str
    kind: pb.PlayerKind.ValueType
    suspended: bool
    in_use: bool


def _player(row: Row) -> pb.Player:
    player_id, name, kind, online, rating, rated_races = row
    return pb.Player(
        player_id=player_id,
        name=name,
        kind=kind,
        online=bool(online),
        rating=rating,
        rated_races=rated_races,
    )


class PlayerRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = asyncio.Lock()

    async def _write(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """One at a time, so that a burst of these never queues ahead of the moves."""
        async with self._turn:
            return await uninterrupted(self._database.write(work))

    async def add(self, name: str, kind: int, rating: Rating, token_hash: bytes) -> None:
        async def insert(sql: Transaction) -> None:
            await sql.run(
                "INSERT INTO players "
                "(player_id, name, kind, mu, sigma, rating, rated_races, suspended) "
                "VALUES ($1, $2, $3, $4, $5, $6, $7, FALSE)",
                rating.player_id,
                name,
                kind,
                *rating[1:],
            )
            await _insert_token(sql, token_hash, rating.player_id, in_use=True)

        await self._write(insert)

    async def _select(self, clauses: str, *arguments: object) -> list[pb.Player]:
        rows = await self._database.run(f"{_SELECT} {clauses}", *arguments)
        return [_player(row) for row in rows]

    async def get(self, player_id: str) -> pb.Player | None:
        return next(iter(await self._select("WHERE player_id = $1", player_id)), None)

    async def page(self, kind: int, online: bool, before: str, count: int) -> list[pb.Player]:
        """Newest first. Kind 0 is both."""
        wanted = f"NOT suspended AND kind = {kind:d}" if kind else "NOT suspended"
        newest = "ORDER BY player_id DESC LIMIT $2"
        where = f"player_id < $1 AND {wanted}"
        if online:  # so worded that a planner starts from those online, never from all players
            where = (
                f"player_id IN ({ONLINE} AND player_id < $1 AND (SELECT {wanted} FROM players "
                f"WHERE player_id = presence.player_id) GROUP BY player_id {newest})"
            )
        return await self._select(f"WHERE {where} {newest}", before, count)

    async def leaderboard(self, kind: int, below: tuple[float, str], count: int) -> list[pb.Player]:
        return await self._select(
            "WHERE kind = $1 AND rated_races > 0 AND NOT suspended "
            "AND (rating, player_id) < ($2, $3) ORDER BY rating DESC, player_id DESC LIMIT $4",
            kind,
            *below,
            count,
        )

    async def ratings(self, player_ids: Sequence[str]) -> list[Rating]:
        """In the order asked."""
        rows = await self._database.run_each(
            "SELECT player_id, mu, sigma, rating, rated_races FROM players WHERE player_id = $1",
            [(player_id,) for player_id in player_ids],
        )
        return [Rating(*row) for row in rows]

    async def credential(self, token_hash: bytes) -> Credential | None:
        rows = await self._database.run(
            "SELECT player_id, name, kind, suspended, in_use "
            "FROM tokens JOIN players USING (player_id) WHERE token_hash = $1",
            token_hash,
        )
        return Credential(*rows[0]) if rows else None

    async def issue_token(self, player_id: str, current: bytes, new: bytes) -> bool:
        """False if the current token has been revoked, which a node may not have heard yet.

        Earlier unused tokens stay valid: a delayed request mustn't void its own retry's answer.
        """

        async def issue(sql: Transaction) -> bool:
            if not await _lock_if_valid(sql, player_id, current):
                return False
            await _insert_token(sql, new, player_id, in_use=False)
            await sql.run(
                "DELETE FROM tokens WHERE player_id = $1 AND NOT in_use AND token_hash NOT IN "
                "(SELECT token_hash FROM tokens WHERE player_id = $1 AND NOT in_use "
                "ORDER BY issued_at DESC LIMIT $2)",
                player_id,
                _UNUSED_TOKENS_KEPT,
            )
            return True

        return await self._write(issue)

    async def put_in_use(self, player_id: str, token_hash: bytes) -> bool:
        """Make this the player's only token. False if another got there first."""

        async def replace(sql: Transaction) -> bool:
            if not await _lock_if_valid(sql, player_id, token_hash):
                return False
            if await sql.run(
                "UPDATE tokens SET in_use = TRUE WHERE token_hash = $1 AND NOT in_use RETURNING 1",
                token_hash,
            ):
                await _revoke_all_but(sql, player_id, token_hash)
            return True

        return await self._write(replace)

    async def replace_tokens(self, player_id: str, token_hash: bytes) -> None:
        async def replace(sql: Transaction) -> None:
            await _revoke_all_but(sql, player_id, token_hash)  # first: it locks the player
            await _insert_token(sql, token_hash, player_id, in_use=True)

        await self._write(replace)

    async def set_suspended(self, player_id: str, suspended: bool) -> None:
        await self._write(
            lambda sql: sql.run(
                "UPDATE players SET suspended = $2, revoked_at = $3 WHERE player_id = $1",
                player_id,
                suspended,
                time.time(),
            )
        )

    async def revoked_since(self, when: float) -> set[str]:
        rows = await self._database.run("SELECT player_id FROM players WHERE revoked_at > $1", when)
        return {row[0] for row in rows}


async def _lock_if_valid(sql: Sql, player_id: str, token_hash: bytes) -> bool:
    await sql.run("SELECT 1 FROM players WHERE player_id = $1 FOR UPDATE", player_id)
    return bool(await sql.run("SELECT 1 FROM tokens WHERE token_hash = $1", token_hash))


async def _insert_token(sql: Sql, token_hash: bytes, player_id: str, *, in_use: bool) -> None:
    await sql.run(
        "INSERT INTO tokens (token_hash, player_id, issued_at, in_use) VALUES ($1, $2, $3, $4)",
        token_hash,
        player_id,
        time.time(),
        in_use,
    )


async def _revoke_all_but(sql: Sql, player_id: str, token_hash: bytes) -> None:
    await sql.run("UPDATE players SET revoked_at = $2 WHERE player_id = $1", player_id, time.time())
    await sql.run(
        "DELETE FROM tokens WHERE player_id = $1 AND token_hash <> $2", player_id, token_hash
    )
