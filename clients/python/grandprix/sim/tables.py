"""The engine's cards and cars as numbers, and tables of what the engine says about them.

A set of cards is an integer with a bit for each card, and so is a set of actions.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grandprix.actions import ACTIONS
from grandprix_engine import Action, Car, Card, CarStatus, CounterAttack, Move, cards
from grandprix_engine.bots.facts import ALIKE_CARDS, STEP_KM, trouble_of
from grandprix_engine.bots.tells import NEAR_KM, STANDS_IN, tenths
from grandprix_engine.car import STOPPED_BY
from grandprix_engine.legality import KM_200_PER_CAR, own_plays
from grandprix_engine.options import DISTANCES, SEATS

KINDS = len(Card) + 1
"""Cards are numbered from 1, and 0 stands for none."""
MOST_SEATS = max(SEATS)
MOST_STEPS = max(DISTANCES) // STEP_KM
NEAR_STEPS = NEAR_KM // STEP_KM

KM_25, KM_50, KM_200 = int(Card.KM_25), int(Card.KM_50), int(Card.KM_200)
RED_FLAG, SLOW_ZONE = int(Card.RED_FLAG), int(Card.SLOW_ZONE)
OUT_OF_FUEL, ACCIDENT = int(Card.OUT_OF_FUEL), int(Card.ACCIDENT)
GO, CLEAR_TRACK, POLE_POSITION = int(Card.GO), int(Card.CLEAR_TRACK), int(Card.POLE_POSITION)
NEEDS_GO, ROLLING = int(CarStatus.NEEDS_GO), int(CarStatus.ROLLING)
ASK, AUTOMATIC, OFF = map(int, CounterAttack)

FIRST_ATTACK = ACTIONS.index(Move.play(Card.RED_FLAG, 1))
FIRST_DISCARD = ACTIONS.index(Move.discard(Card.KM_25))
FIRST_COUNTER = ACTIONS.index(Move.counter(Card.POLE_POSITION))
ACCEPT = ACTIONS.index(Move.accept())
PLAYS = (1 << FIRST_DISCARD) - 1


def bits_of(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in set(numbers))


def _by_card(value: Callable[[Card], int | None]) -> NDArray[np.int64]:
    return np.array([0, *(value(card) or 0 for card in Card)], np.int64)


def _by_status(value: Callable[[CarStatus], Any]) -> NDArray[np.int64]:
    rows = [value(status) for status in CarStatus]
    return np.array([rows[0], *rows], np.int64)  # no status has the number 0


CARD_OF = np.array([move.card or 0 for move in ACTIONS], np.int64)
LATER = np.array([move.target or 0 for move in ACTIONS], np.int64)
"""For an attack, how many seats after the mover's its target is."""

COPIES = _by_card(cards.COPIES.get)
STEPS = _by_card(lambda card: card.km // STEP_KM)
REMEDY = _by_card(cards.REMEDY_FOR.get)
PROTECTION = _by_card(cards.PROTECTION_FOR.get)
ALIKE = _by_card(ALIKE_CARDS.get)
STAND_IN = _by_card(STANDS_IN.get)
TENTHS = np.array([tenths(guess) for guess in range(256)], np.int8)
ATTACKS = bits_of(cards.ATTACKS)
DISTANCE_CARDS = bits_of(cards.KM)
MENDS_OR_DRIVES = bits_of(cards.REMEDIES) | DISTANCE_CARDS
WARDS_OFF = _by_card(lambda card: bits_of(each for each in Card if each.protection is card))
PLAYS_OF = _by_card(
    lambda card: bits_of(n for n, move in enumerate(ACTIONS) if move[:2] == (Action.PLAY, card))
)
ATTACKS_WITH = np.array(
    [
        bits_of(FIRST_ATTACK + (MOST_SEATS - 1) * kind for kind in range(5) if held >> kind & 1)
        for held in range(32)
    ],
    np.int64,
)
"""For a set of attack cards, counted from the red flag: the attacks on the next seat."""

STOP = _by_status(lambda status: STOPPED_BY.get(status, 0))
TROUBLE = _by_status(lambda status: trouble_of(Car(status=status)))
CURE = _by_status(lambda status: sum(card for card in Card if Car(status=status).needs(card)))
STATUS_AFTER = _by_status(lambda status: _by_card(lambda card: Car(0, status).after(card).status))
SLOWED_AFTER = np.array(
    [[0, *(Car(slowed=slowed).after(card).slowed for card in Card)] for slowed in (False, True)],
    np.int64,
)
FIT_TO_PLAY = _by_status(
    lambda status: [
        bits_of(own_plays(status, slowed, 0, max(DISTANCES))) for slowed in (False, True)
    ]
)
"""By status and slowness: the cards that a car may play on itself, far from the finish."""
ROOM_TO_PLAY = np.array(
    [
        [
            bits_of(own_plays(CarStatus.ROLLING, False, km200s, to_go * STEP_KM)) | -1 << GO
            for km200s in range(KM_200_PER_CAR + 1)
        ]
        for to_go in range(MOST_STEPS + 1)
    ],
    np.int64,
)
"""By steps to go and 200s played: the cards that the finish and the limit on 200s allow."""
