"""The trainer has rules and facts of its own, in C. These hold them to the engine's."""

import shutil
import subprocess

import pytest

from grandprix_engine import Action, Card, CounterAttack, Move, Options, Race
from grandprix_engine.bots.chances import open_facts_of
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
    shown = subprocess.check_output([program, "show", str(seats), "12"], text=True)
    weighed, finished = {}, 0
    for line in shown.splitlines():
        head, *facts = line.split(",")
        facts = sorted((name, *map(int, rest)) for name, *rest in map(str.split, facts))
        match head.split():
            case ["race", km, counters, *deck]:
                mode = CounterAttack.AUTOMATIC if counters == "1" else CounterAttack.OFF
                race = Race.stacked(map(int, deck), Options(seats, int(km), mode))
            case ["weigh", *move]:
                weighed[move_of(*move)] = facts
            case ["judge", seat]:
                assert sorted(open_facts_of(race, int(seat))) == facts
            case ["move", *move]:
                view = race.view(race.decision.seat)
                outlook = Outlook.of(view)
                moves = outlook.candidates(view.legal_moves)
                assert {each: sorted(facts_of(outlook.after(each))) for each in moves} == weighed
                race, weighed = race.play(move_of(*move)), {}
            case ["shares", *shares]:
                winners = race.result.winners
                expected = [(seat in winners) / len(winners) for seat in range(seats)]
                assert list(map(float, shares)) == pytest.approx(expected, abs=1e-5)
                finished += 1
    assert finished == 12


def test_a_run_repeats_from_its_seed_however_often_it_is_stopped(program, monkeypatch):
    modules = trainer.train(program, cars=2, races=200, seed=5)
    [run] = program.parent.glob("*seed-5.run")
    run.unlink()
    monkeypatch.setattr(trainer, "LEG", 70)
    assert modules == trainer.train(program, cars=2, races=200, seed=5)
    other = trainer.train(program, cars=2, races=200, seed=6)["moves_2.py"]
    assert weights_in(other) != weights_in(modules["moves_2.py"])


def test_the_critic_learns_to_use_the_rivals_hand(program):
    """The network that it begins as has never seen one."""
    critic = Network(weights_in(trainer.train(program, 2, races=4000, seed=1)["chances_2.py"]))
    for number in range(20):
        seen = [*facts_of(Outlook.of(Race.start(f"{number}").view(0)))]
        stuck, ready = (critic.score([*seen, ("rival_ready", 0, 1, go)]) for go in (0, 3))
        assert stuck > ready


def weights_in(module):
    exec(module, names := {})
    return names["WEIGHTS"]
