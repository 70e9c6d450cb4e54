"""The steps that an operator or an erasure takes, whoever the organizer is."""

from contextlib import suppress
from functools import partial

from grandprix import v1 as pb
from grandprix_server.core.store import Store
from grandprix_server.rpc.node import Node, Restoring
from grandprix_server.tournaments import lifecycle, records
from grandprix_server.tournaments.records import Locked, TournamentChanged, TournamentNotFound

NEUTRAL_NAME = "Unnamed tournament"
_NEWEST_EDITION = "coalesce(nullif(next_id, ''), tournament_id)"
SERIES = (
    f"SELECT tournament_id, options FROM tournaments WHERE (organizer_id, {_NEWEST_EDITION}) = "
    f"(SELECT organizer_id, {_NEWEST_EDITION} FROM tournaments WHERE tournament_id = $1)"
)
"""A tournament and its other editions."""


async def rename(locked: Locked, name: str) -> None:
    locked.tournament.options.name = name


async def rename_series(locked: Locked, name: str) -> None:
    """Every edition. None can be made meanwhile, since that writes to the rows of all the rest."""
    await rename(locked, name)
    renamed = []
    series = await locked.sql.run(f"{SERIES} FOR UPDATE", locked.tournament.tournament_id)
    for edition_id, stored in series:
        options = pb.TournamentOptions.FromString(stored)
        options.name = name
        renamed.append((edition_id, options.SerializeToString()))
    update = "UPDATE tournaments SET options = $2 WHERE tournament_id = $1"
    await locked.sql.run_each(update, renamed)
    if newest := locked.tournament.next_id:  # the only one that can have watchers
        locked.sql.announce(TournamentChanged(newest))


async def close(locked: Locked, now: float) -> bool:
    """False if it was over already. The director then cancels its races."""
    if locked.tournament.is_over:
        return False
    await lifecycle.cancel(locked, pb.CANCEL_REASON_OPERATOR, now)
    return True


async def close_ended_series(node: Node, restoring: Restoring) -> None:
    """For a restore. The edition that an operator cancelled may be newer than the backup."""
    ended = (
        "SELECT 1 FROM tournaments WHERE cancel_reason = $2 "
        "AND tournament_id = (SELECT next_id FROM tournaments WHERE tournament_id = $1)"
    )
    for it in await records.all_open(node.database):
        if await restoring.read_replaced(ended, it.tournament_id, pb.CANCEL_REASON_OPERATOR):
            await records.change(node.store, it.tournament_id, partial(close, now=node.clock.now()))


async def erase_names(store: Store, organizer_id: str) -> None:
    """A tournament's name is its organizer's words, and often has their name in it."""
    select = "SELECT tournament_id FROM tournaments WHERE organizer_id = $1"
    for (tournament_id,) in await store.database.run(select, organizer_id):
        with suppress(TournamentNotFound):  # retention has just deleted it
            await records.change(store, tournament_id, partial(rename, name=NEUTRAL_NAME))
