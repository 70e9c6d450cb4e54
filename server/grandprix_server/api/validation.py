"""The checks on a request that hold in any state. Each error names the field and what it allows."""

import functools
import re
import unicodedata
from collections.abc import Sequence, Sized
from typing import Protocol

from google.protobuf.duration_pb2 import Duration

from grandprix import v1 as pb
from grandprix import wire
from grandprix_engine import Card, Move
from grandprix_server.clock import duration_of, seconds_of
from grandprix_server.errors import InvalidField
from grandprix_server.players.identities import LONGEST_SUBJECT, is_subject
from grandprix_server.tables.lobby import WAITING_SECONDS

_LONGEST_NAME = 32
_LONGEST_LABEL = 64
_LONGEST_SEED = 256
_MOST_PHASES = 1000  # there are few, but repeats are allowed
_DIRECTION_OVERRIDES = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# Blank, though Unicode doesn't class them as spaces, formats or marks: the Hangul fillers, the
# empty Braille cell, other placeholders, and the code points reserved for more of their kind.
_BLANKS = re.compile(
    "[\u115f\u1160\u3164\uffa0\u2800\ufffc\U0001d159\U00013441\U00013442"
    "\u2065\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_DEFAULT_COUNTER_TIMER = 10
_DAY = 24 * 60 * 60
_TIMERS = {  # the least, the most where a bot may sit and be tied up, and the most
    "counter_timer": (0.1, 60, 7 * _DAY),
    "move_timer": (0.1, _DAY, 7 * _DAY),
    "wait_timer": (60, 30 * 60, 14 * _DAY),
    "claim_after": (1, 3600, 3600),
}


class _Enum(Protocol):
    def items(self) -> Sequence[tuple[str, int]]: ...


def check_enum(field: str, value: int, enum: _Enum, *, required: bool = False) -> None:
    allowed = {number: name for name, number in enum.items() if number or not required}
    if value not in allowed:
        names = ", ".join(name for number, name in allowed.items() if number)
        raise InvalidField(field, f"must be one of {names}")


def check_length(field: str, text: str, most: int) -> None:
    if len(text) > most:
        raise InvalidField(field, f"may have at most {most} characters")


def check_count(field: str, values: Sized, most: int) -> None:
    if len(values) > most:
        raise InvalidField(field, f"may have at most {most} values")


def name(text: str, field: str = "name", longest: int = _LONGEST_NAME) -> str:
    cleaned = unicodedata.normalize("NFC", text[: 100 * longest].strip())
    if not 1 <= len(cleaned) <= longest or len(text) > 100 * longest:
        raise InvalidField(field, f"must have 1 to {longest} characters")
    _refuse_controls(field, cleaned)
    if set(map(unicodedata.category, _BLANKS.sub("", cleaned))) <= {"Cf", "Zs", "Mn", "Me"}:
        raise InvalidField(field, "must have a visible character")
    return cleaned


def phases(asked: Sequence[int]) -> list[int]:
    """A listing's filter, in which none means all."""
    check_count("phases", asked, _MOST_PHASES)
    wanted = sorted(set(asked) or filter(None, pb.Phase.values()))
    for phase in wanted:
        check_enum("phases", phase, pb.Phase, required=True)
    return wanted


def kind(asked: pb.PlayerKind.ValueType) -> pb.PlayerKind.ValueType:
    check_enum("kind", asked, pb.PlayerKind)
    return asked or pb.PLAYER_KIND_HUMAN


def label(text: str) -> str:
    return _one_line("label", text, _LONGEST_LABEL).strip()


def search(field: str, text: str) -> str:
    return _one_line(field, text, LONGEST_SUBJECT)


def _one_line(field: str, text: str, most: int) -> str:
    check_length(field, text, most)
    _refuse_controls(field, text)
    return text


def _refuse_controls(field: str, text: str) -> None:
    """Half a surrogate pair comes from a command line that isn't valid UTF-8."""
    categories = set(map(unicodedata.category, text))
    if categories & {"Cc", "Cs", "Zl", "Zp"} or _DIRECTION_OVERRIDES.intersection(text):
        raise InvalidField(field, "must have no control or direction-override characters")


def external_id(text: str) -> str:
    if not is_subject(text):
        raise InvalidField("external_id", f"must have 1 to {LONGEST_SUBJECT} printable characters")
    return text


def token_id(text: str) -> str:
    if not re.fullmatch("k[0-9a-f]{16}", text):
        raise InvalidField("token_id", "must be one from ListTokens or CreateToken, not the token")
    return text


def seconds(field: str, duration: Duration, least: float, most: float) -> float:
    value = seconds_of(duration)
    if not (least <= value <= most and 0 <= duration.nanos < 10**9):
        raise InvalidField(field, f"must be from {least:.10g} to {most:.10g} seconds")
    return value


def options(asked: pb.TableOptions) -> pb.TableOptions:
    """Built afresh with the defaults filled in, so that equal options are equal bytes."""
    check_enum("options.counter_attack", asked.counter_attack, pb.CounterAttack)
    check_enum("options.admit", asked.admit, pb.PlayerKind)
    check_length("options.seed", asked.seed, _LONGEST_SEED)
    try:
        filled = wire.options_to_wire(wire.options_from_wire(asked))
    except ValueError as error:
        field, _, problem = str(error).partition(" ")
        raise InvalidField(f"options.{field}", problem) from None
    filled.unlisted, filled.casual = asked.unlisted, asked.casual
    filled.admit, filled.seed = asked.admit, asked.seed

    timers = {"counter_timer": float(_DEFAULT_COUNTER_TIMER)}
    if asked.HasField("counter_timer"):
        timers["counter_timer"] = _timer(asked, "counter_timer")
    if asked.HasField("move_timer"):
        timers["move_timer"] = _timer(asked, "move_timer")
    bot_delay = seconds("options.bot_delay", asked.bot_delay, 0, 10)
    for field, timer in timers.items():
        if bot_delay >= timer:
            raise InvalidField("options.bot_delay", f"must be under options.{field}, {timer:g} s")
        getattr(filled, field).CopyFrom(duration_of(timer))
    filled.bot_delay.CopyFrom(duration_of(bot_delay))

    # These stay unset unless they are used: a released verifier refuses a file that names them.
    if asked.HasField("claim_after"):
        if asked.HasField("move_timer"):
            raise InvalidField("options.claim_after", "must be unset with options.move_timer")
        filled.claim_after.CopyFrom(duration_of(_timer(asked, "claim_after")))
    if asked.HasField("wait_timer"):
        filled.wait_timer.CopyFrom(duration_of(_timer(asked, "wait_timer")))
    if asked.invited_only:
        filled.invited_only = True
    return filled


def _timer(asked: pb.TableOptions, name: str) -> float:
    least, most_with_bots, most = _TIMERS[name]
    field, duration = f"options.{name}", getattr(asked, name)
    if asked.admit == pb.PLAYER_KIND_HUMAN:
        return seconds(field, duration, least, most)
    if most_with_bots < seconds_of(duration) <= most:
        bounds = f"from {least:g} to {most_with_bots} seconds"
        raise InvalidField(field, f"must be {bounds}, unless options.admit is HUMAN")
    return seconds(field, duration, least, most_with_bots)


def match_options(asked: pb.TableOptions, kind: pb.PlayerKind.ValueType) -> pb.TableOptions:
    """As `options`, for a player of this kind. Those that mean the same share a pool."""
    filled = options(asked)
    for field in ("seed", "unlisted", "invited_only"):
        if getattr(asked, field):
            raise InvalidField(f"options.{field}", "must be unset to find a match")
    if filled.admit not in (pb.PLAYER_KIND_UNSPECIFIED, kind):
        raise InvalidField("options.admit", "must be unset, or your own kind, to find a match")
    filled.admit = kind
    if seconds_of(filled.wait_timer) == WAITING_SECONDS:
        filled.ClearField("wait_timer")
    return filled


def check_seating(ask: pb.CreateTableRequest, seats: int, creator_id: str) -> None:
    room = seats - (not ask.organize)
    if len(ask.bots) + len(ask.invitees) > room:
        raise InvalidField("bots and invitees", f"may be at most {room} with {seats} seats")
    for level in ask.bots:
        check_enum("bots", level, pb.BotLevel, required=True)
    if len({creator_id, *ask.invitees}) <= len(ask.invitees):
        raise InvalidField("invitees", "must be other players than you, each once")


def table_id(text: str) -> str:
    if not text:
        raise InvalidField("table_id", "is required")
    return text


def decision(number: int) -> None:
    if not number:
        raise InvalidField("decision", "is required: it is view.decision.number, from 1")


def move(request: pb.SubmitMoveRequest) -> Move:
    table_id(request.table_id)
    decision(request.decision)
    asked = request.move
    return _move(asked.action, asked.card, asked.target if asked.HasField("target") else None)


@functools.lru_cache(256)  # there are few valid moves, and a failure isn't cached
def _move(action: pb.Action.ValueType, card: pb.Card.ValueType, target: int | None) -> Move:
    check_enum("move.action", action, pb.Action, required=True)
    if action != pb.ACTION_ACCEPT:
        check_enum("move.card", card, pb.Card, required=True)
    elif card:
        raise InvalidField("move.card", "must be unset with ACTION_ACCEPT")
    if action == pb.ACTION_COUNTER and not Card(card).is_protection:
        raise InvalidField("move.card", "must be a protection with ACTION_COUNTER")
    attacks = action == pb.ACTION_PLAY and Card(card).is_attack
    if attacks and target is None:
        raise InvalidField("move.target", "is required to play an attack: it is the victim's seat")
    if target is not None and not attacks:
        raise InvalidField("move.target", "must be unset, except to play an attack")
    return wire.move_from_wire(pb.Move(action=action, card=card, target=target))
