"""The compiled twin of grandprix_engine/bots/facts.py and chances.py, which explain each fact.

The tests hold the two to each other. A fact is noted as the number of its row. One that doesn't
hold leaves a 0 in its place, so that the facts of two moves can be compared place by place.
"""

import numpy as np

from grandprix.sim import families as f
from grandprix.sim import tables as t
from grandprix.sim.compiling import Record, as_int, count_bits, helper, highest_bit, inlined, local
from grandprix.sim.outlook import OUTLOOK, look, threats
from grandprix_engine.bots.facts import BROKEN_DOWN, LIKELIEST
from grandprix_engine.legality import KM_200_PER_CAR

FACTS = np.dtype([("rows", "u2", (192,)), ("count", "i8")])

_PILES = np.dtype([("deck", "i1", (t.KINDS,)), ("hand", "i1", (t.KINDS,))])
_SUMS = np.dtype([("by_cards", "i8", (8,))])


@inlined
def _note(facts: Record, holds: int, family: f.Family, a: int, b: int, c: int) -> None:
    row = family.first_row + (a * family.b_limit + b) * family.c_limit + c
    place = facts.count  # read once, so that it can stay in a register from note to note
    facts.rows[np.uint8(place)], facts.count = row * (holds != 0), place + 1


@helper
def facts_of(o: Record, facts: Record) -> None:
    deck, size, action = as_int(o.deck_size), as_int(o.hand_size[0]), as_int(o.last_action)
    junk, leader_to_go, facts.count = size, t.MOST_STEPS, 0
    for card in range(t.KINDS):
        junk -= o.useful[card]
    plays_again = 0 <= action < t.FIRST_ATTACK and t.CARD_OF[action] >= t.POLE_POSITION
    _note(facts, 1, f.DECK, deck if deck < 12 else 9 + deck // 4, 0, 0)
    _note(facts, 1, f.TURN, plays_again, o.counters, deck % o.cars if deck < 24 else 4)
    _note(facts, 1, f.HAND, size, min(junk, 3), 0)
    _note(facts, 1, f.LAST_DISCARD, t.ALIKE[o.last_discard], 0, 0)
    for rival in range(1, o.cars):
        leader_to_go = min(leader_to_go, o.to_go[rival])
        _a_rival(o, rival, facts)
        _a_rivals_hand(o, rival, facts)
    _the_road(o, leader_to_go, facts)
    _the_fight(o, facts)
    _the_dangers(o, facts)
    if action >= 0:
        _the_move(o, action, facts)


@helper
def _the_road(o: Record, leader_to_go: int, facts: Record) -> None:
    held, unseen, to_go = o.useful, o.unseen, as_int(o.to_go[0])
    stopped, slowed = o.status[0] != t.ROLLING, as_int(o.slowed[0])
    drives, reach, fewest = _drives_of(held, to_go)
    km200s = min(unseen[t.KM_200], KM_200_PER_CAR - o.km200s[0] - held[t.KM_200])
    outs = (drives << t.STEPS[t.KM_200] >> to_go & 1) * unseen[t.KM_200] * (km200s > 0)
    elsewhere, lead = t.STEPS[t.KM_200] * unseen[t.KM_200], leader_to_go - to_go + reach
    for card in range(t.KM_25, t.KM_200):
        _note(facts, 1, f.DISTANCE, card, min(held[card], 3), slowed)
        _note(facts, 1, f.DISTANCE_UNSEEN, card, min(unseen[card] + 1 >> 1, 4), 0)
        outs += (drives << t.STEPS[card] >> to_go & 1) * unseen[card]
        elsewhere += t.STEPS[card] * unseen[card]
    _note(facts, 1, f.KM200, as_int(held[t.KM_200]), km200s, 0)
    _note(facts, 1, f.TO_GO, to_go, 0, 0)
    _note(facts, 1, f.REACH, min(reach, 20), 0, 0)
    _note(facts, 1, f.SHORT_BY, min(to_go - reach, 24), 0, 0)
    _note(facts, 1, f.LEAD_WITH_HAND, _signed(lead, 20), 0, 0)
    _note(facts, 1, f.UNSEEN_KM, min(elsewhere // 3, 32), 0, 0)
    _note(facts, o.deck_size < 6, f.LAST_CARDS, _signed(lead - elsewhere // (o.cars - 1), 12), 0, 0)
    waiting = reach >> 1 if stopped else held[t.KM_25] + 2 * held[t.KM_50]
    _note(facts, stopped | slowed, f.HELD_UP, as_int(stopped), min(waiting, 10), 0)
    _note(facts, fewest, f.FINISH, min(fewest, 5), as_int(stopped), slowed)
    _note(facts, fewest == 0, f.OUTS, min((outs + 2) // 3, 8), 0, 0)


@helper
def _the_fight(o: Record, facts: Record) -> None:
    held, unseen, status = o.useful, o.unseen, as_int(o.status[0])
    trouble, cured = t.TROUBLE[status], _cures(status, held) > 0
    slowed = o.slowed[0] * (1 + (held[t.CLEAR_TRACK] + held[t.POLE_POSITION] > 0))
    _note(facts, 1, f.CAR, trouble, cured + 2 * (held[t.GO] > 0), slowed)
    broken, remedies = as_int(trouble == BROKEN_DOWN), as_int(unseen[t.CURE[status]])
    _note(facts, trouble * (not cured), f.AWAITING, broken, min(remedies, 10), 0)
    _note(facts, 1, f.GO, min(held[t.GO], 4), min(unseen[t.GO] + 1 >> 1, 5), 0)
    pole, stops = _whereabouts(o, t.RED_FLAG), threats(o, t.RED_FLAG)
    _note(facts, 1, f.RED_FLAG, stops, pole, 0)
    _note(facts, 1, f.SLOW_ZONE, threats(o, t.SLOW_ZONE), pole, min(held[t.CLEAR_TRACK], 2))
    flags, zones, poles = min(held[t.RED_FLAG], 3), min(held[t.SLOW_ZONE], 2), as_int(pole == 1)
    _note(facts, flags, f.RED_FLAGS_HELD, flags, poles, 0)
    _note(facts, zones, f.SLOW_ZONES_HELD, zones, poles, as_int(unseen[t.CLEAR_TRACK]))
    for attack in range(t.OUT_OF_FUEL, t.ACCIDENT + 1):
        coming, where, copies = threats(o, attack), _whereabouts(o, attack), min(held[attack], 2)
        spare = min(held[t.REMEDY[attack]] - (t.STOP[status] == attack), 2) + 1
        remedies = as_int(unseen[t.REMEDY[attack]])
        _note(facts, 1, f.BREAKDOWN, coming, where, spare)
        _note(facts, copies, f.BREAKDOWNS_HELD, copies, as_int(where == 1), remedies)
        _note(facts, coming * (where != 2), f.SPARES, coming, spare, remedies)
        stops += coming
    _note(facts, 1, f.THREATS, stops, o.was_rolling + 2 * (trouble == 0), 0)
    held_back = 0
    for protection in range(t.POLE_POSITION, t.KINDS):
        held_back += held[protection]
    _note(facts, held_back, f.HELD_BACK, min(held_back, 2), min(o.deck_size + 1 >> 1, 8), 0)


@helper
def _the_dangers(o: Record, facts: Record) -> None:
    stops = 0
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        guess = o.guesses[0, attack] * (_whereabouts(o, attack) < 2)
        remedies = min(o.useful[t.REMEDY[attack]], 2)
        _note(facts, guess, f.DANGER, _kind_of(attack), _tenths(guess), remedies)
        stops += guess * (attack != t.SLOW_ZONE)
    _note(facts, 1, f.STOPPING, _tenths(stops), as_int(o.status[0] == t.ROLLING), 0)


@helper
def _a_rival(o: Record, rival: int, facts: Record) -> None:
    held, unseen, rank = o.useful, o.unseen, as_int(o.rank[rival])
    to_go, status, slowed = as_int(o.to_go[rival]), as_int(o.status[rival]), o.slowed[rival]
    trouble, pole = t.TROUBLE[status], o.immune[rival] >> t.RED_FLAG & 1
    _note(facts, 1, f.RIVAL_TO_GO, rank, to_go + 1 >> 1 if rank else to_go, 0)
    _note(facts, 1, f.RIVAL_LEAD, rank, _signed(o.to_go[0] - to_go, 8 if rank else 16), 0)
    _note(facts, 1, f.RIVAL_CAR, rank, trouble, rival - 1)
    broken = as_int(trouble == BROKEN_DOWN)
    _note(facts, trouble, f.RIVAL_CURE, rank, broken, min(_cures(status, unseen), 8))
    clears = unseen[t.CLEAR_TRACK] + unseen[t.POLE_POSITION]
    _note(facts, as_int(slowed), f.RIVAL_SLOWED, rank, clears, 0)
    in_hand = elsewhere = 0
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        exposed = (attack != t.SLOW_ZONE) * (~o.immune[rival] >> attack & 1)
        in_hand += exposed * held[attack]
        elsewhere += exposed * unseen[attack]
    _note(facts, 1, f.RIVAL_EXPOSED, rank, min(in_hand, 4), (held[t.SLOW_ZONE] > 0) * (1 - pole))
    _note(facts, 1, f.RIVAL_THREATS, rank, min(elsewhere, 12), 0)
    km200s = KM_200_PER_CAR - o.km200s[rival]
    _note(facts, 1, f.RIVAL_CARDS, rank, min(o.hand_size[rival], 6), min(unseen[t.KM_200], km200s))
    _note(facts, 1, f.RIVAL_PROTECTIONS, rank, pole, count_bits(o.immune[rival] >> t.OUT_OF_FUEL))
    last = to_go if to_go < t.KM_200 else t.KM_200 * (to_go == t.STEPS[t.KM_200] and km200s > 0)
    free = as_int(trouble == 0 and not (slowed and last > t.KM_50))
    _note(facts, last, f.RIVAL_OUTS, rank, min(unseen[last], 5), free)
    _note(facts, last, f.RIVAL_CLOSING, rank, _tenths(o.guesses[rival, last]), free)
    _note(facts, 1, f.RIVAL_PLAYED, rank, t.ALIKE[o.last_played[rival]], 0)


@helper
def _a_rivals_hand(o: Record, rival: int, facts: Record) -> None:
    rank, guesses, drives = as_int(o.rank[rival]), o.guesses[rival], 0
    for card in range(t.KM_25, t.KM_200 + 1):
        drives += t.STEPS[card] * min(guesses[card], LIKELIEST)
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        opening = (o.useful[attack] > 0) * (~o.immune[rival] >> attack & 1)
        remedy = _tenths(guesses[t.REMEDY[attack]])
        _note(facts, opening, f.RIVAL_OPENING, rank, _kind_of(attack), remedy)
    stopped, short = as_int(o.status[rival] != t.ROLLING), guesses[t.KM_25] + guesses[t.KM_50]
    _note(facts, 1, f.RIVAL_GO, rank, _tenths(guesses[t.GO]), stopped)
    _note(facts, 1, f.RIVAL_DRIVES, rank, min(drives // 200, 11), stopped)
    _note(facts, 1, f.RIVAL_CRAWLS, rank, _tenths(short), as_int(o.slowed[rival]))


@helper
def _the_move(o: Record, action: int, facts: Record) -> None:
    card, later, was_rolling = t.CARD_OF[action], t.LATER[action], as_int(o.was_rolling)
    family = f.PLAYING if action < t.FIRST_DISCARD else f.DISCARDING
    _note(facts, 1, family, t.ALIKE[card], min(o.hand[card], 2), was_rolling)
    victim, kind = o.place[later], _kind_of(card)
    may_counter = o.counters * o.unseen[t.PROTECTION[card]]
    _note(facts, later, f.ATTACKING, as_int(o.rank[victim]), kind, may_counter)
    remedy, guesses = t.REMEDY[card], o.guesses[victim]
    _note(facts, later, f.AIMING, victim - 1, kind, min(o.unseen[remedy], 6))
    _note(facts, later, f.CATCHING, kind, _tenths(guesses[remedy]), 0)
    _note(facts, later, f.STALLING, kind, _tenths(guesses[t.GO]), may_counter)
    risk = _tenths(4 * guesses[t.PROTECTION[card]])
    _note(facts, later, f.RISKING, kind, risk, as_int(o.counters))


@helper
def open_facts_of(state: Record, seat: int, facts: Record) -> None:
    """What the seat sees, how long it has to wait, and what is in the other hands."""
    o, piles, waiting = local(OUTLOOK), local(_PILES), 0
    look(state, seat, o)
    facts_of(o, facts)
    deck, hand, status = piles.deck, piles.hand, as_int(o.status[0])
    for card in range(t.KINDS):
        deck[card] = o.unseen[card]
    for rival in range(1, o.cars):
        waiting += (o.cars - rival) * (o.seat[rival] == state.seat)
        for card in range(t.KINDS):
            deck[card] -= state.hands[o.seat[rival], card]
    _note(facts, 1, f.WAITING, waiting, 0, 0)
    stuck, broken = status != t.ROLLING and not _cures(status, o.hand), t.TROUBLE[status] // 3
    _note(facts, stuck, f.CURES_TO_DRAW, broken, min(_cures(status, deck), 8), 0)
    for rival in range(1, o.cars):
        for card in range(t.KINDS):
            hand[card] = state.hands[o.seat[rival], card]
        hand[t.KM_200] = min(hand[t.KM_200], KM_200_PER_CAR - o.km200s[rival])
        _a_rivals_road(o, rival, hand, deck, facts)
        _a_rivals_fight(o, rival, hand, deck, facts)


@helper
def _a_rivals_road(o: Record, rival: int, hand: Record, deck: Record, facts: Record) -> None:
    rank, status = as_int(o.rank[rival]), as_int(o.status[rival])
    trouble, cured = t.TROUBLE[status], _cures(status, hand) > 0
    _note(facts, 1, f.RIVAL_READY, rank, trouble, cured + 2 * (hand[t.GO] > 0))
    _note(facts, trouble * (not cured), f.RIVAL_TO_DRAW, rank, min(_cures(status, deck), 8), 0)
    _, reach, fewest = _drives_of(hand, as_int(o.to_go[rival]))
    _note(facts, 1, f.RIVAL_REACH, rank, min(reach, 24), 0)
    _note(facts, fewest, f.RIVAL_FINISH, rank, min(fewest, 5), 0)
    cards = 0
    for card in range(t.KM_25, t.KM_200 + 1):
        cards += hand[card]
    _note(facts, 1, f.RIVAL_DISTANCE, rank, min(cards, 5), min(hand[t.KM_25] + hand[t.KM_50], 3))


@helper
def _a_rivals_fight(o: Record, rival: int, hand: Record, deck: Record, facts: Record) -> None:
    armed = deadly = weak = exposed = protections = 0
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        if attack != t.SLOW_ZONE:
            remedy, protection = t.REMEDY[attack], t.PROTECTION[attack]
            hits = hand[attack] * (_whereabouts(o, attack) < 2)
            bare = (o.immune[rival] >> attack & 1) + hand[protection] + hand[remedy] == 0
            protections += hand[protection]
            armed, deadly = armed + hits, deadly + hits * (o.hand[remedy] == 0)
            weak, exposed = weak + bare * o.hand[attack], exposed + bare * (deck[attack] > 0)
    rank, slows = as_int(o.rank[rival]), hand[t.SLOW_ZONE] > 0
    clears = hand[t.CLEAR_TRACK] + hand[t.POLE_POSITION] > 0
    _note(facts, 1, f.RIVAL_ARMED, rank, min(armed, 3), min(deadly, 2) + 3 * slows)
    _note(facts, 1, f.RIVAL_ANSWERS, rank, min(hand[t.GO], 3), min(protections, 2) + 3 * clears)
    _note(facts, 1, f.RIVAL_WEAK, rank, min(weak, 2), exposed)
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        cover = max(3 * hand[t.PROTECTION[attack]], min(hand[t.REMEDY[attack]], 2))
        coming = 3 * (o.hand[attack] > 0) + min(o.unseen[attack] - hand[attack], 2)
        open_to_it = ~o.immune[rival] >> attack & 1
        _note(facts, open_to_it, f.RIVAL_COVER, rank, 4 * _kind_of(attack) + cover, coming)


@helper
def _drives_of(cards: Record, to_go: int) -> tuple[int, int, int]:
    """The set of distances that they make, the longest that fits, and the fewest that finish."""
    drives = 1
    for card in range(t.KM_25, t.KM_200 + 1):
        drives |= drives << t.STEPS[card] * (cards[card] > 0)
        drives |= drives << t.STEPS[card] * (cards[card] > 1)
        for _ in range(cards[card] - 2):
            drives |= drives << t.STEPS[card]
    reach = highest_bit(drives & (2 << to_go) - 1)
    if reach < to_go:
        return drives, reach, 0
    sums, count, fewest = local(_SUMS).by_cards, 0, 0
    sums[0] = 1
    for card in range(t.KM_25, t.KM_200 + 1):
        for _ in range(cards[card]):
            count += 1
            sums[count] = 0
            for used in range(count, 0, -1):
                sums[used] |= sums[used - 1] << t.STEPS[card]
    while not sums[fewest] >> to_go & 1:
        fewest += 1
    return drives, reach, fewest


@inlined
def _tenths(guess: int) -> int:
    return as_int(t.TENTHS[min(guess, len(t.TENTHS) - 1)])


@inlined
def _kind_of(attack: int) -> int:
    return min(attack - t.RED_FLAG, 2)


@inlined
def _cures(status: int, cards: Record) -> int:
    return int(cards[t.CURE[status]] + cards[t.PROTECTION[t.STOP[status]]])


@inlined
def _whereabouts(o: Record, attack: int) -> int:
    """Of the attack's protection."""
    protection = t.PROTECTION[attack]
    return int(3 * (o.immune[0] >> attack & 1) + 2 * o.hand[protection] + o.unseen[protection])


@inlined
def _signed(value: int, limit: int) -> int:
    return max(-limit, min(value, limit)) + limit
