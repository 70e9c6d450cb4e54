"""What viewers get. Everything is copied field by field, so nothing is shown by accident.

Cards reach a view only through the engine's own view of a seat, which built-in bots get too.
"""

from functools import cache, lru_cache
from typing import Any

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import Car, Decision, Move, RetireReason, Seat
from grandprix_engine.shuffle import commitment_to
from grandprix_server.clock import serialised_time, set_time
from grandprix_server.encoding import bytes_field, number_field
from grandprix_server.tables import rated
from grandprix_server.tables.lobby import Lobby
from grandprix_server.tables.log import Log
from grandprix_server.tables.table import Table

_cursor = number_field(pb.Update.SEQ_FIELD_NUMBER)
_server_time = bytes_field(pb.Update.SERVER_TIME_FIELD_NUMBER)
_view = bytes_field(pb.Update.VIEW_FIELD_NUMBER)
_seq = number_field(pb.View.SEQ_FIELD_NUMBER)
_seat = bytes_field(pb.View.SEATS_FIELD_NUMBER)
_hand = bytes_field(pb.View.HAND_FIELD_NUMBER)
_deck_size = number_field(pb.View.DECK_SIZE_FIELD_NUMBER)
_discards = bytes_field(pb.View.DISCARDS_FIELD_NUMBER)
_decision = bytes_field(pb.View.DECISION_FIELD_NUMBER)
_deadline = bytes_field(pb.Decision.DEADLINE_FIELD_NUMBER)
_hand_size = number_field(pb.Seat.HAND_SIZE_FIELD_NUMBER)
_played = bytes_field(pb.Seat.PLAYED_FIELD_NUMBER)

_ON_THE_START_LINE = (Seat(),) * 4
_SPECTATOR = (None, b"")
_SHARE_SECONDS = 0.25  # how stale a shared update's server_time may be


class Views:
    """One table's views and updates, serialised. A part is made again only when it changes."""

    __slots__ = (
        "_asking",
        "_frame",
        "_insiders",
        "_lobby",
        "_named",
        "_news",
        "_occupants",
        "_public",
        "_shared",
        "_shown",
    )

    def __init__(self, table_id: str) -> None:
        self._named = pb.Update(table_id=table_id).SerializeToString()
        self._lobby: Lobby | None = None
        self._shown: tuple[int, float] | None = None
        self._news: _News | None = None
        self._shared: tuple[int, float, bytes] | None = None

    def heartbeat(self, seq: int, now: float) -> bytes:
        """An Update without events or view."""
        return self._named + _cursor(seq) + _server_time(serialised_time(now))

    def update(
        self,
        table: Table,
        log: Log,
        after_seq: int,
        deadline: float,
        player_id: str | None,
        now: float,
    ) -> bytes:
        """Spectators at the same cursor share one."""
        if self._shown != (table.seq, deadline):
            self._draw_public(table, deadline)
        insider = self._insiders.get(player_id)
        if not insider and self._shared:
            cursor, made_at, update = self._shared
            if cursor == after_seq and now - made_at < _SHARE_SECONDS:
                return update
        seat, private = insider or _SPECTATOR
        if not self._news or self._news.after_seq != after_seq:
            self._news = _News(log, after_seq)
        events, view = self._news.for_seat(seat), self._view_from(table, seat, private)
        update = self.heartbeat(table.seq, now) + events + _view(view)
        if not insider:
            self._shared = (after_seq, now, update)
        return update

    def view(self, table: Table, deadline: float, player_id: str | None) -> bytes:
        """What that player, or a spectator, may see."""
        if self._shown != (table.seq, deadline):
            self._draw_public(table, deadline)
        return self._view_from(table, *self._insiders.get(player_id, _SPECTATOR))

    def _view_from(self, table: Table, seat: int | None, private: bytes) -> bytes:
        asking = self._asking
        if seat is not None and table.race:
            mine = table.race.view(seat)
            private += _hand(bytes(mine.hand))
            if asking and mine.legal_moves:
                asking += b"".join(map(_legal_move, mine.legal_moves))
        return self._public + private + (asking and _decision(asking))

    def _draw_public(self, table: Table, deadline: float) -> None:
        if self._lobby is not table.lobby:
            self._draw_lobby(table.lobby)
        parts = [self._frame, _seq(table.seq)]
        seats: tuple[Seat, ...] = _ON_THE_START_LINE
        if table.race:
            public = table.race.view()
            parts += _deck_size(public.deck_size), _discards(bytes(public.discards))
            seats = public.seats
        for seat, occupant in enumerate(self._occupants):
            car, hand_size, played, retired = seats[seat]
            cards = _hand_size(hand_size) + _played(bytes(played))
            parts.append(_seat(occupant + cards + _car(car, retired)))
        self._public = b"".join(parts)
        decision = table.decision
        self._asking = _asked(decision) + _deadline(serialised_time(deadline)) if decision else b""
        self._shown, self._news, self._shared = (table.seq, deadline), None, None

    def _draw_lobby(self, lobby: Lobby) -> None:
        self._lobby, self._frame = lobby, _frame(lobby).SerializeToString()
        self._occupants = [
            pb.Seat(
                wants_rematch=lobby.wants_rematch(seat), **_occupancy(lobby, seat)
            ).SerializeToString()
            for seat in range(lobby.options.seats)
        ]
        self._insiders: dict[str | None, tuple[int | None, bytes]] = {}
        for player_id in filter(None, (lobby.setup.creator_id, *lobby.player_ids)):
            seat = lobby.seat_of(player_id)
            private = pb.View(invite_code=lobby.setup.invite_code, my_seat=seat)
            self._insiders[player_id] = (seat, private.SerializeToString())


class _News:
    """An Update's events, after one cursor. Drawn cards are the only secret that an event holds."""

    __slots__ = ("_drawers", "_public", "_whole", "after_seq")

    def __init__(self, log: Log, after_seq: int) -> None:
        self.after_seq = after_seq
        self._whole = log.after(after_seq)
        self._public, self._drawers = self._hide_from(None)

    def for_seat(self, seat: int | None) -> bytes:
        if seat not in self._drawers:
            return self._public
        return self._whole if len(self._drawers) == 1 else self._hide_from(seat)[0]

    def _hide_from(self, seat: int | None) -> tuple[bytes, set[int]]:
        """The events less other seats' cards, and those seats."""
        update, others = pb.Update.FromString(self._whole), set()
        for event in update.events[:]:  # a list is quicker to go through
            if event.HasField("cards_drawn") and (drawn := event.cards_drawn).seat != seat:
                drawn.ClearField("cards")
                others.add(drawn.seat)
        return update.SerializeToString(), others


def summary(lobby: Lobby) -> pb.TableSummary:
    listed = pb.TableSummary(
        table_id=lobby.setup.table_id,
        phase=lobby.phase,
        options=lobby.options,
        rated=rated.is_rated(lobby),
        creator_id=lobby.setup.creator_id,
        standings=lobby.result.standings if lobby.result else (),
    )
    set_time(listed.created_at, lobby.created_at)
    for seat in range(lobby.options.seats):
        listed.seats.add(**_occupancy(lobby, seat))
    return listed


def _frame(lobby: Lobby) -> pb.View:
    view = pb.View(
        table_id=lobby.setup.table_id,
        phase=lobby.phase,
        closed=lobby.closed,
        options=lobby.options,
        creator_id=lobby.setup.creator_id,
        rated=rated.is_rated(lobby),
        commitment=commitment_to(lobby.setup.secret),
        result=lobby.result,
        rematch_table_id=lobby.rematch_table_id,
    )
    if lobby.closes_at is not None:
        set_time(view.closes_at, lobby.closes_at)
    return view


def _occupancy(lobby: Lobby, seat: int) -> dict[str, Any]:
    occupant = lobby.occupants[seat]
    if not occupant:
        return {"reserved_for": lobby.reserved[seat]}
    return {"taken": True, **occupant._asdict()}


@lru_cache(16_384)
def _car(car: Car, retired: RetireReason | None) -> bytes:
    return wire.seat_to_wire(Seat(car, retired=retired)).SerializeToString()


@cache
def _asked(decision: Decision) -> bytes:
    return wire.decision_to_wire(decision).SerializeToString()


@cache
def _legal_move(move: Move) -> bytes:
    return pb.Decision(legal_moves=[wire.move_to_wire(move)]).SerializeToString()
