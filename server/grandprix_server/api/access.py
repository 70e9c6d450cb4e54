"""Finding a table for a caller, who may not be allowed to know that it exists."""

import hmac
from collections.abc import Awaitable, Callable
from operator import countOf

from grandprix import v1 as pb
from grandprix_server import ids, metrics
from grandprix_server.api import validation
from grandprix_server.api.call import Call
from grandprix_server.api.limits import Holding, Limits
from grandprix_server.api.methods import Cost
from grandprix_server.api.tournament_access import TournamentAccess
from grandprix_server.clock import Clock
from grandprix_server.errors import CallError, InvalidField, TableNotFound
from grandprix_server.storage.store import Store
from grandprix_server.tables.feed import Feed, PresenceFeed
from grandprix_server.tables.live import LiveTable
from grandprix_server.tables.registry import Tables

_URGENT = 1  # seconds before a deadline
_SECONDS_PER_STREAM = 0.0001  # about what it takes to send one update


Cursor = pb.StreamEventsRequest | pb.ListEventsRequest | pb.Watch


class Watch:
    """A feed, and its place under the caps."""

    __slots__ = ("_holding", "feed")

    def __init__(self, feed: Feed, holding: Holding) -> None:
        self.feed = feed
        self._holding = holding
        metrics.WATCHES.inc()

    def close(self) -> None:
        metrics.WATCHES.dec()
        self._holding.release()
        self.feed.close()


def _excuse_loading(call: Call, live: LiveTable) -> None:
    """After a restart a bot has all its races to load, while their clocks run. Each loads once."""
    lobby = live.table.lobby
    if call.turn and lobby.phase == pb.PHASE_RACING and lobby.includes(call.payer):
        call.turn.waive()


class Access:
    def __init__(self, tables: Tables, store: Store, limits: Limits, clock: Clock) -> None:
        self.tournaments = TournamentAccess(store.tournaments, limits.code_guesses)
        self._tables = tables
        self._records = store.tables
        self._limits = limits
        self._clock = clock

    def for_move(self, call: Call, table_id: str) -> Awaitable[LiveTable]:
        """As `for_command`, but in turn if the table must be loaded, or if others are moving.

        Only a player who makes hundreds of moves a second then waits, and never near a deadline.
        """
        if not (live := self._tables.loaded.get(table_id)):
            return self._load_for_move(call, table_id)
        if self._limits.paces_moves(call) and not 0 < live.deadline < self._clock.now() + _URGENT:
            return self._pace_move(call, live)
        return self.for_command(call, table_id)

    async def _pace_move(self, call: Call, live: LiveTable) -> LiveTable:
        turn = await self._limits.take_turn(call, Cost.MOVE)
        # Others' streams are free, or spectators could slow a player down.
        turn.charge(_SECONDS_PER_STREAM * countOf(live.watchers.values(), call.payer))
        return await self.for_command(call, live.table_id)

    async def _load_for_move(self, call: Call, table_id: str) -> LiveTable:
        turn = await self._limits.take_turn(call, Cost.MOVE)
        live = await turn.timing(self.for_command(call, table_id))
        _excuse_loading(call, live)
        return live

    async def for_command(self, call: Call, table_id: str) -> LiveTable:
        """Perhaps behind the store, which the command finds out."""
        call.table_id = validation.table_id(table_id)
        live, player_id = await self._tables.get(table_id), call.viewer_id
        if not live.table.lobby.knows(player_id):
            await live.catch_up()
            if not live.table.lobby.knows(player_id):  # not even a place in its queue
                raise TableNotFound
        return live

    async def for_viewer(self, call: Call, table_id: str, invite_code: str) -> LiveTable:
        """Up to date, and only if the caller may see it."""
        if invite_code:
            live = await self._with_code(call, table_id, ids.read_invite_code(invite_code))
        elif table_id:
            was_loaded = table_id in self._tables.loaded
            live = await self._tables.read(table_id)
            lobby, viewer_id = live.table.lobby, call.viewer_id
            if not (
                lobby.is_visible_to(viewer_id)
                or await self.tournaments.shows_its_tables(lobby.setup.tournament_id, viewer_id)
            ):
                raise TableNotFound
            if not was_loaded:
                _excuse_loading(call, live)
        else:
            raise InvalidField("table_id", "or invite_code is required")
        call.table_id = live.table_id
        return live

    async def _with_code(self, call: Call, table_id: str, code: str) -> LiveTable:
        guesses = self._limits.code_guesses
        guesses.check(call)  # a spent guesser doesn't reach the store
        try:
            live = await self._tables.read(table_id or await self._records.with_code(code) or "")
            setup = live.table.lobby.setup
            if not (
                hmac.compare_digest(setup.invite_code, code)
                or await self.tournaments.has_code(setup.tournament_id, code)
            ):
                raise TableNotFound
        except TableNotFound:
            guesses.count_wrong(call)
            raise
        guesses.check(call)  # or guesses sent at once would all be answered
        return live

    async def watch(self, call: Call, cursor: Cursor, on_news: Callable[[Feed], None]) -> Watch:
        live = await self.for_viewer(call, cursor.table_id, cursor.invite_code)
        if cursor.after_seq > live.table.seq:
            message = f"after_seq is past the table's last event, {live.table.seq}"
            raise CallError(pb.ERROR_REASON_SEQ_OUT_OF_RANGE, message)
        holding = self._limits.hold_watch(call.viewer_id, call.address)
        kind = Feed
        if not isinstance(cursor, pb.ListEventsRequest):
            kind = PresenceFeed if cursor.presence else Feed
            if cursor.after_seq:
                metrics.RESUMES.inc()
        was_away = live.table.lobby.seat_of(call.viewer_id) in live.absence(self._clock.now()).away
        presence = self._tables.presence
        feed = kind(live, call.viewer_id, cursor.after_seq, self._clock, presence, on_news)
        watch = Watch(feed, holding)
        if was_away:
            try:
                await presence.share()  # once they see the table, no node takes a claim on them
            except BaseException:
                watch.close()
                raise
        return watch
