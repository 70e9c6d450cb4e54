import json
import re

import httpx
import pytest

from tests.support.commands import Commands
from tests.support.process import ServerProcess


@pytest.mark.parametrize("path", ["batched", "play", "socket", "unary"])
def test_it_plays_real_races_and_times_every_move(path, commands, shared_server):
    flags = ("--path", path, "--web", shared_server.web, "--json")
    result = commands.run("bench", "--tables", 2, "--rounds", 2, *flags)
    report = json.loads(result.stdout)
    assert (report["path"], report["races"]) == (path, 4)
    assert report["moves"] > 4 * 9  # no 1,000 km race is shorter
    latency = report["latency_ms"]
    assert 0 < latency["p50"] <= latency["p90"] <= latency["p99"] <= latency["max"]


def test_its_count_of_moves_is_the_servers(server_process, tmp_path):
    output = Commands(server_process.grpc, tmp_path).run("bench", "--tables", 3, "--rate", 5000)
    scraped = httpx.get(f"http://{server_process.metrics}/metrics", trust_env=False).text
    moves = float(re.search(r"(?m)^grandprix_moves_total (\S+)", scraped)[1])
    assert output.stdout.startswith(f"3 races, {moves:.0f} moves in ")


def test_a_refusal_is_one_line(tmp_path):
    with ServerProcess(tmp_path, "--tables-per-player", "2") as server:
        error = Commands(server.grpc, tmp_path).error("bench", "--path", "batched", "--tables", 3)
    assert "tables-per-player" in error


def test_a_port_that_is_not_the_web_port_is_one_line(commands, shared_server):
    error = commands.error(
        "bench", "--tables", 1, "--path", "socket", "--web", shared_server.metrics
    )
    assert f"cannot open a WebSocket to ws://{shared_server.metrics}" in error


def test_a_rate_too_slow_for_the_tables_is_refused(commands):
    assert "at least 20" in commands.error("bench", "--rate", 1)
