"""The trainer has rules and facts of its own, in C. These hold them to the engine's."""

import shutil
import subprocess

import pytest

from grandprix_engine import Action, Card, CounterAttack, Move, Options, Race
from grandprix_engine.bots.expert import candidates
from grandprix_engine.bots.facts import facts_of
from grandprix_engine.bots.network import Network
from grandprix_engine.bots.outlook import Outlook
from scripts.train import trainer


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("the trainer needs a C compiler")
    return trainer.build(tmp_path_factory.mktemp("trainer"))


def move_of(discard, card, target):
    action = Action.DISCARD if discard == "1" else Action.PLAY
    return Move(action, Card(int(card)), None if target == "-1" else int(target))


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_the_trainer_races_and_sees_as_the_engine_does(program, seats):
    shown = subprocess.check_output([program, "show", str(seats), "20", "1"], text=True)
    weighed, finished = {}, 0
    for line in shown.splitlines():
        head, *facts = line.split(",")
        match head.split():
            case ["race", km, counters, *deck]:
                mode = CounterAttack.AUTOMATIC if counters == "1" else CounterAttack.OFF
                race = Race.stacked(map(int, deck), Options(seats, int(km), mode))
            case ["weigh", *move]:
                parts = map(str.split, facts)
                weighed[move_of(*move)] = sorted((name, *map(int, rest)) for name, *rest in parts)
            case ["move", *move]:
                view = race.view(race.decision.seat)
                outlook = Outlook.of(view)
                moves = candidates(view, outlook)
                assert {each: sorted(facts_of(outlook.after(each))) for each in moves} == weighed
                race, weighed = race.play(move_of(*move)), {}
            case ["shares", *shares]:
                winners = race.result.winners
                expected = [(seat in winners) / len(winners) for seat in range(seats)]
                assert list(map(float, shares)) == pytest.approx(expected, abs=1e-5)
                finished += 1
    assert finished == 20


def test_training_repeats_from_its_seed_and_learns_that_a_lead_is_good(program):
    module = trainer.train(program, cars=2, races=2000, seed=5)
    assert module == trainer.train(program, cars=2, races=2000, seed=5)
    assert module != trainer.train(program, cars=2, races=2000, seed=6)
    exec(module, names := {})
    outlook = Outlook.of(Race.start("lead").view(0))
    level, ahead = (outlook._replace(car=outlook.car._replace(km=km)) for km in (0, 600))
    score = Network(names["WEIGHTS"]).score
    assert score(facts_of(ahead)) > score(facts_of(level))
