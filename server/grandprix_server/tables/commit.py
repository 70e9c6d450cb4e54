"""From a table's change to the one append that holds its row and all that follows from it."""

from contextlib import suppress
from functools import partial

from grandprix import v1 as pb
from grandprix_server.concurrency import Locks, Then, outcome_of, spawn_then
from grandprix_server.eventlog.committer import Committer
from grandprix_server.storage.names import Renaming
from grandprix_server.storage.records import Listing
from grandprix_server.storage.store import Store
from grandprix_server.storage.table_writes import Renamed, TableAppend, write_consequences
from grandprix_server.tables import lifecycle, rated, views
from grandprix_server.tables.change import Change
from grandprix_server.tables.lobby import Lobby


class TableCommitter(Committer[TableAppend, Change]):
    def __init__(self, store: Store) -> None:
        super().__init__(store, write_consequences)
        self._players = Locks()

    def commit(self, change: Change, then: Then[Change]) -> None:
        if change.last_step or change.rematch or change.seated:
            spawn_then(self._commit_after_reads(change), then)
        else:
            self.append(_append_of(change), change, then)

    async def _commit_after_reads(self, change: Change) -> Change:
        subject = change.rematch or change
        lobby = subject.table.lobby
        if not subject.last_step:
            return await self._append_with_names(change, subject)
        # The store would refuse a stale rating anyway. The locks spare this node the retries.
        async with self._players.hold(lobby.player_ids if rated.is_rated(lobby) else []):
            await subject.last_step(subject, self._store)
            await self._append_with_names(change, subject)
        lifecycle.report(subject.table.lobby)
        return change

    async def _append_with_names(self, change: Change, subject: Change) -> Change:
        """A remembered token, or the table before a rematch, may have a player's older name."""
        while True:
            if subject.seated:
                for renaming in await self._store.players.names(subject.seated):
                    subject.rename(renaming)
            with suppress(Renamed):
                return await outcome_of(partial(self.append, _append_of(change), change))


def _append_of(change: Change) -> TableAppend:
    lobby, position, due_at = change.table.lobby, change.position, change.table.due_at(())
    append = TableAppend(lobby.setup.table_id, position, change.row, due_at, change.now)
    append.request = change.request
    if lobby is not change.before.lobby or position == 0:
        append.setup = lobby.setup if position == 0 else None
        append.listing = _listing_of(lobby)
        append.finishes = change.last_step is lifecycle.finish
        append.seated = [
            Renaming(it.player_id, it.name)
            for it in lobby.occupants
            if it and it.player_id in change.seated
        ]
        append.finishers = _finishers(lobby) if append.finishes else ()
        append.ratings = change.ratings
        append.rematch = _append_of(change.rematch) if change.rematch else None
    return append


def _finishers(lobby: Lobby) -> list[tuple[str, int]]:
    assert lobby.result
    ranked = [(lobby.occupants[it.seat], it.rank) for it in lobby.result.standings]
    return [(it.player_id, int(rank == 1)) for it, rank in ranked if it and it.player_id]


def _listing_of(lobby: Lobby) -> Listing:
    waiting, seated = lobby.phase == pb.PHASE_WAITING, lobby.player_ids
    return Listing(
        phase=lobby.phase,
        listed=not lobby.options.unlisted,
        summary=views.summary(lobby).SerializeToString(),
        lineup=rated.lineup(lobby) if lobby.started_rated else None,
        started_at=lobby.started_at,
        closed_at=lobby.closed_at,
        members=[player for player in (lobby.setup.creator_id, *seated) if player],
        invited=[player for player in lobby.reserved if player and waiting],
        match_seats=(seated if waiting else []) if lobby.setup.pool else None,
        tournament_id=lobby.setup.tournament_id,
    )
