"""The choices that shape a race."""

from dataclasses import dataclass

from grandprix_engine.cards import Named

SEATS = (2, 3, 4)
DISTANCES = (500, 700, 1000)


class CounterAttack(Named):
    """What happens when the victim of an attack may hold the matching protection."""

    ASK = 1
    AUTOMATIC = 2
    OFF = 3


@dataclass(frozen=True, slots=True)
class Options:
    """Left at 0, the distance is 1,000 km with two seats and 500 km with more."""

    seats: int = 2
    distance_km: int = 0
    counter_attack: CounterAttack = CounterAttack.ASK

    def __post_init__(self) -> None:
        if not isinstance(self.seats, int) or self.seats not in SEATS:
            raise ValueError(f"seats must be 2, 3 or 4, not {self.seats!r}")
        if self.distance_km == 0:
            object.__setattr__(self, "distance_km", 1000 if self.seats == 2 else 500)
        if not isinstance(self.distance_km, int) or self.distance_km not in DISTANCES:
            raise ValueError(f"distance_km must be 500, 700 or 1000, not {self.distance_km!r}")
        if not isinstance(self.counter_attack, CounterAttack):
            raise ValueError("counter_attack must be CounterAttack.ASK, AUTOMATIC or OFF")
