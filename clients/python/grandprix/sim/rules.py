"""The course of a race once more, for speed. The tests hold it to the engine at every step.

What a card does to a car, and when it may be played, comes from the engine through tables.py.
"""

import numpy as np

from grandprix.sim import tables as t
from grandprix.sim.compiling import Record, as_int, compiled, helper, inlined, local, lowest_bit
from grandprix_engine import DECK
from grandprix_engine.bots.tells import LONGEST
from grandprix_engine.referee import CARDS_DEALT, FULL_HAND

_EACH = (t.MOST_SEATS,)
_CARDS = len(DECK)

CARS = [
    ("immune", "i4", _EACH),  # the set of attacks that the car is protected from
    ("to_go", "i1", _EACH),  # in steps of 25 km
    ("status", "i1", _EACH),  # a CarStatus
    ("slowed", "i1", _EACH),
    ("km200s", "i1", _EACH),
    ("hand_size", "i1", _EACH),
    ("last_played", "i1", _EACH),
]
"""What everybody can see of each seat."""

_FIELDS = np.dtype(
    [
        ("dice", "u8"),
        ("legal", "i8"),  # the set of legal actions: empty once the race is over
        ("order", "i8", _EACH),  # each hand, a byte for a card, the oldest lowest
        ("held", "i4", _EACH),  # each hand as a set
        *CARS,
        ("racing", "i1", _EACH),
        ("hands", "i1", (t.MOST_SEATS, t.KINDS)),  # each hand as counts
        ("hidden", "i1", (t.KINDS,)),  # how many of each card are neither played nor discarded
        ("turn", "u1", _EACH),  # these two are each seat's Tells, as in bots/tells.py
        ("lacked_at", "u1", (t.MOST_SEATS, t.KINDS)),
        ("deck", "i1", (_CARDS,)),  # drawn from the end
        ("deck_size", "i1"),
        ("last_discard", "i1"),
        ("seats", "i1"),
        ("distance", "i1"),  # in steps of 25 km
        ("counter_attack", "i1"),  # a CounterAttack
        ("seat", "i1"),  # whose decision is open
        ("attack", "i1"),  # the attack that it must answer, or 0 on a turn
        ("attacker", "i1"),
        ("unused", "i1", (2,)),  # numpy doesn't copy padding, so equal states' bytes would differ
    ],
    align=True,
)
STATE = np.dtype((np.record, _FIELDS))  # so that Python too can write `state.legal`

_PILE = np.dtype([("cards", "i1", (_CARDS + 16,))])
_ONES = 0x01010101010101


@inlined
def roll(state: Record, sides: int) -> int:
    """A number from 0 to `sides` - 1, by the state's own dice (SplitMix64)."""
    state.dice += np.uint64(0x9E3779B97F4A7C15)
    return int(as_int(_mixed(state.dice) >> np.uint64(33)) * sides >> 31)


@inlined
def branch_dice(state: Record, number: int) -> None:
    """Gives a copy of a state dice that are unlike those of the copies with other numbers."""
    state.dice = _mixed(state.dice + np.uint64(number))


@inlined
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)


@inlined
def seat_after(state: Record, seat: int, later: int) -> int:
    place = seat + later
    return place - state.seats if place >= state.seats else place


@inlined
def cars_racing(state: Record) -> int:
    return int(state.racing[0] + state.racing[1] + state.racing[2] + state.racing[3])


@helper
def deal(state: Record, seats: int, distance: int, counter_attack: int) -> None:
    """Starts a new race in this record. Only the dice carry on."""
    state.seats, state.distance, state.counter_attack = seats, distance, counter_attack
    state.last_discard = state.attack = state.attacker = 0
    for seat in range(t.MOST_SEATS):
        state.racing[seat], state.to_go[seat] = seat < seats, distance
        state.status[seat], state.hand_size[seat] = t.NEEDS_GO, CARDS_DEALT
        state.immune[seat] = state.slowed[seat] = state.km200s[seat] = state.last_played[seat] = 0
    for card in range(t.KINDS):
        state.hidden[card] = t.COPIES[card]
    for seat in range(t.MOST_SEATS):
        state.turn[seat] = LONGEST
        for card in range(t.KINDS):
            state.lacked_at[seat, card] = LONGEST - CARDS_DEALT
    state.deck_size = _CARDS - seats * CARDS_DEALT
    _deal_hidden(state, -1)
    _give_turn(state, roll(state, seats))


@compiled
def redeal(state: Record, seat: int) -> None:
    """Deals anew, by the state's dice, every card that this seat can't see. -1 is a spectator."""
    if not -1 <= seat < state.seats:
        raise ValueError("the race has no such seat")
    _deal_hidden(state, seat)
    if state.legal:
        _ask(state)


@helper
def _deal_hidden(state: Record, keeper: int) -> None:
    cards, size = local(_PILE).cards, 0
    for card in range(1, t.KINDS):
        for copy in range(16):  # more than there can be: writing them all at once is quicker
            cards[size + copy] = card
        size += state.hidden[card] - (state.hands[keeper, card] if keeper >= 0 else 0)
    for seat in range(state.seats):
        if seat != keeper:
            hand_size = state.hand_size[seat]
            _empty_hand(state, seat)
            for _ in range(hand_size):
                place, size = roll(state, size), size - 1
                _take(state, seat, cards[place])
                cards[place] = cards[size]
    for depth in range(state.deck_size):  # any that are left over went with the retired cars
        place, size = roll(state, size), size - 1
        state.deck[depth], cards[place] = cards[place], cards[size]


@inlined
def is_legal(state: Record, action: int) -> bool:
    return 0 <= action <= t.ACCEPT and state.legal >> as_int(action) & 1 == 1


@inlined
def advance(state: Record, action: int) -> None:
    """Answers the open decision with an action that is known to be legal."""
    seat, card = as_int(state.seat), t.CARD_OF[action]
    if action >= t.FIRST_COUNTER:
        attack, state.attack = as_int(state.attack), 0
        following = _settle(state, as_int(state.attacker), attack, seat, action != t.ACCEPT)
    else:
        _note_turn(state, seat, card, action >= t.FIRST_DISCARD)
        _give_up(state, seat, card)
        following = seat + 1
        if action >= t.FIRST_DISCARD:
            state.last_discard = card
        elif action < t.FIRST_ATTACK:
            state.last_played[seat] = card
            take_effect(state, seat, card)
            following -= card >= t.POLE_POSITION
            if not state.to_go[seat]:
                state.legal = 0
                return
        else:
            state.last_played[seat] = card
            victim, protection = seat_after(state, seat, t.LATER[action]), t.PROTECTION[card]
            if state.counter_attack == t.ASK and state.hidden[protection] * state.hand_size[victim]:
                state.seat, state.attack, state.attacker = victim, card, seat
                state.legal = _answers(state)
                return
            countered = state.counter_attack == t.AUTOMATIC and state.hands[victim, protection] > 0
            following = _settle(state, seat, card, victim, countered)
    _give_turn(state, following)


@helper
def retire(state: Record) -> None:
    """The seat whose decision is open gives up."""
    seat = as_int(state.seat)
    following = (state.attacker if state.attack else seat) + 1
    state.racing[seat] = state.attack = state.legal = 0
    _empty_hand(state, seat)
    if cars_racing(state) > 1:
        _give_turn(state, following)


@compiled
def share(state: Record, seat: int) -> float:
    """The seat's share of first place, were the race to end as it stands."""
    if not 0 <= seat < state.seats:
        raise ValueError("the race has no such seat")
    ahead = level = 0
    for other in range(state.seats):
        ahead += state.racing[other] * (state.to_go[other] < state.to_go[seat])
        level += state.racing[other] * (state.to_go[other] == state.to_go[seat])
    return 1 / level if state.racing[seat] and not ahead else 0.0


@inlined
def take_effect(cars: Record, seat: int, card: int) -> None:
    """What the card does to that car, be it its own or an attack."""
    cars.to_go[seat] -= t.STEPS[card]
    cars.km200s[seat] += card == t.KM_200
    cars.immune[seat] |= t.WARDS_OFF[card]
    cars.status[seat] = t.STATUS_AFTER[np.uint8(cars.status[seat]), card]
    cars.slowed[seat] = t.SLOWED_AFTER[np.uint8(cars.slowed[seat]), card]


@compiled
def ask_again(state: Record) -> None:
    _ask(state)


@helper
def _ask(state: Record) -> None:
    state.legal = _answers(state) if state.attack else _turns_actions(state, as_int(state.seat))


@inlined
def _answers(state: Record) -> int:
    protection = t.PROTECTION[state.attack]
    counter = state.hands[state.seat, protection] << t.FIRST_COUNTER + protection - t.POLE_POSITION
    return int(counter | 1 << t.ACCEPT)


@inlined
def _turns_actions(state: Record, seat: int) -> int:
    held = as_int(state.held[seat])
    own = held & _own_plays(state, seat)
    # Actions list the cards in order, but the five attacks come after the other plays.
    legal = own >> t.KM_25 & 31 | own >> t.GO << 5 | held >> t.KM_25 << t.FIRST_DISCARD
    for later in range(1, state.seats):
        attacks = held & _open_to(state, seat_after(state, seat, later))
        legal |= t.ATTACKS_WITH[attacks >> t.RED_FLAG] << later - 1
    return int(legal)


@inlined
def _own_plays(state: Record, seat: int) -> int:
    """The set of cards that nothing about the car itself rules out."""
    fit = t.FIT_TO_PLAY[np.uint8(state.status[seat]), np.uint8(state.slowed[seat])]
    return int(fit & t.ROOM_TO_PLAY[np.uint8(state.to_go[seat]), np.uint8(state.km200s[seat])])


@inlined
def _open_to(state: Record, victim: int) -> int:
    """The set of attacks that could land on that car."""
    attacks = t.ATTACKS & ~(state.immune[victim] | state.slowed[victim] << t.SLOW_ZONE)
    return int(attacks * state.racing[victim] * (state.status[victim] == t.ROLLING))


@inlined
def _settle(state: Record, attacker: int, attack: int, victim: int, countered: bool) -> int:
    """Returns the seat that is next in line."""
    if not countered:
        take_effect(state, victim, attack)
        if state.counter_attack != t.OFF:
            state.lacked_at[victim, t.PROTECTION[attack]] = state.turn[victim]
        return attacker + 1
    protection = state.last_played[victim] = t.PROTECTION[attack]
    _give_up(state, victim, protection)
    take_effect(state, victim, protection)
    return victim


@inlined
def _give_turn(state: Record, first_in_line: int) -> None:
    """To that seat or the next that can play. If none can, the race is over."""
    for later in range(state.seats):
        seat = seat_after(state, first_in_line, later) & t.MOST_SEATS - 1
        if state.racing[seat] and state.deck_size | state.hand_size[seat]:
            while state.hand_size[seat] < FULL_HAND and state.deck_size:
                state.deck_size -= 1
                _take(state, seat, state.deck[np.uint8(state.deck_size)])
            state.seat, state.legal = seat, _turns_actions(state, seat)
            return
    state.legal = 0


@inlined
def _take(state: Record, seat: int, card: int) -> None:
    state.order[seat] |= as_int(card) << 8 * state.hand_size[seat]
    state.held[seat] |= 1 << card
    state.hands[seat, np.uint8(card)] += 1
    state.hand_size[seat] += 1


@inlined
def _give_up(state: Record, seat: int, card: int) -> None:
    order, left = state.order[seat], state.hands[seat, card] - 1
    # Of equal cards the oldest leaves: the lowest byte that the card turns to 0.
    zeros = (order ^ card * _ONES) - _ONES & 0x80 * _ONES
    older = ((zeros & -zeros) >> 7) - 1
    state.order[seat] = order & older | order >> 8 & ~older
    state.held[seat] ^= (left == 0) << card
    state.hands[seat, card] = left
    state.hand_size[seat] -= 1
    state.hidden[card] -= 1


@inlined
def _note_turn(state: Record, seat: int, card: int, discarded: bool) -> None:
    turn = state.turn[seat] = state.turn[seat] + 1
    if discarded and t.STAND_IN[card]:
        state.lacked_at[seat, card] = state.lacked_at[seat, t.STAND_IN[card]] = 0
    else:
        state.lacked_at[seat, card] = turn - (min(turn - state.lacked_at[seat, card], LONGEST) >> 1)
    cards = _passed_over(state, seat, card, discarded)
    while cards:
        state.lacked_at[seat, lowest_bit(cards)], cards = turn, cards & cards - 1


@inlined
def _passed_over(state: Record, seat: int, card: int, discarded: bool) -> int:
    wanted, attacks = _own_plays(state, seat) & t.MENDS_OR_DRIVES, 0
    for later in range(1, state.seats):
        attacks |= _open_to(state, seat_after(state, seat, later))
    if discarded:
        stop = t.STOP[np.uint8(state.status[seat])]
        return int(wanted | attacks | (stop > 0) << t.PROTECTION[stop])
    longer = wanted & t.DISTANCE_CARDS & -2 << card
    attacks *= (cars_racing(state) == 2) * (t.MENDS_OR_DRIVES >> card & 1)
    return int(attacks | longer * (state.to_go[seat] > t.NEAR_STEPS))


@inlined
def _empty_hand(state: Record, seat: int) -> None:
    state.order[seat] = state.held[seat] = state.hand_size[seat] = 0
    for card in range(t.KINDS):
        state.hands[seat, card] = 0
