"""The expert's judgement: a small neural network, in whole numbers so that all machines agree."""

import struct
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from itertools import compress
from operator import mul

from grandprix_engine.bots.facts import Fact

SCALE = 256
"""A weight of 1.0."""


class Network:
    """Adds up a row of weights for each fact, then goes through one more layer to a score."""

    def __init__(self, weights: str) -> None:
        """Each line is a fact, or a part of the later layers, then a colon and its weights."""
        rows: dict[Fact, list[int]] = {}
        for line in weights.strip().splitlines():
            label, _, numbers = line.partition(":")
            name, a, b, c = label.split()
            rows[name, int(a), int(b), int(c)] = list(map(int, numbers.split()))
        self._output = rows.pop(("output", 0, 0, 0))
        self._narrow = _Lanes(len(self._output))
        self._bias = self._narrow.pack([SCALE * weight for weight in rows.pop(("bias", 0, 0, 0))])
        width = sum(name == "middle" for name, *_ in rows)
        self._middle = [self._narrow.pack(rows.pop(("middle", i, 0, 0))) for i in range(width)]
        self._wide = _Lanes(width)
        self._rows = {fact: self._wide.pack(row) for fact, row in rows.items()}

    def score(self, facts: Iterable[Fact]) -> float:
        """The higher, the better. A fact that training never met counts for nothing."""
        wide = self._wide.rectified(sum(filter(None, map(self._rows.get, facts))))
        active = map(mul, compress(wide, wide), compress(self._middle, wide))
        narrow = self._narrow.rectified(sum(active, self._bias))
        return float(sum(map(mul, narrow, self._output)) / SCALE**3)


@cache
def shipped(name: str) -> Network:
    """One from weights/, read at first use so that importing the engine stays quick."""
    return Network(import_module(f"grandprix_engine.bots.weights.{name}").WEIGHTS)


class _Lanes:
    """A vector as one big integer, 32 bits a number, so that Python adds it all in one step."""

    def __init__(self, width: int) -> None:
        self._layout = struct.Struct(f"<{width}i")
        self._signs = int.from_bytes(b"\0\0\0\x80" * width, "little")

    def pack(self, numbers: Sequence[int]) -> int:
        return (int.from_bytes(self._layout.pack(*numbers), "little") ^ self._signs) - self._signs

    def rectified(self, vector: int) -> list[int]:
        """Its numbers, with 0 for each negative one."""
        data = ((vector + self._signs) ^ self._signs).to_bytes(self._layout.size, "little")
        return [number if number > 0 else 0 for number in self._layout.unpack(data)]
