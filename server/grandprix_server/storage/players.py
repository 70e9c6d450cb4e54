"""Reading players: one, or a page. Each query reads a bounded range of an index."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from grandprix import v1 as pb
from grandprix_server.concurrency import uninterrupted
from grandprix_server.storage.database import Database, Row, T, Transaction
from grandprix_server.storage.names import Renaming, search_key
from grandprix_server.storage.presence import ONLINE
from grandprix_server.storage.records import Rating

RANKED = 1000
"""How far down a leaderboard players are told their rank."""
_POINTS_PER_SIGMA = 40 * 1.96  # the scale of `players.ratings`, and the width of 95%
_AFTER_EVERY_NAME = "\U0010ffff" * 100
_ON_THE_BOARD = "kind = $1 AND rated_races > 0 AND NOT suspended AND NOT deleted"
_BEST_FIRST = "ORDER BY rating DESC, player_id DESC"
_SELECT = (
    "SELECT player_id, name, kind, rating, rated_races, races, wins, sigma, deleted, suspended, "
    f"name_locked, EXISTS ({ONLINE} AND player_id = players.player_id), "
    "(SELECT subject FROM identities WHERE player_id = players.player_id) FROM players"
)

NamePlace = tuple[str, str]
"""A place in the order of names: a search key, and a player id."""
FIRST_BY_NAME: NamePlace = ("", "")


def place_by_name(player: pb.Player) -> NamePlace:
    return search_key(player.name), player.player_id


def _account(row: Row) -> pb.Account:
    player_id, name, kind, rating, rated_races, races, wins, sigma, *flags, subject = row
    deleted, suspended, name_locked, online = map(bool, flags)
    player = pb.Player(
        player_id=player_id,
        name=name,
        kind=kind,
        online=online,
        rating=rating,
        rated_races=rated_races,
        races=races,
        wins=wins,
        rating_margin=round(sigma * _POINTS_PER_SIGMA, 2),
        deleted=deleted,
    )
    return pb.Account(
        player=player, suspended=suspended, name_locked=name_locked, external_id=subject
    )


def _among_those_online(wanted: str, clauses: str = "") -> str:
    """So worded that a planner starts from those online, never from all players."""
    matches = f"(SELECT {wanted} FROM players WHERE player_id = presence.player_id)"
    return f"player_id IN ({ONLINE} AND {matches} {clauses})"


class PlayerRecords:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._turn = asyncio.Lock()

    async def write(self, work: Callable[[Transaction], Awaitable[T]]) -> T:
        """One at a time, so that a burst of these never queues ahead of the moves."""
        async with self._turn:
            return await uninterrupted(self._database.write(work))

    async def _select(self, clauses: str, *arguments: object) -> list[pb.Account]:
        return [_account(it) for it in await self._database.run(f"{_SELECT} {clauses}", *arguments)]

    async def with_ranks(self, players: list[pb.Player]) -> list[pb.Player]:
        """Fills in `rank`, which the other methods leave at 0."""
        for kind in {player.kind for player in players if player.rated_races}:
            last = await self._database.run(
                f"SELECT rating FROM players WHERE {_ON_THE_BOARD} {_BEST_FIRST} "
                f"LIMIT 1 OFFSET {RANKED - 1}",
                kind,
            )
            rated = [it for it in players if it.kind == kind and it.rated_races]
            if near_the_top := [it for it in rated if not last or it.rating >= last[0][0]]:
                ranks = await self._ranks(kind, min(it.rating for it in near_the_top))
                for player in near_the_top:
                    player.rank = ranks.get(player.player_id, 0)
        return players

    async def _ranks(self, kind: int, down_to: float) -> dict[str, int]:
        top = await self._database.run(
            f"SELECT player_id FROM players WHERE {_ON_THE_BOARD} AND rating >= $2 "
            f"{_BEST_FIRST} LIMIT {RANKED}",
            kind,
            down_to,
        )
        return {row[0]: rank for rank, row in enumerate(top, 1)}

    async def get(self, player_id: str) -> pb.Account | None:
        return next(iter(await self._select("WHERE player_id = $1", player_id)), None)

    async def with_subject(self, subject: str) -> list[pb.Account]:
        """Under any issuer."""
        owners = "SELECT player_id FROM identities WHERE subject = $1"
        return await self._select(f"WHERE player_id IN ({owners})", subject)

    async def page(self, kind: int, online: bool, before: str, count: int) -> list[pb.Account]:
        """Newest first. Kind 0 is both."""
        wanted = "NOT suspended AND NOT deleted" + (f" AND kind = {kind:d}" if kind else "")
        newest = "ORDER BY player_id DESC LIMIT $2"
        where = f"player_id < $1 AND {wanted}"
        if online:
            where = _among_those_online(wanted, f"AND player_id < $1 GROUP BY player_id {newest}")
        return await self._select(f"WHERE {where} {newest}", before, count)

    async def named(
        self,
        prefix: str,
        after: NamePlace,
        count: int,
        *,
        kind: int = 0,
        online: bool = False,
        suspended_too: bool = False,
    ) -> list[pb.Account]:
        """In the order of their names."""
        key, found = search_key(prefix), []
        where = "kind = $1 AND NOT deleted AND (name_key, player_id) > ($2, $3) AND name_key < $4"
        where += "" if suspended_too else " AND NOT suspended"
        where = _among_those_online(where) if online else where
        for each in [kind] if kind else [pb.PLAYER_KIND_HUMAN, pb.PLAYER_KIND_BOT]:
            found += await self._select(
                f"WHERE {where} ORDER BY name_key, player_id LIMIT $5",
                each,
                *max(after, (key, "")),
                key + _AFTER_EVERY_NAME,
                count,
            )
        return sorted(found, key=lambda account: place_by_name(account.player))[:count]

    async def leaderboard(
        self, kind: int, below: tuple[float, str], count: int
    ) -> list[pb.Account]:
        return await self._select(
            f"WHERE {_ON_THE_BOARD} AND (rating, player_id) < ($2, $3) {_BEST_FIRST} LIMIT $4",
            kind,
            *below,
            count,
        )

    async def names(self, player_ids: Sequence[str]) -> list[Renaming]:
        rows = await self._database.run(
            "SELECT player_id, name FROM players WHERE player_id = ANY($1)", list(player_ids)
        )
        return [Renaming(*row) for row in rows]

    async def ratings(self, player_ids: Sequence[str]) -> list[Rating]:
        """In the order asked."""
        rows = await self._database.run_each(
            "SELECT player_id, mu, sigma, rating, rated_races FROM players WHERE player_id = $1",
            [(player_id,) for player_id in player_ids],
        )
        return [Rating(*row) for row in rows]
