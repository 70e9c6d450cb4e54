"""The compiled twin of grandprix_engine/bots/network.py, in floating point."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grandprix.sim.compiling import Record, as_int, copy_record, helper, inlined, local, lowest_bit
from grandprix.sim.facts import FACTS, facts_of
from grandprix.sim.families import ROWS, every_fact
from grandprix.sim.lanes import Lanes, dot, load, plus, store, unequal, where_positive, zeros
from grandprix.sim.outlook import MOST_CANDIDATES, OUTLOOK, candidates, look, suppose
from grandprix_engine.bots.network import SCALE, Weights, shipped_text
from grandprix_engine.options import SEATS

WIDE, NARROW = 96, 32

NETWORK = np.dtype(
    [
        ("rows", "f4", (ROWS, WIDE)),  # what each fact adds to the wide layer
        ("middle", "f4", (WIDE, NARROW)),  # what each wide unit adds to the narrow layer
        ("bias", "f4", (NARROW,)),
        ("output", "f4", (NARROW,)),
    ]
)
LAYERS = "rows", "middle", "bias", "output"

PASS = np.dtype([("wide", "f4", (WIDE,)), ("narrow", "f4", (NARROW,))])
"""The two layers, before they are rectified."""

CHOICE = np.dtype(
    [
        ("scores", "f4", (MOST_CANDIDATES,)),
        ("actions", "i1", (MOST_CANDIDATES,)),
        ("count", "i4"),
        ("best", "i4"),
    ]
)
ROW_OF = {fact: row for row, fact in enumerate(every_fact())}


def blank(count: int, dtype: np.dtype[Any] = NETWORK) -> NDArray[Any]:
    """Networks of zeros, on the boundary that the processor's widest loads want."""
    memory = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return memory[-memory.ctypes.data % 64 :][: count * dtype.itemsize].view(dtype)


def network_of(weights: Weights) -> Record:
    """A smaller network is padded with zeros."""
    wide, narrow = len(weights.middle), len(weights.output)
    if wide > WIDE or narrow > NARROW:
        raise ValueError(f"its layers are {wide} and {narrow} wide, over {WIDE} and {NARROW}")
    networks = blank(1)
    network = networks[0]
    for fact, row in weights.rows.items():
        if number := ROW_OF.get(fact):
            network["rows"][number, :wide] = row
    network["middle"][:wide, :narrow] = weights.middle
    network["bias"][:narrow], network["output"][:narrow] = weights.bias, weights.output
    networks.view(np.float32)[:] /= SCALE
    return network


def weights_of(network: Record) -> Weights:
    rows, *layers = (np.rint(network[name] * SCALE).astype(int).tolist() for name in LAYERS)
    return Weights({fact: rows[row] for fact, row in ROW_OF.items() if any(rows[row])}, *layers)


@cache
def experts() -> NDArray[Any]:
    """The expert's networks, for two, three and four cars."""
    networks = blank(len(SEATS))
    for number, cars in enumerate(SEATS):
        networks[number] = network_of(Weights.parse(shipped_text(f"moves_{cars}")))
    return networks


@helper
def score(network: Record, facts: Record, layers: Record) -> float:
    """It leaves the layers as they were on the way, to learn from."""
    wide = zeros(WIDE)
    for place in range(facts.count):
        wide = plus(wide, 1, load(network.rows[facts.rows[place]], WIDE))
    return _finish(network, wide, layers)


@helper
def score_beside(
    network: Record, facts: Record, like: Record, its: Record, layers: Record
) -> float:
    """The same, from the layers of a like position: the moves of a turn share most facts."""
    wide = load(its.wide, WIDE)
    for start in range(0, facts.count, 64):
        places = _differences(facts, like, start)
        while places:
            place, places = start + lowest_bit(places), places & places - 1
            wide = plus(wide, 1, load(network.rows[facts.rows[place]], WIDE))
            wide = plus(wide, -1, load(network.rows[like.rows[place]], WIDE))
    return _finish(network, wide, layers)


@inlined
def _differences(facts: Record, others: Record, start: int) -> int:
    """Of the 64 places from that one on, the set of those where the facts differ."""
    places = unequal(facts.rows[start:], others.rows[start:])
    return int(places & (1 << facts.count - start) - 1 if facts.count - start < 64 else places)


@inlined
def _finish(network: Record, wide: Lanes, layers: Record) -> float:
    active = local(PASS).wide
    store(layers.wide, wide)
    store(active, where_positive(wide, wide))
    # Each sum waits for its last addition, so four of them keep the processor busy.
    a, b, c, d = load(network.bias, NARROW), zeros(NARROW), zeros(NARROW), zeros(NARROW)
    for unit in range(0, WIDE, 4):
        a = plus(a, active[unit], load(network.middle[unit], NARROW))
        b = plus(b, active[unit + 1], load(network.middle[unit + 1], NARROW))
        c = plus(c, active[unit + 2], load(network.middle[unit + 2], NARROW))
        d = plus(d, active[unit + 3], load(network.middle[unit + 3], NARROW))
    narrow = plus(plus(a, 1, b), 1, plus(c, 1, d))
    store(layers.narrow, narrow)
    return dot(where_positive(narrow, narrow), load(network.output, NARROW))  # type: ignore[no-any-return]


@helper
def facts_after(outlook: Record, action: int, facts: Record) -> None:
    after = local(OUTLOOK)
    copy_record(after, outlook)
    suppose(after, action)
    facts_of(after, facts)


@helper
def weigh(network: Record, state: Record, choice: Record) -> int:
    """Scores the candidates of a turn, and returns the first of the best actions."""
    outlook, first, facts = local(OUTLOOK), local(FACTS), local(FACTS)
    firsts_layers, layers = local(PASS), local(PASS)
    look(state, as_int(state.seat), outlook)
    choice.count, choice.best = candidates(state, outlook, choice.actions), 0
    if choice.count > 1:
        facts_after(outlook, as_int(choice.actions[0]), first)
        choice.scores[0] = score(network, first, firsts_layers)
        for number in range(1, choice.count):
            facts_after(outlook, as_int(choice.actions[number]), facts)
            choice.scores[number] = score_beside(network, facts, first, firsts_layers, layers)
            if choice.scores[number] > choice.scores[choice.best] + 1e-6:  # more than rounding
                choice.best = number
    return as_int(choice.actions[choice.best])
