"""A race as one flat record, and how to get one from the engine's."""

import operator
import secrets
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import SupportsIndex

import numpy as np

from grandprix.sim import rules
from grandprix.sim.compiling import Record
from grandprix.sim.rules import STATE
from grandprix_engine import DECK, Card, Race, View
from grandprix_engine.bots.facts import STEP_KM
from grandprix_engine.bots.tells import tells_of
from grandprix_engine.refusals import wrong_type
from grandprix_engine.state import State

_STANDARD = Counter(DECK)


def from_race(race: Race, seed: SupportsIndex | None = 0) -> Record:
    """The race as it stands, with every hand and the order of the deck. `seed` sets the dice."""
    if not isinstance(race, Race):
        raise wrong_type(race, "a Race")
    return _record_of(race._state, seed)


def from_view(view: View, seed: SupportsIndex | None = 0) -> Record:
    """One of the races that the view could be of, with its unseen cards dealt by the dice."""
    if not isinstance(view, View):
        raise wrong_type(view, "a View")
    state = from_race(Race.from_view(view, _NO_SHUFFLE), seed)
    rules.redeal(state, -1 if view.my_seat is None else view.my_seat)
    return state


def dice_for(seed: SupportsIndex | None) -> int:
    """A seed of any size, as 63 bits. None asks for dice that never repeat."""
    try:
        number = secrets.randbits(63) if seed is None else operator.index(seed)
    except TypeError:
        raise wrong_type(seed, "a whole number as the seed") from None
    return Random(str(number)).getrandbits(63)


class _NoShuffle(Random):
    """`redeal` shuffles a hundred times as fast."""

    def shuffle(self, cards: object) -> None:
        pass


_NO_SHUFFLE = _NoShuffle()


def _record_of(race: State, seed: SupportsIndex | None) -> Record:
    seen = Counter(race.discards + sum((seat.played for seat in race.seats), ()))
    # Compiled code checks no index, so only what a real race can hold may reach it.
    if not seen + Counter(sum(race.hands, race.deck)) <= _STANDARD:
        raise ValueError("the simulator takes only races with the cards of the standard deck")
    state = np.zeros(1, STATE)[0]
    state["dice"] = dice_for(seed)
    state["seats"] = race.options.seats
    state["distance"] = race.options.distance_km // STEP_KM
    state["counter_attack"] = race.options.counter_attack
    state["deck_size"] = len(race.deck)
    state["deck"][: len(race.deck)] = race.deck[::-1]
    state["hidden"][1:] = [_STANDARD[card] - seen[card] for card in Card]
    state["last_discard"] = race.discards[-1] if race.discards else 0
    for number, hand in enumerate(race.hands):
        _seat(state, number, race, hand)
    for number, tells in enumerate(tells_of(race.options, race.past)):
        state["turn"][number], state["lacked_at"][number] = tells.turn, tells.lacked_at
    if decision := race.decision:
        state["seat"] = decision.seat
        state["attack"], state["attacker"] = decision.attack or 0, decision.attacker or 0
        rules.ask_again(state)
    return state


def _seat(state: Record, seat: int, race: State, hand: Sequence[Card]) -> None:
    car, _, played, retired = race.seats[seat]
    to_go = race.options.distance_km - car.km
    if len(hand) > 7 or not 0 <= to_go <= race.options.distance_km or car.km200_played > 2:
        raise ValueError(f"seat {seat} has a hand or a car that no race can have")
    state["racing"][seat] = not retired
    state["to_go"][seat] = to_go // STEP_KM
    state["status"][seat] = car.status
    state["slowed"][seat] = car.slowed
    state["km200s"][seat] = car.km200_played
    state["immune"][seat] = sum(1 << card for card in Card if card.protection in car.protections)
    state["last_played"][seat] = played[-1] if played else 0
    state["hand_size"][seat] = len(hand)
    state["hands"][seat] = np.bincount(np.array(hand, int), minlength=len(Card) + 1)
    state["held"][seat] = sum(1 << card for card in set(hand))
    state["order"][seat] = int.from_bytes(bytes(hand), "little")
