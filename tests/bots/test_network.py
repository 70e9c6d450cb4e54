import random

import numpy as np
import pytest

from grandprix_engine import Intermediate, Race
from grandprix_engine.bots.facts import facts_of
from grandprix_engine.bots.network import SCALE, Network, Weights, shipped_text
from grandprix_engine.bots.outlook import Outlook
from tests.engine.positions import ALL_OPTIONS


@pytest.mark.parametrize("kind", ["moves", "chances"])
@pytest.mark.parametrize("cars", [2, 3, 4])
def test_packed_integers_give_what_plain_matrices_give(kind, cars):
    text = shipped_text(f"{kind}_{cars}")
    rows = {}
    for line in (line for line in text.splitlines() if line[0] != "#"):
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


SMALL = (
    "go 1 0 0: 256 -256\nmiddle 0 0 0: 512\nmiddle 1 0 0: 1\nbias 0 0 0: 256\noutput 0 0 0: 128\n"
)


def test_weights_are_written_as_they_are_read_however_an_editor_saved_them():
    saved = "\ufeff# mine\r\n\r\n" + SMALL.replace("\n", "\r\n")
    assert Weights.parse(saved).text() == SMALL
    assert Network(saved).score([("go", 1, 0, 0)]) == 1.5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lack a line of `bias`"),
        ("{}", "line 1 of the weights is not"),
        (SMALL + "go 1 0 0: 1 1", "line 6 of the weights repeats"),
        (SMALL + "go 2 0 0: 1", "not all as long"),
        (SMALL + "go 2 0 0: 1 99999", "within 32768"),
        (SMALL.replace("middle 0", "middle 2"), "lack a line of `middle`"),
    ],
)
def test_what_are_no_weights_are_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        Network(text)


def test_the_parts_that_a_turns_moves_share_are_right_for_each():
    for options in ALL_OPTIONS[::4]:
        race = Race.start("parts", options)
        while race.decision:
            view = race.view(race.decision.seat)
            shared = Outlook.of(view)
            for move in () if view.decision.attack else view.legal_moves:
                assert facts_of(shared.after(move)) == facts_of(Outlook.of(view).after(move))
            race = race.play(Intermediate().choose(view))
