"""The commands of a race: its start, moves, resignations, timeouts and finish."""

from collections.abc import Sequence

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import (
    AttackCountered,
    AttackLanded,
    CardDiscarded,
    CardPlayed,
    IllegalMove,
    Move,
    Race,
    RaceStarted,
)
from grandprix_server.errors import CallError
from grandprix_server.players import ratings
from grandprix_server.storage.records import Rating
from grandprix_server.tables import seating
from grandprix_server.tables.change import Change


def start(change: Change, *, rated: bool) -> None:
    lobby = change.table.lobby
    race = Race.start(lobby.setup.secret, wire.options_from_wire(lobby.options))
    started = race.events[0]
    assert isinstance(started, RaceStarted)
    change.record(pb.Event(race_started=pb.RaceStarted(first_seat=started.first_seat, rated=rated)))
    change.advance(race)


def submit_move(change: Change, player_id: str, number: int, move: Move) -> None:
    answer(change, seating.seat_of(change.table.lobby, player_id), number, move)


def answer(change: Change, seat: int, number: int, move: Move) -> None:
    """The one path of every move, a built-in bot's too."""
    table = change.table
    decision = table.decision
    if not (table.race and decision and decision.number == number):
        change.seq = _first_answer(change, seat, number, move)
        return
    try:
        change.advance(table.race.play(move, seat))
    except IllegalMove as illegal:
        reason = pb.ErrorReason.Value("ERROR_REASON_" + illegal.reason.name)
        raise CallError(reason, illegal.reason.value) from None


def _first_answer(change: Change, seat: int, number: int, move: Move) -> int:
    """The seq that this very move was given before. Any other late move is refused."""
    events = change.log.closing(number)
    if events and events[0].HasField("decision_timed_out"):
        if events[0].decision_timed_out.seat == seat:
            message = f"decision {number} timed out, and the server acted for you"
            raise CallError(pb.ERROR_REASON_DECISION_TIMED_OUT, message)
    elif events and (recorded := _move_in(events[0])):
        if recorded == (seat, move):
            return events[-1].seq
    elif not change.table.decision:
        raise seating.wrong_phase(change.table.lobby, "a race under way takes moves")
    message = f"decision {number} is not open: answer the one in the latest view"
    raise CallError(pb.ERROR_REASON_DECISION_NOT_OPEN, message)


def _move_in(first_event: pb.Event) -> tuple[int, Move] | None:
    """The seat and the move of a command, if it was a move."""
    match wire.event_from_wire(first_event):
        case CardPlayed(seat, card, target):
            return seat, Move.play(card, target)
        case CardDiscarded(seat, card):
            return seat, Move.discard(card)
        case AttackCountered(seat, card):
            return seat, Move.counter(card)
        case AttackLanded(seat):
            return seat, Move.accept()
    return None


def resign(change: Change, player_id: str) -> None:
    table = change.table
    seat = seating.seat_of(table.lobby, player_id)
    for event in change.log.events():
        if event.HasField("car_retired") and event.car_retired.seat == seat:
            change.seq = change.log.end_of_command(event.seq)
            return
    if not (table.race and table.decision):
        raise seating.wrong_phase(table.lobby, "a race under way can be resigned")
    change.advance(table.race.resign(seat))


def time_out(change: Change, recovered_at: float) -> None:
    """Act for a player whose deadline has passed, if it still has."""
    table = change.table
    overdue = change.now >= table.deadline(recovered_at)
    if table.race and table.decision and overdue and not table.bot_to_move:
        change.advance(table.race.time_out(idle=not table.lobby.timers.move))


def finish(change: Change, before: Sequence[Rating]) -> None:
    """`before` has each seat's rating, or none if the race isn't rated."""
    race = change.table.race
    assert race and race.result
    result = wire.result_to_wire(race.result)
    result.secret = change.table.lobby.setup.secret
    if before:
        ranks = [standing.rank for standing in sorted(race.result.standings)]
        change.ratings = ratings.after_race(before, ranks)
        for standing in result.standings:
            standing.rating_before = before[standing.seat].rating
            standing.rating_after = change.ratings[standing.seat].rating
    change.record(pb.Event(race_finished=pb.RaceFinished(result=result)))
