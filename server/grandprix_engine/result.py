"""How a race ends, and who ranks where."""

from collections.abc import Sequence
from typing import NamedTuple

from grandprix_engine.cards import Named
from grandprix_engine.seat import Seat


class FinishReason(Named):
    DISTANCE_REACHED = 1
    CARDS_EXHAUSTED = 2
    LAST_CAR = 3


class Standing(NamedTuple):
    seat: int
    rank: int
    km: int


class Result(NamedTuple):
    reason: FinishReason
    standings: tuple[Standing, ...]
    """By rank, then by seat."""

    @property
    def winners(self) -> tuple[int, ...]:
        """The seats ranked first: more than one in a tie."""
        return tuple(standing.seat for standing in self.standings if standing.rank == 1)


def standings(seats: Sequence[Seat], retirements: Sequence[int]) -> tuple[Standing, ...]:
    """Cars still in the race by km, ties sharing a rank; then the retired, the last one first."""
    racing = {number: seat.car.km for number, seat in enumerate(seats) if not seat.retired}
    ranks = {seat: 1 + sum(other > km for other in racing.values()) for seat, km in racing.items()}
    ranks |= {seat: len(seats) - earlier for earlier, seat in enumerate(retirements)}
    in_order = sorted(ranks, key=lambda seat: (ranks[seat], seat))
    return tuple(Standing(seat, ranks[seat], seats[seat].car.km) for seat in in_order)
