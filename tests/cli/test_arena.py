import json
import random
import signal
import subprocess
import sys

import pexpect
import psutil
import pytest

from grandprix import arena
from grandprix import v1 as pb
from grandprix.replay import read_replay, verify_replay
from tests.benchmarks.sequential import verdicts
from tests.support.process import BIN
from tests.support.waiting import wait_until

BOTS = """
import os, pathlib, threading
from grandprix_engine import Bot, Card, Move

print("loading")

class Chatty(Bot):
    def choose(self, view):
        print("thinking")
        return self.random.choice(view.legal_moves)

class Raises(Bot):
    def choose(self, view):
        raise KeyError("[bold]oops\\x1b[2J")

class Unmakeable(Chatty):
    def __init__(self):
        raise SystemExit("no model")

class Illegal(Bot):
    def choose(self, view):
        return Move.play(Card.GO, 1)

class Forgetful(Bot):
    def choose(self, view):
        view.legal_moves[0]

class Crashes(Bot):
    def choose(self, view):
        os._exit(3)

class Debugged(Bot):
    def choose(self, view):
        breakpoint()
        return view.legal_moves[0]

class Stuck(Bot):
    def choose(self, view):
        pathlib.Path("stuck").touch()
        threading.Event().wait()
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bots.py").write_text(BOTS)


@pytest.fixture
def run(offline):
    return lambda arguments, workers=1: offline(f"arena --workers {workers} {arguments}")


def report(result):
    """Without the one figure that depends on the machine."""
    fields = json.loads(result[1])
    assert all(bot.pop("ms_per_move") >= 0 for bot in fields["bots"])
    return fields


def test_the_table_shows_what_the_json_holds(run):
    command = "intermediate random beginner --races 10 --seed s --distance 700 --counter-attack OFF"
    status, table, errors = run(command)
    fields = report(run(f"{command} --json"))
    assert (status, errors) == (0, "")
    heading, _, *rows = table.splitlines()
    assert heading == "12 races of 700 km, counter-attack off, seed s"
    for index, (row, bot) in enumerate(zip(rows, fields["bots"], strict=True)):
        share = sum((index in each) / len(each) for each in fields["winners"]) / 12
        assert bot["low"] < bot["share"] == pytest.approx(share)
        assert row.split()[:3] == [bot["bot"], f"{share:.1%}", f"{100 * bot['low']:.1f}"]


def test_a_seed_gives_the_same_races_on_any_number_of_workers_and_prints_stay_out(run):
    command = "bots.py:Chatty random --races 20 --json --seed"
    alone = run(f"{command} a")
    assert "thinking" in alone[2]
    assert report(alone) == report(run(f"{command} a", workers=2))
    assert report(alone)["bots"] != report(run(f"{command} b"))["bots"]


def test_without_a_seed_it_reports_the_one_that_it_drew(run):
    first = report(run("random random --races 4 --json"))
    assert report(run(f"random random --races 4 --json --seed {first['seed']}")) == first
    assert len(bytes.fromhex(first["seed"])) == 16
    assert report(run("random random --races 4 --json"))["seed"] != first["seed"]


def test_every_bot_has_every_seat_of_a_deal_and_the_replays_verify(run):
    fields = report(run("expert beginner random --races 6 --save all --json --seed s"))
    replays = [read_replay(path) for path in fields["replays"]]
    for replay in replays:
        verify_replay(replay)
    seated = {
        (replay.view.commitment, number, seat.name)
        for replay in replays
        for number, seat in enumerate(replay.view.seats)
    }
    assert (len({each[0] for each in seated}), len(seated)) == (2, 2 * 3 * 3)


def test_only_the_chosen_races_are_saved_and_another_match_keeps_them(run, tmp_path):
    def saved(choice, seed):
        command = f"random bots.py:Chatty --races 10 --json --replays a/b --seed {seed} --save"
        fields = report(run(f"{command} {choice}"))
        return fields, [int(path.split("-")[-1].split(".")[0]) for path in fields["replays"]]

    assert saved("2,4-5", "s")[1] == [2, 4, 5]
    fields, lost = saved("LOST", "t")
    assert lost == [n for n, winners in enumerate(fields["winners"], 1) if 1 not in winners] != []
    assert len(list(tmp_path.glob("a/b/*.json"))) == 3 + len(lost)
    fields, lost = saved("1,lost:Chat", "u")
    assert lost == [n for n, won in enumerate(fields["winners"], 1) if n == 1 or 1 not in won]
    fields, lost = saved("lost:random", "u")
    assert lost == [n for n, won in enumerate(fields["winners"], 1) if 0 not in won]


@pytest.mark.parametrize(
    ("bot", "shown"),
    [
        ("Raises", 'in choose\n    raise KeyError("[bold]oops'),
        ("Unmakeable", "SystemExit: no model"),
        ("Illegal", "it chose Move.play(Card.GO, 1): INVALID_TARGET: an attack"),
        ("Crashes", "its process exited with status 3"),
        ("Forgetful", "choose returned None: that is not a Move"),
    ],
)
def test_a_failing_bot_is_shown_once_with_its_view_and_the_races_go_on(run, bot, shown):
    result = status, _, errors = run(f"bots.py:{bot} random --races 2 --json --save 1")
    assert (status, errors.count(shown), errors.count("  legal_moves=(Move.")) == (1, 1, 1)
    assert "\x1b" not in errors
    assert errors.endswith(f"grandprix: bots.py:{bot} failed in 2 of 2 races\n")
    assert [(b["share"], b["failures"]) for b in report(result)["bots"]] == [(0, 2), (1, 0)]
    verify_replay(replay := read_replay(report(result)["replays"][0]))
    assert {seat.retire_reason for seat in replay.view.seats} == {0, pb.RETIRE_REASON_FAILED}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("expert", "name 2, 3 or 4 bots, not 1"),
        ("random " * 5, "not 5"),
        ("expert gone.py:Mine", "can't read gone.py"),
        ("expert random --races 0", "--races"),
        ("expert random --distance 600", "500"),
        ("expert random --seed " + "x" * 101, "at most 100"),
        ("expert random --workers 2 --races 4 --seed \udcff", "not valid text"),
        ("expert random --races 4 --save 5", "from 1 to 4"),
        ("expert random --save lost:mine", "'mine' is not one of the bots"),
        ("expert random --save lost:r", "could be expert or random"),
        ("expert random --move-time nan", "--move-time"),
        ("expert random random --until-sure", "two bots, not 3"),
        ("expert random --save 3-2", "'3-2' is not"),
        ("expert random --save 1 --replays bots.py/x", "Not a directory"),
    ],
)
def test_bad_input_is_one_line(run, arguments, cause):
    status, output, errors = run(arguments)
    assert (bool(status), output, errors.count("\n")) == (True, "", 1)
    assert cause in errors


def test_a_terminal_shows_progress(commands):
    shown = commands.terminal("arena", "random", "random", "--races", "8").read()
    assert "Racing" in shown
    assert "8/8" in shown


def test_a_breakpoint_opens_the_debugger_and_quitting_it_ends_the_match(commands):
    terminal = commands.terminal(
        "arena", "bots.py:Debugged", "random", "--workers", "1", "--move-time", "0.2"
    )
    terminal.expect_exact("(Pdb)")
    terminal.sendline("import time; time.sleep(0.4)")  # the clock has stopped
    terminal.expect_exact("(Pdb)")
    terminal.sendline("p view.options")
    terminal.expect_exact("distance_km=1000")
    terminal.expect_exact("(Pdb)")
    terminal.sendline("quit")
    if sys.version_info >= (3, 14):
        terminal.expect_exact("Quit anyway?")
        terminal.sendline("y")
    assert terminal.expect_exact([pexpect.EOF, "Traceback"]) == 0


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


THINKER = "exec:sh -c 'sleep 200 & touch stuck; sleep 200'"


@pytest.mark.parametrize(
    ("bot", "workers", "stop", "status"),
    [
        ("bots.py:Stuck", "2", signal.SIGINT, 130),
        ("bots.py:Stuck", "2", signal.SIGKILL, -9),
        (THINKER, "1", signal.SIGHUP, 130),
        (THINKER, "1", signal.SIGKILL, -9),
    ],
)
def test_stopping_it_leaves_nothing_behind_even_a_stuck_bot(tmp_path, bot, workers, stop, status):
    process = psutil.Popen(
        [BIN / "grandprix", "arena", bot, "random", "--workers", workers],
        stderr=subprocess.PIPE,
    )
    try:
        wait_until((tmp_path / "stuck").exists)
    finally:
        workers = process.children(recursive=True)
        process.send_signal(stop)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == status
    wait_until(lambda: all(map(gone, workers)))


@pytest.mark.parametrize(("chance", "deals"), [(0.5, 200), (0.9, 30), (0.99, 5)])
def test_the_interval_holds_the_truth_95_times_in_100(chance, deals):
    """Even when a deal's two races always go the same way, the worst case for an interval."""
    dice, held = random.Random(1), 0
    for _ in range(400):
        winners = [race for _ in range(deals) for race in [[int(dice.random() > chance)]] * 2]
        _, low, high = arena.score(winners, 0, 2)
        held += low <= chance <= high
    assert held >= 370


def test_ties_are_split_and_pairing_narrows_the_interval():
    assert arena.score([[0, 1], [0]], 0, 2).share == 0.75
    assert arena.score([[0], [1]] * 200, 0, 2) == pytest.approx((0.5, 0.49, 0.51), abs=0.001)


def test_until_sure_stops_at_the_same_race_on_any_number_of_workers(run):
    command = "random intermediate --until-sure --seed s --distance 500"
    fields = report(run(f"{command} --json"))
    assert (fields["verdict"], fields["races"] < 1000) == ("second", True)
    assert report(run(f"{command} --json", workers=2)) == fields
    assert "intermediate is better. Of a bot that isn't" in run(command)[1]
    assert "Not sure yet" in run(f"{command} --races 4")[1]


def test_until_sure_calls_neither_better_if_neither_loads(run, tmp_path):
    (tmp_path / "broken.py").write_text("oops(")
    fields = report(run("broken.py broken.py --until-sure --races 100 --json"))
    assert (fields["verdict"], fields["winners"]) == (None, [[]] * 100)


def test_the_sequential_test_keeps_to_its_error_rates():
    """The benchmark has more runs, and noisier deals."""
    even, _ = verdicts(0.5, sweeps=0.04, runs=100)
    assert max(even["first"], even["second"]) <= 0.025
    assert even["level"] >= 0.95
    just_ahead, _ = verdicts(0.51, sweeps=0.04, runs=50)
    assert just_ahead["level"] <= 0.05
    assert just_ahead["first"] >= 0.95
    assert verdicts(0.4, sweeps=1, runs=50)[0].keys() == {"second"}
