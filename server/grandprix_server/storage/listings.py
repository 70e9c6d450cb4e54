"""The lobby's queries. Each reads one range of an index, so none grows with the history."""

from collections.abc import Iterable, Sequence

from grandprix import v1 as pb
from grandprix_server.storage.database import Database, Row

AFTER_EVERY_ID = "~"


def _newest(rows: Iterable[Row], count: int) -> list[pb.TableSummary]:
    ordered = sorted(rows, key=lambda row: row[0], reverse=True)[:count]
    return [pb.TableSummary.FromString(summary) for _, summary in ordered]


class Listings:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def page(
        self, phases: Sequence[int], player_id: str | None, before: str, count: int
    ) -> list[pb.TableSummary]:
        """A player's tables, or with None the listed ones; newest first."""
        if player_id is None:
            statement = (
                "SELECT table_id, summary FROM tables WHERE phase = $1 AND listed = $2 "
                "AND table_id < $3 ORDER BY table_id DESC LIMIT $4"
            )
        else:
            statement = (
                "SELECT m.table_id, summary FROM members m JOIN tables USING (table_id) "
                "WHERE m.phase = $1 AND player_id = $2 AND invited = FALSE "
                "AND m.table_id < $3 ORDER BY m.table_id DESC LIMIT $4"
            )
        # A table that moves on between two phases' reads is met twice, never missed.
        arguments = [(phase, player_id or True, before, count) for phase in sorted(phases)]
        rows = await self._database.run_each(statement, arguments)
        return _newest({row[0]: row for row in rows}.values(), count)

    async def open_tables_of(
        self, player_id: str, most: int
    ) -> tuple[list[pb.TableSummary], list[pb.TableSummary]]:
        """(invitations, tables). Past `most`, finished tables are the first to be left out."""
        rows = await self._database.run(
            "SELECT invited, m.table_id, summary FROM members m JOIN tables USING (table_id) "
            "WHERE player_id = $1 AND NOT closed "
            "ORDER BY m.phase = 3, invited, m.table_id DESC LIMIT $2",
            player_id,
            most,
        )
        invitations = _newest((row[1:] for row in rows if row[0]), most)
        return invitations, _newest((row[1:] for row in rows if not row[0]), most)

    async def count_in_play(self, player_id: str | None = None) -> int:
        """Tables waiting or racing: a player's, or all."""
        if player_id is None:
            rows = await self._database.run("SELECT count(*) FROM tables WHERE phase <= 2")
        else:
            rows = await self._database.run(
                "SELECT count(*) FROM members "
                "WHERE player_id = $1 AND invited = FALSE AND phase <= 2",
                player_id,
            )
        return int(rows[0][0])

    async def count_open(self) -> dict[str, int]:
        [(waiting, racing, total)] = await self._database.run(
            "SELECT (SELECT count(*) FROM tables WHERE phase = 1), "
            "(SELECT count(*) FROM tables WHERE phase = 2), (SELECT count(*) FROM open_tables)"
        )
        return {"waiting": waiting, "racing": racing, "finished": total - waiting - racing}
