"""What a seat's moves give away about its hand.

A car that waits for a Go holds none, and one that drives 50 km holds no 100. Only the cards that it
has drawn since can change that. grandprix/sim/rules.py keeps the same count: change both.
"""

from bisect import bisect
from collections.abc import Iterable
from functools import cache, lru_cache

from grandprix_engine.car import STOPPED_BY, Car
from grandprix_engine.cards import ATTACKS, KM, PROTECTION_FOR, PROTECTIONS, REMEDY_FOR, Card
from grandprix_engine.events import AttackLanded, CardDiscarded, CardPlayed, CarRetired, Sight
from grandprix_engine.legality import own_plays
from grandprix_engine.options import CounterAttack, Options
from grandprix_engine.referee import CARDS_DEALT
from grandprix_engine.view import View

Cards = frozenset[Card]

LONGEST = 20
"""Draws further back than this say little: what came then has mostly been used."""
NEAR_KM = 250
"""This near the line, a driver picks its distance cards to land on it."""

STANDS_IN = {remedy: PROTECTION_FOR[attack] for attack, remedy in REMEDY_FOR.items()}
"""The protection that leaves a remedy with no use."""

_NONE: Cards = frozenset()
_TENTHS_FROM = (10, 22, 36, 51, 69, 92, 120, 161, 230)  # by Poisson's distribution


def tenths(guess: int) -> int:
    """The chance of holding any, from 0 to 9, given the copies to expect in hundredths."""
    return bisect(_TENTHS_FROM, guess)


class Tells:
    """For one seat: the turn at which it last showed that it had none of each card."""

    def __init__(self) -> None:
        self.turn = LONGEST  # so that turn 0 is long ago
        self.lacked_at = [LONGEST - CARDS_DEALT] * (len(Card) + 1)

    def guesses(self, unseen: list[int], elsewhere: int) -> list[int]:
        """`elsewhere` of the unseen cards are not in this seat's hand."""
        long_ago, guesses = self.turn - LONGEST, []
        for copies, turn in zip(unseen, self.lacked_at, strict=True):
            draws = self.turn - turn if turn > long_ago else LONGEST
            guesses.append(100 * copies * draws // (elsewhere + draws // 2 + 1))
        return guesses

    def note_turn(self, card: Card, discarded: bool, passed_over: Iterable[Card]) -> None:
        turn = self.turn = self.turn + 1
        lacked_at = self.lacked_at
        if discarded and card in STANDS_IN:  # it has another, or no need of one
            lacked_at[card] = lacked_at[STANDS_IN[card]] = 0
        else:  # a second copy is about half as likely as the first was
            lacked_at[card] = turn - min(turn - lacked_at[card], LONGEST) // 2
        for each in passed_over:
            lacked_at[each] = turn


class Guesses(dict[int | None, list[int]]):
    """The copies of each card to expect in a rival's hand, in hundredths. None is all of them.

    They are worked out at first use, since many turns leave no choice.
    """

    def __init__(self, view: View, unseen: list[int]) -> None:
        self._view, self._unseen = view, unseen

    def __missing__(self, seat: int | None) -> list[int]:
        view, unseen = self._view, self._unseen
        tells = tells_of(view.options, view.past)
        each = {
            rival: tells[rival].guesses(unseen, sum(unseen) - view.seats[rival].hand_size)
            for rival in view.rivals
        }
        guesses = {None: list(map(sum, zip(*each.values(), strict=True)))} | each
        self.update(guesses)
        return guesses[seat]


def tells_of(options: Options, past: Iterable[Sight]) -> list[Tells]:
    """By seat."""
    tells = [Tells() for _ in range(options.seats)]
    cars, wanted = [Car()] * len(tells), [_wanted(Car(), options.distance_km)] * len(tells)
    open_to = dict.fromkeys(range(len(tells)), _NONE)  # of the cars still racing
    for event in past:
        seat = event.seat
        if isinstance(event, CarRetired):
            del open_to[seat]
            continue
        card, discarded = event.card, type(event) is CardDiscarded
        if discarded or type(event) is CardPlayed:
            attacks = _NONE
            if discarded or len(open_to) == 2:  # in a crowd, driving comes before attacking
                for rival, its in open_to.items():
                    if its and rival != seat:
                        attacks = attacks | its if attacks else its
            near = options.distance_km - cars[seat].km <= NEAR_KM
            passed_over = _passed_over(card, discarded, wanted[seat], attacks, near)
            tells[seat].note_turn(card, discarded, passed_over)
            if discarded or card in ATTACKS:
                continue
        elif type(event) is AttackLanded and options.counter_attack is not CounterAttack.OFF:
            tells[seat].lacked_at[PROTECTION_FOR[card]] = tells[seat].turn
        cars[seat], wanted[seat], open_to[seat] = _after(cars[seat], card, options.distance_km)
    return tells


@lru_cache(16_384)
def _after(car: Car, card: Card, distance_km: int) -> tuple[Car, Cards, Cards]:
    """The car, the cards that it would gladly play, and the attacks that could land on it."""
    car = car.after(card)
    attacks = (each for each in ATTACKS if car.rolling and not car.is_protected_from(each))
    open_to = frozenset(attacks) - ({Card.SLOW_ZONE} if car.slowed else _NONE)
    return car, _shared(_wanted(car, distance_km - car.km)), _shared(open_to)


def _wanted(car: Car, to_go: int) -> Cards:
    """A protection is worth holding back, unless it would mend the car."""
    cards = own_plays(car.status, car.slowed, car.km200_played, to_go) - ATTACKS - PROTECTIONS
    stop = STOPPED_BY.get(car.status)
    return cards | {PROTECTION_FOR[stop]} if stop else cards


@cache
def _shared(cards: Cards) -> Cards:
    """One object for equal sets, so that the caches stay small and compare quickly."""
    return cards


@lru_cache(4096)
def _passed_over(card: Card, discarded: bool, wanted: Cards, attacks: Cards, near: bool) -> Cards:
    """The cards that the seat would rather have played."""
    if discarded:
        return wanted | attacks
    if card in KM and not near:
        return attacks | {each for each in wanted if each.km > card.km}
    return _NONE if card in ATTACKS or card in PROTECTIONS else attacks
