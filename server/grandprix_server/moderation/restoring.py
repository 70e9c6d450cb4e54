"""After a restore the audit log is whole, and its renamings, cancellations and voids hold."""

from contextlib import suppress
from functools import partial

from google.protobuf.message import DecodeError

from grandprix import v1 as pb
from grandprix_server.moderation import audit, reports, voiding
from grandprix_server.moderation.operator import COMMAND, Operator
from grandprix_server.players import accounts, directory
from grandprix_server.rpc.node import Node, Restoring
from grandprix_server.tournaments import oversight, records
from grandprix_server.tournaments.records import TournamentNotFound


async def carry_over(node: Node, restoring: Restoring) -> None:
    done_since: dict[tuple[str, str], None] = {}  # each once, in their order
    last = ""
    while page := await restoring.read_replaced(audit.OLDEST_AFTER, last):
        for entry in await node.database.write(partial(audit.add_missing, rows=page)):
            done_since[entry.action, entry.target] = None
        last = page[-1][0]
    # Tournaments are renamed last: that finishes erasures, which could forestall a cancellation.
    for action, target in sorted(done_since, key=lambda it: it[0] == "rename-tournament"):
        if again := _AGAIN.get(action):
            with suppress(TournamentNotFound):  # it is newer than the backup
                await again(node, restoring, target)
    await reports.carry_over(node.database, restoring)
    await Operator(node, COMMAND).note("restore")


async def _rename(node: Node, restoring: Restoring, player_id: str) -> None:
    account = await directory.get(node.database, player_id)
    if account and not account.player.deleted:
        select = "SELECT name, name_locked FROM players WHERE player_id = $1"
        for name, lock in await restoring.read_replaced(select, player_id):
            rename = partial(accounts.impose_name, player_id=player_id, name=name, lock=lock)
            await node.database.write(rename)


async def _rename_tournament(node: Node, restoring: Restoring, tournament_id: str) -> None:
    select = "SELECT organizer_id FROM tournaments WHERE tournament_id = $1"
    for (organizer_id,) in await restoring.read_replaced(select, tournament_id):
        await node.outbox.finish(organizer_id)  # or their erasure would take the new name too
    for edition_id, options in await restoring.read_replaced(oversight.SERIES, tournament_id):
        with suppress(DecodeError, TournamentNotFound):
            step = partial(oversight.rename, name=pb.TournamentOptions.FromString(options).name)
            await records.change(node.store, edition_id, step)


async def _cancel_tournament(node: Node, restoring: Restoring, tournament_id: str) -> None:
    """The entry alone doesn't say so: the tournament may have been over, and its series gone on."""
    select = "SELECT 1 FROM tournaments WHERE tournament_id = $1 AND phase = $2 AND next_id = ''"
    if await restoring.read_replaced(select, tournament_id, pb.PHASE_CANCELLED):
        step = partial(oversight.close, now=node.clock.now())
        await records.change(node.store, tournament_id, step)


_AGAIN = {
    "rename": _rename,
    "rename-and-lock": _rename,
    "rename-tournament": _rename_tournament,
    "cancel-tournament": _cancel_tournament,
    "void-races": voiding.void_again,
}
