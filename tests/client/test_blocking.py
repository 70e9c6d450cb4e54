"""The blocking client, in scripts of its own."""

import signal
import subprocess
import sys

import pytest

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
