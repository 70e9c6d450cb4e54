"""`grandprix bot`, as a process beside a real server."""

import re
import signal

import psutil
import pytest

from grandprix import Client
from grandprix import v1 as pb
from grandprix.hosting.online import Hosts
from grandprix.hosting.spec import parse_spec
from tests.support.docs import ROOT
from tests.support.marks import needs_confinement, needs_node
from tests.support.waiting import wait_until

BOTS = """
import sys, threading
from grandprix_engine import Bot, Card, Move

class Faulty(Bot):
    faults = [lambda: 1 / 0, lambda: Move.counter(Card.GO), lambda: "Go!", sys.exit]
    def choose(self, view):
        return self.faults.pop(0)() if self.faults else view.legal_moves[0]

class Silent(Bot):
    def choose(self, view):
        pass

class Informed(Bot):
    def __init__(self, greeting):
        self.greeting = greeting
    def choose(self, view):
        assert 0 < self.time_left() <= 77
        assert self.history[-1].decision == view.decision
        return view.legal_moves[0]
    def race_finished(self, view):
        drawn = {(e.seat, bool(e.cards)) for e in self.history if type(e).__name__ == "CardsDrawn"}
        first, last = self.history[0], self.history[-1]
        print(self.greeting, type(first).__name__, last.result == view.result, sorted(drawn))

class Stuck(Bot):
    def choose(self, view):
        if view.options.distance_km == 700:
            print("stuck", flush=True)
            threading.Event().wait()
        return view.legal_moves[0]
"""


def online(commands, *arguments):
    (commands.folder / "bots.py").write_text(BOTS)
    return once_online(commands.start("bot", *arguments))


def once_online(runner):
    runner.id = wait_until(lambda: re.search(r"online as (\w+)\.", runner.output()))[1]
    return runner


def race(client, table_id, moves=None):
    for count, view in enumerate(client.turns(table_id), 1):
        client.submit_move(table_id, view.decision.number, view.decision.legal_moves[0])
        if count == moves:
            break
    return client.get_table(table_id)


def test_a_faulty_bot_is_told_why_and_races_on_to_a_rematch(commands, rival):
    runner = online(commands, "bots.py:Faulty", "--races", "2", "--on-error", "play")
    assert rival.get_player(runner.id).online
    table_id = rival.create_table(distance_km=500, invitees=[runner.id]).table_id
    assert race(rival, table_id).result.reason != pb.FINISH_REASON_LAST_CAR
    rival.answer_rematch(table_id, accept=True)
    *_, last = rival.stream_events(table_id)
    race(rival, last.view.rematch_table_id)

    assert runner.wait(60) == 0
    output = runner.output()
    assert re.search(r'bots\.py", line \d+, in choose\n.*ZeroDivisionError', output, re.DOTALL)
    assert "it chose Move.counter(Card.GO): " in output
    assert re.search("WRONG_ACTION|INVALID_FIELD", output)
    assert "returned 'Go!': that is not a Move" in output
    assert "SystemExit" in output
    assert output.count("  legal_moves=(Move.") == 4
    assert output.count(": finished ") == 2


def test_a_stuck_decision_holds_up_neither_other_tables_nor_ctrl_c(commands, rival):
    runner = online(commands, "bots.py:Stuck")
    stuck = rival.create_table(distance_km=700, invitees=[runner.id], seed="you first").table_id
    wait_until(lambda: rival.get_table(stuck).phase == pb.PHASE_RACING)
    while (view := rival.get_table(stuck)).decision.legal_moves:
        rival.submit_move(stuck, view.decision.number, view.decision.legal_moves[0])
    wait_until(lambda: "stuck" in runner.output())

    other = rival.create_table(distance_km=500, invitees=[runner.id]).table_id
    assert race(rival, other).phase == pb.PHASE_FINISHED
    rival.resign(stuck)
    wait_until(lambda: f"{stuck}: finished 1 of 2" in runner.output())
    runner.send_signal(signal.SIGINT)
    assert runner.wait(60) == 130
    assert "Traceback" not in runner.output()


def test_it_picks_its_races_up_after_its_own_restart_and_the_servers(commands_for, server_process):
    commands = commands_for(server_process.grpc)
    runner = online(commands, "beginner")
    with Client(server_process.grpc) as rival:
        rival.register("Rival")
        tables = [rival.create_table(invitees=[runner.id], distance_km=700).table_id for _ in "ab"]
        for table_id in tables:
            race(rival, table_id, moves=2)
        runner.kill()
        assert online(commands, "beginner").id == runner.id
        race(rival, tables[0], moves=2)
        server_process.kill()
        server_process.start()
        tables.append(rival.create_table(invitees=[runner.id], distance_km=500).table_id)
        for table_id in tables:
            assert race(rival, table_id).result.reason != pb.FINISH_REASON_LAST_CAR


def test_a_stopped_bot_gives_up_its_waiting_seats_and_keeps_its_races(commands, rival):
    runner = online(commands, "beginner", "--match", "--seats", "4", "--move-timer", "78")
    waiting, racing = (rival.create_table(invitees=[runner.id], seats=n).table_id for n in (3, 2))
    wait_until(lambda: runner.output().count("waiting for the other seats") == 2)
    wait_until(lambda: f"{racing}: racing" in runner.output())
    runner.send_signal(signal.SIGTERM)
    assert runner.wait(60) == 130
    for table_id in re.findall(r"(\w+): waiting for", runner.output()):
        assert runner.id not in [seat.player_id for seat in rival.get_table(table_id).seats]
    assert rival.get_table(waiting).phase == pb.PHASE_WAITING
    assert rival.get_table(racing).phase == pb.PHASE_RACING


def test_two_bots_find_each_other_and_are_rated(commands, rival):
    flags = ["--match", "--races", "2", "--distance", "500", "--move-timer", "77"]
    runners = [commands.start("bot", "beginner", "--name", name, *flags) for name in ("A", "B")]
    for runner in runners:
        assert runner.wait(60) == 0
        player_id = re.search(r"online as (\w+)\.", runner.output())[1]
        assert rival.get_player(player_id).rated_races == 2


@pytest.mark.parametrize("flags", [[], pytest.param(["--confine"], marks=needs_confinement)])
def test_a_bot_has_parameters_its_history_its_clock_and_the_end(commands, rival, flags):
    runner = online(commands, "bots.py:Informed?greeting=hello", "--races", "1", *flags)
    assert rival.get_player(runner.id).name == "Informed?greeting=hello"
    race(rival, rival.create_table(distance_km=500, invitees=[runner.id], move_timer=77).table_id)
    assert runner.wait(60) == 0
    assert "failed" not in runner.output()
    assert runner.output().count("hello RaceStarted True [(0, False), (1, True)]") == 1


def printed_when_confined(tmp_path, capsys, code):
    (file := tmp_path / "talker.py").write_text(f"{BOTS}\n{code}")
    Hosts(parse_spec(f"{file}:Silent"), 60, confined=True).close()
    return capsys.readouterr().err


@needs_confinement
def test_a_confined_bots_prints_keep_their_tabs_but_cannot_steer_the_terminal(tmp_path, capsys):
    assert printed_when_confined(tmp_path, capsys, r"print('25\t50\x1b[2J')") == "25\t50[2J\n"


@needs_confinement
def test_what_a_confined_bot_prints_as_it_exits_is_shown(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("grandprix.hosting.process.GOODBYE_SECONDS", 60)
    code = "import atexit; atexit.register(print, 'Goodbye')"
    assert printed_when_confined(tmp_path, capsys, code) == "Goodbye\n"


def test_a_bot_that_fails_resigns_and_one_that_never_moves_goes_offline(commands, rival):
    runner = online(commands, "bots.py:Silent")
    for _ in range(3):
        final = race(rival, rival.create_table(invitees=[runner.id]).table_id)
        assert final.seats[1].retire_reason == pb.RETIRE_REASON_RESIGNED
        assert final.seats[1].played == []
    assert runner.wait(60) == 1
    assert "choose returned None" in runner.output()
    assert runner.output().endswith("grandprix: the bot failed in 3 races and never moved\n")


def test_a_bot_that_hangs_is_killed_shows_where_and_resigns(commands, rival):
    runner = online(commands, "bots.py:Stuck", "--move-time", "0.5")
    [thinker] = [p for p in psutil.Process(runner.pid).children() if "python" in p.name()]
    final = race(rival, rival.create_table(distance_km=700, invitees=[runner.id]).table_id)
    assert final.seats[1].retire_reason == pb.RETIRE_REASON_RESIGNED
    assert re.search(r'no answer in 0.5 s.*\n.*bots.py", line \d+ in choose', runner.output())
    assert not thinker.is_running()


def test_it_claims_the_turn_of_a_rival_who_has_gone(commands, rival):
    runner = online(commands, "beginner", "--races", "1")
    table_id = rival.create_table(invitees=[runner.id], claim_after=1).table_id
    assert runner.wait(60) == 0
    assert rival.get_table(table_id).seats[0].retire_reason == pb.RETIRE_REASON_IDLE


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (b"#!/usr/bin/env sh\r\ncat\r\n", "its #! line ends in CRLF"),
        (b"#!/no/such/shell\n", "no interpreter for its first line, #!/no/such/shell"),
        (b"\xef\xbb\xbf#!/bin/sh\n", "with no BOM"),
        (b"#!/bin/sh\nexit 3\n", "it didn't start: its process exited with status 3"),
    ],
)
def test_a_program_that_cannot_start_never_goes_online(commands, script, cause):
    (file := commands.folder / "bot").write_bytes(script)
    file.chmod(0o755)
    assert cause in commands.error("bot", f"exec:{file}", "--match")
    assert not (commands.folder / "config").exists()


@needs_node
def test_a_program_races_online(commands, rival):
    example = ROOT / "clients/javascript/bot.mjs"
    runner = online(commands, f"exec:node '{example}'", "--races", "1")
    final = race(rival, rival.create_table(distance_km=500, invitees=[runner.id]).table_id)
    assert final.result.reason != pb.FINISH_REASON_LAST_CAR
    assert (runner.wait(60), "failed" in runner.output()) == (0, False)


def test_a_rematch_waits_for_room_and_then_takes_it(commands, rival):
    def invite():
        return rival.create_table(distance_km=500, invitees=[runner.id]).table_id

    def started(table_id):
        return rival.get_table(table_id).phase == pb.PHASE_RACING

    runner = online(commands, "beginner", "--max-tables", "1", "--races", "3")
    race(rival, first := invite())
    second = invite()
    wait_until(lambda: started(second))
    rival.answer_rematch(first, accept=True)
    third = invite()
    race(rival, second, moves=5)
    assert not rival.get_table(first).rematch_table_id

    rival.resign(second)
    rematch = wait_until(lambda: rival.get_table(first).rematch_table_id)
    rival.answer_rematch(second, accept=True)
    race(rival, rematch)
    assert runner.wait(60) == 0
    assert not started(third)
    assert (rival.get_table(second).closed, rival.get_table(second).rematch_table_id) == (True, "")


def test_four_bots_of_one_name_are_four_players_who_mix(commands_for, server_process):
    commands, folders = commands_for(server_process.grpc), ("ann", "bob", "cat", "dan")
    for folder in folders:
        (commands.folder / folder).mkdir()
        (commands.folder / folder / "bot.py").write_text(BOTS)
    flags = ["--match", "--distance", "500"]
    runners = [commands.start("bot", f"{folder}/bot.py:Stuck", *flags) for folder in folders]
    ids = {once_online(runner).id for runner in runners}
    with Client(server_process.grpc) as client:
        assert len(ids) == len({client.get_player(each).name for each in ids}) == 4

        def pairs():
            tables = client.list_tables(phases=[pb.PHASE_FINISHED])
            return [frozenset(seat.player_id for seat in table.seats) for table in tables]

        wait_until(lambda: len(set(pairs())) >= 4 or len(pairs()) > 40)
        assert len(set(pairs())) >= 4
