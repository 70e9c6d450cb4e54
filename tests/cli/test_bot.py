"""`grandprix bot`, as a process beside a real server."""

import re
import signal

from grandprix import Client
from grandprix import v1 as pb
from tests.support.waiting import wait_until

BOTS = """
import sys, threading
from grandprix_engine import Bot, Card, Move

class Faulty(Bot):
    faults = [lambda: 1 / 0, lambda: Move.counter(Card.GO), lambda: "Go!", sys.exit]
    def choose(self, view):
        return self.faults.pop(0)() if self.faults else view.legal_moves[0]

class Stuck(Bot):
    def choose(self, view):
        if view.options.distance_km == 700:
            print("stuck", flush=True)
            threading.Event().wait()
        return view.legal_moves[0]
"""


def online(commands, *arguments):
    (commands.folder / "bots.py").write_text(BOTS)
    runner = commands.start("bot", *arguments)
    runner.id = wait_until(lambda: re.search(r"online as (\w+)\.", runner.output()))[1]
    return runner


def race(client, table_id, moves=None):
    for count, view in enumerate(client.turns(table_id), 1):
        client.submit_move(table_id, view.decision.number, view.decision.legal_moves[0])
        if count == moves:
            break
    return client.get_table(table_id)


def test_a_faulty_bot_is_told_why_and_races_on_to_a_rematch(commands, rival):
    runner = online(commands, "bots.py:Faulty", "--races", "2")
    assert rival.get_player(runner.id).online
    table_id = rival.create_table(distance_km=500, invitees=[runner.id]).table_id
    assert race(rival, table_id).result.reason != pb.FINISH_REASON_LAST_CAR
    rival.answer_rematch(table_id, accept=True)
    *_, last = rival.stream_events(table_id)
    race(rival, last.view.rematch_table_id)

    assert runner.wait(60) == 0
    output = runner.output()
    assert re.search(r'bots\.py", line \d+, in choose\n.*ZeroDivisionError', output, re.DOTALL)
    assert "illegal move, Move.counter(Card.GO)\n" in output
    assert re.search("WRONG_ACTION|INVALID_FIELD", output)
    assert "returned 'Go!', which is not a Move" in output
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


def test_two_bots_find_each_other_and_are_rated(commands, rival):
    flags = ["--match", "--races", "2", "--distance", "500", "--move-timer", "77"]
    runners = [commands.start("bot", "beginner", "--name", name, *flags) for name in ("A", "B")]
    for runner in runners:
        assert runner.wait(60) == 0
        player_id = re.search(r"online as (\w+)\.", runner.output())[1]
        assert rival.get_player(player_id).rated_races == 2
