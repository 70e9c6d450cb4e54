"""Each car's chance of first place, for somebody who sees every hand but not the deck's order.

This is the critic that trained the expert. It takes a Race, which no bot has: it is for analysis.
grandprix/sim/facts.py notices the same facts.
"""

import math
from collections.abc import Iterator, Mapping

from grandprix_engine.bots.facts import (
    BROKEN_DOWN,
    STEP_KM,
    Fact,
    cures,
    drives_of,
    facts_of,
    kind_of,
    trouble_of,
)
from grandprix_engine.bots.network import SHIPPED, Network, network_for
from grandprix_engine.bots.outlook import STOPS, Counts, Outlook, counts_of
from grandprix_engine.car import Car
from grandprix_engine.cards import PROTECTION_FOR, REMEDY_FOR, Card
from grandprix_engine.legality import KM_200_PER_CAR
from grandprix_engine.race import Race

SHARPNESS = 1.15
"""The networks learn to say 70% of a car that wins 75%, and this power makes up for that.

tests/benchmarks/calibration.py checks it.
"""


def chances(race: Race, own: Mapping[str, Network] = SHIPPED) -> tuple[float, ...]:
    """By seat, adding up to 1. A shared first place counts in part."""
    race = _past_any_counter(race)
    each = [chance(race, seat, own) ** SHARPNESS for seat in range(race.options.seats)]
    return tuple(one / sum(each) for one in each)


def chance(race: Race, seat: int, own: Mapping[str, Network] = SHIPPED) -> float:
    """One seat's, which is quicker. Those of all the seats add up to 1 only roughly."""
    race = _past_any_counter(race)
    if race.result:
        return (seat in race.result.winners) / len(race.result.winners)
    seats = race.view().seats
    if seats[seat].retired:
        return 0.0
    network = network_for("chances", sum(not each.retired for each in seats), own)
    return 1 / (1 + math.exp(-network.score(open_facts_of(race, seat))))


def _past_any_counter(race: Race) -> Race:
    """The network knows only turns, and that whoever can counter does."""
    return race.play(race.legal_moves[0]) if race.decision and race.decision.attack else race


def open_facts_of(race: Race, seat: int) -> Iterator[Fact]:
    """What the seat sees, how long it has to wait, and what is in the other hands."""
    assert race.decision
    outlook = Outlook.of(race.view(seat))
    yield from facts_of(outlook)
    hands = {rival: counts_of(race.view(rival).hand) for rival in outlook.rivals}
    deck = [
        unseen - sum(held) for unseen, *held in zip(outlook.unseen, *hands.values(), strict=True)
    ]
    in_order = [*outlook.rivals, seat]
    yield "waiting", len(hands) - in_order.index(race.decision.seat), 0, 0
    car = outlook.car
    if not car.rolling and not cures(car, outlook.hand):
        yield "cures_to_draw", trouble_of(car) == BROKEN_DOWN, min(cures(car, deck), 8), 0
    for rank, rival in enumerate(outlook.by_rank):
        car = outlook.rivals[rival].car
        yield from _a_rivals_road(outlook, rank, car, hands[rival], deck)
        yield from _a_rivals_fight(outlook, rank, car, hands[rival], deck)


def _a_rivals_road(
    outlook: Outlook, rank: int, car: Car, hand: Counts, deck: Counts
) -> Iterator[Fact]:
    """Whether it can get going, and how far."""
    cured = not car.rolling and cures(car, hand) > 0
    yield "rival_ready", rank, trouble_of(car), cured + 2 * (hand[Card.GO] > 0)
    if not car.rolling and not cured:
        yield "rival_to_draw", rank, min(cures(car, deck), 8), 0
    to_go = (outlook.distance_km - car.km) // STEP_KM
    km200s = min(hand[Card.KM_200], KM_200_PER_CAR - car.km200_played)
    drives = drives_of(*hand[Card.KM_25 : Card.KM_200], km200s)
    yield "rival_reach", rank, min(next(steps for steps in drives if steps <= to_go), 24), 0
    if cards := drives.get(to_go):
        yield "rival_finish", rank, min(cards, 5), 0
    cards, slow = sum(hand[Card.KM_25 : Card.KM_200]) + km200s, hand[Card.KM_25] + hand[Card.KM_50]
    yield "rival_distance", rank, min(cards, 5), min(slow, 3)


def _a_rivals_fight(
    outlook: Outlook, rank: int, car: Car, hand: Counts, deck: Counts
) -> Iterator[Fact]:
    """What it can do to this seat's car, and what it has no answer to."""
    armed = deadly = weak = exposed = protections = 0
    for attack in STOPS:
        remedy, protection = REMEDY_FOR[attack], PROTECTION_FOR[attack]
        protections += hand[protection]
        if not (protection in outlook.car.protections or outlook.hand[protection]):
            armed += hand[attack]
            deadly += 0 if outlook.hand[remedy] else hand[attack]
        if not (protection in car.protections or hand[protection] or hand[remedy]):
            weak += outlook.hand[attack]
            exposed += deck[attack] > 0
    slows = hand[Card.SLOW_ZONE] > 0
    clears = hand[Card.CLEAR_TRACK] + hand[Card.POLE_POSITION] > 0
    yield "rival_armed", rank, min(armed, 3), min(deadly, 2) + 3 * slows
    yield "rival_answers", rank, min(hand[Card.GO], 3), min(protections, 2) + 3 * clears
    yield "rival_weak", rank, min(weak, 2), exposed
    for attack, remedy in REMEDY_FOR.items():
        if PROTECTION_FOR[attack] not in car.protections:
            cover = 3 if hand[PROTECTION_FOR[attack]] else min(hand[remedy], 2)
            coming = 3 * (outlook.hand[attack] > 0) + min(outlook.unseen[attack] - hand[attack], 2)
            yield "rival_cover", rank, 4 * kind_of(attack) + cover, coming
