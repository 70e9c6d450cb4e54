"""Everything that the expert notices about a position.

A fact is a name and three small numbers, and the network has a row of weights for each. Distances
are in steps of 25 km. grandprix/sim/facts.py notices the same: change both, and train again.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

from grandprix_engine.bots.outlook import BREAKDOWNS, STOPS, Counts, Outlook
from grandprix_engine.bots.tells import tenths
from grandprix_engine.car import STOPPED_BY, Car, CarStatus
from grandprix_engine.cards import KM, PROTECTION_FOR, PROTECTIONS, REMEDY_FOR, Card
from grandprix_engine.legality import KM_200_PER_CAR, SLOWED_KM
from grandprix_engine.moves import Action, Move

Fact = tuple[str, int, int, int]
Total = TypeVar("Total", list[Fact], int)

STEP_KM = 25
_STEPS = {card: km // STEP_KM for card, km in KM.items()}
_CARD_FOR = {steps: card for card, steps in _STEPS.items()}
BROKEN_DOWN = 3
LIKELIEST = 150
"""Hundredths of a copy: a hand has no room for more of each distance card."""
_TROUBLE = {CarStatus.ROLLING: 0, CarStatus.NEEDS_GO: 1, CarStatus.RED_FLAG: 2}
# The three breakdowns are alike, so the first stands for them all; and so with their answers.
ALIKE_CARDS = {card: card for card in Card} | {
    card: first
    for attack in BREAKDOWNS
    for card, first in [
        (attack, Card.OUT_OF_FUEL),
        (REMEDY_FOR[attack], Card.REFUEL),
        (PROTECTION_FOR[attack], Card.GIANT_TANK),
    ]
}
# Python 3.11 is slow to look up an enum's members.
_KM_25, _KM_50, _KM_200 = Card.KM_25, Card.KM_50, Card.KM_200
_GO, _CLEAR_TRACK = Card.GO, Card.CLEAR_TRACK
_RED_FLAG, _SLOW_ZONE, _POLE_POSITION = Card.RED_FLAG, Card.SLOW_ZONE, Card.POLE_POSITION


def kind_of(attack: Card) -> int:
    """0: a red flag. 1: a slow zone. 2: a breakdown."""
    return min(attack - _RED_FLAG, 2)


_ANSWERS = [
    (attack, remedy, PROTECTION_FOR[attack], kind_of(attack))
    for attack, remedy in REMEDY_FOR.items()
]


def facts_of(outlook: Outlook) -> list[Fact]:
    return total_of(outlook, list)


def total_of(outlook: Outlook, add_up: Callable[[Iterator[Fact]], Total]) -> Total:
    """A turn's moves have whole parts of their facts in common, so each part is added up once."""
    held: Counts = outlook.useful()
    car, move, totals = outlook.car, outlook.last_move, outlook.totals
    total = add_up(_the_turn(outlook, held))
    for part, changeable in (  # with all that the part reads and a move can change
        (_the_road, (car, *held[:_RED_FLAG])),
        (_the_attacks, (*held[_RED_FLAG:_GO],)),
        (_the_fight, (car.status, car.slowed, car.protections, *held[_GO:])),
        (_the_rivals, None if not move or move.target is None else move),
    ):
        if (subtotal := totals.get((part, changeable))) is None:
            subtotal = totals[part, changeable] = add_up(part(outlook, held))
        total += subtotal
    return total


def _the_turn(outlook: Outlook, held: Counts) -> Iterator[Fact]:
    size, deck = sum(outlook.hand), outlook.deck_size
    yield "deck", deck if deck < 12 else 9 + deck // 4, 0, 0
    last_to_draw = deck % (len(outlook.rivals) + 1) if deck < 24 else 4
    yield "turn", outlook.plays_again, outlook.counters, last_to_draw
    yield "hand", size, min(size - sum(held), 3), 0
    yield "last_discard", ALIKE_CARDS[outlook.last_discard] if outlook.last_discard else 0, 0, 0
    if outlook.last_move:
        yield from _the_move(outlook, outlook.last_move)


def _the_road(outlook: Outlook, held: Counts) -> Iterator[Fact]:
    """Who is ahead, how far the hand goes, and whether it lands on the line."""
    car, unseen = outlook.car, outlook.unseen
    behind = [(outlook.rivals[seat].car.km - car.km) // STEP_KM for seat in outlook.by_rank]
    for rank, steps in enumerate(behind):
        yield "rival_lead", rank, _signed(steps, 8 if rank else 16), 0
    to_go = (outlook.distance_km - car.km) // STEP_KM
    drives = drives_of(*held[1 : _KM_200 + 1])
    reach = next(steps for steps in drives if steps <= to_go)
    km200s = min(unseen[_KM_200], KM_200_PER_CAR - car.km200_played - held[_KM_200])
    outs = 0  # unseen cards that would complete the distance
    elsewhere = 0
    for card, steps in _STEPS.items():
        if card is not _KM_200:
            yield "distance", card, min(held[card], 3), car.slowed
            yield "distance_unseen", card, min((unseen[card] + 1) // 2, 4), 0
        if to_go - steps in drives and (card is not _KM_200 or km200s):
            outs += unseen[card]
        elsewhere += steps * unseen[card]
    yield "km200", held[_KM_200], km200s, 0
    yield "to_go", to_go, 0, 0
    yield "reach", min(reach, 20), 0, 0
    yield "short_by", min(to_go - reach, 24), 0, 0
    lead = reach - behind[0]
    yield "lead_with_hand", _signed(lead, 20), 0, 0
    yield "unseen_km", min(elsewhere // 3, 32), 0, 0
    if outlook.deck_size < 6:  # the unseen cards are by now the rivals' hands
        yield "last_cards", _signed(lead - elsewhere // len(outlook.rivals), 12), 0, 0
    if not car.rolling:
        yield "held_up", 1, min(reach // 2, 10), 0
    elif car.slowed:
        yield "held_up", 0, min(held[Card.KM_25] + 2 * held[Card.KM_50], 10), 0
    if cards := drives.get(to_go):
        yield "finish", min(cards, 5), not car.rolling, car.slowed
    else:
        yield "outs", min((outs + 2) // 3, 8), 0, 0


def _the_fight(outlook: Outlook, held: Counts) -> Iterator[Fact]:
    """What stops the car or may yet, and the answers in hand."""
    car, unseen, threats = outlook.car, outlook.unseen, outlook.threats
    trouble, stop = trouble_of(car), STOPPED_BY.get(car.status)
    cured = trouble > 0 and cures(car, held) > 0
    slowed = car.slowed and 1 + (held[_CLEAR_TRACK] + held[_POLE_POSITION] > 0)
    yield "car", trouble, cured + 2 * (held[_GO] > 0), slowed
    if trouble and not cured:
        remedy = REMEDY_FOR[stop] if stop else _GO
        yield "awaiting", trouble == BROKEN_DOWN, min(unseen[remedy], 10), 0
    yield "go", min(held[_GO], 4), min((unseen[_GO] + 1) // 2, 5), 0
    pole = _whereabouts(outlook, _POLE_POSITION)
    yield "red_flag", threats(_RED_FLAG), pole, 0
    yield "slow_zone", threats(_SLOW_ZONE), pole, min(held[_CLEAR_TRACK], 2)
    for attack in BREAKDOWNS:  # the three are alike, so they share their facts
        remedy, protection = REMEDY_FOR[attack], PROTECTION_FOR[attack]
        spare = held[remedy] - (stop is attack)
        yield "breakdown", threats(attack), _whereabouts(outlook, protection), min(spare, 2) + 1
        if threats(attack) and not held[protection]:
            yield "spares", threats(attack), min(spare, 2) + 1, unseen[remedy]
    yield "threats", sum(map(threats, STOPS)), outlook.was_rolling + 2 * (not trouble), 0
    if held_back := sum(held[protection] for protection in PROTECTIONS):
        yield "held_back", min(held_back, 2), min((outlook.deck_size + 1) // 2, 8), 0
    yield from _the_dangers(outlook, held)


def _the_dangers(outlook: Outlook, held: Counts) -> Iterator[Fact]:
    """How likely the rivals are to hold each attack that could land, and any that would stop."""
    car, guesses, stops = outlook.car, outlook.guesses[None], 0
    for attack, remedy, protection, kind in _ANSWERS:
        if guesses[attack] and not (held[protection] or protection in car.protections):
            yield "danger", kind, tenths(guesses[attack]), min(held[remedy], 2)
            stops += guesses[attack] * (attack is not _SLOW_ZONE)
    yield "stopping", tenths(stops), car.rolling, 0


def _the_rivals(outlook: Outlook, _held: Counts) -> Iterator[Fact]:
    for order, seat in enumerate(outlook.rivals):
        rank = outlook.by_rank.index(seat)
        yield from _a_rival(outlook, seat, rank, order)
        yield from _a_rivals_hand(outlook, seat, rank)


def _a_rival(outlook: Outlook, seat: int, rank: int, order: int) -> Iterator[Fact]:
    """How it stands, how soon it will roll again, and what could still stop it."""
    rival, unseen = outlook.rivals[seat], outlook.unseen
    car = rival.car
    to_go = (outlook.distance_km - car.km) // STEP_KM
    trouble, pole = trouble_of(car), _POLE_POSITION in car.protections
    yield "rival_to_go", rank, (to_go + 1) // 2 if rank else to_go, 0
    yield "rival_car", rank, trouble, order
    if trouble:
        yield "rival_cure", rank, trouble == BROKEN_DOWN, min(cures(car, unseen), 8)
    if car.slowed:
        yield "rival_slowed", rank, unseen[_CLEAR_TRACK] + unseen[_POLE_POSITION], 0
    elsewhere = sum(unseen[attack] for attack in STOPS if not car.is_protected_from(attack))
    yield "rival_threats", rank, min(elsewhere, 12), 0
    km200s = min(unseen[_KM_200], KM_200_PER_CAR - car.km200_played)
    yield "rival_cards", rank, min(rival.hand_size, 6), km200s
    yield "rival_protections", rank, pole, len(car.protections) - pole
    last = _CARD_FOR.get(to_go)  # the one card that would take it over the line
    if last and (last is not _KM_200 or car.km200_played < KM_200_PER_CAR):
        free = not trouble and not (car.slowed and last.km > SLOWED_KM)
        yield "rival_outs", rank, min(unseen[last], 5), free
        yield "rival_closing", rank, tenths(outlook.guesses[seat][last]), free
    yield "rival_played", rank, ALIKE_CARDS[rival.played[-1]] if rival.played else 0, 0


def _a_rivals_hand(outlook: Outlook, seat: int, rank: int) -> Iterator[Fact]:
    """What its moves suggest: whether it has a Go, and how far its cards would take it."""
    car, guesses = outlook.rivals[seat].car, outlook.guesses[seat]
    yield "rival_go", rank, tenths(guesses[_GO]), not car.rolling
    drives = [steps * min(guesses[card], LIKELIEST) for card, steps in _STEPS.items()]
    yield "rival_drives", rank, min(sum(drives) // 200, 11), not car.rolling
    yield "rival_crawls", rank, tenths(guesses[_KM_25] + guesses[_KM_50]), car.slowed


def _the_attacks(outlook: Outlook, held: Counts) -> Iterator[Fact]:
    """Those in hand, and what could answer them."""
    unseen = outlook.unseen
    if copies := held[_RED_FLAG]:
        yield "red_flags_held", min(copies, 3), unseen[_POLE_POSITION], 0
    if copies := held[_SLOW_ZONE]:
        yield "slow_zones_held", min(copies, 2), unseen[_POLE_POSITION], unseen[_CLEAR_TRACK]
    for attack in BREAKDOWNS:
        if copies := held[attack]:
            protections, remedies = unseen[PROTECTION_FOR[attack]], unseen[REMEDY_FOR[attack]]
            yield "breakdowns_held", min(copies, 2), protections, remedies
    for rank, seat in enumerate(outlook.by_rank):
        yield from _the_openings(outlook, held, seat, rank)


def _the_openings(outlook: Outlook, held: Counts, seat: int, rank: int) -> Iterator[Fact]:
    """The attacks in hand that could land on a rival, and how likely it is to hold the remedies."""
    protections, guesses = outlook.rivals[seat].car.protections, outlook.guesses[seat]
    stops, slows = 0, False
    for attack, remedy, protection, kind in _ANSWERS:
        if held[attack] and protection not in protections:
            yield "rival_opening", rank, kind, tenths(guesses[remedy])
            if attack is _SLOW_ZONE:
                slows = True
            else:
                stops += held[attack]
    yield "rival_exposed", rank, min(stops, 4), slows


def _the_move(outlook: Outlook, move: Move) -> Iterator[Fact]:
    """What was done to get here."""
    action, card, target = move
    assert card
    name = "playing" if action is Action.PLAY else "discarding"
    yield name, ALIKE_CARDS[card], min(outlook.hand[card], 2), outlook.was_rolling
    if target is not None:
        kind, unseen, remedy = kind_of(card), outlook.unseen, REMEDY_FOR[card]
        may_counter = outlook.counters and unseen[PROTECTION_FOR[card]]
        yield "attacking", outlook.by_rank.index(target), kind, may_counter
        yield "aiming", list(outlook.rivals).index(target), kind, min(unseen[remedy], 6)
        guesses = outlook.guesses[target]
        yield "catching", kind, tenths(guesses[remedy]), 0
        yield "stalling", kind, tenths(guesses[_GO]), may_counter
        yield "risking", kind, tenths(4 * guesses[PROTECTION_FOR[card]]), outlook.counters


@cache  # a hand of seven has fewer than 800 mixes of distance cards
def drives_of(*copies: int) -> dict[int, int]:
    """Each distance that the cards can make, longest first, with the fewest cards that make it."""
    fewest = {0: 0}
    for steps, count in zip(_STEPS.values(), copies, strict=True):
        for _ in range(count):
            for driven, cards in list(fewest.items()):
                fewest[driven + steps] = min(cards + 1, fewest.get(driven + steps, cards + 1))
    return dict(sorted(fewest.items(), reverse=True))


def trouble_of(car: Car) -> int:
    """0: rolling. 1: needs a Go. 2: under a red flag. 3: broken down."""
    return _TROUBLE.get(car.status, BROKEN_DOWN)


def cures(car: Car, cards: Counts) -> int:
    """How many of the cards would help a car that isn't rolling."""
    stop = STOPPED_BY.get(car.status)
    return cards[REMEDY_FOR[stop]] + cards[PROTECTION_FOR[stop]] if stop else cards[_GO]


def _whereabouts(outlook: Outlook, protection: Card) -> int:
    """0: out of reach. 1: unseen. 2: in hand. 3: on this seat's car."""
    if protection in outlook.car.protections:
        return 3
    return 2 if outlook.hand[protection] else outlook.unseen[protection]


def _signed(value: int, limit: int) -> int:
    """From -limit to limit, counted from 0."""
    return max(-limit, min(value, limit)) + limit
