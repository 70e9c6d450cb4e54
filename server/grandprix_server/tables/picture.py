"""What viewers get. Everything is copied field by field, so nothing is shown by accident.

Cards reach a view only through the engine's own view of a seat, which built-in bots get too.
"""

import functools

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import Seat
from grandprix_engine.shuffle import commitment_to
from grandprix_server.clock import set_time
from grandprix_server.tables import ratings
from grandprix_server.tables.lobby import Lobby
from grandprix_server.tables.log import Log
from grandprix_server.tables.table import Table

_wire_move = functools.cache(wire.move_to_wire)


class Picture:
    """One table's views and updates. The public part is built once per change."""

    __slots__ = ("_frame", "_lobby", "_public", "_shown")

    def __init__(self) -> None:
        self._lobby: Lobby | None = None
        self._shown: tuple[int, float] | None = None
        self._frame = self._public = b""

    def draw(self, view: pb.View, table: Table, deadline: float, player_id: str | None) -> None:
        """Fill an empty view with what that player, or a spectator, may see."""
        lobby = table.lobby
        if self._shown != (table.seq, deadline):
            if self._lobby is not lobby:
                self._lobby, self._frame = lobby, _frame(lobby).SerializeToString()
            self._public = _public(self._frame, table, deadline).SerializeToString()
            self._shown = (table.seq, deadline)
        view.MergeFromString(self._public)

        if lobby.includes(player_id):
            view.invite_code = lobby.setup.invite_code
        if (seat := lobby.seat_of(player_id)) is not None:
            view.my_seat = seat
            if table.race:
                mine = table.race.view(seat)
                view.hand.extend(wire.enums(mine.hand))
                if mine.legal_moves and table.decision:
                    view.decision.legal_moves.extend(map(_wire_move, mine.legal_moves))


def events_after(log: Log, seq: int, seat: int | None) -> pb.Update:
    """Drawn cards are the only secret that an event holds."""
    update = log.after(seq)
    for event in update.events:
        if event.HasField("cards_drawn") and event.cards_drawn.seat != seat:
            event.cards_drawn.ClearField("cards")
    return update


def _frame(lobby: Lobby) -> pb.View:
    view = pb.View(
        table_id=lobby.setup.table_id,
        phase=lobby.phase,
        closed=lobby.closed,
        options=lobby.options,
        creator_id=lobby.setup.creator_id,
        rated=ratings.is_rated(lobby),
        commitment=commitment_to(lobby.setup.secret),
        result=lobby.result,
        rematch_table_id=lobby.rematch_table_id,
    )
    if lobby.closes_at is not None:
        set_time(view.closes_at, lobby.closes_at)
    for seat in range(lobby.options.seats):
        view.seats.add(wants_rematch=lobby.wants_rematch(seat), **_occupancy(lobby, seat))
    return view


def _public(frame: bytes, table: Table, deadline: float) -> pb.View:
    view = pb.View.FromString(frame)
    view.seq = table.seq
    seats = [Seat()] * len(view.seats)
    if table.race:
        public = table.race.view()
        seats = list(public.seats)
        view.deck_size = public.deck_size
        view.discards.extend(wire.enums(public.discards))
    for shown, seat in zip(view.seats, seats, strict=True):
        shown.MergeFrom(wire.seat_to_wire(seat))
    if decision := table.decision:
        view.decision.MergeFrom(wire.decision_to_wire(decision))
        set_time(view.decision.deadline, deadline)
    return view


def summary(lobby: Lobby) -> pb.TableSummary:
    listed = pb.TableSummary(
        table_id=lobby.setup.table_id,
        phase=lobby.phase,
        options=lobby.options,
        rated=ratings.is_rated(lobby),
        creator_id=lobby.setup.creator_id,
        standings=lobby.result.standings if lobby.result else (),
    )
    set_time(listed.created_at, lobby.created_at)
    for seat in range(lobby.options.seats):
        listed.seats.add(**_occupancy(lobby, seat))
    return listed


def _occupancy(lobby: Lobby, seat: int) -> dict[str, object]:
    occupant = lobby.occupants[seat]
    if not occupant:
        return {"reserved_for": lobby.reserved[seat]}
    return {"taken": True, **occupant._asdict()}
