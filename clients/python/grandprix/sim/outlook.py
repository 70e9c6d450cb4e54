"""The compiled twin of grandprix_engine/bots/outlook.py. The tests hold the two to each other."""

import numpy as np

from grandprix.sim import tables as t
from grandprix.sim.compiling import Record, as_int, helper, inlined, lowest_bit
from grandprix.sim.rules import CARS, seat_after, take_effect
from grandprix_engine.bots.tells import LONGEST
from grandprix_engine.legality import KM_200_PER_CAR

MOST_CANDIDATES = 24
"""A hand has at most 17 plays and 7 discards."""

OUTLOOK = np.dtype(
    [
        *CARS,  # by place: 0 is the seat's own, then come the rivals still racing, in order of play
        ("seat", "i1", (t.MOST_SEATS,)),  # of each place
        ("place", "i1", (t.MOST_SEATS,)),  # of the seat that is so much later than this one
        ("rank", "i1", (t.MOST_SEATS,)),  # of each rival, 0 for the furthest ahead
        ("hand", "i1", (t.KINDS,)),
        ("unseen", "i1", (t.KINDS,)),
        ("useful", "i1", (t.KINDS,)),  # the hand, less the cards that can never be played
        ("guesses", "i2", (t.MOST_SEATS, t.KINDS)),  # at each rival's hand, and at 0 their sum
        ("cars", "i1"),
        ("deck_size", "i1"),
        ("last_discard", "i1"),
        ("counters", "i1"),
        ("was_rolling", "i1"),
        ("last_action", "i1"),  # or -1
    ],
    align=True,
)


@helper
def look(state: Record, me: int, outlook: Record) -> None:
    """Fills the outlook with what that seat sees."""
    cars = 0
    for later in range(state.seats):
        seat = seat_after(state, me, later)
        if state.racing[seat]:
            outlook.seat[cars], outlook.place[later] = seat, cars
            outlook.immune[cars], outlook.to_go[cars] = state.immune[seat], state.to_go[seat]
            outlook.status[cars], outlook.slowed[cars] = state.status[seat], state.slowed[seat]
            outlook.km200s[cars] = state.km200s[seat]
            outlook.hand_size[cars] = state.hand_size[seat]
            outlook.last_played[cars] = state.last_played[seat]
            cars += 1
    for rival in range(1, cars):
        outlook.rank[rival] = 0
        for other in range(1, cars):
            outlook.rank[rival] += outlook.to_go[other] < outlook.to_go[rival] + (other < rival)
    for card in range(t.KINDS):
        outlook.hand[card] = state.hands[me, card]
        outlook.unseen[card] = state.hidden[card] - state.hands[me, card]
    outlook.cars, outlook.deck_size, outlook.last_action = cars, state.deck_size, -1
    outlook.last_discard, outlook.counters = state.last_discard, state.counter_attack != t.OFF
    outlook.was_rolling = state.status[me] == t.ROLLING
    _guess(state, outlook)
    _sort_out(outlook)


@helper
def suppose(outlook: Record, action: int) -> None:
    """Changes the outlook to what it is once a turn's action is taken, if an attack lands."""
    card, outlook.last_action = t.CARD_OF[action], action
    outlook.hand[card] -= 1
    outlook.hand_size[0] -= 1
    if action < t.FIRST_DISCARD:
        take_effect(outlook, as_int(outlook.place[t.LATER[action]]), card)
    _sort_out(outlook)


@helper
def candidates(state: Record, outlook: Record, actions: Record) -> int:
    """Lists the actions worth weighing, in the engine's order, and returns how many there are."""
    count, plays, order = 0, state.legal & t.PLAYS, state.order[state.seat]
    while plays:
        card, order = order & 255, order >> 8
        if plays & t.PLAYS_OF[card] and t.STEPS[card] == outlook.to_go[0]:
            actions[0] = lowest_bit(t.PLAYS_OF[card])
            return 1
        while plays & t.PLAYS_OF[card]:
            actions[count] = next_play(state, plays & t.PLAYS_OF[card])
            plays ^= 1 << actions[count]
            count += 1
    for card in range(1, t.KINDS):
        if outlook.useful[card] < outlook.hand[card]:
            actions[count] = t.FIRST_DISCARD + card - 1
            return count + 1
    for card in range(1, t.POLE_POSITION):
        actions[count] = t.FIRST_DISCARD + card - 1
        count += outlook.hand[card] > 0
    return count


@inlined
def next_play(state: Record, plays: int) -> int:
    """Of one card's plays, the engine lists first the one whose target has the lowest seat."""
    first = lowest_bit(plays)
    past_the_last_seat = plays & -1 << first - t.LATER[first] + state.seats - state.seat
    return int(lowest_bit(past_the_last_seat) if past_the_last_seat else first)


@inlined
def threats(outlook: Record, attack: int) -> int:
    """How many of that attack could still hit this seat's car."""
    return int(outlook.unseen[attack] * (~outlook.immune[0] >> attack & 1))


@inlined
def _guess(state: Record, outlook: Record) -> None:
    hidden = 0
    for card in range(t.KINDS):
        hidden, outlook.guesses[0, card] = hidden + outlook.unseen[card], 0
    for rival in range(1, outlook.cars):
        seat, elsewhere = outlook.seat[rival], hidden - outlook.hand_size[rival]
        for card in range(t.KINDS):
            draws = min(as_int(state.turn[seat]) - as_int(state.lacked_at[seat, card]), LONGEST)
            copies, cards = 100 * outlook.unseen[card] * draws, elsewhere + (draws >> 1) + 1
            outlook.guesses[rival, card] = np.uint32(copies) // np.uint32(cards)
            outlook.guesses[0, card] += outlook.guesses[rival, card]


@inlined
def _sort_out(outlook: Record) -> None:
    hand, useful, status = outlook.hand, outlook.useful, outlook.status[0]
    for card in range(t.KINDS):
        useful[card] = hand[card]
    for card in range(t.KM_25, t.KM_200 + 1):
        useful[card] = min(hand[card], np.uint8(outlook.to_go[0]) // np.uint8(t.STEPS[card]))
    useful[t.KM_200] = min(useful[t.KM_200], KM_200_PER_CAR - outlook.km200s[0])
    all_immune, stops = -1, as_int(status != t.ROLLING)
    for rival in range(1, outlook.cars):
        all_immune &= outlook.immune[rival]
    for attack in range(t.RED_FLAG, t.ACCIDENT + 1):
        useful[attack] *= ~all_immune >> attack & 1
        coming, remedy = threats(outlook, attack), t.REMEDY[attack]
        if attack == t.SLOW_ZONE:
            useful[remedy] = min(hand[remedy], coming + outlook.slowed[0])
        else:
            useful[remedy] = min(hand[remedy], coming + (t.STOP[status] == attack))
            stops += coming
    useful[t.GO] = min(hand[t.GO], stops)  # every stop ends with one
