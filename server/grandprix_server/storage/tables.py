"""The records kept beside a table's log: its setup, match seats and request ids."""

import asyncio
from collections.abc import Sequence

from grandprix import v1 as pb
from grandprix_server.storage.database import Database, Row
from grandprix_server.storage.records import Request, Setup
from grandprix_server.storage.table_writes import insert_request


class TableRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = asyncio.Lock()

    async def setup(self, table_id: str) -> Setup | None:
        for secret, creator_id, invitees, *rest in await self._database.run(
            "SELECT secret, creator_id, invitees, invite_code, rematch, pool, tournament_id "
            "FROM tables WHERE table_id = $1",
            table_id,
        ):
            setup = Setup(table_id, secret, creator_id, tuple(invitees.split(",")), *rest)
            return await self._with_invitee_kinds(setup) if any(setup.invitees) else setup
        return None

    async def _with_invitee_kinds(self, setup: Setup) -> Setup:
        rows = await self._database.run(
            "SELECT player_id, kind FROM players WHERE player_id = ANY($1)", list(setup.invitees)
        )
        kinds = {row[0]: row[1] for row in rows}
        return setup._replace(invitee_kinds=tuple(kinds.get(it, 0) for it in setup.invitees))

    async def with_code(self, invite_code: str) -> str | None:
        rows = await self._database.run(
            "SELECT table_id FROM tables WHERE invite_code = $1 ORDER BY rematch DESC LIMIT 1",
            invite_code,
        )
        return rows[0][0] if rows else None

    async def rated_races_since(self, lineup: str, when: float) -> int:
        [(count,)] = await self._database.run(
            "SELECT count(*) FROM tables WHERE lineup = $1 AND started_at > $2", lineup, when
        )
        return int(count)

    async def waiting_in_pool(self, pool: str) -> str | None:
        rows = await self._database.run(
            f"SELECT table_id FROM tables WHERE pool = $1 AND phase = {pb.PHASE_WAITING}", pool
        )
        return rows[0][0] if rows else None

    async def match_seats(self, table_id: str | None = None) -> Sequence[Row]:
        """(table_id, player_id, asked_at) of those waiting for a match, at one table or all."""
        select = "SELECT table_id, player_id, asked_at FROM match_seats"
        if table_id is None:
            return await self._database.run(select)
        return await self._database.run(select + " WHERE table_id = $1", table_id)

    async def mark_asked(self, table_id: str, player_id: str, now: float) -> None:
        await self._database.write(
            lambda sql: sql.run(
                "UPDATE match_seats SET asked_at = $3 WHERE table_id = $1 AND player_id = $2",
                table_id,
                player_id,
                now,
            )
        )

    async def find_request(self, request: Request) -> tuple[bytes, str] | None:
        """The content and the table of an earlier request with this key."""
        rows = await self._database.run(
            "SELECT content, table_id FROM requests WHERE request_key = $1", request.key
        )
        return (rows[0][0], rows[0][1]) if rows else None

    async def keep_request(self, request: Request, table_id: str, now: float) -> None:
        """For a request that appended nothing: a repeat mustn't act on a later state."""
        async with self._turn:  # so that a burst of these never queues ahead of the moves
            await self._database.write(lambda sql: insert_request(sql, request, table_id, now))

    async def forget_requests_before(self, when: float) -> None:
        while await self._database.write(
            lambda sql: sql.run(
                "DELETE FROM requests WHERE request_key IN (SELECT request_key FROM requests "
                "WHERE made_at < $1 ORDER BY made_at LIMIT 200) RETURNING 1",
                when,
            )
        ):
            pass
