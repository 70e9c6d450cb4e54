"""The blocking client, mostly in scripts of its own."""

import signal
import subprocess
import sys

import pytest

from grandprix import Client
from grandprix import v1 as pb
from tests.support.docs import code_blocks
from tests.support.process import clean_environment

WAITS = """
import sys
from grandprix import Client
client = Client(sys.argv[1])
client.register("Ann")
table = client.create_table()
updates, session = client.stream_events(table.table_id), client.play()
session.watch(table.table_id)
print(next(updates).seq, next(iter(session)).updates[0].seq, flush=True)
"""


@pytest.fixture
def script():
    processes = []

    def start(source, *arguments):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-c", source, *arguments]
        processes.append(subprocess.Popen(command, **pipes, text=True, env=clean_environment()))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def test_a_script_that_closes_nothing_exits_cleanly(script, shared_server):
    process = script(WAITS, shared_server.grpc)
    assert process.communicate(timeout=60) == ("2 2\n", "")
    assert process.returncode == 0


def test_ctrl_c_interrupts_a_wait_and_leaves_the_client_usable(script, shared_server):
    source = WAITS + (
        "try:\n    print('waiting', flush=True)\n    next(updates)\n"
        "except KeyboardInterrupt:\n    print(client.get_player().name)"
    )
    process = script(source, shared_server.grpc)
    assert [process.stdout.readline() for _ in range(2)] == ["2 2\n", "waiting\n"]
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("Ann\n", "")


def test_the_first_bot_outlives_a_killed_server(script, server_process):
    bot = code_blocks("README.md", "python")[0].replace("127.0.0.1:50051", server_process.grpc)
    pause_once = (
        "import grandprix\n"
        "def submit_move(*arguments, moves=[], submit=grandprix.Client.submit_move):\n"
        "    moves.append(submit(*arguments))\n"
        "    if len(moves) == 2: input('mid-race\\n')\n"
        "grandprix.Client.submit_move = submit_move\n"
    )
    process = script(pause_once + bot)
    assert process.stdout.readline() == "mid-race\n"
    server_process.kill()
    print(file=process.stdin, flush=True)
    assert "reconnecting" in process.stderr.readline()
    server_process.start()
    output, errors = process.communicate(timeout=60)
    assert output.startswith(("Won", "Lost"))
    assert (process.returncode, errors) == (0, "Reconnected.\n")


def test_the_package_leaves_the_commands_libraries_alone(script):
    process = script("import grandprix, sys; print({'click', 'rich'} & sys.modules.keys())")
    assert process.communicate(timeout=60) == ("set()\n", "")


def test_a_session_moves_and_lets_go_of_a_table_and_its_room(shared_server):
    with Client(shared_server.grpc) as ann:
        ann.register("Ann")
        table_id = ann.create_table(bots=[pb.BOT_LEVEL_BEGINNER], unlisted=True).table_id
        decision = next(ann.turns(table_id)).decision
        session = ann.play()
        session.watch(table_id)
        session.watch_chat(table_id)
        responses = iter(session)
        next(it for it in responses if it.chat_updates)
        session.unwatch(table_id)
        session.unwatch_chat(table_id)
        session.move(table_id, decision.number, decision.legal_moves[0])
        next(it for it in responses if it.acks)

        ann.send_message(table_id, text="Unheard")
        ann.resign(table_id)
        session.watch("nowhere")
        response = next(responses)
        assert response.failures and not (response.updates or response.chat_updates)
        assert not ann.reconnecting
        session.close()
        assert not list(responses)
