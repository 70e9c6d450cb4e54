"""`grandprix dataset`."""

import sys

import numpy as np
import pytest

from grandprix import rl
from grandprix.replay import decisions, read_replay


def test_races_become_rows_of_legal_actions_and_their_outcomes(offline):
    line = "dataset --bot expert --bot Random --bot random --races 60 --seed 1 --out"
    status, said, _ = offline(f"{line} a.npz")
    offline(f"{line} b.npz")
    data = dict(np.load("a.npz"))
    np.testing.assert_equal(data, dict(np.load("b.npz")))
    count = len(data["action"])
    assert (status, said) == (0, f"Wrote a.npz: {count:,} decisions of 60 races.\n")
    assert (data["observation"].shape, data["mask"].shape) == ((count, 120), (count, 53))
    assert data["mask"][np.arange(count), data["action"]].all()
    assert len({row.tobytes() for row in data["observation"]}) == count
    outcomes = np.zeros((60, 3))
    outcomes[data["deal"], data["seat"]] = data["outcome"]
    assert outcomes.sum(axis=1) == pytest.approx(0, abs=1e-6)
    assert outcomes[:, 0].mean() > 0.1


def test_replays_of_paired_deals_give_each_decision_once(offline, tmp_path):
    offline("arena intermediate intermediate --races 4 --save all --seed twins --workers 1")
    files = sorted((tmp_path / "replays").iterdir())
    status, said, _ = offline(f"dataset replays {files[0]} --out data.npz")
    data = np.load("data.npz")
    chosen = [each for file in files[::2] for each in decisions(read_replay(file))]
    assert status == 0
    assert f"{len(chosen)} decisions of 5 races, without" in said
    assert set(data["deal"]) == {0, 1}
    for row, (race, move) in enumerate(chosen):
        view = race.view(race.decision.seat)
        assert data["observation"][row].tolist() == rl.encode(view)["observation"].tolist()
        assert rl.decode(view, data["action"][row]) == move
    [winner] = [s.seat for s in read_replay(files[0]).view.result.standings if s.rank == 1]
    first = data["deal"] == 0
    assert (data["outcome"][first] == (data["seat"][first] == winner) - 0.5).all()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out old.npz", "either replays, or a --bot"),
        ("--bot expert --out old.npz", "2, 3 or 4 times"),
        ("bad.json --races 5 --out old.npz", "--races goes with --bot"),
        ("bad.json --out old.npz", "bad.json: not a replay"),
        ("missing.json --out old.npz", "missing.json: No such file"),
        ("bad.json --out bad.json", "must end in .npz"),
        ("bad.json --out nowhere/new.npz", "nowhere/new.npz: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_spoils_no_file(offline, tmp_path, flags, cause):
    for name in ("bad.json", "old.npz"):
        (tmp_path / name).write_text("{}")
    status, _, errors = offline(f"dataset {flags}")
    assert status and cause in errors and errors.count("\n") == 1
    assert [file.read_text() for file in tmp_path.iterdir()] == ["{}", "{}"]


def test_without_numba_it_names_the_extra_in_one_line(offline, monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    monkeypatch.delitem(sys.modules, "grandprix.sim", raising=False)
    status, _, errors = offline("dataset --bot random --bot random --out new.npz")
    assert status == 1 and "[rl]" in errors and errors.count("\n") == 1
