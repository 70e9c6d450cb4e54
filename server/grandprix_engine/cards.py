"""The 106 cards, and which answers which."""

from enum import IntEnum


class Named(IntEnum):
    """An enum that prints as its name and hashes as fast as an int. Its numbers are the wire's."""

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"{type(self).__name__}.{self.name}"


class Card(Named):
    """A kind of card, in canonical order."""

    KM_25 = 1
    KM_50 = 2
    KM_75 = 3
    KM_100 = 4
    KM_200 = 5
    RED_FLAG = 6
    SLOW_ZONE = 7
    OUT_OF_FUEL = 8
    PUNCTURE = 9
    ACCIDENT = 10
    GO = 11
    CLEAR_TRACK = 12
    REFUEL = 13
    SPARE_WHEEL = 14
    REPAIRS = 15
    POLE_POSITION = 16
    GIANT_TANK = 17
    REINFORCED_TYRES = 18
    ELITE_DRIVER = 19

    @property
    def km(self) -> int:
        """How far the card drives: 0 unless it is a distance card."""
        return KM.get(self, 0)

    @property
    def is_attack(self) -> bool:
        return self in ATTACKS

    @property
    def is_remedy(self) -> bool:
        return self in REMEDIES

    @property
    def is_protection(self) -> bool:
        return self in PROTECTIONS

    @property
    def remedy(self) -> "Card | None":
        """The card that mends this attack."""
        return REMEDY_FOR.get(self)

    @property
    def protection(self) -> "Card | None":
        """The card that wards off this attack."""
        return PROTECTION_FOR.get(self)


KM = {Card.KM_25: 25, Card.KM_50: 50, Card.KM_75: 75, Card.KM_100: 100, Card.KM_200: 200}

_ANSWERS = (
    (Card.RED_FLAG, Card.GO, Card.POLE_POSITION),
    (Card.SLOW_ZONE, Card.CLEAR_TRACK, Card.POLE_POSITION),
    (Card.OUT_OF_FUEL, Card.REFUEL, Card.GIANT_TANK),
    (Card.PUNCTURE, Card.SPARE_WHEEL, Card.REINFORCED_TYRES),
    (Card.ACCIDENT, Card.REPAIRS, Card.ELITE_DRIVER),
)
REMEDY_FOR = {attack: remedy for attack, remedy, _ in _ANSWERS}
PROTECTION_FOR = {attack: protection for attack, _, protection in _ANSWERS}
ATTACKS = frozenset(REMEDY_FOR)
REMEDIES = frozenset(REMEDY_FOR.values())
PROTECTIONS = frozenset(PROTECTION_FOR.values())

COPIES = {
    Card.KM_25: 10,
    Card.KM_50: 10,
    Card.KM_75: 10,
    Card.KM_100: 12,
    Card.KM_200: 4,
    Card.RED_FLAG: 5,
    Card.SLOW_ZONE: 4,
    Card.OUT_OF_FUEL: 3,
    Card.PUNCTURE: 3,
    Card.ACCIDENT: 3,
    Card.GO: 14,
    Card.CLEAR_TRACK: 6,
    Card.REFUEL: 6,
    Card.SPARE_WHEEL: 6,
    Card.REPAIRS: 6,
    Card.POLE_POSITION: 1,
    Card.GIANT_TANK: 1,
    Card.REINFORCED_TYRES: 1,
    Card.ELITE_DRIVER: 1,
}

DECK = tuple(card for card in Card for _ in range(COPIES[card]))
"""All 106 cards, in canonical order."""
