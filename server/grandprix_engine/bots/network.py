"""The expert's judgement: a small neural network, in whole numbers so that all machines agree."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import compress
from operator import mul
from types import MappingProxyType
from typing import NamedTuple

from grandprix_engine.bots.facts import Fact

SCALE = 256
"""A weight of 1.0."""

LARGEST_WEIGHT = 2**15
WIDEST_LAYER = 1024


class Weights(NamedTuple):
    """A network's numbers, in 256ths."""

    rows: dict[Fact, list[int]]
    """What each fact adds to the wide layer."""
    middle: list[list[int]]
    """What each wide unit adds to the narrow layer."""
    bias: list[int]
    output: list[int]

    @classmethod
    def parse(cls, text: str) -> "Weights":
        """Each line is a fact, or a part of the later layers, then a colon and its weights."""
        rows: dict[Fact, list[int]] = {}
        for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
            if line.strip() and not line.startswith("#"):
                fact, row = _parse_line(number, line)
                if rows.setdefault(fact, row) is not row:
                    raise ValueError(f"line {number} of the weights repeats an earlier one")
        try:
            bias, output = rows.pop(("bias", 0, 0, 0)), rows.pop(("output", 0, 0, 0))
            width = sum(name == "middle" for name, *_ in rows)
            middle = [rows.pop(("middle", unit, 0, 0)) for unit in range(max(width, 1))]
        except KeyError as error:
            raise ValueError(f"the weights lack a line of `{error.args[0][0]}`") from None
        if {*map(len, rows.values())} != {width} or {*map(len, [bias, *middle])} != {len(output)}:
            raise ValueError("the weights' lines are not all as long as their layers are wide")
        return cls(rows, middle, bias, output)

    def text(self) -> str:
        lines = self.rows | {("middle", unit, 0, 0): row for unit, row in enumerate(self.middle)}
        lines |= {("bias", 0, 0, 0): self.bias, ("output", 0, 0, 0): self.output}
        return "".join(
            f"{' '.join(map(str, fact))}: {' '.join(map(str, row))}\n"
            for fact, row in lines.items()
        )


def _parse_line(number: int, line: str) -> tuple[Fact, list[int]]:
    try:
        label, numbers = line.split(":")
        name, a, b, c = label.split()
        fact, row = (name, int(a), int(b), int(c)), list(map(int, numbers.split()))
    except ValueError:
        raise ValueError(f"line {number} of the weights is not `name a b c: numbers`") from None
    if not 0 < len(row) <= WIDEST_LAYER or max(max(row), -min(row)) > LARGEST_WEIGHT:
        limits = f"1 to {WIDEST_LAYER} numbers, each within {LARGEST_WEIGHT} of 0"
        raise ValueError(f"line {number} of the weights must have {limits}")
    return fact, row


class Network:
    """Adds up a row of weights for each fact, then goes through one more layer to a score."""

    def __init__(self, text: str) -> None:
        """From the text of a file that `grandprix train` wrote. Raises ValueError if it isn't."""
        rows, middle, bias, self._output = Weights.parse(text)
        self._wide, self._narrow = _Lanes(len(middle)), _Lanes(len(bias))
        self._rows = {fact: self._wide.pack(row) for fact, row in rows.items()}
        self._middle = [self._narrow.pack(row) for row in middle]
        self._bias = self._narrow.pack([SCALE * weight for weight in bias])

    def score(self, facts: Iterable[Fact]) -> float:
        """The higher, the better."""
        return self.score_of(self.add_up(facts))

    def add_up(self, facts: Iterable[Fact]) -> int:
        """Their rows, packed so that such sums can be added. An unknown fact counts for nothing."""
        return sum(filter(None, map(self._rows.get, facts)))

    def score_of(self, total: int) -> float:
        wide = self._wide.rectified(total)
        active = map(mul, compress(wide, wide), compress(self._middle, wide))
        narrow = self._narrow.rectified(sum(active, self._bias))
        return float(sum(map(mul, narrow, self._output)) / SCALE**3)


SHIPPED: Mapping[str, Network] = MappingProxyType({})
"""No networks of a bot's own."""


def network_for(kind: str, cars: int, own: Mapping[str, Network]) -> Network:
    name = f"{kind}_{cars}"
    return own.get(name) or shipped(name)


@cache
def shipped(name: str) -> Network:
    """Read at first use, so that importing the engine stays quick."""
    return Network(shipped_text(name))


def shipped_text(name: str) -> str:
    """One of the package's own files in weights/: the only thing that the engine ever reads."""
    return (files(__package__) / "weights" / f"{name}.txt").read_text("ascii")


class _Lanes:
    """A vector as one big integer, 32 bits a number, so that Python adds it all in one step."""

    def __init__(self, width: int) -> None:
        self._layout = struct.Struct(f"<{width}i")
        self._signs = int.from_bytes(b"\0\0\0\x80" * width, "little")

    def pack(self, numbers: Sequence[int]) -> int:
        return (int.from_bytes(self._layout.pack(*numbers), "little") ^ self._signs) - self._signs

    def rectified(self, vector: int) -> tuple[int, ...]:
        """Its numbers, with 0 for each negative one."""
        lifted = vector + self._signs  # a number's top bit is now set unless it is negative
        kept = lifted & self._signs
        lifted &= kept - (kept >> 31)
        return self._layout.unpack(lifted.to_bytes(self._layout.size, "little"))
