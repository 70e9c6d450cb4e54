"""A position as one seat sees it, in the form that the expert weighs."""

from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, NamedTuple

from grandprix_engine.bots.tells import Guesses
from grandprix_engine.car import STOPPED_BY, Car
from grandprix_engine.cards import KM, PROTECTION_FOR, PROTECTIONS, REMEDY_FOR, Card
from grandprix_engine.legality import KM_200_PER_CAR
from grandprix_engine.moves import Action, Move
from grandprix_engine.options import CounterAttack
from grandprix_engine.seat import Seat
from grandprix_engine.view import View

Counts = list[int]
"""How many there are of each card, indexed by the card."""

_CARDS = tuple(Card)

STOPS = tuple(STOPPED_BY.values())
BREAKDOWNS = (Card.OUT_OF_FUEL, Card.PUNCTURE, Card.ACCIDENT)


def counts_of(cards: Iterable[Card]) -> Counts:
    counts = [0] * (len(_CARDS) + 1)
    for card in cards:
        counts[card] += 1
    return counts


class Outlook(NamedTuple):
    distance_km: int
    counters: bool
    deck_size: int
    car: Car
    rivals: dict[int, Seat]
    """The other cars still in the race, by seat, in order of play."""
    hand: Counts
    unseen: Counts
    guesses: Mapping[int | None, Counts]
    by_rank: list[int]
    """The rivals' seats, the furthest ahead first."""
    totals: dict[object, Any]
    """What `facts.total_of` has added up already. The moves of a turn share it."""
    last_discard: Card | None = None
    was_rolling: bool = False
    """Before `last_move`. Rivals who let the car roll probably have nothing to stop it with."""
    last_move: Move | None = None

    @classmethod
    def of(cls, view: View) -> "Outlook":
        me, count = view.my_seat or 0, len(view.seats)
        in_order = sorted(view.rivals, key=lambda seat: (seat - me) % count)
        unseen = counts_of(())
        for card, copies in view.unseen.items():
            unseen[card] = copies
        return cls(
            view.options.distance_km,
            view.options.counter_attack is not CounterAttack.OFF,
            view.deck_size,
            view.car,
            {seat: view.seats[seat] for seat in in_order},
            counts_of(view.hand),
            unseen,
            Guesses(view, unseen),
            by_rank=sorted(in_order, key=lambda seat: -view.seats[seat].car.km),
            totals={},
            last_discard=view.discards[-1] if view.discards else None,
            was_rolling=view.car.rolling,
        )

    def candidates(self, legal_moves: Iterable[Move]) -> list[Move]:
        """The moves worth weighing: a win, or else the plays and any discard not plainly worse."""
        plays = [move for move in legal_moves if move.action is Action.PLAY]
        if wins := [move for move in plays if self.car.km + move.km == self.distance_km]:
            return wins
        cards, useful = list(compress(_CARDS, self.hand[1:])), self.useful()
        junk = [card for card in cards if useful[card] < self.hand[card]]
        spare = junk[:1] or [card for card in cards if card not in PROTECTIONS]
        return [*plays, *map(Move.discard, spare)]

    def after(self, move: Move) -> "Outlook":
        """Once a turn's move is made, supposing that an attack lands."""
        action, card, target = move
        assert card
        distance_km, counters, deck_size, car, rivals, hand, *same, _ = self
        hand = hand.copy()
        hand[card] -= 1
        if target is not None:
            victim = rivals[target]
            rivals = rivals | {target: victim._replace(car=victim.car.after(card))}
        elif action is Action.PLAY:
            car = car.after(card)
        return Outlook._make((distance_km, counters, deck_size, car, rivals, hand, *same, move))

    @property
    def plays_again(self) -> bool:
        move = self.last_move
        return move is not None and move.action is Action.PLAY and move.card in PROTECTIONS

    def threats(self, attack: Card) -> int:
        """How many of that attack could still hit this seat's car."""
        return 0 if PROTECTION_FOR[attack] in self.car.protections else self.unseen[attack]

    def useful(self) -> Counts:
        """The hand, less the cards that can never be played."""
        car, useful = self.car, self.hand.copy()
        for card, km in KM.items():
            if useful[card]:
                useful[card] = min(useful[card], (self.distance_km - car.km) // km)
        useful[Card.KM_200] = min(useful[Card.KM_200], KM_200_PER_CAR - car.km200_played)
        for attack, remedy in REMEDY_FOR.items():
            if useful[attack] and all(
                rival.car.is_protected_from(attack) for rival in self.rivals.values()
            ):
                useful[attack] = 0
            if useful[remedy]:
                if remedy is Card.GO:  # every stop ends with one
                    uses = sum(map(self.threats, STOPS)) + (not car.rolling)
                else:
                    uses = self.threats(attack) + car.needs(remedy)
                useful[remedy] = min(useful[remedy], uses)
        return useful
