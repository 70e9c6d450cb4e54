"""Where each of the expert's facts has its row in a compiled network."""

from collections.abc import Iterator
from itertools import product
from math import prod
from typing import NamedTuple

from grandprix_engine.bots.facts import Fact


class Family(NamedTuple):
    """The facts of one name have neighbouring rows. Each of their numbers is below a limit."""

    first_row: int
    a_limit: int
    b_limit: int
    c_limit: int


FAMILIES: dict[str, Family] = {}


def every_fact() -> Iterator[Fact]:
    """In the order of their rows. Row 0 is for a fact that doesn't hold, and is all zeros."""
    yield "nothing", 0, 0, 0
    for name, (_, *limits) in FAMILIES.items():
        for a, b, c in product(*map(range, limits)):
            yield name, a, b, c


def _rows() -> int:
    return 1 + sum(prod(limits) for _, *limits in FAMILIES.values())


def _family(name: str, a_limit: int, b_limit: int = 1, c_limit: int = 1) -> Family:
    FAMILIES[name] = Family(_rows(), a_limit, b_limit, c_limit)
    return FAMILIES[name]


DECK = _family("deck", 33)
TURN = _family("turn", 2, 2, 5)
HAND = _family("hand", 8, 4)
LAST_DISCARD = _family("last_discard", 18)
DISTANCE = _family("distance", 5, 4, 2)
DISTANCE_UNSEEN = _family("distance_unseen", 5, 5)
KM200 = _family("km200", 3, 3)
TO_GO = _family("to_go", 41)
REACH = _family("reach", 21)
SHORT_BY = _family("short_by", 25)
LEAD_WITH_HAND = _family("lead_with_hand", 41)
UNSEEN_KM = _family("unseen_km", 33)
LAST_CARDS = _family("last_cards", 25)
HELD_UP = _family("held_up", 2, 11)
FINISH = _family("finish", 6, 2, 2)
OUTS = _family("outs", 9)
CAR = _family("car", 4, 4, 3)
AWAITING = _family("awaiting", 2, 11)
GO = _family("go", 5, 6)
RED_FLAG = _family("red_flag", 6, 4)
SLOW_ZONE = _family("slow_zone", 5, 4, 3)
RED_FLAGS_HELD = _family("red_flags_held", 4, 2)
SLOW_ZONES_HELD = _family("slow_zones_held", 3, 2, 7)
BREAKDOWN = _family("breakdown", 4, 4, 4)
BREAKDOWNS_HELD = _family("breakdowns_held", 3, 2, 7)
SPARES = _family("spares", 4, 4, 7)
THREATS = _family("threats", 15, 4)
HELD_BACK = _family("held_back", 3, 9)
DANGER = _family("danger", 3, 10, 3)
STOPPING = _family("stopping", 10, 2)
PLAYING = _family("playing", 18, 3, 2)
DISCARDING = _family("discarding", 18, 3, 2)
ATTACKING = _family("attacking", 3, 3, 2)
AIMING = _family("aiming", 3, 3, 7)
CATCHING = _family("catching", 3, 10)
STALLING = _family("stalling", 3, 10, 2)
RISKING = _family("risking", 3, 10, 2)
RIVAL_TO_GO = _family("rival_to_go", 3, 41)
RIVAL_LEAD = _family("rival_lead", 3, 33)
RIVAL_CAR = _family("rival_car", 3, 4, 3)
RIVAL_CURE = _family("rival_cure", 3, 2, 9)
RIVAL_SLOWED = _family("rival_slowed", 3, 8)
RIVAL_EXPOSED = _family("rival_exposed", 3, 5, 2)
RIVAL_THREATS = _family("rival_threats", 3, 13)
RIVAL_CARDS = _family("rival_cards", 3, 7, 3)
RIVAL_PROTECTIONS = _family("rival_protections", 3, 2, 4)
RIVAL_OUTS = _family("rival_outs", 3, 6, 2)
RIVAL_PLAYED = _family("rival_played", 3, 18)
RIVAL_CLOSING = _family("rival_closing", 3, 10, 2)
RIVAL_GO = _family("rival_go", 3, 10, 2)
RIVAL_DRIVES = _family("rival_drives", 3, 12, 2)
RIVAL_CRAWLS = _family("rival_crawls", 3, 10, 2)
RIVAL_OPENING = _family("rival_opening", 3, 3, 10)

# Only for somebody who sees every hand.
WAITING = _family("waiting", 4)
CURES_TO_DRAW = _family("cures_to_draw", 2, 9)
RIVAL_READY = _family("rival_ready", 3, 4, 4)
RIVAL_TO_DRAW = _family("rival_to_draw", 3, 9)
RIVAL_REACH = _family("rival_reach", 3, 25)
RIVAL_FINISH = _family("rival_finish", 3, 6)
RIVAL_DISTANCE = _family("rival_distance", 3, 6, 4)
RIVAL_ARMED = _family("rival_armed", 3, 4, 6)
RIVAL_ANSWERS = _family("rival_answers", 3, 4, 6)
RIVAL_WEAK = _family("rival_weak", 3, 3, 5)
RIVAL_COVER = _family("rival_cover", 3, 12, 6)

ROWS = _rows()
