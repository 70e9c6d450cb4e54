import random
from importlib import import_module

import numpy as np
import pytest

from grandprix_engine.bots.network import SCALE, Network


@pytest.mark.parametrize("kind", ["moves", "chances"])
@pytest.mark.parametrize("cars", [2, 3, 4])
def test_packed_integers_give_what_plain_matrices_give(kind, cars):
    text = import_module(f"grandprix_engine.bots.weights.{kind}_{cars}").WEIGHTS
    rows = {}
    for line in text.strip().splitlines():
        label, weights = line.split(":")
        name, *values = label.split()
        rows[name, *map(int, values)] = np.array(weights.split(), float) / SCALE
    bias, output = rows.pop(("bias", 0, 0, 0)), rows.pop(("output", 0, 0, 0))
    middle = np.array([rows.pop(key) for key in sorted(rows) if key[0] == "middle"])
    network, dice = Network(text), random.Random(cars)
    for _ in range(50):
        facts = dice.sample(list(rows), 110)
        wide = np.maximum(sum(rows[fact] for fact in facts), 0)
        expected = np.maximum(wide @ middle + bias, 0) @ output
        assert network.score([*facts, ("never_met", 0, 0, 0)]) == pytest.approx(expected)
