"""`grandprix contest`."""

import json
import os
import re
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from grandprix.hosting.field import field_of
from grandprix.replay import read_replay, verify_replay
from tests.support.docs import ROOT
from tests.support.marks import needs_confinement, needs_node

FIELD = "random beginner intermediate random beginner"
BOT = """
from grandprix_engine import Bot
class Mine(Bot):
    def choose(self, view):
        return view.legal_moves[{}]
"""


@pytest.fixture
def contest(offline):
    return lambda flags: offline(f"contest --seed s --distance 500 --workers 1 {flags}")


@pytest.mark.parametrize("seats", [2, 3, 4])
def test_all_meet_and_the_standings_follow_from_the_races(contest, seats):
    status, output, _ = contest(f"{FIELD} --seats {seats} --races 6 --json")
    report = json.loads(output)
    races = list(zip(report["tables"], report["winners"], strict=True))
    met = Counter(pair for table, _ in races for pair in combinations(sorted(table), 2))
    assert (status, len(met), len(races)) == (0, 10, report["races"])
    assert seats > 2 or set(met.values()) == {6}
    for number, bot in enumerate(report["bots"]):
        mine = [(t, (number in winners) / len(winners)) for t, winners in races if number in t]
        assert (bot["races"], bot["wins"]) == pytest.approx((len(mine), sum(s for _, s in mine)))
        assert bot["score"] == pytest.approx(sum(share - 1 / len(t) for t, share in mine))
        assert bot["share"] == pytest.approx(bot["wins"] / bot["races"])
        for rival, share in enumerate(bot["against"]):
            shares = [share for table, share in mine if rival in table and rival != number]
            assert share == (pytest.approx(sum(shares) / len(shares)) if shares else None)
    by_rank = sorted(report["bots"], key=lambda bot: bot["rank"])
    assert [bot["score"] for bot in by_rank] == sorted((b["score"] for b in by_rank), reverse=True)


@needs_confinement
def test_a_class_with_broken_bots_is_ranked_the_same_on_any_number_of_workers(contest):
    sources = {"ann": BOT.format(0), "bob": BOT.format(-1), "cat": "def (", "dan": "import gone"}
    for student, source in sources.items():
        Path(student).mkdir()
        Path(student, "bot.py").write_text(source)
    flags = "*/bot.py:Mine --races 4 --save lost:bob"
    status, output, errors = contest(flags)
    assert contest(f"{flags} --workers 2") == (status, output, errors)

    assert status == 1
    assert errors.endswith(
        "cat/bot.py:Mine failed in 12 of 12 races, dan/bot.py:Mine failed in 12 of 12 races\n"
    )
    assert re.search(r"(?m)^1 ann +12 +100\.0% +\+6\.0 +[\d.]+ +·+│·*━+●━+ *$", output)
    assert re.search(r"(?m)^\d cat +12 +0\.0% +-6\.0 +[\d.]+ +━+●━+·*│·+ +12 *$", output)
    assert re.search(r"(?m)^2 bob +0 +- +100 +100 *$", output)
    replays = list(map(read_replay, Path("replays").iterdir()))
    assert [sorted(seat.name for seat in each.view.seats) for each in replays] == [
        ["ann", "bob"]
    ] * 4
    verify_replay(replays[0])


@needs_node
@needs_confinement
def test_a_class_is_taken_as_it_was_handed_in_and_its_losses_are_saved(contest):
    files = {
        "ann/bot.py": "open('weights.json')" + BOT.format(0),
        "ann/weights.json": "{}",
        "bob/Bot.PY": "print('hi\\x1b[2J')" + BOT.format(-1),
        "cat/bot.mjs": (ROOT / "clients/javascript/bot.mjs").read_text(),
        "dan/notes.txt": "",
    }
    for name, text in files.items():
        Path("c", name).parent.mkdir(parents=True, exist_ok=True)
        Path("c", name).write_text(text)
    status, output, errors = contest(
        "c/*/bot.py 'exec:node c/*/bot.mjs' --races 2 --save lost --json"
    )
    report = json.loads(output)
    bots = ("c/ann/bot.py", "c/bob/Bot.PY", "exec:node c/cat/bot.mjs")
    assert (status, tuple(bot["bot"] for bot in report["bots"])) == (0, bots)
    assert set(errors.splitlines()) == {"c/dan is left out: it has no bot.mjs", "[bob] hi?[2J"}
    assert len(report["replays"]) == sum(len(winners) == 1 for winners in report["winners"]) > 0
    assert read_replay(report["replays"][0]).view.options.seed == ""

    found, left_out = field_of(["c/*"])
    assert (found, list(left_out)) == (bots, [Path("c/dan")])
    Path("c/dan/BOT.MJS").touch()
    assert field_of(["c/*"])[1] == {Path("c/dan"): "Node.js won't run BOT.MJS: rename it bot.mjs"}
    Path("c/dan/bot.py").touch()
    assert list(field_of(["c/ann/bot.py", "c/dan/bot.py"])[1]) == [Path("c/bob")]


def test_a_folder_whose_name_is_not_utf_8_is_named_in_its_replays(contest):
    for student in ("ann", os.fsdecode(b"zo\xe9")):  # as an old zip file unpacks
        Path(student).mkdir()
        Path(student, "bot.py").write_text(BOT.format(0))
    status, output, _ = contest("*/bot.py --trusted --races 2 --save 1 --json")
    assert status == 0
    replay = read_replay(json.loads(output)["replays"][0])
    assert {seat.name for seat in replay.view.seats} == {"ann", "zo?"}


def test_a_large_field_fits_a_terminal(commands):
    shown = commands.terminal(
        "contest", *["random"] * 20, "--races", "2", "--distance", "500"
    ).read()
    assert "380/380" in shown
    results = re.sub(r"\x1b\[[0-9;?]*\w", "", shown).partition("380 races")[2].splitlines()
    assert max(map(len, results)) <= 80
    cells = [
        line.split()[2:]
        for line in results
        if re.match(r" ?\d+ random +[\d-]+( +[\d-]+)* *$", line)
    ]
    assert sum(map(len, cells)) == 20 * 20


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("random", "2 to 64 bots, not 1"),
        ("random " * 65, "not 65"),
        ("random gone.py", "can't read gone.py"),
        ("random " * 64 + "--races 1000", "2,016 meetings of 1,000 races are over 1,000,000"),
    ],
)
def test_bad_input_is_one_line(contest, flags, cause):
    status, output, errors = contest(flags)
    assert (bool(status), output, errors.count("\n"), cause in errors) == (True, "", 1, True)
