"""From a change to the store: what follows from it, and the one append that holds it all."""

from functools import partial

import structlog

from grandprix import v1 as pb
from grandprix_server import metrics
from grandprix_server.clock import Clock
from grandprix_server.concurrency import Locks, Then, outcome_of, spawn_then
from grandprix_server.settings import Settings
from grandprix_server.storage.records import Append, Listing
from grandprix_server.storage.store import Store
from grandprix_server.tables import racing, rated, views
from grandprix_server.tables.change import Change
from grandprix_server.tables.lobby import Lobby

log = structlog.get_logger()

_DAY = 24 * 60 * 60


class Scribe:
    """Commits changes. A start or a finish needs facts from the store, so it is recorded here."""

    def __init__(self, store: Store, clock: Clock, settings: Settings) -> None:
        self.store = store
        self.clock = clock
        self.settings = settings
        self._players = Locks()

    def commit(self, change: Change, then: Then[None]) -> None:
        """`then` gets Conflict if the change must be decided again."""
        subject = change.rematch or change
        lobby, race = subject.table.lobby, subject.table.race
        starts = lobby.phase == pb.PHASE_WAITING and all(lobby.occupants)
        finishes = lobby.phase == pb.PHASE_RACING and race and race.result
        if starts or finishes:
            spawn_then(self._start_or_finish(change, subject, starts=starts), then)
        else:
            self.store.append(_append_of(change), then)

    async def _start_or_finish(self, change: Change, subject: Change, *, starts: bool) -> None:
        lobby = subject.table.lobby
        # The store would refuse a stale rating anyway. The locks spare this node the retries.
        rated_players = lobby.player_ids if rated.is_rated(lobby) else []
        async with self._players.hold(rated_players):
            if starts:
                racing.start(subject, rated=bool(rated_players) and await self._under_cap(lobby))
            else:
                before = await self.store.players.ratings(rated_players) if rated_players else []
                racing.finish(subject, before)
            await outcome_of(partial(self.store.append, _append_of(change)))
        _report(subject.table.lobby)

    async def _under_cap(self, lobby: Lobby) -> bool:
        since = self.clock.now() - _DAY
        races = await self.store.tables.rated_races_since(rated.lineup(lobby), since)
        return races < self.settings.rated_races_per_day


def _append_of(change: Change) -> Append:
    lobby, position = change.table.lobby, change.position
    events, due_at = change.row, change.table.due_at(recovered_at=0)
    append = Append(lobby.setup.table_id, position, events, change.now, due_at)
    append.request = change.request
    if lobby is not change.before.lobby or position == 0:
        append.setup = lobby.setup if position == 0 else None
        append.listing = _listing_of(lobby)
        append.ratings = change.ratings
        append.rematch = _append_of(change.rematch) if change.rematch else None
    return append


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
    )


def _report(lobby: Lobby) -> None:
    if lobby.result:
        reason = pb.FinishReason.Name(lobby.result.reason).removeprefix("FINISH_REASON_")
        metrics.RACES_FINISHED.labels(reason).inc()
        log.info("race finished", table_id=lobby.setup.table_id, reason=reason)
    else:
        log.info("race started", table_id=lobby.setup.table_id, player_ids=lobby.player_ids)
