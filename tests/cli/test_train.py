"""`grandprix train`."""

import random
import re
import shlex
import signal

import pytest

from grandprix.training import run as training
from grandprix.training.run import Run
from grandprix_engine.bots.network import Weights, shipped_text
from tests.support.docs import code_blocks

pytestmark = pytest.mark.timeout(600)  # whichever test is first compiles the trainer

SHORT = "train --cars 2 --races 150"


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(training, "RACES_PER_STEP", 32)


def test_a_run_repeats_from_its_seed_however_often_it_is_stopped(offline, tmp_path, monkeypatch):
    def step_and_stop(run):
        signal.raise_signal(signal.SIGTERM)
        step(run)

    def weights(folder):
        return [file.read_text().split("\n", 1)[1] for file in sorted(folder.glob("*.txt"))]

    train = f"{SHORT} --rate 0.05"  # at the default, so short a run would move no weight
    offline(f"{train} whole"), offline(f"{train} other --seed 2")
    step = Run.step
    with monkeypatch.context() as patch:
        patch.setattr(Run, "step", step_and_stop)
        for done in (32, 64, 96):
            status, _, errors = offline(f"{train} stopped")
            assert status == 130
            assert f"Saved at race {done}." in errors
    status, _, errors = offline(f"{train} stopped --seed 2")
    assert status == 1
    assert "give the same flags" in errors
    assert "going on from race 96" in offline(f"{train} stopped")[2]
    assert (
        weights(tmp_path / "stopped") == weights(tmp_path / "whole") != weights(tmp_path / "other")
    )
    assert {file.name for file in tmp_path.glob("stopped/*")} == {
        "bot.py",
        "moves_2.txt",
        "chances_2.txt",
    }
    assert "trained already" in offline(f"{train} stopped")[1]
    assert "has other weights" in offline(f"{train} stopped --seed 2")[2]


def test_it_learns_to_beat_a_rival_and_its_bot_races_with_what_it_learned(offline, tmp_path):
    """It starts as the rival is: with weights that are noise."""
    rows, *layers = Weights.parse(shipped_text("moves_2"))
    shuffled = random.Random(1).sample(list(rows.values()), len(rows))
    (tmp_path / "noise").mkdir()
    noise = Weights(dict(zip(rows, shuffled, strict=True)), *layers)
    (tmp_path / "noise/moves_2.txt").write_text(noise.text())
    status, said, _ = offline(
        "train mine --cars 2 --races 3000 --from noise --self-play 0 --rate 0.01"
    )
    assert status == 0
    assert float(re.search(r"([\d.]+)% ± .* against noise", said)[1]) > 70
    (tmp_path / "noise/bot.py").write_text((tmp_path / "mine/bot.py").read_text())
    said = offline(
        "arena mine/bot.py:Trained noise/bot.py:Trained --races 30 --seed a --workers 1"
    )[1]
    assert float(re.search(r"mine/bot.py:Trained +([\d.]+)%", said)[1]) > 60


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("notes.txt", "new --from old", "old has no weights"),
        ("moves_2.txt", "new --rival old", "moves_2.txt: line 1 of the weights"),
        ("moves_2.txt", "old", "has other weights for 2 cars"),
        ("run_2.npz", "old", "run_2.npz is damaged"),
        ("notes.txt", "new --self-play nan", "from 0 to 1"),
        ("notes.txt", "new --rate nan", "above 0"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(offline, tmp_path, name, flags, cause):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / name).write_text("something else")
    status, _, errors = offline(f"{SHORT} {flags}")
    assert status and cause in errors and errors.count("\n") == 1
    assert [path.name for path in tmp_path.rglob("*")] == ["old", name]


def suggested(offline, flags):
    """The words after `grandprix` in the command that a run ends with."""
    status, said, _ = offline(f"train --races 1 {flags}")
    assert status == 0
    return shlex.split(said.partition("To race it: grandprix ")[2])


def test_the_command_that_it_suggests_survives_a_shell(offline):
    assert suggested(offline, "'my bot' --cars 2") == ["arena", "my bot/bot.py:Trained", "expert"]


def test_the_race_that_it_suggests_has_a_number_of_cars_that_was_trained(offline):
    assert suggested(offline, "mine --cars 3")[1:] == ["mine/bot.py:Trained", "expert", "expert"]


def test_another_bot_in_the_folder_is_kept_and_is_not_taken_for_the_trained_one(offline, tmp_path):
    (tmp_path / "bot.py").write_text("class Mine: ...")
    command = suggested(offline, ". --cars 2")
    assert offline(f"{shlex.join(command)} --races 2 --workers 1")[0] == 0
    assert (tmp_path / "bot.py").read_text() == "class Mine: ..."
    (tmp_path / "trained.py").write_text(edited := "class Trained(Mine): ...")
    assert suggested(offline, ". --cars 2") == command
    assert (tmp_path / "trained.py").read_text() == edited
    (tmp_path / "trained.py").write_text("class Other: ...")
    status, _, errors = offline(f"{SHORT} . --races 1")
    assert status == 1 and "no class Trained" in errors and errors.count("\n") == 1


def test_the_manuals_commands_run(offline):
    scripts = [it for it in code_blocks("docs/built-in-bots.md", "sh") if "grandprix train" in it]
    for line in "".join(scripts).replace("1000", "32").splitlines():
        status, said, _ = offline(line.removeprefix("grandprix "))
        assert status == 0
    assert "of first places against exploiter" in said
