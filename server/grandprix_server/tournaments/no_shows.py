"""Who didn't turn up for a round, going by its tables' logs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby

from google.protobuf.message import DecodeError

from grandprix import v1 as pb
from grandprix_server.core.clock import seconds_of
from grandprix_server.core.database import Sql
from grandprix_server.tournaments import rounds
from grandprix_server.tournaments.rounds import RoundRace

_TABLES_AT_ONCE = 8
_OPENING_ROWS = 8
_ALL_ROWS = 1_000_000


async def absentees(sql: Sql, tournament_id: str, number: int) -> dict[str, float]:
    """Those who let a turn time out and answered none, each with the time of their last miss."""
    races = await rounds.finished_races(sql, tournament_id, number)
    answered: set[str] = set()
    missed_at: dict[str, float] = {}
    for depth in (_OPENING_ROWS, _ALL_ROWS):  # nearly everyone answers their first turn
        for start in range(0, len(races), _TABLES_AT_ONCE):
            batch = races[start : start + _TABLES_AT_ONCE]
            if in_doubt := {it.table_id: it for it in batch if not answered.issuperset(it.players)}:
                rows = await rounds.first_rows(sql, list(in_doubt), depth)
                for table_id, its_rows in groupby(rows, key=lambda row: row[0]):
                    with suppress(DecodeError, IndexError):  # a damaged log holds nobody up
                        _read(in_doubt[table_id], its_rows, answered, missed_at)
    return {player: when for player, when in missed_at.items() if player not in answered}


def _read(
    race: RoundRace,
    rows: Iterable[Sequence[bytes]],
    answered: set[str],
    missed_at: dict[str, float],
) -> None:
    """A row's first event says what closed the decision that the row before it opened."""
    is_turn = False
    for _, row in rows:
        if not (events := pb.Update.FromString(row).events):
            continue  # a renaming
        first, kind = events[0], events[0].WhichOneof("kind")
        if kind in ("card_played", "card_discarded"):
            answered.add(race.players[getattr(first, kind).seat])
            if answered.issuperset(race.players):
                return
        elif kind == "decision_timed_out" and is_turn:
            player = race.players[first.decision_timed_out.seat]
            missed_at[player] = max(missed_at.get(player, 0), seconds_of(first.time))
        if events[-1].HasField("decision_opened"):
            is_turn = events[-1].decision_opened.kind == pb.DECISION_KIND_TURN
